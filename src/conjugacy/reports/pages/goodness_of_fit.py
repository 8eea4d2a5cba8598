"""The section "Does the model fit?", which the pages of `fit` and `compare` share."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from conjugacy.reports import plots, style
from conjugacy.reports.blocks import Block, Cell, Figure, Gallery, Number, Section, Table, Text
from conjugacy.reports.text import counted, estimate
from conjugacy.studies.goodness_of_fit import BAND_LEVEL, GoodnessOfFit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SMALLEST_P = 1e-99


def fit_section(judged: Callable[[], Sequence[GoodnessOfFit]]) -> Section:
    """`judged` is called only for a format that shows the section."""
    return Section("Does the model fit?", _blocks(judged))


def _blocks(judged: Callable[[], Sequence[GoodnessOfFit]]) -> Iterator[Block]:
    responses = judged()
    if not responses:
        yield Text("Here no row has an exact prediction from the others, so the fit is not judged.")
    for found in responses:
        blocks: list[Block] = [Text(_summary(found)), _panels(found), _surprises(found)]
        yield from [Section(found.response, blocks)] if len(responses) > 1 else blocks


def _summary(found: GoodnessOfFit) -> str:
    outliers = [surprise.row for surprise in found.surprises if surprise.outlier]
    rows = f"Row {outliers[0]} is" if len(outliers) == 1 else f"Rows {', '.join(outliers)} are"
    signs = {
        f"{rows} further out than chance explains.": outliers,
        "The residuals curve with the fitted value, so a term may be missing.": found.curved,
        "The residuals' spread changes with the fitted value.": found.uneven,
        "The PIT values leave their band: the noise is not as assumed.": not found.inside_band,
    }
    return " ".join(text for text, seen in signs.items() if seen) or (
        "Nothing here contradicts the model. The residuals show no pattern, the PIT values stay in "
        "their band, and no row is further out than chance explains."
    )


def _panels(found: GoodnessOfFit) -> Gallery:
    caption = (
        "A curve or a funnel in the residuals is something that the model lacks. A row's PIT value "
        "is the probability, given the other rows, of a response below its own. If the model is "
        f"right, the line stays in the band about {BAND_LEVEL:.0%} of the time, or more."
    )
    if len(found.fitted) < found.rows:
        caption += f" Both plots show a random {len(found.fitted):,} of the {found.rows:,} rows."
    panels = [
        Figure(partial(_draw_residuals, found=found), "Residuals against fitted values"),
        Figure(partial(_draw_pit, found=found), "Leave-one-out PIT values, in their band"),
    ]
    return Gallery(panels, caption, large=True)


def _surprises(found: GoodnessOfFit) -> Table:
    rows: list[list[Cell]] = []
    for s in found.surprises:
        observed = estimate(s.observed, abs(s.observed - s.predicted) / 10)
        distance = Number(s.distance, spec="+.1f" if abs(s.distance) < 1e4 else "+.0e")
        chance = Number(s.probability, 2) if s.probability > _SMALLEST_P else f"< {_SMALLEST_P}"
        rows.append([s.row, observed, Number(s.predicted, observed.digits), distance, chance])
    note = (
        "Each row is predicted from all the others, and t is its miss in units of that "
        f"prediction's scale. Among {counted(found.rows, 'row')}, chance alone gives a probability "
        f"near {1 / (found.rows + 1):.1g}."
    )
    if found.scored < found.rows:
        note += " The table was read once, so these are the worst of the rows that stood out then."
    if found.unpredictable:
        note += f" The others cannot predict {counted(found.unpredictable, 'row')} at all."
    columns = ("row", "observed", "predicted", "t", "probability")
    return Table(columns, rows, "The most surprising rows", note)


def _draw_residuals(ax: "Axes", found: GoodnessOfFit) -> None:
    ax.axhline(0, color=style.INK, linewidth=0.7)
    ax.plot(found.fitted, found.residuals, **plots.dots(len(found.fitted)))
    ax.set_xlabel(f"fitted {plots.short(found.response, 26)}")
    ax.set_ylabel("residual × √weight" if found.weighted else "residual")


def _draw_pit(ax: "Axes", found: GoodnessOfFit) -> None:
    lower, upper, ecdf = (values - found.grid for values in (*found.band, found.ecdf))
    x = np.pad(found.grid, 1, constant_values=(0, 1))
    band = style.fill(style.PRIOR | {"label": f"{BAND_LEVEL:.0%} band"}, 0.2)
    ax.fill_between(x, np.pad(lower, 1), np.pad(upper, 1), **band)
    ax.plot(x, np.pad(ecdf, 1), color=style.INK, linewidth=1.5, label="PIT values")
    ax.set(xlabel="leave-one-out PIT value", ylabel="ECDF − uniform", xlim=(0, 1))
