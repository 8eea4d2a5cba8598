"""The mean of normal data, with the variance known or unknown."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugacy import distributions
from conjugacy.analytic.closed_form import ClosedForm
from conjugacy.analytic.observations import centre, positives, scalars
from conjugacy.analytic.validation import finite, positive
from conjugacy.arrays import Array
from conjugacy.distributions.frozen import Frozen, FrozenJoint
from conjugacy.distributions.saddlepoint import log_gamma_expectation
from conjugacy.errors import InputError


def pool(y: Array, mean: float, count: float) -> tuple[float, float]:
    """Merge at least one row with a prior mean m that is worth κ = `count` rows.

    Gives mₙ = (κm + nȳ) / (κ + n), and the scatter Σ(yᵢ − ȳ)² + κn / (κ + n) · (ȳ − m)².
    """
    n = len(y)
    average, gap, residuals = centre(y, mean)
    scatter = (residuals**2).sum() + count * n / (count + n) * gap**2
    return float((count * mean + n * average) / (count + n)), float(scatter)


class NormalKnownVariance(ClosedForm):
    """y ~ Normal(μ, noise_sd), with μ ~ Normal(mean, sd).

    Args:
        mean: The prior mean of μ.
        sd: The prior sd of μ.
        noise_sd: The sd of y about μ.

    Example:
        >>> prior = NormalKnownVariance(mean=0, sd=1, noise_sd=1)
        >>> post = prior.update([1, 2, 5])
        >>> print(post)
        NormalKnownVariance(mean=2.0, sd=0.5, noise_sd=1.0)
    """

    mean: float
    sd: float
    noise_sd: float

    def __post_init__(self) -> None:
        self._check(finite, "mean")
        self._check(positive, "sd", "noise_sd")

    def update(self, y: ArrayLike) -> Self:
        """The prior is worth κ = σ² / sd² rows, and the posterior variance is σ² / (κ + n)."""
        y = scalars(y)
        n, sigma = len(y), self.noise_sd
        if not n:
            return self
        count = (sigma / self.sd) ** 2
        mean, scatter = pool(y, self.mean, count)
        deviance = n * np.log(2 * np.pi * sigma**2) + np.log1p(n / count) + scatter / sigma**2
        return self._posterior(-deviance / 2, mean=mean, sd=sigma / np.sqrt(count + n))

    def distribution(self) -> Frozen:
        """The distribution of μ."""
        from scipy import stats

        return stats.norm(self.mean, self.sd)

    def predictive(self) -> Frozen:
        """Normal(mean, √(sd² + σ²))."""
        from scipy import stats

        return stats.norm(self.mean, np.hypot(self.sd, self.noise_sd))


class NormalUnknownVariance(ClosedForm):
    """y ~ Normal(μ, σ²), with σ² ~ InverseGamma(shape, scale) and μ | σ² ~ Normal(mean, σ²/count).

    `count`, often written κ, is the number of rows that the prior mean is worth.

    Args:
        mean: The prior mean of μ.
        count: The number of rows that the prior mean is worth.
        shape: The shape of the inverse-gamma prior on σ².
        scale: The scale of that prior.

    Example:
        >>> prior = NormalUnknownVariance(mean=0, count=1, shape=2, scale=1)
        >>> post = prior.update([1, 2, 5])
        >>> print(post)
        NormalUnknownVariance(mean=2.0, count=4.0, shape=3.5, scale=8.0)
    """

    mean: float
    count: float
    shape: float
    scale: float

    def __post_init__(self) -> None:
        self._check(finite, "mean")
        self._check(positive, "count", "shape", "scale")

    @classmethod
    def reference(cls) -> Self:
        """The improper prior p(μ, σ²) ∝ 1/σ², under which the log evidence is NaN."""
        prior = object.__new__(cls)
        prior._set(mean=0.0, count=0.0, shape=-0.5, scale=0.0, log_evidence=np.nan)
        return prior

    @property
    def is_proper(self) -> bool:
        """False for the reference prior, until it has seen two different values."""
        return self.scale > 0

    def update(self, y: ArrayLike) -> Self:
        """κₙ = κ + n, aₙ = a + n/2 and bₙ = b + scatter/2."""
        return self._after(scalars(y))

    def _after(self, y: Array, log_jacobian: float = 0.0) -> Self:
        n = len(y)
        if not n:
            return self
        mean, scatter = pool(y, self.mean, self.count)
        log_evidence = np.nan
        if self.is_proper:
            log_evidence = log_gamma_expectation(self.shape, self.scale, n / 2, scatter / 2)
            log_evidence += log_jacobian - (n * np.log(2 * np.pi) + np.log1p(n / self.count)) / 2
        return self._posterior(
            log_evidence,
            mean=mean,
            count=self.count + n,
            shape=self.shape + n / 2,
            scale=self.scale + scatter / 2,
        )

    def distribution(self) -> FrozenJoint:
        """The joint distribution of μ and σ²."""
        return self._stats().normal_inverse_gamma(self.mean, self.count, self.shape, self.scale)

    def variance_distribution(self) -> Frozen:
        """The marginal of σ²."""
        return self._stats().invgamma(self.shape, scale=self.scale)

    def mean_distribution(self) -> Frozen:
        """The marginal of μ: Student's t, with 2a degrees of freedom and scale √(b / aκ)."""
        t = self._stats().t
        return t(2 * self.shape, self.mean, np.sqrt(self.scale / (self.shape * self.count)))

    def mean_given(self, s2: float) -> Frozen:
        """The distribution of μ, given the variance σ² = `s2`."""
        return self._stats().norm(self.mean, np.sqrt(s2 / self.count))

    def predictive(self) -> Frozen:
        """Student's t, with 2a degrees of freedom and scale √(b(1 + 1/κ) / a)."""
        t = self._stats().t
        return t(2 * self.shape, self.mean, np.sqrt(self.scale * (1 + 1 / self.count) / self.shape))

    def _stats(self) -> Any:
        """`scipy.stats`, once there is a distribution to build."""
        from scipy import stats

        if not self.is_proper:
            raise InputError(
                "The reference prior gives no distribution until it has seen two different "
                "values. Add data, or give mean, count, shape and scale."
            )
        return stats


class LogNormal(NormalUnknownVariance):
    """log y ~ Normal(μ, σ²), with the prior of `NormalUnknownVariance` on μ and σ².

    Args:
        mean: The prior mean of μ.
        count: The number of rows that the prior mean is worth.
        shape: The shape of the inverse-gamma prior on σ².
        scale: The scale of that prior.

    Example:
        >>> prior = LogNormal(mean=0, count=1, shape=2, scale=1)
        >>> post = prior.update([1, 2, 5])
        >>> print(post.count, round(post.mean, 3))
        4.0 0.576
    """

    def update(self, y: ArrayLike) -> Self:
        """The normal update on log y. The evidence is the density of y itself."""
        log_y = np.log(positives(y))
        return self._after(log_y, -log_y.sum())

    def predictive(self) -> Frozen:
        """The log-t distribution of a new value. It has no mean."""
        df, location, scale = super().predictive().args
        return distributions.log_t(df, scale, scale=np.exp(location))
