"""Why the exact check missed: the claim beside the conditional that is derived from the model.

Nothing here changes a verdict.
"""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.claims import (
    Statement,
    call,
    is_frozen,
    laws,
    number,
    parameters,
    rank,
    recognise,
    spoken,
)
from conjugacy.harness.exact import Gap, Miss, Slice, overlap
from conjugacy.harness.explain.components import wrong_components
from conjugacy.harness.explain.differences import Pairing, differences
from conjugacy.harness.explain.mismatch import Mismatch
from conjugacy.harness.explain.parameters import SPELLINGS
from conjugacy.harness.explain.refit import refit
from conjugacy.harness.explain.support import support_findings
from conjugacy.harness.explain.terms import term_finding
from conjugacy.harness.findings import Finding
from conjugacy.harness.judgement import Explanation

_MOST_COMPONENTS = 3
_ROLES = {"norm": "sd", "t": "sd", "truncnorm": "sd"}  # of SciPy's `scale`


def explain_gap(statement: Statement, along: Slice, law: laws.Law, gap: Gap) -> Explanation:
    whole = _mismatch(statement, Miss(along, law, gap))
    by_parts = law.separate and law.shape and whole.view.cells * len(gap.model) < 1e8
    parts = wrong_components(whole, gap) if by_parts else [whole]
    findings: list[Finding] = []
    first = Explanation((), None, law)
    with np.errstate(all="ignore"):
        for i, part in enumerate(itertools.islice(parts, _MOST_COMPONENTS + 1)):
            if i == _MOST_COMPONENTS:
                findings += [Finding("density", "other components are off too")] * bool(findings)
                break
            found, repaired = _explain(part)
            if findings:
                findings += _labelled(found, part, "")
                continue
            term = term_finding(part) if part.is_affordable else None
            if part.view.divided and any(" or " in str(f.relation) for f in found):
                term = None  # D/2 from an integral would explain it as well as N/2 from the data
            label = f"{part.along.label}: " if part.along.site else ""
            findings = _with_formula(_led_by(term, _labelled(found, part, part.where), label), part)
            if part is whole or not part.law.shape:
                first = Explanation((), repaired, part.law, part.along.label * (part is not whole))
            if term:  # the other components have the same cause
                break
    if isinstance(law, laws.Singular) and gap.one_sided().any():
        text = f"wrong support: its covariance is singular, of rank {rank(law.dist)} in {law.size}"
        findings = [Finding("support", whole.where + text, "cov")]
    findings = findings or _with_formula(_labelled([_unexplained(gap)], whole, whole.where), whole)
    return replace(first, findings=tuple(findings), miss=Miss(along, law, gap))


def with_term(statement: Statement, why: Explanation) -> Explanation:
    """A wrong probability that the exact check has worded itself, with its cause and formula."""
    if why.miss is None or why.findings[0].kind != "parameter":
        return why
    with np.errstate(all="ignore"), suppress(ValueError, ArithmeticError):
        m = _mismatch(statement, why.miss)
        if m.is_affordable:
            findings = [*why.findings, *filter(None, [term_finding(m)])]
            return replace(why, findings=tuple(_with_formula(findings, m)))
    return why


def _mismatch(statement: Statement, miss: Miss) -> Mismatch:
    along = replace(
        miss.along, rng=np.random.default_rng(0)
    )  # the check's own stream is left alone
    return Mismatch(statement, along, miss.law, miss.gap.probes.values)


def _labelled(findings: Sequence[Finding], m: Mismatch, where: str) -> list[Finding]:
    label = f"{m.along.label}: " if m.along.site else ""
    return [replace(f, text=where * (i == 0) + label + f.text) for i, f in enumerate(findings)]


def _led_by(term: Finding | None, findings: list[Finding], label: str) -> list[Finding]:
    """The term comes first, with the numbers that it changes, unless they show a plainer slip."""
    if term is None or not findings:
        return [term] if term else findings
    first = findings[0]
    if (
        str(first.relation)
        .removeprefix("each ")
        .startswith(("½ too", "1 too", "a rate passed", "a precision passed"))
    ):
        return [*findings, term]
    if first.kind != "parameter" or np.ndim(first.right):
        return [replace(term, text=label + term.text), *findings]
    text = f"{term.text}: {first.text.removesuffix(f': {first.relation}')}"
    return [
        replace(first, kind="factor", text=text, relation=term.relation, factor=term.factor),
        *findings[1:],
    ]


def _with_formula(findings: list[Finding], m: Mismatch) -> list[Finding]:
    if not findings or m.formula is None:
        return findings
    return [replace(findings[0], formula=m.formula), *findings[1:]]


@dataclass(frozen=True)
class _Survey:
    """Both log densities at a law's own draws, and at the exact check's probes."""

    x: Any
    f: Array
    logq: Array
    tolerance: Array

    @staticmethod
    def of(m: Mismatch) -> "_Survey":
        x = np.concatenate([m.law.draw(16, m.along.rng), m.values])
        (f, tolerance), logq = m.along(x), m.law.logpdf(x)
        logq = np.where((logq > -750) & (logq < -700), np.nan, logq)  # perhaps a subnormal's log
        return _Survey(x, f, logq, tolerance + 1e-13 * np.abs(np.nan_to_num(logq, neginf=0)))

    @cached_property
    def both(self) -> Any:
        """Far enough out in the tails, no density's digits can be trusted."""
        usable = np.isfinite(self.tolerance) & (np.abs(self.f - np.nanmax(self.f)) < 1e15)
        return usable & np.isfinite(self.logq)


