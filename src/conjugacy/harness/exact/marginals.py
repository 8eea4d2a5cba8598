"""Exact verdicts for what the density alone cannot settle: marginals, moments and predictives."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness.claims import Law, Predictive, Statement
from conjugacy.harness.density import Density, Points, count, take
from conjugacy.harness.derive import (
    Diverges,
    Effort,
    Held,
    Integration,
    OutOfReach,
    marginal_of,
    predictive_of,
    tied_to,
)
from conjugacy.harness.exact import own_classes
from conjugacy.harness.exact.against_derived import AgainstDerived, Difference
from conjugacy.harness.exact.excuses import EPSILON, MOST_EXCUSED, Excuses
from conjugacy.harness.exact.pool import Pool
from conjugacy.harness.exact.tolerance import COARSEST
from conjugacy.harness.findings import Resolution
from conjugacy.harness.judgement import Judgement, refuted

_HARMLESS = 2e-8  # sds; an error of half this passes
_EFFORT = 1.5e8  # a few seconds, after which draws decide
_SETTINGS_EFFORT = 2e7  # after which no more than the fewest settings are tried
_FEWEST_SETTINGS = 3
_MOST_SETTINGS = 12
_REMOTE_SLACK = 1e-4  # at a draw from the prior, a right formula may have few digits


@dataclass(frozen=True)
class Derived:
    """A judgement against the derived posterior, and for a failure, where it was found."""

    judgement: Judgement
    miss: AgainstDerived | None = None
    given: Mapping[str, Any] = field(default_factory=dict)


class DerivedCheck:
    """Derives the posterior when first asked. `hints` are points near which it may have mass."""

    def __init__(
        self, density: Density, hints: Points | None, slack: float, rng: np.random.Generator
    ) -> None:
        self.density, self._hints, self._slack, self._rng = density, hints, slack, rng

    @cached_property
    def _outcome(self) -> Integration | OutOfReach:
        try:
            return self._integrated(self.density, self._hints)
        except OutOfReach as error:
            return error

    @staticmethod
    def _integrated(density: Density, hints: Points | None) -> Integration:
        if density.epsilon > EPSILON:
            raise OutOfReach("its variables are float32")
        return Integration(density, Effort(_EFFORT), hints)

    @property
    def whole(self) -> Integration | None:
        """The derived posterior, with a fresh allowance of effort; None if it is out of reach."""
        if isinstance(self._outcome, OutOfReach):
            return None
        self._outcome.effort.spent = 0.0
        return self._outcome

    @property
    def divergence(self) -> str | None:
        """Why no posterior exists, if its integral was seen to be infinite."""
        return str(self._outcome) if isinstance(self._outcome, Diverges) else None

    @property
    def why_not(self) -> str | None:
        """Why the whole posterior is out of reach, if deriving it was tried."""
        outcome = vars(self).get("_outcome")
        why = str(outcome).rstrip(".") if isinstance(outcome, OutOfReach) else ""
        return why.replace("The ", "the ", why.startswith("The ")) or None

    @property
    def is_finite(self) -> bool:
        """Whether the posterior's integral was shown to be finite."""
        return self.whole is not None and self.whole.integral.tails_seen_to_fall

    @property
    def log_normaliser(self) -> tuple[float, float] | None:
        """The log of the density's integral, and its error."""
        if (whole := self.whole) is None:
            return None
        nodes, coarse = whole.nodes, self.density.data_epsilon / self.density.epsilon
        rounding = nodes.rounding * max(100, 3 * coarse)
        return nodes.log_mass, 3 * nodes.error + rounding + self._slack

    def of_statement(self, statement: Statement, pool: Callable[[], Pool]) -> Derived | None:
        """None if the variable's distribution is out of reach."""
        if statement.conditioned_on or statement.takes:
            return self._at_settings(statement, pool)
        if self.whole is None:
            return None
        with statement.blamed():
            return self._of_variable(self.whole, statement.name, statement.example, self._slack)

    def of_predictive(self, claim: Predictive) -> Derived | None:
        if (whole := self.whole) is None:
            return None
        try:
            truth = predictive_of(whole, claim.name, claim.row_likelihood, claim.new_rows)
        except OutOfReach:
            return None
        by_rows = bool(claim.row_likelihood.event_ndim)
        with claim.blamed():
            return self._judged(AgainstDerived(claim.law, truth, self._rng, by_rows), self._slack)

    def _of_variable(self, whole: Integration, name: str, law: Law, slack: float) -> Derived | None:
        try:
            truth = marginal_of(whole, name)
        except OutOfReach:
            return None
        return self._judged(AgainstDerived(law, truth, self._rng), slack)

    def _at_settings(self, statement: Statement, pool: Callable[[], Pool]) -> Derived | None:
        """Hold the given variables still, and derive the rest afresh at each of their values."""
        density, name = self.density, statement.name
        if not {name, *statement.given} <= set(density.free):
            return None
        held = set(density.free) - tied_to(density, name, statement.conditioned_on)
        passes: list[Derived] = []
        spent = 0.0
        for setting, remote in _settings(pool()):
            if len(passes) >= _FEWEST_SETTINGS and spent > _SETTINGS_EFFORT:
                break
            try:
                whole = self._integrated(Held(density, {n: setting[n] for n in held}), None)
                with statement.blamed(setting):
                    slack = self._slack + _REMOTE_SLACK * remote
                    found = self._of_variable(whole, name, statement.at(setting), slack)
            except InputError as error:
                if not remote and not isinstance(error, OutOfReach):
                    raise
                found = None
            if found and found.judgement.outcome == "fail":
                return replace(found, given={n: setting[n] for n in statement.given})
            if not remote and (found is None or found.judgement.outcome != "pass"):
                return found
            if found and not remote:
                passes.append(found)
                spent += whole.effort.spent
        return max(passes, key=lambda found: found.judgement.limit or 0.0)

    def _judged(self, against: AgainstDerived, slack: float) -> Derived | None:
        found, complete = against.differences(enough=slack + MOST_EXCUSED)
        if not found:
            return None
        blur = _Blur(against, self._rng)
        worst, allowed = max(found, key=lambda d: d.excess), _HARMLESS + slack
        if worst.excess > allowed:
            allowed += blur.for_data
        limit = allowed + worst.error
        if beyond := [d for d in found if d.excess > allowed]:
            if any(d.excess > allowed + blur.of(d) for d in beyond):
                blurred = all(d.excess <= blur.of(d, np.inf) for d in beyond)
                note = "the model is so ill-conditioned that rounding may be to blame"
                size = worst.excess + worst.error
                return Derived(
                    Judgement("fail", size, limit, note=note if blurred else None), against
                )
            note = f"digits lost: it is {worst.excess:.1g} sd off, which conditioning explains"
            return Derived(Judgement("inconclusive", worst.excess, limit, note=note))
        if not complete or max(d.error for d in found) > COARSEST:
            return None
        own = own_classes.own_pieces(against.law)
        if own and not against.is_stated and (why := own_classes.flaw([against.law], self._rng)):
            return Derived(refuted(why))

        def rules_out() -> Resolution:
            def least(of: str) -> float:
                direct = [d for d in found if d.of == of]
                sizes = [
                    _HARMLESS + slack + blur.for_data + 2 * d.error + blur.of(d)
                    for d in direct or [d for d in found if d.of == "density"]
                ]
                # A shift of δ shows in a density as a fraction of δ, the less in more dimensions.
                return max(sizes) * (2 if direct else 8 * against.dimensions) if sizes else np.nan

            return Resolution(least("mean"), least("spread"))

        size, limit = max(d.size for d in found), allowed + max(d.error for d in found)
        return Derived(Judgement("pass", min(size, limit), limit, rules_out=rules_out))


