"""Twins with a gamma prior."""

from typing import Any

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike

from conjugacy.models.inputs import each_row, given, observe, rows_of


def _prior(name: str, shape: float, rate: float) -> Any:
    return pm.Gamma(name, alpha=given("prior_shape", shape), beta=given("prior_rate", rate))


def gamma_poisson(
    y: ArrayLike, exposure: ArrayLike = 1.0, *, shape: float, rate: float
) -> pm.Model:
    """Each y counts the events that come at a steady "rate" during its exposure.

    Args:
        y: The number of events in each row.
        exposure: The time or area that was watched: one number, or one for each row.
        shape: The shape of the gamma prior.
        rate: The rate of the gamma prior, whose mean is shape / rate.

    Example:
        >>> model = gamma_poisson([3, 1], exposure=[2, 0.5], shape=3, rate=5)
        >>> model.free_RVs
        [rate]
    """
    with pm.Model(model=None) as model:
        t = given("exposure", each_row(exposure, y))
        mean = _prior("rate", shape, rate) * t
        pm.Poisson("y", mu=mean, observed=observe(y, counts=True), shape=t.shape[0])
    return model


def gamma_exponential(
    y: ArrayLike, censored: ArrayLike = False, *, shape: float, rate: float
) -> pm.Model:
    """Each y is the wait for an event with a steady "rate", or the "limit" at which watch ended.

    Args:
        y: The length of each wait.
        censored: True for a wait that had not ended.
        shape: The shape of the gamma prior.
        rate: The rate of the gamma prior, whose mean is shape / rate.

    Example:
        >>> model = gamma_exponential([1.5, 4], censored=[False, True], shape=2, rate=1)
        >>> model.free_RVs
        [rate]
    """
    with pm.Model(model=None) as model:
        limit = given("limit", np.where(each_row(censored, y), np.ravel(y), np.inf))
        wait = pm.Exponential.dist(lam=_prior("rate", shape, rate))
        pm.Censored("y", wait, lower=None, upper=limit, observed=observe(y), shape=limit.shape[0])
    return model


def gamma_gamma(y: ArrayLike, *, shape: float, rate: float, known_shape: float) -> pm.Model:
    """Each y is gamma, with an unknown "rate".

    Args:
        y: Positive values.
        shape: The shape of the gamma prior.
        rate: The rate of the gamma prior, whose mean is shape / rate.
        known_shape: The shape of the likelihood.

    Example:
        >>> model = gamma_gamma([0.5, 2], shape=2, rate=1, known_shape=3)
        >>> model.free_RVs
        [rate]
    """
    with pm.Model(model=None) as model:
        k = given("known_shape", known_shape)
        pm.Gamma("y", alpha=k, beta=_prior("rate", shape, rate), **rows_of(y))
    return model


def gamma_inverse_gamma(y: ArrayLike, *, shape: float, rate: float, known_shape: float) -> pm.Model:
    """Each y is inverse gamma, with an unknown "scale".

    Args:
        y: Positive values.
        shape: The shape of the gamma prior.
        rate: The rate of the gamma prior, whose mean is shape / rate.
        known_shape: The shape of the likelihood.

    Example:
        >>> model = gamma_inverse_gamma([0.5, 2], shape=2, rate=1, known_shape=3)
        >>> model.free_RVs
        [scale]
    """
    with pm.Model(model=None) as model:
        k = given("known_shape", known_shape)
        pm.InverseGamma("y", alpha=k, beta=_prior("scale", shape, rate), **rows_of(y))
    return model


def gamma_pareto(y: ArrayLike, *, shape: float, rate: float, minimum: float) -> pm.Model:
    """Each y is Pareto, with an unknown tail "index".

    Args:
        y: Values from `minimum` up.
        shape: The shape of the gamma prior.
        rate: The rate of the gamma prior, whose mean is shape / rate.
        minimum: The least value that y can take.

    Example:
        >>> model = gamma_pareto([1.5, 4], shape=2, rate=1, minimum=1)
        >>> model.free_RVs
        [index]
    """
    with pm.Model(model=None) as model:
        pm.Pareto(
            "y", alpha=_prior("index", shape, rate), m=given("minimum", minimum), **rows_of(y)
        )
    return model
