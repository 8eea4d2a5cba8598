"""One column of a table, read as numbers or as levels."""

import re
import unicodedata
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from conjugacy.arrays import Array
from conjugacy.errors import InputError, require_at_most
from conjugacy.tables.aliases import quoted
from conjugacy.tables.batch import RowNumbers, Source
from conjugacy.tables.header import tidy
from conjugacy.tables.numbers import (
    MISSING,
    TWO_READINGS,
    Notation,
    ambiguity,
    decimal_mark,
    floats,
    to_numbers,
    why_not_a_number,
)

MAX_LEVELS = 10_000
_MOST_LEVELS_WITH_UNITS = 12  # "5mg", "10mg" are doses; dozens like them are measurements
_LIKE_A_NUMBER = re.compile(r"[(<>+−$€£¥ -]*[\d.,' ]*\d[\d.,' ]*([eE][+-]?\d+)?[)%$€£¥ -]*")
_MEASUREMENT = re.compile(r"^\W*\d|\d[.,]\d")
_DATE = re.compile(r"(\d{4}-\d\d-\d\d|\d{4}/\d\d?/\d\d?|\d\d?([-./])\d\d?\2(\d\d){1,2})([ T]\d.*)?")
_TRUTH = {"true": 1.0, "false": 0.0}

type Kind = Literal["numbers", "truth", "text", "levels"]


