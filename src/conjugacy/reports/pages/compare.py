"""The page of `compare`: a check's page, with the closed form's formulas and predictions."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from conjugacy.reports import plots
from conjugacy.reports.blocks import (
    Block,
    Figure,
    Formula,
    Gallery,
    Notice,
    Number,
    Page,
    Table,
    Text,
)
from conjugacy.reports.pages import compare_sections
from conjugacy.reports.pages.check import CheckLayout
from conjugacy.reports.pages.fit import interval_ends
from conjugacy.reports.pages.goodness_of_fit import fit_section
from conjugacy.reports.pages.moment_tables import Columns
from conjugacy.reports.text import counted, estimate, number
from conjugacy.studies.compare import Comparison

_ENTRIES_SHOWN = 6
_REGRESSION_VARIABLES = {
    "w": "w holds the coefficients.",
    "f": "f is the function without noise.",
    "s2": "s2 is the noise variance σ².",
}


def page(comparison: Comparison) -> Page:
    word = "approximate" if comparison.approximate else "exact"
    layout = CheckLayout(
        comparison,
        word,
        key=_key(comparison),
        beside=_intervals(comparison),
        labels=comparison.labels,
    )
    blocks = layout.blocks(
        warnings=[*map(Notice, comparison.warnings), *map(Text, comparison.notes)],
        lead=compare_sections.leading(comparison),
        fit=[] if comparison.rows is None else [fit_section(comparison.goodness_of_fit)],
        model=_model(comparison),
        predictive=_bands(comparison),
        more=compare_sections.further(comparison),
    )
    return Page(
        comparison.title, blocks, _subtitle(comparison), comparison.seed, comparison.versions
    )


def _subtitle(comparison: Comparison) -> str:
    text = "The closed form against its PyMC model"
    if comparison.rows is None:
        return text
    return (
        f"{text}, on {counted(comparison.rows, 'row')} × {counted(len(comparison.names), 'column')}"
    )


def _key(comparison: Comparison) -> str:
    claimed = {entry.name for entry in comparison.entries if comparison.rows is not None}
    return " ".join(text for name, text in _REGRESSION_VARIABLES.items() if name in claimed)


def _intervals(comparison: Comparison) -> Columns:
    """The closed form's interval of each coefficient, by its label in the main table."""
    if comparison.rows is None or not (found := comparison.posterior.estimates(comparison.level)):
        return {}
    means = (row.label for row in comparison.detail.rows if row.quantity == "mean")
    labels = list(dict.fromkeys(label for label in means if label.startswith("w[")))
    columns = {
        heading: map(estimate, np.ravel(found[end]), np.ravel(found["sd"]) / 10)
        for end, heading in interval_ends(comparison.level).items()
    }
    columns["P(>0)"] = map(partial(Number, spec=".3f"), np.ravel(found["positive"]))
    return {heading: dict(zip(labels, cells, strict=False)) for heading, cells in columns.items()}


def _model(comparison: Comparison) -> Iterator[Block]:
    for heading, latex in comparison.formulas.items():
        yield Formula(latex, heading)
    before, after = (p.hyperparameters for p in (comparison.prior, comparison.posterior))
    if before:
        rows = [
            [name.removeprefix("prior_"), _value(before[name]), _value(after.get(name))]
            for name in before
        ]
        yield Table(("hyperparameter", "prior", "posterior"), rows)


def _value(value: Any) -> str:
    """A number, or the start of a vector or matrix."""
    if value is None or isinstance(value, bool | str):
        return "" if value is None else str(value)
    if np.ndim(value) == 0:
        return f"{value:.6g}".replace("inf", "∞")
    shown = [_value(item) for item in value[:_ENTRIES_SHOWN]]
    return f"[{', '.join(shown + ['…'] * (len(value) > _ENTRIES_SHOWN))}]"


def _bands(comparison: Comparison) -> Iterator[Block]:
    if (found := comparison.bands) is None:
        return
    caption = [f"The centre and {found.level:.0%} band of a new observation"]
    caption[0] += "." if found.weight == 1 else f" of median weight, {number(found.weight)}."
    if found.path.note:
        caption += [found.path.note, "The points are moved there by the fitted effects."]
    if len(found.points) < (comparison.rows or 0):
        caption += [f"A random {len(found.points):,} of the rows are shown."]
    caption += ["The MLE and the MAP ignore the uncertainty of w, so their bands never widen."]
    if found.mle is None:
        caption += ["These data have no MLE."]
    panels = [
        Figure(partial(plots.bands, found=found), "Predictive bands"),
        Figure(partial(plots.band_widths, found=found), "Half-widths of the predictive bands"),
    ]
    yield Gallery(panels, " ".join(caption), large=True)
