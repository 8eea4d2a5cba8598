"""Predictives of counts, as SciPy distributions whose log probabilities hold at huge counts."""

from typing import Any

import numpy as np
from scipy import stats
from scipy.special import betainc, betaincc

from conjugacy.arrays import Array
from conjugacy.distributions.saddlepoint import log_dirichlet_multinomial, log_gamma_poisson
from conjugacy.errors import require_at_most

MAX_TERMS = 10_000_000  # of one cumulative probability that has to be summed
_BLOCK = 100_000


def _log_beta_binomial(successes: Array, failures: Array, a: Array, b: Array) -> Array:
    columns = np.stack(np.broadcast_arrays(successes, failures, a, b), axis=-1).astype(float)
    return log_dirichlet_multinomial(columns[..., None, :2], columns[..., 2:])


class _Summed(stats.rv_discrete):
    """A CDF with no closed form. SciPy would hold every term of its sum in memory at once."""

    def _cdf(self, x: Array, *shapes: Array) -> Array:
        terms = np.floor(x).astype(int) + 1
        remedy = "Take quantiles of draws from `rvs` instead."
        require_at_most(int(np.max(terms)), MAX_TERMS, "terms of one probability", remedy)
        return np.vectorize(self._sum)(terms, *shapes)

    def _sum(self, terms: int, *shapes: float) -> float:
        blocks = (np.arange(k, min(k + _BLOCK, terms)) for k in range(0, terms, _BLOCK))
        return float(sum(self._pmf(block, *shapes).sum() for block in blocks))


class _BetaBinomial(_Summed, type(stats.betabinom)):  # type: ignore[misc]
    """Successes in n trials whose chance is Beta(a, b).

    Args:
        n: The number of trials.
        a: The first shape of the beta distribution.
        b: Its second shape.

    Example:
        >>> print(beta_binomial(10, 1, 3).mean())
        2.5
    """

    def _logpmf(self, x: Array, n: Array, a: Array, b: Array) -> Array:
        return _log_beta_binomial(x, n - x, a, b)


class _BetaNegativeBinomial(_Summed, type(stats.betanbinom)):  # type: ignore[misc]
    """Failures before success number n, which may be fractional, at a Beta(a, b) chance.

    Args:
        n: The number of successes at which to stop.
        a: The first shape of the beta distribution.
        b: Its second shape.

    Example:
        >>> print(beta_negative_binomial(2, 3, 4).mean())
        4.0
    """

    def _argcheck(self, n: Array, a: Array, b: Array) -> Any:
        return (n > 0) & (a > 0) & (b > 0)

    def _logpmf(self, x: Array, n: Array, a: Array, b: Array) -> Array:
        # Of the orderings of n successes and x failures, n / (n + x) end in a success.
        return _log_beta_binomial(n, x, a, b) - np.log1p(x / n)


class _GammaPoisson(stats.rv_discrete):
    """A Poisson count whose mean is Gamma(shape, rate): `nbinom(shape, rate / (rate + 1))`.

    That p rounds towards 1 as exposure builds up, so the rate is kept in its place.

    Args:
        shape: The shape of the gamma distribution.
        rate: Its rate.

    Example:
        >>> print(gamma_poisson(6, 2).mean())
        3.0
    """

    def _logpmf(self, x: Array, shape: Array, rate: Array) -> Array:
        return log_gamma_poisson(np.asarray(x)[..., None], np.ones(1), shape, rate)

    def _pmf(self, x: Array, shape: Array, rate: Array) -> Array:
        return np.exp(self._logpmf(x, shape, rate))

    def _cdf(self, x: Array, shape: Array, rate: Array) -> Array:
        k = np.floor(x) + 1
        p, q = rate / (rate + 1), 1 / (rate + 1)
        return np.where(p < q, betainc(shape, k, p), betaincc(k, shape, q))

    def _sf(self, x: Array, shape: Array, rate: Array) -> Array:
        k = np.floor(x) + 1
        p, q = rate / (rate + 1), 1 / (rate + 1)
        return np.where(p < q, betaincc(shape, k, p), betainc(k, shape, q))

    def _stats(self, shape: Array, rate: Array) -> tuple[Array, ...]:
        mean = shape / rate
        variance = mean * (1 + 1 / rate)
        return mean, variance, (1 + 2 / rate) / np.sqrt(variance), 6 / shape + 1 / variance

    def _rvs(self, shape: Array, rate: Array, size: Any = None, random_state: Any = None) -> Any:
        return random_state.poisson(random_state.gamma(shape, 1 / rate, size))


beta_binomial = _BetaBinomial(name="betabinom")
beta_negative_binomial = _BetaNegativeBinomial(name="betanbinom")
gamma_poisson = _GammaPoisson(name="gamma_poisson")
