"""The entries of a mean field, which are judged exactly where their averages are exact."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from conjugacy.harness.claims import Statement
from conjugacy.harness.entries.inquiry import Inquiry
from conjugacy.harness.entries.mean_field import causes
from conjugacy.harness.entries.mean_field.averaging import TooDear
from conjugacy.harness.entries.mean_field.factor import Factor
from conjugacy.harness.entries.mean_field.optimum import compare
from conjugacy.harness.entries.protocol import Claimed
from conjugacy.harness.findings import Finding, Resolution
from conjugacy.harness.judgement import Explanation, Judgement

_CONVERGED = 1e-7  # about in sds, as are the next two
_NEARLY_CONVERGED = 1e-5
_COARSEST = 0.5
_MOST_EDGES = 8


class AveragedEntry(Claimed):
    _judged: tuple[Judgement, bool] | None = None

    @abstractmethod
    def judge(self, inquiry: Inquiry) -> tuple[Judgement, bool]:
        """The judgement, and whether it rests on exact averages only."""

    def _once(self, inquiry: Inquiry) -> tuple[Judgement, bool]:
        try:
            self._judged = self._judged or self.judge(inquiry)
        except TooDear:
            note = "its averages would take too long; try the same updates on less data"
            self._judged = Judgement("inconclusive", note=note), False
        return self._judged

    def judge_exactly(self, inquiry: Inquiry) -> Judgement:
        judgement, exact = self._once(inquiry)
        return judgement if exact else Judgement()

    def judge_alone(
        self, inquiry: Inquiry, exact: Judgement, rng: np.random.Generator
    ) -> Judgement:
        if exact.outcome != "skipped":
            return Judgement()
        return replace(self._once(inquiry)[0], size=None, limit=None)


class FactorEntry(AveragedEntry):
    kind = "posterior"
    scope = "mean field"

    def __init__(self, statement: Statement, field: Mapping[str, Factor] | None) -> None:
        self.name, self.words, self.invalid = statement.name, statement.words, statement.invalid
        self.approximation, self.field = statement, field

    def judge(self, inquiry: Inquiry) -> tuple[Judgement, bool]:
        if (field := self.field) is None:
            return Judgement(note="another factor is no distribution"), True
        density, rng = inquiry.density, inquiry.rng
        if beyond := _cut_short(field, self.name, rng):
            return Judgement("fail", explain=lambda: Explanation((beyond,))), True
        found = compare(field, self.name, rng)
        slack = inquiry.slack + max(_CONVERGED, 1000 * density.data_epsilon)
        gap, site = float(found.gaps.max()), int(found.gaps.max(axis=0).argmax())
        if gap > slack:
            wrong = causes.is_beyond_iteration(found, site, field, rng)
            if not wrong and gap < _NEARLY_CONVERGED:
                note = (
                    f"it is within {gap:.1g} sd of the optimum, and may not have converged yet. "
                    f"Iterate for longer, or pass tolerance={10 ** np.ceil(np.log10(gap)):.0e}"
                )
                return Judgement("inconclusive", gap, slack, note=note), found.exact
            why = partial(causes.explain, found, site, wrong, rng)
            return Judgement("fail", gap, slack, explain=why), found.exact
        seen = found.telling.any(axis=0)
        if np.isnan(found.optimum).all(axis=0).any() or not seen.any():
            note = "the optimum has no digits to compare with, or another factor is impossible"
            return Judgement("inconclusive", note=note), found.exact
        # A mean off by δ sd tilts the log density by about δ for each sd from the centre.
        central = found.telling & (found.depth < 4)
        size = 10 * slack + 3 * float(found.error[central].max(initial=0))
        if size > _COARSEST + 10 * inquiry.slack:
            note = f"the Monte Carlo error of its averages would hide a mistake of {size:.1g} sd"
            return Judgement("inconclusive", note=note), found.exact
        return Judgement("pass", gap, slack, rules_out=lambda: Resolution(size, size)), found.exact


def _cut_short(field: Mapping[str, Factor], name: str, rng: np.random.Generator) -> Finding | None:
    """A bound that the factor has, and that the model has not for any draw of the others."""
    law, density = field[name].law, field[name].density
    if field[name].states is not None:
        return None
    for outward, bounds in zip((-1, 1), law.edges() or (), strict=False):
        for index in rng.permutation(np.argwhere(np.isfinite(bounds)))[:_MOST_EDGES]:
            points = {n: np.array(f.law.draw(20, rng)) for n, f in field.items()}
            at, edge = (slice(None), *index), bounds[tuple(index)]
            inside = density.logp(points)
            points[name][at] = edge + outward * (1 if law.discrete else 1e-6 * (1 + abs(edge)))
            if (density.logp(points) > inside - 30).all():
                return Finding(
                    "support", f"wrong support: it ends at {edge:g}, and the model does not"
                )
    return None
