"""The same model over other variables: p(y) = p(x) / |det g′(x)| at x = g⁻¹(y)."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.density.changes import Change, change_of
from conjugacy.harness.density.points import Points
from conjugacy.harness.density.protocol import Density, Likelihood


def over(density: Density, names: Iterable[str]) -> Density:
    """With each of these that is a one-to-one Deterministic in place of its variable.

    A variable that is itself among the names stays.
    """
    names = list(names)
    for name in names:
        if (change := change_of(density, name)) and change.g.source not in names:
            density = Reparameterised(density, change)
    return density


class Reparameterised(Density):
    """The variable that is replaced remains, as a Deterministic of the new one."""

    def __init__(self, base: Density, change: Change) -> None:
        self.base, self._change = base, change
        self._new, self._old = change.g.name, change.g.source
        self.free = self._renamed(base.free)
        self.shapes, self.centre = base.shapes, base.centre
        self.discrete, self.circular = base.discrete, base.circular

    def _renamed(self, names: Iterable[str]) -> list[str]:
        return [self._new if name == self._old else name for name in names]

    def _back(self, points: Points) -> tuple[dict[str, Any], Any]:
        """The base's points, and which of them exist."""
        x = self._change.inverse(np.asarray(points[self._new], float))
        exists = np.isfinite(x).reshape(len(x), -1).all(axis=1)
        x = np.where(np.isfinite(x), x, self.centre[self._old])
        return {n: x if n == self._old else points[n] for n in self.base.free}, exists

    def _forth(self, points: Points) -> dict[str, Any]:
        whole = self.base.with_deterministics(points, [self._new])
        return {name: whole[name] for name in self.free}

    def _jacobian(self, back: Points) -> Array:
        terms = self._change.log_jacobian(back[self._old])
        return terms.reshape(len(terms), -1).sum(axis=1)

    def logp(self, points: Points) -> Array:
        back, exists = self._back(points)
        return np.where(exists, self.base.logp(back) - self._jacobian(back), -np.inf)

    def logp_and_magnitude(self, points: Points, along: str | None = None) -> list[Array]:
        back, exists = self._back(points)
        (logp, size), jacobian = self.base.logp_and_magnitude(back), self._jacobian(back)
        return [np.where(exists, logp - jacobian, -np.inf), size + np.abs(jacobian)]

    def factors(self, points: Points, only: Collection[str] | None = None) -> dict[str, Array]:
        """The Jacobian goes into the prior of the variable that is replaced."""
        back, exists = self._back(points)
        factors = self.base.factors(back, only)
        if (prior := factors.get(self._old)) is not None:
            terms = self._change.log_jacobian(back[self._old])
            if terms.shape != prior.shape:
                prior, terms = prior.reshape(len(prior), -1).sum(axis=1), self._jacobian(back)
            factors[self._old] = np.where(exists, (prior - terms).T, -np.inf).T
        return factors

    def gradient(
        self, points: Points, names: Sequence[str], factor: str | None = None
    ) -> dict[str, Array] | None:
        if self._new in names:
            return None
        return self.base.gradient(self._back(points)[0], names, factor)

    def covariances(self, points: Points) -> list[Array]:
        return self.base.covariances(self._back(points)[0])

    def near_start(self, n: int, rng: np.random.Generator, width: float = 1.0) -> dict[str, Any]:
        return self._forth(self.base.near_start(n, rng, width))

    def scattered(self, n: int, rng: np.random.Generator) -> dict[str, Any]:
        return self._forth(self.base.scattered(n, rng))

    def with_deterministics(
        self, points: Points, only: Collection[str] | None = None
    ) -> dict[str, Any]:
        wanted = [n for n in self.parents if (only is None or n in only) and n not in points]
        found = self.base.with_deterministics(self._back(points)[0], wanted) if wanted else {}
        return {**points, **{name: found[name] for name in wanted}}

    def slope(self, name: str, points: Points) -> Array | None:
        if self._new in self.parents[name]:
            return None
        return self.base.slope(name, self._back(points)[0])

    def likelihood(self, name: str, new_data: Mapping[Any, Any] | None = None) -> Likelihood:
        return ReparameterisedLikelihood(self.base.likelihood(name, new_data), self)

    @property
    def parents(self) -> Mapping[str, frozenset[str]]:
        before = {**self.base.parents, self._old: frozenset([self._old])}
        return {n: frozenset(self._renamed(read)) for n, read in before.items() if n != self._new}

    @property
    def scopes(self) -> Mapping[str, frozenset[str]]:
        before = self.base.scopes.items()
        return {f: frozenset(self._renamed(read | {f} & {self._old})) for f, read in before}

    @property
    def improper(self) -> Sequence[str]:
        return self._renamed(self.base.improper)

    # The rest is the base's.
    ranges = property(lambda self: self.base.ranges)
    observed = property(lambda self: self.base.observed)
    inputs = property(lambda self: self.base.inputs)
    unnormalised = property(lambda self: self.base.unnormalised)
    epsilon = property(lambda self: self.base.epsilon)
    data_epsilon = property(lambda self: self.base.data_epsilon)
    cells = property(lambda self: self.base.cells)
    for_sampler = property(lambda self: self.base.for_sampler)

    def axes(self, name: str) -> Mapping[str, Sequence[Any] | None]:
        return self.base.axes(name)

    def labels(self, name: str) -> list[str]:
        return self.base.labels(name)

    def story(self) -> tuple[str, ...]:
        return self.base.story()

    def why_impossible(self) -> str:
        return self.base.why_impossible()


@dataclass
class ReparameterisedLikelihood(Likelihood):
    base: Likelihood
    density: Reparameterised

    def __post_init__(self) -> None:
        self.discrete, self.event_ndim = self.base.discrete, self.base.event_ndim
        self.is_slow = self.base.is_slow

    def _back(self, points: Points) -> Points:
        return self.density.with_deterministics(points, self.density.base.free)

    def logpdf(self, points: Points, value: Any) -> Array:
        return self.base.logpdf(self._back(points), value)

    def cdf(self, points: Points, value: Any) -> Array | None:
        return self.base.cdf(self._back(points), value)

    def simulate(self, points: Points, rows: tuple[int, ...], rng: np.random.Generator) -> Any:
        return self.base.simulate(self._back(points), rows, rng)

    def moments(self, points: Points, rows: int) -> list[Array] | None:
        return self.base.moments(self._back(points), rows)
