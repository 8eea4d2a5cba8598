import numpy as np
import pymc as pm
import pytest
from scipy import stats

from conjugacy import check
from conjugacy.harness.entries import PredictiveEntry
from conjugacy.harness.judgement import Judgement
from tests.harness import zoo


def predictive_at(given, X_new, factor=1.0):
    w, noise = given["claim"]["w"], given["model"]["noise"].get_value()
    return {
        "y": stats.norm(
            X_new @ w.mean, factor * np.sqrt(noise**2 + np.sum(X_new @ w.cov * X_new, 1))
        )
    }


@pytest.fixture(scope="module")
def given():
    return zoo.known_noise(np.random.default_rng(0), 30)


@pytest.mark.parametrize("only", [{"sample": False}, {"exact": False}])
def test_far_from_the_data(given, only):
    far = np.array([[1.0, 1e4, -1e4]])
    for factor, verdict in ((1, "pass"), (1.3, "fail")):
        more = {"predictive": predictive_at(given, far, factor), "new_data": {"X": far}}
        assert check(**given | more, seed=0, **only).verdict == verdict


def test_without_new_data_every_observed_row_is_checked(given):
    X, one_off = given["model"]["X"].get_value(), np.where(np.arange(30) == 17, 1.1, 1)
    for factor, verdict in ((1, "pass"), (one_off, "fail")):
        more = {"predictive": predictive_at(given, X, factor), "new_data": None}
        result = check(**given | more, seed=0)
        assert result.verdict == verdict
    assert "y[17]" in result.summary


def test_new_data_leaves_the_model_as_it_was(given):
    tree = check(**given, seed=0).idata
    assert given["model"]["X"].get_value().shape == (30, 3)
    assert tree["posterior_predictive"]["y"].shape == (4, 1000, 30)
    simulated, claimed = tree["predictions"]["y"].values, given["predictive"]["y"]
    assert simulated.std(axis=(0, 1)) == pytest.approx(claimed.std(), rel=0.1)


def test_a_plug_in_count_lacks_the_parameters_uncertainty():
    given = zoo.poisson(np.random.default_rng(0), 3)
    plug_in = {"y": stats.poisson(given["claim"]["rate"].mean())}
    finding = check(**given | {"predictive": plug_in}, seed=0).entries[-1].findings[0]
    assert finding.kind == "dropped term"


def test_a_normal_in_place_of_a_t_with_the_same_variance():
    given = zoo.normal_chain(np.random.default_rng(0), 3)
    t = given["predictive"]["y"]
    result = check(**given | {"predictive": {"y": stats.norm(t.mean(), t.std())}}, seed=0)
    assert "wrong family" in result.summary


def test_rows_that_are_vectors():
    y, noise = np.array([[1.0, 2], [0, -1], [2, 1]]), np.array([[2, 0.6], [0.6, 1]])
    with pm.Model() as model:
        pm.MvNormal("y", pm.Normal("mu", 0, 1, shape=2), noise, observed=y)
    cov = np.linalg.inv(np.eye(2) + 3 * np.linalg.inv(noise))
    mean = cov @ np.linalg.solve(noise, y.sum(axis=0))
    claim = {"mu": stats.multivariate_normal(mean, cov)}
    for spread, verdict in ((noise + cov, "pass"), (noise, "fail")):
        predictive = {"y": stats.multivariate_normal(mean, spread)}
        assert check(model, claim, predictive=predictive, sample=False, seed=0).verdict == verdict


def test_a_censored_likelihood():
    with pm.Model() as model:
        wait = pm.Exponential.dist(pm.Gamma("rate", 2, 3))
        pm.Censored("y", wait, lower=None, upper=1e6, observed=[1.5])
    claim = {"rate": stats.gamma(3, scale=1 / 4.5)}
    for scale, verdict in ((4.5, "pass"), (3, "fail")):
        predictive = {"y": stats.lomax(3, scale=scale)}
        assert check(model, claim, predictive=predictive, sample=False, seed=0).verdict == verdict


def test_a_likelihood_that_cannot_draw_still_gets_its_verdict_report_and_tree():
    with pm.Model() as model:
        rate = pm.Gamma("rate", 2, 3)
        pm.CustomDist("y", rate, logp=lambda y, rate: pm.math.log(rate) - rate * y, observed=[1.5])
    claim, predictive = {"rate": stats.gamma(3, scale=1 / 4.5)}, {"y": stats.lomax(3, scale=4.5)}
    result = check(model, claim, predictive=predictive, seed=0)
    assert result.verdict == "pass"
    assert result.detail.rows[-2].claimed == pytest.approx(2.25)
    assert set(result.idata.children) == {"posterior", "sample_stats"}


def test_scipys_rounding_on_billions_of_counts_is_no_mistake():
    for run in range(12):
        given = zoo.poisson(np.random.default_rng(run), 2000, unit=1e6)
        assert check(**given, sample=False, seed=run).verdict == "pass"
    size, p = given["predictive"]["y"].args
    shifted = {"y": stats.poisson(size * (1 - p) / p + 200)}
    assert check(**given | {"predictive": shifted}, sample=False, seed=0).verdict == "fail"


def table(dist, change):
    values = np.arange(200)
    mass = change(dist.pmf(values))
    return stats.rv_discrete(values=(values, mass / mass.sum()))


def test_a_discrete_predictive_is_tried_at_every_value():
    with pm.Model() as model:
        pm.Poisson("y", pm.Gamma("rate", pm.Data("a", 0.5), 1), observed=np.zeros(5, int))

    def verdict(a, predictive):
        pm.set_data({"a": a}, model=model)
        claim = {"rate": stats.gamma(a, scale=1 / 6)}
        return check(model, claim, predictive={"y": predictive}, sample=False, seed=0).verdict

    rare, wide = stats.nbinom(0.5, 6 / 7), stats.nbinom(120, 6 / 7)
    assert verdict(0.5, rare) == verdict(120, wide) == "pass"
    assert verdict(0.5, stats.bernoulli(rare.sf(0))) == "fail"
    swapped = table(wide, lambda mass: mass[np.r_[:23, 24, 23, 25:200]])
    assert verdict(120, swapped) == "fail"


def test_a_predictive_that_is_wrong_only_in_its_tails():
    y = np.random.default_rng(0).normal(size=30)
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu"), 1, observed=y)
    mean, sd = y.sum() / 31, (1 + 1 / 31) ** 0.5

    class LightTails(stats.rv_continuous):
        """Normal within 2 sd, beyond which the same mass is packed closer."""

        def _cdf(self, z):
            return stats.norm.cdf(z + np.sign(z) * np.maximum(abs(z) - 2, 0))

        def _pdf(self, z):
            return stats.norm.pdf(z + np.sign(z) * np.maximum(abs(z) - 2, 0)) * (1 + (abs(z) > 2))

    claim = {"mu": stats.norm(mean, 31**-0.5)}
    for family, verdict in ((stats.norm, "pass"), (LightTails(), "fail")):
        predictive = {"y": family(mean, sd)}
        assert check(model, claim, predictive=predictive, sample=False, seed=0).verdict == verdict


def test_an_average_over_draws_is_not_called_exact(given, monkeypatch):
    monkeypatch.setattr(PredictiveEntry, "judge_exactly", lambda *_: Judgement())
    result = check(**given, sample=False, seed=0)
    entry = next(entry for entry in result.entries if entry.kind == "predictive")
    assert (result.verdict, entry.exact, entry.sampled) == ("pass", "skipped", "pass")
    assert 0.001 < entry.rules_out.shift < 0.3
