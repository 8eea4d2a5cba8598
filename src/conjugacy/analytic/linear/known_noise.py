"""Linear regression with known noise."""

from typing import ClassVar, Self

import numpy as np

from conjugacy.analytic.by_name import ForColumns
from conjugacy.analytic.linear.base import LinearRegression
from conjugacy.analytic.linear.noise import KnownNoise
from conjugacy.analytic.linear.prior import StatedPrior
from conjugacy.analytic.regression import Options, TableOutline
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

    Args:
        noise_sd: σ, the sd of the noise.
        noise_precision: β = 1/σ², in place of `noise_sd`.
        prior_mean: m₀: one number, one for each column, or a dict or Series by name.
        prior_sd: The prior sd of each coefficient, given as `prior_mean` is. A column that a dict
            leaves out is flat, unless the dict has a value under the key `...`.
        prior_precision: λ = 1/sd², or the matrix Σ₀⁻¹.
        prior_cov: sd², or the matrix Σ₀.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> post = KnownNoiseRegression(noise_sd=0.5, prior_sd=2).update(X, y)
        >>> print(post.mean.round(2), post.sd.round(2))
        [1.08 1.94] [0.41 0.22]
    """

    words = "known noise"
    implied_by: ClassVar[tuple[str, ...]] = (
        "noise_sd",
        "noise_precision",
        "prior_sd",
        "prior_precision",
    )
    options: ClassVar[tuple[str, ...]] = (*implied_by, "prior_mean")
    _spread_keyword = "prior_sd="

    def __init__(
        self,
        *,
        noise_sd: float | None = None,
        noise_precision: float | None = None,
        prior_mean: ForColumns = 0.0,
        prior_sd: ForColumns | None = None,
        prior_precision: ForColumns | None = None,
        prior_cov: ForColumns | None = None,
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
        stated = StatedPrior.of(prior_mean, "prior", prior_sd, prior_precision, prior_cov)
        self._state(stated, KnownNoise(sd))

    @classmethod
    def from_options(cls, options: Options, table: TableOutline) -> Self:
        advice = "To leave it unknown, give --relative-sd in place of --prior-sd."
        noise = {"noise_sd": table.noise_sd(options, advice), "noise_precision": None}
        return cls(**{**options, **noise})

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
    def hyperparameters(self) -> dict[str, Array | float | str | None]:
        """The current values, for display: correlations between coefficients are left out."""
        return {"noise_sd": self.noise_sd} | self._mean_and_sd("prior_sd")

    @property
    def coefficients(self) -> MultivariateNormal:
        return MultivariateNormal.from_root(self.map, self.solution.root).labelled(self._inputs)
