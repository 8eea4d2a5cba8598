"""Automatic relevance determination: one λ for each column (Bishop's PRML, §7.2.2).

With tⱼ = β/λⱼ, C = I + Z diag(t) Zᵀ and Q = yᵀC⁻¹y, the evidence at the best β = n/Q is

    log p(y) = −½ log|C| − (n/2) log Q + const
    ∂/∂tⱼ = (n (zⱼᵀC⁻¹y)²/Q − zⱼᵀC⁻¹zⱼ) / 2
"""

from itertools import count

import numpy as np
from scipy.linalg import solve_triangular

from conjugacy.analytic.linear import triangle
from conjugacy.analytic.tuned.columns import Columns
from conjugacy.analytic.tuned.spectrum import EDGE, Optimum
from conjugacy.arrays import Array
from conjugacy.distributions.normal import log_det
from conjugacy.progress import progress

MAX_STEPS = 2_000

_SETTLED = 1e-2  # the steepest slope that counts as an optimum


def _evidence(both: Array, rows: int, t: Array) -> tuple[float, Array, float, float]:
    """For `both` = [Z y]: the log evidence, its slopes in t, Q and the effective parameters."""
    active = np.flatnonzero(t)
    root = triangle(np.vstack([(both[:, active] * np.sqrt(t[active])).T, np.eye(len(both))]))
    white = solve_triangular(root, both, trans="T", check_finite=False)
    squares, products = np.einsum("ij,ij->j", white, white), np.einsum("i,ij", white[:, -1], white)
    Q = float(squares[-1])
    slopes = (rows * products[:-1] ** 2 / Q - squares[:-1]) / 2
    return -log_det(root) - rows / 2 * np.log(Q), slopes, Q, float(np.sum(t * squares[:-1]))


def relevance(columns: Columns, shared: Optimum) -> Optimum:
    """Climb from the best shared λ, in uⱼ = log(1 + tⱼ‖zⱼ‖²), whose bound 0 prunes a column."""
    from scipy.optimize import minimize

    lengths = np.einsum("ij,ij->j", columns.Z, columns.Z)
    units = np.where(lengths > 0, lengths, 1.0)
    both, rows = np.column_stack([columns.Z, columns.y / np.linalg.norm(columns.y)]), columns.rows

    def loss(u: Array) -> tuple[float, Array]:
        height, slopes, *_ = _evidence(both, rows, np.expm1(u) / units)
        return -height, -slopes * np.exp(u) / units

    start = np.log1p(shared.ratio * lengths)
    top = max(np.log(EDGE), start.max() + (0 if shared.boundary else 10))
    if shared.boundary == "no noise" and len(units) >= rows:
        start = np.log1p(lengths / units)  # the evidence is level out there, so begin inside
    with progress("Tuning each column's precision (steps, at most)", MAX_STEPS) as show:
        steps = count(1)
        found = minimize(
            loss,
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=[(0, top)] * len(start),
            options={"maxiter": MAX_STEPS, "gtol": 1e-7, "ftol": 1e-15},
            callback=lambda _: show(next(steps)),
        )
    u = found.x
    *_, Q, effective = _evidence(both, rows, np.expm1(u) / units)
    return Optimum(
        np.maximum(np.expm1(u), 1 / EDGE) / units,
        rows / (Q * float(columns.y @ columns.y)),
        boundary="no noise" if u.max() >= top or effective > rows - 0.01 else None,
        converged=bool(np.abs(np.clip(u - found.jac, 0, top) - u).max() < _SETTLED),
        pruned=tuple(np.flatnonzero(u < 1 / EDGE).tolist()),
    )
