"""What every kind of table is read into."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import compress
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

type RowNumbers = NDArray[np.int64]
type Opener = Callable[[], IO[bytes]]  # gives a file's bytes from their start, each time


@dataclass(frozen=True)
class Batch:
    """Consecutive rows: Arrow arrays by position, and the numbers that a user knows the rows by."""

    columns: dict[int, Any]
    rows: RowNumbers

    def without_empty_rows(self) -> "Batch":
        if any(column.null_count == 0 for column in self.columns.values()):
            return self
        filled = reduce(pc.or_, (column.is_valid() for column in self.columns.values()))
        columns = {position: column.filter(filled) for position, column in self.columns.items()}
        return Batch(columns, self.rows[filled.to_numpy(zero_copy_only=False)])

    def without_remarks(self) -> "Batch":
        """With no text in rows that have a single cell, such as a source line under a table."""
        if sum(column.null_count == 0 for column in self.columns.values()) > 1:
            return self
        filled = reduce(pc.add, (c.is_valid().cast(pa.int32()) for c in self.columns.values()))
        alone = pc.equal(filled, 1)
        if not pc.any(alone).as_py():
            return self

        def cleared(cells: Any) -> Any:
            words = pc.match_substring_regex(pc.if_else(alone, cells, None), r"\pL.*[ :]")
            return pc.if_else(words.fill_null(False), None, cells)

        return Batch({place: cleared(cells) for place, cells in self.columns.items()}, self.rows)


@dataclass(frozen=True)
class Source:
    """An opened table. `read(positions)` gives at least those columns, and can be called again."""

    name: str
    header: Sequence[str]
    read: Callable[[Sequence[int]], Iterator[Batch]]
    size: int  # in rows; an estimate will do
    typed: bool = False  # its columns have types of their own, so "NA" in one of text is text
    separator: str = ""
    decimal: str | None = None  # if the user stated it
    day_first: bool | None = None  # likewise
    credit: str | None = None
    notes: tuple[str, ...] = ()  # choices that were made in opening it

    def cells(self, rows: RowNumbers) -> dict[str, list[object]]:
        """Every column in these rows. One without a name of its own is named by its position."""
        names = [name.strip() for name in self.header]
        names = [
            name if name and names.index(name) == place else f"{name} (column {place + 1})".strip()
            for place, name in enumerate(names)
        ]
        columns: dict[str, list[object]] = {name: [] for name in names}
        for batch in self.read(range(len(names))):
            wanted = np.isin(batch.rows, rows)
            for place, name in enumerate(names):
                cells = compress(batch.columns[place].to_pylist(), wanted)
                columns[name] += cells if self.typed else map(_as_written, cells)
        return columns


def _as_written(cell: str | None) -> object:
    """A number if it plainly is one. A code such as 007 stays text."""
    match = re.fullmatch(r"\s*-?(?:0|[1-9][0-9]{0,17})(\.[0-9]+(e[-+]?[0-9]+)?)?\s*", cell or "")
    return (float if match[1] else int)(match[0]) if match else cell


def from_cells(rows: Sequence[Sequence[str]], width: int, first: int) -> Batch:
    """Rows of `width` texts, numbered from `first`."""
    columns = {
        position: pa.array([row[position].strip() or None for row in rows], pa.string())
        for position in range(width)
    }
    return Batch(columns, np.arange(first, first + len(rows))).without_empty_rows()
