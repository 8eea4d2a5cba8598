"""A result in plain text."""

from collections.abc import Sequence
from typing import Protocol

from conjugacy.harness.findings import Blame, Entry, Health, Resolution, Scope, Verdict
from conjugacy.printing import printable

_SCOPES = {
    "marginals only": "The claim states marginals only, which do not fix the joint posterior.",
    "conditionals only": "The claim states conditionals only; the joint posterior was not claimed.",
    "mean field": "The claim is that each factor is optimal, and not that it is the posterior.",
}
_SAMPLERS = {"NUTS (nutpie)": "NUTS", "enumeration": "chance in the draws"}


def summary(
    verdict: Verdict,
    blame: Blame,
    entry: Entry | None,
    entries: Sequence[Entry],
    health: Health | None,
    doubt: str | None = None,
    scope: Scope = "joint",
) -> str:
    """The verdict's one sentence."""
    trouble = "; ".join(health.problems) if health else ""
    if verdict == "approximate":
        return (
            "The closed form is an approximation, so it is measured against the draws, not judged."
        )
    if verdict == "pass" and scope == "mean field":
        drawn = any(e.exact != "pass" for e in entries)
        within = ", to within the Monte Carlo error of its averages" * drawn
        return f"The approximation is a fixed point of coordinate ascent{within}."
    if verdict == "pass":
        return _passed(entries)
    if entry is None:
        if doubt:
            return (
                f"The prior is improper, and there may be no posterior to be right about: {doubt}."
            )
        if blame and health and health.sampler != "supplied":
            return f"The chains are too poor to compare with what was derived: {trouble}."
        if blame:
            return f"The claim holds, but the supplied draws are too poor to judge: {trouble}."
        return f"The approximation cannot be measured: {trouble or 'nothing was sampled'}."
    found = entry.findings[0].text if entry.findings else "they disagree"
    subject = entry.label if entry.kind == "posterior" else f"the {entry.label}"
    if blame == "claim":
        verb = "has the" if found.startswith("wrong ") else "is wrong:"
        return f"The claim for {subject} {verb} {found}."
    if blame == "sampler":
        ours = _SAMPLERS.get(health.sampler, health.sampler) if health else "the sampler"
        whose = "the supplied draws are" if verdict == "fail" else f"{ours} is"
        return f"The claim for {subject} is confirmed exactly, so {whose} at fault: {found}."
    if verdict == "fail":
        return f"Either the claim for {subject} or the supplied draws are wrong: {found}."
    reasons = [*entry.notes, *([f"the chains are unhealthy: {trouble}"] if trouble else [])]
    return f"Neither check could confirm {subject}: {'; '.join(reasons) or 'both were off'}."


def _passed(entries: Sequence[Entry]) -> str:
    needed = [e for e in entries if e.kind != "marginal"] or entries
    drawn = [e.label for e in needed if e.exact != "pass"]
    if len(drawn) == len(needed):
        return "The claim agrees with the draws alone, to within their Monte Carlo error."
    if drawn:
        return (
            f"The claim for {', '.join(drawn)} agrees with the draws alone, to within their Monte "
            "Carlo error. The rest matches the model's density exactly."
        )
    if any(e.sampled == "pass" for e in needed):
        return "The claim matches the model's density exactly, and the draws agree."
    return "The claim matches the model's density exactly."


class Described(Protocol):
    """The parts of a `Result` that its text shows."""

    @property
    def verdict(self) -> Verdict: ...
    @property
    def summary(self) -> str: ...
    @property
    def entries(self) -> Sequence[Entry]: ...
    @property
    def scope(self) -> Scope: ...
    @property
    def unclaimed(self) -> Sequence[str]: ...
    @property
    def health(self) -> Health | None: ...
    @property
    def rules_out(self) -> Resolution | None: ...
    @property
    def seed(self) -> int: ...


def describe(result: Described) -> str:
    lines = [f"{result.verdict.upper()}: {result.summary}"]
    for entry in result.entries:
        lines.append(f"  {entry.label}: {entry.claim}: {_checks(entry)}")
        said = [finding.text for finding in entry.findings] + list(entry.notes)
        lines += [f"    {text}" for text in said if text not in result.summary]
        if entry.findings and (formula := entry.findings[0].formula):
            lines += [f"    {line}" for line in f"It should be {formula}".splitlines()]
    lines += filter(None, [_SCOPES.get(result.scope), _unclaimed(result), _chains(result)])
    if result.rules_out:
        lines.append(f"This pass rules out {result.rules_out}.")
        lines += [
            f"In the {e.label}, it rules out {e.rules_out}."
            for e in result.entries
            if e.kind == "predictive" and e.rules_out not in (None, result.rules_out)
        ]
    lines.append(f"Replay with seed={result.seed}.")
    return "\n".join(map(printable, lines))


def _checks(entry: Entry) -> str:
    said = []
    if entry.exact != "skipped":
        gap = (
            f" (gap {entry.gap:.2g}, tolerance {entry.tolerance:.2g})"
            if entry.gap is not None
            else ""
        )
        said.append(f"exact {entry.exact}{gap}")
    if entry.sampled != "skipped":
        far = (
            f" ({entry.distance:.1f} MCSE, limit {entry.limit:.1f})"
            if entry.distance is not None
            else ""
        )
        said.append(f"sampled {entry.sampled}{far}")
    return ", ".join(said) or "not checked"


def _unclaimed(result: Described) -> str | None:
    return f"Not claimed: {', '.join(result.unclaimed)}." if result.unclaimed else None


def _chains(result: Described) -> str | None:
    health = result.health
    if health is None:
        return None
    if health.healthy:
        return (
            f"The chains are healthy: {health.draws:,} draws, R-hat {health.rhat:.3f}, "
            f"ESS {min(health.ess_bulk, health.ess_tail):,.0f}."
        )
    advice = (
        "Run your sampler for longer, or mend it."
        if health.sampler == "supplied"
        else "Reparameterise the model (sample_from=), or claim the whole posterior as a chain."
    )
    state = f"The chains are unhealthy, so they count for nothing: {'; '.join(health.problems)}."
    return f"{state} {advice}" if result.verdict == "inconclusive" else state
