"""What must not change the answer: row order, batching and units."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from conjugacy import InputError
from conjugacy.analytic import (
    GPriorRegression,
    KnownNoiseRegression,
    MultiResponseRegression,
    UnknownNoiseRegression,
    evidence_mismatch,
    least_squares,
    summarise,
)

MEAN = [1.5, -1, 0.4]
PRIORS = {
    "known": KnownNoiseRegression(noise_sd=0.6, prior_mean=MEAN, prior_sd=[3, 0.5, 2]),
    "partly flat": KnownNoiseRegression(noise_sd=0.6, prior_sd=[np.inf, 0.5, 2]),
    "inverse gamma": UnknownNoiseRegression(
        prior_mean=MEAN, relative_cov=np.eye(3) + 0.4, noise_shape=2.3, noise_scale=0.8
    ),
    "reference": UnknownNoiseRegression(),
    "flat on sd": UnknownNoiseRegression(flat_on_sd=True),
    "g": GPriorRegression(),
    "several": MultiResponseRegression(
        prior_mean=MEAN, relative_sd=2, noise_df=3.7, noise_scale=[[1.7, -0.5], [-0.5, 0.6]]
    ),
    "several, reference": MultiResponseRegression(),
}
every_prior = pytest.mark.parametrize("prior", PRIORS.values(), ids=PRIORS)
seeds, counts = st.integers(0, 2**32), st.integers(10, 60) | st.just(40_000)
units = st.integers(-9, 9).map(lambda power: 10.0**power)


def rows(prior, seed, count):
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.ones(count), rng.normal([2, -3], [1, 4], (count, 2))])
    Y = X @ rng.normal(size=(3, 2)) + rng.normal(size=(count, 2))
    return X, Y if prior.several_responses else Y[:, 0], rng.uniform(0.3, 3, count)


def assert_same(got, want):
    assert_allclose((got.mean - want.mean) / want.sd, 0, atol=1e-8)
    assert_allclose(got.sd, want.sd, rtol=1e-10)
    assert_allclose(got.log_evidence, want.log_evidence, rtol=1e-10)


@every_prior
@given(seed=seeds, count=counts)
def test_row_order(prior, seed, count):
    X, y, weights = rows(prior, seed, count)
    order = np.random.default_rng(seed).permutation(count)
    shuffled = prior.update(X[order], y[order], weights=weights[order])
    assert_same(shuffled, prior.update(X, y, weights=weights))


@every_prior
@given(seed=seeds, count=counts, cuts=st.lists(st.integers(0, 10), max_size=4).map(sorted))
def test_batches_of_any_size(prior, seed, count, cuts):
    X, y, weights = rows(prior, seed, count)
    batches = zip(*(np.split(part, cuts) for part in (X, y, weights)), strict=True)
    assert_same(prior.update_batches(batches), prior.update(X, y, weights=weights))


@every_prior
def test_the_predictive_is_a_ratio_of_evidences(prior):
    X, y, weights = rows(prior, 0, 12)
    before = prior.update(X[1:], y[1:], weights=weights[1:])
    after = before.update(X[:1], y[:1], weights=weights[:1])
    density = before.predictive(X[:1], weights=weights[:1]).logpdf(y[:1])
    assert_allclose(density, after.log_evidence - before.log_evidence)


@pytest.mark.parametrize("name", ["reference", "flat on sd", "g", "several, reference"])
@given(seed=seeds, y_unit=units, x_unit=units)
def test_default_priors_are_free_of_units(name, seed, y_unit, x_unit):
    prior, columns = PRIORS[name], np.array([1, x_unit, 1])
    X, y, _ = rows(prior, seed, 20)
    plain, scaled = prior.update(X, y), prior.update(X * columns, y * y_unit)
    assert_allclose((scaled.mean.T * columns / y_unit - plain.mean.T) / plain.sd.T, 0, atol=1e-9)
    assert_allclose(scaled.sd.T * columns / y_unit, plain.sd.T, rtol=1e-10)


@given(seed=seeds, y_unit=units, x_unit=units)
def test_least_squares_is_free_of_units(seed, y_unit, x_unit):
    x = np.random.default_rng(seed).uniform(10, 11, 30)
    X, y, columns = x[:, None] ** np.arange(4), np.sin(9 * x), np.array([1, x_unit, 1, 1])
    plain, scaled = least_squares(X, y), least_squares(X * columns, y * y_unit)
    assert_allclose((scaled.coef * columns / y_unit - plain.coef) / plain.stderr, 0, atol=1e-7)
    assert_allclose(scaled.stderr * columns / y_unit, plain.stderr, rtol=1e-7)


def test_the_g_prior_stays_as_the_first_batch_set_it():
    X, y, _ = rows(PRIORS["g"], 0, 20)
    stepwise = GPriorRegression().update(X[:8], y[:8]).update(X[8:], y[8:])
    assert stepwise.g == 8
    assert_same(stepwise, GPriorRegression(design=X[:8]).update(X, y))
    assert abs(stepwise.log_evidence - GPriorRegression().update(X, y).log_evidence) > 0.01


@every_prior
@pytest.mark.parametrize("trouble", ["none", "outlier", "far row"])
def test_leave_one_out_equals_refitting(prior, trouble):
    X, y, weights = rows(prior, 1, 9)
    y[0] += 1e6 * (trouble == "outlier")
    X[0, 1] += 1e6 * (trouble == "far row")
    held_out = prior.leave_one_out(X, y, weights=weights)
    if isinstance(prior, GPriorRegression):
        centred = (X - np.average(X, axis=0, weights=weights)) * [0, 1, 1]
        prior = UnknownNoiseRegression(relative_precision=centred.T * weights @ centred / 9)
    for row, others in enumerate(~np.eye(9, dtype=bool)):
        rest = prior.update(X[others], y[others], weights=weights[others])
        want = rest.predictive(X[row], weights=weights[row]).logpdf(y[row])
        assert_allclose(held_out.log_density[row], want.item(), rtol=1e-8)
        assert_allclose(held_out.mean[row], X[row] @ rest.map, rtol=1e-7)
    assert_allclose(held_out.elpd, held_out.log_density.sum())
    assert_allclose(held_out.se, 3 * held_out.log_density.std())


def test_a_row_that_alone_fixes_a_flat_coefficient_has_no_score():
    X, y, _ = rows(PRIORS["reference"], 0, 9)
    X[:, 2] = np.arange(9) == 4
    scores = UnknownNoiseRegression().leave_one_out(X, y).log_density
    assert np.flatnonzero(np.isnan(scores)).tolist() == [4]


def test_a_summary_of_some_columns():
    X, y, weights = rows(PRIORS["g"], 0, 20)
    chosen = GPriorRegression().absorb(summarise(X, y, weights).select([2, 0]))
    assert_same(chosen, GPriorRegression().update(X[:, [2, 0]], y, weights=weights))


def test_improper_constants_cancel_only_where_they_are_shared():
    X, y, _ = rows(PRIORS["g"], 0, 20)
    fits = {name: PRIORS[name].update(X, y) for name in list(PRIORS)[:6]}
    assert evidence_mismatch(fits["known"], fits["inverse gamma"]) is None
    assert evidence_mismatch(fits["g"], GPriorRegression(g=3).update(X[::-1, :1], y[::-1])) is None
    assert "noise" in evidence_mismatch(fits["g"], fits["inverse gamma"])
    assert "noise" in evidence_mismatch(fits["reference"], fits["flat on sd"])
    assert "columns" in evidence_mismatch(fits["known"], fits["partly flat"])
    one, other = (UnknownNoiseRegression().update(X[:, [0, j]], y) for j in (1, 2))
    assert "columns" in evidence_mismatch(one, other)


@every_prior
def test_updating_changes_nothing_in_place(prior):
    X, y, _ = rows(prior, 0, 12)
    posterior = prior.update(X, y)
    saved = pickle.loads(pickle.dumps(posterior))
    posterior.update(X, y)
    X[:], y[:], posterior.mean[:] = 0, 0, 0
    assert prior.rows == 0
    assert_same(posterior, saved)
    with pytest.raises(AttributeError, match="immutable"):
        posterior.noise = None


def test_no_rows_leave_the_prior():
    prior = KnownNoiseRegression(noise_sd=0.5, prior_sd=2, prior_mean=3)
    same = prior.update(np.empty((0, 2)), [])
    assert_allclose([*same.mean, *same.sd, same.log_evidence], [3, 3, 2, 2, 0])
    assert_allclose(prior.predictive([1, 2]).stats(), [[9], [20.25]])
    with pytest.raises(InputError, match="how many coefficients"):
        prior.draw(1)
