"""The predictive averaged over models: a mixture of t distributions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from conjugacy.analytic.design_checks import checked_weights
from conjugacy.analytic.linear import LinearRegression
from conjugacy.analytic.predictive import t_interval, t_mean, t_variance
from conjugacy.arrays import Array
from conjugacy.progress import progress

type Component = tuple[LinearRegression, Sequence[int]]  # a posterior, and its columns of X

NEGLIGIBLE = 1e-16  # a probability that moves no interval
CELLS = 2**18  # models × rows, at once


@dataclass(frozen=True, eq=False)
class Spread:
    """Moments over all models, for D coefficients and K responses."""

    mean: Array  # (D, K)
    root: Array  # (D, D, K): L, with covariance LᵀL
    noise: Array  # (K,): E[σ²], in the noise's own unit


@dataclass(frozen=True, eq=False)
class Average:
    """Models with probabilities. `thinned` ones only stand for the many that `spread` describes."""

    component: Callable[[int], Component]
    keys: Sequence[int]
    probability: Array
    spread: Spread | None = None
    thinned: bool = False

    @cached_property
    def components(self) -> list[Component]:
        return [self.component(key) for key in np.compress(self._counted, self.keys).tolist()]

    @cached_property
    def first(self) -> LinearRegression:
        """Comparable evidences share their flat priors, and so their degrees of freedom."""
        return self.component(self.keys[0])[0]

    @property
    def missing_moments(self) -> dict[str, str]:
        return self.first.missing_moments

    def coefficient_moments(self) -> tuple[Array, Array]:
        """The (D, K) means and sds, where a coefficient is 0 in the models that lack it."""
        assert self.spread is not None
        variance = self._existing(np.square(self.spread.root).sum(axis=0))
        return t_mean(self.spread.mean, self.first.df), np.sqrt(variance)

    def predict(
        self, X: Array, level: float = 0.95, weights: Array | None = None
    ) -> dict[str, Array]:
        """The mean, sd, lower and upper end of a new observation, of its weight, at each row."""
        blocks = list(self._in_blocks(X, checked_weights(weights, len(X)), level))
        columns = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
        shaped = (values if self.first.several_responses else values[:, 0] for values in columns)
        return dict(zip(("mean", "sd", "lower", "upper"), shaped, strict=True))

    @property
    def _counted(self) -> np.ndarray:
        return self.probability > NEGLIGIBLE

    def _in_blocks(self, X: Array, weights: Array, level: float) -> Iterator[tuple[Array, ...]]:
        step = max(1, CELLS // len(self.components))
        with progress("Averaging predictions", len(X)) as update:
            for start in range(0, len(X), step):
                update(start)
                yield self._predict(X[start : start + step], weights[start : start + step], level)

    def _predict(self, X: Array, weights: Array, level: float) -> tuple[Array, ...]:
        df, shares = self.first.df, self.probability[self._counted]
        parts = [fit.predictive_parts(X[:, own], weights=weights) for fit, own in self.components]
        location = np.stack([part.location.reshape(len(X), -1) for part in parts], axis=-1)
        scale = np.stack([part.scale.reshape(len(X), -1) for part in parts], axis=-1)
        # The variance is the mean of the models' variances plus the variance of their means.
        mean = location @ shares
        location -= mean[..., None]
        variance = (t_variance(scale**2, df) + location**2) @ shares
        below, above = _interval(location, scale, df, shares, level)
        if self.spread is not None:
            sampled, (mean, variance) = variance, self._moments(X, weights, self.spread)
            if self.thinned and df > 2:
                below, above = np.sqrt(variance / sampled) * np.stack([below, above])
        return t_mean(mean, df), np.sqrt(variance), mean + below, mean + above

    def _moments(self, X: Array, weights: Array, spread: Spread) -> tuple[Array, Array]:
        uncertainty = np.square(np.tensordot(X, spread.root, (1, 1))).sum(axis=1)
        noise = spread.noise * self.first.noise.unit**2 / weights[:, None]
        return X @ spread.mean, self._existing(noise + uncertainty)

    def _existing(self, variance: Array) -> Array:
        df = self.first.df
        return variance if df > 2 else t_variance(np.ones_like(variance), df)


def _interval(
    location: Array, scale: Array, df: float, shares: Array, level: float
) -> tuple[Array, Array]:
    """The central interval of each mixture along the last axis; by symmetry, two lower ends."""
    from scipy.optimize.elementwise import find_root

    shape, tail = (2, *location.shape[:-1]), (1 - level) / 2
    location = np.stack([location, -location]).reshape(-1, len(shares))
    scale = np.stack([scale, scale]).reshape(location.shape)
    unit = scale @ shares

    def excess(x: Array, row: np.ndarray) -> Array:
        z = ((x * unit[row])[:, None] - location[row]) / scale[row]
        return special.stdtr(df, z) @ shares / tail - 1

    # A mixture's quantile lies among those of its parts.
    ends = t_interval(location, scale, df, level)[0] / unit[:, None]
    bracket = ends.min(axis=1) - 1e-6, ends.max(axis=1) + 1e-6
    found = find_root(excess, bracket, args=(np.arange(len(unit)),), tolerances={"fatol": 1e-10})
    lower, mirrored = (found.x * unit).reshape(shape)
    return lower, -mirrored
