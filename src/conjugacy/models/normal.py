"""Twins for the mean "mu" of normal data, and its variance "s2"."""

from typing import Any

import pymc as pm
import pytensor.tensor as pt
from numpy.typing import ArrayLike

from conjugacy.models.inputs import given, rows_of
from conjugacy.models.inverse_gamma import spread_prior


def normal_known_variance(y: ArrayLike, *, mean: float, sd: float, noise_sd: float) -> pm.Model:
    """Each y is "mu" plus noise of a known sd.

    Args:
        y: Real values.
        mean: The prior mean of μ.
        sd: The prior sd of μ.
        noise_sd: The sd of y about μ.

    Example:
        >>> model = normal_known_variance([1, 2, 5], mean=0, sd=1, noise_sd=1)
        >>> model.free_RVs
        [mu]
    """
    with pm.Model(model=None) as model:
        mu = pm.Normal("mu", mu=given("prior_mean", mean), sigma=given("prior_sd", sd))
        pm.Normal("y", mu=mu, sigma=given("noise_sd", noise_sd), **rows_of(y))
    return model


def _mean_and_sd(mean: float, count: float, shape: float, scale: float) -> tuple[Any, Any]:
    if count == 0:
        s2 = pm.HalfFlat("s2")
        pm.Potential("reference_prior", -pt.log(s2))
        return pm.Flat("mu"), pt.sqrt(s2)
    s2 = spread_prior("s2", shape, scale)
    sd = pt.sqrt(s2 / given("prior_count", count))
    return pm.Normal("mu", mu=given("prior_mean", mean), sigma=sd), pt.sqrt(s2)


def normal_unknown_variance(
    y: ArrayLike, *, mean: float, count: float, shape: float, scale: float
) -> pm.Model:
    """Each y is "mu" plus noise of variance "s2". A `count` of zero means the prior 1/σ².

    Args:
        y: Real values.
        mean: The prior mean of μ.
        count: The number of rows that the prior mean is worth.
        shape: The shape of the inverse-gamma prior on σ².
        scale: The scale of that prior.

    Example:
        >>> model = normal_unknown_variance([1, 2, 5], mean=0, count=1, shape=2, scale=1)
        >>> model.free_RVs
        [s2, mu]
    """
    with pm.Model(model=None) as model:
        mu, sd = _mean_and_sd(mean, count, shape, scale)
        pm.Normal("y", mu=mu, sigma=sd, **rows_of(y))
    return model


def log_normal(y: ArrayLike, *, mean: float, count: float, shape: float, scale: float) -> pm.Model:
    """Each log y is "mu" plus noise of variance "s2". A `count` of zero means the prior 1/σ².

    Args:
        y: Positive values.
        mean: The prior mean of μ.
        count: The number of rows that the prior mean is worth.
        shape: The shape of the inverse-gamma prior on σ².
        scale: The scale of that prior.

    Example:
        >>> model = log_normal([1, 2, 5], mean=0, count=1, shape=2, scale=1)
        >>> model.free_RVs
        [s2, mu]
    """
    with pm.Model(model=None) as model:
        mu, sd = _mean_and_sd(mean, count, shape, scale)
        pm.LogNormal("y", mu=mu, sigma=sd, **rows_of(y))
    return model
