"""Rows as CSV, in which no text can pass for a spreadsheet's formula."""

import csv
import io
from collections.abc import Iterable
from typing import Any

from conjugacy.records import plain
from conjugacy.reports.text import printable

_FORMULA_STARTS = ("=", "+", "-", "@")


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    """Numbers keep every digit; one that does not exist is an empty cell."""
    text = io.StringIO()
    # Quoting all text also keeps it in one cell where the separator is taken to be a semicolon.
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_STRINGS)
    writer.writerows([_cell(cell) for cell in row] for row in rows)
    return text.getvalue()


def _cell(cell: Any) -> Any:
    if isinstance(cell := plain(cell), int | float | None):
        return cell
    text = printable(str(cell))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
