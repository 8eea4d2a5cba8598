"""Twins with an inverse-gamma prior on a spread."""

from typing import Any

import pymc as pm
import pytensor.tensor as pt
from numpy.typing import ArrayLike

from conjugacy.models.inputs import given, rows_of


def spread_prior(name: str, shape: float, scale: float) -> Any:
    """An inverse-gamma variable, in the current model."""
    alpha, beta = given("prior_shape", shape), given("prior_scale", scale)
    return pm.InverseGamma(name, alpha=alpha, beta=beta)


def inverse_gamma_normal(
    y: ArrayLike, *, shape: float, scale: float, known_mean: float
) -> pm.Model:
    """Each y is normal, with an unknown variance "s2".

    Args:
        y: Real values.
        shape: The shape of the inverse-gamma prior.
        scale: The scale of that prior, whose mean is scale / (shape − 1).
        known_mean: The mean of y.

    Example:
        >>> model = inverse_gamma_normal([1, -3], shape=2, scale=1, known_mean=0)
        >>> model.free_RVs
        [s2]
    """
    with pm.Model(model=None) as model:
        s2 = spread_prior("s2", shape, scale)
        pm.Normal("y", mu=given("known_mean", known_mean), sigma=pt.sqrt(s2), **rows_of(y))
    return model


def inverse_gamma_weibull(
    y: ArrayLike, *, shape: float, scale: float, known_shape: float
) -> pm.Model:
    """Each y is Weibull with shape k, and "theta" is its scale to the power k.

    Args:
        y: Positive values.
        shape: The shape of the inverse-gamma prior.
        scale: The scale of that prior, whose mean is scale / (shape − 1).
        known_shape: The shape of the likelihood.

    Example:
        >>> model = inverse_gamma_weibull([1, 3], shape=2, scale=1, known_shape=2)
        >>> model.free_RVs
        [theta]
    """
    with pm.Model(model=None) as model:
        theta, k = spread_prior("theta", shape, scale), given("known_shape", known_shape)
        pm.Weibull("y", alpha=k, beta=theta ** (1 / k), **rows_of(y))
    return model


def inverse_gamma_laplace(y: ArrayLike, *, shape: float, scale: float, location: float) -> pm.Model:
    """Each y is Laplace, with an unknown scale "spread".

    Args:
        y: Real values.
        shape: The shape of the inverse-gamma prior.
        scale: The scale of that prior, whose mean is scale / (shape − 1).
        location: The centre of y.

    Example:
        >>> model = inverse_gamma_laplace([1, -3], shape=2, scale=1, location=0)
        >>> model.free_RVs
        [spread]
    """
    with pm.Model(model=None) as model:
        spread = spread_prior("spread", shape, scale)
        pm.Laplace("y", mu=given("location", location), b=spread, **rows_of(y))
    return model


def inverse_gamma_rayleigh(y: ArrayLike, *, shape: float, scale: float) -> pm.Model:
    """Each y is the length of a pair of centred normals with variance "s2".

    Its square is exponential with mean 2σ², which makes y a Weibull with shape 2.

    Args:
        y: Positive values.
        shape: The shape of the inverse-gamma prior.
        scale: The scale of that prior, whose mean is scale / (shape − 1).

    Example:
        >>> model = inverse_gamma_rayleigh([1, 3], shape=2, scale=1)
        >>> model.free_RVs
        [s2]
    """
    with pm.Model(model=None) as model:
        pm.Weibull("y", alpha=2.0, beta=pt.sqrt(2 * spread_prior("s2", shape, scale)), **rows_of(y))
    return model
