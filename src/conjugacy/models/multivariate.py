"""Twins for the mean "mu" of multivariate normal data, and its "precision" matrix."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from numpy.typing import ArrayLike

from conjugacy.models.inputs import given, rows_of
from conjugacy.models.wishart import RealWishart


def _precision(df: float, scale: ArrayLike) -> Any:
    square = pt.specify_shape(given("prior_scale", scale), np.shape(scale))
    return RealWishart("precision", given("prior_df", df), square)


def multivariate_known_covariance(
    y: ArrayLike, *, mean: ArrayLike, cov: ArrayLike, noise_cov: ArrayLike
) -> pm.Model:
    """Each row of y is "mu" plus noise of a known covariance.

    Args:
        y: One vector in each row.
        mean: The prior mean of μ.
        cov: The prior covariance of μ.
        noise_cov: The covariance of each row about μ.

    Example:
        >>> prior = dict(mean=[0, 0], cov=np.eye(2), noise_cov=np.eye(2))
        >>> model = multivariate_known_covariance([[2, 4]], **prior)
        >>> model.free_RVs
        [mu]
    """
    k = np.size(mean)
    with pm.Model(model=None) as model:
        mu = pm.MvNormal("mu", mu=given("prior_mean", mean), cov=given("prior_cov", cov), shape=k)
        pm.MvNormal("y", mu=mu, cov=given("noise_cov", noise_cov), **rows_of(y, columns=k))
    return model


def multivariate_known_mean(
    y: ArrayLike, *, df: float, scale: ArrayLike, known_mean: ArrayLike
) -> pm.Model:
    """Each row of y is a known mean plus noise of an unknown "precision".

    Args:
        y: One vector in each row.
        df: The degrees of freedom of the Wishart prior, above the number of columns less 1.
        scale: Its scale matrix. The prior mean of the precision is df · scale.
        known_mean: The mean of each row.

    Example:
        >>> prior = dict(df=3, scale=np.eye(2), known_mean=[0, 0])
        >>> model = multivariate_known_mean([[1, 0], [0, 2]], **prior)
        >>> model.free_RVs
        [precision]
    """
    with pm.Model(model=None) as model:
        mu, precision = given("known_mean", known_mean), _precision(df, scale)
        pm.MvNormal("y", mu=mu, tau=precision, **rows_of(y, columns=np.size(known_mean)))
    return model


def multivariate_unknown_covariance(
    y: ArrayLike, *, mean: ArrayLike, count: float, df: float, scale: ArrayLike
) -> pm.Model:
    """Each row of y is "mu" plus noise of an unknown "precision".

    Args:
        y: One vector in each row.
        mean: The prior mean of μ.
        count: The number of rows that the prior mean is worth.
        df: The degrees of freedom of the Wishart prior, above the number of columns less 1.
        scale: Its scale matrix. The prior mean of the precision is df · scale.

    Example:
        >>> prior = dict(mean=[0, 0], count=1, df=3, scale=np.eye(2))
        >>> model = multivariate_unknown_covariance([[2, 4]], **prior)
        >>> model.free_RVs
        [precision, mu]
    """
    k = np.size(mean)
    with pm.Model(model=None) as model:
        precision = _precision(df, scale)
        tau = given("prior_count", count) * precision
        mu = pm.MvNormal("mu", mu=given("prior_mean", mean), tau=tau, shape=k)
        pm.MvNormal("y", mu=mu, tau=precision, **rows_of(y, columns=k))
    return model