class _Blur:
    """What rounding could do to a textbook formula for this quantity, measured when needed."""

    def __init__(self, against: AgainstDerived, rng: np.random.Generator) -> None:
        self._whole, self._rng = against.truth.whole, rng.spawn(1)[0]
        free, name = self._whole.model.free, against.truth.name
        self._names = [name] if name in free else list(free)

    @cached_property
    def _excuses(self) -> Excuses:
        self._whole.effort.spent = 0.0
        return Excuses(self._whole.model, self._whole.draws(8, self._rng), self._rng)

    @cached_property
    @np.errstate(all="ignore")
    def for_data(self) -> float:
        model = self._whole.model
        coarse = model.data_epsilon > model.epsilon
        return max(map(self._excuses.for_data, self._names)) if coarse else 0.0

    @np.errstate(all="ignore")
    def of(self, difference: Difference, most: float = MOST_EXCUSED) -> float:
        """A blurred mean does not excuse the variable's own spread."""
        excuses, sizes = self._excuses, []
        for name in self._names:
            own_mean = excuses.conditioning.of_mean(name) * (difference.of == "spread")
            sizes.append(excuses.size(name) - own_mean * max(EPSILON, excuses.density.data_epsilon))
        return min(max(sizes), most)


def _settings(pool: Pool) -> Iterator[tuple[dict[str, Any], bool]]:
    """Settings near the posterior, with now and then one from the prior, which is `remote`."""
    for i in range(min(count(pool.typical), _MOST_SETTINGS)):
        yield take(pool.typical, i), False
        if i % 2 and i // 2 < count(pool.scattered):
            yield take(pool.scattered, i // 2), True
