"""Where a check's draws come from, and when they are drawn again before they are believed."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.harness.chains import MAX_STATES, CannotStart, Draws, Sampler, health_of
from conjugacy.harness.density import Density, every_state
from conjugacy.harness.judgement import Judgement
from conjugacy.harness.result import Health

# The chance that one round of healthy chains casts suspicion on a right claim. Ours must do so
# twice; supplied draws cannot be drawn again, so they get a stricter limit.
ALPHA = 0.005
ALPHA_SUPPLIED = 0.001

_MOST_ROUNDS = 4
_CHEAP_STEPS = 64

type Judge = Callable[[Draws, float], Mapping[Any, Judgement]]


@dataclass(frozen=True)
class Testimony:
    draws: Draws | None = None
    health: Health | None = None
    judgements: Mapping[Any, Judgement] = field(default_factory=dict)  # none if unhealthy
    supplied: bool = False


class Witness:
    """A source of draws. This one has none."""

    def first_draws(self) -> Draws | None:
        """Draws that are at hand before the exact check, which looks where they lie."""
        return None

    def testify(self, judge: Judge, refuted: Collection[Any], needed: bool) -> Testimony:
        """`refuted` entries need no second opinion; if `needed`, the verdict rests on the draws."""
        return Testimony()


@dataclass(frozen=True)
class SuppliedDraws(Witness):
    draws: Draws
    density: Density

    def first_draws(self) -> Draws:
        return self.draws

    def testify(self, judge: Judge, refuted: Collection[Any], needed: bool) -> Testimony:
        return replace(_heard(self.draws, self.density, judge, ALPHA_SUPPLIED), supplied=True)


@dataclass(frozen=True)
class OwnChains(Witness):
    """Draws of the density's free variables and of `names`, made by sampling `source`."""

    density: Density
    source: Density
    names: Collection[str]
    sampler: Sampler
    rng: np.random.Generator
    optional: bool  # whether the exact check can give a verdict if the chains cannot start

    def _draw(self, sampler: Sampler) -> Draws:
        free = self.density.free
        draws = sampler.run(self.source.for_sampler, self.rng)
        points = self.source.with_deterministics(draws.points, only=free)
        points = {name: points[name] for name in free}
        return draws.holding(self.density.with_deterministics(points, only=self.names))

    @cached_property
    def _first(self) -> Testimony:
        try:
            return Testimony(self._draw(self.sampler))
        except CannotStart as error:
            if not self.optional:
                raise
            nan = math.nan
            return Testimony(
                None, Health("NUTS", 0, 0, nan, nan, nan, 0, (str(error).rstrip("."),))
            )

    def first_draws(self) -> Draws | None:
        return self._first.draws

    def testify(self, judge: Judge, refuted: Collection[Any], needed: bool) -> Testimony:
        density, first = self.density, self._first.draws
        if first is None or (not needed and every_state(density, density.free, MAX_STATES)):
            return self._first  # or the exact check has been through every state of the draws
        latest = _heard(first, density, judge, ALPHA)
        suspects, longer, retries = set(refuted), self.sampler.longer(density.for_sampler), 0
        for _ in range(0 if refuted else _MOST_ROUNDS - 1):
            assert latest.draws and latest.health
            if not latest.health.healthy:
                if not needed and (retries or latest.draws.steps > _CHEAP_STEPS):
                    break
                longer, retries = longer.more_careful(latest.draws), retries + 1
            else:
                doubts = {entry for entry, j in latest.judgements.items() if j.outcome != "pass"}
                if doubts <= suspects or any(
                    latest.judgements[e].outcome == "fail" for e in doubts & suspects
                ):
                    break
                suspects = doubts
            latest = _heard(self._draw(longer), density, judge, ALPHA)
        note = "one round of draws disagrees, and no second one bears that out"
        once = {
            entry: replace(j, outcome="inconclusive", note=note)
            for entry, j in latest.judgements.items()
            if j.outcome == "fail" and entry not in suspects
        }
        return replace(latest, judgements={**latest.judgements, **once})


def _heard(draws: Draws, density: Density, judge: Judge, alpha: float) -> Testimony:
    health = health_of(draws, density.discrete)
    return Testimony(draws, health, judge(draws, alpha) if health.healthy else {})
