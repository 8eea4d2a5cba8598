"""A density with some variables integrated out through their derived conditionals."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.harness.density import Density, Likelihood, Points, count, repeated, wrap
from conjugacy.harness.derive.effort import Effort, OutOfReach
from conjugacy.harness.derive.fitting import Fitter
from conjugacy.harness.derive.recognition import (
    Obstacle,
    generic_settings,
    is_covariance,
    is_simplex,
    not_quadratic,
    recognise,
)
from conjugacy.harness.derive.sections import Section, added
from conjugacy.harness.derive.stages import Stage
from conjugacy.harness.names import require_known
from conjugacy.harness.symbols import Expr


class Collapsed(Density):
    """p(rest, y) = ∫ p(v, rest, y) dv, for the variables v of each stage in turn."""

    def __init__(self, model: Density, stages: Sequence[Stage] = ()) -> None:
        self.model, self.stages = model, tuple(stages)
        self._values = {name: v for stage in stages for name, v in stage.values.items()}
        self.free = tuple(name for name in model.free if name not in self._values)
        self.centre = {name: model.centre[name] for name in self.free}
        self.shapes = {name: model.shapes[name] for name in self.free}
        self.discrete = model.discrete & set(self.free)
        self.circular = model.circular & set(self.free)
        scopes = dict(model.scopes)
        for stage in stages:
            scopes = {f: s for f, s in scopes.items() if f not in stage.section.factors}
            scopes[stage.factor] = frozenset(stage.section.given)
        self._scopes = scopes

    def without(
        self, names: Sequence[str], settings: Points, effort: Effort
    ) -> "Collapsed | Obstacle":
        """With one more variable, or one more normal block, integrated out."""
        inner = self if self.stages else self.model
        found = recognise(inner, names, {name: settings[name] for name in self.free}, effort)
        if isinstance(found, Obstacle):
            return found
        stage = Stage(found.fitter, {name: settings[name][0] for name in names})
        return Collapsed(self.model, [*self.stages, stage])

    def of_another(self, model: Density) -> "Collapsed":
        """The same stages for a model with more factors, which must keep to the same families."""
        result = Collapsed(model)
        for stage in self.stages:
            old = stage.section
            section = Section(result if result.stages else model, old.names, old.event, old.effort)
            again = Stage(Fitter(section, stage.fitter.family), stage.values)
            result = Collapsed(model, [*result.stages, again])
        return result

    @property
    def scopes(self) -> Mapping[str, frozenset[str]]:
        return self._scopes

    @cached_property
    def ranges(self) -> Mapping[str, tuple[int, int]]:  # type: ignore[override]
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

    def completed(self, points: Points) -> dict[str, Any]:
        """The points with some possible value for each variable that was integrated out."""
        return {name: points[name] for name in self.free} | repeated(self._values, count(points))

    def _parts(self, points: Points, only: Collection[str]) -> dict[str, tuple[Array, Array]]:
        stages = {stage.factor: stage for stage in self.stages}
        parts = {f: stages[f].log_mass(points) for f in only if f in stages}
        if plain := [f for f in only if f not in stages]:
            for f, values in self.model.factors(self.completed(points), plain).items():
                elements = values.reshape(len(values), -1)
                parts[f] = elements, np.abs(elements).sum(axis=1)
        return parts

    def factors(self, points: Points, only: Collection[str] | None = None) -> dict[str, Array]:
        with np.errstate(all="ignore"):
            parts = self._parts(points, [f for f in self.scopes if only is None or f in only])
        return {f: elements for f, (elements, _) in parts.items()}

    def logp(self, points: Points) -> Array:
        return self.logp_and_magnitude(points)[0]

    def logp_and_magnitude(self, points: Points, along: str | None = None) -> list[Array]:
        points = dict(points) | {name: wrap(points[name], -np.pi) for name in self.circular}
        possible = np.ones(count(points), bool)
        for name, (low, high) in self.ranges.items():
            inside = (low <= points[name]) & (points[name] <= high)
            possible &= inside.reshape(len(possible), -1).all(axis=1)
            points[name] = np.clip(points[name], low, high)
        read = [f for f, scope in self.scopes.items() if along is None or along in scope]
        with np.errstate(all="ignore"):
            parts = self._parts(points, read).values()
            logp = added(added(e.T) if e.shape[1] < 3 else e.sum(axis=1) for e, _ in parts)
            if set(self.free) & set(self.unnormalised):  # a transform may restrict one of them
                possible &= self.model.logp(self.completed(points)) != -np.inf
        # A later stage fits to an earlier one's results, and inherits their rounding.
        nested = any(f not in self.model.scopes for s in self.stages for f in s.section.factors)
        magnitude = sum(size for _, size in parts) * (10 if nested else 2) + self._hidden
        return [np.where(possible, logp, -np.inf), magnitude]

    @cached_property
    def _hidden(self) -> float:
        """What cancels inside the model's own elements, as the log factorials of counts do."""
        start = repeated(self.centre | self._values, 1)
        shown = sum(np.abs(values).sum() for values in self.model.factors(start).values())
        hidden = self.model.logp_and_magnitude(start)[1][0] - shown
        return float(hidden) if 0 < hidden < np.inf else 0.0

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


