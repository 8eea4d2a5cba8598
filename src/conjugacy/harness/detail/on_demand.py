"""The tables, curves and ArviZ tree of a finished check, made when first asked for."""

import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness.chains import Draws, as_tree, diagnostics
from conjugacy.harness.claims import Predictive, Statement, laws
from conjugacy.harness.density import LOCK, Density, sparing_threads
from conjugacy.harness.detail import curves, refutations
from conjugacy.harness.detail.moment_rows import (
    component_labels,
    label_of,
    predictive_rows,
    statement_rows,
)
from conjugacy.harness.figures import Contour, Curve, Detail, Gaps, Row, Trace
from conjugacy.harness.judgement import Explanation

_MOST_PLOTS = 12
_MOST_TRACES = 6
_MOST_REFUTATIONS = 4
_MOST_MODEL_LINES = 40


@dataclass(frozen=True)
class Detached:
    """What is left of the exhibits after pickling."""

    detail: Detail
    idata: None = None


@dataclass(frozen=True, eq=False)
class OnDemand:
    density: Density
    statements: Sequence[Statement]
    predictives: Sequence[Predictive]
    draws: Draws | None
    explanations: Mapping[Any, Explanation]
    refuted: Collection[Any]  # of the explained, those for which the draws are not to blame
    seed: int

    def __reduce__(self) -> tuple[Any, ...]:
        return Detached, (self.detail,)

    @cached_property
    def idata(self) -> Any:
        if self.draws is None:
            return None
        simulated = {p.name: p.simulate(self.draws.points, self.seed) for p in self.predictives}
        simulated = {name: y for name, y in simulated.items() if y is not None}
        return as_tree(self.density, self.draws, self.draws.holding(simulated).values, self.seed)

    @cached_property
    def detail(self) -> Detail:
        quietly = warnings.catch_warnings(action="ignore")
        with LOCK, sparing_threads(self.density), np.errstate(all="ignore"), quietly:
            rows = {
                s: _unless_broken(statement_rows, s, self.draws, self.density) or []
                for s in self._shown
            }
            predicted = {p: predictive_rows(p, self.draws, self.seed) for p in self.predictives}
            table = [row for some in (*rows.values(), *predicted.values()) for row in some]
            return Detail(
                tuple(table),
                tuple(self._curves(rows, predicted)),
                self._contour(),
                self._traces(),
                self.density.story()[:_MOST_MODEL_LINES],
                *self._refutations(),
            )

    @cached_property
    def _shown(self) -> list[Statement]:
        """A marginal stands in for the same variable's conditional, unless that one failed."""
        failed = {s.name for s in self.explanations if s.kind == "posterior"}
        marginal = {s.name for s in self.statements if s.kind == "marginal"} - failed
        return [s for s in self.statements if (s.kind == "marginal") == (s.name in marginal)]

    def _curves(
        self, rows: Mapping[Statement, list[Row]], predicted: Mapping[Predictive, list[Row]]
    ) -> Iterator[Curve]:
        rng = np.random.default_rng(self.seed)
        for p in self.predictives:
            if p in self.explanations and (found := self._predictive_curve(p, predicted[p], rng)):
                yield replace(found, refuted=p in self.refuted)
        for s, index, label in self._components(rows):
            place, why, found = (s, index, (label_of(s), label)), self._why(s), None
            if not (s.given or s.full):
                found = _unless_broken(curves.fixed_curve, *place, self.draws, why, rng)
            elif self.draws:
                averaged = self.density, self.draws, s in self.refuted
                found = _unless_broken(curves.averaged_curve, *place, *averaged, rng)
            if found:
                yield replace(found, refuted=s in self.refuted)
        # An average over the draws can hide a conditional's error, so one setting is drawn too.
        for s, why in self._missed:
            if s.given or s.full or why.miss.along.site or not s.is_distribution:
                most = 1 if self.draws else 4
                yield from (
                    _unless_broken(refutations.worst_curves, label_of(s), why, most, rng) or ()
                )

    @property
    def _missed(self) -> list[tuple[Statement, Explanation]]:
        """The first few statements that the exact check refuted at a known setting."""
        return [(s, why) for s, why in self.explanations.items() if why.miss][:_MOST_REFUTATIONS]

    def _why(self, statement: Statement) -> Explanation:
        return self.explanations.get(statement, Explanation())

    def _components(self, rows: Mapping[Statement, list[Row]]) -> list[tuple[Statement, int, str]]:
        """Those that get a plot: all of them, or else the worst."""
        urgency = {}
        for s in filter(lambda s: s.has_density, self._shown):
            off: dict[str, float] = {}
            for row in rows[s]:
                off[row.label] = max(off.get(row.label, 0.0), np.nan_to_num(abs(row.distance)))
            for index, label in enumerate(self.density.labels(s.name)):
                named = self._why(s).where == label
                urgency[s, index, label] = named, s in self.explanations, off.get(label, 0.0)
        if len(urgency) <= _MOST_PLOTS:
            return list(urgency)
        return sorted(urgency, key=urgency.__getitem__, reverse=True)[:_MOST_PLOTS]

    def _predictive_curve(
        self, claim: Predictive, rows: list[Row], rng: np.random.Generator
    ) -> Curve | None:
        """The row that the explanation names, or else the worst, over simulated observations."""
        why, labels = self.explanations[claim], component_labels(claim)
        worst = max(rows, key=lambda row: np.nan_to_num(abs(row.distance)))
        index = labels.index(why.where if why.where in labels else worst.label)
        claimed = curves.Marginal([claim.law], index % claim.law.size, rng)
        repaired = why.repaired and curves.Marginal([why.repaired], 0, rng)
        drawn: Any = self.draws and claim.simulate(self.draws.thinned(2000).points, self.seed)
        if drawn is not None:
            drawn = drawn.reshape(len(drawn), -1)[:, index]
        return curves.curve((label_of(claim), labels[index]), claimed, repaired, drawn)

    def _contour(self) -> Contour | None:
        for s in sorted(self._shown, key=lambda s: s not in self.explanations):
            law = s.example
            if isinstance(law, laws.Elliptical) and law.size > 1 and not s.given and self.draws:
                drawn = self.draws.thinned(600).points[s.name]
                return curves.contour(label_of(s), law, self.density.labels(s.name), drawn)
        return None

    def _refutations(self) -> tuple[tuple[Gaps, ...], tuple[Contour, ...]]:
        gaps = (refutations.gaps(label_of(s), why.miss) for s, why in self._missed)
        joints = (refutations.rings(label_of(s), why) for s, why in self._missed)
        return tuple(gaps), tuple(filter(None, joints))

    def _traces(self) -> tuple[Trace, ...]:
        if self.draws is None:
            return ()
        chains, points = self.draws.shape[0], self.draws.points
        labels = [label for name in points for label in self.density.labels(name)]
        columns = np.hstack([v.reshape(len(v), -1) for v in points.values()]).astype(float)
        rhat, bulk, tail = diagnostics(columns, chains)
        step = max(1, self.draws.shape[1] // 250)
        return tuple(
            Trace(
                labels[i], columns[:, i].reshape(chains, -1)[:, ::step], rhat[i], bulk[i], tail[i]
            )
            for i in np.sort(np.argsort(-rhat)[:_MOST_TRACES])
        )


def _unless_broken[T](work: Callable[..., T], *arguments: Any) -> T | None:
    """A wrong claim may be no distribution at some draws. That must not cost the whole report."""
    try:
        return work(*arguments)
    except (InputError, ValueError, ArithmeticError):
        return None
