"""Claimed moments beside sampled ones."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from conjugacy.harness import Row
from conjugacy.reports.blocks import Cell, Number, Table
from conjugacy.reports.text import estimate

type Columns = Mapping[str, Mapping[str, Cell]]
"""Further columns of a table: a heading → a row's label → its cell."""

FOLD = 25
_NOTE = "Δ is {} minus sampled, in Monte Carlo standard errors (MCSE)."


def moment_table(
    rows: Iterable[Row],
    quantities: Sequence[str],
    heading: str,
    word: str,
    fold: int = FOLD,
    beside: Columns | None = None,
) -> Table:
    """One line for each label, with three columns for each quantity.

    `word` is "exact" or "claimed". A table too long to show whole has its worst lines first.
    """
    lines: dict[tuple[str, str], dict[str, Row]] = {}
    for row in rows:
        if row.quantity in quantities:
            lines.setdefault((row.entry, row.label), {})[row.quantity] = row
    sampled = any(math.isfinite(r.sampled) for line in lines.values() for r in line.values())
    order, note = list(lines), _NOTE.format(word) if sampled else ""
    if len(order) > fold and sampled:
        order.sort(key=lambda key: -_worst(lines[key].values()))
        note += " The largest come first; among thousands, chance alone gives some of 4 or 5."

    width = 3 if sampled else 1
    columns = [heading]
    for quantity in quantities:
        name = quantity.removeprefix("predictive ")
        columns += [f"{word} {name}", f"sampled {name}", "Δ"][:width]
    beside = beside or {}
    columns += beside
    uses = Counter(label for _, label in lines)
    body: list[list[Cell]] = []
    for entry, label in order:
        line = lines[entry, label]
        cells = [c for q in quantities for c in _cells(line.get(q))[:width]]
        cells += [column.get(label, "") for column in beside.values()]
        body.append([label if uses[label] == 1 else f"{label} ({entry})", *cells])
    return Table(columns, body, note=note, fold=fold)


def _worst(rows: Iterable[Row]) -> float:
    return max((abs(row.distance) for row in rows if not math.isnan(row.distance)), default=0.0)


def _cells(row: Row | None) -> list[Cell]:
    if row is None:
        return [None] * 3
    claimed = estimate(row.claimed, row.mcse)
    spec = "+z.1f" if abs(row.distance) < 1e4 else "+.0e"
    return [claimed, Number(row.sampled, claimed.digits), Number(row.distance, spec=spec)]
