"""The nearest closed form against the draws of a model that has none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.analytic.approximate import Approximation
from conjugacy.harness import Result
from conjugacy.records import plain
from conjugacy.studies.compare.distances import LEVEL, Distance, distance, in_words


@dataclass(frozen=True)
class ApproximationStudy:
    """Each coefficient's distance, and how finely the draws resolve it."""

    summary: str
    level: float
    coefficients: tuple[Distance, ...]
    intervals: tuple[tuple[float, float], ...]  # the model's own, from the draws
    interval_level: float
    l1_map: tuple[float, ...] | None  # under a Laplace prior
    shift_mcse: float  # at the smallest effective sample size
    coverage_mcse: float

    def to_dict(self) -> dict[str, Any]:
        return plain(self)


def study_approximation(
    posterior: Approximation, result: Result, names: Sequence[str], level: float
) -> ApproximationStudy | None:
    """None if nothing was sampled."""
    if result.health is None or "w" not in result.samples:
        return None
    draws = result.samples["w"].reshape(-1, len(names)).T
    found = tuple(map(distance, names, posterior.mean, posterior.sd, draws))
    mode = posterior.l1_map
    return ApproximationStudy(
        in_words(found, "The closed form"),
        LEVEL,
        found,
        tuple(
            map(tuple, np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=1).T.tolist())
        ),
        level,
        None if mode is None else tuple(mode.tolist()),
        result.health.ess_bulk**-0.5,
        (LEVEL * (1 - LEVEL) / result.health.ess_tail) ** 0.5,
    )
