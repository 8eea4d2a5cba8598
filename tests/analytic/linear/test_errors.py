"""Bad input, improper posteriors and moments that do not exist."""

import pickle

import numpy as np
import pytest

from conjugacy import InputError
from conjugacy.analytic import (
    GPriorRegression,
    ImproperPosterior,
    KnownNoiseRegression,
    MultiResponseRegression,
    UnknownNoiseRegression,
    least_squares,
)

rng = np.random.default_rng(0)
X = np.column_stack([np.ones(20), rng.normal(size=(20, 2))])
y = rng.normal(size=20)
KNOWN = KnownNoiseRegression(noise_sd=1, prior_sd=2)
REFERENCE = UnknownNoiseRegression()


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: KNOWN.update(X.T, y), "X looks transposed"),
        (lambda: least_squares(X.T, y), "X looks transposed"),
        (lambda: KNOWN.update(X, y).predictive(X.T), "looks transposed"),
        (lambda: KNOWN.update(X, y).predictive(X[:, 1:]), "intercept"),
        (lambda: KNOWN.update(X, y).update(X[:, 1:], y), "one column per coefficient"),
        (lambda: KNOWN.update(X, y).predictive([1, np.nan, 0]), "finite"),
        (lambda: KNOWN.update(X, y).interval(95), "between 0 and 1"),
        (lambda: KNOWN.update(X, y[1:]), "rows must match"),
        (lambda: KNOWN.update(X, X), "MultiResponseRegression"),
        (lambda: KNOWN.update([["a"]], [1]), "real numbers"),
        (lambda: KNOWN.update(X, y, weights=-np.ones(20)), "weights must be positive"),
        (lambda: KNOWN.update(X, y, weights=[1, 2]), "one value per row"),
        (lambda: KNOWN.update(np.broadcast_to(1.0, (20, 10**7)), y), "past the limit"),
        (lambda: KnownNoiseRegression(prior_sd=1), "exactly one of noise_sd"),
        (lambda: KnownNoiseRegression(noise_sd=-1), "noise_sd must be positive"),
        (lambda: KnownNoiseRegression(noise_sd=1, prior_sd=-2), "prior_sd must be positive"),
        (lambda: KnownNoiseRegression(noise_sd=1, prior_sd=0), "prior_sd must be positive"),
        (lambda: KnownNoiseRegression(noise_sd=1, prior_sd=np.nan), "prior_sd must be positive"),
        (lambda: KnownNoiseRegression(noise_sd=1, prior_sd=np.eye(2)), "as prior_cov"),
        (lambda: KnownNoiseRegression(noise_sd=1, prior_sd=1, prior_cov=1), "only one of"),
        (lambda: KnownNoiseRegression(noise_sd=1, prior_cov=[[1, 2], [2, 1]]), "positive definite"),
        (lambda: KnownNoiseRegression(noise_sd=1, prior_cov=[[1, 0], [1, 1]]), "symmetric"),
        (lambda: UnknownNoiseRegression(prior_mean=[1, 2], relative_sd=[1] * 3), "prior_mean has"),
        (lambda: UnknownNoiseRegression(noise_shape=2), "both noise_shape and noise_scale"),
        (lambda: GPriorRegression().update(X[:, 1:], y), "centred=False"),
        (lambda: GPriorRegression(g=0), "g must be positive"),
        (lambda: MultiResponseRegression(noise_df=1, noise_scale=np.eye(2)), "must exceed 1"),
        (
            lambda: MultiResponseRegression(noise_df=3, noise_scale=np.eye(2)).update(X, X),
            "for 2 responses",
        ),
    ],
)
def test_bad_input_is_named(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("count", [2, 20, 40_000])
@pytest.mark.parametrize("rest", [0.0, 1.0])
def test_one_bad_number_is_found_anywhere(bad, count, rest):
    for row in (0, count - 1):
        for column in range(4):
            table = np.random.default_rng(0).normal(size=(count, 4)) * rest
            table[row, column] = bad
            place = rf"y\[{row}\]" if column == 3 else rf"X\[{row}, {column}\]"
            with pytest.raises(InputError, match=place):
                KNOWN.update(table[:, :3], table[:, 3])


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (np.zeros(20), "'d' is zero in every row"),
        (np.full(20, 0.1), "'d' is a multiple of 'a'"),
        (1e6 * X[:, 1] - X[:, 2] * 3e5, "'d' is a linear combination of 'b', 'c'"),
    ],
)
def test_collinear_columns_are_named(extra, cause):
    design = np.column_stack([X, extra])
    for fit in (REFERENCE.update, GPriorRegression().update, least_squares):
        with pytest.raises(ImproperPosterior, match=f"{cause}.*_sd=") as caught:
            fit(design, y, names="abcd")
        assert pickle.loads(pickle.dumps(caught.value)).kind == "collinear"
    assert np.isfinite(UnknownNoiseRegression(relative_sd=2).update(design, y).sd).all()


def test_a_small_difference_of_large_columns_is_collinear():
    start = 1.7e9 + 1e6 * X[:, 1]
    end = start + X[:, 2]
    with pytest.raises(ImproperPosterior, match="collinear"):
        REFERENCE.update(np.column_stack([start, end, end - start]), y)


def test_a_full_set_of_dummies_is_collinear_among_many_rows():
    dummies = np.eye(3)[np.arange(500_000) % 3]
    with pytest.raises(ImproperPosterior, match="collinear"):
        REFERENCE.update(np.column_stack([np.ones(500_000), dummies]), np.arange(500_000))


@pytest.mark.parametrize(
    ("prior", "enough"), [(REFERENCE, 4), (UnknownNoiseRegression(flat_on_sd=True), 5)]
)
def test_too_few_rows(prior, enough):
    assert prior.update(X[:enough], y[:enough]).df == 1
    for count in range(1, enough):
        with pytest.raises(ImproperPosterior, match=r"Too few rows.*Add rows, or give"):
            prior.update(X[:count], y[:count])


@pytest.mark.parametrize("response", [X @ [1e9, 0.3, -2], np.zeros(20)])
def test_a_perfect_fit(response):
    with pytest.raises(ImproperPosterior, match=r"perfect fit.*noise_shape="):
        REFERENCE.update(X, response)
    assert UnknownNoiseRegression(noise_shape=2, noise_scale=1).update(X, response).df == 21


def test_responses_that_determine_each_other():
    with pytest.raises(ImproperPosterior, match=r"perfect fit.*noise_df="):
        MultiResponseRegression().update(X, np.column_stack([y, 2 * y + X[:, 1]]))


def test_there_is_no_mle_with_fewer_rows_than_columns():
    with pytest.raises(ImproperPosterior, match="Too few rows"):
        KNOWN.update(X[:2], y[:2]).mle_predictive(X)


@pytest.mark.parametrize(("count", "missing"), [(4, ["mean", "sd"]), (5, ["sd"]), (6, [])])
def test_a_moment_that_does_not_exist_has_a_reason(count, missing):
    posterior = REFERENCE.update(X[:count], y[:count])
    assert list(posterior.missing_moments) == missing
    for moment in ("mean", "sd"):
        assert np.isfinite(getattr(posterior, moment)).all() == (moment not in missing)
    assert all(f"ν = {count - 3}" in reason for reason in posterior.missing_moments.values())
    assert np.isfinite(posterior.interval()).all()
