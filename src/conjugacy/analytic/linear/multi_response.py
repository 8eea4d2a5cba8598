"""Regression on several responses: the matrix-normal inverse-Wishart prior."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.linear.base import LinearRegression
from conjugacy.analytic.linear.noise import UnknownNoise
from conjugacy.analytic.linear.prior import gaussian_prior
from conjugacy.analytic.linear.summary import triangle
from conjugacy.analytic.validation import finite_array, positive
from conjugacy.arrays import Array, Seed
from conjugacy.distributions.matrix import InverseWishart, MatrixNormal, MatrixT
from conjugacy.distributions.normal import cholesky, inverse
from conjugacy.distributions.student import MultivariateT
from conjugacy.errors import InputError

REMEDY = "give the noise a proper prior with noise_df= and noise_scale="


class MultiResponseRegression(LinearRegression):
    """Σ ~ InvWishart(ν₀, Ψ₀), W | Σ ~ MatrixNormal(M₀, V₀, Σ) and yᵢ ~ N(Wᵀxᵢ, Σ), for which

        V = (V₀⁻¹ + XᵀX)⁻¹    M = V(V₀⁻¹M₀ + XᵀY)    νₙ = ν₀ + N
        Ψₙ = Ψ₀ + (Y − XM)ᵀ(Y − XM) + (M − M₀)ᵀV₀⁻¹(M − M₀)

    Y is N × K and W is D × K. V₀ is given as for `UnknownNoiseRegression`; without it W is flat,
    and each flat row of W takes 1 from νₙ. ν₀ and Ψ₀ are `noise_df` and `noise_scale`; without
    them p(Σ) ∝ |Σ|^(−(K + 1)/2).
    """

    several_responses = True
    _prior_remedy = "give a proper prior with relative_sd="
    noise: UnknownNoise

    def __init__(
        self,
        *,
        prior_mean: ArrayLike = 0.0,
        relative_sd: ArrayLike | None = None,
        relative_precision: ArrayLike | None = None,
        relative_cov: ArrayLike | None = None,
        noise_df: float | None = None,
        noise_scale: ArrayLike | None = None,
    ) -> None:
        prior = gaussian_prior(
            prior_mean, "relative", relative_sd, relative_precision, relative_cov
        )
        vars(self).update(prior=prior, noise=_inverse_wishart(noise_df, noise_scale))

    @property
    def noise_df(self) -> float:
        """νₙ."""
        return self.noise.df + (self.rows - self._flat if self.rows else 0)

    @property
    def noise_scale(self) -> Array:
        """Ψₙ."""
        return self.noise_cov.scale if self.rows or self.noise.is_proper else np.zeros(())

    @property
    def noise_cov(self) -> InverseWishart:
        """The marginal distribution of Σ."""
        root = self.noise.scale_root(self.solution.residual) if self.rows else self.noise.root
        if root is None:
            raise InputError("The prior on the noise is improper. Call update(X, Y) first.")
        return InverseWishart(self.noise_df, root)

    @property
    def relative_cov(self) -> Array:
        """V."""
        return self.solution.matrix()

    @property
    def hyperparameters(self) -> dict[str, Any]:
        """The current values, for display: correlations between coefficients are left out."""
        noise = {"noise_df": self.noise_df, "noise_scale": self.noise_scale}
        return self._mean_and_sd("relative_sd") | noise

    @property
    def coefficients(self) -> MatrixT:
        return MatrixT(self.map, self.solution.root, self.noise_cov.root, self.df)

    def given_noise(self, noise_cov: ArrayLike) -> MatrixNormal:
        """The distribution of W given Σ."""
        return MatrixNormal(self.map, self.solution.root, noise_cov)

    def draw(self, size: int, seed: Seed = None) -> Array:
        return self.coefficients.rvs(size, seed)

    def predictive(self, X_new: ArrayLike, *, weights: ArrayLike | None = None) -> MultivariateT:
        """One t of K responses for each new row: its `logpdf` maps (rows, K) to (rows,)."""
        parts, root = self.predictive_parts(X_new, weights=weights), self.noise_cov.root
        spread = parts.scale[:, 0] / root[0, 0]
        return MultivariateT.from_root(parts.location, triangle(inverse(root).T), parts.df, spread)


def _inverse_wishart(df: float | None, scale: ArrayLike | None) -> UnknownNoise:
    if df is None and scale is None:
        return UnknownNoise(0.0, None, REMEDY)
    if df is None or scale is None:
        raise InputError("Give both noise_df and noise_scale, or neither.")
    root = cholesky(finite_array(scale, "noise_scale"), "noise_scale")
    if positive(df, "noise_df") <= len(root) - 1:
        raise InputError(
            f"noise_df must exceed {len(root) - 1} for {len(root)} responses, got {df}."
        )
    return UnknownNoise(float(df), root, REMEDY)