def _explain(m: Mismatch) -> tuple[list[Finding], laws.Law | None]:
    """What is wrong with the claim's numbers, and the law that it should have been."""
    if not m.is_affordable:
        return [], None
    support: list[Finding] = []
    if not m.law.shape:
        s = _Survey.of(m)
        support = support_findings(m.law, m.along, s.x, s.f, s.logq, m.landmarks)
        if s.both.sum() > 2 and overlap((s.f - s.logq)[s.both], s.tolerance[s.both]):
            return support, None
    repaired = None
    if m.right and m.law.normalised:
        with suppress(ValueError):
            repaired = recognise(m.right.distribution, m.law.shape, m.law.discrete, m.law.circular)
    if pairing := _paired(m):
        other = _paired(m.elsewhere, pairing) if m.elsewhere else None
        found = differences(pairing, m.along.labels, other, m.can_vary)
        if repaired is None and is_frozen(m.law.dist) and m.family not in SPELLINGS:
            right = _in_scipys_names(m.law, pairing)
            repaired = m.law.like(m.law.dist.dist(**right))
        return (support + found if pairing.is_refitted else found + support), repaired
    return [*_wrong_family(m), *support], repaired


def _in_scipys_names(law: laws.Law, pairing: Pairing) -> dict[str, Any]:
    given = parameters(law.dist)
    return {k: pairing.right.get(spoken(law.dist.dist.name, k), v) for k, v in given.items()}


def _paired(m: Mismatch, like: Pairing | None = None) -> Pairing | None:
    """The claim's parameters beside the right ones, under the claim's own names if it has any."""
    spelling = SPELLINGS.get(str(m.family))
    right = spelling.from_natural(**m.natural) if spelling else {}
    plain = spelling is not None and m.right is not None and m.right.power == 1
    if spelling and plain and (stated := spelling.stated_by(m.law, right)):
        return Pairing(stated, right, spelling.roles, m.landmarks)
    if is_frozen(m.law.dist) and not m.law.shape and (like is None or like.is_refitted):
        s, name = _Survey.of(m), m.law.dist.dist.name
        if moved := refit(m.law, s.x[s.both], s.f[s.both], s.tolerance[s.both]):
            given = parameters(m.law.dist)
            return Pairing(
                {spoken(name, k): float(given[k]) for k in moved},
                {spoken(name, k): value for k, value in moved.items()},
                {"scale": _ROLES.get(name, "scale")},
                m.landmarks,
                is_refitted=True,
            )
    if spelling is None or m.claimed is None:
        return None
    claimed = spelling.from_natural(**m.claimed)
    if not all(np.isfinite(value).all() for value in claimed.values()):
        return None
    of = "" if plain else f" of {m.along.label}²"
    claimed, right = ({k + of: v for k, v in each.items()} for each in (claimed, right))
    return Pairing(claimed, right, spelling.roles, m.landmarks)


def _wrong_family(m: Mismatch) -> list[Finding]:
    spelling = SPELLINGS.get(str(m.family))
    if spelling is None or m.right is None:
        return []
    values = spelling.from_natural(**m.natural)
    values |= {k: v for k, v in m.right.parameters.items() if k in ("lower", "upper", "minimum")}
    subject = "the posterior" + f" of {m.along.label}²" * (m.right.power == 2)
    text = f"{subject} is {call(spelling.name, values)}"
    was = m.law.dist.dist.name if is_frozen(m.law.dist) else None
    if isinstance(m.law, laws.Elliptical) and np.isfinite(m.law.df):
        was = "multivariate_t"
    right = {"family": spelling.name} | values
    if was is None and m.law.size > 1:  # it may only have been too large to fit
        return [Finding("density", text, None, was, right)]
    if was == spelling.name and m.right.power == 1:
        return [Finding("parameter", text, None, was, right)]
    return [
        Finding("family", f"wrong family: {text}" + f", not {was}" * bool(was), None, was, right)
    ]


def _unexplained(gap: Gap) -> Finding:
    """No family fits, so point to two values between which the claim has the wrong odds."""
    if (sided := gap.one_sided()).any():
        i = int(sided.argmax())
        sides = (
            ("the claim", "the model") if np.isfinite(gap.claim[i]) else ("the model", "the claim")
        )
        value = number(gap.probes.values[i])
        return Finding(
            "support", f"wrong support: {sides[0]} allows {value}, and {sides[1]} does not"
        )
    where = np.flatnonzero(
        gap.near
        if gap.near.any() and np.ptp((gap.model - gap.claim)[gap.near]) > 1e-9
        else gap.both
    )
    excess = (gap.claim - gap.model)[where]
    high, low = (number(gap.probes.values[where[i]]) for i in (excess.argmax(), excess.argmin()))
    text = (
        "the density has the wrong form, and no simple change repairs it: its log is "
        f"{np.ptp(excess):.3g} too high at {high} compared with {low}"
    )
    return Finding("density", text)
