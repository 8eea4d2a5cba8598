"""The values that a variable of a `LogDensity` may take."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import special

from conjugacy.arrays import Array
from conjugacy.errors import InputError

_ROUNDING = 1e-9


class Domain(Protocol):
    """Both methods work on many values at once, along a leading axis."""

    def holds(self, values: Any) -> Any:
        """Whether each value, or each of its components, is allowed."""

    def around(self, start: Array, steps: Array) -> Array:
        """Allowed values, a step away from `start` on a scale without bounds."""


@dataclass(frozen=True)
class Box(Domain):
    low: Array
    high: Array

    def holds(self, values: Any) -> Any:
        return (self.low <= values) & (values <= self.high)

    def around(self, start: Array, steps: Array) -> Array:
        above, below = start - self.low, self.high - start
        with np.errstate(all="ignore"):
            return np.select(
                [np.isfinite(above + below), np.isfinite(above), np.isfinite(below)],
                [
                    self.low + (above + below) * special.expit(np.log(above / below) + steps),
                    self.low + above * np.exp(steps),
                    self.high - below * np.exp(steps),
                ],
                start + steps,
            )


class Simplex(Domain):
    def holds(self, values: Any) -> Any:
        return (values >= 0).all(-1) & (np.abs(values.sum(-1) - 1) < _ROUNDING)

    def around(self, start: Array, steps: Array) -> Array:
        return special.softmax(np.log(start) + steps, axis=-1)


class PositiveDefinite(Domain):
    def holds(self, values: Any) -> Any:
        values = np.nan_to_num(values, posinf=0, neginf=0)
        skew = np.abs(values - values.swapaxes(-1, -2)).max((-1, -2))
        symmetric = skew <= _ROUNDING * np.abs(values).max((-1, -2))
        return symmetric & (np.linalg.eigvalsh(values)[..., 0] > 0)

    def around(self, start: Array, steps: Array) -> Array:
        size = start.shape[-1]
        root = np.linalg.cholesky(start) @ (
            np.tril(steps, -1) / size + np.eye(size) * np.exp(steps / 2)
        )
        return root @ root.swapaxes(-1, -2)


def domain_of(name: str, bounds: Any, shape: tuple[int, ...]) -> Domain:
    """Read one entry of `bounds=`."""
    if isinstance(bounds, str):
        if bounds == "simplex" and shape:
            return Simplex()
        if bounds == "positive definite" and len(shape) > 1 and shape[-1] == shape[-2]:
            return PositiveDefinite()
    try:
        low, high = (
            np.broadcast_to(np.asarray(far if end is None else end, float), shape)
            for end, far in zip(bounds, (-np.inf, np.inf), strict=True)
        )
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The bounds of '{name}' must be (low, high), 'simplex' or 'positive definite', and "
            f"fit its shape {shape}; got {bounds!r}."
        ) from error
    return Box(low, high)
