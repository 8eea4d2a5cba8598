"""Regression twins with no closed form: a Laplace prior, Student-t noise, and a logistic link.

Their variables are named as in the linear twins. `reduced=True` samples w = centre + axes·z, in
coordinates from the twin's own reweighted least squares, and has no observed variable.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from numpy.typing import ArrayLike
from scipy.special import expit

from conjugacy.arrays import Array
from conjugacy.distributions.normal import inverse
from conjugacy.errors import InputError
from conjugacy.models.inputs import given
from conjugacy.models.regression.distributions import RootNormal
from conjugacy.models.regression.inputs import Inputs, checked_data, inputs
from conjugacy.models.regression.linear import regression_model
from conjugacy.models.regression.reduced_linear import compress

type Names = Sequence[str] | None

_REWEIGHTINGS = 30


def laplace_prior_regression(
    X: ArrayLike,
    y: ArrayLike,
    *,
    noise_sd: float,
    prior_sd: ArrayLike,
    weights: ArrayLike | None = None,
    names: Names = None,
    reduced: bool = False,
) -> pm.Model:
    """wⱼ ~ Laplace(0, prior_sd/√2) and yᵢ ~ N(xᵢᵀw, noise_sd²/weightᵢ).

    Args:
        X: The design, with one row for each observation.
        y: The response in each row.
        noise_sd: The sd of the noise.
        prior_sd: The prior sd: one number, or one for each column.
        weights: A positive factor on each row's noise precision.
        names: Labels for the columns of X.
        reduced: Whether to build the form that NUTS samples faster, which has no observed variable.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> laplace_prior_regression(X, y, noise_sd=0.5, prior_sd=2).free_RVs
        [w]
    """
    data = inputs(checked_data(X, y, weights, 1), 0.0, prior_sd, None)
    b, sd = 1 / data.root.diagonal() / np.sqrt(2), _row_scales(data, noise_sd)
    with regression_model(data, names) as model:
        if not reduced:
            w = pm.Laplace("w", 0.0, given("prior_scale", b), dims="coefficient")
            _observe(pm.Normal, data, w, sigma=_scale(data, noise_sd))
            return model
        rows = compress(data.X, data.y, sd**-2)
        w = _rescaled(len(b), lambda w: (rows, np.diag((b * (np.abs(w) + 2 * b)) ** -0.5)))
        misfit = given("response", rows[:, -1]) - given("design", rows[:, :-1]) @ w
        pm.Potential("density", -pt.sum(misfit**2) / 2 - pt.sum(abs(w) / given("prior_scale", b)))
    return model


def student_noise_regression(
    X: ArrayLike,
    y: ArrayLike,
    *,
    noise_sd: float,
    prior_sd: ArrayLike,
    df: float = 4.0,
    weights: ArrayLike | None = None,
    names: Names = None,
    reduced: bool = False,
) -> pm.Model:
    """w ~ N(0, prior_sd²), and yᵢ − xᵢᵀw a Student t whose sd is noise_sd/√weightᵢ.

    Args:
        X: The design, with one row for each observation.
        y: The response in each row.
        noise_sd: The sd of the noise.
        prior_sd: The prior sd: one number, or one for each column.
        df: The degrees of freedom of the noise, above 2.
        weights: A positive factor on each row's noise precision.
        names: Labels for the columns of X.
        reduced: Whether to build the form that NUTS samples faster, which has no observed variable.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> student_noise_regression(X, y, noise_sd=0.5, prior_sd=2).free_RVs
        [w]
    """
    if not 2 < df < np.inf:
        raise InputError(f"df must be finite and above 2, got {df}.")
    data = inputs(checked_data(X, y, weights, 1), 0.0, prior_sd, None)
    scale = noise_sd * np.sqrt((df - 2) / df)  # a t's variance is scale² ν/(ν − 2)
    scales, sds = _row_scales(data, scale), 1 / data.root.diagonal()

    def reweighted(w: Array) -> tuple[Array, Array]:
        misfit = (data.y - data.X @ w) * w.any()  # the first pass is ordinary least squares
        return compress(data.X, data.y, (df + 1) / (df * scales**2 + misfit**2)), data.root

    with regression_model(data, names) as model:
        nu = given("df", df)
        if not reduced:
            w = pm.Normal("w", 0.0, given("prior_sd", sds), dims="coefficient")
            _observe(pm.StudentT, data, w, nu=nu, sigma=_scale(data, scale))
            return model
        w = _rescaled(len(sds), reweighted)
        misfit = (given("y_observed", data.y) - given("X", data.X) @ w) / given("scales", scales)
        prior = -pt.sum((w / given("prior_sd", sds)) ** 2) / 2
        pm.Potential("density", prior - (nu + 1) / 2 * pt.sum(pt.log1p(misfit**2 / nu)))
    return model


def logistic_regression(
    X: ArrayLike,
    y: ArrayLike,
    *,
    prior_sd: ArrayLike | None = None,
    names: Names = None,
    reduced: bool = False,
) -> pm.Model:
    """w ~ N(0, prior_sd²) and yᵢ ~ Bernoulli(1/(1 + exp(−xᵢᵀw))).

    With no `prior_sd`, the coefficients of uncorrelated, standardised columns are N(0, 2.5²).

    Args:
        X: The design, with one row for each observation.
        y: Each outcome, 0 or 1.
        prior_sd: The prior sd: one number, or one for each column.
        names: Labels for the columns of X.
        reduced: Whether to build the form that NUTS samples faster, which has no observed variable.

    Example:
        >>> logistic_regression([[1, 0], [1, 1], [1, 2]], [0, 1, 0]).free_RVs
        [w]
    """
    X, y, _ = checked_data(X, y, None, 1)
    if not np.isin(y, (0, 1)).all():
        raise InputError("y must be 0 or 1 in every row.")
    if prior_sd is None:
        # X = QR, so the columns √N·Q have the coefficients Rw/√N.
        data = inputs((X, y, None), 0.0, 1.0, np.linalg.qr(X, mode="r") / np.sqrt(len(X)) / 2.5)
    else:
        data = inputs((X, y, None), 0.0, prior_sd, None)

    def reweighted(w: Array) -> tuple[Array, Array]:
        p = expit(X @ w)
        variance = np.maximum(p * (1 - p), 1e-6)
        return compress(X, X @ w + (y - p) / variance, variance), data.root

    with regression_model(data, names) as model:
        root, design = given("prior_root", data.root), given("X", X)
        observed = pm.Data("y_observed", y.astype(int))
        if not reduced:
            w = RootNormal("w", given("prior_mean", data.mean), root, dims="coefficient")
            pm.Bernoulli("y", logit_p=design @ w, observed=observed, shape=design.shape[0])
            return model
        w = _rescaled(X.shape[1], reweighted)
        surprise = pt.softplus((1 - 2 * observed) * (design @ w))
        pm.Potential("density", -pt.sum(surprise) - pt.sum((root @ w) ** 2) / 2)
    return model


def _row_scales(data: Inputs, scale: float) -> Array:
    if not (0 < scale < np.inf and data.held.all()):
        raise InputError("noise_sd and prior_sd must be positive and finite.")
    return scale / np.sqrt(np.ones(len(data.y)) if data.weights is None else data.weights)


def _scale(data: Inputs, scale: float) -> Any:
    weights = 1.0 if data.weights is None else given("weights", data.weights)
    return given("noise_scale", scale) / pt.sqrt(weights)


def _observe(family: Any, data: Inputs, w: Any, **parameters: Any) -> None:
    X = given("X", data.X)
    family("y", mu=X @ w, observed=given("y_observed", data.y), shape=X.shape[0], **parameters)


def _rescaled(columns: int, quadratic: Callable[[Array], tuple[Array, Array]]) -> Any:
    """Add "w". `quadratic(w)` gives rows [X y] and a prior root that mimic the density near w."""
    centre = np.zeros(columns)
    for _ in range(_REWEIGHTINGS):
        rows, root = quadratic(centre)
        upper = np.linalg.qr(np.vstack([rows, np.pad(root, ((0, 0), (0, 1)))]), mode="r")[:columns]
        axes = inverse(upper[:, :-1])
        moved = np.linalg.norm(upper[:, -1] - upper[:, :-1] @ centre)
        centre = axes @ upper[:, -1]
        if moved < 0.1:
            break
    w = given("centre", centre) + given("axes", axes) @ pm.Flat("z", dims="coefficient")
    return pm.Deterministic("w", w, dims="coefficient")
