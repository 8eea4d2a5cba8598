"""The L1-penalised least-squares solution, with exact zeros."""

import numpy as np

from conjugacy.analytic.linear import triangle
from conjugacy.arrays import Array
from conjugacy.distributions.normal import solve


def lasso(X: Array, y: Array, penalties: Array) -> Array:
    """The w that minimises ‖y − Xw‖²/2 + Σ penaltyⱼ |wⱼ|.

    Its residual is the point nearest y at which every |xⱼᵀr| ≤ penaltyⱼ. Non-negative least squares
    finds which of those bind (Lawson and Hanson's least-distance programming): they are the
    coefficients that are not zero, and given their signs s, XᵀX w = Xᵀy − s·penalty.
    """
    from scipy.optimize import nnls

    w, lengths, size = np.zeros(X.shape[1]), np.linalg.norm(X, axis=0), np.linalg.norm(y)
    if not (np.abs(y @ X) > penalties).any():
        return w
    lengths[lengths == 0] = 1
    signed = np.hstack([X / lengths, -X / lengths])
    excess = (y @ signed - np.tile(penalties / lengths, 2)) / size
    target = np.append(np.zeros(len(y)), 1.0)
    pulls = nnls(np.vstack([-signed, excess]), target, maxiter=100 * len(excess))[0]
    signs = np.sign(pulls[: len(w)] - pulls[len(w) :])
    active = np.flatnonzero(signs)
    factor = triangle(np.column_stack([X[:, active], y]))
    upper, fitted = factor[:-1, :-1], factor[:-1, -1]
    w[active] = solve(upper, fitted - solve(upper, (signs * penalties)[active], transposed=True))
    return w
