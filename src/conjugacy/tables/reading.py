"""The complete rows of some columns, batch by batch."""

import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from conjugacy.errors import InputError
from conjugacy.progress import progress
from conjugacy.tables.batch import Batch, Source
from conjugacy.tables.columns import Column, Kind
from conjugacy.tables.header import locate, tidy
from conjugacy.tables.numbers import Notation, ambiguity, decimal_mark, two_readings
from conjugacy.tables.sources import readable

_CELLS_SAMPLED = 5_000
_TOTALS = re.compile(r"((grand )?totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)


class Reader:
    """Iterating gives frames of complete rows, indexed by their row numbers in the table."""

    def __init__(self, source: Source, kinds: Mapping[str, Kind | None]) -> None:
        self.source = source
        self.positions = locate(source.header, kinds, source.name)
        notation = Notation(source.decimal or ".", stated=source.decimal is not None)
        self.columns = {name: Column(name, source, notation, kind) for name, kind in kinds.items()}
        self.rows = self.dropped = 0
        self._settled = source.typed or notation.stated

    def __iter__(self) -> Iterator[pd.DataFrame]:
        self.rows = self.dropped = 0
        gaps = dict.fromkeys(self.columns, 0)
        last = None
        with progress(f"Reading {self.source.name}", self.source.size) as show:
            for last in self._batches():
                frame = self._complete_rows(last, gaps)
                self.rows += len(frame)
                self.dropped += len(last.rows) - len(frame)
                show(min(self.rows + self.dropped, self.source.size))
                if len(frame):
                    yield frame
        if last is None:
            raise InputError(f"{self.source.name} has column names, but no rows.")
        if not self.rows:
            worst = max(gaps, key=gaps.__getitem__)
            raise InputError(
                f"{self.source.name} has no complete row: column {worst!r} is missing in "
                f"{gaps[worst]:,} of {self.dropped:,}."
            )
        if not self.source.typed and len(frame) and frame.index[-1] == last.rows[-1]:
            self._refuse_totals(last)

    def _batches(self) -> Iterator[Batch]:
        """The source's batches, each read while the one before it is in use."""
        batches = self.source.read(sorted(set(self.positions.values())))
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

    def _complete_rows(self, batch: Batch, gaps: dict[str, int]) -> pd.DataFrame:
        if not self._settled:
            self._settle_notation(batch)
        complete = np.ones(len(batch.rows), dtype=bool)
        values = {}
        for name, column in self.columns.items():
            values[name] = column.read(batch.columns[self.positions[name]], batch.rows)
            missing = pd.isna(values[name])
            gaps[name] += int(np.count_nonzero(missing))
            complete &= ~missing
        frame = pd.DataFrame(values, index=batch.rows, copy=False)
        return frame if complete.all() else frame[complete]

    def _settle_notation(self, batch: Batch) -> None:
        """Take the decimal mark from cells that can be read in only one way."""
        self._settled = True
        used = list(self.positions.values())
        mark = decimal_mark(_sample(batch, used))
        if mark is None and self.source.separator in (";", "\t"):
            mark = decimal_mark(_sample(batch, list(batch.columns)))
        for name, column in self.columns.items():
            column.notation = Notation(mark or ".")
            # Semicolons come from places where 1.234 is more likely to be 1234.
            if mark is None and self.source.separator == ";" and column.kind != "levels":
                cells = batch.columns[self.positions[name]].to_pylist()
                if decimal_mark(filter(None, cells)) is None:
                    for row, cell in zip(batch.rows, cells, strict=True):
                        if cell and two_readings(cell):
                            raise column.error(row, ambiguity(tidy(cell)))

    def _refuse_totals(self, batch: Batch) -> None:
        """A last row of totals would pass for one more observation."""
        for cells in batch.columns.values():
            label = cells[-1].as_py() or ""
            if _TOTALS.fullmatch(tidy(label)) and cells.index(label).as_py() == len(cells) - 1:
                raise InputError(
                    f"{self.source.name}, row {batch.rows[-1]}: {label!r} marks it as a summary of "
                    "the rows above, not an observation. Delete it."
                )


def _sample(batch: Batch, positions: list[int]) -> Iterator[str]:
    rows = max(_CELLS_SAMPLED // len(positions), 10)
    for position in positions:
        yield from batch.columns[position].drop_null()[:rows].to_pylist()
