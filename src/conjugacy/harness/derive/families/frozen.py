"""Distributions that a derived conditional may have, and that SciPy lacks or overflows on."""

import math
from typing import Any

import numpy as np
from scipy import special, stats

from conjugacy.arrays import Array, Seed
from conjugacy.distributions import MultivariateNormal
from conjugacy.distributions.normal import Size, batch_shape


def log_bessel_k(order: Any, x: Any) -> Array:
    """log Kᵥ(x), also for orders at which K itself overflows."""
    order, x = np.broadcast_arrays(np.abs(order), x)
    result = np.array(np.log(special.kve(order, x)) - x)
    if (large := ~np.isfinite(result) & (x > 0)).any():
        # Kᵥ(x) = ½ ∫ exp(v·u − x·cosh u) du, by the trapezoid rule around its peak
        v, z = order[large][:, None], x[large][:, None]
        step = 0.2 / np.sqrt(np.hypot(v, z))
        u = np.arcsinh(v / z) + step * np.arange(-200, 100)
        result[large] = special.logsumexp(v * u - z * np.cosh(u) + np.log(step / 2), axis=1)
    return result


class _RootGIG(stats.rv_continuous):
    """The variable whose `power` has SciPy's `geninvgauss(p, b)`."""

    def _argcheck(self, p: Array, b: Array, power: Array) -> Any:
        return np.isfinite(p) & (b > 0) & (power > 0)

    def _logpdf(self, x: Array, p: Array, b: Array, power: Array) -> Array:
        kernel = (power * p - 1) * np.log(x) - b * (x**power + x**-power) / 2
        return kernel + np.log(power / 2) - log_bessel_k(p, b)

    def _pdf(self, x: Array, p: Array, b: Array, power: Array) -> Array:
        return np.exp(self._logpdf(x, p, b, power))

    def _cdf(self, x: Array, p: Array, b: Array, power: Array) -> Array:
        # Gauss–Legendre in u = power·log x, from where the density is negligible
        peak, width = np.arcsinh(p / b), np.hypot(p, b) ** -0.5
        reach = np.minimum(12 * width + 40 * width**2, np.abs(peak) + np.arccosh(1 + 60 / b))
        start, stop = peak - reach, np.clip(power * np.log(x), peak - reach, peak + reach)
        nodes, weights = special.roots_sh_legendre(200)
        u = start + np.multiply.outer(nodes, stop - start)
        density = np.exp(p * u - b * np.cosh(u) - log_bessel_k(p, b)) / 2
        return np.minimum(np.tensordot(weights, density, 1) * (stop - start), 1)

    def _stats(self, p: Array, b: Array, power: Array) -> tuple[Any, ...]:
        mass, first, second = (log_bessel_k(p + k / power, b) for k in (0, 1, 2))
        mean = np.exp(first - mass)
        return mean, mean**2 * np.expm1(second + mass - 2 * first), None, None

    def _rvs(
        self, p: Array, b: Array, power: Array, size: Any = None, random_state: Any = None
    ) -> Array:
        return stats.geninvgauss.rvs(p, b, size=size, random_state=random_state) ** (1 / power)


root_gig = _RootGIG(a=0.0, name="generalised_inverse_gaussian")


class NormalArray:
    """A multivariate normal over all the components of a matrix, or of any other array."""

    batched = True

    def __init__(self, flat: MultivariateNormal, shape: tuple[int, ...]) -> None:
        self.flat, self.shape = flat, shape

    def _flattened(self, x: Any) -> Array:
        return np.reshape(x, (*np.shape(x)[: np.ndim(x) - len(self.shape)], -1))

    def mean(self) -> Array:
        return self.flat.mean.reshape(self.shape)

    def var(self) -> Array:
        return self.flat.sd.reshape(self.shape) ** 2

    def logpdf(self, x: Any) -> Any:
        return self.flat.logpdf(self._flattened(x))

    def normal_scores(self, x: Any) -> Array:
        return self.flat.normal_scores(self._flattened(x))

    def rvs(self, size: Size = None, random_state: Seed = None) -> Array:
        return self.flat.rvs(size, random_state).reshape(*batch_shape(size), *self.shape)


class StateTable:
    """Independent units that each take one of the listed `states`, with these log probabilities."""

    batched = True

    def __init__(self, states: Any, logits: Array, shape: tuple[int, ...]) -> None:
        self.states, self.shape = states.reshape(len(states), -1), shape
        self.logits = logits.reshape(-1, len(states))

    def mean(self) -> Array:
        return (np.exp(self.logits) @ self.states).reshape(self.shape)

    def var(self) -> Array:
        return (np.exp(self.logits) @ self.states**2).reshape(self.shape) - self.mean() ** 2

    def logpmf(self, x: Any) -> Any:
        lead = np.shape(x)[: np.ndim(x) - len(self.shape)]
        units = np.reshape(x, (math.prod(lead), len(self.logits), 1, -1))
        matched = np.where((units == self.states).all(axis=-1), self.logits, -np.inf)
        return matched.max(axis=-1).sum(axis=-1).reshape(lead)[()]

    def rvs(self, size: Size = None, random_state: Seed = None) -> Any:
        lead, rng = batch_shape(size), np.random.default_rng(random_state)
        below = np.cumsum(np.exp(self.logits), axis=-1)[:, :-1]
        chosen = (rng.random((*lead, len(below), 1)) > below).sum(axis=-1)
        return self.states[chosen].reshape((*lead, *self.shape))[()]
