"""A density along some of its variables, read factor by factor and unit by unit.

A factor's log density comes in elements, such as one for each observation. If each element depends
on at most one unit, its *owner*, then all the units can be probed in the same evaluation. Otherwise
the factor is *shared*, and they are probed one at a time.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.density import Density, Points, count, take
from conjugacy.harness.derive.effort import VALUES_AT_ONCE, Effort

_MOST_ONE_AT_A_TIME = 3e8  # units × probes × the cost of an evaluation
_CALL = 20_000  # the cost of a call, however small its arrays

type Owners = Mapping[str, Any]
"""For each factor, the owner of each element, (settings or 1, elements); None if it is shared."""


class Tied(Exception):
    """The units are not independent given the rest, or cannot be shown to be."""

    def __init__(self, factor: str) -> None:
        self.factor = factor


@dataclass(frozen=True)
class Reading:
    """One factor at each probe: (settings, probes, units + 1). The last column is unowned."""

    values: Array
    sizes: Array  # Σ|elements|, which sets the rounding error


class DensitySection:
    """The variables in `names`, laid end to end and cut into units of the shape `event`."""

    def __init__(
        self,
        density: Density,
        names: Sequence[str],
        event: tuple[int, ...],
        effort: Effort,
        only: Collection[str] | None = None,
    ) -> None:
        self.density, self.names, self.event, self.effort = density, tuple(names), event, effort
        self._sizes = [math.prod(density.shapes[name]) for name in names]
        self.size = sum(self._sizes)
        self.units = self.size // math.prod(event)
        self.scopes = {
            f: scope
            for f, scope in density.scopes.items()
            if scope & set(names) and (only is None or f in only)
        }
        self.factors = tuple(self.scopes)
        self.given = tuple(
            n for n in density.free if n not in names and any(n in s for s in self.scopes.values())
        )
        self.precision = max(1e-11, 100 * density.epsilon)  # of a comparison, relative to sizes
        self._fixed_owners: dict[str, Any] = {}

    @cached_property
    def factorised(self) -> int:
        """The size of the matrices that each evaluation factorises."""
        start = {name: np.asarray(self.density.centre[name])[None] for name in self.density.free}
        return sum(matrices.size for matrices in self.density.covariances(start))

    @property
    def cost(self) -> float:
        """Of one evaluation, besides the elements that it makes."""
        return self.density.cells / 16 + self.factorised

    def pack(self, points: Points) -> Any:
        """The variables' values as units: (points, units, *event)."""
        flat = [np.reshape(points[name], (count(points), -1)) for name in self.names]
        return np.concatenate(flat, axis=1).reshape(-1, self.units, *self.event)

    def unpack(self, x: Any) -> dict[str, Any]:
        parts = np.split(x.reshape(len(x), -1), np.cumsum(self._sizes)[:-1], axis=1)
        shapes = self.density.shapes
        return {n: p.reshape(len(x), *shapes[n]) for n, p in zip(self.names, parts, strict=True)}

    def points(self, settings: Points, x: Any) -> dict[str, Any]:
        """Each setting with each of its probes x, (settings or 1, probes, units, *event)."""
        x = np.broadcast_to(x, (count(settings), x.shape[1], self.units, *self.event))
        n = x.shape[0] * x.shape[1]
        return {
            name: np.repeat(settings[name], x.shape[1], axis=0)
            if name in self.given and len(x) > 1
            else np.broadcast_to(settings[name][0], (n, *self.density.shapes[name]))
            for name in self.density.free
        } | self.unpack(x.reshape(n, -1))

    def elements(self, settings: Points, x: Any, factors: Sequence[str]) -> dict[str, Array]:
        """These factors' elements: (settings, probes, elements)."""
        points = self.points(settings, x)
        found = self._tolerantly(points, factors)
        made = sum(found[f].size for f in factors)
        self.effort.spend(_CALL + made + count(points) * self.cost)
        return {f: found[f].reshape(count(settings), x.shape[1], -1) for f in factors}

    def _tolerantly(self, points: Points, factors: Sequence[str]) -> Mapping[str, Array]:
        try:
            return self.density.factors(points, factors)
        except (np.linalg.LinAlgError, IndexError, ArithmeticError, AssertionError):
            if (n := count(points)) == 1:
                start = {name: np.asarray(v)[None] for name, v in self.density.centre.items()}
                return {f: v * np.nan for f, v in self.density.factors(start, factors).items()}
        a, b = (self._tolerantly(take(points, s), factors) for s in np.s_[: n // 2, n // 2 :])
        return {f: np.concatenate([a[f], b[f]]) for f in factors}

    def read(self, settings: Points, x: Any, anchor: Any = None) -> dict[str, Reading]:
        """Each factor at the probes x. Units stay at `anchor` while another is moved alone."""
        x = np.broadcast_to(x, (count(settings), x.shape[1], self.units, *self.event))
        anchor = x[:, 0] if anchor is None else anchor
        step = VALUES_AT_ONCE // (self.density.cells * max(x.shape[1], 4 * self.units.bit_length()))
        parts = [
            self._read(take(settings, rows), x[rows], anchor[rows]) for rows in pieces(len(x), step)
        ]
        return {f: joined([part[f] for part in parts], axis=0) for f in self.factors}

    def _read(self, settings: Points, x: Any, anchor: Any) -> dict[str, Reading]:
        if self.units == 1:
            return self._summed(settings, x, dict.fromkeys(self.factors, 0))
        owners = dict(self._fixed_owners)
        if len(owners) < len(self.factors):
            found = self.owners(settings, anchor, x[:, -1 if x.dtype.kind == "f" else -2 :])
            owners = {**found, **owners}
            self._keep(found)
        readings = self._by_owner(settings, x, anchor, owners)
        if self._drifting(readings):  # an element was still at one probe, and moved at another
            owners = dict(self.owners(settings, anchor, x[:, :: -(-x.shape[1] // 64)]))
            self._keep(owners)
            readings = self._by_owner(settings, x, anchor, owners)
        if drifting := self._drifting(readings):
            raise Tied(drifting[0])
        return readings

    def _keep(self, owners: Owners) -> None:
        """Owners stay as they are unless a discrete variable may index the units."""
        for f, found in owners.items():
            if not (self.scopes[f] - set(self.names)) & self.density.discrete:
                self._fixed_owners[f] = None if found is None else found.min(axis=0, keepdims=True)

    def _drifting(self, readings: Mapping[str, Reading]) -> list[str]:
        """The factors that change in a way that no unit accounts for."""

        def drifts(r: Reading) -> bool:
            rest, size = r.values[..., -1], r.sizes.sum(axis=-1)
            first = np.argmin(
                np.nan_to_num(np.where(np.isfinite(rest), size, np.nan), nan=np.inf), axis=1
            )[:, None]
            level = np.take_along_axis(rest, first, 1)
            own = np.where(np.isfinite(r.sizes), r.sizes, 0).sum(axis=-1)
            tolerance = self.precision * (1 + own + np.take_along_axis(own, first, 1))
            return bool((np.abs(rest - level) > tolerance).any())

        return [f for f, reading in readings.items() if drifts(reading)]

    def owners(self, settings: Points, anchor: Any, others: Any) -> Owners:
        """Move the units whose number has each bit set, then the rest, and see what changes."""
        bits = np.arange(self.units) >> np.arange((self.units - 1).bit_length())[:, None] & 1
        masks = np.vstack([bits, 1 - bits, np.zeros(self.units), np.ones(self.units)]) > 0
        masks = masks.reshape(masks.shape + (1,) * len(self.event))
        changed: dict[str, Any] = dict.fromkeys(self.factors, False)
        for i in range(others.shape[1]):
            x = np.where(masks, others[:, i : i + 1], anchor[:, None])
            for f, e in self.elements(settings, x, self.factors).items():
                moved, still = e[:, :-2], e[:, -2:-1]
                same = np.isclose(moved, still, self.precision / 100, 0.0, equal_nan=True)
                changed[f] = changed[f] | ~same
                if self._interact(e):
                    raise Tied(f)
        found = {}
        for f, change in changed.items():
            on, off = np.split(change, 2, axis=1)
            number = np.einsum("sbe,b->se", on, 2 ** np.arange(len(bits)))
            owner = np.where(change.any(axis=1), np.minimum(number, self.units), self.units)
            found[f] = None if (on & off).any() else owner
        return found

    def _interact(self, elements: Array) -> bool:
        """Independent units give f(a, b′) + f(a′, b) = f(a, b) + f(a′, b′)."""
        total, size = elements.sum(axis=-1), np.abs(elements).sum(axis=-1)
        on, off = np.split(total[:, :-2], 2, axis=1)
        ends = total[:, -2:].sum(axis=1, keepdims=True)
        tolerance = self.precision * (1 + np.where(np.isfinite(size), size, 0).max(axis=1))
        return bool((np.isfinite(ends) & (np.abs(on + off - ends) > 4 * tolerance[:, None])).any())

    def _by_owner(
        self, settings: Points, x: Any, anchor: Any, owners: Owners
    ) -> dict[str, Reading]:
        readings = self._summed(settings, x, {f: 0 if o is None else o for f, o in owners.items()})
        if shared := [f for f, owner in owners.items() if owner is None]:
            if math.prod(x.shape[:3]) * self.density.cells > _MOST_ONE_AT_A_TIME:
                raise Tied(shared[0])
            readings |= self._one_at_a_time(settings, x, anchor, {f: readings[f] for f in shared})
        return readings

    def _one_at_a_time(
        self, settings: Points, x: Any, anchor: Any, together: Mapping[str, Reading]
    ) -> dict[str, Reading]:
        whole = dict.fromkeys(together, 0)
        still = self._summed(settings, anchor[:, None], whole)
        alone = []
        for units in pieces(self.units, VALUES_AT_ONCE // x.size):
            masks = np.arange(self.units)[units, None] == np.arange(self.units)
            masks = masks.reshape(masks.shape + (1,) * len(self.event))
            moved = np.where(masks, x[:, :, None], anchor[:, None, None])
            alone.append(self._summed(settings, moved.reshape(len(x), -1, *x.shape[2:]), whole))
        readings = {}
        for f, total in together.items():
            values = np.dstack([a[f].values[..., 0].reshape(*x.shape[:2], -1) for a in alone])
            sizes = np.dstack([a[f].sizes[..., 0].reshape(*x.shape[:2], -1) for a in alone])
            level = still[f].values[..., :1]
            values = np.where(
                level == -np.inf, np.where(values == level, level, np.nan), values - level
            )
            rest = total.values[..., :1] - values.sum(axis=-1, keepdims=True)
            rest = np.where(np.isfinite(values).all(axis=-1, keepdims=True), rest, level)
            readings[f] = Reading(
                np.dstack([values, rest]), np.dstack([sizes, total.sizes[..., :1]])
            )
        return readings

    def _summed(self, settings: Points, x: Any, owners: Owners) -> dict[str, Reading]:
        """Each factor's elements added up by owner. A plain 0 gives them all to the first unit."""
        parts: dict[str, list[Reading]] = {f: [] for f in owners}
        for probes in pieces(x.shape[1], VALUES_AT_ONCE // (len(x) * self.density.cells)):
            for f, e in self.elements(settings, x[:, probes], list(owners)).items():
                sums = (_sum_by(a, owners[f], self.units + 1) for a in (e, np.abs(e)))
                parts[f].append(Reading(*sums))
        return {f: joined(readings, axis=1) for f, readings in parts.items()}


def _sum_by(elements: Array, owners: Any, columns: int) -> Array:
    lead = elements.shape[:2]
    if np.ndim(owners) == 0:
        return np.dstack([elements.sum(axis=-1, dtype=float), np.zeros((*lead, 1))])
    cell = np.arange(math.prod(lead)).reshape(*lead, 1) * columns + owners[:, None]
    sums = np.bincount(cell.ravel(), elements.ravel(), math.prod(lead) * columns)
    return sums.reshape(*lead, columns)


def joined(readings: Sequence[Reading], axis: int) -> Reading:
    if len(readings) == 1:
        return readings[0]
    values = np.concatenate([r.values for r in readings], axis)
    return Reading(values, np.concatenate([r.sizes for r in readings], axis))


def pieces(n: int, step: int) -> Iterator[slice]:
    step = max(step, 1)
    return (slice(i, i + step) for i in range(0, n, step))


def added(terms: Any) -> Array:
    """A sum of log densities, in which an impossible term outweighs one that is not a number."""
    terms = np.broadcast_arrays(*terms)
    return np.where((np.array(terms) == -np.inf).any(axis=0), -np.inf, sum(terms))
