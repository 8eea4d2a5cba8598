"""An outline of a table of any length, from which the sum of nearly any run of rows can be had.

Its pieces are single rows where a summary is likely to stand: near the top, at the end, and where
a column is at its largest. Each run of rows between them is one piece, kept as its sums.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from conjugacy.arrays import Array
from conjugacy.tables.reading.header import tidy
from conjugacy.tables.reading.numbers import Notation, to_numbers
from conjugacy.tables.reading.source import Batch, RowNumbers

EDGE_ROWS = 10
SMALL_TABLE = 1_000  # rows. Such a table is kept whole, with columns that no formula uses.
MOST_COLUMNS = 40  # of a small table that are looked at
_MOST_NUMBERS = 12  # columns that are summed, in a small table
_MOST_NUMBERS_STREAMED = 4

type Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Outline:
    """Arrays with one row for each piece, and one column for each of `names`."""

    names: Sequence[str]
    used: int  # how many of the first columns are in a formula
    shift: Array  # taken from each column before squaring, so that no digits are lost
    numbers: RowNumbers  # of each piece's first row
    last_numbers: RowNumbers
    complete: Flags  # a single row that would be fitted
    sums: Array  # (pieces, 3, columns): the count, the sum and the shifted sum of squares
    texts: Sequence[Mapping[int, str]]  # a single row's cells of text, by position

    @cached_property
    def single(self) -> Flags:
        return self.numbers == self.last_numbers

    @cached_property
    def values(self) -> Array:
        """The single rows' numbers, and NaN for the rest."""
        return np.where(self.single[:, None] & (self.sums[:, 0] == 1), self.sums[:, 1], np.nan)

    @cached_property
    def unnamed(self) -> Flags:
        """Whether a row is one of very few with nothing in the first column of text."""
        first = min((place for cells in self.texts for place in cells), default=None)
        empty = np.array([first not in cells for cells in self.texts])
        empty &= self.single
        return empty & (empty.sum() <= self.single.sum() / 3)

    def statistics(self, start: Any, stop: Any, without: Any) -> tuple[Array, Array, Array, Array]:
        """The count, total, mean and sd of runs of pieces, less the piece `without` unless -1."""
        padded = np.concatenate([self.sums, np.zeros_like(self.sums[:1])])
        before = np.roll(padded.cumsum(axis=0), 1, axis=0)
        before[0] = 0
        count, total, squares = np.moveaxis(before[stop] - before[start] - padded[without], 1, 0)
        mean = total / count
        scatter = np.maximum(squares - count * (mean - self.shift) ** 2, 0)
        return count, total, mean, np.sqrt(scatter / (count - 1))

    def label(self, piece: int, test: Callable[[str], object]) -> str | None:
        """A cell of this piece that passes the test."""
        return next(filter(test, self.texts[piece].values()), None)

    def rare_label(self, row: Any, start: Any, stop: Any, test: Callable[[str], object]) -> Flags:
        """Whether each row has a cell that passes the test, where its run of pieces has none."""
        passing = set(filter(test, {text for cells in self.texts for text in cells.values()}))
        places = {p for cells in self.texts for p, text in cells.items() if text in passing}
        rare = np.zeros(len(row), dtype=bool)
        for place in places:
            has = np.array([cells.get(place) in passing for cells in self.texts])
            before = np.concatenate([[0], has.cumsum()])
            rare |= has[row] & (before[stop] - before[start] == ((start <= row) & (row < stop)))
        return rare


class Outliner:
    """Builds an outline batch by batch, in a memory that hardly grows with the rows."""

    def __init__(self, header: Sequence[str]) -> None:
        self._header = header
        self._used: list[int] = []
        self._others: list[int] = []
        self._shift = np.empty(0)
        self._parts: list[tuple[Any, ...]] = []
        self._texts: list[dict[int, str]] = []

    def add(self, batch: Batch, read: Mapping[int, Array], complete: Flags, mark: str) -> None:
        """`read` has the columns of numbers that are in use, and `mark` is the decimal mark."""
        size, first = len(batch.rows), not self._used
        if first:
            small = size <= SMALL_TABLE
            self._used = list(read)[: _MOST_NUMBERS if small else _MOST_NUMBERS_STREAMED]
            others = [p for p in list(batch.columns)[:MOST_COLUMNS] if small and p not in read]
            others = [
                p for p in others if np.isfinite(_leniently(batch.columns[p], mark)).mean() > 0.5
            ]
            self._others = others[: _MOST_NUMBERS - len(self._used)]
        if not self._used:
            return
        columns = [read.get(place, np.full(size, np.nan)) for place in self._used]
        values = np.array(columns + [_leniently(batch.columns[p], mark) for p in self._others])
        known = np.isfinite(values)
        values[~known] = 0
        if first:
            self._shift = np.median(values[:, :SMALL_TABLE], axis=1)
        ends = [(0, min(SMALL_TABLE, size) if first else 0), (max(size - EDGE_ROWS, 0), size)]
        singles = np.concatenate(
            [*(np.arange(*end) for end in ends), np.abs(values).argmax(axis=1)]
        )
        starts = np.setdiff1d(np.concatenate([[0], singles, singles + 1]), [size])
        stops = np.append(starts[1:], size)
        with np.errstate(over="ignore", invalid="ignore"):
            totals = np.add.reduceat(values, starts, axis=1)
            values -= self._shift[:, None]
            values[~known] = 0
            squares = np.add.reduceat(np.square(values, out=values), starts, axis=1)
        gaps = [
            np.diff(np.searchsorted(np.flatnonzero(~k), np.append(starts, size))) for k in known
        ]
        sums = [(stops - starts - gaps).T, totals.T, squares.T]
        fitted = complete[starts] & (stops - starts == 1)
        self._parts.append((batch.rows[starts], batch.rows[stops - 1], fitted, np.stack(sums, 1)))
        texts = _texts(batch, ends, skipped={*read, *self._others})
        self._texts += [texts.get(start, {}) for start in starts.tolist()]

    def outline(self) -> Outline | None:
        """None if no column of numbers is in use."""
        if not self._parts:
            return None
        names = [
            tidy(self._header[p]) if p < len(self._header) else ""
            for p in self._used + self._others
        ]
        numbers, last, complete, sums = map(np.concatenate, zip(*self._parts, strict=True))
        return Outline(
            names, len(self._used), self._shift, numbers, last, complete, sums, self._texts
        )


def _leniently(cells: Any, mark: str) -> Array:
    """A column that no formula uses, with NaN for whatever is not a number."""
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type) or _is_text(cells):
        return to_numbers(cells.cast(pa.string()), Notation(mark, stated=True))[0]
    return np.full(len(cells), np.nan)


def _is_text(cells: Any) -> bool:
    return str(getattr(cells.type, "value_type", cells.type)).endswith(
        ("string", "string_view")
    ) and not pa.types.is_nested(cells.type)


def _texts(
    batch: Batch, ends: Sequence[tuple[int, int]], skipped: set[int]
) -> dict[int, dict[int, str]]:
    """The cells that hold text, by their index in the batch and their position."""
    texts: dict[int, dict[int, str]] = {}
    for place, cells in list(batch.columns.items())[:MOST_COLUMNS]:
        if place not in skipped and _is_text(cells):
            for start, stop in ends:
                for index, text in enumerate(cells[start:stop].to_pylist(), start):
                    if text and text.strip():
                        texts.setdefault(index, {})[place] = text.strip()
    return texts
