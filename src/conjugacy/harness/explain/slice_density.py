"""The slice on which a claim missed, as a density that `derive` can read factor by factor."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.claims import Law, is_frozen, laws
from conjugacy.harness.density import Density, Points, count
from conjugacy.harness.exact import Slice, moving


class SliceDensity(Density):
    """Its one variable is the slice's site.

    A variable u that is divided out leaves p(v, u, y) / q(u | v), at any u. The division is counted
    in u's own factor, and a normal u is put at its mean, where the factors' terms are the familiar
    ones: the prior's quadratic, and the residual sum of squares.
    """

    def __init__(self, along: Slice) -> None:
        self.along, self.model, name = along, along.density, along.name
        self.free = (name,)
        self.centre, self.shapes = {name: along.current}, {name: np.shape(along.current)}
        self.discrete, self.circular = self.model.discrete & {name}, self.model.circular & {name}
        self.divided = moving(name, along.divided)

    @property
    def scopes(self) -> Mapping[str, frozenset[str]]:
        moved = {self.along.name, *(statement.name for statement in self.divided)}
        return {f: frozenset(self.free) for f, scope in self.model.scopes.items() if scope & moved}

    @property
    def ranges(self) -> Mapping[str, tuple[int, int]]:
        return {name: ends for name, ends in self.model.ranges.items() if name in self.free}

    @property
    def epsilon(self) -> float:
        return self.model.epsilon

    @property
    def cells(self) -> int:
        return self.model.cells

    def completed(self, values: Any) -> tuple[Points, dict[str, Array]]:
        """The model's points at these values of the site, and log q of each divided variable."""
        return self.along.completed(values, partial(_central, rng=self.along.rng))

    def factors(self, points: Points, only: Collection[str] | None = None) -> dict[str, Array]:
        completed, logq = self.completed(points[self.along.name])
        found = self.model.factors(completed, self.scopes if only is None else only)
        sums = {f: values.reshape(count(points), -1).sum(axis=1) for f, values in found.items()}
        return {f: total - logq.get(f, 0.0) for f, total in sums.items()}

    def logp(self, points: Points) -> Array:
        return self.along(points[self.along.name])[0]


def _central(law: Law, rng: np.random.Generator) -> Any:
    normal = is_frozen(law.dist) and law.dist.dist.name == "norm"
    if normal or isinstance(law, laws.Elliptical):
        return law.moments()[0].reshape(1, *law.shape)
    return law.draw(1, rng)
