"""Tables whose columns have types: Parquet, Feather and Stata files, and frames."""

import io
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from conjugacy.errors import InputError
from conjugacy.tables.reading.source import Batch, Opener, Source

_PARQUET_CELLS = 1 << 21


def open_parquet(opener: Opener, name: str) -> Source:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(opener(), pre_buffer=False, buffer_size=1 << 20)
    header = file.schema_arrow.names

    def read(positions: Sequence[int]) -> Iterator[Batch]:
        first = 1
        names = [header[position] for position in positions]
        for part in file.iter_batches(max(_PARQUET_CELLS // len(names), 1), columns=names):
            columns = {position: part.column(header[position]) for position in positions}
            yield Batch(columns, np.arange(first, first + len(part)))
            first += len(part)

    return Source(name, header, read, file.metadata.num_rows, typed=True)


def open_feather(opener: Opener, name: str) -> Source:
    import pyarrow.feather

    with opener() as stream:
        table = pyarrow.feather.read_table(stream)

    def read(positions: Sequence[int]) -> Iterator[Batch]:
        yield Batch({p: table.column(p) for p in positions}, np.arange(1, len(table) + 1))

    return Source(name, table.column_names, read, len(table), typed=True)


def open_stata(opener: Opener, name: str) -> Source:
    """Values that have labels are read as levels with those labels."""
    try:
        with opener() as stream:
            frame = pd.read_stata(io.BytesIO(stream.read()))
    except (ValueError, struct.error) as error:
        cause = str(error).strip().split("\n")[0].rstrip(".")
        raise InputError(f"Cannot read {name} as a Stata file: {cause}.") from None
    return replace(open_frame(frame), name=name)


def open_frame(frame: Any) -> Source:
    """A pandas or Polars frame, or a mapping from names to columns. Rows count from 1."""
    if isinstance(frame, Mapping):
        try:
            frame = pd.DataFrame(frame)
        except ValueError as error:
            raise InputError(f"The data's columns do not make a table: {error}.") from None
    if isinstance(frame, pd.DataFrame):
        column = _pandas_column
    elif hasattr(frame, "to_series"):
        column = _polars_column
    else:
        raise InputError(
            "The data must be a path, a pandas or Polars DataFrame or a dict of columns, "
            f"not {type(frame).__name__}."
        )

    def read(positions: Sequence[int]) -> Iterator[Batch]:
        yield Batch({p: column(frame, p) for p in positions}, np.arange(1, len(frame) + 1))

    return Source("the data", [str(name) for name in frame.columns], read, len(frame), typed=True)


def _pandas_column(frame: pd.DataFrame, position: int) -> Any:
    series = frame.iloc[:, position]
    if isinstance(series.dtype, pd.CategoricalDtype) and isinstance(
        series.cat.categories, pd.IntervalIndex | pd.PeriodIndex
    ):  # as from pd.cut
        series = series.cat.rename_categories(str)
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    try:
        return pa.array(series, from_pandas=True)
    except MemoryError:
        raise
    except (pa.ArrowException, OverflowError):  # numbers and text together
        return pa.array(series.astype("string"), from_pandas=True)


def _polars_column(frame: Any, position: int) -> Any:
    array = frame.to_series(position).to_arrow()
    unordered = pa.types.is_dictionary(array.type) and not array.type.ordered
    # Only an Enum's order of levels is the user's own.
    return array.dictionary_decode() if unordered else array
