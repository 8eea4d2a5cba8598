"""PyMC twins of the linear regressions, row by row as the generative story tells them.

Each has coefficients "w" and observed "y", with the design in `pm.Data` "X" and any weights in
"weights". A prior's spread is an sd for each coefficient, where infinity means flat, or an
upper-triangular root P of its precision PᵀP. `reduced=True` gives the same posterior in a form
that NUTS samples far faster, with no observed variable.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from numpy.typing import ArrayLike
from pymc.distributions.transforms import CholeskyCovTransform

from conjugacy.arrays import Array
from conjugacy.distributions.normal import cholesky
from conjugacy.errors import InputError
from conjugacy.models.regression import distributions, reduced_linear
from conjugacy.models.regression.inputs import Inputs, checked_data, inputs

type Names = Sequence[str] | None


def known_noise_regression(
    X: ArrayLike,
    y: ArrayLike,
    *,
    noise_sd: float,
    prior_mean: ArrayLike = 0.0,
    prior_sd: ArrayLike = np.inf,
    prior_root: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    names: Names = None,
    reduced: bool = False,
) -> pm.Model:
    """w ~ N(prior_mean, prior_sd²) and yᵢ ~ N(xᵢᵀw, noise_sd²/weightᵢ).

    Args:
        X: The design, with one row for each observation.
        y: The response in each row.
        noise_sd: The sd of the noise.
        prior_mean: The prior mean: one number, or one for each column.
        prior_sd: The prior sd: one number, or one for each column. Infinity is flat.
        prior_root: An upper-triangular P whose PᵀP is the prior precision, in place of `prior_sd`.
        weights: A positive factor on each row's noise precision.
        names: Labels for the columns of X.
        reduced: Whether to build the form that NUTS samples faster, which has no observed variable.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> known_noise_regression(X, y, noise_sd=0.5, prior_sd=2).free_RVs
        [w]
    """
    if not 0 < noise_sd < np.inf:
        raise InputError(f"noise_sd must be positive and finite, got {noise_sd}.")
    given = inputs(checked_data(X, y, weights, 1), prior_mean, prior_sd, prior_root)
    with regression_model(given, names) as model:
        if reduced:
            reduced_linear.known_noise(given, noise_sd)
        else:
            _observe(given, _coefficients(given, 1.0), pm.Data("noise_sd", float(noise_sd)))
    return model


def unknown_noise_regression(
    X: ArrayLike,
    y: ArrayLike,
    *,
    prior_mean: ArrayLike = 0.0,
    relative_sd: ArrayLike = np.inf,
    relative_root: ArrayLike | None = None,
    noise_shape: float = 0.0,
    noise_scale: float = 0.0,
    weights: ArrayLike | None = None,
    names: Names = None,
    reduced: bool = False,
) -> pm.Model:
    """s2 ~ InvGamma(noise_shape, noise_scale), w ~ N(prior_mean, s2·relative_sd²), y ~ N(Xw, s2).

    With a scale of 0, p(s2) ∝ s2^(−noise_shape − 1): the reference prior for a shape of 0, and
    the prior flat on σ for −½.

    Args:
        X: The design, with one row for each observation.
        y: The response in each row.
        prior_mean: The prior mean: one number, or one for each column.
        relative_sd: The prior sd in noise sds: one number, or one for each column. Infinity is
            flat.
        relative_root: An upper-triangular root of that prior's precision, in place of
            `relative_sd`.
        noise_shape: The shape of the inverse-gamma prior on s2.
        noise_scale: The scale of the prior on the noise, or 0 for an improper one.
        weights: A positive factor on each row's noise precision.
        names: Labels for the columns of X.
        reduced: Whether to build the form that NUTS samples faster, which has no observed variable.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> unknown_noise_regression(X, y).free_RVs
        [s2, w]
    """
    if not (noise_scale == 0 or (noise_scale > 0 and noise_shape > 0)):
        raise InputError("noise_shape and noise_scale must be positive, unless the scale is 0.")
    given = inputs(checked_data(X, y, weights, 1), prior_mean, relative_sd, relative_root)
    with regression_model(given, names) as model:
        if reduced:
            reduced_linear.unknown_noise(given, noise_shape, noise_scale)
            return model
        shape = pm.Data("noise_shape", float(noise_shape))
        if noise_scale:
            s2 = pm.InverseGamma("s2", shape, pm.Data("noise_scale", float(noise_scale)))
        else:
            s2 = pm.HalfFlat("s2")
            pm.Potential("s2_prior", -(shape + 1) * pt.log(s2))
        _observe(given, _coefficients(given, pt.sqrt(s2)), pt.sqrt(s2))
    return model


def g_prior_regression(
    X: ArrayLike,
    y: ArrayLike,
    *,
    g: float | None = None,
    centred: bool = True,
    design: ArrayLike | None = None,
    prior_mean: ArrayLike = 0.0,
    noise_shape: float = 0.0,
    noise_scale: float = 0.0,
    weights: ArrayLike | None = None,
    names: Names = None,
    reduced: bool = False,
) -> pm.Model:
    """`unknown_noise_regression` with w ~ N(m₀, g·s2·(ZᵀZ)⁻¹).

    Z is `design`, or else the weighted X, and g is its number of rows unless given. If `centred`,
    Z's columns are centred, and the coefficient of its constant column is flat.

    Args:
        X: The design, with one row for each observation.
        y: The response in each row.
        g: The factor on (ZᵀZ)⁻¹.
        centred: Whether Z's columns are centred.
        design: Z, if it is not X.
        weights: A positive factor on each row's noise precision.
        prior_mean: m₀: one number, or one for each column.
        noise_shape: The shape of the inverse-gamma prior on s2.
        noise_scale: Its scale, or 0 for an improper prior.
        names: Labels for the columns of X.
        reduced: Whether to build the form that NUTS samples faster.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> g_prior_regression(X, y, g=9).free_RVs
        [s2, w]
    """
    X, y, weights = checked_data(X, y, weights, 1)
    Z, Z_weights = (X, weights) if design is None else (np.asarray(design, dtype=float), None)
    held = np.ones(Z.shape[1], bool)
    if centred:
        held = (Z[0] != Z).any(axis=0)
        if (~held).sum() != 1:
            raise InputError("A centred g-prior needs exactly one constant column.")
        Z = Z[:, held]
        # The second pass takes out the rounding error of the first.
        for _ in range(2):
            Z -= np.average(Z, axis=0, weights=Z_weights) if Z.size else 0
    if g is not None and not 0 < g < np.inf:
        raise InputError(f"g must be positive and finite, got {g}.")
    root = np.zeros((len(held), len(held)))
    factor = reduced_linear.compress(Z, np.zeros(len(Z)), Z_weights)[: held.sum(), :-1]
    root[np.ix_(held, held)] = factor / np.sqrt(g or len(Z))
    return unknown_noise_regression(
        X,
        y,
        relative_root=root,
        prior_mean=prior_mean,
        noise_shape=noise_shape,
        noise_scale=noise_scale,
        weights=weights,
        names=names,
        reduced=reduced,
    )


def multi_response_regression(
    X: ArrayLike,
    y: ArrayLike,
    *,
    prior_mean: ArrayLike = 0.0,
    relative_sd: ArrayLike = np.inf,
    relative_root: ArrayLike | None = None,
    noise_df: float = 0.0,
    noise_scale: ArrayLike = 0.0,
    weights: ArrayLike | None = None,
    names: Names = None,
    responses: Names = None,
    reduced: bool = False,
) -> pm.Model:
    """noise_cov Σ ~ InvWishart(noise_df, noise_scale), w ~ MatrixNormal and yᵢ ~ N(wᵀxᵢ, Σ).

    With a scale of 0, p(Σ) ∝ |Σ|^(−(noise_df + K + 1)/2).

    Args:
        X: The design, with one row for each observation.
        y: The responses, with a column for each.
        prior_mean: The prior mean: one number, or one for each column.
        relative_sd: The prior sd in noise sds: one number, or one for each column. Infinity is
            flat.
        relative_root: An upper-triangular root of that prior's precision, in place of
            `relative_sd`.
        noise_df: The degrees of freedom of the inverse-Wishart prior.
        noise_scale: The scale of the prior on the noise, or 0 for an improper one.
        weights: A positive factor on each row's noise precision.
        names: Labels for the columns of X.
        responses: Labels for the columns of y.
        reduced: Whether to build the form that NUTS samples faster, which has no observed variable.

    Example:
        >>> X, Y = np.ones((4, 1)), [[1, 10], [2, 14], [4, 11], [5, 13]]
        >>> multi_response_regression(X, Y).free_RVs
        [noise_cov, w]
    """
    given = inputs(checked_data(X, y, weights, 2), prior_mean, relative_sd, relative_root)
    size, proper = given.y.shape[1], np.any(noise_scale)
    scale_root = cholesky(noise_scale, "noise_scale") if proper else np.zeros((size, size))
    with regression_model(given, names) as model:
        for dim in ("response", "other_response"):
            model.add_coord(dim, _labels(responses, size, "responses"))
        if reduced:
            reduced_linear.several_responses(given, noise_df, scale_root)
            return model
        cov = _noise_cov(pm.Data("noise_df", float(noise_df)), scale_root)
        mean = pm.Data("X", given.X) @ _coefficient_matrix(given, cov)
        distributions.NormalRows("y", mean, cov, _weights(given), observed=_observed(given))
    return model


def _labels(names: Names, count: int, what: str) -> list[Any]:
    if names is not None and len(names) != count:
        raise InputError(f"{what} needs {count} entries, got {len(names)}.")
    return list(range(count) if names is None else names)


def regression_model(given: Inputs, names: Names) -> pm.Model:
    """An empty model whose "coefficient" dim carries the columns' names."""
    coords = {"coefficient": _labels(names, len(given.root), "names")}
    return pm.Model(coords=coords, model=None)


