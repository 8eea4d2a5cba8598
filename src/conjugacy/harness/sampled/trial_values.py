"""The values of y* at which a claimed predictive is tried: one for every row, each time."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.claims import Predictive, laws
from conjugacy.harness.density import Points, count, take

_CENTRAL = (0.5, 0.1, 0.9)
_OUTER = (0.01, 0.99, 0.001, 0.999, 0.3, 0.7, 0.03, 0.97, 0.2, 0.4, 0.6, 0.8)
_WORTH_COUNTING = 1e-4  # the mass in each tail of a discrete claim that may go untried
_SIMULATED = 200


@dataclass(frozen=True)
class TrialValue:
    y: Any
    logq: Array  # the claim's log density there, for every row


def central_values(claim: Predictive, rng: np.random.Generator) -> list[TrialValue]:
    """Three values where the claim's density is high, the most central first."""
    law = claim.law
    if isinstance(law, laws.Univariate):
        return [_tried(claim, y) for y in law.quantile(np.array(_CENTRAL))]
    draws = law.draw(12, rng)
    logq = np.array([_tried(claim, y).logq for y in draws])
    draws = np.array([np.broadcast_to(y, (*claim.rows, *claim.event)) for y in draws])
    best = np.argsort(-logq, axis=0)[[0, 2, 4]]
    values = np.take_along_axis(draws, best.reshape(best.shape + (1,) * len(claim.event)), 0)
    return list(map(TrialValue, values, np.take_along_axis(logq, best, 0)))


def outer_values(
    claim: Predictive, points: Points, most: int, rng: np.random.Generator
) -> list[TrialValue]:
    """About `most` more, across the claim's support and across what the model itself predicts."""
    law, n = claim.law, min(_SIMULATED, max(20, 200_000 // math.prod(claim.rows)))
    simulated = claim.simulate(take(points, rng.choice(count(points), n)), int(rng.integers(2**31)))
    if not isinstance(law, laws.Univariate):
        own = law.draw(min(most, 12), rng)
        return [
            _tried(claim, y) for y in [*own, *([] if simulated is None else simulated[: len(own)])]
        ]
    # The second most extreme, since one value may have been rounded onto a bound.
    ends = [] if simulated is None else list(np.sort(simulated, axis=0)[[1, -2]])
    if not law.discrete:
        return [_tried(claim, y) for y in [*ends, *law.quantile(np.array(_OUTER[: max(4, most)]))]]
    ends += list(law.quantile(np.array([_WORTH_COUNTING, 1 - _WORTH_COUNTING])))
    low, high = np.min(ends, axis=0), np.max(ends, axis=0)
    if (width := np.max(high - low) + 1) <= most:
        return [_tried(claim, np.minimum(low + k, high)) for k in range(int(width))]
    levels = (np.arange(most) + rng.random()) / most
    spaced = law.quantile(np.concatenate([levels, _OUTER[:4]]))
    return [_tried(claim, y) for y in [*ends, *np.unique(spaced, axis=0)]]


def _tried(claim: Predictive, y: Any) -> TrialValue:
    try:
        logq = claim.law.pointwise(y)
    except ValueError:  # how SciPy's Dirichlet and Wishart say "impossible"
        logq = np.array(np.nan)
    return TrialValue(y, np.broadcast_to(logq, claim.rows))
