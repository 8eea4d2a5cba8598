"""How far a normal closed form is from the distribution that it stands in for."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from conjugacy.arrays import Array

LEVEL = 0.95

_REACH = float(ndtri((1 + LEVEL) / 2))


@dataclass(frozen=True)
class Distance:
    """One quantity by the closed form (`mean`, `sd`) and by the draws."""

    label: str
    mean: float
    sd: float
    sampled_mean: float
    sampled_sd: float
    shift: float  # (mean − sampled_mean) / sampled_sd
    sd_ratio: float  # sd / sampled_sd
    coverage: float  # the probability, by the draws, of the closed form's interval at `LEVEL`


def distance(
    label: str, mean: float, sd: float, draws: Array, noise: Array | None = None
) -> Distance:
    """With `noise`, each draw is a normal of that sd, which is averaged over and not simulated."""
    centre, variance = draws.mean(), draws.var(ddof=1)
    if noise is None:
        inside = np.abs(draws - mean) <= _REACH * sd
    else:
        variance += np.mean(noise**2)
        upper, lower = ((mean + side * _REACH * sd - draws) / noise for side in (1, -1))
        inside = ndtr(upper) - ndtr(lower)
    spread = np.sqrt(variance)
    figures = (mean, sd, centre, spread, (mean - centre) / spread, sd / spread, inside.mean())
    return Distance(label, *map(float, figures))


def in_words(distances: tuple[Distance, ...], subject: str) -> str:
    """The worst of each figure, as a sentence about `subject`."""
    shift = np.ceil(100 * max(abs(d.shift) for d in distances)) / 100
    low, high = (f"{end(d.sd_ratio for d in distances):.2f}" for end in (min, max))
    return (
        f"{subject} has means within {shift:.2f} sd of the sampled ones, sds "
        f"{low if low == high else f'{low} to {high}'} times theirs, and {LEVEL:.0%} intervals "
        f"that cover {min(d.coverage for d in distances):.1%} at worst."
    )
