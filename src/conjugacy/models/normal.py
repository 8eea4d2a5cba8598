"""Twins for the mean "mu" of normal data, and its variance "s2"."""

from typing import Any

import pymc as pm
import pytensor.tensor as pt
from numpy.typing import ArrayLike

from conjugacy.models.inputs import given, rows_of
from conjugacy.models.inverse_gamma import spread_prior


def normal_known_variance(y: ArrayLike, *, mean: float, sd: float, noise_sd: float) -> pm.Model:
    """Each y is "mu" plus noise of a known sd."""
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
    """Each y is "mu" plus noise of variance "s2". A `count` of zero means the prior 1/σ²."""
    with pm.Model(model=None) as model:
        mu, sd = _mean_and_sd(mean, count, shape, scale)
        pm.Normal("y", mu=mu, sigma=sd, **rows_of(y))
    return model


def log_normal(y: ArrayLike, *, mean: float, count: float, shape: float, scale: float) -> pm.Model:
    """Each log y is "mu" plus noise of variance "s2". A `count` of zero means the prior 1/σ²."""
    with pm.Model(model=None) as model:
        mu, sd = _mean_and_sd(mean, count, shape, scale)
        pm.LogNormal("y", mu=mu, sigma=sd, **rows_of(y))
    return model
