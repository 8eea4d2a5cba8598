"""Finding a formula's columns among the names in a table."""

import difflib
import re
import statistics
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from conjugacy.errors import InputError
from conjugacy.tables.quoting import listed

HEADER_WITHIN_ROWS = 200
PADDING = " \t\n\r\0\xa0\u2009\u200b\u202f\u3000\ufeff"
_LONGEST_NAME = 1000


def tidy(cell: str) -> str:
    """A cell without its padding, and with each accent stored in one way."""
    return unicodedata.normalize("NFC", cell.strip(PADDING))


@lru_cache(maxsize=1 << 15)
def loose(name: str) -> str:
    """What "Bill Length (mm)" and "bill_length_mm" have in common."""
    letters = unicodedata.normalize("NFKD", tidy(name)).casefold()
    return re.sub(r"[\s_.()-]+", "_", re.sub(r"[\u0300-\u036f]", "", letters)).strip("_")


def held(row: Iterable[str], wanted: Collection[str]) -> int:
    """How many of the wanted names a row holds."""
    cells = {loose(cell) for cell in row if len(cell) <= _LONGEST_NAME}
    return sum(loose(name) in cells for name in wanted)


def header_row(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> int:
    """The index of the first row that holds every name, or else of the likeliest header."""
    widths = [sum(1 for cell in row if cell.strip()) for row in rows[:HEADER_WITHIN_ROWS]]
    usual = statistics.median_high([width for width in widths if width] or [0])
    best, best_score = 0, (-1, False)
    for index, width in enumerate(widths):
        # A title may repeat a column's name, but it is narrower than the table.
        score = (held(rows[index], wanted), width >= max(usual - 1, min(usual, 2)))
        if score == (len(wanted), True):
            return index
        if score > best_score:
            best, best_score = index, score
    return best


def locate(header: Sequence[str], names: Iterable[str], source: str) -> dict[str, int]:
    """The position of each name: that of the same spelling, or else of the one like it."""
    exact: dict[str, list[int]] = {}
    alike: dict[str, list[int]] = {}
    for position, cell in enumerate(header):
        exact.setdefault(tidy(cell), []).append(position)
        alike.setdefault(loose(cell), []).append(position)
    positions = {}
    for name in names:
        found = exact.get(tidy(name)) or (loose(name) and alike.get(loose(name)))
        if not found:
            raise InputError(_absent(name, header, source))
        if len(found) > 1:
            rivals = " and ".join(f"{p + 1} ({header[p]!r})" for p in found[:3])
            raise InputError(f"In {source}, {name!r} could be columns {rivals}. Rename one.")
        positions[name] = found[0]
    return positions


def _absent(name: str, header: Sequence[str], source: str) -> str:
    names = {loose(cell): tidy(cell) for cell in header if tidy(cell)}
    message = f"{source} has no column {name!r}."
    if close := difflib.get_close_matches(loose(name), names, n=1):
        match = names[close[0]]
        message += f" Did you mean {match if match.isidentifier() else f'`{match}`'}?"
    return f"{message} Its columns are {listed(names.values(), 20) or 'unnamed'}."
