"""The numbers that a regression twin is given, brought to one shape."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.arrays import Array
from conjugacy.errors import InputError, require_at_most
from conjugacy.labels import entry_labels, require_same_rows

# Each step of NUTS multiplies by a matrix of this many columns squared.
MAX_COLUMNS = 2_000


@dataclass(frozen=True)
class Inputs:
    """Rows, and a prior N(mean, (rootᵀroot)⁻¹) that is flat where the root's diagonal is zero."""

    X: Array
    y: Array
    weights: Array | None
    mean: Array
    root: Array  # upper triangular

    @property
    def held(self) -> np.ndarray:
        """Which coefficients are not flat."""
        return self.root.diagonal() != 0


def checked_data(
    X: ArrayLike, y: ArrayLike, weights: ArrayLike | None, y_ndim: int
) -> tuple[Array, Array, Array | None]:
    """Finite floats with matching rows."""
    require_same_rows(X=X, y=y, weights=weights)
    X, y = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
    if X.ndim != 2 or y.ndim != y_ndim or len(X) != len(y):
        raise InputError(
            f"X must be rows × columns and y {'rows × responses' if y_ndim == 2 else 'a vector'} "
            f"with the same rows, got shapes {X.shape} and {y.shape}."
        )
    require_at_most(X.shape[1], MAX_COLUMNS, "columns to sample", "Use the closed form alone.")
    if not (np.isfinite(X).all() and np.isfinite(y).all()):
        raise InputError("X and y must be finite. Drop or fill in the missing values.")
    if weights is not None:
        weights = np.asarray(weights, dtype=float)
        if weights.shape != (len(X),) or not ((weights > 0) & (weights < np.inf)).all():
            raise InputError(f"weights must be {len(X)} positive numbers, one for each row.")
    return X, y, weights


def inputs(
    data: tuple[Array, Array, Array | None], mean: ArrayLike, sd: ArrayLike, root: ArrayLike | None
) -> Inputs:
    """Join checked data to a prior whose spread is `root` if that is given, and else `sd`."""
    X, y, weights = data
    if any(map(entry_labels, (mean, sd, root))):
        raise InputError("A twin takes its prior by position. Give arrays in the columns' order.")
    columns, mean = X.shape[1], np.asarray(mean, dtype=float)
    if not (np.asarray(sd) > 0).all():
        raise InputError(f"The prior's sd must be positive, or inf for a flat prior, got {sd!r}.")
    try:
        mean = mean[:, None] if mean.ndim == 1 < y.ndim else mean
        mean = np.broadcast_to(mean, (columns, *y.shape[1:]))
        root = (
            np.diag(1 / np.broadcast_to(sd, columns)) if root is None else np.asarray(root, float)
        )
    except ValueError:
        raise InputError(f"The prior needs one mean and one sd per column ({columns}).") from None
    if root.shape != (columns, columns) or np.tril(root, -1).any():
        raise InputError(f"The prior's root must be upper triangular and {columns} × {columns}.")
    return Inputs(X, y, weights, mean.copy(), root)
