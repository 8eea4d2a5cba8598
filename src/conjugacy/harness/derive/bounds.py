"""Where the density along a variable is not zero, found by bisection."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.density import Points
from conjugacy.harness.derive.sections import DensitySection, added

_DECADES = 10.0 ** np.array([-15, -12, -9, -6, -4, -2, -1, 0, 1, 2, 3, 4, 6, 9, 12, 15])


@dataclass(frozen=True)
class Bounds:
    """Each shaped (settings, units); NaN where the possible values are not one interval."""

    low: Array
    high: Array
    inside: Array  # a possible value; NaN if none was found


def bounds_of(section: DensitySection, settings: Points) -> Bounds:
    """Of each scalar unit, looking outwards from its value in the setting."""
    own = section.pack(settings)
    discrete = section.names[0] in section.density.discrete

    def possible(x: Array) -> Any:
        readings = section.read(settings, x.astype(own.dtype), own)
        return added(r.values[..., :-1] for r in readings.values()) > -np.inf

    return bounds_around(own, possible, discrete)


def bounds_around(own: Any, possible: Callable[[Array], Any], discrete: bool = False) -> Bounds:
    """`possible` takes values shaped (settings, probes, units), and `own` has no probes."""
    start = own[:, None].astype(float)
    steps = np.where(start == 0, 1.0, np.abs(start)) * _DECADES[:, None]
    around = [start, start - steps[:, 4:], start + steps[:, 4:], 0 * start]
    x = np.sort(np.hstack([*around, steps[:, :7], -steps[:, :7]]), axis=1)
    x = np.round(np.clip(x, -1e9, 1e9)) if discrete else x
    seen = possible(x)
    last = x.shape[1] - 1
    first, final = seen.argmax(axis=1), last - seen[:, ::-1].argmax(axis=1)
    ends = np.stack([first, final], axis=1)
    inner = np.take_along_axis(x, ends, 1)
    outer = np.take_along_axis(x, np.clip(ends + np.array([[-1], [1]]), 0, last), 1)
    endless = inner == outer
    at_zero = (np.abs(inner - outer) <= steps[:, :1]) & (inner * outer == 0) & (not discrete)
    outer = np.where(at_zero, inner, outer)
    inner, outer = _narrowed(possible, inner, outer, discrete)
    # Of two neighbouring floats, a bound that was typed is the one that ends in more zeros.
    typed = _last_bit(outer) > (2**20 * _last_bit(inner))
    edge = np.where(at_zero, 0.0, np.where(typed & (not discrete), outer, inner))
    edge = np.where(endless, np.array([[-np.inf], [np.inf]]), edge)
    edge = np.where((seen.sum(axis=1) == final - first + 1)[:, None], edge, np.nan)
    nearest = np.argmin(np.where(seen, np.abs(x - start), np.inf), axis=1)[:, None]
    inside = np.where(seen.any(axis=1), np.take_along_axis(x, nearest, 1)[:, 0], np.nan)
    return Bounds(edge[:, 0], edge[:, 1], inside)


def _last_bit(x: Array) -> Array:
    bits = np.ascontiguousarray(x).view(np.int64)
    return (bits & -bits).astype(float)


def _narrowed(possible: Any, inner: Array, outer: Array, discrete: bool) -> tuple[Array, Array]:
    """Close each bracket, (settings, 2, units), until nothing lies between its ends."""
    cuts = 15 if inner.size <= 200 else 3
    fractions = np.linspace(0, 1, cuts + 2)[:, None]
    for _ in range(40):
        gap = 1.0 if discrete else np.spacing(np.maximum(np.abs(inner), np.abs(outer)))
        if (np.abs(outer - inner) <= gap).all():
            break
        x = inner[:, :, None] + (outer - inner)[:, :, None] * fractions
        x = np.round(x) if discrete else x
        x[:, :, -1] = outer
        seen = possible(x[:, :, 1:-1].reshape(len(x), 2 * cuts, -1)).reshape(len(x), 2, cuts, -1)
        reached = np.cumprod(seen, axis=2).sum(axis=2, keepdims=True)
        inner, outer = (np.take_along_axis(x, reached + k, 2)[:, :, 0] for k in (0, 1))
    return inner, outer
