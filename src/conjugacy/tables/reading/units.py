"""Amounts of money and percentages, which are numbers once their sign is taken off."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from conjugacy.tables.reading.header import PADDING
from conjugacy.tables.reading.numbers import MISSING

_UNIT = (
    r"%|[A-Z]{0,2}[$£¥¢฿₠-₿]|kr\.?|zł|Kč|Ft|Rs\.?"
    r"|USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|INR|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|KRW|HKD|SGD"
)
_SPACE = "[ \xa0\u202f]*"
_DIGITS = "[.,]?[0-9](?:[0-9.,'’ \xa0\u202f]*[0-9])?(?:[eE][+-]?[0-9]+)?"
_SIGN = f"[(+−-]?{_SPACE}"
_AMOUNT = re.compile(
    rf"{_SIGN}(?:({_UNIT}){_SPACE}{_SIGN}{_DIGITS}|{_DIGITS}\)?{_SPACE}({_UNIT}))\)?"
)
# Where these currencies are used, a comma groups thousands.
WITH_DECIMAL_POINT = frozenset(["$", "US$", "£", "¥", "₹", "USD", "GBP", "JPY", "CNY", "INR"])


def unit_of(cell: str) -> str | None:
    """The currency or per cent sign of a cell such as "$1,200" or "5 %"."""
    match = _AMOUNT.fullmatch(cell.strip(PADDING + '"'))
    return match and (match[1] or match[2])


def usual_unit(texts: Sequence[str]) -> str | None:
    """The commonest unit, if most of these cells have one."""
    units = Counter(filter(None, map(unit_of, texts)))
    return units.most_common(1)[0][0] if 2 * units.total() > len(texts) else None


def without_unit(cells: Any, unit: str) -> tuple[Any, int | None]:
    """The cells' numbers as text, and the index of the first cell that is not in this unit.

    A number in brackets is negative, as in accounts.
    """
    cells = pc.utf8_trim(cells, PADDING + '"')
    cells = pc.if_else(pc.is_in(cells, pa.array(sorted(MISSING))), None, cells)
    sign = re.escape(unit)
    amount = rf"^{_SIGN}(?:{sign}{_SPACE}{_SIGN}{_DIGITS}|{_DIGITS}\)?{_SPACE}{sign})\)?$"
    stray = pc.index(pc.match_substring_regex(cells, amount), False).as_py()
    bare = pc.replace_substring_regex(cells, f"{_SPACE}{sign}{_SPACE}", "")
    return pc.replace_substring_regex(bare, r"^\((.*)\)$", r"-\1"), None if stray < 0 else stray
