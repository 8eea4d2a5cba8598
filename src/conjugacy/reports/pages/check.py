"""The page of `check`, in parts that other pages reuse."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from conjugacy.harness import Entry, Health, Result, Trace
from conjugacy.reports import plots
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
from conjugacy.reports.pages.densities import density_gallery, look_of
from conjugacy.reports.pages.equations import equations
from conjugacy.reports.pages.failures import failures
from conjugacy.reports.pages.moment_tables import FOLD, Columns, moment_table
from conjugacy.reports.text import counted, number

_MAX_FINDINGS = 10
_LONGEST_CLAIM = 60
_SHORT_FOLD = 10
_COMPONENT = re.compile(r"(?<![\w\[])\w\[[\d, ]+\]")


def page(result: Result) -> Page:
    return Page("Posterior check", blocks(result), seed=result.seed, versions=result.versions)


def blocks(result: Result, figures: bool = True) -> Iterator[Block]:
    """One check, from its verdict to the error that it rules out."""
    return CheckLayout(result, figures=figures).blocks()


@dataclass(frozen=True)
class CheckLayout:
    """The sections of a check's page, with room for those of a longer one."""

    result: Result
    word: str = "claimed"  # or "exact" or "approximate": what to call the claim's numbers
    figures: bool = True
    key: str = ""  # what the variables' names mean
    beside: Columns = field(default_factory=dict)  # more columns for the main table
    labels: Mapping[str, str] = field(default_factory=dict)  # the user's for "y[0]" and the like

    def blocks(
        self,
        warnings: Iterable[Block] = (),
        lead: Iterable[Block] = (),
        fit: Iterable[Block] = (),
        model: Iterable[Block] = (),
        predictive: Iterable[Block] = (),
        more: Iterable[Block] = (),
    ) -> Iterator[Block]:
        """The arguments are blocks that a longer page adds in those places."""
        result = self.result
        yield Banner(result.verdict, result.summary, self._ruled_out())
        yield from warnings
        yield from self._findings()
        yield from lead
        yield _statements(result.entries)
        yield from self._scope()
        yield Section("What is wrong", failures(result, self.figures))
        # An approximation's page leads with a table of the same coefficients.
        led = self.word == "approximate" and result.health is not None
        yield Section("Posterior", self._posterior(), folded=led, terminal=not led)
        yield from fit
        yield Section("Model", self._model(model))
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
        formulas = [f.formula for e in result.entries for f in e.findings if f.formula]
        yield from (equations(formula, "It should be ") for formula in formulas[:_MAX_FINDINGS])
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
            stated = result.scope.replace("mean field", "a mean field")
            yield Text(f"The claim states {stated}, not the joint posterior.", quiet=True)
        if result.unclaimed:
            yield Text(f"Nothing is claimed about {', '.join(result.unclaimed)}.", quiet=True)

    def _model(self, formulas: Iterable[Block]) -> Iterator[Block]:
        formulas = list(formulas)
        yield from formulas
        if lines := self.result.detail.model:
            code = Code("\n".join(lines))
            yield Section("As PyMC has it", [code], folded=True) if formulas else code

    def _label(self, label: str) -> str:
        return _COMPONENT.sub(lambda found: self.labels.get(found[0], found[0]), label)

    def _finished(self, table: Table, key: str = "") -> Iterator[Table]:
        """The table, unless it is empty, with the user's labels and `key` before its own note."""
        if rows := [[self._label(str(label)), *cells] for label, *cells in table.rows]:
            yield replace(table, rows=rows, note=f"{key} {table.note}".strip())

    def _posterior(self) -> Iterator[Block]:
        rows = self.result.detail.rows
        table = moment_table(rows, ("mean", "sd"), "parameter", self.word, beside=self.beside)
        yield from self._finished(table, self.key)

    def _covariances(self) -> Iterator[Block]:
        rows = self.result.detail.rows
        given = {entry.label for entry in self.result.entries if entry.given}
        keys = []
        if any(row.quantity == "covariance" and row.entry in given for row in rows):
            keys += ["A conditional's covariances are taken about its own means."]
        if sum(row.quantity == "mean" for row in rows) > _SHORT_FOLD:
            keys += ["Of a long vector, only the worst pairs are listed."]
        table = moment_table(rows, ("covariance",), "pair", self.word, _SHORT_FOLD)
        yield from self._finished(table, " ".join(keys))

    def _densities(self) -> Iterator[Block]:
        result = self.result
        right = (curve for curve in result.detail.curves if not curve.refuted)
        curves = [replace(curve, label=self._label(curve.label)) for curve in right]
        yield density_gallery(result, curves, self.word)
        if joint := result.detail.contour:
            joint = replace(
                joint, labels=(self._label(joint.labels[0]), self._label(joint.labels[1]))
            )
            shares = ", ".join(f"{share:.0%}" for share in sorted(joint.rings))
            yield Figure(
                partial(plots.contour, joint=joint, claim=look_of(result, joint.entry, self.word)),
                f"Two correlated components. The rings hold {shares} of the {self.word} joint.",
            )

    def _predictive(self, figures: Iterable[Block]) -> Iterator[Block]:
        yield from figures
        quantities = ("predictive mean", "predictive variance")
        rows, heading = self.result.detail.rows, "predicted at" if self.labels else "new value"
        yield from self._finished(moment_table(rows, quantities, heading, self.word, _SHORT_FOLD))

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
            traces = tuple(replace(trace, label=self._label(trace.label)) for trace in traces)
            yield _traces(traces, 1 if health.healthy else len(traces))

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


def _traces(traces: Sequence[Trace], count: int) -> Gallery:
    worst = sorted(traces, key=lambda trace: -trace.rhat)[:count]
    labels = [trace.label for trace in worst]
    named = (replace(t, label=plots.short(t.label, among=labels)) for t in worst)
    panels = [Figure(partial(plots.trace, chains=t), f"Chains of {t.label}") for t in named]
    caption = "Thinned chains, one to a shade, of what has the largest R-hat."
    return Gallery(panels, caption, large=count == 1)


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
