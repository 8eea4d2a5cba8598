"""How far two right log densities can differ in floating point. The model alone decides."""

from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.density import Density, Points, count, join

HARMLESS = 4e-8  # the gap that an error of 1e-8 sd can leave among a scalar's draws
COARSEST = 0.01  # a tolerance past this confirms nothing

_MARGIN = 100
_ULPS = 2


def with_tolerance(density: Density, points: Points, nudge: bool = True) -> tuple[Array, Array]:
    """log p at each point, and 100 × (ε·Σ|terms| + its change when θ moves a few ulps).

    Without `nudge` the second part, which takes more evaluations, is left out.
    """
    n = count(points)
    bits = () if not nudge else (33,) if density.is_large else (33, 47)
    moves = [
        {k: nudged(points[k], k in density.discrete, bit) for k in density.free} for bit in bits
    ]
    logp, size = density.logp_and_magnitude(join([{k: points[k] for k in density.free}, *moves]))
    change = np.nan_to_num(np.abs(logp[n:].reshape(-1, n) - logp[:n]), nan=0.0, posinf=0.0)
    return logp[:n], _MARGIN * (density.epsilon * (1 + size[:n]) + change.max(axis=0, initial=0))


def nudged(values: Any, discrete: bool, bit: int) -> Any:
    """Each number's own bits choose its direction, so that a symmetric matrix stays symmetric."""
    if discrete:
        return values
    values = np.array(values, float)
    up = (values.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(bit)) & np.uint64(1)
    return values + np.where(up, _ULPS, -_ULPS) * np.spacing(values)
