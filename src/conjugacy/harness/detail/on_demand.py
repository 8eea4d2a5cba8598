"""The tables, curves and ArviZ tree of a finished check, made when first asked for."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.harness.chains import Draws, as_tree, diagnostics
from conjugacy.harness.claims import Predictive, Statement, laws
from conjugacy.harness.density import LOCK, Density, sparing_threads
from conjugacy.harness.detail import curves
from conjugacy.harness.detail.moment_rows import label_of, predictive_rows, statement_rows
from conjugacy.harness.figures import Contour, Curve, Detail, Row, Trace
from conjugacy.harness.judgement import Explanation

_MOST_PLOTS = 12
_MOST_TRACES = 6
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
    seed: int

    def __reduce__(self) -> tuple[Any, ...]:
        return Detached, (self.detail,)

    @cached_property
    def idata(self) -> Any:
        if self.draws is None:
            return None
        if self.density.for_sampler is None:
            import arviz as az

            return az.from_dict({"posterior": dict(self.draws.values)})
        simulated = {p.name: p.simulate(self.draws.points, self.seed) for p in self.predictives}
        simulated = {name: y for name, y in simulated.items() if y is not None}
        return as_tree(
            self.density.for_sampler, self.draws, self.draws.holding(simulated).values, self.seed
        )

    @cached_property
    def detail(self) -> Detail:
        quietly = warnings.catch_warnings(action="ignore")
        with LOCK, sparing_threads(self.density), np.errstate(all="ignore"), quietly:
            rows = {s: statement_rows(s, self.draws, self.density) for s in self._shown}
            table = [row for some in rows.values() for row in some]
            for p in self.predictives:
                table += predictive_rows(p, self.draws, self.seed)
            return Detail(
                tuple(table),
                tuple(self._curves(rows)),
                self._contour(),
                self._traces(),
                self.density.story()[:_MOST_MODEL_LINES],
            )

    @cached_property
    def _shown(self) -> list[Statement]:
        """A marginal stands in for the same variable's conditional, unless that one failed."""
        failed = {s.name for s in self.explanations if s.kind == "posterior"}
        marginal = {s.name for s in self.statements if s.kind == "marginal"} - failed
        return [s for s in self.statements if (s.kind == "marginal") == (s.name in marginal)]

    def _curves(self, rows: Mapping[Statement, list[Row]]) -> Iterator[Curve]:
        rng = np.random.default_rng(self.seed)
        for p in self.predictives:
            why = self.explanations.get(p)
            if why and why.claimed is not None:
                pair = [
                    law and curves.Marginal([law], 0, rng) for law in (why.claimed, why.repaired)
                ]
                drawn: Any = self.draws and p.simulate(self.draws.thinned(2000).points, self.seed)
                if drawn is not None:
                    drawn = drawn.reshape(len(drawn), -1)[:, p.labels.index(why.where)]
                if found := curves.curve((label_of(p), why.where), *pair, drawn):  # type: ignore[call-arg]
                    yield found

        candidates = []
        for s in filter(lambda s: s.has_density, self._shown):
            off: dict[str, float] = {}
            for row in rows[s]:
                off[row.label] = max(off.get(row.label, 0.0), np.nan_to_num(abs(row.distance)))
            for index, label in enumerate(self.density.labels(s.name)):
                why = self.explanations.get(s)
                urgency = (bool(why), bool(why and why.where == label), off.get(label, 0.0))
                candidates.append((urgency, s, index, label))
        if len(candidates) > _MOST_PLOTS:
            candidates = sorted(candidates, key=lambda c: c[0], reverse=True)[:_MOST_PLOTS]
        for _, s, index, label in candidates:
            why = self.explanations.get(s, Explanation())
            if found := curves.statement_curve(
                s, index, (label_of(s), label), self.draws, why, rng
            ):
                yield found

    def _contour(self) -> Contour | None:
        for s in self._shown:
            law = s.example
            if isinstance(law, laws.Elliptical) and law.size > 1 and not s.given and self.draws:
                drawn = self.draws.thinned(1000).points[s.name]
                return curves.contour(law, self.density.labels(s.name), drawn)
        return None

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
