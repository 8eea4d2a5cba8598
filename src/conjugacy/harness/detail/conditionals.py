"""One component's true conditional, tabulated from the model's own density.

It needs no family: the log density is evaluated along the component, and normalised by the
trapezoid rule on a grid that closes in on the mass.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.density import Density, Points, count

_FIRST_GRID = np.sinh(np.linspace(-12, 12, 97))  # in widths: fine near 0, and reaching far
_ROUNDS, _ADDED = 4, 60
_STATES = np.arange(-168, 169)  # around the present one
_SPILL = 1e-4  # the probability at either end of those, past which the table is incomplete
_LEVELS = np.linspace(0.001, 0.999, 200)

EVALUATIONS = len(_STATES)  # for each setting; a continuous component takes as many

type LogDensities = Callable[[Array], Array]
"""Maps a component's values, shaped (settings, values), to unnormalised log densities."""


@dataclass(frozen=True)
class Tabulated:
    """The average of several densities, each given on its own grid: (settings, values)."""

    x: Array
    heights: Array
    discrete: bool
    circular = False

    def density(self, x: Array) -> Array:
        each = zip(self.x, self.heights, strict=True)
        return np.mean([np.interp(x, *table, left=0, right=0) for table in each], axis=0)

    @property
    def draws(self) -> Array:
        """Evenly spaced quantiles of each density, which stand in for draws."""
        if self.discrete:
            return np.ceil(_quantiles(self.x, self.heights, _LEVELS)).ravel()
        return _quantiles(self.x, _masses(self.x, self.heights), _LEVELS).ravel()


def tabulate(logp: LogDensities, centres: Array, width: float, discrete: bool) -> Tabulated | None:
    """`centres` holds a possible value at each setting. None if the mass is out of reach."""
    x = centres[:, None] + (_STATES if discrete else width * _FIRST_GRID)
    f = logp(x)
    for _ in range(0 if discrete else _ROUNDS):
        # The square root leaves some of the new points to the tails.
        more = _quantiles(x, np.sqrt(_masses(x, _heights(f))), (np.arange(_ADDED) + 0.5) / _ADDED)
        x, f = np.hstack([x, more]), np.hstack([f, logp(more)])
        order = np.argsort(x, axis=1)
        x, f = np.take_along_axis(x, order, 1), np.take_along_axis(f, order, 1)
    heights = _heights(f)
    masses = heights if discrete else _masses(x, heights)
    total = masses.sum(axis=1, keepdims=True)
    if not (masses[:, [0, -1]] < _SPILL * total).all():
        return None
    return Tabulated(x, heights / total, discrete)


def along_component(density: Density, name: str, index: int, points: Points) -> LogDensities:
    """The model's log density in one component, with all the rest as in each of `points`."""

    def logp(x: Array) -> Array:
        moved = {n: np.repeat(points[n], x.shape[1], axis=0) for n in density.free}
        moved[name] = with_component(moved[name], index, x.ravel())
        return density.logp(moved).reshape(count(points), -1)

    return logp


def with_component(values: Array, index: int, x: Array) -> Array:
    """A copy of `values`, in each of which one component is replaced by an element of `x`."""
    flat = np.array(values).reshape(len(x), -1)
    flat[:, index] = x
    return flat.reshape(values.shape)


def _heights(f: Array) -> Array:
    f = np.where(np.isfinite(f), f, -np.inf)
    return np.nan_to_num(np.exp(f - f.max(axis=1, keepdims=True)))


def _masses(x: Array, heights: Array) -> Array:
    """Of the cell that ends at each value."""
    cells = np.diff(x, axis=1) * (heights[:, 1:] + heights[:, :-1]) / 2
    return np.pad(cells, ((0, 0), (1, 0)))


def _quantiles(x: Array, masses: Array, levels: Array) -> Array:
    below = masses.cumsum(axis=1)
    return np.array([np.interp(levels * c[-1], c, own) for c, own in zip(below, x, strict=True)])
