"""Drawing again: for longer, from better starts, or with more care after unhealthy chains."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from conjugacy.arrays import Seed
from conjugacy.harness.chains.draws import Draws
from conjugacy.harness.chains.health import health_of
from conjugacy.harness.chains.sampler import (
    MAX_DRAWN_VALUES,
    MAX_DRAWS,
    MAX_STATES,
    Sampler,
    suits_nuts,
)
from conjugacy.harness.chains.scouts import scout
from conjugacy.harness.density import Points, density_of, every_state, sparing_threads
from conjugacy.harness.findings import Health

if TYPE_CHECKING:
    import pymc as pm

    from conjugacy.harness.density.pymc import PyMCDensity

_QUICKLY_ENUMERATED = 2_000_000  # states × the size of the data
_CAREFUL_TUNE = 1500
_LONG_PATHS = 30  # gradients for each draw, which suggests correlations


class Rounds:
    """Successive runs of a sampler on one posterior. Each returns the free variables."""

    def __init__(self, density: "PyMCDensity", sampler: Sampler, rng: np.random.Generator) -> None:
        self.density, self.sampler, self.rng = density, sampler, rng
        most = min(MAX_DRAWS, MAX_DRAWN_VALUES // sum(v.size for v in density.start))
        self._longer = replace(
            sampler, draws=min(4 * sampler.draws, max(20, most // sampler.chains))
        )
        self._starts: Points | None = None
        self.latest: Draws | None = None

    @property
    def are_quick(self) -> bool:
        """PyMC's compound step is not: it takes seconds to compile, and then runs in Python."""
        few = min(MAX_STATES, _QUICKLY_ENUMERATED // self.density.cells)
        return suits_nuts(self.density) or bool(every_state(self.density, self.density.free, few))

    def first(self) -> Draws:
        """Chains from near the model's own starting point."""
        return self._run(self.sampler)

    def spread_out(self) -> Draws:
        """The latest chains, or new ones if scouts from across the prior find mass elsewhere."""
        assert self.latest is not None
        if self.latest.sampler == "enumeration":
            return self.latest
        with np.errstate(all="ignore"):
            report = scout(self.density, self.latest, self.rng)
        self._starts = report.starts
        return self._run(self.sampler) if report.found_more else self.latest

    def longer(self) -> Draws:
        """Four times the draws, as far as the limits allow."""
        return self._run(self._longer)

    def more_careful(self) -> Draws:
        """Longer, with shorter steps and more tuning. After long paths, it learns correlations."""
        assert self.latest is not None
        now = self._longer
        self._longer = replace(
            now,
            tune=max(now.tune, min(_CAREFUL_TUNE, MAX_DRAWS // now.chains)),
            target_accept=1 - (1 - now.target_accept) / 4,
            low_rank=now.low_rank or self.latest.steps > _LONG_PATHS,
        )
        return self.longer()

    def _run(self, sampler: Sampler) -> Draws:
        self.latest = sampler.run(self.density, self.rng, self._starts)
        return self.latest


def draw_carefully(model: "pm.Model", sampler: Sampler, seed: Seed) -> tuple[Draws, Health]:
    """A model's free variables and Deterministics, drawn a second time if they are unhealthy."""
    density = density_of(model)
    rounds = Rounds(density.for_sampler, sampler, np.random.default_rng(seed))
    with sparing_threads(density):
        for draw in (rounds.first, rounds.more_careful):
            if (health := health_of(draws := draw(), density)).healthy:
                break
    return draws.holding(density.with_deterministics(draws.points)), health
