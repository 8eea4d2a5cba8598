"""The functions and constants that a formula may use by their bare names."""

from typing import Any

import numpy as np
from formulaic.transforms import TRANSFORMS

_NUMPY = ("sqrt", "log1p", "expm1", "sin", "cos", "tan", "tanh", "floor", "ceil", "sign")

MAKE_LEVELS = ("C", "factor")
ADDED: dict[str, Any] = {name: getattr(np, name) for name in _NUMPY} | {"factor": TRANSFORMS["C"]}
FUNCTIONS: dict[str, Any] = TRANSFORMS | ADDED
CONSTANTS = {"pi": np.pi}  # a column of the same name comes first
