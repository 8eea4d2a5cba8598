"""The regressions against their twins, beyond the proper priors that every pair is tried with."""

import numpy as np
import pytest

import conjugacy
from conjugacy import catalog
from conjugacy.analytic import (
    GPriorRegression,
    KnownNoiseRegression,
    MultiResponseRegression,
    UnknownNoiseRegression,
)

PRIORS = {
    "known": KnownNoiseRegression(noise_sd=0.7, prior_sd=2),
    "partly flat": KnownNoiseRegression(noise_sd=0.7, prior_sd=[np.inf, 1, 2], prior_mean=1),
    "reference": UnknownNoiseRegression(),
    "flat on sd": UnknownNoiseRegression(flat_on_sd=True),
    "g": GPriorRegression(),
    "several": MultiResponseRegression(),
    "several, partly flat": MultiResponseRegression(relative_sd=[np.inf, 1, 2]),
}


def rows(prior, count, spread=1.0, unit=1.0):
    rng = np.random.default_rng(count)
    x = rng.normal(2, 1, count)
    X = np.column_stack([np.ones(count), x, unit * rng.normal(x, spread)])
    Y = x[:, None] * [1, -2] + rng.normal(1, 0.7, (count, 2))
    return X, Y if prior.several_responses else Y[:, 0]


def assert_confirmed(prior, X, y, **options):
    case = catalog.pair_for(prior).case(prior, X, y, **options)
    result = conjugacy.check(**case.arguments(), seed=1)
    assert result.to_dict()["checks"] == {"exact": "pass", "sampled": "pass"}, str(result)


@pytest.mark.parametrize("name", PRIORS)
@pytest.mark.slow
def test_defaults_and_flat_priors(name):
    assert_confirmed(PRIORS[name], *rows(PRIORS[name], 12))


@pytest.mark.parametrize("name", ["known", "g", "several"])
@pytest.mark.slow
def test_a_badly_conditioned_posterior_is_the_next_prior(name):
    X, y = rows(PRIORS[name], 40, spread=1e-5, unit=1e6)
    weights = np.linspace(0.5, 2, 10)
    assert_confirmed(PRIORS[name].update(X[:30], y[:30]), X[30:], y[30:], weights=weights)


@pytest.mark.parametrize(
    ("prior", "count", "spread", "unit"),
    [
        (PRIORS["known"], 1, 1, 1),
        (PRIORS["known"], 50, 0, 1e6),
        (UnknownNoiseRegression(relative_sd=2), 1, 1, 1),
        (PRIORS["reference"], 4, 1, 1e-9),
        (PRIORS["reference"], 200_000, 1e-7, 1e9),
        (PRIORS["several"], 5, 1e-4, 1e6),
    ],
)
def test_the_reduced_twin_is_easy_to_sample(prior, count, spread, unit):
    case = catalog.pair_for(prior).case(prior, *rows(prior, count, spread, unit))
    draws = conjugacy.Sampler().draw(case.sample_from, seed=1)
    assert draws.steps < 8
    assert not draws.diverging.any()
    low, high = case.posterior.interval(0.5)
    inside = ((low < draws.values["w"]) & (draws.values["w"] < high)).mean(axis=(0, 1))
    assert np.abs(inside - 0.5).max() < 5 * np.sqrt(0.25 / 1_000)
