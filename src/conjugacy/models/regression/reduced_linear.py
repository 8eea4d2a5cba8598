"""Regression twins that NUTS samples in a few steps, whatever the rows and their units.

The prior counts as D more rows, and the log density needs all the rows only through their R
factor. The coefficients are sampled as w = centre + σTz, where the centre and T are the mode and
curvature of the twin's own log density. Both are only a change of coordinates: poor ones would
slow the sampler, and leave the distribution of w as it is.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy.linalg import solve_triangular

from conjugacy.arrays import Array
from conjugacy.models.regression.inputs import Inputs

BLOCK = 2**16


def compress(X: Array, y: Array, weights: Array | None = None) -> Array:
    """The R factor of [X y], each row multiplied by the root of its weight."""
    factor = np.column_stack([X[:0], y[:0]])
    step = max(BLOCK // factor.shape[1], 4 * factor.shape[1])
    for start in range(0, len(X), step):
        block = np.column_stack([X[start : start + step], y[start : start + step]])
        if weights is not None:
            block *= np.sqrt(weights[start : start + step, None])
        factor = np.linalg.qr(np.vstack([factor, block]), mode="r")
    return factor


@dataclass(frozen=True)
class _Coordinates:
    """At w = centre + axes·u, the misfit of the rows and the prior is ‖residual − design·u‖²."""

    centre: Array
    axes: Array
    design: Array
    residual: Array


def _coordinates(given: Inputs, noise_sd: float, extra: Array) -> _Coordinates:
    """`extra` holds rows of residual that no coefficient can fit."""
    columns = len(given.root)
    rows = np.vstack(
        [
            compress(given.X, given.y, given.weights) / noise_sd,
            np.column_stack([given.root, given.root @ given.mean]),
            np.column_stack([np.zeros((len(extra), columns)), extra]),
        ]
    )
    rows = rows[np.argsort(-np.abs(rows[:, :columns]).max(axis=1))]
    upper = np.linalg.qr(rows, mode="r")
    centre = solve_triangular(upper[:columns, :columns], upper[:columns, columns:])
    axes = solve_triangular(upper[:columns, :columns], np.eye(columns))
    moved = np.linalg.qr(
        np.column_stack(
            [upper[:, :columns] @ axes, upper[:, columns:] - upper[:, :columns] @ centre]
        ),
        mode="r",
    )
    return _Coordinates(centre, axes, moved[:, :columns], moved[:, columns:])


def _misfit(frame: _Coordinates, z: Any, residual: Any) -> Any:
    return -pt.sum(pt.sqr(residual - pm.Data("design", frame.design) @ z)) / 2


def _positive(free: Any, typical: Array) -> tuple[Any, Any]:
    """Values near `typical` for a free variable near 0, and each one's log Jacobian.

    A softplus, unlike exp, leaves the curvature bounded, so NUTS is stable even with one row.
    """
    inner = pm.Data("typical", typical) + free / np.sqrt(2)
    return pt.softplus(inner), -pt.softplus(-inner)


def known_noise(given: Inputs, noise_sd: float) -> None:
    """Add "w" to the model in context."""
    frame = _coordinates(given, noise_sd, np.zeros((1, 1)))
    z = pm.Flat("z", dims="coefficient")
    pm.Potential("misfit", _misfit(frame, z, pm.Data("residual", frame.residual[:, 0])))
    w = pm.Data("centre", frame.centre[:, 0]) + pm.Data("axes", frame.axes) @ z
    pm.Deterministic("w", w, dims="coefficient")


def unknown_noise(given: Inputs, shape: float, scale: float) -> None:
    """Add "w" and "s2" to the model in context, with σ = unit/a."""
    # The prior's exp(−scale/σ²) is the misfit of one more row.
    frame = _coordinates(given, 1.0, np.sqrt([[2 * scale]]))
    unit = np.linalg.norm(frame.residual)
    # Powers of 1/σ: the rows, the prior on w, the prior on σ²; less the Jacobians of w and σ².
    power = len(given.X) + given.held.sum() + 2 * (shape + 1) - len(given.root) - 3
    a, jacobian = _positive(pm.Flat("a"), np.sqrt(power + 1.0))
    z = pm.Flat("z", dims="coefficient")
    misfit = _misfit(frame, z, pm.Data("residual", frame.residual[:, 0] / unit) * a)
    pm.Potential("misfit", misfit + pm.Data("power", float(power)) * pt.log(a) + jacobian)
    sd = pm.Data("unit", unit) / a
    pm.Deterministic("s2", sd**2)
    w = pm.Data("centre", frame.centre[:, 0]) + sd * (pm.Data("axes", frame.axes) @ z)
    pm.Deterministic("w", w, dims="coefficient")


def several_responses(given: Inputs, df: float, scale_root: Array) -> None:
    """Add "w" and "noise_cov" = BᵀB, where B = A⁻¹·unit for a lower-triangular A."""
    frame, size = _coordinates(given, 1.0, scale_root), given.y.shape[1]
    unit = np.linalg.qr(frame.residual, mode="r")
    # Powers of Aᵢᵢ: the rows, the prior on W, the prior on Σ; less the Jacobians of W and Σ.
    powers = len(given.X) + given.held.sum() + (df + size + 1) - len(given.root)
    powers = powers - (size + 2 + np.arange(size))
    free = pm.Flat("a", dims=("response", "other_response"))
    positive, jacobian = _positive(free, np.sqrt(powers + 1.0))
    diagonal, below = np.eye(size), np.tri(size, k=-1)
    A = diagonal * positive + below * free
    # The entries above the diagonal are unused, and left standard normal: masks compile faster
    # than indexing does.
    volume = diagonal * (pm.Data("powers", powers.astype(float)) * pt.log(positive) + jacobian)
    volume -= below.T * free**2 / 2
    z = pm.Flat("z", dims=("coefficient", "response"))
    residual = pm.Data("residual", solve_triangular(unit, frame.residual.T, trans="T").T)
    pm.Potential("misfit", _misfit(frame, z, residual @ A) + volume.sum())
    B = pt.linalg.solve_triangular(A, pm.Data("unit", unit), lower=True)
    pm.Deterministic("noise_cov", B.T @ B, dims=("response", "other_response"))
    w = pm.Data("centre", frame.centre) + pm.Data("axes", frame.axes) @ z @ B
    pm.Deterministic("w", w, dims=("coefficient", "response"))
