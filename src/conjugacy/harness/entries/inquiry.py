"""The work on a model that the entries of one claim share. Each part is done when first needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conjugacy.harness.chains import Draws
from conjugacy.harness.claims import Statement
from conjugacy.harness.density import Density, count, take
from conjugacy.harness.exact import DerivedCheck, ExactCheck, Pool, pool_for


@dataclass(frozen=True, eq=False)
class Inquiry:
    density: Density
    statements: Sequence[Statement]  # the claim's valid ones
    draws: Draws | None  # they may be unhealthy, so they only suggest where to look
    slack: float  # the user's `tolerance`
    rng: np.random.Generator
    is_exact: bool = True  # whether the exact check is on

    @cached_property
    def pool(self) -> Pool:
        """Values of all the variables, near the posterior and from the prior."""
        return pool_for(self.density, self.statements, self.draws, self.rng)

    @cached_property
    def exact(self) -> ExactCheck:
        return ExactCheck(self.density, self.statements, self.pool, self.slack, self.rng)

    @cached_property
    def derived(self) -> DerivedCheck:
        """The whole posterior, where it can be derived, and whether its integral is finite."""
        hints = None
        if self.draws is not None and set(self.density.free) <= set(self.draws.values):
            points = {name: self.draws.points[name] for name in self.density.free}
            hints = take(points, np.arange(1, 8, 2) * count(points) // 8)
        return DerivedCheck(self.density, hints, self.slack, self.rng.spawn(1)[0])
