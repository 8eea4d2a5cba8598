"""What every kind of table is read into."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

type RowNumbers = NDArray[np.int64]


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
    credit: str | None = None


def from_cells(rows: Sequence[Sequence[str]], width: int, first: int) -> Batch:
    """Rows of `width` texts, numbered from `first`."""
    columns = {
        position: pa.array([row[position].strip() or None for row in rows], pa.string())
        for position in range(width)
    }
    return Batch(columns, np.arange(first, first + len(rows))).without_empty_rows()
