"""Numbers as people write them."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conjugacy.arrays import Array
from conjugacy.tables.reading.header import PADDING

MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "."])
_MISSING_NUMBERS = sorted(MISSING | {"None", "none", "na", "Na", "NAN"})
_PADDING = PADDING + '"'
_NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_SPACED = r"^[+-]?\d{1,3}([ \xa0\x{202f}\x{2009}'’]\d{3})+([.,]\d*)?$"
_IN_ACCOUNTS = r"^(?:\(DIGITS\)|DIGITS-)$".replace("DIGITS", r"([.,]?\d[\d.,'’ \xa0\x{202f}]*)")
TWO_READINGS = r"^\s*[(+−-]?[1-9]\d{0,2}[.,]\d{3}[)-]?\s*$"
_FRACTIONAL = re.compile(r"[+−-]?(?:[\d\s]*|[\d.]+(?=,)|[\d,]+(?=\.))([.,])\d+([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Notation:
    """A table's decimal mark. Only if the user stated it may 1,234 be read as thousands."""

    decimal: str = "."
    stated: bool = False

    @property
    def other(self) -> str:
        return "," if self.decimal == "." else "."


def two_readings(cell: str) -> bool:
    """Whether a cell such as 1,234 reads both as thousands and as a decimal."""
    return bool(re.match(TWO_READINGS, cell.strip(_PADDING)))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark in most of the cells that have but one reading, if there are any."""
    matches = (_FRACTIONAL.fullmatch(cell.strip(_PADDING + "()-")) for cell in cells)
    marks = Counter(match[1] for match in matches if match and not two_readings(match[0]))
    return max(".,", key=marks.__getitem__) if marks else None


def groups_with_commas(cells: Iterable[str]) -> bool:
    """Whether some cell, such as 1,234.5, shows that a comma separates thousands."""
    return any(re.search(r"\d,\d{3}\.\d", cell) for cell in cells)


def to_numbers(cells: Any, notation: Notation) -> tuple[Array, int | None]:
    """Texts as numbers (NaN where missing), and the index of the first that is neither."""
    swapped = _swap_marks(cells) if notation.decimal == "," else cells
    # Each step is slower than the one before, and few columns need it.
    with suppress(pa.ArrowInvalid):
        return floats(swapped), None
    trimmed = pc.utf8_trim(cells, _PADDING)
    missing = pc.is_in(trimmed, pa.array(_MISSING_NUMBERS))
    swapped = pc.if_else(missing, None, pc.utf8_trim(swapped, _PADDING))
    with suppress(pa.ArrowInvalid):
        return floats(swapped), None
    plain = _ungrouped(pc.replace_substring(swapped, "−", "-"), notation.stated)
    good = pc.match_substring_regex(plain, _NUMBER, ignore_case=True)
    stray = pc.index(good, False).as_py()
    return floats(pc.if_else(good, plain, None)), None if stray < 0 else stray


def with_minus_signs(cells: Any) -> Any | None:
    """The cells with -5 for an account's (5) or 5-.

    None if there are no such cells, or if ordinary minus signs show that they mean something else.
    """
    cells = pc.utf8_trim(cells, _PADDING)
    found = pc.any(pc.match_substring_regex(cells, _IN_ACCOUNTS)).as_py()
    if not found or pc.any(pc.match_substring_regex(cells, r"^[−-]\.?\d")).as_py():
        return None
    return pc.replace_substring_regex(cells, _IN_ACCOUNTS, r"-\1\2")


def floats(array: Any) -> Array:
    return np.asarray(array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def _swap_marks(cells: Any) -> Any:
    points_aside = pc.replace_substring(cells, ".", "\1")
    return pc.replace_substring(pc.replace_substring(points_aside, ",", "."), "\1", ",")


def _ungrouped(cells: Any, stated: bool) -> Any:
    grouped = pc.match_substring_regex(cells, _SPACED)
    cells = pc.if_else(grouped, pc.replace_substring_regex(cells, r"[^\d.,+-]", ""), cells)
    ending = r"(\.\d*)?" if stated else r"(\.\d+|,\d{3})"
    grouped = pc.match_substring_regex(cells, rf"^[+-]?[1-9]\d{{0,2}}(,\d{{3}})+{ending}$")
    return pc.if_else(grouped, pc.replace_substring(cells, ",", ""), cells)


def why_not_a_number(cell: str, notation: Notation) -> str:
    """The cause and the remedy, for a cell that `to_numbers` refused."""
    if two_readings(cell):
        return ambiguity(cell)
    if re.fullmatch(r"[+-]?[\d.,]*\d", cell) and notation.other in cell:
        return f"{cell!r} is not a number here, where the decimal mark is {notation.decimal!r}."
    return f"{cell[:60]!r} is not a number. Correct it, or leave the cell empty if it is missing."


def ambiguity(cell: str) -> str:
    return (
        f"{cell!r} could be {re.sub('[.,]', '', cell)} or a number with three decimals. "
        "Say which is the decimal mark: --decimal point or --decimal comma."
    )
