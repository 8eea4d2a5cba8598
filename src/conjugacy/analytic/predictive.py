"""The posterior predictive, with its two sources of variance kept apart."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from conjugacy.arrays import Array
from conjugacy.distributions.frozen import Frozen
from conjugacy.distributions.student import t_variance_factor
from conjugacy.errors import InputError

_HIGHEST_LEVERAGE = 1 - 1e-6


@dataclass(frozen=True, eq=False)
class PredictiveParts:
    """One t for each new row, a normal if `df` is infinite, whose squared scale has two parts.

    Attributes:
        location: The centre of each row's predictive, μᵀx*.
        noise_part: The noise's part of the squared scale: σ², when the noise is known.
        parameter_part: The coefficients' part: x*ᵀΣx*, when the noise is known.
        df: The degrees of freedom of the t.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> parts = KnownNoiseRegression(noise_sd=0.5).update(X, y).predictive_parts([[1, 4]])
        >>> print(parts.noise_variance, parts.parameter_variance.round(3))
        [0.25] [0.375]
    """

    location: Array
    noise_part: Array
    parameter_part: Array
    df: float

    @property
    def mean(self) -> Array:
        return t_mean(self.location, self.df)

    @property
    def noise_variance(self) -> Array:
        return t_variance(self.noise_part, self.df)

    @property
    def parameter_variance(self) -> Array:
        return t_variance(self.parameter_part, self.df)

    @property
    def variance(self) -> Array:
        return t_variance(self.noise_part + self.parameter_part, self.df)

    @property
    def sd(self) -> Array:
        return np.sqrt(self.variance)

    @property
    def scale(self) -> Array:
        return np.sqrt(self.noise_part + self.parameter_part)

    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        """The central interval of each row."""
        return t_interval(self.location, self.scale, self.df, level)

    def columns(self, level: float = 0.95) -> dict[str, Array]:
        """Each row's mean, sd and interval, the sd of each part, and the mean's interval."""
        lower, upper = self.interval(level)
        parts = {"noise_sd": self.noise_variance, "parameter_sd": self.parameter_variance}
        sds = {name: np.sqrt(variance) for name, variance in parts.items()}
        ends = t_interval(self.location, np.sqrt(self.parameter_part), self.df, level)
        line = dict(zip(("mean_lower", "mean_upper"), ends, strict=True))
        return {"mean": self.mean, "sd": self.sd, "lower": lower, "upper": upper} | sds | line

    def leaving_out(self, y: Array) -> "PredictiveParts":
        """If these are rows already seen, with responses y: each one's predictive given the rest.

        With leverage h = parameter_part / noise_part, the residual e becomes e / (1 − h) and the
        squared scale becomes noise_part / (1 − h). If the noise is unknown, the row's share of its
        sum of squares goes too: a factor (ν − r²) / (ν − 1), where r² = e² / (noise_part (1 − h)).
        NaN for a row on which its own fit rests so wholly that 1 − h has no digits.
        """
        leverage = self.parameter_part / self.noise_part
        kept = np.where((leverage < _HIGHEST_LEVERAGE) & (self.df > 1), 1 - leverage, np.nan)
        residual, noise = y - self.location, self.noise_part
        if 1 < self.df < np.inf:
            left = np.maximum(self.df - residual**2 / (noise * kept), np.finfo(float).eps * self.df)
            noise = noise * left / (self.df - 1)
        return PredictiveParts(y - residual / kept, noise, noise * leverage / kept, self.df - 1)

    def distribution(self) -> Frozen:
        """The rows' marginals, as one frozen SciPy distribution."""
        from scipy import stats

        if np.isinf(self.df):
            return stats.norm(self.location, self.scale)
        return stats.t(self.df, self.location, self.scale)


def t_mean(location: Array, df: float) -> Array:
    return location if df > 1 else np.full_like(location, np.nan)


def t_variance(squared_scale: Array, df: float) -> Array:
    with np.errstate(invalid="ignore"):
        return squared_scale * t_variance_factor(df)


def t_interval(location: Array, scale: Array, df: float, level: float) -> tuple[Array, Array]:
    if not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, as in 0.95, got {level}.")
    reach = -special.stdtrit(df, (1 - level) / 2) * scale
    return location - reach, location + reach


def t_positive(location: Array, scale: Array, df: float) -> Array:
    """P(x > 0). With no scale, x is its location."""
    with np.errstate(all="ignore"):
        return np.where(scale > 0, special.stdtr(df, location / scale), location > 0)


def plug_in(location: Array, noise_sd: Array | float) -> Frozen:
    """N(wᵀx*, σ²) for a point estimate of w: a predictive with no parameter part."""
    from scipy import stats

    return stats.norm(location, np.broadcast_to(noise_sd, location.shape))
