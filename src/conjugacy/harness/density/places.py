"""Points that a density alone suggests: all its discrete states, and a few ordinary ones."""

import itertools
import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from conjugacy.harness.density.points import count, take
from conjugacy.harness.density.protocol import Density

_SEARCHED_CELLS = 2_000_000


def every_state(density: Density, names: Sequence[str], limit: int) -> dict[str, Any] | None:
    """Every joint value of these variables; None if there are more than `limit`."""
    if not set(names) <= set(density.ranges):
        return None
    sizes = [math.prod(density.shapes[name]) for name in names]
    axes = [
        range(density.ranges[name][0], density.ranges[name][1] + 1)
        for name, size in zip(names, sizes, strict=True)
        for _ in range(size)
    ]
    if math.prod(map(len, axes)) > limit:
        return None
    columns = np.split(np.array(list(itertools.product(*axes))), np.cumsum(sizes)[:-1], axis=1)
    return {n: c.reshape(-1, *density.shapes[n]) for n, c in zip(names, columns, strict=True)}


def generic_points(density: Density, wanted: Collection[str]) -> Iterator[dict[str, Any]]:
    """A few points at no special values, and then a possible one, with these Deterministics."""
    rng = np.random.default_rng(0)
    yield take(density.with_deterministics(density.near_start(1, rng), wanted), 0)
    others = density.with_deterministics(density.scattered(4, rng), wanted)
    yield from (take(others, i) for i in range(4))
    if count(possible := possible_points(density, rng)):
        yield take(density.with_deterministics(take(possible, slice(1)), wanted), 0)


def possible_points(density: Density, rng: np.random.Generator) -> dict[str, Any]:
    """Some points at which the density is finite, even if that is a sliver of its space."""
    many = int(np.clip(_SEARCHED_CELLS // density.cells, 4, 2000))
    for width in (0.01, 1.0, 5.0, 15.0, 0.0):
        points = density.near_start(many if width > 0.1 else 4, rng, width)
        if (possible := np.isfinite(density.logp(points))).any():
            break
    return take(points, possible)
