"""Continuous predictives that SciPy lacks, as SciPy distributions."""

from typing import Any

import numpy as np
from scipy import stats

from conjugacy.arrays import Array


class _Exponentiated(stats.rv_continuous):
    """exp(Z), where Z has a power-law tail, so that no moment is finite."""

    def _log(self, *shapes: Array) -> tuple[Any, dict[str, Array]]:
        """The family of Z, and its keywords."""
        raise NotImplementedError

    def _of_log(self, method: str, z: Array, shapes: tuple[Array, ...]) -> Array:
        family, keywords = self._log(*shapes)
        return getattr(family, method)(z, **keywords)

    def _logpdf(self, x: Array, *shapes: Array) -> Array:
        inside = (x > 0) & (x < np.inf)
        z = np.log(np.where(inside, x, 1.0))
        return np.where(inside, self._of_log("logpdf", z, shapes) - z, -np.inf)

    def _pdf(self, x: Array, *shapes: Array) -> Array:
        return np.exp(self._logpdf(x, *shapes))

    def _cdf(self, x: Array, *shapes: Array) -> Array:
        return self._of_log("cdf", np.log(x), shapes)

    def _sf(self, x: Array, *shapes: Array) -> Array:
        return self._of_log("sf", np.log(x), shapes)

    def _ppf(self, q: Array, *shapes: Array) -> Array:
        return np.exp(self._of_log("ppf", q, shapes))

    def _stats(self, *shapes: Array) -> tuple[float, ...]:
        return np.inf, np.inf, np.nan, np.nan


class _LogT(_Exponentiated):
    """log X is Student's t, with `df` degrees of freedom and scale `s`.

    Args:
        df: The degrees of freedom of log X.
        s: The scale of log X.

    Example:
        >>> print(log_t(4, 0.5).median().round(3), log_t(4, 0.5).pdf(0))
        1.0 0.0
    """

    def _log(self, *shapes: Array) -> tuple[Any, dict[str, Array]]:
        return stats.t, {"df": shapes[0], "scale": shapes[1]}


class _LogLomax(_Exponentiated):
    """log X is Lomax, with shape `c` and scale `s`.

    Args:
        c: The shape of log X.
        s: The scale of log X.

    Example:
        >>> print(log_lomax(1, 1).median().round(3))
        2.718
    """

    def _log(self, *shapes: Array) -> tuple[Any, dict[str, Array]]:
        return stats.lomax, {"c": shapes[0], "scale": shapes[1]}


class _DoubleLomax(stats.rv_continuous):
    """Density (c / 2)(1 + |x|)^−(c + 1): a Lomax distribution on each side of zero.

    Args:
        c: The power of the tails.

    Example:
        >>> print(double_lomax(2).sf(1).round(3))
        0.125
    """

    def _logpdf(self, x: Array, c: Array) -> Array:
        return np.log(c / 2) - (c + 1) * np.log1p(np.abs(x))

    def _pdf(self, x: Array, c: Array) -> Array:
        return np.exp(self._logpdf(x, c))

    def _cdf(self, x: Array, c: Array) -> Array:
        tail = np.exp(-c * np.log1p(np.abs(x))) / 2
        return np.where(x < 0, tail, 1 - tail)

    def _sf(self, x: Array, c: Array) -> Array:
        return self._cdf(-x, c)

    def _ppf(self, q: Array, c: Array) -> Array:
        return np.sign(q - 0.5) * np.expm1(-np.log(2 * np.minimum(q, 1 - q)) / c)

    def _stats(self, c: Array) -> tuple[Array, Array, None, None]:
        with np.errstate(divide="ignore"):
            variance = np.where(c > 2, 2 / ((c - 1) * (c - 2)), np.inf)
        return np.where(c > 1, 0.0, np.nan), variance, None, None


class _ParetoUniform(stats.rv_continuous):
    """Density c / (c + 1) · max(x, 1)^−(c + 1): uniform on (0, θ), with θ ~ Pareto(c, 1).

    Args:
        c: The shape of the Pareto distribution.

    Example:
        >>> print(pareto_uniform(3).cdf(1))
        0.75
    """

    def _logpdf(self, x: Array, c: Array) -> Array:
        return -np.log1p(1 / c) - (c + 1) * np.log(np.maximum(x, 1))

    def _pdf(self, x: Array, c: Array) -> Array:
        return np.exp(self._logpdf(x, c))

    def _cdf(self, x: Array, c: Array) -> Array:
        return np.where(x < 1, x * c / (c + 1), 1 - self._sf(x, c))

    def _sf(self, x: Array, c: Array) -> Array:
        return np.where(x < 1, 1 + c * (1 - x), np.maximum(x, 1) ** -c) / (c + 1)

    def _ppf(self, q: Array, c: Array) -> Array:
        flat = q * (c + 1) / c
        return np.where(flat < 1, flat, ((1 - q) * (c + 1)) ** (-1 / c))

    def _munp(self, n: int, c: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.where(c > n, c / ((c - n) * (n + 1)), np.inf)


log_t = _LogT(a=0.0, name="log_t", shapes="df, s")
log_lomax = _LogLomax(a=1.0, name="log_lomax", shapes="c, s")
double_lomax = _DoubleLomax(name="double_lomax")
pareto_uniform = _ParetoUniform(a=0.0, name="pareto_uniform")
