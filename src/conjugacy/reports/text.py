"""Numbers and users' text as visible characters, before any format's own escaping."""

import math
from numbers import Integral

from conjugacy.printing import printable
from conjugacy.reports.blocks import Badge, Cell, Number

ABSENT = "–"


def printable_lines(text: str) -> str:
    """As `printable`, but keeping the line breaks."""
    return "\n".join(printable(line) for line in text.split("\n"))


def number(value: float | None, digits: int = 4) -> str:
    """A number to that many significant digits, though never short of its units digit."""
    if value is None or math.isnan(value):
        return ABSENT
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if value == 0:
        return "0"
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])
    if -4 <= exponent < max(7, digits):
        return f"{value:.{max(0, digits - 1 - exponent)}f}"
    return f"{value:.{digits - 1}e}"


def estimate(value: float, error: float) -> Number:
    """A number with enough significant digits to show a difference the size of `error`."""
    ratio = abs(value) / error if error > 0 else 0.0
    digits = math.ceil(math.log10(ratio)) + 1 if 0 < ratio < math.inf else 0
    return Number(value, min(max(digits, 4), 15))


def cell_text(cell: Cell) -> str:
    match cell:
        case str(text) | Badge(text=text):
            return text
        case Number(value=value, spec=str(spec)) if value is not None and math.isfinite(value):
            return format(value, spec)
        case Number():
            return number(cell.value, cell.digits)
        case Integral():
            return f"{cell:,}"
        case _:
            return number(cell)


def tone(word: str | Badge) -> str:
    """The colour class of a verdict or badge; never a user's own word."""
    if isinstance(word, Badge):
        word = word.tone or word.text
    known = ("pass", "fail", "inconclusive", "approximate", "warning")
    return word if word in known else "neutral"


def counted(count: int, noun: str) -> str:
    """As in "1 row" and "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
