"""A density with some variables integrated out through their derived conditionals."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.harness.density import Density, Points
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
from conjugacy.harness.derive.reduced import Reduced
from conjugacy.harness.derive.sections import DensitySection
from conjugacy.harness.derive.stages import Stage
from conjugacy.harness.names import require_known


class Collapsed(Reduced):
    """p(rest, y) = ∫ p(v, rest, y) dv, for the variables v of each stage in turn."""

    def __init__(self, model: Density, stages: Sequence[Stage] = ()) -> None:
        super().__init__(model, {name: v for stage in stages for name, v in stage.values.items()})
        self.stages = tuple(stages)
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
            section = DensitySection(
                result if result.stages else model, old.names, old.event, old.effort
            )
            again = Stage(Fitter(section, stage.fitter.family), stage.values)
            result = Collapsed(model, [*result.stages, again])
        return result

    @property
    def scopes(self) -> Mapping[str, frozenset[str]]:
        return self._scopes

    def parts(self, points: Points, only: Collection[str]) -> dict[str, tuple[Array, Array]]:
        stages = {stage.factor: stage for stage in self.stages}
        parts = super().parts(points, [f for f in only if f not in stages])
        for stage in (stages[f] for f in only if f in stages):
            elements, magnitude = stage.log_mass(points)
            # A stage that is fitted to an earlier one's results inherits their rounding.
            nested = any(f in stages for f in stage.section.factors)
            parts[stage.factor] = elements, magnitude * (10 if nested else 2)
        return parts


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
        return not not_quadratic(DensitySection(density, block, (), effort), settings)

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
