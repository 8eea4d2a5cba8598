"""The complete rows of some columns, batch by batch."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.progress import progress
from conjugacy.tables.reading.columns import Column, Habits
from conjugacy.tables.reading.header import locate
from conjugacy.tables.reading.numbers import Notation, decimal_mark, groups_with_commas
from conjugacy.tables.reading.opening import readable
from conjugacy.tables.reading.outline import MOST_COLUMNS, SMALL_TABLE, Outliner
from conjugacy.tables.reading.source import Batch, Source
from conjugacy.tables.reading.summary_rows import find_summary
from conjugacy.tables.reading.units import WITH_DECIMAL_POINT

_CELLS_SAMPLED = 5_000
_ROWS_SEARCHED = 10_000
_NOTABLE_GAPS = 0.25  # of the rows


class Reader:
    """Iterating gives frames of complete rows, indexed by their row numbers in the table.

    Unless `every_row` is set, a row that summarises others is refused at the end of the first pass.
    """

    def __init__(self, source: Source, expected: Mapping[str, Habits], every_row: bool) -> None:
        self.source = source
        self.columns = {
            name: Column(name, source, position, expected[name])
            for name, position in locate(source.header, expected, source.name).items()
        }
        self.rows = self.dropped = 0
        self.gaps = dict.fromkeys(self.columns, 0)  # the missing values of each column
        self._settled = source.decimal is not None
        self._screened = every_row

    @property
    def notes(self) -> tuple[str, ...]:
        """What was read how, and the column that cost the most rows if it cost many."""
        notes = [*self.source.notes, *(c.note for c in self.columns.values() if c.note)]
        total = self.rows + self.dropped
        worst = max(self.gaps, key=self.gaps.__getitem__, default="")
        if (gaps := self.gaps.get(worst, 0)) > _NOTABLE_GAPS * total:
            notes.append(f"Column {worst!r} is missing in {gaps:,} of the {total:,} rows.")
        return tuple(notes)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        self.rows = self.dropped = 0
        gaps = self.gaps = dict.fromkeys(self.columns, 0)
        outliner = None if self._screened else Outliner(self.source.header)
        with progress(f"Reading {self.source.name}", self.source.size) as show:
            for batch in self._batches():
                with readable(self.source.name):
                    frame = self._complete_rows(batch, outliner)
                self.rows += len(frame)
                self.dropped += len(batch.rows) - len(frame)
                show(min(self.rows + self.dropped, self.source.size))
                if len(frame):
                    yield frame
        if not self.rows + self.dropped:
            raise InputError(f"{self.source.name} has column names, but no rows.")
        if not self.rows:
            worst = max(gaps, key=gaps.__getitem__)
            raise InputError(
                f"{self.source.name} has no complete row: column {worst!r} is missing in "
                f"{gaps[worst]:,} of {self.dropped:,}."
            )
        if outliner and (outline := outliner.outline()) and (found := find_summary(outline)):
            raise InputError(
                f"{self.source.name}, row {found[0]}: {found[1]}, so it is a summary and not an "
                "observation. Delete it, and any other such row. If it is an observation, give "
                "--every-row (in Python, every_row=True)."
            )
        self._screened = True

    def weights(self, frame: pd.DataFrame, name: str) -> Array:
        """That column of one of this reader's frames, as weights."""
        weights = frame[name].to_numpy()
        if not (valid := np.isfinite(weights) & (weights > 0)).all():
            bad = np.argmin(valid)
            raise self.columns[name].error(
                frame.index[bad],
                f"a weight must be positive and finite, not {weights[bad]:g}. To leave the row "
                "out, leave the cell empty.",
            )
        return weights

    def _batches(self) -> Iterator[Batch]:
        """The source's batches, each read while the one before it is in use."""
        positions = {column.position for column in self.columns.values()}
        if not self._screened and self.source.size <= SMALL_TABLE:
            positions.update(range(min(len(self.source.header), MOST_COLUMNS)))
        batches = self.source.read(sorted(positions) or [0])  # with none, only to count the rows
        with ThreadPoolExecutor(1) as pool:
            coming = pool.submit(next, batches, None)
            while True:
                with readable(self.source.name):
                    batch = coming.result()
                if batch is None:
                    return
                coming = pool.submit(next, batches, None)
                if len(batch.rows):
                    yield batch

    def _complete_rows(self, batch: Batch, outliner: Outliner | None) -> pd.DataFrame:
        if not self.source.typed and len(self.columns) > 1:
            batch = batch.without_remarks()
        cells = {
            name: column.without_unit(batch.columns[column.position], batch.rows)
            for name, column in self.columns.items()
        }
        if not self._settled:
            self._settle_notation(batch, cells)
        complete = np.ones(len(batch.rows), dtype=bool)
        values: dict[str, Any] = {}
        for name, column in self.columns.items():
            values[name] = column.read(cells[name], batch.rows)
            missing = pd.isna(values[name])
            self.gaps[name] += int(np.count_nonzero(missing))
            complete &= ~missing
        if outliner:
            numeric = [column for column in self.columns.values() if column.kind == "numbers"]
            mark = "," if any(column.notation.decimal == "," for column in numeric) else "."
            outliner.add(batch, {c.position: values[c.name] for c in numeric}, complete, mark)
        frame = pd.DataFrame(values, index=batch.rows, copy=False)
        return frame if complete.all() else frame[complete]

    def _settle_notation(self, batch: Batch, cells: Mapping[str, Any]) -> None:
        """Take each column's decimal mark from cells that can be read in only one way."""
        self._settled = True
        separator = self.source.separator
        sample = [] if self.source.typed else list(_sample(list(batch.columns.values())))
        shared, grouped = decimal_mark(sample), groups_with_commas(sample)
        # Only with these separators is a decimal comma the habit of a whole file.
        habit = shared if separator in (";", "\t") else None
        for name, column in self.columns.items():
            if self.source.typed and not (column.unit and cells[name].type == pa.string()):
                continue
            own = decimal_mark(_sample([cells[name]], len(self.columns)))
            # Semicolons come from places where 1.234 is more likely to be 1234.
            continental = shared == "," or separator == ";"
            if (grouped or column.unit in WITH_DECIMAL_POINT) and own != "," and not continental:
                column.notation = Notation(".", stated=True)
                continue
            if own is None and (continental or column.unit not in (None, "", "%")):
                own = column.doubtful_mark(cells[name], batch.rows, habit)
            column.notation = Notation(own or habit or ".")


def _sample(columns: list[Any], shares: int = 1) -> Iterator[str]:
    rows = max(_CELLS_SAMPLED // (shares * len(columns)), 3)
    for cells in columns:
        first = cells[:_ROWS_SEARCHED]
        yield from first.filter(pc.match_substring_regex(first, "[.,]"))[:rows].to_pylist()
