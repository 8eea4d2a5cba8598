"""A stated evidence lower bound: E[log p] − E[log q]."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.claims import number, told_apart
from conjugacy.harness.entries.inquiry import Inquiry
from conjugacy.harness.entries.mean_field.averaging import Averager, Cubature
from conjugacy.harness.entries.mean_field.entry import AveragedEntry
from conjugacy.harness.entries.mean_field.factor import Factor
from conjugacy.harness.findings import Finding
from conjugacy.harness.judgement import Explanation, Judgement

_LEAST_TOLERANCE = 1e-6
_DRAWS = 20_000


class ElboEntry(AveragedEntry):
    name = "ELBO"
    kind = "evidence"

    def __init__(self, value: float, field: Mapping[str, Factor]) -> None:
        self.value, self.field, self.words = value, field, number(value, 10)

    def judge(self, inquiry: Inquiry) -> tuple[Judgement, bool]:
        density, rng = inquiry.density, inquiry.rng
        if density.improper:
            note = f"the prior of {density.improper[0]} is improper, so the ELBO has no fixed value"
            return Judgement(note=note), True
        parts: dict[str, tuple[float, float, bool]] = {}
        for term, scope in density.scopes.items():
            averager = Averager(self.field, term, [n for n in self.field if n in scope], rng)
            found = averager.estimate(_total, 1)
            parts[f"E[log p] of {term}"] = float(found.value), float(found.error), found.exact
        parts |= {f"the entropy of {name}": _entropy(f, rng) for name, f in self.field.items()}
        right, error, _ = np.sum(list(parts.values()), axis=0)
        exact = all(part[2] for part in parts.values())
        if not np.isfinite(right + error):
            return Judgement(note="a factor has mass where the model has none"), exact
        single = 10 * density.data_epsilon * sum(abs(part[0]) for part in parts.values())
        gap, tolerance = (
            abs(self.value - right),
            max(error + single + inquiry.slack, _LEAST_TOLERANCE),
        )
        if gap <= tolerance:
            return Judgement(
                "pass",
                gap,
                tolerance,
                note=None if exact else f"it is right to within {tolerance:.2g}",
            ), exact
        if unsure := density.unnormalised:
            note = (
                f"it comes to {number(right, 10)}, but {unsure[0]} may leave the prior unnormalised"
            )
            return Judgement("inconclusive", gap, tolerance, note=note), exact
        finding = _finding(self.value, right, tolerance, parts)
        return Judgement("fail", gap, tolerance, explain=lambda: Explanation((finding,))), exact


def _total(cubature: Cubature) -> tuple[Array, Array]:
    name, values = next(iter(cubature.points.items()))
    means, sizes = cubature(name, values[:1], False)
    return np.asarray(means.sum()), np.asarray(sizes.sum())


def _entropy(factor: Factor, rng: np.random.Generator) -> tuple[float, float, bool]:
    """With its error, and whether that is rounding only."""
    law = factor.law
    if factor.sites > 1 and not factor.is_elementwise:
        rows = [_entropy(Factor("", row, factor.density), rng) for row in law.dist]
        return sum(r[0] for r in rows), sum(r[1] for r in rows), all(r[2] for r in rows)
    rules = [rule for _ in range(2) if (rule := factor.site_rule(rng, step=0.25))]
    tries = [-np.sum(r.weights * factor.logq(r.nodes), where=r.weights > 0) for r in rules]
    if tries and np.isfinite(tries).all():
        return tries[0], 5 * np.ptp(tries) + 1e-11 * factor.sites, True
    if hasattr(law.dist, "entropy"):
        return float(np.broadcast_to(law.dist.entropy(), law.shape * law.separate).sum()), 0.0, True
    logq = law.logpdf(law.draw(max(100, _DRAWS // law.size), rng))
    return -logq.mean(), 5 * logq.std() / np.sqrt(len(logq)), False


def _finding(claimed: float, right: float, tolerance: float, parts: Mapping[str, Any]) -> Finding:
    excess = claimed - right
    slips = {"the wrong sign": claimed + right}
    for name, (value, _, _) in parts.items():
        slips |= {
            f"{name} is left out": excess + value,
            f"{name} has the wrong sign": excess + 2 * value,
        }
    halves = round(excess / (half := np.log(2 * np.pi) / 2))
    slips[f"{abs(halves)}/2·log 2π too {'large' if excess > 0 else 'small'}"] = (
        excess - halves * half
    )
    sharp = tolerance < 1e-3
    relation = next(
        (text for text, miss in slips.items() if sharp and abs(miss) <= tolerance), None
    )
    is_, should = told_apart(claimed, right, 7)
    text = f"it is {is_}, should be {'about ' * (not sharp)}{should}" + f": {relation}" * bool(
        relation
    )
    return Finding("parameter", text, "elbo", claimed, float(right), relation)
