"""Checks on a design, its responses and its weights."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.arrays import Array
from conjugacy.errors import InputError, require_at_most

# A covariance matrix of this many columns takes 800 MB.
MAX_COLUMNS = 10_000

type Names = Sequence[str] | None


def numbers(values: ArrayLike, name: str) -> Array:
    """`values` as floats, with masked entries as NaN."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        if np.ma.isMaskedArray(values):
            return np.ma.filled(np.ma.asarray(values, dtype=float), np.nan)
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a rectangular array of real numbers: {error}.") from None


def require_finite(values: Array, name: str) -> None:
    """Refuse NaN and infinity, saying where the first one is."""
    if not np.isfinite(values).all():
        place = tuple(np.argwhere(~np.isfinite(values))[0])
        where = f"{name}[{', '.join(map(str, place))}]" if place else name
        raise InputError(f"{where} is {values[place]}. Remove or replace NaN and infinite values.")


def column_name(index: int, names: Names) -> str:
    return f"column {index}" if names is None else f"'{names[index]}'"


def checked_weights(weights: ArrayLike | None, rows: int) -> Array:
    """One positive factor on each row's precision; ones if none are given."""
    if weights is None:
        return np.ones(rows)
    weights = np.atleast_1d(numbers(weights, "weights"))
    if weights.shape != (rows,):
        raise InputError(f"weights needs one value per row ({rows}), got shape {weights.shape}.")
    require_finite(weights, "weights")
    if (weights <= 0).any():
        row = int(np.argmax(weights <= 0))
        raise InputError(
            f"weights[{row}] is {weights[row]:g}, but a weight multiplies its row's precision "
            "and must be positive. Leave out the rows that should not count."
        )
    return weights


def shaped_rows(X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    """X as (N, D) and y as (N,) or (N, K). A flat X is one column, or one row if y is a number."""
    X, y = numbers(X, "X"), numbers(y, "y")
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
    X, y = shaped_rows(X, y)
    require_finite(X, "X")
    require_finite(y, "y")
    return X, y, checked_weights(weights, len(X))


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
    X = numbers(X_new, name)
    if X.ndim < 2:
        X = X.reshape((-1, 1) if columns == 1 else (1, -1))
    if X.ndim != 2:
        raise InputError(f"{name} must be rows × columns, got shape {X.shape}.")
    require_columns(X.shape, columns, name)
    require_finite(X, name)
    return X