class Column:
    """Reads a column batch by batch. Its first values settle its kind, unless that is given.

    "levels" is the kind of a column inside C(), which may hold anything. "text" must not look
    like numbers, and none of its levels like a slip for another.
    """

    def __init__(self, name: str, source: Source, notation: Notation, kind: Kind | None) -> None:
        self.name, self.source, self.notation, self.kind = name, source, notation, kind
        self.first_rows: dict[str, int] = {}  # of each level
        self.declared: dict[str, None] = {}  # a frame's own order of levels

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.source.name}, row {row}, column {self.name!r}: {cause}")

    def read(self, cells: Any, rows: RowNumbers) -> Array | pd.Categorical:
        """Numbers with NaN for the missing ones, or levels."""
        if pa.types.is_dictionary(cells.type):
            self.kind = self.kind or "levels"
            if isinstance(cells, pa.ChunkedArray):
                cells = cells.combine_chunks()
            self.declared |= dict.fromkeys(map(self._level, cells.dictionary.to_pylist()))
            cells = cells.dictionary_decode()
        if cells.null_count == len(cells):
            return np.full(len(cells), np.nan)
        if pa.types.is_temporal(cells.type) and self.kind != "levels":
            raise self._dates(rows[0])
        if pa.types.is_nested(cells.type) or "binary" in str(cells.type):
            raise self.error(rows[0], f"it holds {cells.type}, not numbers or text.")
        if self.kind in ("text", "levels"):
            return self._levels(cells.cast(pa.string()), rows)
        if "string" in str(cells.type):
            return self._parse(cells.cast(pa.string()), rows)
        self.kind = self.kind or ("truth" if pa.types.is_boolean(cells.type) else "numbers")
        return floats(cells)

    def doubtful_mark(self, cells: Any, rows: RowNumbers, shared: str | None) -> str | None:
        """The decimal mark of a column whose first cells do not show it, or else a refusal.

        The other columns' mark, `shared`, settles 1,234, unless whole numbers stand beside it.
        """
        doubtful = pc.index(pc.match_substring_regex(cells, TWO_READINGS), True).as_py()
        if own := decimal_mark(pc.unique(cells).drop_null().to_pylist()):
            return own
        if doubtful < 0 or self.kind == "levels":
            return None
        if shared is None or pc.any(pc.match_substring_regex(cells, r"^\s*-?\d+\s*$")).as_py():
            raise self.error(rows[doubtful], ambiguity(tidy(cells[doubtful].as_py())))
        return shared

    def _parse(self, cells: Any, rows: RowNumbers) -> Array | pd.Categorical:
        if self.kind == "truth":
            cells = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
            for word, number in _TRUTH.items():
                cells = pc.if_else(pc.equal(cells, word), str(int(number)), cells)
        values, stray = to_numbers(cells, self.notation)
        if stray is None:
            self.kind = self.kind or (None if np.isnan(values).all() else "numbers")
            return values
        if self.kind is None and _DATE.fullmatch(tidy(cells[stray].as_py())):
            texts = {tidy(text) for text in pc.unique(cells).drop_null().to_pylist()} - MISSING
            if all(map(_DATE.fullmatch, texts)):
                raise self._dates(rows[stray])
        if self.kind is None and (kind := self._kind_of(cells)) != "numbers":
            self.kind = kind
            return self.read(cells, rows)
        cause = why_not_a_number(tidy(cells[stray].as_py()), self.notation)
        if self.kind is None and "decimal" not in cause:
            cause += f" If the column holds categories, write {self._as_levels()}."
        raise self.error(rows[stray], cause)

    def _dates(self, row: int) -> InputError:
        remedy = f"Turn them into a count of days, or write {self._as_levels()} for one level each."
        return self.error(row, f"it holds dates or times. {remedy}")

    def _kind_of(self, cells: Any) -> Kind:
        counts = pc.value_counts(cells.drop_null()).to_pylist()
        texts = [(tidy(item["values"]), item["counts"]) for item in counts]
        texts = [(text, count) for text, count in texts if text not in MISSING]
        if all(text.lower() in _TRUTH for text, _ in texts):
            return "truth"
        numeric = [count for text, count in texts if _LIKE_A_NUMBER.fullmatch(text)]
        with_units = sum(bool(_MEASUREMENT.search(text)) for text, _ in texts)
        if (
            2 * len(numeric) >= len(texts)
            or 2 * sum(numeric) >= sum(count for _, count in texts)
            or with_units > max(_MOST_LEVELS_WITH_UNITS, len(texts) / 2)
        ):
            return "numbers"
        return "text"

    def _level(self, cell: object) -> str:
        text = tidy(str(cell))
        if not self.source.typed and len(text) > 1 and text[0] == text[-1] == '"':
            text = text[1:-1]  # a space before the quotes kept them in the cell
        if self.kind == "levels" and re.fullmatch(rf"-?\d+[{self.notation.decimal}]\d+(e0)?", text):
            text = re.sub(r"\.0+$", "", text.removesuffix("e0").replace(",", "."))
        return text

    def _levels(self, cells: Any, rows: RowNumbers) -> pd.Categorical:
        distinct = pc.unique(cells).drop_null()
        self._require_few(len(distinct))
        missing = ("", "nan") if self.source.typed else MISSING
        texts = [self._level(cell) for cell in distinct.to_pylist()]
        tidied = pd.Categorical([None if text in missing else text for text in texts])
        index = pc.index_in(cells, distinct).fill_null(-1).to_numpy(zero_copy_only=False)
        values = tidied.take(index, allow_fill=True)
        if not self.first_rows.keys() >= set(values.categories):
            for code, first in zip(*np.unique(values.codes, return_index=True), strict=True):
                if code >= 0:
                    self.first_rows.setdefault(values.categories[code], rows[first])
            self._require_few(len(self.first_rows))
        return values

    def _require_few(self, levels: int) -> None:
        remedy = "Is it an identifier? Leave it out of the formula."
        require_at_most(levels, MAX_LEVELS, f"levels in column {self.name!r}", remedy)

    def ordered(self, levels: set[str]) -> dict[str, Any]:
        """The levels in order, the reference first, each with the value that formulas see."""
        if self.kind == "text":
            self._refuse_slips(levels)
        values = {level: _as_number(level) for level in levels}
        if self.kind == "text" or any(isinstance(value, str) for value in values.values()):
            values = {level: level for level in levels}
        place = {level: index for index, level in enumerate(self.declared)}
        return dict(sorted(values.items(), key=lambda item: (place.get(item[0], 0), item[1])))

    def _refuse_slips(self, levels: set[str]) -> None:
        seen: dict[str, str] = {}
        for level in sorted(levels, key=self.first_rows.__getitem__):
            key = " ".join(unicodedata.normalize("NFKC", level).casefold().rstrip(".").split())
            if (other := seen.setdefault(key, level)) != level:
                raise self.error(
                    self.first_rows[level],
                    f"{level!r} differs from {other!r} (row {self.first_rows[other]}) only in how "
                    f"it is typed. Correct it, or write {self._as_levels()} to keep both.",
                )

    def _as_levels(self) -> str:
        return f"C({quoted(self.name)})"


def _as_number(level: str) -> int | float | str:
    """The number that prints as this level, so that 01 and 1 stay apart."""
    if re.fullmatch(r"0|-?[1-9]\d*", level):
        return int(level)
    return float(level) if re.fullmatch(r"-?\d+\.\d*[1-9]", level) else level
