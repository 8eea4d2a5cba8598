"""Single supplied draws that cannot be right. A few of them move no average of scores."""

from typing import Any

import numpy as np
from scipy import special

from conjugacy.arrays import Array
from conjugacy.harness.claims import Statement, number
from conjugacy.harness.density import Density, Points, count, take
from conjugacy.harness.findings import Finding

_MOST_CELLS = 50_000_000  # draws × the size of the data
_MOST_REVISITED = 50
_SHARE_OF_ALPHA = 0.02
_FAR_BELOW = 30.0  # in log density
_NUDGE = 1e-3


def stray_draws(
    statement: Statement,
    scores: Array | None,
    points: Points,
    density: Density,
    alpha: float,
    rng: np.random.Generator,
) -> Finding | None:
    """A draw may have been rounded onto a bound, so it strays only if it still does when nudged."""
    name, n = statement.name, count(points)
    if len(found := _impossible(name, points, density)):
        kind: Any = "support"
        what = "impossible under the model"
    elif scores is not None and len(found := _outliers(statement, scores, points, alpha, rng)):
        kind, what = "moment", "far beyond the claim's tails"
    else:
        return None
    x = points[name].reshape(n, -1)
    off = np.abs(x[found[0]] - np.median(x, axis=0))
    example = f"{density.labels(name)[off.argmax()]} = {number(x[found[0], off.argmax()])}"
    are = "is" if len(found) == 1 else "are"
    return Finding(kind, f"{len(found):,} of the {n:,} draws {are} {what}, as one with {example}")


def _nudged(values: Any, among: Any, discrete: bool) -> Any:
    return values if discrete else values + _NUDGE * (among.mean(axis=0) - values)


def _impossible(name: str, points: Points, density: Density) -> Any:
    """Of a large model, the draws with the most extreme values and some of the rest are tried."""
    if name not in density.free or not set(density.free) <= set(points):
        return []
    # A variable answers for its own prior, and for the data's factors that read it.
    factors = [
        factor
        for factor, scope in density.scopes.items()
        if factor == name or (name in scope and factor not in density.free)
    ]
    n, most = count(points), max(20, _MOST_CELLS // density.cells)
    x = points[name].reshape(n, -1)
    extremes = np.concatenate([x.argmin(axis=0)[:most], x.argmax(axis=0)[:most]])
    suspects = np.union1d(np.arange(0, n, -(-n // most)), extremes)

    def ruled_out(at: Points) -> Any:
        step, found = max(1, 1_000_000 // density.cells), []
        for i in range(0, count(at), step):
            terms = density.factors(take(at, slice(i, i + step)), factors).values()
            found += [np.any([(t == -np.inf).reshape(len(t), -1).any(axis=1) for t in terms], 0)]
        return np.concatenate(found)

    if not factors or not len(suspects := suspects[ruled_out(take(points, suspects))]):
        return []
    nudged = {
        v: _nudged(points[v][suspects], points[v], v in density.discrete) for v in density.free
    }
    return suspects[ruled_out(nudged)]


def _outliers(
    statement: Statement, scores: Array, points: Points, alpha: float, rng: np.random.Generator
) -> Any:
    x, law = points[statement.name], statement.example
    if not law.mapped:
        if statement.given:
            return []
        # Ranks cannot say how far out a draw is, but its density can.
        own = law.logpdf(law.draw(min(len(x), 1000), rng))
        least = 2 * own.min() - np.median(own) - _FAR_BELOW
        suspects = np.flatnonzero(law.logpdf(x) < least)
        return [i for i in suspects if law.logpdf(_nudged(x[[i]], x, law.discrete))[0] < least]
    # However the draws depend on one another, P(any |z| > t) ≤ their number × P(|z| > t).
    limit = -special.ndtri(_SHARE_OF_ALPHA * alpha / 2 / scores.size)
    suspects = np.flatnonzero(np.abs(scores).max(axis=1) > limit)

    def still(i: int) -> bool:
        z = statement.at(take(points, i)).scores(_nudged(x[[i]], x, law.discrete), rng)
        return bool(np.abs(z).max() > limit)

    first = next((i for i in suspects[:_MOST_REVISITED] if still(i)), None)
    return [] if first is None else suspects[suspects >= first]
