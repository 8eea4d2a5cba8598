"""The complete rows of some columns, batch by batch."""

import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.progress import progress
from conjugacy.tables.batch import Batch, Source
from conjugacy.tables.columns import Column, Kind
from conjugacy.tables.header import locate, tidy
from conjugacy.tables.numbers import Notation, decimal_mark
from conjugacy.tables.sources import readable

_CELLS_SAMPLED = 5_000
_ROWS_SEARCHED = 10_000
_TOTALS = re.compile(r"((grand )?totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)


class Reader:
    """Iterating gives frames of complete rows, indexed by their row numbers in the table."""

    def __init__(self, source: Source, kinds: Mapping[str, Kind | None]) -> None:
        self.source = source
        self.positions = locate(source.header, kinds, source.name)
        notation = Notation(source.decimal or ".", stated=source.decimal is not None)
        self.columns = {name: Column(name, source, notation, kind) for name, kind in kinds.items()}
        self.rows = self.dropped = 0
        self.gaps = dict.fromkeys(self.columns, 0)  # the missing values of each column
        self._settled = source.typed or notation.stated

    def __iter__(self) -> Iterator[pd.DataFrame]:
        self.rows = self.dropped = 0
        gaps = self.gaps = dict.fromkeys(self.columns, 0)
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
        batches = self.source.read(sorted(set(self.positions.values())) or [0])  # to count rows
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
        """Take each column's decimal mark from cells that can be read in only one way."""
        self._settled = True
        shared = decimal_mark(_sample(list(batch.columns.values())))
        # Only with these separators is a decimal comma the habit of a whole file.
        habit = shared if self.source.separator in (";", "\t") else None
        for name, column in self.columns.items():
            cells = batch.columns[self.positions[name]]
            own = decimal_mark(_sample([cells], len(self.columns)))
            # Semicolons come from places where 1.234 is more likely to be 1234.
            if own is None and (shared == "," or self.source.separator == ";"):
                own = column.doubtful_mark(cells, batch.rows, habit)
            column.notation = Notation(own or habit or ".")

    def _refuse_totals(self, batch: Batch) -> None:
        """A last row of totals would pass for one more observation."""
        for cells in batch.columns.values():
            label = cells[-1].as_py() or ""
            if _TOTALS.fullmatch(tidy(label)) and cells.index(label).as_py() == len(cells) - 1:
                raise InputError(
                    f"{self.source.name}, row {batch.rows[-1]}: {label!r} marks it as a summary of "
                    "the rows above, not an observation. Delete it."
                )


def _sample(columns: list[Any], shares: int = 1) -> Iterator[str]:
    rows = max(_CELLS_SAMPLED // (shares * len(columns)), 3)
    for cells in columns:
        first = cells[:_ROWS_SEARCHED]
        yield from first.filter(pc.match_substring_regex(first, "[.,]"))[:rows].to_pylist()
