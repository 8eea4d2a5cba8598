"""The integral of a log density over a line or a plane, by the trapezoid rule.

For a smooth integrand that dies away on both sides, the rule's error falls geometrically as its
step is halved. The lattice is centred on the peak, stretched by sinh to reach long tails, and grows
outwards until what it adds is negligible. Its coarser sublattices give the error.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from scipy import special

from conjugacy.arrays import Array
from conjugacy.harness.derive.effort import OutOfReach

type Integrand = Callable[[Array], Array]
"""From coordinates shaped (n, 1 or 2) to the log density; NaN where it cannot be computed."""

type Stress = Callable[[Array, "Peak"], Array]

_STRETCH = 3.0  # sds from the peak, beyond which steps lengthen
_FIRST_STEP = 0.7
_NEGLIGIBLE = np.log(1e-14)
_MOST_NODES = 40_000
_AIM = 1e-6  # for the difference from the rule with twice the step, which is far above the error
_WORST = 1e-4


@dataclass(frozen=True)
class Peak:
    at: Array
    height: float
    root: Array  # of the covariance that its curvature suggests
    found: bool  # False if the search was still climbing when it stopped

    @property
    def log_mass(self) -> float:
        return self.height + float(np.linalg.slogdet(self.root)[1])


@dataclass(frozen=True)
class Lattice:
    nodes: Array
    log_volumes: Array
    classes: Any  # which of the sublattices with twice the step each node is on
    edge: Any  # whether the lattice ends next to it


def peaks(f: Integrand, starts: Array) -> list[Peak]:
    """Newton's method with a line search, from all the starts at once. The heaviest comes first."""
    d = starts.shape[1]
    stencil = np.vstack([np.zeros(d), np.eye(d), -np.eye(d), *([[1, 1], [-1, -1]] * (d - 1))])
    multiples = np.array([1e-3, 0.03, 0.25, 1.0, 3.0, 30.0])
    climbing = [Peak(u, -np.inf, np.diag(0.1 + 1e-3 * np.abs(u)), False) for u in starts]
    done: list[Peak] = []
    for _ in range(60):
        values = _values(f, np.array([p.at + 0.3 * stencil @ p.root.T for p in climbing]))
        moves = [_newton(p, v) for p, v in zip(climbing, values, strict=True) if v[0] > -np.inf]
        done += [p for p, _ in moves if p.found]
        moves = [(p, step) for p, step in moves if not any(_near(p.at, q, 2) for q in done)]
        if not moves:
            break
        tried = np.array([p.at + np.outer(multiples, step) for p, step in moves])
        climbing = []
        for (p, _), line, heights in zip(moves, tried, _values(f, tried), strict=True):
            best = int(heights.argmax())
            higher = heights[best] > p.height
            new = Peak(line[best], heights[best], p.root, False) if higher else p
            if not any(_near(new.at, q, 0.5) and q.height >= new.height for q in climbing):
                climbing.append(new if higher else Peak(p.at, p.height, p.root / 4, False))
    else:
        done += climbing
    return sorted(done, key=lambda p: -p.log_mass)


def _values(f: Integrand, u: Array) -> Array:
    values = f(u.reshape(-1, u.shape[-1])).reshape(u.shape[:-1])
    return np.where(np.isnan(values), -np.inf, values)


def _near(u: Array, peak: Peak, sds: float) -> bool:
    return bool(np.abs(np.linalg.solve(peak.root, u - peak.at)).max() < sds)


def _newton(peak: Peak, values: Array) -> tuple[Peak, Array]:
    """The point with its new scales, and the step to take from it."""
    d, here = len(peak.at), values[0]
    if not np.isfinite(values).all():
        return Peak(peak.at, here, peak.root / 10, False), np.zeros(d)
    up, down = values[1 : d + 1] - here, values[d + 1 : 2 * d + 1] - here
    slope, bend = (up - down) / 0.6, np.diag(-(up + down)) / 0.09
    if d == 2:
        bend[0, 1] = bend[1, 0] = ((2 * here - values[-2:].sum()) / 0.09 - np.trace(bend)) / 2
    sizes, axes = np.linalg.eigh(bend)
    slope, curvature = slope @ axes, np.maximum(np.abs(sizes), 1e-2)
    step = np.where(sizes > 1e-2, slope / curvature, np.clip(slope / curvature, -10, 10))
    away = float(np.abs(slope / np.sqrt(curvature)).max())  # in sds
    # Far down a steep side, a stencil one sd wide would be lost in the rounding of the height.
    width = max(1.0, 1e-4 * away)
    root = peak.root @ (axes * np.clip(width / np.sqrt(curvature), 1e-4, 10))
    found = (sizes > 0.1).all() and (sizes < 10).all() and away < 0.3
    return Peak(peak.at, here, root, bool(found)), peak.root @ axes @ step


def lattice(f: Integrand, tops: Sequence[Peak], stress: Stress) -> Lattice:
    """Nodes that cover all these peaks. `stress` is the log of a weight that moments may add.

    A peak that the others' lattices do not reach gets one of its own.
    """
    floor = tops[0].log_mass + _NEGLIGIBLE
    grids: list[_Grid] = []
    tops = [peak for peak in tops if peak.log_mass > floor]
    for i, peak in enumerate(tops):
        if not any(grid.covers(peak) for grid in grids):
            grids.append(_refined(_Grid(f, stress, peak, floor), tops))
            if any(map(grids[-1].covers, tops[:i])):
                raise OutOfReach("the density's peaks are too unlike for one quadrature")
    parts = [astuple(grid.finished()) for grid in grids]
    return Lattice(*map(np.concatenate, zip(*parts, strict=True)))


