"""Hyperparameters of highest evidence. Many starts are tried on a few points, and one on all."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from conjugacy.analytic.gp.solution import Points, Settings, SingularCovariance, Solution
from conjugacy.analytic.gp.space import Axis, Space
from conjugacy.arrays import Array
from conjugacy.progress import progress

MAX_STEPS = 300

_SCOUTS = 300  # points on which the starts are compared
_BANDS, _GUESSES = 6, 10
_ROUGH, _FINE = 1e-2, 1e-4  # slopes of the log evidence at which a climb stops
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
    with progress("Tuning the kernel (steps, at most)", (_BANDS + 2) * MAX_STEPS) as show:
        steps = count(1)

        def climb(start: Array, on: Points, flat: float) -> tuple[Array, bool]:
            return _climb(space, on, start, flat, lambda: show(next(steps)))

        peaks = [climb(start, scouts, _ROUGH)[0] for start in _starts(space, scouts)]
        start = max(_distinct([*peaks, space.start]), key=lambda at: _evidence(space, points, at))
        best, converged = climb(start, points, _FINE)
        return Search(space.settings(best), converged, _edges(space, points, best))


def _starts(space: Space, scouts: Points) -> Iterator[Array]:
    """The given values, then the best guess in each band of lengths, since each may hold a peak."""
    yield space.start
    rng = np.random.default_rng(0)  # fixed, so that the same data give the same answer
    for band in np.linspace(0, 1, _BANDS * _GUESSES, endpoint=False).reshape(_BANDS, -1):
        guesses = [space.guess(rng, reach) for reach in band]
        yield max(guesses, key=lambda guess: _evidence(space, scouts, guess))


def _scouts(points: Points) -> Points:
    """A subset that shows long scales and short: half spread out, half in three tight clusters."""
    X = points.X
    if len(X) <= _SCOUTS:
        return points
    ordered = np.lexsort([points.y, *X.T])  # so that the order of the rows does not matter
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
        return Solution(space.settings(position), points).log_evidence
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
            solution = Solution(space.settings(steps * space.units), points)
        except SingularCovariance:
            return last + 10, np.zeros_like(steps)  # finite, so that the line search backs off
        last = -solution.log_evidence / rows
        return last, -space.gradient(solution.slopes()) * space.units / rows

    lower, upper = space.lower / space.units, space.upper / space.units
    found = minimize(
        loss,
        start / space.units,
        jac=True,
        method="L-BFGS-B",
        bounds=list(zip(lower, upper, strict=True)),
        options={"maxiter": MAX_STEPS, "gtol": flat / rows, "ftol": flat**2 / rows, "maxcor": 30},
        callback=lambda _: tick(),
    )
    uphill = np.clip(found.x - rows * found.jac, lower, upper) - found.x
    return found.x * space.units, bool(np.abs(uphill).max() < _SETTLED)


def _edges(space: Space, points: Points, best: Array) -> tuple[tuple[Axis, bool], ...]:
    """The evidence flattens towards a limit, so a climb stops short of it: try each limit."""
    height, found = _evidence(space, points, best), []
    for i, axis in enumerate(space.axes):
        upper = bool(best[i] > space.typical[i])
        moved = best.copy()
        moved[i] = (space.upper if upper else space.lower)[i]
        if _evidence(space, points, moved) > height - _AS_HIGH:
            found.append((axis, upper))
    return tuple(found)
