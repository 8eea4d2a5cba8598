"""The twins' data and hyperparameters, as `pm.Data`: other numbers then need no new compiling."""

from typing import Any

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike

from conjugacy.errors import InputError
from conjugacy.labels import require_same_rows


def given(name: str, value: ArrayLike) -> Any:
    """Real numbers, in the current model."""
    return pm.Data(name, np.array(value, dtype=float))


def _whole(name: str, value: ArrayLike) -> Any:
    """Whole numbers, held as floats: PyMC would narrow integers to 32 bits."""
    array = np.array(value, dtype=float)
    if np.any(array != np.floor(array)):
        raise InputError(f"{name} must hold whole numbers; PyMC would drop their fractions.")
    return pm.Data(name, array)


def given_counts(name: str, value: ArrayLike) -> Any:
    """Whole numbers, in the current model."""
    return _whole(name, value).astype("int64")


def each_row(value: ArrayLike, y: ArrayLike) -> np.ndarray:
    """One value for each row of a scalar `y`."""
    require_same_rows(y=y, values=value)
    return np.broadcast_to(value, np.size(y))


def observe(y: ArrayLike, *, counts: bool = False, columns: int | None = None) -> Any:
    """The observed values, one a row."""
    values = np.reshape(y, -1 if columns is None else (-1, columns))
    return (_whole if counts else given)("y_observed", values)


def rows_of(y: ArrayLike, *, counts: bool = False, columns: int | None = None) -> dict[str, Any]:
    """The `observed` and `shape` of a likelihood with no input by row. Set "rows" to predict."""
    rows = given_counts("rows", np.size(y) // (columns or 1))
    shape = (rows,) if columns is None else (rows, columns)
    return {"observed": observe(y, counts=counts, columns=columns), "shape": shape}
