"""Draws of one number from its log density alone, by a grid that is refined where the mass is."""

from collections.abc import Callable
from typing import Any

import numpy as np

from conjugacy.arrays import Array

type Draw = Callable[[int, np.random.Generator], Any]

_STEEPEST = 0.1  # nats across one cell, which leaves its mass right to a part in a thousand
_HEAVIEST = 0.01  # of the mass, in one cell
_NEGLIGIBLE = 1e-7
_MOST_ROUNDS = 40
_MOST_POINTS = 40_000
_FARTHEST = 1e30


def by_quadrature(
    logp: Callable[[Array], Array], hints: Array, ends: tuple[float, float] = (-np.inf, np.inf)
) -> Draw | None:
    """`hints` are values near the mass. None if the grid cannot resolve it, or it has no end."""
    centre, wide = np.median(hints), np.geomspace(1e-12, _FARTHEST, 85)
    reach = np.concatenate([-wide, wide])
    near = centre + (np.std(hints) or 1) * np.linspace(-12, 12, 97)
    x = np.unique(np.clip(np.concatenate([hints, near, reach, centre + reach]), *ends))
    f = logp(x)
    for _ in range(_MOST_ROUNDS):
        if not np.isfinite(f).any() or len(x) > _MOST_POINTS:
            return None
        f = np.where(f == np.inf, -np.inf, f)  # a pole is approached from its sides
        height, width = np.exp(f - f.max()), np.diff(x)
        most = np.maximum(height[:-1], height[1:]) * width
        most /= most.sum()
        steep = ~(np.abs(np.diff(f)) < _STEEPEST)
        coarse = (most > _HEAVIEST) | (steep & (most > _NEGLIGIBLE))
        if not coarse.any():
            if most[np.abs(x[1:]) > _FARTHEST / 100].sum() > _NEGLIGIBLE:
                return None
            total = np.append(0, np.cumsum((height[:-1] + height[1:]) * width))
            return lambda n, rng: np.interp(rng.random(n) * total[-1], total, x)
        new = x[:-1][coarse] + width[coarse] * np.array([[0.25], [0.5], [0.75]])
        x, first = np.unique(np.append(x, new), return_index=True)
        f = np.append(f, logp(new.ravel()))[first]
    return None
