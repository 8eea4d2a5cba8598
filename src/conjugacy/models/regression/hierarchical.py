"""The twin of empirical Bayes that puts priors on λ and β instead of tuning them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from numpy.typing import ArrayLike

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.models.inputs import given
from conjugacy.models.regression.inputs import checked_data, inputs
from conjugacy.models.regression.linear import regression_model
from conjugacy.models.regression.reduced_linear import compress


def hierarchical_regression(
    X: ArrayLike,
    y: ArrayLike,
    *,
    ard: bool = False,
    standardise: bool = True,
    flat_intercept: bool = True,
    weights: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    reduced: bool = False,
) -> pm.Model:
    """w ~ N(0, prior_sd²) and y ~ N(Xw, noise_sd²), with half-Cauchy priors on both sds.

    `prior_sd` is 1/√λ, one for each column under `ard`, and `noise_sd` is 1/√β. The half-Cauchy
    scales come from the spread of y, so units do not matter. `reduced=True` samples the two sds
    with w integrated out, which leaves no funnel, and then draws w given them.

    Args:
        X: The design, with one row for each observation.
        y: The response in each row.
        ard: Whether each column has its own λ (automatic relevance determination).
        standardise: Whether λ acts on columns that are scaled to sd 1.
        flat_intercept: Whether the coefficient of X's constant column has a flat prior.
        weights: A positive factor on each row's noise precision.
        names: Labels for the columns of X.
        reduced: Whether to build the form that NUTS samples faster, which has no observed variable.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> hierarchical_regression(X, y).free_RVs
        [noise_sd, prior_sd, w]
    """
    data = inputs(checked_data(X, y, weights, 1), 0.0, 1.0, None)
    X, y, weights = data.X, data.y, np.ones(len(data.y)) if data.weights is None else data.weights
    flat = np.flatnonzero((X[0] == X).all(axis=0) & (X[0] != 0))[: int(flat_intercept)]
    held = np.setdiff1d(np.arange(X.shape[1]), flat)
    rows = compress(X[:, [*flat, *held]], y, weights)
    spreads = np.linalg.norm(rows[len(flat) :, len(flat) :], axis=0) / np.sqrt(weights.sum())
    if not (len(held) and spreads[-1]):
        raise InputError("A prior on λ needs a column beside the intercept, and a y that varies.")
    varies = (X[0, held] != X[:, held]).any(axis=0) if len(flat) else spreads[:-1] > 0
    spread_y, spreads = spreads[-1], np.where(varies, spreads[:-1], 1.0)
    scales = spreads if standardise else np.ones(len(held))
    relative = spreads / scales if ard else np.sqrt(np.mean((spreads / scales) ** 2))
    with regression_model(data, names) as model:
        noise_sd = _half_cauchy("noise_sd", spread_y * np.sqrt(weights.mean()))
        sds = _half_cauchy("prior_sd", spread_y / relative) / given("scales", scales)
        if reduced:
            ordered = _collapsed(rows, len(y), len(flat), noise_sd, sds, None if ard else scales)
            order = pm.Data("order", np.argsort([*flat, *held]))
            pm.Deterministic("w", ordered[order], dims="coefficient")
            return model
        w, design = pm.Flat("w", dims="coefficient"), given("X", X)
        pm.Potential("w_prior", pm.logp(pm.Normal.dist(0.0, sds), w[pm.Data("held", held)]).sum())
        sd = noise_sd / pt.sqrt(given("weights", weights))
        pm.Normal("y", design @ w, sd, observed=given("y_observed", y), shape=design.shape[0])
    return model


def _half_cauchy(name: str, scale: ArrayLike) -> Any:
    return pm.HalfCauchy(name, given(f"{name}_scale", scale), shape=np.shape(scale))


def _collapsed(
    rows: Array, count: int, flat: int, noise_sd: Any, sds: Any, scales: Array | None
) -> Any:
    """Add the density of the centred rows, y ~ N(0, C) with C = σ²I + Z S² Zᵀ, and return w.

    Given the sds, w = Su + S² Zᵀ C⁻¹ (y − Z S u − σ e) for standard normal u and e. With one λ for
    the columns over their `scales`, a rotation of the rows makes C diagonal.
    """
    Z, y = rows[flat:, flat:-1], rows[flat:, -1]
    if scales is not None:
        U = np.linalg.svd(Z / scales)[0]
        Z, y = U.T @ Z, U.T @ y
    design, response = given("design", Z), given("response", y)
    u, e = pm.Normal("u", shape=Z.shape[1]), pm.Normal("e", shape=flat + len(Z))
    gap = response - design @ (sds * u) - noise_sd * e[flat:]
    if scales is not None:
        gains = given("gains", np.sum((Z / scales) ** 2, axis=1))
        variances = noise_sd**2 + gains * (sds[0] * given("first_scale", scales[0])) ** 2
        white, log_det, pull = response / pt.sqrt(variances), pt.log(variances) / 2, gap / variances
    else:
        C = noise_sd**2 * pt.eye(len(Z)) + (design * sds) @ (design * sds).T
        L = pt.linalg.cholesky(C, on_error="nan")
        white, log_det = pt.linalg.solve_triangular(L, response, lower=True), pt.log(pt.diag(L))
        pull = pt.linalg.cho_solve((L, True), gap)
    beyond = given("rows_beyond", count - len(rows))  # these hold no signal and no residual
    pm.Potential("density", -pt.sum(white**2 / 2 + log_det) - beyond * pt.log(noise_sd))
    slopes = sds * u + sds**2 * (pull @ design)
    if not flat:
        return slopes
    first = given("first_row", rows[0])
    intercept = (first[-1] - first[1:-1] @ slopes + noise_sd * e[0]) / first[0]
    return pt.concatenate([intercept[None], slopes])
