"""Input checks that the closed forms share. Each returns its value as floats, or raises."""

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.arrays import Array
from conjugacy.errors import InputError, keyword

_SHAPES = {0: "a single number", 1: "a vector", 2: "a matrix"}


def require_each(ok: ArrayLike, values: ArrayLike, name: str, must: str, remedy: str = "") -> None:
    """Refuse `values` unless `ok` holds throughout, and point to the first that breaks it."""
    if np.all(ok):
        return
    where = tuple(np.argwhere(np.logical_not(ok))[0])
    label = f"{name}[{', '.join(map(str, where))}]" if where else "it"
    raise InputError(
        f"{name} must {must}, but {label} is {np.asarray(values)[where]:.15g}. {remedy}".rstrip()
    )


def float_array(values: ArrayLike, name: str, *, ndim: int | None = None) -> Array:
    """Real numbers as float64, copied only if need be. Masked entries become NaN."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        if isinstance(values, np.ma.MaskedArray):
            values = np.ma.filled(values.astype(float), np.nan)
        array = np.asarray(values)
        if array.dtype.kind in "mM":
            raise TypeError("they are dates or durations; divide them by a unit of time")
        array = array.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold real numbers: {error}.") from None
    if ndim is not None and array.ndim != ndim:
        raise InputError(f"{keyword(name)} must be {_SHAPES[ndim]}, but has shape {array.shape}.")
    return array


def finite_array(values: ArrayLike, name: str, *, ndim: int | None = None) -> Array:
    """Real numbers with no NaN or infinity among them."""
    array = float_array(values, name, ndim=ndim)
    remedy = "Drop or fill in the missing and infinite values." if array.ndim else ""
    require_each(np.isfinite(array), array, name, "be finite", remedy)
    return array


def positive_array(values: ArrayLike, name: str, *, ndim: int | None = None) -> Array:
    """Finite numbers above zero."""
    array = finite_array(values, name, ndim=ndim)
    require_each(array > 0, array, name, "be positive")
    return array


def finite(value: ArrayLike, name: str) -> float:
    """One finite number."""
    return float(finite_array(value, name, ndim=0))


def positive(value: ArrayLike, name: str) -> float:
    """One finite number above zero, such as a spread."""
    return float(positive_array(value, name, ndim=0))
