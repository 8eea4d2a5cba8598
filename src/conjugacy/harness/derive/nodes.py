"""A density of a few states and scalars, as weighted points."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from conjugacy.arrays import Array
from conjugacy.harness.density import Density, Points, count, every_state, repeated, take
from conjugacy.harness.derive.bounds import bounds_around
from conjugacy.harness.derive.collapsing import Collapsed
from conjugacy.harness.derive.effort import MOST_STATES, VALUES_AT_ONCE, Effort, OutOfReach
from conjugacy.harness.derive.planning import Diverges
from conjugacy.harness.derive.quadrature import Peak, lattice, peaks

NODE = "(node)"  # a column that every array of nodes has, so that it has a length with no variable
_MOST_NODES = 4_000_000
_CHEAP = 20_000  # the effort of one evaluation, below which more starts are tried
_EDGE_WEIGHT = 30.0
_FOLDS = np.r_[0:4, 6:31:3, 40, 60, 90, 120].astype(
    float
)  # distances along a tail, in factors of e


@dataclass(frozen=True)
class LatticeAxis:
    """One scalar, mapped to the whole line by a log or a logit where it has bounds."""

    name: str
    index: int  # in the flattened variable
    low: float
    high: float

    @property
    def is_open(self) -> bool:
        return math.isinf(self.low) and math.isinf(self.high)

    def value(self, u: Array) -> tuple[Array, Array]:
        """The variable, and the log of its derivative."""
        if self.is_open:
            return u, np.zeros_like(u)
        if math.isinf(self.high) or math.isinf(self.low):
            return self.low + np.exp(u) if self.high == np.inf else self.high - np.exp(u), u
        width = self.high - self.low
        part = width * special.expit(-np.abs(u))
        slope = math.log(width) + special.log_expit(u) + special.log_expit(-u)
        return np.where(u < 0, self.low + part, self.high - part), slope

    def coordinate(self, x: Array) -> Array:
        if self.is_open:
            return x
        above, below = (
            np.log(np.where(np.isinf(gap), 1, gap)) for gap in (x - self.low, self.high - x)
        )
        return below if self.low == -np.inf else above - below

    def of(self, points: Points) -> Array:
        return np.reshape(points[self.name], (count(points), -1))[:, self.index]


@dataclass(frozen=True)
class WeightedNodes:
    """Points with weights. Each later row of `weights` is a rule that is worse in one way.

    So whatever is computed from the first row has an error below its change under the others.
    """

    points: Points
    weights: Array  # (rules, nodes); each row sums to 1
    logp: Array
    log_mass: float
    error: float  # of `log_mass`
    rounding: float  # the part of that error which is the density's own


class Integral:
    """The sum over a density's states, and the integral over its scalars."""

    def __init__(self, density: Collapsed, settings: Points, effort: Effort) -> None:
        self.density, self.settings, self.effort = density, settings, effort
        listed = [name for name in density.free if name in density.discrete]
        self.states = every_state(density, listed, MOST_STATES) or {} if listed else {}
        self.size = count(self.states) if listed else 1
        self.axes = [
            _axis(density.model, name, index, settings)
            for name in density.free
            if name not in density.discrete
            for index in range(math.prod(density.shapes[name]))
        ]
        self.tails_seen_to_fall = not self.axes
        self._seen: dict[bytes, tuple[Array, Array]] = {}
        self._cost = 0.0  # of one point, as last measured

    def points(self, u: Array) -> tuple[dict[str, Any], Array]:
        """Every state at each of these coordinates, and the log Jacobian of each of the latter."""
        n, shapes = len(u) * self.size, self.density.shapes
        mapped = [axis.value(column) for axis, column in zip(self.axes, u.T, strict=True)]
        points = {NODE: np.arange(n)} | take(self.states, np.arange(n) % self.size)
        for name in {axis.name for axis in self.axes}:
            own = [x for axis, (x, _) in zip(self.axes, mapped, strict=True) if axis.name == name]
            points[name] = np.repeat(np.stack(own, 1), self.size, axis=0).reshape(n, *shapes[name])
        return points, sum((slope for _, slope in mapped), np.zeros(len(u)))

    def evaluate(self, points: Points) -> tuple[Array, Array]:
        """log p, and its rounding error. Too much work is refused after a small part of it."""
        n, parts = count(points), []
        ends = [0, *range(256, n, max(256, VALUES_AT_ONCE // self.density.cells)), n]
        for start, stop in itertools.pairwise(ends):
            spent = self.effort.spent
            self.effort.spend((stop - start) * (len(self.density.free) + self.density.cells / 16))
            parts.append(self.density.logp_and_magnitude(take(points, slice(start, stop))))
            self._cost = (self.effort.spent - spent) / (stop - start)
            self.effort.require(self._cost * (n - stop) / (8 if start == 0 else 1))
        logp, magnitude = map(np.concatenate, zip(*parts, strict=True))
        return logp, self.density.epsilon * magnitude

    def __call__(self, u: Array) -> Array:
        """The log integrand at these coordinates, with the states summed."""
        if (len(self._seen) + len(u)) * self.size > 4 * _MOST_NODES:
            raise OutOfReach("it has too many states for each to have a quadrature")
        points, slope = self.points(u)
        logp, noise = (a.reshape(len(u), -1) for a in self.evaluate(points))
        logp = np.where(
            (noise > 0.1) & (noise > 1e-6 * np.abs(logp)) & (logp > -np.inf), np.nan, logp
        )
        logp[logp == np.inf] = np.nan
        self._seen |= {row.tobytes(): pair for row, *pair in zip(u, logp, noise, strict=True)}
        return special.logsumexp(logp, axis=1) + slope

    def nodes(self, hints: Points | None = None) -> WeightedNodes:
        """`hints` are points near which there may be mass."""
        u, volumes = np.zeros((1, 0)), np.zeros(1)
        classes, edge = np.zeros(1, int), np.zeros(1, bool)
        if self.axes:
            tops = self._peaks(hints)
            for stage in self.density.stages:
                stage.centre_on(take(self.points(tops[0].at[None])[0], slice(1)))
            grid = lattice(self, tops, self._stress)
            u, volumes, classes, edge = grid.nodes, grid.log_volumes, grid.classes, grid.edge
        if unseen := [row for row in u if row.tobytes() not in self._seen]:
            self(np.array(unseen))
        logp, noise = (np.concatenate([self._seen[r.tobytes()][i] for r in u]) for i in (0, 1))
        self._seen.clear()
        if np.isnan(logp).any() or not np.isfinite(logp.max()):
            raise OutOfReach("the density cannot be integrated at every state")
        points, slope = self.points(u)
        heights = logp + np.repeat(volumes + slope, self.size)
        kept = np.flatnonzero(heights > heights.max() - 200)
        weights, noise = np.exp(heights[kept] - heights.max()), noise[kept]
        classes, edge = classes[kept // self.size], edge[kept // self.size]
        coarse = [2 ** len(self.axes) * (classes == k) for k in range(2 ** len(self.axes))]
        shaken = 1 + noise * np.random.default_rng(0).choice([-3, 3], (2, len(kept)))
        rules = weights * np.vstack([np.ones(len(kept)), *coarse, 1 + _EDGE_WEIGHT * edge, shaken])
        totals = rules.sum(axis=1)
        rounding = float(weights @ noise / totals[0])
        error = float(np.abs(np.log(totals / totals[0])).max()) + rounding
        if not error < 1e-3 + 10 * rounding:
            raise OutOfReach("the density's tails are too long for the quadrature")
        log_mass = float(heights.max() + np.log(totals[0]))
        found = WeightedNodes(
            take(points, kept), rules / totals[:, None], logp[kept], log_mass, error, rounding
        )
        self._require_fixed_bounds(found)
        return found

    def _coordinates(self, points: Points) -> Array:
        u = np.stack([axis.coordinate(axis.of(points)) for axis in self.axes], axis=1)
        return u[np.isfinite(u).all(axis=1)]

    def _peaks(self, hints: Points | None) -> list[Peak]:
        """Climb from the start, and from elsewhere in case there is more than one peak."""
        starts = self._coordinates(self.settings)[:1]
        if hints is not None:
            starts = np.vstack([self._coordinates(hints)[:4], starts])
        tops = peaks(self, starts)
        if not tops:
            raise OutOfReach("the density cannot be integrated near its start")
        if self.density.improper or self.density.unnormalised:
            self._look_along_tails(tops[0], starts[-1])
        if len(more := self._other_starts(tops[0])):
            tops = sorted(tops + peaks(self, more), key=lambda p: -p.log_mass)
        if not tops[0].found:
            raise OutOfReach("no peak of the density was found for the quadrature")
        return [p for p in tops if p.found]

    def _other_starts(self, top: Peak) -> Array:
        """Hilltops along each axis through the peak; for a cheap density, more points still."""
        starts = []
        for i, axis in enumerate(self.axes):
            steps = np.sinh(np.linspace(-3.5, 3.5, 25))
            if axis.is_open:
                steps = np.linalg.norm(top.root[i]) * np.sinh(np.linspace(-21, 21, 85))
            line = top.at + np.outer(steps, np.eye(len(self.axes))[i])
            heights = self(line)
            hills = 1 + np.flatnonzero(
                (heights[1:-1] > heights[:-2]) & (heights[1:-1] > heights[2:])
            )
            starts += [line[k] for k in hills if k != len(steps) // 2]
        roomy = any(axis.is_open for axis in self.axes) or len(self.axes) > 1
        if roomy and self._cost * self.size < _CHEAP:
            rng = np.random.default_rng(0)
            starts += [
                *self._coordinates(self.density.scattered(6, rng)),
                top.at[::-1],
                -top.at,
            ]
        return np.array(starts)

    def _look_along_tails(self, top: Peak, start: Array) -> None:
        """Far out on each ray, the mass in each factor of e of distance has to be falling."""
        d, is_open = len(self.axes), np.array([axis.is_open for axis in self.axes])
        rays = list(np.eye(d))
        if d == 2 and is_open[0] == is_open[1]:
            travel = top.at - start
            rays += [np.ones(2), np.array([1.0, -1.0]), travel / (np.abs(travel).max() or 1)]
        origin = top.at if top.found else start
        falling = []
        for ray in (sign * ray for ray in rays if ray.any() for sign in (1, -1)):
            straight = is_open[np.abs(ray).argmax()]
            distances = np.exp(_FOLDS) * np.abs(np.r_[1, origin]).max() if straight else _FOLDS
            line = origin + np.outer(distances, ray)
            heights = self(line) + straight * _FOLDS
            noise = np.array([self._seen[row.tobytes()][1].max() for row in line])
            sharp = (heights == -np.inf) | (noise < 1e-4 + 1e-6 * np.abs(heights))
            seen = heights[sharp & ~np.isnan(heights)]
            if len(seen) > 6 and (np.diff(seen[-3:]) > -1e-3).all():
                raise Diverges(f"the integral over {self._towards(ray)} is infinite")
            steep = len(seen) > 1 and (seen[-1] == -np.inf or seen[-1] < seen[-2] - 0.03)
            falling.append(steep and (len(seen) > 6 or seen[-1] < top.height - 30))
        self.tails_seen_to_fall = all(falling)

    def _towards(self, ray: Array) -> str:
        ends = [
            f"{axis.name} (towards {float(axis.value(np.array(np.inf * step))[0]):g})"
            for axis, step in zip(self.axes, ray, strict=True)
            if step
        ]
        return " and ".join(ends)

    def _stress(self, u: Array, top: Peak) -> Array:
        """Second moments weigh the tails: by x², and by 1/x² for a rate."""
        away, total = u - top.at, np.zeros(len(u))
        for i, axis in enumerate(self.axes):
            if axis.is_open:
                total += np.log1p((away[:, i] / np.linalg.norm(top.root[i]) / 3) ** 2)
            else:
                total += np.maximum(2 * away[:, i], np.minimum(-2 * away[:, i], 25))
        return np.minimum(total, 35)

    def _require_fixed_bounds(self, nodes: WeightedNodes) -> None:
        """The bounds were found at one setting; there must be no mass past them at others."""
        rows = np.random.default_rng(0).choice(
            len(nodes.logp), 24, p=nodes.weights[0] ** 0.3 / (nodes.weights[0] ** 0.3).sum()
        )
        some = self.density.completed(take(nodes.points, rows))
        for axis in self.axes:
            for end, side in ((axis.low, -1), (axis.high, 1)):
                if math.isinf(end) or end == 0 or axis.name in self.density.circular:
                    continue
                past = _with(
                    some, axis.name, axis.index, np.full(len(rows), end + side * 1e-9 * abs(end))
                )
                if (self.density.logp(past) > nodes.logp.max() - 40).any():
                    raise OutOfReach(f"the bounds of {axis.name} depend on other variables")


def _with(points: Points, name: str, index: int, x: Array) -> dict[str, Any]:
    values = np.array(points[name], float)
    values.reshape(len(x), -1)[:, index] = x
    return dict(points) | {name: values}


def _axis(model: Density, name: str, index: int, settings: Points) -> LatticeAxis:
    if name in model.circular:
        return LatticeAxis(name, index, -np.pi, np.pi)
    first = take(settings, 0)

    def possible(x: Array) -> Any:
        points = _with(repeated(first, x.size), name, index, x.ravel())
        return (model.logp(points) > -np.inf).reshape(x.shape)

    found = bounds_around(np.reshape(first[name], (1, -1))[:, [index]], possible)
    if np.isnan(found.low).any():
        raise OutOfReach(f"the possible values of {name} are not one interval")
    return LatticeAxis(name, index, found.low.item(), found.high.item())
