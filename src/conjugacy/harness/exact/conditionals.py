"""The exact check: if q is the posterior, log p(θ, y) − log q(θ) is the same at every θ."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.harness.claims import Statement, in_order
from conjugacy.harness.density import Density, take
from conjugacy.harness.exact import own_classes
from conjugacy.harness.exact.by_gaps import compare_gaps
from conjugacy.harness.exact.by_states import StateComparison, states_of
from conjugacy.harness.exact.excuses import Excuses
from conjugacy.harness.exact.pool import Pool
from conjugacy.harness.exact.question import Answer, Miss, Question
from conjugacy.harness.exact.tolerance import HARMLESS, with_tolerance
from conjugacy.harness.judgement import Judgement, refuted

_OWN_CLASS_SETTINGS = 4  # near the posterior, and as many far from it


class ExactCheck:
    """Judges every statement that it can reach. `slack` admits claims with rounded numbers."""

    def __init__(
        self,
        density: Density,
        claimed: Sequence[Statement],
        pool: Pool,
        slack: float,
        rng: np.random.Generator,
    ) -> None:
        self.density, self.pool, self.slack, self.rng = density, pool, slack, rng
        self.excuses = Excuses(density, pool.typical, rng)
        self._claimed = [s for s in claimed if s.kind == "posterior"]
        self._answers = {
            s: Answer(Judgement(note=why)) for s in self._claimed if (why := self._barred(s))
        }
        # The statements that hold, if with digits lost, and what was divided out to show each.
        self._divisors: dict[Statement, set[str]] = {}
        self.rounding = 0.0  # the widest gap that the model's own rounding allowed any entry
        self._judge_all()
        self.judgements = {s: answer.judgement for s, answer in self._answers.items()}
        self.misses: dict[Statement, Miss] = {s: a.miss for s, a in self._answers.items() if a.miss}

    @property
    def typical(self) -> dict[str, Any]:
        """One point near the posterior."""
        return take(self.pool.typical, 0)

    @property
    def lost(self) -> float:
        """The widest gap that was put down to conditioning."""
        return self.excuses.lost

    def forgotten(self, statement: Statement) -> tuple[str, ...]:
        """In a claim with a cycle, the variables that an entry is tied to and leaves out."""
        answer = self._answers.get(statement)
        return answer.tied if answer and not in_order(self._claimed)[1] else ()

    def _barred(self, statement: Statement) -> str | None:
        name = statement.name
        if name not in self.density.free:
            return f"{name} is a Deterministic that is no one-to-one map of one variable"
        if name in statement.depends and statement.is_distribution:
            return f"it is given a Deterministic of {name} itself"
        return None if statement.has_density else "moments have no density to compare"

    def _judge_all(self) -> None:
        """Each confirmed statement can be divided out, which may bring another within reach."""
        pending = in_order([s for s in self._claimed if s not in self._answers])[0][::-1]
        tried: set[Any] = set()
        while todo := [s for s in pending if (s, self._divisible(s)) not in tried]:
            statement = todo[0]
            divided = self._divisible(statement)
            tried.add((statement, divided))
            with statement.blamed():
                answer = self._answers[statement] = self._judge(statement, divided)
            if answer.judgement.outcome != "skipped":
                pending.remove(statement)
            if answer.lost is not None:
                self.excuses.lost = max(self.excuses.lost, answer.lost)
                self.rounding = max(self.rounding, answer.rounding)
                if statement.is_distribution:
                    self._divisors[statement] = {s.name for s in divided}

    def _divisible(self, statement: Statement) -> tuple[Statement, ...]:
        chosen: list[Statement] = []
        for other, needs in () if statement.full else self._divisors.items():
            gone = {s.name for s in chosen}
            if other.name not in statement.depends and needs <= gone and not gone & other.depends:
                chosen.append(other)
        return tuple(chosen)

    def _judge(self, statement: Statement, divided: Sequence[Statement]) -> Answer:
        question = Question(
            statement, divided, self.density, self.pool, self.excuses, self.slack, self.rng
        )
        states = states_of(question)
        answer = (
            compare_gaps(question) if states is None else StateComparison(question, states).answer()
        )
        if answer.judgement.outcome != "fail" and (why := self._flaw(question)):
            return Answer(refuted(why))
        return answer

    def _flaw(self, question: Question) -> str | None:
        if not own_classes.own_pieces(question.statement.example):
            return None
        visits = list(question.visits(question.settings()))
        near, far = ([v for v in visits if v[0].remote == remote] for remote in (False, True))
        some = [
            part[i]
            for part in (near, far)
            for i in self.rng.permutation(len(part))[:_OWN_CLASS_SETTINGS]
        ]
        possible = [
            v for v in some if np.isfinite((a := question.along(*v))(a.current[None])[0][0])
        ]
        # Drawing once leaves out the remote settings at which the function breaks down.
        tried = (
            question.attempt(at, site, lambda law: (law, law.draw(1, self.rng)))
            for at, site in possible
        )
        return own_classes.flaw([found[0] for found in tried if found], self.rng)

    @cached_property
    def chain(self) -> list[Statement] | None:
        """The statements in the order of drawing, if together they are the confirmed joint."""
        ordered, acyclic = in_order(list(self._divisors))
        whole = acyclic and {s.name for s in ordered} == set(self.density.free)
        return ordered if whole else None

    @cached_property
    def constant(self) -> tuple[float, float] | None:
        """log p(θ, y) − log q(θ) for the whole chain, and its tolerance."""
        if self.chain is None:
            return None
        points = take(self.pool.typical, slice(2 if self.density.is_large else 4))
        logp, tolerance = with_tolerance(self.density, points)
        for i in range(len(logp)):
            point = take(points, i)
            logp[i] -= sum(s.at(point).logpdf(points[s.name][i : i + 1])[0] for s in self.chain)
        best = int(np.argmin(np.where(np.isfinite(logp), tolerance, np.inf)))
        if not np.isfinite(logp[best]):
            return None
        data = sum(map(self.excuses.for_data, self.density.free))
        data += self.density.data_epsilon / self.density.epsilon * tolerance.max() / 20 * (data > 0)
        size = sum(s.example.size for s in self.chain)
        slack = self.slack + data + 10 * self.lost + HARMLESS * np.sqrt(size)
        return float(logp[best]), float(tolerance.max() + slack)
