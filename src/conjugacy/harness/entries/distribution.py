"""An entry that states one variable's distribution or moments."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from conjugacy.harness.chains import Draws
from conjugacy.harness.claims import Statement
from conjugacy.harness.density import Density
from conjugacy.harness.entries.inquiry import Inquiry
from conjugacy.harness.entries.protocol import Claimed
from conjugacy.harness.explain import (
    blame_draws,
    explain_derived,
    explain_draws,
    explain_gap,
    with_term,
)
from conjugacy.harness.judgement import Judgement
from conjugacy.harness.sampled import judge_statement


class DistributionEntry(Claimed):
    statement: Statement

    def __init__(self, statement: Statement, density: Density) -> None:
        self.statement, self.density = statement, density
        self.name, self.kind, self.words = statement.name, statement.kind, statement.words
        self.given, self.invalid = statement.given, statement.invalid

    @property
    def reads(self) -> Collection[str]:
        return {self.name, *self.given}

    def update(self, point: Mapping[str, Any], rng: np.random.Generator) -> Any:
        statement, value = self.statement, np.array(point[self.name])
        if self.invalid or not (statement.has_density and statement.example.normalised):
            return super().update(point, rng)
        with statement.blamed(point):
            for site in statement.sites:
                value[site] = statement.at({**point, self.name: value}, site).draw(1, rng)[0]
        return value

    def judge_exactly(self, inquiry: Inquiry) -> Judgement:
        judgement = inquiry.exact.judgements.get(self.statement, Judgement())
        if miss := inquiry.exact.misses.get(self.statement):
            explain = partial(explain_gap, self.statement, miss.along, miss.law, miss.gap)
            return replace(judgement, explain=explain)
        if judgement.outcome == "fail":
            worded = judgement.explain
            return replace(judgement, explain=lambda: with_term(self.statement, worded()))
        if judgement.outcome == "skipped" and self.statement.is_distribution:
            found = inquiry.derived.of_statement(self.statement, lambda: inquiry.pool)
            if found and found.miss:
                why = partial(explain_derived, found.miss, found.given)
                return replace(found.judgement, explain=why)
            if not found and judgement.note and (why_not := inquiry.derived.why_not):
                note = f"{judgement.note}, and the posterior cannot be derived, as {why_not}"
                return replace(judgement, note=note)
            return found.judgement if found else judgement
        chain = inquiry.exact.chain or ()
        return replace(judgement, chain=chain if self.statement in chain else ())

    def judge_draws(
        self, draws: Draws, alpha: float, exact: Judgement, rng: np.random.Generator
    ) -> Judgement:
        explain = blame_draws if exact.outcome == "pass" else explain_draws
        return judge_statement(self.statement, draws, self.density, alpha, exact, rng, explain)


class ChangedEntry(DistributionEntry):
    """Its density has a Deterministic in place of a variable that the other entries keep."""

    def judge_exactly(self, inquiry: Inquiry) -> Judgement:
        alone = replace(inquiry, density=self.density, statements=[self.statement])
        return super().judge_exactly(alone)
