"""Tests that ranks are uniform, with one error rate held over all the ranked quantities."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import optimize, special, stats

from conjugacy.arrays import Array
from conjugacy.harness import Resolution

GRID = np.arange(1, 32) / 32  # where the ECDF is held against its band
INTERVAL = 0.9  # the central interval whose coverage is reported

_TESTS = 3  # of each quantity: centre, spread and ECDF
_POWER = 0.9

# What the ranks say of the posterior under test.
type Fault = Literal["too low", "too high", "too narrow", "too wide", "misshapen"]


@dataclass(frozen=True)
class Quantity:
    """One ranked quantity. Its p-value allows for every test of every quantity."""

    label: str
    likelihood: bool  # it is a log likelihood, and no parameter
    p_value: float
    fault: Fault | None  # None unless the p-value is below the error rate
    coverage: float  # how often the central 90% of the draws held the truth
    ecdf: Array  # of the ranks, on `GRID`


def judged(label: str, likelihood: bool, ranks: Array, quantities: int, alpha: float) -> Quantity:
    """With z = Φ⁻¹(rank), √n·mean(z) is N(0, 1), Σ(z − z̄)² is χ²(n − 1), and n·ECDF is binomial.

    The first two tests see an error of location or scale well before the ECDF leaves its band.
    """
    n, z = len(ranks), special.ndtri(np.clip(ranks, 1e-16, 1 - 1e-16))
    counts = np.searchsorted(np.sort(ranks), GRID, side="right")
    binomial = np.minimum(special.bdtr(counts, n, GRID), special.bdtrc(counts - 1, n, GRID))
    tails: dict[Fault, float] = {
        "too low": special.ndtr(-np.sqrt(n) * z.mean()),
        "too high": special.ndtr(np.sqrt(n) * z.mean()),
        "too narrow": special.chdtrc(n - 1, n * z.var()),
        "too wide": special.chdtr(n - 1, n * z.var()),
        "misshapen": len(GRID) * binomial.min(),
    }
    p = {fault: min(1.0, float(2 * _TESTS * quantities * tail)) for fault, tail in tails.items()}
    found = [fault for fault in p if p[fault] < alpha]
    fault = min(found, key=lambda f: (f == "misshapen", p[f]), default=None)
    coverage = float(np.mean(np.abs(ranks - 0.5) < INTERVAL / 2))
    return Quantity(label, likelihood, min(p.values()), fault, coverage, counts / n)


def band(simulations: int, quantities: int, alpha: float) -> tuple[Array, Array]:
    """ArviZ's band for the ECDF, widened to hold over the grid and the quantities together."""
    from arviz_stats.ecdf_utils import get_pointwise_confidence_band

    level = 1 - alpha / (_TESTS * quantities * len(GRID))
    return get_pointwise_confidence_band(level, simulations, GRID)


def resolution(simulations: int, draws: int, quantities: int, alpha: float) -> Resolution | None:
    """The errors of a normal posterior that are caught 9 times in 10, if any are.

    Too wide is harder to see than too narrow, so it sets the figure for the spread.
    """
    tail, root = alpha / (2 * _TESTS * quantities), np.sqrt(simulations)
    margin, lowest = special.ndtri(_POWER), stats.chi2.ppf(tail, simulations - 1) / simulations

    def past_centre_limit(shift: float) -> float:
        z, weights = _scores(shift, 1.0, draws)
        mean, sd = _mean_and_sd(z, weights)
        return root * mean - margin * sd + special.ndtri(tail)

    def past_spread_limit(excess: float) -> float:
        z, weights = _scores(0.0, 1 + excess, draws)
        mean, sd = _mean_and_sd(z * z, weights)
        return root * (lowest - mean) - margin * sd

    limits = past_centre_limit, past_spread_limit
    if min(past(4.0) for past in limits) <= 0:
        return None
    return Resolution(*(optimize.brentq(past, 0, 4, xtol=1e-4) for past in limits))


def _scores(shift: float, scale: float, draws: int) -> tuple[Array, Array]:
    """Values of z and their weights, for a standard normal truth among N(−shift, scale²) draws."""
    truth, steps = special.ndtri((np.arange(1000) + 0.5) / 1000), 200
    below = special.ndtr((truth + shift) / scale)
    ranks = stats.binom.pmf(np.arange(draws + 1)[:, None], draws, below).mean(axis=1)
    points = (draws + 1) * steps
    return special.ndtri((np.arange(points) + 0.5) / points), np.repeat(ranks / steps, steps)


def _mean_and_sd(values: Array, weights: Array) -> tuple[float, float]:
    mean = weights @ values
    return float(mean), float(np.sqrt(weights @ (values - mean) ** 2))
