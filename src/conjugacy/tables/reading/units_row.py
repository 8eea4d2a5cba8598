"""A second row of headings, which gives each column's unit or number."""

import re
from collections.abc import Sequence

from conjugacy.tables.quoting import listed
from conjugacy.tables.reading.header import tidy
from conjugacy.tables.reading.numbers import MISSING

_ROWS_COMPARED = 100
_VALUE = re.compile(r"(?!1/\D)\W*\d.*")  # but 1/s is a unit
_UNIT = re.compile(r"[^\W\d]|[%‰°$€£¥]|^[-–—]$")  # a dash stands for no unit
_PLAINLY_A_UNIT = re.compile(r"[(\[].*[)\]]|(?!.*[^\W\d]{4})(?!.*\.$).*")  # no word, nor "n.d."


def units_note(rows: Sequence[Sequence[str]], header: int) -> str | None:
    """The note to give if the row under `rows[header]` holds units, and so is to be skipped."""
    first, *below = rows[header + 1 : header + _ROWS_COMPARED] or [[]]
    cells = {place: tidy(cell) for place, cell in enumerate(first) if tidy(cell) not in MISSING}
    numbering = len(cells) > 1 and all(cell == f"({place + 1})" for place, cell in cells.items())
    if not (numbering or _are_units(cells, below)):
        return None
    what = "numbers the columns" if numbering else "holds units"
    return f"Row {header + 2} {what} ({listed(cells.values())}), and is read as part of the header."


def _are_units(cells: dict[int, str], below: Sequence[Sequence[str]]) -> bool:
    """Whether each cell above numbers is text, and no other cell is a level of its column."""
    units, others = list[str](), list[str]()
    for place, cell in cells.items():
        column = [tidy(row[place]) for row in below if place < len(row)]
        column = [text for text in column if text not in MISSING]
        if _VALUE.fullmatch(cell) or cell in column:
            return False
        numeric = 2 * sum(bool(_VALUE.fullmatch(text)) for text in column) > len(column)
        if _UNIT.search(cell):
            (units if numeric else others).append(cell)
    # One word among numbers may as well be a slip in an ordinary row.
    alone = len(units) == 1 and not others and _PLAINLY_A_UNIT.fullmatch(units[0])
    return len(units) > 1 or bool(alone)
