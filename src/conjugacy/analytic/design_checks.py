"""Checks on a design, its responses and its weights."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.validation import finite_array, float_array, require_each
from conjugacy.arrays import Array
from conjugacy.errors import InputError, require_at_most
from conjugacy.labels import require_same_rows

# A covariance matrix of this many columns takes 800 MB.
MAX_COLUMNS = 10_000

type Names = Sequence[str] | None


def column_name(index: int, names: Names) -> str:
    return f"column {index}" if names is None else f"'{names[index]}'"


def checked_weights(weights: ArrayLike | None, rows: int) -> Array:
    """One positive factor on each row's precision; ones if none are given."""
    if weights is None:
        return np.ones(rows)
    weights = np.atleast_1d(finite_array(weights, "weights"))
    if weights.shape != (rows,):
        raise InputError(f"weights needs one value per row ({rows}), got shape {weights.shape}.")
    remedy = "A weight multiplies its row's precision; leave out the rows that should not count."
    require_each(weights > 0, weights, "weights", "be positive", remedy)
    return weights


def shaped_rows(X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    """X as (N, D) and y as (N,) or (N, K). A flat X is one column, or one row if y is a number."""
    X, y = float_array(X, "X"), float_array(y, "y")
    if X.ndim == 1:
        X = X[None, :] if y.ndim == 0 else X[:, None]
    y = np.atleast_1d(y)
    if X.ndim != 2 or y.ndim > 2 or 0 in X.shape[1:] + y.shape[1:]:
        raise InputError(
            "X must be rows × columns and y must have one entry per row, "
            f"got shapes {X.shape} and {y.shape}."
        )
    if len(X) != len(y):
        hint = ""
        if X.shape[1] in y.shape:
            hint = " X looks transposed: rows are observations, so pass X.T."
        elif len(X) in y.shape:
            hint = " y looks transposed: rows are observations, so pass y.T."
        raise InputError(f"X has shape {X.shape} and y {y.shape}: their rows must match.{hint}")
    require_at_most(X.shape[1], MAX_COLUMNS, "columns", "Use fewer terms, or a Gaussian process.")
    return X, y


def checked_rows(
    X: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None
) -> tuple[Array, Array, Array]:
    """Finite X (N, D), y (N,) or (N, K), and positive weights (N,)."""
    require_same_rows(X=X, y=y, weights=weights)
    X, y = shaped_rows(X, y)
    return finite_array(X, "X"), finite_array(y, "y"), checked_weights(weights, len(X))


def require_columns(shape: tuple[int, ...], columns: int | None, name: str) -> None:
    """Refuse a design whose width is not the number of coefficients, if that is known."""
    if columns is None or shape[1] == columns:
        return
    hint = ""
    if shape[0] == columns:
        hint = f" It looks transposed: rows are observations, so pass {name}.T."
    elif shape[1] == columns - 1:
        hint = " Is the intercept's column missing?"
    raise InputError(
        f"{name} needs one column per coefficient ({columns}), got shape {shape}.{hint}"
    )


def checked_design(X_new: ArrayLike, columns: int | None, name: str = "X_new") -> Array:
    """Finite rows of a design. A flat array is one row, unless there is only one column."""
    X = finite_array(X_new, name)
    if X.ndim < 2:
        X = X.reshape((-1, 1) if columns == 1 else (1, -1))
    if X.ndim != 2:
        raise InputError(f"{name} must be rows × columns, got shape {X.shape}.")
    require_columns(X.shape, columns, name)
    return X