def collapsed(density: Density, names: Collection[str]) -> Collapsed:
    """The density of the other variables, with these integrated out.

    Its points hold the remaining free variables, and it has no Deterministics. Its log density is
    NaN where a conditional has no finite integral.

    Raises:
        InputError: If one of them has no known family, whatever the order of integration.
    """
    for name in names:
        require_known(name, density.free, "collapsed= names", "free variable")
    with np.errstate(all="ignore"):
        try:
            result, obstacles = integrated_out(
                Collapsed(density), names, generic_settings(density), Effort()
            )
        except OutOfReach as error:
            raise InputError(f"{', '.join(names)} cannot be integrated out: {error}.") from error
    if obstacles:
        name, obstacle = next(iter(obstacles.items()))
        gone = [n for n in names if n not in obstacles]
        after = f" once {', '.join(gone)} {'are' if len(gone) > 1 else 'is'}" if gone else ""
        raise InputError(f"'{name}' cannot be integrated out{after}: {obstacle.text}.")
    return result


def integrated_out(
    density: Collapsed, names: Collection[str], settings: Points, effort: Effort
) -> tuple[Collapsed, dict[str, Obstacle]]:
    """Integrate out as many of these as can be, and say what stops each of the others."""
    obstacles: dict[str, Obstacle] = {}
    for block in normal_blocks(density.model, names, settings, effort):
        if len(block) > 1 and isinstance(
            found := density.without(block, settings, effort), Collapsed
        ):
            density = found
    failed: set[tuple[str, frozenset[str]]] = set()
    left = [name for name in _in_order_of_trial(density) if name in names]
    while todo := [name for name in left if (name, _reading(density, name)) not in failed]:
        name = todo[0]
        found = density.without([name], settings, effort)
        if isinstance(found, Obstacle):
            obstacles[name] = found
            failed.add((name, _reading(density, name)))
        else:
            density = found
            left.remove(name)
    return density, {name: obstacles[name] for name in left}


def _reading(density: Density, name: str) -> frozenset[str]:
    return frozenset(f for f, scope in density.scopes.items() if name in scope)


def _in_order_of_trial(density: Density) -> list[str]:
    """Children before their parents, and continuous variables before discrete ones."""
    children_first = density.free[::-1]
    return sorted(children_first, key=lambda name: name in density.discrete)


def normal_blocks(
    density: Density, names: Collection[str], settings: Points, effort: Effort
) -> list[list[str]]:
    """Groups of these variables in which the log density is quadratic, larger variables first."""

    def quadratic(block: list[str]) -> bool:
        return not not_quadratic(Section(density, block, (), effort), settings)

    def plain(name: str) -> bool:
        x = np.asarray(settings[name])
        return not (
            name in density.discrete | density.circular or is_simplex(x) or is_covariance(x)
        )

    blocks: list[list[str]] = []
    candidates = [name for name in reversed(density.free) if name in names and plain(name)]
    for name in sorted(candidates, key=lambda name: -np.size(density.centre[name])):
        if not quadratic([name]):
            continue
        touching = [
            b for b in blocks if any(_reading(density, name) & _reading(density, n) for n in b)
        ]
        merged = [name, *(n for block in touching for n in block)]
        merged.sort(key=list(density.free).index)
        if not touching or quadratic(merged):
            blocks = [*(block for block in blocks if block not in touching), merged]
    return blocks
