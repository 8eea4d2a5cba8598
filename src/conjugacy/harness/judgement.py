"""What one check makes of one entry."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from conjugacy.harness.findings import Entry, Finding, Outcome, Resolution

_PAST_SAMPLING = 0.05  # sds: an exact check this sharp leaves no need to ask what draws resolve


@dataclass(frozen=True)
class Explanation:
    findings: tuple[Finding, ...] = ()
    repaired: Any = None  # the Law that the claim should have been, if one was found
    claimed: Any = None  # the Law that it stands in for
    where: str = ""  # the one row or component that both describe, if not the whole
    miss: Any = None  # where the exact check refuted the entry, for the report to draw


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome = "skipped"
    size: float | None = None  # of the disagreement, in the check's own unit
    limit: float | None = None
    rules_out: Callable[[], Resolution | None] = field(default=lambda: None)
    note: str | None = None
    explain: Callable[[], Explanation] = Explanation  # costly, so called only for a failure
    chain: Sequence[Any] = ()  # the exactly confirmed joint, as statements, if it is a link of one
    of_supplied_draws: bool = False  # they are then what is under test, however sharp the claim

    @property
    def leaves_nothing_to_sampling(self) -> bool:
        size = self.rules_out()
        return self.outcome == "fail" or (size is not None and size.shift < _PAST_SAMPLING)


def refuted(why: str) -> Judgement:
    found = Finding("parameter", f"it is no distribution, as {why}")
    return Judgement("fail", explain=lambda: Explanation((found,)))


def explained(exact: Judgement, drawn: Judgement) -> Explanation | None:
    """Why the entry failed, if it did. A repair that breaks down must not cost the verdict."""
    failed = next((j for j in (exact, drawn) if j.outcome == "fail"), None)
    try:
        why = failed.explain() if failed else None
        vague = why and all(finding.kind == "density" for finding in why.findings)
        if why and vague and failed is exact and drawn.outcome == "fail":
            seen = [f for f in drawn.explain().findings if f.kind != "density"]
            return replace(why, findings=(*seen, *why.findings))
        return why
    except Exception:
        text = "it differs from the posterior in a way that no simple change repairs"
        return Explanation((Finding("density", text),))


def entry_for(
    claim: Any, exact: Judgement, drawn: Judgement, why: Explanation | None, own_draws: bool = False
) -> Entry:
    """Both checks' judgements of a statement, a predictive or the evidence, as a plain record."""
    passed = [j for j in (exact, drawn) if j.outcome == "pass"]
    # Why a check could not reach the entry is of interest only if the other did not settle it.
    told = [j for j in (exact, drawn) if j.outcome != "skipped" or not (passed or why)]
    return Entry(
        name=claim.name,
        kind=claim.kind,
        claim=claim.words,
        given=claim.given,
        exact=exact.outcome,
        sampled=drawn.outcome,
        gap=exact.size,
        tolerance=exact.limit,
        distance=drawn.size,
        limit=drawn.limit,
        rules_out=None if why else _sharpest(passed),
        findings=why.findings if why else (),
        notes=tuple(j.note for j in told if j.note),
        own_draws=own_draws,
    )


def _sharpest(passed: Sequence[Judgement]) -> Resolution | None:
    passed = [judgement for judgement in passed if judgement.of_supplied_draws] or passed
    if len(passed) > 1 and passed[0].leaves_nothing_to_sampling:
        passed = passed[:1]
    sizes = filter(None, (judgement.rules_out() for judgement in passed))
    return min(sizes, key=lambda size: size.shift, default=None)
