"""`check`: a claim and a model in, a verdict out."""

import math
import numbers
import platform
import secrets
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness import rounds, sampled, wording
from conjugacy.harness.claims import Statement, by_name, in_order, statements
from conjugacy.harness.draws import Draws, supplied
from conjugacy.harness.evidence import Evidence
from conjugacy.harness.exact import ExactCheck
from conjugacy.harness.exhibits import Exhibits
from conjugacy.harness.graphs import LOCK
from conjugacy.harness.judgement import Explanation, Judgement
from conjugacy.harness.likelihood import with_new_data
from conjugacy.harness.predictive import Predictive
from conjugacy.harness.result import Entry, Finding, Health, Outcome, Resolution, Result
from conjugacy.harness.sampler import MAX_STATES, CannotStart, Sampler
from conjugacy.harness.target import Target
from conjugacy.harness.verdict import decide, overall

type Claimed = Statement | Predictive | Evidence

_PAST_SAMPLING = (
    0.05  # sds; no need to ask what the draws resolve, if the exact check gets this far
)


def check(
    model: Any,
    claim: Mapping[Any, Any],
    *,
    predictive: Mapping[Any, Any] | None = None,
    new_data: Mapping[Any, Any] | None = None,
    log_evidence: float | None = None,
    marginals: Mapping[Any, Any] | None = None,
    idata: Any = None,
    sample_from: Any = None,
    approximate: bool = False,
    sample: bool = True,
    exact: bool = True,
    tolerance: float = 0.0,
    sampler: Sampler | None = None,
    seed: int | None = None,
) -> Result:
    """Is `claim` the posterior of the PyMC `model`?

    Args:
        claim: For each variable, a distribution, a `Moments`, or a function that returns one from
            the variables that its arguments name.
        predictive: For each observed variable, the distribution of a new value, row by row.
        new_data: Values for the model's `pm.Data` at which `predictive` holds.
        log_evidence: The claimed log p(y).
        marginals: Marginals of variables that `claim` states conditionally. They must agree with
            the draws, but a pass does not wait on them.
        idata: Draws from any sampler, in place of ours.
        sample_from: An equivalent model that is easier for NUTS. It has each free variable of
            `model` under the same name, free or as a Deterministic.
        approximate: The claim is an approximation; measure it, but do not judge it.
        sample, exact: Turn either check off.
        tolerance: Slack in the log density, for a claim typed with rounded numbers.
        seed: Replays a run. By default one is drawn, and reported.
    """
    _require_sound(sample, exact, idata, tolerance, sampler)
    seed = chosen_seed(seed)
    if new_data is not None and not predictive:
        raise InputError("new_data is only of use to a predictive; pass predictive= too.")
    # Probes go far into the tails, where a claim's arithmetic may well overflow.
    with LOCK, np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        target = model if isinstance(model, Target) else Target(model)
        new = with_new_data(target, new_data)
        claimed: list[Claimed] = [
            *statements(claim, target),
            *statements(marginals, target, "marginal"),
            *(
                Predictive(n, d, new, tolerance)
                for n, d in by_name(predictive, "predictive").items()
            ),
            *([] if log_evidence is None else [Evidence.read(log_evidence)]),
        ]
        if not claimed:
            raise InputError(
                f"The claim is empty. The model's variables: {', '.join(target.free)}."
            )
        run = _Run(target, claimed, seed, idata is not None, approximate)
        source = target if sample_from is None else _stand_in(sample_from, target)
        exact = exact and not approximate
        with target.sparing_threads():
            run.judge(source, idata, sampler or Sampler(), sample, exact, tolerance)
            return run.result()


def chosen_seed(seed: int | None) -> int:
    if seed is None:
        return secrets.randbelow(10**6)
    if not isinstance(seed, numbers.Integral) or seed < 0:
        raise InputError(f"seed must be a whole number, 0 or more; got {seed!r}.")
    return int(seed)


