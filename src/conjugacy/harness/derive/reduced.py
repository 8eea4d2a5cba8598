"""Densities over some of a model's variables."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.density import Density, Likelihood, Points, count, repeated, wrap
from conjugacy.harness.derive.sections import added
from conjugacy.harness.symbols import Expr


class Reduced(Density):
    """The variables in `values` are gone, and these are possible values of them.

    A subclass gives `scopes`, and `parts`, from which the log density is added up.
    """

    def __init__(self, model: Density, values: Mapping[str, Any]) -> None:
        self.model, self.values = model, dict(values)
        self.free = tuple(name for name in model.free if name not in values)
        self.centre = {name: model.centre[name] for name in self.free}
        self.shapes = {name: model.shapes[name] for name in self.free}
        self.discrete = model.discrete & set(self.free)
        self.circular = model.circular & set(self.free)

    def parts(self, points: Points, only: Collection[str]) -> dict[str, tuple[Array, Array]]:
        """These factors' elements, each with the magnitude that sets the rounding of their sum."""
        found = self.model.factors(self.completed(points), only) if only else {}
        flat = {f: values.reshape(len(values), -1) for f, values in found.items()}
        return {f: (elements, np.abs(elements).sum(axis=1)) for f, elements in flat.items()}

    def completed(self, points: Points) -> dict[str, Any]:
        """The points with a value for each variable that is gone."""
        return {name: points[name] for name in self.free} | repeated(self.values, count(points))

    @np.errstate(all="ignore")
    def factors(self, points: Points, only: Collection[str] | None = None) -> dict[str, Array]:
        parts = self.parts(points, [f for f in self.scopes if only is None or f in only])
        return {f: elements for f, (elements, _) in parts.items()}

    def logp(self, points: Points) -> Array:
        return self.logp_and_magnitude(points)[0]

    @np.errstate(all="ignore")
    def logp_and_magnitude(self, points: Points, along: str | None = None) -> list[Array]:
        points = dict(points) | {name: wrap(points[name], -np.pi) for name in self.circular}
        possible = np.ones(count(points), bool)
        for name, (low, high) in self.ranges.items():
            inside = (low <= points[name]) & (points[name] <= high)
            possible &= inside.reshape(len(possible), -1).all(axis=1)
            points[name] = np.clip(points[name], low, high)
        read = [f for f, scope in self.scopes.items() if along is None or along in scope]
        parts = self.parts(points, read).values()
        logp = added(np.where((e == -np.inf).any(axis=1), -np.inf, e.sum(axis=1)) for e, _ in parts)
        if set(self.free) & set(self.unnormalised):  # a transform may restrict one of them
            possible &= self.model.logp(self.completed(points)) != -np.inf
        magnitude = np.sum([size for _, size in parts], axis=0) + self._hidden
        return [np.where(possible, logp, -np.inf), magnitude]

    @cached_property
    def _hidden(self) -> float:
        """What cancels inside the model's own elements, as the log factorials of counts do."""
        start = repeated(dict(self.centre) | self.values, 1)
        shown = sum(np.abs(values).sum() for values in self.model.factors(start).values())
        hidden = self.model.logp_and_magnitude(start)[1][0] - shown
        return float(hidden) if 0 < hidden < np.inf else 0.0

    @property
    def ranges(self) -> Mapping[str, tuple[int, int]]:
        return {name: ends for name, ends in self.model.ranges.items() if name in self.free}

    @property
    def observed(self) -> Mapping[str, Any]:
        return self.model.observed

    @property
    def inputs(self) -> Mapping[str, Any]:
        return self.model.inputs

    @property
    def improper(self) -> Sequence[str]:
        return self.model.improper

    @property
    def unnormalised(self) -> Sequence[str]:
        return self.model.unnormalised

    @property
    def epsilon(self) -> float:
        return self.model.epsilon

    @property
    def data_epsilon(self) -> float:
        return self.model.data_epsilon

    @property
    def cells(self) -> int:
        return self.model.cells

    def near_start(self, n: int, rng: np.random.Generator, width: float = 1.0) -> dict[str, Any]:
        points = self.model.near_start(n, rng, width)
        return {name: points[name] for name in self.free}

    def scattered(self, n: int, rng: np.random.Generator) -> dict[str, Any]:
        points = self.model.scattered(n, rng)
        return {name: points[name] for name in self.free}

    def likelihood(self, name: str, new_data: Mapping[Any, Any] | None = None) -> Likelihood:
        return self.model.likelihood(name, new_data)

    def axes(self, name: str) -> Mapping[str, Sequence[Any] | None]:
        return self.model.axes(name)

    def labels(self, name: str) -> list[str]:
        return self.model.labels(name)

    def written(self, factor: str) -> Sequence[Expr] | None:
        return self.model.written(factor) if factor in self.model.scopes else None

    def story(self) -> tuple[str, ...]:
        return self.model.story()

    def why_impossible(self) -> str:
        return self.model.why_impossible()


class Held(Reduced):
    """The model with some variables held at these values, and some factors left out."""

    def __init__(
        self, model: Density, values: Mapping[str, Any], without: Collection[str] = ()
    ) -> None:
        super().__init__(model, values)
        read = {f: scope - set(values) for f, scope in model.scopes.items() if f not in without}
        self._scopes = {f: scope for f, scope in read.items() if scope}

    @property
    def scopes(self) -> Mapping[str, frozenset[str]]:
        return self._scopes

    def gradient(
        self, points: Points, names: Sequence[str], factor: str | None = None
    ) -> dict[str, Array] | None:
        return self.model.gradient(self.completed(points), names, factor) if factor else None

    def covariances(self, points: Points) -> list[Array]:
        return self.model.covariances(self.completed(points))


def tied_to(density: Density, name: str, given: Collection[str]) -> set[str]:
    """The variables that factors join to this one, by way of none that is given. It is one."""
    found, scopes = {name}, [scope - set(given) for scope in density.scopes.values()]
    while more := {n for scope in scopes if scope & found for n in scope} - found:
        found |= more
    return found
