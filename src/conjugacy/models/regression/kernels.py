"""PyMC covariance functions, from a kernel given as plain values."""

import operator
from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from conjugacy.errors import InputError

type PlainKernel = Mapping[str, Any]  # "kind", and the settings or the "parts" of that kind


class _ByDifferences:
    """PyMC expands (x − x′)², which cancels on inputs such as years, and adds 1e-12 to it."""

    def full(self: Any, X: Any, Xs: Any = None) -> Any:
        X, Xs = self._slice(X, Xs)
        Xs, lengths = X if Xs is None else Xs, self.ls * pt.ones(self.n_dims)
        squares = sum(
            pt.sqr((X[:, j, None] - Xs[None, :, j]) / lengths[j]) for j in range(self.n_dims)
        )
        return self.full_from_distance(pt.sqrt(squares), squared=False)


class ExpQuad(_ByDifferences, pm.gp.cov.ExpQuad):
    pass


class Matern12(_ByDifferences, pm.gp.cov.Matern12):
    pass


class Matern32(_ByDifferences, pm.gp.cov.Matern32):
    pass


class Matern52(_ByDifferences, pm.gp.cov.Matern52):
    pass


class WrappedPeriodic(pm.gp.cov.Periodic):
    """Whole periods are taken off first, since a sine of many turns has few right digits."""

    def _slice(self, X: Any, Xs: Any = None) -> tuple[Any, Any]:
        X, Xs = super()._slice(X, Xs)
        return X % self.period, None if Xs is None else Xs % self.period


def covariance(kernel: PlainKernel, columns: int) -> pm.gp.cov.Covariance:
    """The `pm.gp.cov` function for inputs with so many columns.

    `kernel` is like {"kind": "matern", "nu": 1.5, "length": 2.0, "sd": 0.5}, or
    {"kind": "sum" or "product", "parts": [...]}.

    Args:
        kernel: The kernel, as plain values.
        columns: The number of inputs.

    Example:
        >>> kernel = {"kind": "se", "length": 1.0, "sd": 2.0}
        >>> isinstance(covariance(kernel, columns=1), pm.gp.cov.Covariance)
        True
    """
    kind = kernel["kind"]
    if kind in ("sum", "product"):
        join = operator.add if kind == "sum" else operator.mul
        return reduce(join, [covariance(part, columns) for part in kernel["parts"]])
    return _double(kernel["sd"] ** 2) * _shape(kind, kernel, columns)


def _shape(kind: str, kernel: PlainKernel, columns: int) -> Any:
    inputs = {"input_dim": columns, "active_dims": kernel.get("columns")}
    match kind:
        case "se":
            return ExpQuad(ls=_double(kernel["length"]), **inputs)
        case "matern":
            matern = {0.5: Matern12, 1.5: Matern32, 2.5: Matern52}[kernel["nu"]]
            return matern(ls=_double(kernel["length"]), **inputs)
        case "periodic":
            # PyMC's exponent is −sin²/(2ℓ²), where the usual one is −2 sin²/ℓ².
            half = _double(kernel["length"]) / 2
            return WrappedPeriodic(period=_double(kernel["period"]), ls=half, **inputs)
        case "linear":
            return pm.gp.cov.Linear(c=_double(kernel.get("centre", 0.0)), **inputs)
        case "constant":
            # PyMC's own constant cannot join a sum with the others.
            return ExpQuad(ls=_double(np.inf), **inputs)
    raise InputError(f"There is no kernel of kind {kind!r}.")


def _double(value: Any) -> Any:
    """PyTensor would keep a Python float in the narrowest type that holds it."""
    return pt.constant(np.asarray(value, dtype=float))
