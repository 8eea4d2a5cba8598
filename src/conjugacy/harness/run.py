"""The two checks of one claim, in order, and the result that they add up to."""

import math
import platform
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from conjugacy.harness import rounds, sampled, wording
from conjugacy.harness.claims import Statement, scope_of
from conjugacy.harness.consistency import inconsistency
from conjugacy.harness.draws import Draws, supplied
from conjugacy.harness.evidence import Evidence
from conjugacy.harness.exact import ExactCheck
from conjugacy.harness.exhibits import Exhibits
from conjugacy.harness.judgement import Explanation, Judgement, entry_for, explained, refuted
from conjugacy.harness.predictive import Predictive
from conjugacy.harness.recognition import is_scipy
from conjugacy.harness.result import Health, Result
from conjugacy.harness.sampler import MAX_STATES, CannotStart, Sampler
from conjugacy.harness.target import Target
from conjugacy.harness.verdict import decide, overall

type Claimed = Statement | Predictive | Evidence


class Run:
    """Call `draw` or `receive`, and then the other steps in the order in which they stand."""

    def __init__(
        self, target: Target, claimed: Sequence[Claimed], seed: int, approximate: bool
    ) -> None:
        self.target, self.claimed, self.seed, self.approximate = target, claimed, seed, approximate
        valid = [c for c in claimed if not c.invalid]
        self.statements = [c for c in valid if isinstance(c, Statement)]
        self.posterior = [s for s in self.statements if s.kind == "posterior"]
        self.predictives = [c for c in valid if isinstance(c, Predictive)]
        self.by_exact = {c: refuted(c.invalid) if c.invalid else Judgement() for c in claimed}
        self.by_draws: Mapping[Any, Judgement] = {}
        self.exact: ExactCheck | None = None
        self.draws: Draws | None = None
        self.health: Health | None = None
        self._names = {name for s in self.statements for name in (s.name, *s.given)}
        self._redraw: Any = None  # stays None for supplied draws
        # Separate streams, so that no claim can move the sampler.
        self._sampling, self._probing, self._scoring = np.random.default_rng(seed).spawn(3)

    def receive(self, idata: Any) -> None:
        needed = self._names | set(self.target.free if self.predictives else ())
        self.draws = supplied(idata, self.target, needed)

    def draw(self, source: Target, sampler: Sampler, optional: bool) -> None:
        self._redraw = rounds.drawing(self.target, source, self._names, self._sampling)
        try:
            self.draws = self._redraw(sampler)
        except CannotStart as error:
            if not optional:
                raise
            nan = math.nan
            self.health = Health("NUTS", 0, 0, nan, nan, nan, 0, (str(error).rstrip("."),))

    def judge_exactly(self, slack: float) -> None:
        exact = ExactCheck(self.target, self.posterior, self.draws, slack, self._probing)
        self.exact = exact
        for claim in self.claimed:
            if isinstance(claim, Statement) and claim in exact.judgements:
                self.by_exact[claim] = exact.judgements[claim]
            elif isinstance(claim, Evidence):
                self.by_exact[claim] = claim.judge(exact, self.target)
            elif isinstance(claim, Predictive) and exact.chain and not claim.invalid:
                # A predictive is a ratio of evidences, so its formula rounds as the model's does.
                lost = max(exact.lost, exact.rounding)
                self.by_exact[claim] = claim.judge_chain(exact.chain, lost, self._probing)

    def judge_draws(self, sampler: Sampler) -> None:
        target, draws = self.target, self.draws
        waiting: list[Claimed] = [*self.posterior, *self.predictives]
        needed = any(self.by_exact[c].outcome != "pass" for c in waiting)
        if draws is None:
            return
        if self._redraw is None:
            found = rounds.judged_once(draws, target, self._judged, rounds.ALPHA_SUPPLIED)
        elif not needed and target.discrete and target.states(list(target.free), MAX_STATES):
            return  # the exact check has been through every state that the draws came from
        else:
            missed = [c for c, j in self.by_exact.items() if j.outcome == "fail"]
            found = rounds.judged_in_rounds(
                draws, self._redraw, sampler, target, self._judged, missed, needed
            )
        self.draws, self.health, self.by_draws = found.draws, found.health, found.judgements

    def blame_broken_laws(self) -> None:
        """If something disagrees with a confirmed density, see first if its own methods do."""
        judged = [*self.by_draws.values(), *(self.by_exact[p] for p in self.predictives)]
        if self.exact is None or all(j.outcome != "fail" for j in judged):
            return
        for s in self.posterior:
            if self.by_exact[s].outcome == "pass":
                law = s.at(self.exact.typical)
                with s.blamed():
                    if not is_scipy(law.dist) and (why := inconsistency(law, self._probing)):
                        self.by_exact[s] = refuted(why)

    def _judged(self, draws: Draws, alpha: float) -> dict[Any, Judgement]:
        if self.approximate:
            return {}
        alpha /= max(1, len(self.statements) + len(self.predictives))
        return {
            s: sampled.judge(s, draws, self.target, alpha, self.by_exact[s], self._scoring)
            for s in self.statements
        } | {p: p.judge_draws(draws, alpha, self._scoring) for p in self.predictives}

    def _drawn(self, claim: Claimed) -> Judgement:
        if claim in self.by_draws:
            return self.by_draws[claim]
        if self.health is None or claim.invalid or isinstance(claim, Evidence):
            return Judgement()
        return Judgement("approximate" if self.health.healthy else "inconclusive")

    def result(self) -> Result:
        target, exact = self.target, self.exact
        judged = {c: (self.by_exact[c], self._drawn(c)) for c in self.claimed}
        why: dict[Any, Explanation] = {c: e for c in judged if (e := explained(*judged[c]))}
        entries = tuple(entry_for(c, *judged[c], why.get(c)) for c in self.claimed)
        given = self.draws is not None and self._redraw is None
        verdict, blame, deciding = decide(entries, self.health, given, self.approximate)
        constant = exact.constant[0] if exact and exact.constant else None
        stated = [c for c in self.claimed if isinstance(c, Statement) and c.kind == "posterior"]
        return Result(
            verdict=verdict,
            blame=blame,
            summary=wording.summary(verdict, blame, deciding, entries, self.health),
            checks={
                "exact": overall(e.exact for e in entries),
                "sampled": overall(e.sampled for e in entries),
            },
            scope="joint" if exact and exact.chain else scope_of(stated, target),
            unclaimed=tuple(n for n in target.free if n not in {s.name for s in stated}),
            entries=entries,
            health=self.health,
            log_evidence=None if target.structure.improper else constant,
            log_normaliser=constant,
            seed=self.seed,
            versions=versions(),
            samples=self.draws.values if self.draws else {},
            exhibits=Exhibits(
                target, self.statements, self.predictives, self.draws, why, self.seed
            ),
        )


@cache
def versions() -> dict[str, str]:
    packages = ("conjugacy", "pymc", "nutpie", "arviz", "numpy", "scipy")
    return {name: version(name) for name in packages} | {"python": platform.python_version()}
