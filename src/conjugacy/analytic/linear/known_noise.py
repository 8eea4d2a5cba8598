"""Linear regression with known noise."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.linear.base import LinearRegression
from conjugacy.analytic.linear.noise import KnownNoise
from conjugacy.analytic.linear.prior import gaussian_prior
from conjugacy.analytic.validation import positive
from conjugacy.arrays import Array
from conjugacy.distributions.normal import MultivariateNormal
from conjugacy.errors import InputError


class KnownNoiseRegression(LinearRegression):
    """w ~ N(m₀, Σ₀) and yᵢ ~ N(xᵢᵀw, 1/β), for which w | y ~ N(μ, Σ):

        Σ = (Σ₀⁻¹ + βXᵀX)⁻¹    μ = Σ(Σ₀⁻¹m₀ + βXᵀy)    y* ~ N(μᵀx*, 1/β + x*ᵀΣx*)

    Give the noise as `noise_sd` (σ_ε) or `noise_precision` (β), and the prior as `prior_sd`
    (σ_w), `prior_precision` (λ) or `prior_cov`: a number, one per coefficient or, for the last
    two, a matrix. An infinite sd, or no spread at all, is a flat prior.
    """

    _prior_remedy = "give a proper prior with prior_sd="

    def __init__(
        self,
        *,
        noise_sd: float | None = None,
        noise_precision: float | None = None,
        prior_mean: ArrayLike = 0.0,
        prior_sd: ArrayLike | None = None,
        prior_precision: ArrayLike | None = None,
        prior_cov: ArrayLike | None = None,
    ) -> None:
        if noise_sd is not None and noise_precision is None:
            sd = positive(noise_sd, "noise_sd")
        elif noise_precision is not None and noise_sd is None:
            sd = positive(noise_precision, "noise_precision") ** -0.5
        else:
            raise InputError(
                "Give exactly one of noise_sd and noise_precision. "
                "If the noise is not known, use UnknownNoiseRegression."
            )
        prior = gaussian_prior(prior_mean, "prior", prior_sd, prior_precision, prior_cov)
        vars(self).update(prior=prior, noise=KnownNoise(sd))

    @property
    def noise_sd(self) -> float:
        return self.noise.unit

    @property
    def noise_precision(self) -> float:
        return self.noise.unit**-2

    @property
    def precision(self) -> Array:
        """Σ⁻¹."""
        return np.dot(self.solution.root.T, self.solution.root)

    @property
    def hyperparameters(self) -> dict[str, Any]:
        """The current values, for display: correlations between coefficients are left out."""
        try:
            return {"noise_sd": self.noise_sd} | self._mean_and_sd("prior_sd")
        except InputError:  # a prior that is tuned to the rows has none before it sees them
            return {}

    @property
    def coefficients(self) -> MultivariateNormal:
        return MultivariateNormal.from_root(self.map, self.solution.root)
