"""Lopsided regressions: uncentred, correlated columns, uneven weights and a dense prior."""

from typing import Any

import numpy as np

from conjugacy.analytic.linear import (
    GPriorRegression,
    KnownNoiseRegression,
    MultiResponseRegression,
    UnknownNoiseRegression,
)
from conjugacy.arrays import Array
from conjugacy.catalog.pair import Problem

COLUMNS, RESPONSES = 3, 2


def known_noise(rng: np.random.Generator, rows: int) -> Problem:
    noise_sd = rng.uniform(0.3, 0.7)
    prior = KnownNoiseRegression(
        noise_sd=noise_sd, prior_mean=_mean(rng), prior_cov=_cov(rng, COLUMNS)
    )
    return _simulate(rng, rows, prior, prior.draw(1, rng)[0], noise_sd * rng.normal(size=rows))


def unknown_noise(rng: np.random.Generator, rows: int) -> Problem:
    prior = UnknownNoiseRegression(
        prior_mean=_mean(rng), relative_cov=_cov(rng, COLUMNS), **_inverse_gamma(rng)
    )
    return _simulate_with_noise(rng, rows, prior)


def g_prior(rng: np.random.Generator, rows: int) -> Problem:
    prior = GPriorRegression(
        g=rng.uniform(4, 12),
        centred=False,
        design=_design(rng, 7),
        prior_mean=_mean(rng),
        **_inverse_gamma(rng),
    )
    return _simulate_with_noise(rng, rows, prior)


def several_responses(rng: np.random.Generator, rows: int) -> Problem:
    prior = MultiResponseRegression(
        prior_mean=rng.normal(0.5, 2, (COLUMNS, RESPONSES)),
        relative_cov=_cov(rng, COLUMNS),
        noise_df=rng.uniform(6.1, 8.9),
        noise_scale=_cov(rng, RESPONSES),
    )
    cov = prior.noise_cov.rvs(random_state=rng)
    noise = rng.multivariate_normal(np.zeros(RESPONSES), cov, rows)
    return _simulate(rng, rows, prior, prior.given_noise(cov).rvs(random_state=rng), noise)


def _simulate_with_noise(
    rng: np.random.Generator, rows: int, prior: UnknownNoiseRegression
) -> Problem:
    s2 = prior.noise_scale / rng.gamma(prior.noise_shape)
    w = prior.given_noise(s2).rvs(random_state=rng)
    return _simulate(rng, rows, prior, w, np.sqrt(s2) * rng.normal(size=rows))


def _simulate(rng: np.random.Generator, rows: int, prior: Any, w: Array, noise: Array) -> Problem:
    X, weights = _design(rng, rows), rng.uniform(0.3, 3, rows)
    return Problem(prior, (X, X @ w + (noise.T / np.sqrt(weights)).T), {"weights": weights})


def _design(rng: np.random.Generator, rows: int) -> Array:
    x = rng.normal(1.5, 0.8, rows)
    return np.column_stack([np.ones(rows), x, rng.normal(2 * x - 5, 2.5)])


def _mean(rng: np.random.Generator) -> Array:
    return rng.normal([1.5, -1, 0.5], 0.3)


def _cov(rng: np.random.Generator, size: int) -> Array:
    shared = rng.uniform(0.5, 1.2, size) * rng.choice([-1, 1], size)
    return np.outer(shared, shared) + np.diag(rng.uniform(0.4, 2.5, size))


def _inverse_gamma(rng: np.random.Generator) -> dict[str, Any]:
    return {"noise_shape": rng.uniform(3.1, 4.4), "noise_scale": rng.uniform(0.6, 1.8)}
