"""One column of a table, read as numbers, as dates or as levels."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from conjugacy.arrays import Array
from conjugacy.errors import InputError, require_at_most
from conjugacy.tables.quoting import quoted
from conjugacy.tables.reading import dates, units
from conjugacy.tables.reading.header import tidy
from conjugacy.tables.reading.numbers import (
    MISSING,
    TWO_READINGS,
    Notation,
    ambiguity,
    decimal_mark,
    floats,
    to_numbers,
    why_not_a_number,
    with_minus_signs,
)
from conjugacy.tables.reading.source import RowNumbers, Source
from conjugacy.tables.reading.summary_rows import is_summary_label

MAX_LEVELS = 10_000
_MOST_LEVELS_WITH_UNITS = 12  # "5mg", "10mg" are doses; dozens like them are measurements
_LIKE_A_NUMBER = re.compile(r"[(<>+−$€£¥ -]*[\d.,' ]*\d[\d.,' ]*([eE][+-]?\d+)?[)%$€£¥ -]*")
_MEASUREMENT = re.compile(r"^\W*\d|\d[.,]\d")
_NAMED_AS_DATE = re.compile(r"(?i)(?<![a-z])(date|datum|fecha)|(?-i:Date)")
_TRUTH = {"true": 1.0, "false": 0.0}
_CELLS_SAMPLED = 200
_SERIALS = (30_000, 60_000)  # 1982 to 2064 in a spreadsheet, and the far future to Stata or R

type ColumnKind = Literal["numbers", "dates", "truth", "text", "levels"]


@dataclass(frozen=True)
class Habits:
    """How a column is written, as far as that is known before it is read."""

    kind: ColumnKind | None = None
    unit: str | None = None  # "" for plain numbers
    day_first: bool | None = None


class Column:
    """Reads a column batch by batch. Its first values settle its kind, unless that is given.

    "levels" is the kind of a column inside C(), which may hold anything. "text" must not look
    like numbers, and none of its levels like a slip for another.
    """

    def __init__(self, name: str, source: Source, position: int, expected: Habits) -> None:
        self.name, self.source, self.position, self.expected = name, source, position, expected
        self.kind = expected.kind
        self.notation = Notation(source.decimal or ".", stated=source.decimal is not None)
        self.unit: str | None = None
        self.day_first = source.day_first
        self.note: str | None = None  # how it was read, where that does not go without saying
        self._serial = False  # its dates are a spreadsheet's counts of days
        self.first_rows: dict[str, int] = {}  # of each level
        self.declared: dict[str, None] = {}  # a frame's own order of levels

    @property
    def habits(self) -> Habits:
        """What to expect of the same column in another table."""
        return Habits(self.kind, self.unit or "", self.day_first)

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
        if pa.types.is_temporal(cells.type) and self.kind not in ("text", "levels"):
            return self._timestamps(cells, rows)
        if pa.types.is_nested(cells.type) or "binary" in str(cells.type):
            raise self.error(rows[0], f"it holds {cells.type}, not numbers or text.")
        if self.kind in ("text", "levels"):
            return self._levels(cells.cast(pa.string()), rows)
        if "string" in str(cells.type):
            return self._parse(cells.cast(pa.string()), rows)
        if pa.types.is_boolean(cells.type):
            self.kind = self.kind or "truth"
        return self._numbers(floats(cells), rows)

    def without_unit(self, cells: Any, rows: RowNumbers) -> Any:
        """The cells, less the currency or per cent sign that all of them have, if they do."""
        if self.kind not in (None, "numbers") or not str(cells.type).startswith(
            ("string", "large_string")
        ):
            return cells
        cells = cells.cast(pa.string())
        if self.unit is None and (texts := _first_texts(cells)):
            self.unit = units.usual_unit(texts) or ""
        if not self.unit:
            return cells
        if self.expected.unit not in (None, self.unit):
            fitted = f"in {self.expected.unit}" if self.expected.unit else "plain numbers"
            raise self.error(rows[0], f"it is in {self.unit}, but the fitted rows were {fitted}.")
        bare, stray = units.without_unit(cells, self.unit)
        if stray is not None:
            raise self.error(
                rows[stray],
                f"{tidy(cells[stray].as_py())[:60]!r} is not a number in {self.unit}, as others in "
                f"the column are. Give them all in one unit, or write {self._as_levels()} if they "
                "are categories.",
            )
        if self.kind is None or self.note is None:
            self.kind = "numbers"
            what = (
                "per cent: 5% is read as 5"
                if self.unit == "%"
                else f"{self.unit}, and is read as numbers in that currency"
            )
            self.note = f"Column {self.name!r} is in {what}."
        return bare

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
            return self._numbers(values, rows)
        if self.kind == "dates" or (self.kind is None and dates.are_dates(_first_texts(cells))):
            return self._dates(cells, rows)
        if self.kind is None and (kind := self._kind_of(cells)) != "numbers":
            self.kind = kind
            return self.read(cells, rows)
        if (signed := with_minus_signs(cells)) is not None:
            numbers = self._parse(signed, rows)
            self.note = (
                f"In column {self.name!r}, {tidy(cells[stray].as_py())} is read as negative."
            )
            return numbers
        text = tidy(cells[stray].as_py())
        cause = _as_summary(text, "number") or why_not_a_number(text, self.notation)
        if self.kind is None and "decimal" not in cause:
            cause += f" If the column holds categories, write {self._as_levels()}."
        raise self.error(rows[stray], cause)

    def _numbers(self, values: Array, rows: RowNumbers) -> Array:
        """The numbers as they are, unless they are dates: 20240131, or 45322 to a spreadsheet."""
        if self.kind in ("numbers", "truth") or np.isnan(values).all():
            return values
        if self.kind == "dates" or _NAMED_AS_DATE.search(self.name):
            digits = pa.array(values, from_pandas=True).cast(pa.string())
            if np.nanmin(values) > 1e7 and dates.are_dates(_first_texts(digits)):
                return self._dates(digits, rows)
            days = values[~np.isnan(values)]
            if self.note is None:
                self._serial = bool(((days >= _SERIALS[0]) & (days < _SERIALS[1])).all())
            if self._serial:
                return self._as_years(dates.serials_as_years(values), digits)
            if self.kind == "dates" and (self.note or np.nanmax(values) > 9999):
                row = np.argmax(~np.isnan(values))
                raise self.error(rows[row], dates.why_not_a_date(digits[row].as_py(), True))
            if self.kind is None:
                self.note = (
                    f"Column {self.name!r} holds plain numbers, which are used as they are, and "
                    "not turned into years as dates would be."
                )
        self.kind = self.kind or "numbers"
        return values

    def _timestamps(self, cells: Any, rows: RowNumbers) -> Array:
        if not (pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type)):
            raise self.error(rows[0], "it holds times without dates. Turn them into numbers.")
        if self.kind not in (None, "dates"):
            raise self.error(rows[0], "it holds dates, where plain numbers are needed.")
        return self._as_years(dates.timestamps_as_years(cells), cells)

    def _dates(self, cells: Any, rows: RowNumbers) -> Array:
        if self.day_first is None:
            self.day_first = self._order_of_dates(cells, rows)
        years, stray = dates.text_as_years(cells, bool(self.day_first))
        if stray is not None:
            text = tidy(cells[stray].as_py())
            cause = _as_summary(text, "date") or dates.why_not_a_date(text, bool(self.day_first))
            raise self.error(rows[stray], f"{cause} For one level each, write {self._as_levels()}.")
        return self._as_years(years, cells)

    def _order_of_dates(self, cells: Any, rows: RowNumbers) -> bool | None:
        """Whether the day comes first, which any date in the column may show."""
        doubtful = dates.day_comes_first(cells)
        if not isinstance(doubtful, str):
            return doubtful
        for batch in self.source.read([self.position]):
            shown = dates.day_comes_first(batch.columns[self.position].cast(pa.string()))
            if isinstance(shown, bool):
                return shown
        if self.expected.day_first is not None:
            return self.expected.day_first
        raise self.error(
            rows[pc.index(pc.match_substring(cells, doubtful), True).as_py()],
            f"the day and the month of {doubtful!r} could be swapped, and no date in the column "
            "shows which comes first. Give --dates day-first or --dates month-first, or write "
            "the dates as in 2024-01-31.",
        )

    def _as_years(self, years: Array, cells: Any) -> Array:
        """Settle on dates, with a note that shows how the first of them was read."""
        if self.note is None and not np.isnan(years).all():
            first = np.argmax(~np.isnan(years))
            self.kind = "dates"
            self.note = (
                f"Column {self.name!r} holds dates, which are read as years: "
                f"{tidy(str(cells[first].as_py()))} is {years[first]:.3f}."
            )
            if self.day_first is not None:
                self.note += f" The {'day' if self.day_first else 'month'} comes first."
        return years

    def _kind_of(self, cells: Any) -> ColumnKind:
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
            self.refuse_slips(levels)
        values = {level: _as_number(level) for level in levels}
        if self.kind == "text" or any(isinstance(value, str) for value in values.values()):
            values = {level: level for level in levels}
        place = {level: index for index, level in enumerate(self.declared)}
        return dict(sorted(values.items(), key=lambda item: (place.get(item[0], 0), item[1])))

    def refuse_slips(self, levels: set[str]) -> None:
        """Refuse levels such as "Male" and "male"."""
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


def _as_summary(text: str, kind: str) -> str | None:
    """The remedy for a cell such as "Total" among numbers or dates."""
    remedy = f"{text!r} is not a {kind}. If the row is a summary of others, delete it."
    return remedy if is_summary_label(text) else None


def _first_texts(cells: Any) -> list[str]:
    """Some distinct cells from the top of a column, none of them missing."""
    top = cells[:_CELLS_SAMPLED]
    for part in (top, cells):  # the top alone will nearly always do
        texts = pc.unique(part).drop_null()[:_CELLS_SAMPLED].to_pylist()
        if texts := [text for text in map(tidy, texts) if text not in MISSING]:
            break
    return texts


def _as_number(level: str) -> int | float | str:
    """The number that prints as this level, so that 01 and 1 stay apart."""
    if re.fullmatch(r"0|-?[1-9]\d*", level):
        return int(level)
    return float(level) if re.fullmatch(r"-?\d+\.\d*[1-9]", level) else level
