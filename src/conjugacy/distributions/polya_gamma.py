"""The Pólya-Gamma distribution, which makes logistic likelihoods conjugate."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.arrays import Array, Seed
from conjugacy.errors import InputError

_SERIES_B, _SERIES_X = 4.0, 1.5  # past either, the package's alternating series loses digits
_MOST_SUMMED = 50  # draws of PG(1, c) that are added up to make one of PG(b, c)
_MOST_TILT = 100.0  # the package's exact sampler overflows not far past this
_GAMMAS = 100
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(48)


class PolyaGamma:
    """PG(b, c) of Polson, Scott and Windle (2013), for each component separately.

    It is Σₖ gₖ / (2π²(k − ½)² + c²/2), where each gₖ is Gamma(b, 1).

    Args:
        b: The shape: the number of trials, in a logistic regression.
        c: The tilt: the linear predictor.

    Example:
        >>> float(PolyaGamma(b=2, c=0.0).mean())
        0.5
    """

    def __init__(self, b: ArrayLike = 1.0, c: ArrayLike = 0.0) -> None:
        b, c = np.asarray(b, float), np.asarray(c, float)
        valid = (b > 0) & np.isfinite(b + c)  # as in SciPy, other parameters give NaN
        self.b, self.c = np.where(valid, b, np.nan), np.where(valid, c, np.nan)

    def logpdf(self, x: ArrayLike) -> Array:
        """cosh(c/2)ᵇ exp(−c²x/2) times the density of PG(b, 0)."""
        x, b, c = np.broadcast_arrays(np.asarray(x, float), self.b, self.c)
        log_p = np.where(np.isnan(x + b), np.nan, -np.inf)
        inside = (x > 0) & np.isfinite(x + b)
        easy = inside & (b <= _SERIES_B) & (x <= _SERIES_X)
        if easy.any():
            log_p[easy] = _package().polyagamma_pdf(x[easy], b[easy], 0.0, return_log=True)
        if (hard := inside & ~easy).any():
            log_p[hard] = _by_inversion(x[hard], b[hard])
        return (log_p + b * _log_cosh(np.abs(c) / 2) - c**2 * np.where(inside, x, 0) / 2)[()]

    def pdf(self, x: ArrayLike) -> Array:
        return np.exp(self.logpdf(x))

    def cdf(self, x: ArrayLike) -> Array:
        x, b, c = np.broadcast_arrays(np.asarray(x, float), self.b, np.abs(self.c))
        p = np.where(np.isnan(x + b), np.nan, x > 0)
        inside = (x > 0) & np.isfinite(x + b)
        easy = inside & (b <= _SERIES_B) & (x <= _SERIES_X) & (c <= _MOST_TILT)
        if easy.any():
            p[easy] = _package().polyagamma_cdf(x[easy], b[easy], c[easy])
        if (hard := inside & ~easy).any():
            p[hard] = PolyaGamma(b[hard], c[hard])._by_quadrature(x[hard])
        return np.clip(p, 0, 1)[()]

    def _by_quadrature(self, x: Array) -> Array:
        """The mass of the nearer tail, by Gauss's rule in log x."""
        mean, sd = self.mean(), np.sqrt(self.var())
        upper = x > mean
        rate = (np.pi**2 + self.c**2) / 2  # at which the density falls, far out
        width = np.where(upper, np.log1p((9 * sd + 35 / rate) / x), -9 * np.log1p(sd / mean))
        at = x * np.exp(width * (1 + _NODES[:, None]) / 2)
        tail = np.abs(width) / 2 * (_WEIGHTS @ (at * self.pdf(at)))
        return np.where(upper, 1 - tail, tail)

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Seed = None) -> Any:
        """Devroye's exact method for small whole b, and otherwise the sum of gammas.

        The package's own choice of method is approximate for other b: its mean is off at b = 2.5.
        """
        if np.isnan(self.b).any():
            raise ValueError("PolyaGamma needs a positive b and a finite c.")
        rng, shape = np.random.default_rng(random_state), self.b.shape if size is None else size
        b, c = np.broadcast_to(self.b, shape), np.abs(np.broadcast_to(self.c, shape))
        x, whole = np.empty(b.shape), (b == np.floor(b)) & (b <= _MOST_SUMMED) & (c <= _MOST_TILT)
        if whole.any():
            draw = _package().random_polyagamma
            x[whole] = draw(b[whole], c[whole], method="devroye", random_state=rng)
        if not whole.all():
            x[~whole] = PolyaGamma(b[~whole], c[~whole])._sum_of_gammas(rng)
        return x[()]

    def _sum_of_gammas(self, rng: np.random.Generator) -> Array:
        """The first terms, and one more gamma with the mean and variance of all the others."""
        x, mean, var = np.zeros(self.b.shape), self.mean(), self.var()
        for k in range(_GAMMAS):
            weight = 1 / (2 * (np.pi * (k + 0.5)) ** 2 + self.c**2 / 2)
            x += weight * rng.standard_gamma(self.b)
            mean, var = mean - self.b * weight, var - self.b * weight**2
        return x + rng.gamma(mean**2 / var, var / mean)

    def support(self) -> tuple[Array, Array]:
        return np.zeros(self.b.shape)[()], np.full(self.b.shape, np.inf)[()]

    def mean(self) -> Array:
        """b tanh(c/2) / 2c."""
        c = np.maximum(np.abs(self.c), 1e-100)
        return self.b * np.tanh(c / 2) / (2 * c)

    def var(self) -> Array:
        """b (sinh c − c) / (4c³ cosh²(c/2)), which near c = 0 is taken from its series."""
        c = np.abs(self.c)
        sech2, far = np.exp(-2 * _log_cosh(c / 2)), np.maximum(c, 0.1)
        series = sech2 * np.polyval([1 / 39916800, 1 / 362880, 1 / 5040, 1 / 120, 1 / 6], c**2)
        return self.b / 4 * np.where(c < 0.1, series, (2 * np.tanh(c / 2) - c * sech2) / far**3)


