import numpy as np
import pytest

from conjugacy.analytic import (
    GPriorRegression,
    KnownNoiseRegression,
    MultiResponseRegression,
    UnknownNoiseRegression,
)

rng = np.random.default_rng(0)
X = np.column_stack([np.ones(300), rng.normal(size=(300, 2))])
GRAMS = X @ [4_000, 500, 0] + rng.normal(0, 400, 300)
NAMES = ["Intercept", "flipper", "bill"]


@pytest.mark.parametrize(
    "prior",
    [
        KnownNoiseRegression(noise_sd=400, prior_sd=2),
        UnknownNoiseRegression(relative_sd=2),
        MultiResponseRegression(relative_sd=2),
    ],
)
def test_a_narrow_prior_on_a_large_intercept(prior):
    conflict = prior.update(X, GRAMS).conflict(NAMES)
    assert conflict.about == "coefficients"
    assert "'Intercept'" in conflict.message
    assert f"alone put it at {np.linalg.lstsq(X, GRAMS)[0][0]:.4g}" in conflict.message


@pytest.mark.parametrize(
    "prior",
    [
        KnownNoiseRegression(noise_sd=400, prior_sd=1e6),
        KnownNoiseRegression(noise_sd=300, prior_sd=3_000),
        KnownNoiseRegression(noise_sd=400, prior_sd=[np.inf, 400, 1e-9]),
        UnknownNoiseRegression(),
        UnknownNoiseRegression(relative_sd=10, noise_shape=2, noise_scale=2e5),
        GPriorRegression(),
    ],
)
def test_ordinary_priors_raise_nothing(prior):
    assert prior.update(X, GRAMS).conflict() is None


@pytest.mark.parametrize(
    "prior",
    [
        KnownNoiseRegression(noise_sd=0.5, prior_sd=1e4),
        KnownNoiseRegression(noise_sd=4_000),
        UnknownNoiseRegression(noise_shape=2, noise_scale=1),
    ],
)
def test_a_noise_far_from_the_residuals(prior):
    assert prior.update(X, GRAMS).conflict().about == "noise"


def test_the_message_says_whether_the_estimates_suffer():
    for noise_sd, consequence in [(0.1, "hardly suffer"), (10, "compromise")]:
        y = np.random.default_rng(1).normal(30, noise_sd, 300)
        prior = KnownNoiseRegression(noise_sd=noise_sd, prior_sd=2)
        assert consequence in prior.update(X, y).conflict().message


@pytest.mark.parametrize("count", [2, 40])
@pytest.mark.parametrize("known", [True, False])
def test_data_from_the_prior_rarely_conflict_with_it(count, known):
    rng = np.random.default_rng(count)
    design = np.column_stack([X[:count], 2 * X[:count, 1]])
    prior = (
        KnownNoiseRegression(noise_sd=0.5, prior_mean=1, prior_sd=1.5)
        if known
        else UnknownNoiseRegression(prior_mean=1, relative_sd=3, noise_shape=2, noise_scale=3)
    )
    alarms = 0
    for _ in range(500):
        sd = 0.5 if known else np.sqrt(3 / rng.gamma(2))
        y = rng.normal(design @ rng.normal(1, 3 * sd, 4), sd)
        alarms += prior.update(design, y).conflict() is not None
    # At most one is expected, and six or more has a chance below 0.001.
    assert alarms <= 5
