"""Why the exact check missed: fit the claim to the model, and say what had to change.

Nothing here changes a verdict.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import optimize

from conjugacy.arrays import Array
from conjugacy.harness import laws
from conjugacy.harness.claims import Statement
from conjugacy.harness.differences import differences
from conjugacy.harness.families import Family, families_for
from conjugacy.harness.gaps import Gap, Slice, overlap
from conjugacy.harness.judgement import Explanation
from conjugacy.harness.naming import call, number, parameters, spoken
from conjugacy.harness.recognition import is_frozen, recognise
from conjugacy.harness.relations import landmarks_of, slip
from conjugacy.harness.result import Finding
from conjugacy.harness.support import support_findings

_MOST_CELLS = 2_000_000_000  # evaluations × the size of the data
_MOST_COMPONENTS = 3


@dataclass(frozen=True)
class Mismatch:
    """A claimed law, and the log density that it should have matched."""

    label: str
    law: laws.Law
    model: Callable[[Any], tuple[Array, Array]]  # values → log density, and its tolerance
    values: Any  # where it is known to be worth looking
    labels: list[str]
    landmarks: Mapping[str, float]
    affordable: int  # evaluations
    rng: np.random.Generator


def explain_gap(statement: Statement, along: Slice, law: laws.Law, gap: Gap) -> Explanation:
    given = {name: along.setting[name] for name in statement.given}
    target = along.target
    whole = Mismatch(
        statement.name,
        law,
        along,
        gap.probes.values,
        target.labels(statement.name),
        landmarks_of(target, given),
        _MOST_CELLS // target.cells,
        along.rng,
    )
    parts = list(_wrong_components(whole, gap)) if law.separate and law.shape else [whole]
    findings: list[Finding] = []
    repaired = None
    for part in parts[:_MOST_COMPONENTS]:
        found, repaired = _explain(part)
        prefix = "" if part is whole else f"{part.label}: "
        findings += [replace(f, text=prefix + f.text) for f in found]
    if len(parts) > _MOST_COMPONENTS:
        findings.append(
            Finding("density", f"{len(parts) - _MOST_COMPONENTS} more components are off")
        )
    findings = findings or [_unexplained(gap)]
    if given:
        where = ", ".join(f"{name} = {number(value)}" for name, value in given.items())
        findings[0] = replace(findings[0], text=f"at {where}, {findings[0].text}")
    return Explanation(tuple(findings), repaired if parts == [whole] else None, law)


def _wrong_components(whole: Mismatch, gap: Gap) -> Iterator[Mismatch]:
    """The separate components that miss, each as a variable of its own."""
    law, possible = whole.law, np.flatnonzero(np.isfinite(gap.model))
    rows = isinstance(law, laws.Stacked)
    places = list(np.ndindex(law.shape[:1] if rows else law.shape))
    if not len(possible) or len(places) * len(whole.values) * 3 > whole.affordable:
        return
    base = whole.values[possible[0]]
    for k, place in enumerate(places):

        def model(x: Any, at: tuple[Any, ...] = (slice(None), *place)) -> tuple[Array, Array]:
            values = np.array(np.broadcast_to(base, (len(x), *law.shape)))
            values[at] = x
            return whole.model(values)

        part: Any = law.dist[place[0]] if rows else law.component(place)
        values = whole.values[(slice(None), *place)]
        f, tolerance = model(values)
        there = Gap(gap.probes, f, part.logpdf(values), tolerance)
        if there.one_sided().any() or not there.is_constant(0.0):
            labels = whole.labels[k * part.size : (k + 1) * part.size]
            label = f"{whole.label}[{k}]" if rows else labels[0]
            yield replace(whole, label=label, law=part, model=model, values=values, labels=labels)


def _explain(m: Mismatch) -> tuple[list[Finding], laws.Law | None]:
    size = m.law.size
    wanted = 24 + (size * (size + 3) if size <= 40 else 0)
    own = m.law.draw(wanted, m.rng)
    x = np.concatenate([own, m.values])
    if 3 * len(x) > m.affordable:
        return [], None
    (f, tolerance), logq = m.model(x), m.law.logpdf(x)
    support = support_findings(m.law, m.model, x, f, logq, m.landmarks)
    # Far out in the tails, neither side's digits can be trusted.
    usable = np.isfinite(f) & np.isfinite(tolerance)
    usable &= np.abs(f - np.max(f[usable], initial=-np.inf)) < 1e15
    both = usable & np.isfinite(logq)
    tolerance = tolerance + 1e-13 * np.abs(np.where(both, logq, 0))
    if both.sum() > 2 and overlap((f - logq)[both], tolerance[both]):
        return support, None

    claimed = right = None
    for family in families_for(own, m.law.discrete, m.law.circular):
        claimed = claimed or _identified(family, x[both], logq[both], tolerance[both])
        right = right or _identified(family, x[usable], f[usable], tolerance[usable])
    named = m.law.dist.dist.name if is_frozen(m.law.dist) else None
    same = claimed and right and claimed[0] is right[0]
    if named and not (same and right and right[0].name == named):  # speak of the user's parameters
        fitted = _refit(m, x[both], f[both], tolerance[both])
        if fitted:
            return support + fitted[0], m.law.like(fitted[1])
    if not right:
        return support, None
    family, values = right
    repaired = recognise(family.build(**values), m.law.shape, m.law.discrete, m.law.circular)
    if same and claimed:
        return differences(family, claimed[1], values, m.labels, m.landmarks) + support, repaired
    was = f", not a {named or claimed[0].name}" if named or claimed else ""  # type: ignore[index]
    text = f"wrong family: the posterior is {call(family.name, values)}{was}"
    return [
        Finding("family", text, None, named, {"family": family.name} | values),
        *support,
    ], repaired


def _identified(family: Family, *evidence: Array) -> tuple[Family, dict[str, Any]] | None:
    found = family.fit(*evidence) if len(evidence[0]) else None
    return (family, found) if found else None


def _refit(m: Mismatch, x: Array, f: Array, tolerance: Array) -> tuple[list[Finding], Any] | None:
    """The fewest of a SciPy distribution's own parameters whose change makes the gap constant."""
    family, claimed = m.law.dist.dist, {k: float(v) for k, v in parameters(m.law.dist).items()}
    density = family.logpmf if m.law.discrete else family.logpdf
    subsets = (s for n in (1, 2, 3) for s in itertools.combinations(claimed, n))
    for names in subsets if len(np.unique(x)) > 1 else ():

        def values(steps: Array, names: tuple[str, ...] = names) -> dict[str, float]:
            moved = {}
            for name, step in zip(names, steps, strict=True):
                additive = name == "loc" or claimed[name] <= 0
                unit = claimed.get("scale", 1.0)
                moved[name] = (
                    claimed[name] + step * unit if additive else claimed[name] * np.exp(step)
                )
            return claimed | moved

        def residuals(steps: Array) -> Array:
            gap = f - density(x, **values(steps))
            gap = (gap - np.average(gap, weights=tolerance**-2.0)) / tolerance
            return np.nan_to_num(gap * tolerance.min(), nan=1e6, posinf=1e6, neginf=-1e6)

        tight = dict.fromkeys(("xtol", "ftol", "gtol"), 1e-15)
        steps = optimize.least_squares(residuals, np.zeros(len(names)), max_nfev=60, **tight).x
        if np.abs(residuals(steps)).max() <= 10 * tolerance.min():
            right = values(steps)
            role = {"scale": "sd" if family.name in ("norm", "t", "truncnorm") else "scale"}
            findings = [
                slip(
                    spoken(family.name, name),
                    claimed[name],
                    right[name],
                    m.landmarks,
                    1e-6 * math.fabs(right[name]),
                    role.get(name, ""),
                )
                for name in names
            ]
            return findings, family(**right)
    return None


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
        gap.near if np.ptp((gap.model - gap.claim)[gap.near]) > 1e-9 else gap.both
    )
    excess = (gap.claim - gap.model)[where]
    high, low = (number(gap.probes.values[where[i]]) for i in (excess.argmax(), excess.argmin()))
    text = (
        "the density has the wrong form, and no simple change repairs it: its log is "
        f"{np.ptp(excess):.3g} too high at {high} compared with {low}"
    )
    return Finding("density", text)