def _package() -> Any:
    try:
        import polyagamma
    except ImportError as error:
        raise InputError("PolyaGamma needs a package: pip install polyagamma") from error
    return polyagamma


def _log_cosh(z: Any) -> Any:
    """For Re z ≥ 0."""
    return z + np.log1p(np.exp(-2 * z)) - np.log(2)


def _by_inversion(x: Array, b: Array) -> Array:
    """The log density of PG(b, 0), as (1/2πi) ∫ exp(sx) cosh(√(s/2))⁻ᵇ ds.

    The path is the parabola s = μ(1 + iu)² − π²/2 around the first pole. It goes through the
    saddle point, so nothing cancels, and the trapezoid rule is exact to rounding.
    """
    pole = np.pi**2 / 2

    def tilted_mean(mu: Array) -> Array:  # the 1/μ keeps the path clear of the pole
        z = np.sqrt((mu - pole) / 2 + 1e-200j)
        return b * (np.tanh(z) / (4 * z)).real + 1 / mu

    low, high = np.log(1 / x), np.log(pole + 2 / x + (b / x) ** 2)
    for _ in range(24):
        middle = (low + high) / 2
        above = tilted_mean(np.exp(middle)) > x
        low, high = np.where(above, middle, low), np.where(above, high, middle)
    mu = np.exp(low)
    bend = mu * (tilted_mean(0.99 * mu) - tilted_mean(1.01 * mu)) / 0.02
    step = np.minimum(0.12, 0.2 / np.sqrt(bend))

    def log_term(k: int) -> Any:
        turn = 1 + 1j * k * step
        s = mu * turn**2 - pole
        return s * x - b * _log_cosh(np.sqrt(s / 2)) + np.log(turn)

    top = log_term(0).real
    total = 1 + 2 * sum(np.exp(log_term(k) - top).real for k in range(1, 56))
    return top + np.log(total * step * mu / np.pi)
