"""The page of `check`, in parts that other pages reuse."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from conjugacy.harness import Entry, Health, Result
from conjugacy.reports import plots, style
from conjugacy.reports.blocks import (
    Badge,
    Banner,
    Block,
    Cell,
    Code,
    Facts,
    Figure,
    Gallery,
    Notice,
    Number,
    Page,
    Section,
    Table,
    Text,
)
from conjugacy.reports.pages.moment_tables import FOLD, moment_table
from conjugacy.reports.text import counted, number

_MAX_FINDINGS = 10
_LONGEST_CLAIM = 60
_SHORT_FOLD = 10


def page(result: Result) -> Page:
    return Page("Posterior check", blocks(result), seed=result.seed, versions=result.versions)


def blocks(result: Result, figures: bool = True) -> Iterator[Block]:
    """One check, from its verdict to the error that it rules out."""
    return CheckLayout(result, figures=figures).blocks()


@dataclass(frozen=True)
class CheckLayout:
    """`word` and `line` stand for the claim in tables and in plots."""

    result: Result
    word: str = "claimed"
    line: Mapping[str, Any] = style.CLAIM
    figures: bool = True
    key: str = ""  # what the variables' names mean

    def blocks(
        self,
        warnings: Iterable[Block] = (),
        model: Iterable[Block] = (),
        predictive: Iterable[Block] = (),
        more: Iterable[Block] = (),
    ) -> Iterator[Block]:
        """The arguments are blocks that a longer page adds in those places."""
        result = self.result
        yield Banner(result.verdict, result.summary, self._ruled_out())
        yield from warnings
        yield from self._findings()
        yield _statements(result.entries)
        yield from self._scope()
        yield Section("Model", self._model(model))
        yield Section(
            "Posterior", self._moments("parameter", "mean", "sd", key=self.key), terminal=True
        )
        if self.figures:
            yield Section("Densities", self._densities())
        yield Section("Covariances", self._covariances())
        yield Section("Predictive", self._predictive(predictive))
        yield from more
        if result.health:
            yield Section("Chain health", self._health(result.health))
        yield Section("How sharp the checks were", self._sharpness())

    def _ruled_out(self) -> str:
        size = self.result.rules_out
        return f"It rules out {size}. It does not say that the model fits the data." if size else ""

    def _findings(self) -> Iterator[Block]:
        result = self.result
        found = [(e.label, f.text) for e in result.entries for f in e.findings]
        for label, text in found[:_MAX_FINDINGS]:
            if text not in result.summary:
                yield Notice(f"{label}: {text}", result.verdict)
        if len(found) > _MAX_FINDINGS:
            yield Text(f"The JSON lists {counted(len(found) - _MAX_FINDINGS, 'more finding')}.")
        if result.health and result.health.problems:
            yield Notice(f"The chains are unhealthy: {'; '.join(result.health.problems)}.")

    def _scope(self) -> Iterator[Block]:
        result = self.result
        for entry in result.entries:
            if entry.notes and entry.settled_by is None:
                yield Text(f"{entry.label}: {' '.join(entry.notes)}")
        if result.scope != "joint":
            yield Text(f"The claim states {result.scope}, not the joint posterior.", quiet=True)
        if result.unclaimed:
            yield Text(f"Nothing is claimed about {', '.join(result.unclaimed)}.", quiet=True)

    def _model(self, formulas: Iterable[Block]) -> Iterator[Block]:
        formulas = list(formulas)
        yield from formulas
        if lines := self.result.detail.model:
            code = Code("\n".join(lines))
            yield Section("As PyMC has it", [code], folded=True) if formulas else code

    def _moments(
        self, heading: str, *quantities: str, fold: int = FOLD, key: str = ""
    ) -> Iterator[Block]:
        table = moment_table(self.result.detail.rows, quantities, heading, self.word, fold)
        if table.rows:
            yield replace(table, note=f"{key} {table.note}".strip())

    def _covariances(self) -> Iterator[Block]:
        means = sum(row.quantity == "mean" for row in self.result.detail.rows)
        key = "Of a long vector, only the worst pairs are listed." if means > _SHORT_FOLD else ""
        return self._moments("pair", "covariance", fold=_SHORT_FOLD, key=key)

    def _densities(self) -> Iterator[Block]:
        detail = self.result.detail
        caption = f"The {self.word} densities"
        if any(curve.edges is not None for curve in detail.curves):
            caption += ", over histograms of the draws"
        if any(curve.repaired is not None for curve in detail.curves):
            caption += ". The dashed line is what the claim should have been"
        curves = [c for whole in detail.curves for c in (whole, plots.close_up(whole)) if c]
        panels = [
            Figure(partial(plots.density, curve=c, claim=self.line), f"The density of {c.label}")
            for c in curves
        ]
        yield Gallery(panels, f"{caption}.", large=len(panels) <= 2)
        if joint := detail.contour:
            shares = ", ".join(f"{share:.0%}" for share in sorted(joint.rings))
            yield Figure(
                partial(plots.contour, joint=joint, claim=self.line),
                f"Two correlated components. The rings hold {shares} of the {self.word} joint.",
            )

    def _predictive(self, figures: Iterable[Block]) -> Iterator[Block]:
        yield from figures
        quantities = ("predictive mean", "predictive variance")
        yield from self._moments("new row", *quantities, fold=_SHORT_FOLD)

    def _health(self, health: Health) -> Iterator[Block]:
        traces = self.result.detail.traces
        state = Badge("healthy", "pass") if health.healthy else Badge("unhealthy", "warning")
        draws = f"{counted(health.draws, 'draw')} in {counted(health.chains, 'chain')}"
        yield Facts(
            {
                "Chains": state,
                "Sampler": f"{health.sampler}, {draws}",
                "Largest R-hat": Number(health.rhat, spec=".3f"),
                "Smallest ESS": f"{health.ess_bulk:,.0f} bulk, {health.ess_tail:,.0f} tail",
                "Divergences": health.divergences,
            }
        )
        if self.figures:
            worst = sorted(traces, key=lambda trace: -trace.rhat)
            panels = [Figure(partial(plots.trace, chains=t), f"Chains of {t.label}") for t in worst]
            yield Gallery(panels, "Thinned chains, one to a colour, largest R-hat first.")

    def _sharpness(self) -> Iterator[Block]:
        entries = self.result.entries
        yield Table(
            (
                "statement",
                "gap",
                "allowed",
                "worst Δ",
                "allowed",
                "mean off by (sd)",
                "sd off by (%)",
            ),
            [_sharpness_row(entry) for entry in entries],
            note="Exact check: if the claim q is the posterior, log p(θ, y) − log q(θ) is the same "
            "at every θ; the gap is its spread, and rounding sets what is allowed. Sampled check: "
            "the worst of its statistics, in MCSE. The last two columns are the errors that a "
            "pass rules out: one that large is caught 9 times in 10.",
            fold=FOLD,
        )
        for entry in entries:
            if entry.notes and entry.settled_by:
                yield Text(f"{entry.label}: {' '.join(entry.notes)}", quiet=True)
        if self.result.log_evidence is not None:
            evidence = number(self.result.log_evidence, 8)
            yield Text(f"The exact check's constant is the log evidence, {evidence}.")


def _statements(entries: Iterable[Entry]) -> Table:
    """What was claimed, and what each check made of it. Failures come first."""
    ordered = sorted(entries, key=lambda entry: "fail" not in (entry.exact, entry.sampled))
    rows: list[list[Cell]] = [
        [e.label, Badge(e.exact), Badge(e.sampled), _brief(e.claim)] for e in ordered
    ]
    return Table(("statement", "exact check", "sampled check", "claim"), rows, fold=FOLD)


def _brief(claim: str) -> str:
    """The family alone, where the parameters are too many to take in."""
    return claim if len(claim) <= _LONGEST_CLAIM else claim.partition("(")[0] + "(…)"


def _sharpness_row(entry: Entry) -> list[Cell]:
    size = entry.rules_out
    return [
        entry.label,
        Number(entry.gap, 2),
        Number(entry.tolerance, 2),
        Number(entry.distance, 2),
        Number(entry.limit, 2),
        Number(size.shift if size else None, 2),
        Number(100 * size.spread if size else None, 2),
    ]