def _coefficients(given: Inputs, unit: Any) -> Any:
    """w, whose prior spread is in multiples of `unit`."""
    if not given.held.any():
        return pm.Flat("w", dims="coefficient")
    mean = pm.Data("prior_mean", given.mean)
    if given.held.all() and not np.triu(given.root, 1).any():
        sd = pm.Data("prior_sd", 1 / np.abs(given.root.diagonal()))
        return pm.Normal("w", mean, unit * sd, dims="coefficient")
    root = pm.Data("prior_root", given.root) / unit
    if given.held.all():
        return distributions.RootNormal("w", mean, root, dims="coefficient")
    w = pm.Flat("w", dims="coefficient")
    pm.Potential("w_prior", distributions.root_normal_logp(w - mean, root))
    return w


def _observe(given: Inputs, w: Any, noise_sd: Any) -> None:
    X, sd = pm.Data("X", given.X), noise_sd / pt.sqrt(_weights(given))
    pm.Normal("y", X @ w, sd, observed=_observed(given), shape=X.shape[0])


def _observed(given: Inputs) -> Any:
    return pm.Data("y_observed", given.y)


def _weights(given: Inputs) -> Any:
    return (
        pt.constant(np.float64(1)) if given.weights is None else pm.Data("weights", given.weights)
    )


def _noise_cov(df: Any, scale_root: Array) -> Any:
    dims, size = ("response", "other_response"), len(scale_root)
    if scale_root.any():
        root = pm.Data("noise_scale_root", scale_root)
        return distributions.RootInverseWishart("noise_cov", df, root, dims=dims)
    cov = pm.Flat(
        "noise_cov", dims=dims, transform=CholeskyCovTransform(size), initval=np.eye(size)
    )
    pm.Potential("noise_cov_prior", -(df + size + 1) / 2 * distributions.log_det_spd(cov))
    return cov


def _coefficient_matrix(given: Inputs, cov: Any) -> Any:
    dims = ("coefficient", "response")
    if not given.held.any():
        return pm.Flat("w", dims=dims)
    mean, root = pm.Data("prior_mean", given.mean), pm.Data("prior_root", given.root)
    if given.held.all():
        return distributions.RootMatrixNormal("w", mean, root, cov, dims=dims)
    w = pm.Flat("w", dims=dims)
    pm.Potential("w_prior", distributions.root_normal_logp(w - mean, root, cov))
    return w