def _refined(grid: "_Grid", tops: Sequence[Peak]) -> "_Grid":
    before, most = 1.0, _MOST_NODES if grid.d > 1 else _MOST_NODES / 8
    while True:
        grid.grow()
        change = grid.change()
        resolved = all(grid.resolves(peak) for peak in tops if grid.covers(peak))
        if resolved and (change < 1e-9 or (change < _AIM and change**2 < 1e-8 * before)):
            return grid
        if len(grid.heights) * 2**grid.d > most:
            if resolved and change < _WORST:
                return grid
            raise OutOfReach("the quadrature does not converge, as the density is too rough")
        before = change
        grid.halve()


class _Grid:
    """Nodes at whole multiples of `step`, before the stretch."""

    def __init__(self, f: Integrand, stress: Stress, peak: Peak, floor: float) -> None:
        self.f, self.stress, self.peak, self.centre = f, stress, peak, peak.at
        cov = peak.root @ peak.root.T
        own = np.diag(np.linalg.inv(cov))
        # Tails tend to run along the axes, so the lattice is turned only where it has to be.
        upright = (np.diag(cov) * own).max() < 2
        self.basis = np.diag(own**-0.5) if upright else np.linalg.cholesky(cov)
        self.floor = floor - np.linalg.slogdet(self.basis)[1]
        self.step, self.d = _FIRST_STEP, len(peak.at)
        self.index = np.empty((0, self.d), int)
        self.heights = np.empty(0)  # the log integrand, with the stretch's Jacobian

    def _nodes(self, index: Any) -> Array:
        return self.centre + _STRETCH * np.sinh(index * self.step / _STRETCH) @ self.basis.T

    def _stretch(self, index: Any) -> Array:
        return np.log(np.cosh(index * self.step / _STRETCH)).sum(axis=1)

    def _around(self, index: Any, reach: int) -> Any:
        box = np.array(list(itertools.product(range(-reach, reach + 1), repeat=self.d)))
        box = box[(box**2).sum(axis=1) <= reach**2 + 1]
        return (index[:, None] + box).reshape(-1, self.d)

    def _keys(self, index: Any) -> Any:
        return index @ (2**24) ** np.arange(self.d)

    def _weighty(self) -> Any:
        stressed = self.heights + self.stress(self._nodes(self.index), self.peak)
        return stressed > self.floor

    def grow(self) -> None:
        wanted = self._around(np.zeros((1, self.d), int), 7)
        for reach in itertools.count(1):
            if len(self.index):
                inner = self.index[self._weighty()]
                rim = inner[~self._surrounded(inner, self.index)]
                wanted = np.vstack([wanted, self._around(rim, min(reach, 4 - self.d))])
            keys, first = np.unique(self._keys(wanted), return_index=True)
            new = wanted[first[~np.isin(keys, self._keys(self.index))]]
            new = new[np.abs(new).max(axis=1) * self.step < 25 * _STRETCH]
            if not len(new):
                return
            if len(self.index) + len(new) > 2 * _MOST_NODES:
                raise OutOfReach("the quadrature needs too many nodes")
            heights = _values(self.f, self._nodes(new)) + self._stretch(new)
            self.index, self.heights = np.vstack([self.index, new]), np.r_[self.heights, heights]

    def _surrounded(self, index: Any, among: Any) -> Any:
        known = np.isin(self._keys(self._around(index, 1)), self._keys(among))
        return known.reshape(len(index), 3**self.d).all(axis=1)

    def halve(self) -> None:
        self.index, self.step = 2 * self.index, self.step / 2

    def covers(self, peak: Peak) -> bool:
        z = np.linalg.solve(self.basis, peak.at - self.centre)
        index = _STRETCH * np.arcsinh(z / _STRETCH) / self.step
        return bool((np.abs(self.index[self._weighty()] - index).max(axis=1) < 1).any())

    def resolves(self, peak: Peak) -> bool:
        """Whether the steps near this peak are no longer than it is wide."""
        z = np.linalg.solve(self.basis, peak.at - self.centre)
        steps = self.basis * self.step * np.hypot(1, z / _STRETCH)
        return bool(np.abs(np.linalg.solve(peak.root, steps)).max() < 1.5)

    def _classes(self) -> Any:
        return self.index % 2 @ 2 ** np.arange(self.d)

    def change(self) -> float:
        """The most that the mass, or a low moment of a coordinate, differs on a sublattice."""
        weights, nodes = special.softmax(self.heights), self.index
        z = nodes - weights @ nodes
        z = z / np.sqrt(weights @ z**2)
        moments = np.c_[np.ones(len(z)), z, z**2] * weights[:, None]
        sums = [moments[self._classes() == k].sum(axis=0) for k in range(2**self.d)]
        return float(np.nan_to_num(np.abs(2**self.d * np.array(sums) - sum(sums)).max(), nan=1.0))

    def finished(self) -> Lattice:
        kept = self._weighty()
        index = self.index[kept]
        volume = self.d * np.log(self.step) + np.linalg.slogdet(self.basis)[1]
        edge = ~self._surrounded(index, index)
        return Lattice(
            self._nodes(index), self._stretch(index) + volume, self._classes()[kept], edge
        )
