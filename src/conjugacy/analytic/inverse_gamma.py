"""An inverse-gamma prior on a spread θ, for likelihoods of the form c · θ⁻ˢ exp(−t / θ)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from conjugacy import distributions
from conjugacy.analytic.closed_form import ClosedForm
from conjugacy.analytic.observations import positives, scalars
from conjugacy.analytic.validation import finite, positive
from conjugacy.distributions.frozen import Frozen
from conjugacy.distributions.saddlepoint import log_gamma_expectation


class InverseGammaPrior(ClosedForm):
    """θ ~ InverseGamma(shape, scale), whose mean is scale / (shape − 1)."""

    shape: float
    scale: float

    def __post_init__(self) -> None:
        self._check(finite, *self.hyperparameters)
        self._check(positive, "shape", "scale")

    def distribution(self) -> Frozen:
        """The distribution of θ."""
        from scipy import stats

        return stats.invgamma(self.shape, scale=self.scale)

    def _after(self, s: float, t: float, log_constant: float) -> Self:
        """aₙ = a + s and bₙ = b + t. The evidence is the gamma prior's, as 1/θ ~ Gamma(a, b)."""
        log_evidence = log_constant + log_gamma_expectation(self.shape, self.scale, s, t)
        return self._posterior(log_evidence, shape=self.shape + s, scale=self.scale + t)


class InverseGammaNormal(InverseGammaPrior):
    """y ~ Normal(known_mean, variance θ), with θ ~ InverseGamma(shape, scale).

    Args:
        shape: The shape of the inverse-gamma prior.
        scale: The scale of that prior, whose mean is scale / (shape − 1).
        known_mean: The mean of y.

    Example:
        >>> prior = InverseGammaNormal(shape=2, scale=1, known_mean=0)
        >>> post = prior.update([1, -3])
        >>> print(post)
        InverseGammaNormal(shape=3.0, scale=6.0, known_mean=0.0)
    """

    known_mean: float

    def update(self, y: ArrayLike) -> Self:
        """aₙ = a + n/2 and bₙ = b + Σ(yᵢ − μ)²/2."""
        r = scalars(y) - self.known_mean
        return self._after(len(r) / 2, (r**2).sum() / 2, -len(r) / 2 * np.log(2 * np.pi))

    def predictive(self) -> Frozen:
        """Student's t, with 2a degrees of freedom and scale √(b/a)."""
        from scipy import stats

        return stats.t(2 * self.shape, self.known_mean, np.sqrt(self.scale / self.shape))


class InverseGammaWeibull(InverseGammaPrior):
    """y ~ Weibull(known_shape k, scale λ), with θ = λᵏ ~ InverseGamma(shape, scale).

    Args:
        shape: The shape of the inverse-gamma prior.
        scale: The scale of that prior, whose mean is scale / (shape − 1).
        known_shape: The shape of the likelihood.

    Example:
        >>> prior = InverseGammaWeibull(shape=2, scale=1, known_shape=2)
        >>> post = prior.update([1, 3])
        >>> print(post)
        InverseGammaWeibull(shape=4.0, scale=11.0, known_shape=2.0)
    """

    known_shape: float

    def __post_init__(self) -> None:
        self._check(positive, "shape", "scale", "known_shape")

    def update(self, y: ArrayLike) -> Self:
        """aₙ = a + n and bₙ = b + Σyᵢᵏ."""
        y, k = positives(y), self.known_shape
        return self._after(len(y), (y**k).sum(), (np.log(k) + (k - 1) * np.log(y)).sum())

    def predictive(self) -> Frozen:
        """The Burr XII distribution of a new value."""
        from scipy import stats

        k = self.known_shape
        return stats.burr12(k, self.shape, scale=self.scale ** (1 / k))


class InverseGammaLaplace(InverseGammaPrior):
    """y ~ Laplace(location, scale θ), with θ ~ InverseGamma(shape, scale).

    Args:
        shape: The shape of the inverse-gamma prior.
        scale: The scale of that prior, whose mean is scale / (shape − 1).
        location: The centre of y.

    Example:
        >>> prior = InverseGammaLaplace(shape=2, scale=1, location=0)
        >>> post = prior.update([1, -3])
        >>> print(post)
        InverseGammaLaplace(shape=4.0, scale=5.0, location=0.0)
    """

    location: float

    def update(self, y: ArrayLike) -> Self:
        """aₙ = a + n and bₙ = b + Σ|yᵢ − μ|."""
        r = scalars(y) - self.location
        return self._after(len(r), np.abs(r).sum(), -len(r) * np.log(2))

    def predictive(self) -> Frozen:
        """A Lomax distribution on each side of the location."""
        return distributions.double_lomax(self.shape, loc=self.location, scale=self.scale)


class InverseGammaRayleigh(InverseGammaPrior):
    """y ~ Rayleigh(σ), with θ = σ² ~ InverseGamma(shape, scale).

    Args:
        shape: The shape of the inverse-gamma prior.
        scale: The scale of that prior, whose mean is scale / (shape − 1).

    Example:
        >>> prior = InverseGammaRayleigh(shape=2, scale=1)
        >>> post = prior.update([1, 3])
        >>> print(post)
        InverseGammaRayleigh(shape=4.0, scale=6.0)
    """

    def update(self, y: ArrayLike) -> Self:
        """aₙ = a + n and bₙ = b + Σyᵢ²/2."""
        weibull = self._weibull().update(y)
        return self._posterior(weibull.log_evidence, shape=weibull.shape, scale=weibull.scale / 2)

    def predictive(self) -> Frozen:
        """The Burr XII distribution of a new value."""
        return self._weibull().predictive()

    def _weibull(self) -> InverseGammaWeibull:
        """A Rayleigh is a Weibull with k = 2 and λ² = 2σ²."""
        return InverseGammaWeibull(shape=self.shape, scale=2 * self.scale, known_shape=2)
