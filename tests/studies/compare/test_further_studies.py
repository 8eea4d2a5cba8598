"""`compare` on tuned and approximate regressions, against quadrature."""

import json

import numpy as np
import pytest
from scipy import special, stats

import conjugacy
from conjugacy import InputError, Sampler, models
from conjugacy.analytic import (
    LaplacePriorRegression,
    LogisticRegression,
    StudentNoiseRegression,
    TunedRegression,
)
from conjugacy.harness.density.pymc.model import PyMCDensity
from conjugacy.studies.compare import tuning

rng = np.random.default_rng(0)
X = np.column_stack([np.ones(12), rng.normal(2, 1.5, 12)])
WEIGHTS = rng.uniform(0.5, 2, 12)
Y = X @ [0.2, 0.9] + rng.normal(0, 1, 12) + 7 * (np.arange(12) == 3)
OUTCOMES = (X[:, 1] + rng.logistic(size=12) > 2).astype(float)
GRID = np.stack(np.meshgrid(*[np.linspace(-9, 9, 721)] * 2), axis=-1).reshape(-1, 2)


def laplace(w):
    likelihood = stats.norm.logpdf(Y, w @ X.T, 2 / np.sqrt(WEIGHTS)).sum(axis=1)
    return likelihood + stats.laplace.logpdf(w, 0, 0.5 / stats.laplace.std()).sum(axis=1)


def student(w):
    scales = 1.5 / stats.t.std(3) / np.sqrt(WEIGHTS)
    return stats.t.logpdf(Y, 3, w @ X.T, scales).sum(axis=1) + stats.norm.logpdf(w, 0, 2).sum(
        axis=1
    )


def logistic(w):
    likelihood = special.log_expit((2 * OUTCOMES - 1) * (w @ X.T)).sum(axis=1)
    standardised = np.column_stack([w @ X.mean(axis=0), w[:, 1] * X[:, 1].std()])
    return likelihood + stats.norm.logpdf(standardised, 0, 2.5).sum(axis=1) + np.log(X[:, 1].std())


@pytest.mark.parametrize(
    ("prior", "y", "weights", "density"),
    [
        (LaplacePriorRegression(noise_sd=2, prior_sd=0.5), Y, WEIGHTS, laplace),
        (StudentNoiseRegression(noise_sd=1.5, prior_sd=2, df=3), Y, WEIGHTS, student),
        (LogisticRegression(), OUTCOMES, None, logistic),
    ],
)
def test_an_approximation_is_as_far_off_as_quadrature_says(prior, y, weights, density):
    twin = conjugacy.catalog.pair_for(prior).case(prior, X, y, weights=weights).model
    assert PyMCDensity(twin).logp({"w": GRID[::50_001]}) == pytest.approx(density(GRID[::50_001]))

    result = conjugacy.compare(prior, X, y, weights=weights, names=["a", "b"], seed=1)
    assert (result.verdict, result.exit_code) == ("approximate", 0)
    study, mass = result.study, special.softmax(density(GRID))
    for found, w in zip(study.coefficients, GRID.T, strict=True):
        mean = mass @ w
        sd, covered = (
            np.sqrt(mass @ (w - mean) ** 2),
            mass @ (abs(w - found.mean) < 1.96 * found.sd),
        )
        assert found.shift == pytest.approx((found.mean - mean) / sd, abs=5 * study.shift_mcse)
        assert found.sd_ratio == pytest.approx(found.sd / sd, rel=5 * study.shift_mcse)
        error = np.sqrt(covered * (1 - covered) / result.health.ess_tail)
        assert found.coverage == pytest.approx(covered, abs=5 * error)
    text = conjugacy.report(result).text()
    assert "How far off" in text
    assert ("L1 MAP" in text) == isinstance(prior, LaplacePriorRegression)
    assert json.loads(json.dumps(result.to_dict()))["study"]["coefficients"][1]["label"] == "b"


