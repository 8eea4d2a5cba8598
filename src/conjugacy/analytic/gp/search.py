"""Hyperparameters of highest evidence. Many starts are tried on a few points, and one on all."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np

from conjugacy.analytic.gp.conditioning import Conditioned, Points, Settings, SingularCovariance
from conjugacy.analytic.gp.search_space import Axis, Space
from conjugacy.arrays import Array
from conjugacy.progress import progress

MAX_STEPS = 300

_SCOUTS = 300  # points on which the starts are compared
_HOPS = 1_000  # points up to which a second start is tried on them all
_BANDS, _FEW_POINTS_BANDS, _GUESSES = 6, 16, 10
_ROUGH, _FINE = 1e-2, 1e-6  # slopes of the log evidence at which a climb stops
_SETTLED = 0.05  # and the steepest that counts as an optimum, where rounding stopped it first
_AS_HIGH = 1e-3  # in log evidence


@dataclass(frozen=True)
class Search:
    """What the search found, and whether to believe it."""

    settings: Settings
    converged: bool
    edges: tuple[tuple[Axis, bool], ...]  # where the evidence is as high at a limit; True: upper


def maximise_evidence(given: Settings, points: Points, tune_all: bool) -> Search:
    """Tune the hyperparameters that were left out, or all of them, starting from those given."""
    space, scouts = Space(given, points, tune_all), _scouts(points)
    with progress("Tuning the kernel (steps, at most)", (_BANDS + 6) * MAX_STEPS) as show:
        steps = count(1)

        def climb(start: Array, on: Points, flat: float) -> tuple[Array, bool]:
            return _climb(space, on, start, flat, lambda: show(next(steps)))

        peaks = [climb(start, scouts, _ROUGH)[0] for start in _starts(space, scouts)]
        start = max(_distinct([*peaks, space.start]), key=lambda at: _evidence(space, points, at))
        best, converged = climb(start, points, _FINE)
        best, edges = _edges(space, points, best)
        for hop in _hops(space, points, best, edges):
            peak = climb(hop, points, _ROUGH)[0]
            if _evidence(space, points, peak) > _evidence(space, points, best):
                best, converged = climb(peak, points, _FINE)
                best, edges = _edges(space, points, best)
    limits = tuple((space.axes[i], bool(best[i] > space.typical[i])) for i in edges)
    return Search(space.settings(best), converged, limits)


def _starts(space: Space, scouts: Points) -> Iterator[Array]:
    """The given values, then the best guess in each band of lengths, since each may hold a peak."""
    yield space.start
    rng = np.random.default_rng(0)  # fixed, so that the same data give the same answer
    # Few points leave many peaks, and cost little to climb on.
    bands = _BANDS if len(scouts.y) > _SCOUTS // 6 else _FEW_POINTS_BANDS
    for band in np.linspace(0, 1, bands * _GUESSES, endpoint=False).reshape(bands, -1):
        yield max(
            [space.guess(rng, reach) for reach in band], key=partial(_evidence, space, scouts)
        )


def _scouts(points: Points) -> Points:
    """A subset that shows long scales and short: half spread out, half in three tight clusters."""
    X = points.X
    if len(X) <= _SCOUTS:
        return points
    ordered = np.lexsort([*X.T, points.y])  # so that the order of rows and columns does not matter
    shuffled = np.random.default_rng(0).permutation(ordered)
    scaled = X[shuffled] / np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1.0)
    distances = [np.sum((scaled - centre) ** 2, axis=1) for centre in scaled[:3]]
    clusters = np.argsort(np.round(distances, 12), kind="stable")[:, : _SCOUTS // 6]
    chosen = shuffled[np.union1d(np.arange(_SCOUTS // 2), clusters)]
    return Points(*(values[chosen] for values in points))


def _distinct(positions: list[Array]) -> list[Array]:
    return [
        position
        for i, position in enumerate(positions)
        if not any(np.allclose(position, other, rtol=0, atol=0.01) for other in positions[:i])
    ]


def _evidence(space: Space, points: Points, position: Array) -> float:
    try:
        return Conditioned(space.settings(position), points).log_evidence
    except SingularCovariance:
        return -np.inf


def _climb(
    space: Space, points: Points, start: Array, flat: float, tick: Callable[[], None]
) -> tuple[Array, bool]:
    """L-BFGS-B on the evidence for each row, which keeps its first step near one unit."""
    from scipy.optimize import minimize

    rows, last = len(points.y), 0.0

    def loss(steps: Array) -> tuple[float, Array]:
        nonlocal last
        try:
            solution = Conditioned(space.settings(steps * space.units), points)
        except SingularCovariance:
            return last + 10, np.zeros_like(steps)  # finite, so that the line search backs off
        last = -solution.log_evidence / rows
        return last, -space.gradient(solution.slopes()) * space.units / rows

    gain = max(flat**2 / rows, 1e-14)  # the least worth another step
    lower, upper = space.lower / space.units, space.upper / space.units
    found = minimize(
        loss,
        start / space.units,
        jac=True,
        method="L-BFGS-B",
        bounds=list(zip(lower, upper, strict=True)),
        options={"maxiter": MAX_STEPS, "gtol": flat / rows, "ftol": gain, "maxcor": 30},
        callback=lambda _: tick(),
    )
    uphill = np.clip(found.x - rows * found.jac, lower, upper) - found.x
    return found.x * space.units, bool(np.abs(uphill).max() < _SETTLED)


def _limit(space: Space, position: Array, axis: int) -> Array:
    """The position with one hyperparameter at its nearer limit."""
    moved = position.copy()
    moved[axis] = (space.upper if position[axis] > space.typical[axis] else space.lower)[axis]
    return moved


def _edges(space: Space, points: Points, best: Array) -> tuple[Array, list[int]]:
    """The evidence flattens towards a limit, so a climb stops short of it: try each limit."""
    height, found = _evidence(space, points, best), []
    for axis in range(len(best)):
        there = _evidence(space, points, moved := _limit(space, best, axis))
        if there > height - _AS_HIGH:
            found.append(axis)
        if there > height:
            best, height = moved, there
    return best, found


def _hops(space: Space, points: Points, best: Array, edges: list[int]) -> Iterator[Array]:
    """Starts that the subset cannot judge: back from the limits, and at a finer scale."""
    if edges:
        back = best.copy()
        back[edges] = (space.typical + 2 * np.sign(best - space.typical))[edges]
        yield back
    if _SCOUTS < len(points.y) <= _HOPS:
        finer = [axis.key[1] in ("length", "noise_sd") for axis in space.axes]
        yield np.maximum(best - np.log(2) * np.array(finer), space.lower)
