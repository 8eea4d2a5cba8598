"""The predictive of an angle: von Mises noise around a von Mises direction."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import i0e, ive

from conjugacy.arrays import Array

_NORMAL_FROM = 1e9  # `ive` gives up beyond this, where a von Mises is normal to 9 digits


def wrap(angle: ArrayLike) -> Array:
    """The same direction in [−π, π]. Angles already there keep every digit."""
    x = np.asarray(angle, dtype=float)
    return x - 2 * np.pi * np.round(x / (2 * np.pi))


def _harmonics(kappa: float, noise_kappa: float) -> tuple[Array, Array]:
    """The orders j that matter, and E cos j(X − μ), to which each von Mises gives Iⱼ(κ) / I₀(κ)."""
    j = np.arange(1.0, 30 + 9 * np.sqrt(min(kappa, noise_kappa)))
    first, second = (
        ive(j, k) / i0e(k) if k < _NORMAL_FROM else np.exp(-(j**2) / (2 * k))
        for k in (kappa, noise_kappa)
    )
    return j, first * second


@np.vectorize
def _cdf(x: float, mu: float, kappa: float, noise_kappa: float) -> float:
    """The integral from −π of the Fourier series (1 + 2 Σ ρⱼ cos j(x − μ)) / 2π."""
    j, rho = _harmonics(kappa, noise_kappa)
    waves = (rho / j) @ (np.sin(j * (x - mu)) + np.sin(j * (np.pi + mu)))
    return np.clip((x + np.pi + 2 * waves) / (2 * np.pi), 0, 1)


@np.vectorize
def _mean_and_variance(mu: float, kappa: float, noise_kappa: float) -> tuple[Any, Any]:
    """Of the angle as a number in [−π, π], from the same series."""
    j, rho = _harmonics(kappa, noise_kappa)
    signed = rho * (-1) ** j
    mean = -2 * (signed / j) @ np.sin(j * mu)
    return mean, np.pi**2 / 3 + 4 * (signed / j**2) @ np.cos(j * mu) - mean**2


class _VonMisesSum(stats.rv_continuous):
    """Density I₀(r) / (2π I₀(κ) I₀(ν)), with r = |κ exp(iμ) + ν exp(ix)| and ν = `noise_kappa`.

    The density has period 2π. Draws, quantiles and the distribution function are on [−π, π].

    Args:
        mu: The mean direction, in radians.
        kappa: The concentration of the direction about `mu`.
        noise_kappa: The concentration of the noise.

    Example:
        >>> print(von_mises_sum(0, 2, 3).cdf(0).round(3))
        0.5
    """

    def _argcheck(self, mu: Array, kappa: Array, noise_kappa: Array) -> Any:
        return np.isfinite(mu) & (kappa >= 0) & (noise_kappa > 0)

    def pdf(self, x: ArrayLike, *args: Any, **keywords: Any) -> Any:
        return super().pdf(wrap(x), *args, **keywords)

    def logpdf(self, x: ArrayLike, *args: Any, **keywords: Any) -> Any:
        return super().logpdf(wrap(x), *args, **keywords)

    def _logpdf(self, x: Array, mu: Array, kappa: Array, noise_kappa: Array) -> Array:
        r = np.abs(kappa + noise_kappa * np.exp(1j * (x - mu)))
        # κ + ν − r, without the subtraction.
        deficit = 4 * kappa * noise_kappa * np.sin((x - mu) / 2) ** 2 / (kappa + noise_kappa + r)
        return np.log(i0e(r) / (2 * np.pi * i0e(kappa) * i0e(noise_kappa))) - deficit

    def _pdf(self, x: Array, mu: Array, kappa: Array, noise_kappa: Array) -> Array:
        return np.exp(self._logpdf(x, mu, kappa, noise_kappa))

    def _cdf(self, x: Array, mu: Array, kappa: Array, noise_kappa: Array) -> Array:
        return _cdf(x, mu, kappa, noise_kappa)

    def _stats(self, mu: Array, kappa: Array, noise_kappa: Array) -> tuple[Any, ...]:
        return *_mean_and_variance(mu, kappa, noise_kappa), None, None

    def _rvs(
        self,
        mu: Array,
        kappa: Array,
        noise_kappa: Array,
        size: Any = None,
        random_state: Any = None,
    ) -> Array:
        return random_state.vonmises(random_state.vonmises(mu, kappa, size), noise_kappa)


von_mises_sum = _VonMisesSum(a=-np.pi, b=np.pi, name="von_mises_sum")
