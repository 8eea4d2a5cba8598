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
from conjugacy.harness.explain.differences import differences
from conjugacy.harness.explain.families import LARGEST_FITTED, Family, families_for
from conjugacy.harness.explain.relations import landmarks_of, slip
from conjugacy.harness.explain.support import support_findings
from conjugacy.harness.judgement import Explanation
from conjugacy.harness.result import Finding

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
    density = along.density
    whole = Mismatch(
        statement.name,
        law,
        along,
        gap.probes.values,
        density.labels(statement.name),
        landmarks_of(density, given),
        _MOST_CELLS // density.cells,
        along.rng,
    )
    parts = list(_wrong_components(whole, gap)) if law.separate and law.shape else [whole]
    findings: list[Finding] = []
    first = Explanation((), None, law)
    for part in parts[:_MOST_COMPONENTS]:
        found, repaired = _explain(part)
        prefix = "" if part is whole else f"{part.label}: "
        findings += [replace(f, text=prefix + f.text) for f in found]
        if part is whole or (part is parts[0] and not part.law.shape):
            first = Explanation((), repaired, part.law, "" if part is whole else part.label)
    if len(parts) > _MOST_COMPONENTS:
        findings.append(
            Finding("density", f"{len(parts) - _MOST_COMPONENTS} more components are off")
        )
    if isinstance(law, laws.Singular) and gap.one_sided().any():
        text = f"wrong support: its covariance is singular, of rank {rank(law.dist)} in {law.size}"
        findings = [Finding("support", text, "cov")]
    findings = findings or [_unexplained(gap)]
    if given:
        where = ", ".join(f"{name} = {number(value)}" for name, value in given.items())
        findings[0] = replace(findings[0], text=f"at {where}, {findings[0].text}")
    return replace(first, findings=tuple(findings), miss=Miss(along, law, gap))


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
        if not Gap.between(model, part, replace(gap.probes, values=values)).holds(0.0):
            labels = whole.labels[k * part.size : (k + 1) * part.size]
            label = f"{whole.label}[{k}]" if rows else labels[0]
            yield replace(whole, label=label, law=part, model=model, values=values, labels=labels)


@dataclass(frozen=True)
class Survey:
    """Both log densities at a law's own draws, and at the exact check's probes."""

    own: Any
    x: Any
    f: Array
    logq: Array
    tolerance: Array

    @staticmethod
    def of(m: Mismatch, law: laws.Law) -> "Survey":
        own = law.draw(_draws_to_fit(law), m.rng)
        x = np.concatenate([own, m.values])
        (f, tolerance), logq = m.model(x), law.logpdf(x)
        logq = np.where((logq > -750) & (logq < -700), np.nan, logq)  # perhaps a subnormal's log
        return Survey(own, x, f, logq, tolerance + 1e-13 * np.abs(np.nan_to_num(logq, neginf=0)))

    @property
    def usable(self) -> Any:
        """Far enough out in the tails, no density's digits can be trusted."""
        return np.isfinite(self.tolerance) & (np.abs(self.f - np.nanmax(self.f)) < 1e15)

    @property
    def both(self) -> Any:
        return self.usable & np.isfinite(self.logq)

    def identify(self, law: laws.Law, logp: Array, where: Any) -> tuple[Family, Any] | None:
        for family in families_for(self.own, law.discrete, law.circular):
            if where.any() and (
                found := family.fit(self.x[where], logp[where], self.tolerance[where])
            ):
                return family, found
        return None


def _draws_to_fit(law: laws.Law) -> int:
    return 24 + (law.size * (law.size + 3) if law.size <= LARGEST_FITTED else 0)


def _explain(m: Mismatch) -> tuple[list[Finding], laws.Law | None]:
    if 6 * (_draws_to_fit(m.law) + len(m.values)) > m.affordable:
        return [], None
    s = Survey.of(m, m.law)
    support, both = support_findings(m.law, m.model, s.x, s.f, s.logq, m.landmarks), s.both
    if both.sum() > 2 and overlap((s.f - s.logq)[both], s.tolerance[both]):
        return support, None

    claimed, right = s.identify(m.law, s.logq, both), s.identify(m.law, s.f, s.usable)
    named = m.law.dist.dist.name if is_frozen(m.law.dist) else None
    was = named or (claimed and claimed[0].name)
    if named and not (claimed and right and claimed[0].name == right[0].name == named):
        fitted = _refit(m, s.x[both], s.f[both], s.tolerance[both])  # in the user's own parameters
        if fitted:
            return support + fitted[0], m.law.like(fitted[1])
    if not right:
        return support, None
    repaired = recognise(right[0].build(**right[1]), m.law.shape, m.law.discrete, m.law.circular)
    closer = Survey.of(m, repaired)  # a fit made far from the posterior has fewer digits
    family, values = closer.identify(m.law, closer.f, closer.usable) or right
    if claimed and claimed[0].name == family.name:
        return differences(family, claimed[1], values, m.labels, m.landmarks) + support, repaired
    text = f"wrong family: the posterior is {call(family.name, values)}" + f", not {was}" * bool(
        was
    )
    return [
        Finding("family", text, None, was, {"family": family.name} | values),
        *support,
    ], repaired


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
