"""The inverse Gaussian distribution, by the parameters that papers give it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erfcx, ndtr

from conjugacy.arrays import Array, Seed


class InverseGaussian:
    """The density √(λ / 2πx³) exp(−λ(x − μ)² / 2μ²x), for each component separately.

    SciPy calls this `invgauss(μ / λ, scale=λ)`.

    Args:
        mean: μ.
        shape: λ. The variance is μ³ / λ.

    Example:
        >>> float(InverseGaussian(mean=2.0, shape=4.0).var())
        2.0
    """

    def __init__(self, mean: ArrayLike, shape: ArrayLike) -> None:
        mu, lam = np.asarray(mean, float), np.asarray(shape, float)
        valid = (mu > 0) & (lam > 0)  # as in SciPy, other parameters give NaN
        self.mu, self.lam = np.where(valid, mu, np.nan), np.where(valid, lam, np.nan)

    def logpdf(self, x: ArrayLike) -> Array:
        x = np.asarray(x, float)
        with np.errstate(all="ignore"):
            log_p = (np.log(self.lam / (2 * np.pi)) - 3 * np.log(x) - self._score(x) ** 2) / 2
        return np.where((x <= 0) | (x == np.inf), -np.inf, log_p)[()]

    def pdf(self, x: ArrayLike) -> Array:
        return np.exp(self.logpdf(x))

    def cdf(self, x: ArrayLike) -> Array:
        """Φ(a) + exp(2λ/μ) Φ(−b), with a and b = √(λ/x) (x/μ ∓ 1), so that b² − a² = 4λ/μ."""
        x = np.asarray(x, float)
        with np.errstate(all="ignore"):
            a, b = self._score(x), np.sqrt(self.lam / x) * (x / self.mu + 1)
            p = ndtr(a) + np.exp(-(a**2) / 2) * erfcx(b / np.sqrt(2)) / 2
        return np.select([x <= 0, x == np.inf], [0.0, 1.0], p)[()]

    def _score(self, x: Array) -> Array:
        return np.sqrt(self.lam / x) * (x / self.mu - 1)

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Seed = None) -> Any:
        """λ(x − μ)² / μ²x is χ²₁, which has two roots (Michael, Schucany and Haas, 1976).

        The smaller is written without a subtraction, which would lose it where μ is far above λ.
        """
        rng, shape = np.random.default_rng(random_state), self.mu.shape if size is None else size
        half = rng.standard_normal(shape) ** 2 / (2 * self.lam)
        small = 1 / (1 / self.mu + half + np.sqrt(half * (half + 2 / self.mu)))
        take_small = rng.random(shape) * (1 + small / self.mu) <= 1
        return np.where(take_small, small, self.mu**2 / small)[()]

    def support(self) -> tuple[Array, Array]:
        return np.zeros(self.mu.shape)[()], np.full(self.mu.shape, np.inf)[()]

    def mean(self) -> Array:
        return self.mu[()]

    def var(self) -> Array:
        return self.mu**3 / self.lam
