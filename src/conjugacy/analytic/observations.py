"""Checks that data lie where a likelihood allows, and their centring."""

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.validation import finite_array, require_each
from conjugacy.arrays import Array
from conjugacy.errors import InputError

MAX_COUNT = 2**53  # floats hold every whole number up to here


def scalars(y: ArrayLike, name: str = "y") -> Array:
    """Finite numbers, one a row. A single number is one row."""
    return finite_array(np.atleast_1d(finite_array(y, name)), name, ndim=1)


def positives(y: ArrayLike) -> Array:
    """Numbers above zero, one a row."""
    values = scalars(y)
    require_each(values > 0, values, "y", "be positive")
    return values


def non_negatives(y: ArrayLike) -> Array:
    """Numbers from zero up, one a row."""
    values = scalars(y)
    require_each(values >= 0, values, "y", "not be negative")
    return values


def vectors(y: ArrayLike, columns: int) -> Array:
    """Finite vectors, one a row. A single vector is one row."""
    values = finite_array(y, "y")
    if values.shape in ((0,), (columns,)):
        return values.reshape(-1, columns)
    if values.ndim != 2 or values.shape[1] != columns:
        hint = " Is it transposed?" if values.ndim == 2 and len(values) == columns else ""
        raise InputError(
            f"y must have a row for each observation and, like the prior, {columns} columns, "
            f"but has shape {values.shape}.{hint}"
        )
    return values


def whole(values: ArrayLike, name: str, least: int = 0, remedy: str = "") -> Array:
    """Whole numbers from `least` up, in any shape."""
    array = finite_array(values, name)
    ok = (array == np.floor(array)) & (array >= least)
    require_each(ok, array, name, f"be whole and at least {least}", remedy)
    require_each(array <= MAX_COUNT, array, name, f"be at most {MAX_COUNT:,}")
    return array


def count(value: ArrayLike, name: str) -> int:
    """One whole number from zero up."""
    return int(whole(finite_array(value, name, ndim=0), name))


def labels(values: ArrayLike, name: str, categories: int) -> Array:
    """Codes from 0 to `categories` − 1, in any shape."""
    array = finite_array(values, name)
    ok = (array == np.floor(array)) & (array >= 0) & (array < categories)
    codes = "0 or 1" if categories == 2 else f"a code from 0 to {categories - 1}"
    require_each(ok, array, name, f"be {codes}")
    return array


def per_row(values: Array, name: str, y: Array) -> Array:
    """One value for each row of `y`, given so or as a single number."""
    if values.shape not in ((), y.shape):
        raise InputError(
            f"{name} must be one number, or one for each of the {len(y)} rows of y, "
            f"but has shape {values.shape}."
        )
    return np.broadcast_to(values, y.shape)


def successes_and_failures(y: ArrayLike, trials: ArrayLike, name: str) -> Array:
    """The (rows, 2) table of y and trials − y."""
    successes = whole(scalars(y), "y")
    n = per_row(whole(trials, name), name, successes)
    require_each(successes <= n, successes, "y", f"be at most its {name}", "Are the two swapped?")
    return np.stack([successes, n - successes]).T  # by column, which sums much faster


def centre(y: Array, mean: Array | float) -> tuple[Array, Array, Array]:
    """ȳ, ȳ − mean and y − ȳ, for at least one row. No digit is lost to a large common offset."""
    shifted = y - y[0]
    shift = shifted.mean(axis=0)
    return y[0] + shift, (y[0] - mean) + shift, shifted - shift
