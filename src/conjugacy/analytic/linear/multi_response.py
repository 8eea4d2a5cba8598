"""Regression on several responses: the matrix-normal inverse-Wishart prior."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.by_name import ByName, ForColumns
from conjugacy.analytic.linear.base import LinearRegression
from conjugacy.analytic.linear.noise import UnknownNoise
from conjugacy.analytic.linear.prior import StatedPrior
from conjugacy.analytic.linear.summary import triangle
from conjugacy.analytic.regression import FactValues, Options, TableOutline
from conjugacy.analytic.validation import finite_array, positive
from conjugacy.arrays import Array, Seed
from conjugacy.distributions.matrix import InverseWishart, MatrixNormal, MatrixT
from conjugacy.distributions.normal import cholesky, inverse
from conjugacy.distributions.student import MultivariateT
from conjugacy.errors import InputError, keyword

_NOISE_KEYWORDS = ("noise_df=", "noise_scale=")


class MultiResponseRegression(LinearRegression):
    """Σ ~ InvWishart(ν₀, Ψ₀), W | Σ ~ MatrixNormal(M₀, V₀, Σ) and yᵢ ~ N(Wᵀxᵢ, Σ), for which

        V = (V₀⁻¹ + XᵀX)⁻¹    M = V(V₀⁻¹M₀ + XᵀY)    νₙ = ν₀ + N
        Ψₙ = Ψ₀ + (Y − XM)ᵀ(Y − XM) + (M − M₀)ᵀV₀⁻¹(M − M₀)

    Y is N × K and W is D × K. V₀ is given as for `UnknownNoiseRegression`; without it W is flat,
    and each flat row of W takes 1 from νₙ. ν₀ and Ψ₀ are `noise_df` and `noise_scale`; without
    them p(Σ) ∝ |Σ|^(−(K + 1)/2).

    Args:
        prior_mean: M₀: one number, one for each column, or a matrix or frame of columns ×
            responses.
        relative_sd: The prior sd of each coefficient, in noise sds, given as `prior_mean` is. An sd
            of `np.inf` is flat, and so is a column that a dict leaves out.
        relative_precision: 1 over its square, or the matrix V₀⁻¹.
        relative_cov: Its square, or the matrix V₀.
        noise_df: ν₀, the degrees of freedom of the inverse-Wishart prior on Σ.
        noise_scale: Ψ₀, its scale matrix.

    Example:
        >>> X, Y = np.ones((4, 1)), [[1, 10], [2, 14], [4, 11], [5, 13]]
        >>> print(MultiResponseRegression().update(X, Y).mean.round(2))
        [[ 3. 12.]]
    """

    several_responses = True
    has_plug_ins = False
    words = "several responses"
    options = ("relative_sd", "relative_precision", "prior_mean", "noise_df", "noise_scale")
    _spread_keyword = "relative_sd="
    noise: UnknownNoise
    _noise_scale: ByName | None = None  # if it is labelled, until the responses are known

    def __init__(
        self,
        *,
        prior_mean: ForColumns = 0.0,
        relative_sd: ForColumns | None = None,
        relative_precision: ForColumns | None = None,
        relative_cov: ForColumns | None = None,
        noise_df: float | None = None,
        noise_scale: ArrayLike | None = None,
    ) -> None:
        stated = StatedPrior.of(
            prior_mean, "relative", relative_sd, relative_precision, relative_cov
        )
        if noise_scale is not None and (scale := ByName.of(noise_scale, "noise_scale")).is_named:
            noise_scale = scale.square(stated.mean.across or scale.across or scale.names)
            vars(self).update(_noise_scale=scale)
        self._state(stated, _inverse_wishart(noise_df, noise_scale))

    @classmethod
    def from_options(cls, options: Options, table: TableOutline) -> Self:
        """`noise_scale` is the diagonal of Ψ₀."""
        if (diagonal := options.get("noise_scale")) is None:
            return cls(**options)
        size = len(table.responses)
        if np.size(diagonal) not in (1, size):
            raise InputError(f"--noise-scale needs one number, or {size}: one for each response.")
        return cls(**{**options, "noise_scale": np.eye(size) * diagonal})

    def _in_order(self) -> Self:
        prior = super()._in_order()
        if self._noise_scale is None or not self.responses:
            return prior
        noise = _inverse_wishart(self.noise.df, self._noise_scale.square(self.responses))
        return prior._with(noise=noise, _noise_scale=None, _solution=None)

    def _noise_facts(self) -> FactValues:
        sds = np.sqrt(np.diag(self.noise_scale) / self.noise_df).tolist()
        names = self.responses or [f"y{place}" for place in range(len(sds))]
        return {f"noise sd of {name}": sd for name, sd in zip(names, sds, strict=True)}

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
    def hyperparameters(self) -> dict[str, Array | float | str | None]:
        """The current values, for display: correlations between coefficients are left out."""
        noise: dict[str, Array | float] = {
            "noise_df": self.noise_df,
            "noise_scale": self.noise_scale,
        }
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
        rows = MultivariateT.from_root(parts.location, triangle(inverse(root).T), parts.df, spread)
        return rows.labelled(self._outputs)


def _inverse_wishart(df: float | None, scale: ArrayLike | None) -> UnknownNoise:
    if df is None and scale is None:
        return UnknownNoise(0.0, None, _NOISE_KEYWORDS)
    if df is None or scale is None:
        raise InputError(
            f"Give both {keyword('noise_df')} and {keyword('noise_scale')}, or neither."
        )
    root = cholesky(finite_array(scale, "noise_scale"), "noise_scale")
    if positive(df, "noise_df") <= len(root) - 1:
        raise InputError(
            f"{keyword('noise_df')} must exceed {len(root) - 1} for {len(root)} responses, "
            f"got {df}."
        )
    return UnknownNoise(float(df), root, _NOISE_KEYWORDS)
