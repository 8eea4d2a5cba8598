"""Where chains start: always at points that the model finds possible."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness.density import Density, Points, count, join, take

_TRIES = 64
_FAR = 10.0  # in the sampler's coordinates


class CannotStart(InputError):
    """The sampler could not run. That is no fault of a claim's."""


def near_the_start(density: Density, n: int, rng: np.random.Generator) -> dict[str, Any]:
    """Up to `n` points close to the model's own start, or else wherever some can be found."""
    for points in _further_and_further(density, n, rng):
        if count(found := possible(density, points)):
            return take(found, slice(n))
    raise CannotStart(f"Sampling cannot start: {density.why_impossible()}.")


def across_the_prior(density: Density, n: int, rng: np.random.Generator) -> dict[str, Any]:
    """Up to `n` points, mostly from the prior. The rest stand in for a prior that is flat."""
    points = join([density.scattered(n - n // 4, rng), density.near_start(n // 4, rng, _FAR)])
    return possible(density, points)


def possible(density: Density, points: Points) -> dict[str, Any]:
    return take(points, np.isfinite(density.logp(points)))


def _further_and_further(density: Density, n: int, rng: np.random.Generator) -> Iterator[Points]:
    yield density.near_start(n, rng)
    yield density.near_start(_TRIES, rng)
    yield density.scattered(_TRIES, rng)
    far = density.near_start(4 * _TRIES, rng, _FAR)
    yield take(far, np.argsort(-density.logp(far)))
