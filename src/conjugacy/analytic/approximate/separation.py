"""Whether some combination of the columns separates the 0s from the 1s (Albert and Anderson, 1984).

With sᵢ = ±1 for the two outcomes, the data are separated if some d has sᵢxᵢᵀd ≥ 0 in every row and
> 0 in one. The likelihood then rises for ever along d, and only the prior holds w back.
"""

import numpy as np
from scipy import linalg

from conjugacy.analytic.design_checks import Names, column_name
from conjugacy.analytic.linear import round_off, summarise
from conjugacy.arrays import Array

_SLACK = 1e-7  # in margins, on columns of root mean square 1
_CLEAR = 100 * _SLACK  # a margin above this is not zero
_ROWS_ADDED = 200  # to the linear programme in each round, beside one for each column
_NAMED = 4


def separation(X: Array, y: Array, missed: Array, names: Names) -> str | None:
    """A warning, if the data are separated. `missed` is |y − p| for the chances p of any fit."""
    signed = (2 * y - 1)[:, None] * _orthonormal(X)
    if not signed.size or _overlaps(signed, missed) or (margins := _margins(signed)) is None:
        return None
    # A direction for the rows that are left can be added to a large multiple of the first.
    left = signed[margins <= _CLEAR]
    while len(left) and (more := _margins(left)) is not None:
        left = left[more <= _CLEAR]
    rows = f"{len(y) - len(left):,} of the {len(y):,} rows" if len(left) else "every row"
    cause = f"{_separating(X, y, margins, names)} predicts the outcome perfectly in {rows}"
    if np.ptp(y) == 0:
        cause = f"the outcome is {y[0]:g} in every row"
    return (
        f"The data are separated: {cause}. The likelihood has no maximum, so the prior alone "
        "limits the size of that effect, and the normal approximation to it is poor."
    )


def _orthonormal(X: Array) -> Array:
    """Uncorrelated columns of root mean square 1 that span those of X."""
    design = summarise(X, np.zeros(len(X))).design
    lengths = np.linalg.norm(design, axis=0)
    lengths[lengths == 0] = 1
    _, values, axes = linalg.svd(design / lengths, full_matrices=False)
    kept = values > round_off(len(X)) * values[0]
    return X @ (axes[kept].T / values[kept] / lengths[:, None]) * np.sqrt(len(X))


def _overlaps(signed: Array, missed: Array) -> bool:
    """A quick proof that there is no separation: weights λ > 0 with Σ λᵢsᵢxᵢ = 0.

    λ = missed · (1 − sxᵀδ) has that sum, where δ is the weighted regression of 1 on sx.
    """
    data = summarise(signed, np.ones(len(signed)), np.maximum(missed, 1e-12))
    step = linalg.lstsq(data.design, data.response[:, 0])[0]
    return bool((signed @ step).max() < 0.5)


def _margins(signed: Array) -> Array | None:
    """Each row's sxᵀd, for the d in a box that maximises their sum with none of them negative.

    The linear programme takes in only the rows that an earlier answer got wrong.
    """
    from scipy.optimize import linprog

    total, rows = signed.mean(axis=0), np.zeros(0, int)
    while True:
        found = linprog(-total, -signed[rows], np.zeros(len(rows)), bounds=(-1, 1))
        if not found.success:
            return None
        margins = signed @ found.x
        wrong = np.setdiff1d(np.flatnonzero(margins < -_SLACK), rows)
        if not len(wrong):
            return margins if margins.max() > _CLEAR else None
        rows = np.append(rows, wrong[np.argsort(margins[wrong])[: _ROWS_ADDED + len(total)]])


def _separating(X: Array, y: Array, margins: Array, names: Names) -> str:
    """The columns that separate on their own, or else the largest parts of the combination."""
    varies = np.ptp(X, axis=0) > 0
    if np.ptp(y) > 0:
        zeros, ones = X[y == 0], X[y == 1]
        apart = (zeros.max(axis=0) <= ones.min(axis=0)) | (ones.max(axis=0) <= zeros.min(axis=0))
        if (alone := np.flatnonzero(varies & apart)).size:
            return " or ".join(column_name(column, names) for column in alone[:_NAMED])
    shares = np.abs(linalg.lstsq(X, margins * (2 * y - 1))[0]) * X.std(axis=0)
    largest = [j for j in np.argsort(-shares)[:_NAMED] if shares[j] >= 0.05 * shares.max()]
    chief = ", ".join(column_name(column, names) for column in sorted(largest))
    return f"a combination of the columns, chiefly {chief},"
