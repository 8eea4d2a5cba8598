"""Many averages over the same draws, each held against its Monte Carlo standard error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from conjugacy.arrays import Array

_MOST_REFINED = 40


@dataclass(frozen=True)
class Tests:
    """Averages that should be zero. `series(i)` gives the terms of one, with chains end to end."""

    error: Array
    floor: Array  # the standard error of each if the draws were independent
    series: Callable[[int], Array]
    label: Callable[[int], str]

    @staticmethod
    def means(terms: Array, label: Callable[[int], str], sd: float = 0.0) -> "Tests":
        """One test for each column; `sd` is that of a term when the claim is right, if known."""
        floor = np.maximum(terms.std(axis=0), sd) / np.sqrt(len(terms))
        return Tests(terms.mean(axis=0), floor, lambda i: terms[:, i], label)

    @staticmethod
    def products(
        a: Array,
        b: Array | None,
        label: Callable[[int, int], str],
        sd: float = 0.0,
        expected: Any = 0.0,
    ) -> "Tests":
        """One test for each column of `a` times each of `b`; without `b`, each pair within `a`."""
        other, n = a if b is None else b, len(a)
        mean, square = a.T @ other / n, (a * a).T @ (other * other) / n
        i, j = (
            np.triu_indices(a.shape[1], 1) if b is None else np.indices(mean.shape).reshape(2, -1)
        )
        floor = np.sqrt(np.maximum(square - mean**2, sd**2) / n)
        return Tests(
            (mean - expected)[i, j],
            floor[i, j],
            lambda k: a[:, i[k]] * other[:, j[k]],
            lambda k: label(i[k], j[k]),
        )


@dataclass(frozen=True)
class Worst:
    distance: float  # in standard errors
    limit: float
    label: str

    @property
    def disagrees(self) -> bool:
        return self.distance > self.limit


def worst(families: Sequence[Tests], chains: int | None, alpha: float) -> Worst:
    """The test furthest out, and how far it may be for a false alarm rate of `alpha` over all.

    A standard error is never below its floor, so only tests that stand out against the floor need
    their ESS. `chains` is None where the floors already allow for dependence.
    """
    with np.errstate(all="ignore"):
        bounds = [np.nan_to_num(np.abs(t.error) / t.floor, nan=0.0, posinf=1e9) for t in families]
    limit = float(-special.ndtri(alpha / 2 / max(1, sum(map(len, bounds)))))  # Bonferroni
    ranked = [
        (float(bound[i]), int(i), tests)
        for bound, tests in zip(bounds, families, strict=True)
        for i in np.argsort(-bound)[:_MOST_REFINED]
    ]
    found = Worst(0.0, limit, "")
    for bound, i, tests in sorted(ranked, key=lambda item: -item[0]):
        if bound <= found.distance:
            break
        distance = bound / widening(tests.series(i), chains)
        if distance > found.distance:
            found = Worst(distance, limit, tests.label(i))
    return found


def widening(series: Array, chains: int | None) -> float:
    """What autocorrelation and skew multiply an independent, normal standard error by.

    √(n/ESS) · (1 + 3|skew|/√ESS), whose second factor bounds a t statistic's Cornish-Fisher term.
    """
    if not 0 < (sd := series.std()) < np.inf:
        return 1.0
    z = (series - series.mean()) / sd
    effective = min(len(z), ess(z.reshape(chains, -1))) if chains else len(z)
    return float(
        np.sqrt(len(z) / effective) * (1 + 3 * abs(np.mean(z * z * z)) / np.sqrt(effective))
    )


def ess(series: Array) -> Any:
    """ArviZ's effective sample size for the mean of standardised series (..., chain, draw)."""
    from arviz_stats.base import array_stats

    return array_stats.ess(series, method="mean")


def mcse(terms: Array, chains: int) -> Array:
    """The Monte Carlo standard error of each column's mean."""
    sd = terms.std(axis=0, ddof=1)
    usable = (sd > 0) & np.isfinite(sd)
    z = np.where(usable, (terms - terms.mean(axis=0)) / np.where(usable, sd, 1), 0)
    return sd / np.sqrt(ess(z.T.reshape(len(sd), chains, -1)))


def rank_scores(columns: Array) -> Array:
    """Each column's ranks as standard normal scores, with ties averaged."""
    from scipy.stats import rankdata

    return special.ndtri((rankdata(columns.T, axis=1).T - 0.375) / (len(columns) + 0.25))
