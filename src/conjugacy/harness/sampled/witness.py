"""Where a check's draws come from, and when they are drawn again before they are believed."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from conjugacy.harness.chains import CannotStart, Draws, Rounds, health_of
from conjugacy.harness.density import Density
from conjugacy.harness.findings import Health
from conjugacy.harness.judgement import Judgement

# The chance that one round of healthy chains casts suspicion on a right claim. Ours must do so
# twice; supplied draws cannot be drawn again, so they get a stricter limit.
ALPHA = 0.005
ALPHA_SUPPLIED = 0.001

_MOST_ROUNDS = 4
_CHEAP_STEPS = 64
_HOPELESS_ESS = 50  # after a long and careful round, which another as long would not mend
_ENDLESS_STEPS = 300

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
        """`refuted` entries need no second opinion; if `needed`, some entry rests on the draws."""
        return Testimony()


@dataclass(frozen=True)
class SuppliedDraws(Witness):
    draws: Draws
    density: Density

    def first_draws(self) -> Draws:
        return self.draws

    def testify(self, judge: Judge, refuted: Collection[Any], needed: bool) -> Testimony:
        heard = _heard(self.draws, self.density, judge, ALPHA_SUPPLIED)
        marked = {e: replace(j, of_supplied_draws=True) for e, j in heard.judgements.items()}
        return replace(heard, judgements=marked, supplied=True)


@dataclass(frozen=True)
class OwnChains(Witness):
    """Draws of the density's free variables and of `names`, made by sampling `source`."""

    density: Density
    source: Density
    names: Collection[str]
    rounds: Rounds
    optional: bool  # whether the exact check can give a verdict if the chains cannot start
    insisted: bool  # whether the user asked for draws even where no verdict needs them

    def first_draws(self) -> Draws | None:
        return self._first.draws if self.insisted or self.rounds.are_quick else None

    def testify(self, judge: Judge, refuted: Collection[Any], needed: bool) -> Testimony:
        needed = needed and not refuted
        if not (needed or self.insisted or self.rounds.are_quick):
            return Testimony()
        draws = self._first.draws
        if draws is None or (not needed and draws.sampler == "enumeration"):
            return self._first  # or the exact check has been through every state of the draws
        if needed:
            draws = self._or_else(self.rounds.spread_out, draws)
        latest = _heard(draws, self.density, judge, ALPHA)
        suspects, retries = set(refuted), 0
        for _ in range(0 if refuted else _MOST_ROUNDS - 1):
            assert latest.draws and latest.health
            if not latest.health.healthy:
                affordable = self.insisted and not retries and latest.draws.steps <= _CHEAP_STEPS
                # Paths this long after more care, or with no prior to end them, stay so.
                lost = latest.draws.steps > _ENDLESS_STEPS and (retries or self.density.improper)
                lost = lost or (retries and not latest.health.ess_bulk >= _HOPELESS_ESS)
                if lost or not (needed or affordable):
                    break
                again, retries = self.rounds.more_careful, retries + 1
            else:
                outcomes = {entry: j.outcome for entry, j in latest.judgements.items()}
                sure = ("pass", "skipped") if needed else ("pass", "skipped", "inconclusive")
                doubts = {entry for entry, outcome in outcomes.items() if outcome not in sure}
                if doubts <= suspects or any(outcomes[e] == "fail" for e in doubts & suspects):
                    break
                again = self.rounds.longer
            if (draws := self._or_else(again, latest.draws)) is latest.draws:
                break
            suspects = doubts if latest.health.healthy else suspects
            latest = _heard(draws, self.density, judge, ALPHA)
        note = "one round of draws disagrees, and no second one bears that out"
        once = {
            entry: replace(j, outcome="inconclusive", note=note)
            for entry, j in latest.judgements.items()
            if j.outcome == "fail" and entry not in suspects
        }
        return replace(latest, judgements={**latest.judgements, **once})

    @cached_property
    def _first(self) -> Testimony:
        try:
            return Testimony(self._completed(self.rounds.first()))
        except CannotStart as error:
            if not self.optional:
                raise
            nan, why = math.nan, str(error).rstrip(".")
            return Testimony(None, Health("none", 0, 0, nan, nan, nan, 0, (why,)))

    def _or_else(self, draw: Callable[[], Draws], before: Draws) -> Draws:
        """A later round that cannot run leaves the draws that there were."""
        try:
            return self._completed(draw())
        except CannotStart:
            return before

    def _completed(self, draws: Draws) -> Draws:
        free = self.density.free
        points = self.source.with_deterministics(draws.points, only=free)
        points = {name: points[name] for name in free}
        return draws.holding(self.density.with_deterministics(points, only=self.names))


def _heard(draws: Draws, density: Density, judge: Judge, alpha: float) -> Testimony:
    health = health_of(draws, density)
    return Testimony(draws, health, judge(draws, alpha) if health.healthy else {})