def _require_sound(sample: bool, exact: bool, idata: Any, tolerance: float, sampler: Any) -> None:
    if not sample and not exact:
        raise InputError("With both the sampled and the exact check off, nothing would be checked.")
    if not sample and idata is not None:
        raise InputError("idata= gives draws for the sampled check, which sample=False turns off.")
    if not (isinstance(tolerance, numbers.Real) and 0 <= tolerance < math.inf):
        raise InputError(f"tolerance must be a number, 0 or more; got {tolerance!r}.")
    if not isinstance(sampler, Sampler | None):
        raise InputError(
            "sampler must be a conjugacy.Sampler. Pass other samplers' draws as idata=."
        )


def _stand_in(model: Any, target: Target) -> Target:
    source = Target(model)
    for name in target.free:
        if source.shapes.get(name) != target.shapes[name]:
            raise InputError(
                f"sample_from has no variable '{name}' of shape {target.shapes[name]}."
            )
    return source


class _Run:
    """The two checks of one claim, and the result that they add up to."""

    def __init__(
        self, target: Target, claimed: Sequence[Claimed], seed: int, given: bool, approximate: bool
    ) -> None:
        self.target, self.claimed, self.seed = target, claimed, seed
        self.supplied, self.approximate = given, approximate
        valid = [c for c in claimed if not c.invalid]
        self.statements = [c for c in valid if isinstance(c, Statement)]
        self.posterior = [s for s in self.statements if s.kind == "posterior"]
        self.predictives = [c for c in valid if isinstance(c, Predictive)]
        self.by_exact: dict[Any, Judgement] = {c: _refuted(c.invalid) for c in claimed if c.invalid}
        self.by_draws: Mapping[Any, Judgement] = {}
        self.exact: ExactCheck | None = None
        self.draws: Draws | None = None
        self.health: Health | None = None
        # Separate streams, so that no claim can move the sampler.
        self._sampling, self._probing, self._scoring = np.random.default_rng(seed).spawn(3)

    def judge(
        self, source: Target, idata: Any, sampler: Sampler, sample: bool, exact: bool, slack: float
    ) -> None:
        target = self.target
        names = {name for s in self.statements for name in (s.name, *s.given)}
        draw = rounds.drawing(target, source, names, self._sampling)
        if idata is not None:
            self.draws = supplied(
                idata, target, names | set(target.free if self.predictives else ())
            )
        elif sample:
            try:
                self.draws = draw(sampler)
            except CannotStart as error:
                if not exact:
                    raise
                nan, problem = math.nan, str(error).rstrip(".")
                self.health = Health("NUTS (nutpie)", 0, 0, nan, nan, nan, 0, (problem,))
        if exact:
            self._judge_exactly(slack)
        unsettled = any(self._exactly(c) != "pass" for c in [*self.posterior, *self.predictives])
        enumerated = (
            idata is None and target.discrete and target.states(list(target.free), MAX_STATES)
        )
        if self.draws is None or (enumerated and not unsettled):
            return
        if idata is not None:
            found = rounds.judged_once(self.draws, target, self._judge_draws, rounds.ALPHA_SUPPLIED)
        else:
            refuted = [c for c, j in self.by_exact.items() if j.outcome == "fail"]
            found = rounds.judged_in_rounds(
                self.draws, draw, sampler, target, self._judge_draws, refuted, unsettled
            )
        self.draws, self.health, self.by_draws = found.draws, found.health, found.judgements

    def _judge_exactly(self, slack: float) -> None:
        self.exact = exact = ExactCheck(
            self.target, self.posterior, self.draws, slack, self._probing
        )
        self.by_exact |= exact.judgements
        for claim in self.claimed:
            if isinstance(claim, Evidence):
                self.by_exact[claim] = claim.judge(exact, self.target)
        for p in self.predictives if exact.chain else ():
            self.by_exact[p] = p.judge_chain(exact.chain or (), exact.lost, self._probing)

    def _exactly(self, claim: object) -> Outcome:
        return self.by_exact.get(claim, Judgement()).outcome

    def _judge_draws(self, draws: Draws, alpha: float) -> dict[Any, Judgement]:
        if self.approximate:
            return {}
        alpha /= max(1, len(self.statements) + len(self.predictives))
        return {
            s: sampled.judge(s, draws, self.target, alpha, self._exactly(s), self._scoring)
            for s in self.statements
        } | {p: p.judge_draws(draws, alpha, self._scoring) for p in self.predictives}

    def result(self) -> Result:
        explanations: dict[Any, Explanation] = {}
        entries = tuple(self._entry(claim, explanations) for claim in self.claimed)
        verdict, blame, deciding = decide(entries, self.health, self.supplied, self.approximate)
        constant = self.exact.constant[0] if self.exact and self.exact.constant else None
        proper = not self.target.structure.improper
        return Result(
            verdict=verdict,
            blame=blame,
            summary=wording.summary(verdict, blame, deciding, entries, self.health),
            checks={
                "exact": overall(e.exact for e in entries),
                "sampled": overall(e.sampled for e in entries),
            },
            scope=self._scope(),
            unclaimed=tuple(n for n in self.target.free if n not in {c.name for c in self.claimed}),
            entries=entries,
            health=self.health,
            log_evidence=constant if proper else None,
            log_normaliser=constant,
            seed=self.seed,
            versions=versions(),
            samples=self.draws.values if self.draws else {},
            exhibits=Exhibits(
                self.target, self.statements, self.predictives, self.draws, explanations, self.seed
            ),
        )

    def _entry(self, claim: Claimed, explanations: dict[Any, Explanation]) -> Entry:
        exact = self.by_exact.get(claim, Judgement())
        drawn = self.by_draws.get(claim, Judgement())
        if (
            self.health
            and claim in [*self.statements, *self.predictives]
            and claim not in self.by_draws
        ):
            measured = self.approximate and self.health.healthy
            drawn = replace(drawn, outcome="approximate" if measured else "inconclusive")
        failed = next((j for j in (exact, drawn) if j.outcome == "fail"), None)
        passed = [j for j in (exact, drawn) if j.outcome == "pass"]
        if failed:
            explanations[claim] = failed.explain()
        own_units = claim.kind != "predictive"  # whose exact check counts standard errors instead
        notes = [
            j.note
            for j in (exact, drawn)
            if j.note and (j.outcome != "skipped" or not (passed or failed))
        ]
        return Entry(
            name=claim.name,
            kind=claim.kind,  # type: ignore[arg-type]
            claim=claim.words,
            given=claim.given,
            exact=exact.outcome,
            sampled=drawn.outcome,
            gap=exact.size if own_units else None,
            tolerance=exact.limit if own_units else None,
            distance=drawn.size,
            limit=drawn.limit,
            rules_out=None if failed else _sharpest(passed),
            findings=explanations[claim].findings if failed else (),
            notes=tuple(notes),
        )

    def _scope(self) -> Any:
        """Only a chain in which each link names all those before it promises the joint."""
        claimed = [c for c in self.claimed if isinstance(c, Statement) and c.kind == "posterior"]
        ordered, acyclic = in_order([s for s in claimed if s.name in self.target.free])
        links = all(
            {t.name for t in ordered[:i]} <= set(s.given) and (s.invalid or s.is_joint)
            for i, s in enumerate(ordered)
        )
        whole = acyclic and links and len(ordered) == len(self.target.free)
        if whole or (self.exact and self.exact.chain):
            return "joint"
        return "conditionals only" if any(s.given for s in claimed) else "marginals only"


def _sharpest(passed: Sequence[Judgement]) -> Resolution | None:
    sizes = []
    for judgement in passed:
        if size := judgement.rules_out():
            sizes.append(size)
            if size.shift < _PAST_SAMPLING:
                break
    return min(sizes, key=lambda size: size.shift, default=None)


def _refuted(why: str) -> Judgement:
    found = Finding("parameter", f"it is no distribution, as {why}")
    return Judgement("fail", explain=lambda: Explanation((found,)))


@cache
def versions() -> dict[str, str]:
    packages = ("conjugacy", "pymc", "nutpie", "arviz", "numpy", "scipy")
    return {name: version(name) for name in packages} | {"python": platform.python_version()}
