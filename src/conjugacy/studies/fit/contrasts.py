"""Independent posteriors side by side: their differences, and which is the largest.

Everything is found by quadrature, so no result depends on a seed.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtr

from conjugacy.arrays import Array

_REACH = 7.5  # in normal scores; 3e-14 of the mass lies beyond it
FINE = 4_001  # points of a quadrature. Where a density jumps, they give five or six digits.
_COARSE = 61
_MOST_ATOMS = 200_000


class ScalarPosterior:
    """A continuous distribution from SciPy. A moment that does not exist is infinite or NaN."""

    def __init__(self, frozen: Any) -> None:
        self._frozen = frozen
        self.mean, self.sd = float(frozen.mean()), float(frozen.std())

    @staticmethod
    def of(frozen: Any) -> "ScalarPosterior":
        from scipy import stats

        whole = isinstance(frozen.dist, stats.rv_discrete)
        return _WholePosterior(frozen) if whole else ScalarPosterior(frozen)

    def cdf(self, x: Array) -> Array:
        return self._frozen.cdf(x)

    def ppf(self, q: Any) -> Array:
        return self._frozen.ppf(q)

    def nodes(self, count: int) -> tuple[Array, Array]:
        """Points and weights for an expectation: the trapezoid rule in normal scores."""
        z = np.linspace(-_REACH, _REACH, count)
        weights = np.exp(-(z**2) / 2)
        return self.ppf(ndtr(z)), weights / weights.sum()

    def snapped(self, value: float) -> float:
        """The nearest value that this can take."""
        return float(value)

    def histogram(self) -> tuple[Array, Array]:
        """The edges of narrow bins over nearly all the mass, and the density in each."""
        low, quarter, three_quarters, high = self.ppf(np.array([0.0005, 0.25, 0.75, 0.9995]))
        reach = 6 * (three_quarters - quarter)  # a heavy tail would squeeze the rest into one bin
        edges = np.linspace(max(low, quarter - reach), min(high, three_quarters + reach), 161)
        return edges, np.diff(self.cdf(edges)) / np.diff(edges)

    def interval(self, level: float) -> tuple[float, float]:
        lower, upper = self.ppf(np.array([1 - level, 1 + level]) / 2)
        return self.snapped(lower), self.snapped(upper)


class _WholePosterior(ScalarPosterior):
    """A count, each of whose values is spread evenly over ±1/2. That splits ties evenly."""

    def __init__(self, frozen: Any) -> None:
        super().__init__(frozen)
        low, high = np.clip(self.mean + 40 * self.sd * np.array([-1, 1]), *frozen.support())
        step = max(math.ceil((high - low) / _MOST_ATOMS), 1)
        self._atoms = np.arange(math.floor(low), math.ceil(high) + 1, step, dtype=float)
        masses = frozen.pmf(self._atoms)
        self._masses = masses / masses.sum()
        self._edges = np.append(self._atoms, self._atoms[-1] + step) - step / 2
        self._below = np.append(0, self._masses.cumsum())

    def cdf(self, x: Array) -> Array:
        return np.interp(x, self._edges, self._below)

    def ppf(self, q: Any) -> Array:
        return np.interp(q, self._below, self._edges)

    def nodes(self, count: int) -> tuple[Array, Array]:
        return self._atoms, self._masses

    def snapped(self, value: float) -> float:
        return float(round(value))


def chances_largest(posteriors: Sequence[ScalarPosterior], points: int = FINE) -> Array:
    """Pᵢ = ∫ Πⱼ Fⱼ d log Fᵢ, the probability that each is the largest.

    H = Πⱼ Fⱼ is the distribution of the maximum. Each step's rise in H is shared out by the rises
    in log Fᵢ, which needs no density, and gives probabilities that sum to 1.
    """
    scores = np.linspace(-_REACH, _REACH, max(points // (2 * len(posteriors)), 31))
    quantiles = np.array([posterior.ppf(ndtr(scores)) for posterior in posteriors])
    grid = np.unique(quantiles[np.isfinite(quantiles) & (quantiles >= quantiles[:, 0].max())])
    grid = grid[np.unique(np.linspace(0, len(grid) - 1, points).astype(int))]
    halved = np.insert(grid, range(1, len(grid)), (grid[1:] + grid[:-1]) / 2)
    logs = np.log(np.maximum([posterior.cdf(halved) for posterior in posteriors], 1e-300))

    def shares(logs: Array) -> Array:
        rises = np.maximum(np.diff(logs), 0)
        return rises / np.maximum(rises.sum(axis=0), 1e-300) @ np.diff(np.exp(logs.sum(axis=0)))

    # The error falls as the square of the step, so Richardson's rule removes most of it.
    chances = np.maximum((4 * shares(logs) - shares(logs[:, ::2])) / 3, 0)
    return chances / chances.sum()


def difference_interval(
    first: ScalarPosterior, second: ScalarPosterior, level: float, points: int = FINE
) -> tuple[float, float]:
    """The central interval of first − second, from P(A − B ≤ d) = E F_A(B + d)."""
    from scipy.optimize import brentq

    widths = [np.ptp(posterior.ppf([0.25, 0.75])) for posterior in (first, second)]
    if widths[0] < widths[1]:  # the average must be over the narrower, where F is smooth
        lower, upper = difference_interval(second, first, level, points)
        return -upper, -lower
    tails = [(1 - level) / 8, 1 - (1 - level) / 8]
    bracket = first.ppf(tails) - second.ppf(tails)[::-1]

    def excess(d: float, share: float, nodes: Array, weights: Array) -> float:
        return float(weights @ first.cdf(nodes + d)) - share

    def quantile(share: float) -> float:
        # A few nodes give every digit, unless a density has an edge.
        d = brentq(excess, *bracket, (share, *second.nodes(_COARSE)), 1e-10 * widths[0])
        if abs(excess(d, share, *second.nodes(2 * _COARSE))) > 1e-9:
            d = brentq(excess, *bracket, (share, *second.nodes(points)), 1e-10 * widths[0])
        return first.snapped(d)

    return quantile((1 - level) / 2), quantile((1 + level) / 2)
