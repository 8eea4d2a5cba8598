"""The page of `calibrate`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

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
from conjugacy.reports.text import counted
from conjugacy.studies.calibrate import GRID, INTERVAL, Calibration, Quantity

_FOLD = 15
_MOST_PANELS = 12
_SMALLEST_P = 1e-6
_OF_LIKELIHOOD = {"too low": "fits too badly", "too high": "fits too well"}


def page(calibration: Calibration) -> Page:
    c = calibration
    return Page("Calibration", _blocks(c), c.title, c.seed, c.versions)


def _blocks(c: Calibration) -> Iterator[Block]:
    yield Banner(c.verdict, c.summary, f"It rules out {c.rules_out}." if c.rules_out else "")
    if c.failures and c.verdict != "inconclusive":
        failed = counted(len(c.failures), "simulation")
        yield Notice(f"The fit failed in {failed}. The first: {c.failures[0]}")
    yield Facts(
        {
            "Tested": c.tested,
            "Ranks": f"{counted(c.simulations, 'truth')}, each among {counted(c.draws, 'draw')}",
            "False alarms": f"at most {100 * c.alpha:g}%, over all quantities together",
        }
    )
    yield Table(
        ("quantity", "finding", f"{INTERVAL:.0%} intervals hold", "p"),
        [_row(quantity) for quantity in c.worst_first],
        note="Each p-value allows for all the tests made: of the centre, the spread and the ECDF "
        "of every quantity's ranks.",
        fold=_FOLD,
    )
    if not c.joint:
        yield Text(
            "The claim does not state the joint posterior, so each entry was ranked alone, at the "
            "true values of the variables that it names.",
            quiet=True,
        )
    yield Section("Ranks", _figures(c))
    if c.failures:
        yield Section("The first failure", [Code(c.failures[0].traceback.rstrip())], folded=True)


def _row(q: Quantity) -> list[Cell]:
    finding = Badge("uniform", "pass")
    if q.fault:
        finding = Badge(
            _OF_LIKELIHOOD.get(q.fault, "not uniform") if q.likelihood else q.fault, "fail"
        )
    p = Number(q.p_value, 2) if q.p_value >= _SMALLEST_P else f"< {_SMALLEST_P:g}"
    return [q.label, finding, Number(q.coverage, spec=".1%"), p]


def _figures(c: Calibration) -> Iterator[Block]:
    shown = c.worst_first[:_MOST_PANELS]
    left_out = f" These are the worst {len(shown)}." if len(shown) < len(c.quantities) else ""
    yield Gallery(
        [Figure(partial(_ecdf, c=c, q=q), f"The ranks of {q.label}") for q in shown],
        "The ECDF of the truth's ranks, less the uniform one. A right posterior stays within every "
        "band. A hump means too high, and a dip too low; a rise and then a dip means too narrow, "
        "and the reverse too wide. The tests of centre and spread can reject ranks that stay "
        f"inside.{left_out}",
    )


def _ecdf(ax: Any, c: Calibration, q: Quantity) -> None:
    x = np.pad(GRID, 1, constant_values=(0, 1))
    low, high, ecdf = (np.pad(values - GRID, 1) for values in (*c.band, q.ecdf))
    ax.fill_between(x, low, high, **style.fill(style.PRIOR | {"label": "band"}, 0.2))
    ax.axhline(0, color=style.GREY, linewidth=0.6)
    rejected = {"label": "ranks, rejected", "color": style.VERMILION, "linestyle": "--"}
    ax.plot(x, ecdf, **style.EXACT | (rejected if q.fault else {"label": "ranks"}))
    name = plots.short(q.label, 18, among=[other.label for other in c.quantities])
    ax.set(xlabel=f"rank of\n{name}", ylabel="ECDF − uniform", xlim=(0, 1))