@pytest.mark.parametrize(
    "options", [{}, {"ard": True}, {"standardise": False, "flat_intercept": False}]
)
@pytest.mark.slow
def test_a_tuned_posterior_passes_and_its_evidence_is_the_exact_checks_constant(options):
    result = conjugacy.compare(TunedRegression(**options), X, Y, weights=WEIGHTS, seed=1)
    assert result.checks == {"exact": "pass", "sampled": "pass"}
    assert "effective parameters" in conjugacy.report(result).text().lower()
    assert result.log_normaliser == pytest.approx(result.posterior.log_evidence, abs=1e-9)


def averaged_over_the_sds(x, weight):
    """The predictive's mean and sd under half-Cauchy priors, on a grid of the two log sds."""
    spread_x, spread_y = np.sqrt(np.cov([X[:, 1], Y], aweights=WEIGHTS, ddof=0).diagonal())
    tau, sigma = (v.ravel() for v in np.meshgrid(*[spread_y * np.geomspace(1e-4, 1e4, 300)] * 2))
    precision = X.T @ (X.T * WEIGHTS).T / sigma[:, None, None] ** 2
    precision[:, 1, 1] += (spread_x / tau) ** 2
    cov = np.linalg.inv(precision)
    w = cov @ (X.T @ (WEIGHTS * Y)) / sigma[:, None] ** 2
    misfit = (Y - w @ X.T) ** 2 @ WEIGHTS / sigma**2 + (w[:, 1] * spread_x / tau) ** 2
    mass = special.softmax(
        (np.linalg.slogdet(cov)[1] - misfit) / 2
        - 11 * np.log(sigma)
        + stats.halfcauchy.logpdf(tau, scale=spread_y)
        + stats.halfcauchy.logpdf(sigma, scale=spread_y * np.sqrt(WEIGHTS.mean()))
    )
    mean = mass @ (w @ x)
    return mean, np.sqrt(mass @ ((w @ x - mean) ** 2 + x @ cov @ x + sigma**2 / weight))


@pytest.mark.parametrize("ard", [False, True])  # with one slope, these are the same model
def test_the_twin_with_priors_on_the_precisions_agrees_with_quadrature(ard):
    far = np.array([1.0, 9.0])
    result = conjugacy.compare(TunedRegression(ard=ard), X, Y, weights=WEIGHTS, X_new=far, seed=1)
    full = result.study.full_bayes
    (found,), (mean, sd) = full.predictive, averaged_over_the_sds(far, 1.0)
    assert full.health.healthy
    assert found.sampled_mean == pytest.approx(mean, abs=5 * sd / np.sqrt(full.health.ess_bulk))
    assert found.sampled_sd == pytest.approx(sd, rel=5 / np.sqrt(full.health.ess_bulk))
    assert found.coverage < 0.95
    assert "The log evidence, as its fall" in conjugacy.report(result).html()


def test_a_report_samples_nothing(monkeypatch):
    result = conjugacy.compare(TunedRegression(), X, Y, seed=1)
    monkeypatch.setattr(conjugacy.Sampler, "draw", None)
    assert "The tuned predictive has" in conjugacy.report(result).markdown()


def test_the_row_by_row_twin_with_priors_has_the_density_of_its_story():
    point = {"w": np.array([[0.3, 0.8]]), "prior_sd": np.array([1.7]), "noise_sd": np.array([2.2])}
    right = (
        stats.halfcauchy.logpdf([1.7, 2.2], scale=Y.std()).sum()
        + stats.norm.logpdf(0.8, 0, 1.7 / X[:, 1].std())
        + stats.norm.logpdf(Y, X @ [0.3, 0.8], 2.2).sum()
    )
    assert PyMCDensity(models.hierarchical_regression(X, Y)).logp(point) == pytest.approx([right])


def test_a_twin_that_is_not_sampled_says_why(monkeypatch):
    unsampled = conjugacy.compare(TunedRegression(), X, Y, sample=False)
    assert "sampling is turned off" in conjugacy.report(unsampled).markdown()
    monkeypatch.setattr(tuning, "MAX_ARD_COLUMNS", 0)
    wide = conjugacy.compare(TunedRegression(ard=True), X, Y, sampler=Sampler(), seed=1)
    assert "at most 0 columns" in conjugacy.report(wide).markdown()


def test_a_posterior_is_refused_as_the_prior():
    with pytest.raises(InputError, match="already seen 12 rows"):
        conjugacy.compare(TunedRegression().update(X, Y), X, Y)
