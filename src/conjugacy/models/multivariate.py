"""Twins for the mean "mu" of multivariate normal data, and its "precision" matrix."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from numpy.typing import ArrayLike

from conjugacy.models.inputs import given, rows_of
from conjugacy.models.wishart import Wishart


def _precision(df: float, scale: ArrayLike) -> Any:
    square = pt.specify_shape(given("prior_scale", scale), np.shape(scale))
    return Wishart("precision", given("prior_df", df), square)


def multivariate_known_covariance(
    y: ArrayLike, *, mean: ArrayLike, cov: ArrayLike, noise_cov: ArrayLike
) -> pm.Model:
    """Each row of y is "mu" plus noise of a known covariance."""
    k = np.size(mean)
    with pm.Model(model=None) as model:
        mu = pm.MvNormal("mu", mu=given("prior_mean", mean), cov=given("prior_cov", cov), shape=k)
        pm.MvNormal("y", mu=mu, cov=given("noise_cov", noise_cov), **rows_of(y, columns=k))
    return model


def multivariate_known_mean(
    y: ArrayLike, *, df: float, scale: ArrayLike, known_mean: ArrayLike
) -> pm.Model:
    """Each row of y is a known mean plus noise of an unknown "precision"."""
    with pm.Model(model=None) as model:
        mu, precision = given("known_mean", known_mean), _precision(df, scale)
        pm.MvNormal("y", mu=mu, tau=precision, **rows_of(y, columns=np.size(known_mean)))
    return model


def multivariate_unknown_covariance(
    y: ArrayLike, *, mean: ArrayLike, count: float, df: float, scale: ArrayLike
) -> pm.Model:
    """Each row of y is "mu" plus noise of an unknown "precision"."""
    k = np.size(mean)
    with pm.Model(model=None) as model:
        precision = _precision(df, scale)
        tau = given("prior_count", count) * precision
        mu = pm.MvNormal("mu", mu=given("prior_mean", mean), tau=tau, shape=k)
        pm.MvNormal("y", mu=mu, tau=precision, **rows_of(y, columns=k))
    return model
