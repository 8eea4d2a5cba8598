import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from conjugacy import analytic
from conjugacy.studies.goodness_of_fit import FittedRows, RowKeeper, judge_fit

PRIORS = {
    "known": analytic.KnownNoiseRegression(noise_sd=0.7, prior_mean=[1, -2, 0.5], prior_sd=1.5),
    "reference": analytic.UnknownNoiseRegression(),
    "proper": analytic.UnknownNoiseRegression(relative_sd=2, noise_shape=3, noise_scale=1.4),
    "process": analytic.GaussianProcess(
        kernel=analytic.Matern(nu=1.5, sd=2, length=1.3),
        noise_sd=0.4,
        nugget_sd=0.3,
        mean_function=0.8,
    ),
}


def problem(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.ones(rows), rng.normal(1.5, 1, (rows, 2))])
    weights = rng.uniform(0.3, 3, rows)
    return X, X @ [1, -2, 0.5] + 0.7 * rng.normal(size=rows) / np.sqrt(weights), weights


def judged(prior, X, y, weights=None):
    rows = FittedRows(X, y, weights, np.arange(len(X)) + 2, len(X))
    return judge_fit(prior.update(X, y, weights=weights), rows)


def refitted(prior, X, y, weights):
    """Each row's predictive CDF, from a fit without it."""
    for i in range(len(X)):
        rest = np.arange(len(X)) != i
        posterior = prior.update(X[rest], y[rest], weights=weights[rest])
        parts = posterior.predictive_parts(X[[i]], weights=weights[[i]])
        yield stats.t.cdf(y[i], parts.df, parts.location[0], parts.scale[0])


@pytest.mark.parametrize("name", PRIORS)
def test_pit_values_equal_those_of_refitting(name):
    data = problem(12)
    (found,) = judged(PRIORS[name], *data)
    assert_allclose(found.pit, list(refitted(PRIORS[name], *data)), rtol=1e-8)


def test_each_of_several_responses_is_judged():
    X, y, weights = problem(14)
    Y, prior = np.column_stack([y, 3 * y + problem(14, 1)[1]]), analytic.MultiResponseRegression()
    pits = np.transpose([found.pit for found in judged(prior, X, Y, weights)])
    assert_allclose(pits, list(refitted(prior, X, Y, weights)), rtol=1e-8)


def test_a_right_model_stays_in_the_band_and_skewed_noise_leaves_it():
    prior = PRIORS["reference"]
    right = [judged(prior, *problem(150, seed))[0] for seed in range(20)]
    assert sum(found.inside_band for found in right) >= 18
    assert sum(found.curved + found.uneven for found in right) <= 1
    assert sum(s.outlier for found in right for s in found.surprises) <= 2
    X, y, _ = problem(300)
    assert not judged(prior, X, y + np.random.default_rng(1).lognormal(1, 1, 300))[0].inside_band


def test_a_curve_and_a_funnel_are_told_apart():
    prior, (X, y, weights) = PRIORS["reference"], problem(400)
    signal = X @ [1, -2, 0.5]
    cases = [y, y + 0.2 * signal**2, signal + (y - signal) * np.exp(0.4 * signal)]
    found = [judged(prior, X, response, weights)[0] for response in cases]
    assert [f.curved for f in found] == [False, True, False]
    assert (found[0].uneven, found[2].uneven) == (False, True)


def test_a_row_that_bends_the_fit_to_itself_is_still_named():
    X, y, _ = problem(60)
    X[17, 1] = 150  # a slipped decimal point leaves this row the smallest of residuals
    (found,) = judged(PRIORS["reference"], X, y)
    assert abs(found.residuals[17]) < np.median(np.abs(found.residuals))
    assert (found.surprises[0].row, found.surprises[0].outlier) == ("19", True)


def test_a_level_seen_once_cannot_be_predicted():
    X, y, _ = problem(20)
    (found,) = judged(PRIORS["reference"], np.column_stack([X, np.arange(20) == 3]), y)
    assert (found.unpredictable, len(found.pit)) == (1, 19)


def test_nothing_is_judged_without_an_exact_score():
    X, y, _ = problem(30)
    assert judged(analytic.LogisticRegression(), X, (y > np.median(y)) * 1.0) == ()
    assert judged(PRIORS["reference"], X[:4], y[:4]) == ()


def test_a_stream_keeps_a_fair_sample_and_its_worst_rows():
    X, y, weights = problem(60_000)
    y[[5, 31_000, 59_999]] += [-30, 20, 12]
    keeper = RowKeeper()
    for rows in np.array_split(np.arange(len(X)), [40_000, 45_000, 59_990]):
        batch = X[rows], y[rows], weights[rows]
        keeper.add(FittedRows(*batch, rows + 2, len(rows)), analytic.summarise(*batch))
    kept, prior = keeper.rows, PRIORS["reference"]
    assert len(kept.X) <= 1_040
    assert stats.kstest(kept.labels[: kept.random] / 60_000, "uniform").pvalue > 1e-3
    (streamed,) = judge_fit(prior.update(X, y, weights=weights), kept)
    (whole,) = judged(prior, X, y, weights)
    assert [s.row for s in streamed.surprises] == [s.row for s in whole.surprises]
    assert {s.row for s in streamed.surprises if s.outlier} == {"7", "31002", "60001"}
    assert (streamed.rows, len(streamed.pit)) == (60_000, 1_000)
