"""The precision in which the user held their data."""

from collections.abc import Iterable
from typing import Any

import numpy as np

_SHORT = 18  # binary digits; a float32 has 24


def coarsest_epsilon(arrays: Iterable[Any]) -> float:
    """The ε of float32 if any of the arrays holds such numbers, and otherwise that of float64."""
    return float(np.finfo("float32" if any(map(_was_single, arrays)) else "float64").eps)


def _was_single(array: Any) -> bool:
    """PyMC widens data to float64, but their digits still show where they came from.

    Whole numbers and short fractions such as 0.5 fit any float, so they show nothing. PyTensor
    itself narrows such scalars to float32.
    """
    if not isinstance(array, np.ndarray | np.generic) or array.dtype.kind != "f":
        return False
    if array.ndim and array.dtype.itemsize < 8:
        return True
    with np.errstate(over="ignore"):
        values = np.asarray(array, float)[np.isfinite(array)]
        if (values.astype("float32") != values).any():
            return False
    fractions = np.frexp(values[values % 1 != 0])[0]
    return bool((np.ldexp(fractions, _SHORT) % 1).any())
