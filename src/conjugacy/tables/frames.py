"""Tables whose columns have types: Parquet files, and pandas and Polars frames."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from conjugacy.errors import InputError
from conjugacy.tables.batch import Batch, Source

_PARQUET_CELLS = 1 << 21


def open_parquet(path: Path, name: str) -> Source:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20)
    header = file.schema_arrow.names

    def read(positions: Sequence[int]) -> Iterator[Batch]:
        first = 1
        names = [header[position] for position in positions]
        for part in file.iter_batches(max(_PARQUET_CELLS // len(names), 1), columns=names):
            columns = {position: part.column(header[position]) for position in positions}
            yield Batch(columns, np.arange(first, first + len(part)))
            first += len(part)

    return Source(name, header, read, file.metadata.num_rows, typed=True)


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
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # numbers and text together
        return pa.array(series.astype("string"), from_pandas=True)


def _polars_column(frame: Any, position: int) -> Any:
    array = frame.to_series(position).to_arrow()
    unordered = pa.types.is_dictionary(array.type) and not array.type.ordered
    # Only an Enum's order of levels is the user's own.
    return array.dictionary_decode() if unordered else array
