"""Linear regression with unknown noise: the Normal-Inverse-Gamma prior and its improper limits."""

from typing import ClassVar

import numpy as np

from conjugacy.analytic.by_name import ForColumns
from conjugacy.analytic.linear.base import LinearRegression
from conjugacy.analytic.linear.noise import UnknownNoise
from conjugacy.analytic.linear.prior import StatedPrior
from conjugacy.analytic.validation import positive
from conjugacy.arrays import Array
from conjugacy.distributions.frozen import Frozen
from conjugacy.distributions.normal import MultivariateNormal
from conjugacy.distributions.student import MultivariateT
from conjugacy.errors import InputError, keyword

_NOISE_KEYWORDS = ("noise_shape=", "noise_scale=")


class UnknownNoiseRegression(LinearRegression):
    """σ² ~ InvGamma(a₀, b₀), w | σ² ~ N(m₀, σ²V₀) and yᵢ ~ N(xᵢᵀw, σ²), for which

        V = (V₀⁻¹ + XᵀX)⁻¹    μ = V(V₀⁻¹m₀ + Xᵀy)    aₙ = a₀ + N/2
        bₙ = b₀ + (‖y − Xμ‖² + (μ − m₀)ᵀV₀⁻¹(μ − m₀)) / 2

    V₀ is `relative_cov`, or is given by `relative_sd` or `relative_precision`: relative, because
    the prior scales with σ. Without one, w is flat; each flat coefficient takes ½ from aₙ.
    a₀ and b₀ are `noise_shape` and `noise_scale`. Without them p(σ²) ∝ 1/σ², or p(σ) ∝ 1 with
    `flat_on_sd`. With no arguments this is the reference prior, whose answer is free of units.

    Args:
        prior_mean: m₀: one number, one for each column, or a dict or Series by name.
        relative_sd: The prior sd of each coefficient, in noise sds, given as `prior_mean` is. An sd
            of `np.inf` is flat, and so is a column that a dict leaves out.
        relative_precision: 1 over its square, or the matrix V₀⁻¹.
        relative_cov: Its square, or the matrix V₀.
        noise_shape: a₀, the shape of the inverse-gamma prior on σ².
        noise_scale: b₀, its scale.
        flat_on_sd: Whether the improper prior is flat on σ, in place of 1/σ².

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> post = UnknownNoiseRegression().update(X, y)
        >>> print(post.mean.round(2), post.df)
        [1.09 1.94] 2.0
    """

    words = "unknown noise"
    options: ClassVar[tuple[str, ...]] = (
        "relative_sd",
        "relative_precision",
        "noise_shape",
        "noise_scale",
        "prior_mean",
        "flat_on_sd",
    )
    _spread_keyword = "relative_sd="
    noise: UnknownNoise

    def __init__(
        self,
        *,
        prior_mean: ForColumns = 0.0,
        relative_sd: ForColumns | None = None,
        relative_precision: ForColumns | None = None,
        relative_cov: ForColumns | None = None,
        noise_shape: float | None = None,
        noise_scale: float | None = None,
        flat_on_sd: bool = False,
    ) -> None:
        stated = StatedPrior.of(
            prior_mean, "relative", relative_sd, relative_precision, relative_cov
        )
        self._state(stated, _inverse_gamma(noise_shape, noise_scale, flat_on_sd))

    @property
    def noise_shape(self) -> float:
        """aₙ."""
        return (self.df if self.rows else self.noise.df) / 2

    @property
    def noise_scale(self) -> float:
        """bₙ."""
        residual = self.solution.residual if self.rows else np.zeros((1, 1))
        return float(self.noise.scale_root(residual)[0, 0] ** 2 / 2)

    @property
    def noise_sd(self) -> float:
        """√(bₙ/aₙ), a point estimate of σ. Under the reference prior it is the usual s."""
        return float(np.sqrt(self._t_shape()[0, 0]))

    @property
    def noise_variance(self) -> Frozen:
        """The marginal distribution of σ², as a frozen SciPy inverse gamma."""
        from scipy import stats

        if not (self.rows or self.noise.is_proper):
            raise InputError("The prior on the noise is improper. Call update(X, y) first.")
        return stats.invgamma(self.noise_shape, scale=self.noise_scale)

    @property
    def relative_cov(self) -> Array:
        """V: the covariance of w given σ², divided by σ²."""
        return self.solution.matrix()

    @property
    def hyperparameters(self) -> dict[str, Array | float | str | None]:
        """The current values, for display: correlations between coefficients are left out."""
        noise = {"noise_shape": self.noise_shape, "noise_scale": self.noise_scale}
        return self._mean_and_sd("relative_sd") | noise

    @property
    def coefficients(self) -> MultivariateT:
        student = MultivariateT.from_root(self.map, self.solution.root, self.df, self.noise_sd)
        return student.labelled(self._inputs)

    def given_noise(self, s2: Array | float) -> MultivariateNormal:
        """The distribution of w given the noise variance: N(μ, σ²V)."""
        normal = MultivariateNormal.from_root(self.map, self.solution.root, np.sqrt(s2))
        return normal.labelled(self._inputs)


def _inverse_gamma(shape: float | None, scale: float | None, flat_on_sd: bool) -> UnknownNoise:
    if shape is None and scale is None:
        # p(σ) ∝ 1 is p(σ²) ∝ (σ²)^(−½): a shape of −½.
        return UnknownNoise(-1.0 if flat_on_sd else 0.0, None, _NOISE_KEYWORDS)
    if shape is None or scale is None or flat_on_sd:
        raise InputError(
            f"Give both {keyword('noise_shape')} and {keyword('noise_scale')}, or "
            f"{keyword('flat_on_sd')}, or none of them."
        )
    root = np.sqrt([[2 * positive(scale, "noise_scale")]])
    return UnknownNoise(2 * positive(shape, "noise_shape"), root, _NOISE_KEYWORDS)
