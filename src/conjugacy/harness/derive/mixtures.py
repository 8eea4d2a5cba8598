"""Derived distributions: averages over the nodes of an integration, each with its error."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from conjugacy.arrays import Array, Seed
from conjugacy.distributions.normal import Size, batch_shape
from conjugacy.harness.derive.effort import OutOfReach
from conjugacy.harness.derive.integration import Integration

LARGEST_COVARIANCE = 2_000  # components
_UNRESOLVED = 1e-3  # an error this large, relative to the spread, means that the tails are too long


@dataclass(frozen=True)
class Estimate:
    value: Array
    error: Array

    @classmethod
    def of(cls, by_rule: Array) -> "Estimate":
        """From a quantity under each rule of a quadrature, the best one first."""
        gaps = np.where(by_rule == by_rule[0], 0, np.abs(by_rule - by_rule[0]))
        return cls(by_rule[0], gaps.max(axis=0))


@dataclass(frozen=True)
class MeanAndVariance:
    """Of each component, flattened. The mean is NaN, or the variance infinite, if there is none."""

    mean: Estimate
    var: Estimate
    centre: Array  # a central value and a width, which exist whatever the tails
    width: Array


class Mixture(ABC):
    """A posterior marginal or predictive distribution, with the methods of a frozen one.

    `logpdf` is the joint density of all the components, and `component_logpdf` each one's own.
    A method that cannot be derived raises `InputError`, saying why.
    """

    batched = True

    def __init__(
        self, whole: Integration, name: str, shape: tuple[int, ...], discrete: bool
    ) -> None:
        self.whole, self.name, self.shape, self.discrete = whole, name, shape, discrete
        self.size = math.prod(shape)
        self.weights = whole.nodes.weights

    @abstractmethod
    def _moments_by_node(self) -> Iterator[tuple[slice, Array, Array]]:
        """Runs of nodes, with each component's mean and variance there: (nodes, size)."""

    @abstractmethod
    def _drawn(self, n: int, rng: np.random.Generator) -> Any: ...

    def _average_covariance(self) -> Array:
        """E[Cov(x | node)] under each rule."""
        raise self.lacks("covariance")

    def log_density(self, x: Any) -> Estimate:
        """Of values shaped (n, *shape)."""
        raise self.lacks("joint density")

    def component_log_density(self, x: Any) -> Estimate:
        """Of values shaped (n, *shape), each component by itself: (n, size)."""
        if self.size > 1:
            raise self.lacks("density for each component")
        joint = self.log_density(x)
        return Estimate(joint.value[:, None], joint.error[:, None])

    def _cdf(self, x: Any) -> Array:
        raise self.lacks("distribution function")

    @property
    def noise(self) -> Array:
        """Of a predictive: the part of each variance that no amount of data would remove."""
        raise self.lacks("noise")

    def frozen(self) -> Any:
        """A known family's distribution if it is one, and otherwise itself."""
        return self

    def lacks(self, what: str) -> OutOfReach:
        return OutOfReach(f"No {what} can be derived for {self.name}.")

    def averaged(self, logs: Iterable[tuple[slice, Array]]) -> Estimate:
        """log Σ w·exp(l) over runs of nodes, for l shaped (nodes, ...)."""
        parts = []
        for rows, each in logs:
            self.whole.effort.spend(each.size)
            top = np.nan_to_num(each.max(axis=0), neginf=0.0)
            parts.append(top + np.log(np.tensordot(self.weights[:, rows], np.exp(each - top), 1)))
        return Estimate.of(special.logsumexp(parts, axis=0))

    @cached_property
    def _by_node(self) -> tuple[Array, Array]:
        if self.whole.size * self.size > 1e8:
            raise OutOfReach(f"{self.name} has too many components for so many states.")
        _, means, variances = zip(*self._moments_by_node(), strict=True)
        return np.concatenate(means).astype(float), np.concatenate(variances)

    @cached_property
    def moments(self) -> MeanAndVariance:
        means, variances = self._by_node
        centre = means[self.whole.heaviest]
        away = means - np.nan_to_num(centre, posinf=0.0)
        shift = self.weights @ away
        var = self.weights @ (variances + (away - shift[0]) ** 2) - (shift - shift[0]) ** 2
        var = np.where(np.isfinite(variances).all(axis=0), var, np.inf)
        width = (self.weights[0] @ (variances + away**2) ** 0.25) ** 2
        mean, spread = Estimate.of(shift), Estimate.of(var)
        rough = 100 * self.whole.nodes.rounding + _UNRESOLVED
        unknown = np.where(spread.error > 0.3 * spread.value, np.inf, np.nan)
        return MeanAndVariance(
            Estimate(np.where(mean.error > rough * width, np.nan, centre + mean.value), mean.error),
            Estimate(
                np.where(spread.error > rough * spread.value, unknown, spread.value), spread.error
            ),
            centre,
            width,
        )

    @cached_property
    def covariance(self) -> Estimate:
        """Between the flattened components."""
        if self.size > LARGEST_COVARIANCE:
            raise OutOfReach(
                f"A covariance may have {LARGEST_COVARIANCE:,} rows, not {self.size:,}."
            )
        away = self._by_node[0] - self.moments.mean.value
        between = np.array(
            [(away.T * w) @ away - np.outer(w @ away, w @ away) for w in self.weights]
        )
        found, var = Estimate.of(between + self._average_covariance()), self.moments.var.value
        known = np.isfinite(var) & np.isfinite(var)[:, None]
        return Estimate(
            np.where(known, found.value, np.diag(var) + np.where(np.eye(self.size), 0, np.nan)),
            found.error,
        )

    def _values(self, x: Any) -> tuple[Any, tuple[int, ...]]:
        x = np.broadcast_to(x, np.broadcast_shapes(np.shape(x), self.shape))
        return x.reshape(-1, *self.shape), x.shape[: x.ndim - len(self.shape)]

    @np.errstate(all="ignore")
    def mean(self) -> Any:
        return self.moments.mean.value.reshape(self.shape)[()]

    @np.errstate(all="ignore")
    def var(self) -> Any:
        return self.moments.var.value.reshape(self.shape)[()]

    def std(self) -> Any:
        return np.sqrt(self.var())

    @np.errstate(all="ignore")
    def cov(self) -> Array:
        return self.covariance.value

    @np.errstate(all="ignore")
    def logpdf(self, x: Any) -> Any:
        values, lead = self._values(x)
        return self.log_density(values).value.reshape(lead)[()]

    @property
    def logpmf(self) -> Any:
        return self.logpdf if self.discrete else None

    def pdf(self, x: Any) -> Any:
        return np.exp(self.logpdf(x))

    @property
    def pmf(self) -> Any:
        return self.pdf if self.discrete else None

    @np.errstate(all="ignore")
    def component_logpdf(self, x: Any) -> Any:
        values, lead = self._values(x)
        return self.component_log_density(values).value.reshape((*lead, *self.shape))[()]

    @np.errstate(all="ignore")
    def cdf(self, x: Any) -> Any:
        """Of each component."""
        values, lead = self._values(x)
        return self._cdf(values).reshape((*lead, *self.shape))[()]

    @np.errstate(all="ignore")
    def ppf(self, q: Any) -> Any:
        """Of each component, by bisection."""
        levels, lead = self._values(q)
        centre, width = (a.reshape(self.shape) for a in (self.moments.centre, self.moments.width))
        low, high = np.full(levels.shape, -60.0), np.full(levels.shape, 60.0)
        for _ in range(52):
            middle = (low + high) / 2
            below = self._cdf(centre + width * np.sinh(middle)).reshape(levels.shape) < levels
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        x = (centre + width * np.sinh(high)).reshape((*lead, *self.shape))
        return (np.round(x) if self.discrete else x)[()]

    def interval(self, confidence: float) -> tuple[Any, Any]:
        """Each component's central interval."""
        return self.ppf((1 - confidence) / 2), self.ppf((1 + confidence) / 2)

    @np.errstate(all="ignore")
    def rvs(self, size: Size = None, random_state: Seed = None) -> Any:
        lead = batch_shape(size)
        drawn = self._drawn(math.prod(lead), np.random.default_rng(random_state))
        return np.reshape(drawn, (*lead, *self.shape))[()]

    def __repr__(self) -> str:
        return f"<derived distribution of {self.name}, a mixture of {self.whole.size:,}>"
