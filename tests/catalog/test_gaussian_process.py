from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import conjugacy
from conjugacy import InputError, catalog, tables
from conjugacy.analytic import GaussianProcess
from conjugacy.catalog.regression.gaussian_process import with_nugget
from conjugacy.distributions import MultivariateNormal
from conjugacy.models.regression.gaussian_process import MAX_SAMPLED_POINTS

PAIR = catalog.PAIRS["gaussian-process"]
rng = np.random.default_rng(0)
X, WEIGHTS = 1990 + rng.uniform(0, 10, 30), rng.uniform(0.3, 3, 30)
Y = np.sin(X) + rng.normal(0, 0.3, 30)


@pytest.mark.parametrize(
    "kernel",
    [
        "se(length=2, sd=3)",
        "matern(nu=0.5, length=0.1, sd=1) + constant(sd=100)",
        "matern(nu=2.5, length=2, sd=1) * linear(centre=1995)",
        "periodic(period=0.003, length=0.7, sd=3)",
        "linear(sd=0.5)",
    ],
)
def test_each_kernel_is_confirmed_exactly_with_its_evidence(kernel):
    prior = GaussianProcess(kernel=kernel, noise_sd=0.3, mean_function=0.4)
    result = conjugacy.compare(prior, X, Y, weights=WEIGHTS, sample=False, seed=1)
    assert (result.verdict, result.checks["exact"]) == ("pass", "pass")
    (evidence,) = (entry for entry in result.entries if entry.kind == "evidence")
    assert evidence.exact == "pass"


def test_a_nugget_left_out_of_the_closed_form_fails():
    options = {"kernel": "matern(nu=0.5, length=1, sd=1)", "noise_sd": 0.3}
    case = PAIR.case(GaussianProcess(**options, nugget_sd=1e-3), X, Y, X_new=[2001.0])
    without = GaussianProcess(**options).update(X, Y).joint([2001.0])
    wrong = replace(case, claim={"f": MultivariateNormal(*without)})
    verdicts = [conjugacy.check(**c.arguments(), sample=False).verdict for c in (case, wrong)]
    assert verdicts == ["pass", "fail"]


def test_the_nugget_of_a_check_changes_no_evidence_or_predictive():
    posterior = GaussianProcess(kernel="se").update(X, Y, weights=WEIGHTS)
    checked = with_nugget(posterior)
    assert checked.nugget_sd > 0
    assert checked.log_evidence == pytest.approx(posterior.log_evidence, abs=1e-10)
    assert_allclose(checked.predictive(X + 1).stats(), posterior.predictive(X + 1).stats())


def test_where_rounding_blinds_the_exact_check_the_draws_decide():
    result = conjugacy.compare(GaussianProcess(kernel="se"), X, np.sin(X), seed=1)
    assert (result.verdict, result.checks) == ("pass", {"exact": "skipped", "sampled": "pass"})
    assert "too few digits" in conjugacy.report(result).markdown()


def test_what_cannot_be_checked_is_refused():
    with pytest.raises(InputError, match="rounding would decide"):
        conjugacy.compare(GaussianProcess(kernel="se(length=2, sd=5)", noise_sd=1e-6), X, Y)
    many = np.arange(MAX_SAMPLED_POINTS + 1.0)
    with pytest.raises(InputError, match="past the limit"):
        conjugacy.compare(GaussianProcess(kernel="se"), many, many)


@pytest.mark.slow
def test_mauna_loa_passes_both_checks():
    year, co2 = np.loadtxt(tables.MAUNA_LOA.path, delimiter=",", skiprows=1, unpack=True)
    prior = GaussianProcess(kernel="se + se * periodic(period=1) + matern(nu=1.5)")
    result = conjugacy.compare(prior, year, co2, names=["year"], X_new=[2002.54], seed=1)
    assert result.checks == {"exact": "pass", "sampled": "pass"}
    assert (result.verdict, result.notes) == ("pass", ())
    ahead = prior.update(year[-150:-12], co2[-150:-12]).predictive(year[-12:])
    assert np.abs(ahead.mean() - co2[-12:]).max() < np.ptp(co2[-12:]) / 4  # it has the seasons
    (along,) = result.study.slices
    assert_allclose(along.dots, np.column_stack([year, co2]))
    assert "The fitted function" in conjugacy.report(result).html()
