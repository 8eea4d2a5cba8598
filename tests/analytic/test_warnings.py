"""Conflict and separation in logistic regression, and conflict in a Gaussian process."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import optimize, special

from conjugacy import InputError
from conjugacy.analytic import GaussianProcess, LogisticRegression


def outcomes(rng, log_odds):
    return 1.0 * (rng.random(len(log_odds)) < special.expit(log_odds))


def test_the_default_logistic_prior_keeps_an_effect_however_the_columns_are_combined():
    rng = np.random.default_rng(0)
    year = rng.integers(1990, 2021, 500).astype(float)
    y = outcomes(rng, 1 - ((year - 2005) / 10) ** 2)
    raw, centred = (np.vander(x, 3, increasing=True) for x in (year, year - 2005))
    fit, peer = LogisticRegression().update(raw, y), sm.Logit(y, centred).fit(disp=False)
    assert peer.tvalues[2] < -5 and abs(fit.mean[2] - peer.params[2]) < 0.05 * peer.bse[2]
    mixed = centred @ rng.normal(size=(3, 3))
    other = LogisticRegression().update(mixed, y)
    assert_allclose(other.predictive(mixed).mean(), fit.predictive(raw).mean(), rtol=1e-7)
    assert other.log_evidence == pytest.approx(fit.log_evidence) and fit.warnings() == ()
    tight = LogisticRegression(prior_sd=[10, 1, 1e-4]).update(centred, y, names=["1", "t", "t2"])
    assert "contradict the prior" in tight.warnings()[0] and "'t2'" in tight.warnings()[0]
    with pytest.raises(InputError, match=r"collinear.*prior_sd="):
        LogisticRegression().update(raw[:, [0, 1, 1]], y).estimates()


def test_separation_is_reported_exactly_where_a_whole_linear_programme_finds_it():
    rng, seen = np.random.default_rng(1), set()
    for _ in range(60):
        X = np.column_stack([np.ones(25), rng.normal(size=(25, 2)), rng.random(25) < 0.3])
        y = outcomes(rng, X @ rng.normal(0, 1.5, 4))
        signed = (2 * y - 1)[:, None] * X
        separated = -optimize.linprog(-signed.sum(0), -signed, 0 * y, bounds=(-1, 1)).fun > 1e-6
        warnings = LogisticRegression().update(X * [1, 1e4, 1e-4, 1], y).warnings()
        assert any("separated" in text for text in warnings) == separated
        seen.add(separated)
    assert seen == {True, False}


def test_a_level_with_one_outcome_is_named():
    rng = np.random.default_rng(2)
    X = np.column_stack([np.ones(3000), rng.normal(size=3000), np.arange(3000) < 7])
    y = np.maximum(outcomes(rng, X[:, 1]), X[:, 2])
    (warning,) = LogisticRegression().update(X, y, names=["1", "x", "rare"]).warnings()
    assert "'rare' predicts the outcome perfectly in 7 of the 3,000 rows" in warning


def test_data_from_the_prior_seldom_conflict():
    """At a rate of 0.1%, more than 2 alarms in 200 have a chance of about 0.1%."""
    rng = np.random.default_rng(3)
    X = np.column_stack([np.ones(40), rng.normal(size=(40, 2))])
    logistic = LogisticRegression(prior_sd=1)
    process = GaussianProcess(kernel="matern(length=2, sd=1)", noise_sd=0.4, mean_function=3)
    fits = [logistic.update(X, outcomes(rng, X @ rng.normal(size=3))) for _ in range(200)]
    assert sum(bool(fit.conflict()) for fit in fits) <= 2
    ys = rng.normal(process.draw(X[:, 1:], 200, rng), 0.4)
    assert sum(bool(process.update(X[:, 1:], y).conflict()) for y in ys) <= 2


@pytest.mark.parametrize(
    ("kernel", "settings", "about"),
    [
        ("se(length=5, sd=100)", {"noise_sd": 20}, "level"),
        ("se(length=5, sd=1)", {"mean_function": 0}, "level"),
        ("se(length=5, sd=100)", {"noise_sd": 20, "mean_function": "constant"}, None),
        ("se(length=5, sd=1)", {"noise_sd": 50, "mean_function": "constant"}, "kernel"),
        ("se(length=5, sd=1)", {}, "kernel"),
        ("se(length=5, sd=100)", {"noise_sd": 400, "mean_function": "constant"}, "noise"),
        ("se", {}, None),
    ],
)
def test_a_process_says_which_of_its_parts_the_data_contradict(kernel, settings, about):
    year = np.arange(1900.0, 2000)
    flow = np.random.default_rng(4).normal(900 + 100 * np.sin(year / 5), 20)
    conflict = GaussianProcess(kernel=kernel, **settings).update(year, flow).conflict()
    assert (conflict and conflict.about) == about
