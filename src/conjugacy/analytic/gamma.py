"""A gamma prior, θ ~ Gamma(shape, rate), for likelihoods of the form c · θˢ exp(−θt)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from conjugacy import distributions
from conjugacy.analytic.closed_form import ClosedForm
from conjugacy.analytic.observations import (
    labels,
    non_negatives,
    per_row,
    positives,
    scalars,
    whole,
)
from conjugacy.analytic.validation import positive, positive_array, require_each
from conjugacy.arrays import Array
from conjugacy.distributions.frozen import Frozen
from conjugacy.distributions.saddlepoint import log_gamma_expectation, log_gamma_poisson


class GammaPrior(ClosedForm):
    """θ ~ Gamma(shape, rate), whose mean is shape / rate."""

    shape: float
    rate: float

    def __post_init__(self) -> None:
        self._check(positive, *self.hyperparameters)

    def distribution(self) -> Frozen:
        """The distribution of θ."""
        from scipy import stats

        return stats.gamma(self.shape, scale=1 / self.rate)

    def _after_counts(self, s: Array, t: Array, log_constant: float = 0.0) -> Self:
        """aₙ = a + Σsᵢ and bₙ = b + Σtᵢ, for a likelihood c · Π Poisson(sᵢ | θtᵢ)."""
        log_evidence = log_constant + log_gamma_poisson(s, t, self.shape, self.rate)
        return self._posterior(log_evidence, shape=self.shape + s.sum(), rate=self.rate + t.sum())

    def _after_waits(self, s: float, t: float, log_constant: float = 0.0) -> Self:
        """aₙ = a + s and bₙ = b + t, for s events in a time t: a likelihood c · θˢ exp(−θt)."""
        log_evidence = log_constant + log_gamma_expectation(self.shape, self.rate, s, t)
        return self._posterior(log_evidence, shape=self.shape + s, rate=self.rate + t)


class GammaPoisson(GammaPrior):
    """y ~ Poisson(θ · exposure), with θ ~ Gamma(shape, rate).

    Args:
        shape: The shape of the gamma prior.
        rate: The rate of the gamma prior, whose mean is shape / rate.

    Example:
        >>> prior = GammaPoisson(shape=3, rate=5)
        >>> post = prior.update([3, 1], exposure=[2, 0.5])
        >>> print(post)
        GammaPoisson(shape=7.0, rate=7.5)
    """

    def update(self, y: ArrayLike, exposure: ArrayLike = 1.0) -> Self:
        """The posterior after counts `y`, over `exposure` (one number, or one a row)."""
        y = whole(scalars(y), "y", remedy="For a rate, give the count and its exposure.")
        return self._after_counts(y, per_row(positive_array(exposure, "exposure"), "exposure", y))

    def predictive(self, exposure: ArrayLike = 1.0) -> Frozen:
        """The negative binomial count over a new `exposure`."""
        exposure = positive_array(exposure, "exposure")
        return distributions.gamma_poisson(self.shape, self.rate / exposure)


class GammaExponential(GammaPrior):
    """Waits y ~ Exponential(rate θ), with θ ~ Gamma(shape, rate).

    Args:
        shape: The shape of the gamma prior.
        rate: The rate of the gamma prior, whose mean is shape / rate.

    Example:
        >>> prior = GammaExponential(shape=2, rate=1)
        >>> post = prior.update([1.5, 4], censored=[False, True])
        >>> print(post)
        GammaExponential(shape=3.0, rate=6.5)
    """

    def update(self, y: ArrayLike, censored: ArrayLike = False) -> Self:
        """The posterior after waits `y`. A `censored` wait was still going on at that time."""
        y = non_negatives(y)
        events = 1 - per_row(labels(censored, "censored", 2), "censored", y)
        return self._after_waits(events.sum(), y.sum())

    def predictive(self) -> Frozen:
        """The Lomax distribution of a new wait, followed to its end."""
        from scipy import stats

        return stats.lomax(self.shape, scale=self.rate)


class GammaGamma(GammaPrior):
    """y ~ Gamma(known_shape, rate θ), with θ ~ Gamma(shape, rate).

    Args:
        shape: The shape of the gamma prior.
        rate: The rate of the gamma prior, whose mean is shape / rate.
        known_shape: The shape of the likelihood.

    Example:
        >>> prior = GammaGamma(shape=2, rate=1, known_shape=3)
        >>> post = prior.update([0.5, 2])
        >>> print(post)
        GammaGamma(shape=8.0, rate=3.5, known_shape=3.0)
    """

    known_shape: float

    def update(self, y: ArrayLike) -> Self:
        """The posterior after `y`, by Gamma(y | k, θ) = Poisson(k | θy) · k / y."""
        y, k = positives(y), self.known_shape
        return self._after_counts(np.full_like(y, k), y, np.log(k / y).sum())

    def predictive(self) -> Frozen:
        """The beta prime distribution of a new value."""
        from scipy import stats

        return stats.betaprime(self.known_shape, self.shape, scale=self.rate)


class GammaInverseGamma(GammaPrior):
    """y ~ InverseGamma(known_shape, scale θ), with θ ~ Gamma(shape, rate).

    Args:
        shape: The shape of the gamma prior.
        rate: The rate of the gamma prior, whose mean is shape / rate.
        known_shape: The shape of the likelihood.

    Example:
        >>> prior = GammaInverseGamma(shape=2, rate=1, known_shape=3)
        >>> post = prior.update([0.5, 2])
        >>> print(post)
        GammaInverseGamma(shape=8.0, rate=3.5, known_shape=3.0)
    """

    known_shape: float

    def update(self, y: ArrayLike) -> Self:
        """The posterior after `y`, by InverseGamma(y | k, θ) = Poisson(k | θ / y) · k / y."""
        y, k = positives(y), self.known_shape
        return self._after_counts(np.full_like(y, k), 1 / y, np.log(k / y).sum())

    def predictive(self) -> Frozen:
        """The beta prime distribution of a new value."""
        from scipy import stats

        return stats.betaprime(self.shape, self.known_shape, scale=1 / self.rate)


class GammaPareto(GammaPrior):
    """y ~ Pareto(index θ, minimum), with θ ~ Gamma(shape, rate).

    Args:
        shape: The shape of the gamma prior.
        rate: The rate of the gamma prior, whose mean is shape / rate.
        minimum: The least value that y can take.

    Example:
        >>> prior = GammaPareto(shape=2, rate=1, minimum=1)
        >>> post = prior.update([1.5, 4])
        >>> print(post.shape, round(post.rate, 3))
        4.0 2.792
    """

    minimum: float

    def update(self, y: ArrayLike) -> Self:
        """The posterior after `y`, whose log(y / minimum) are exponential waits."""
        y = scalars(y)
        require_each(y >= self.minimum, y, "y", f"be at least the minimum, {self.minimum:.15g}")
        waits = np.log1p((y - self.minimum) / self.minimum)
        return self._after_waits(len(y), waits.sum(), -np.log(y).sum())

    def predictive(self) -> Frozen:
        """The distribution of a new value, whose log(y / minimum) is Lomax. It has no mean."""
        return distributions.log_lomax(self.shape, self.rate, scale=self.minimum)
