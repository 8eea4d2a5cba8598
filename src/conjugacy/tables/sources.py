"""Opening any kind of table."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from conjugacy.errors import InputError
from conjugacy.tables.batch import Source
from conjugacy.tables.delimited import open_delimited
from conjugacy.tables.examples import Example
from conjugacy.tables.file import File
from conjugacy.tables.frames import open_frame, open_parquet

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")


def open_source(data: Any, wanted: Collection[str]) -> Source:
    """Open a path, a `File` or a frame. The wanted columns tell the header from a title."""
    file = File(data) if isinstance(data, str | os.PathLike) else data
    if not isinstance(file, File):
        return open_frame(data)
    with readable(os.fspath(file.path)):
        source = replace(_open_file(file, wanted), decimal=file.decimal)
    if isinstance(file, Example):
        return replace(source, name=file.title, credit=file.credit)
    return source


def _open_file(file: File, wanted: Collection[str]) -> Source:
    path = Path(file.path).expanduser()
    path.stat()  # for the plainest message, if there is no such file
    if path.suffix.lower() in _PARQUET:
        return open_parquet(path, path.name)
    if path.suffix.lower() in _WORKBOOKS:
        from conjugacy.tables.workbooks import open_workbook

        return open_workbook(path, path.name, wanted, file)
    return open_delimited(path, path.name, wanted, file.encoding)


@contextmanager
def readable(name: str) -> Iterator[None]:
    """Report a failure to read as bad input."""
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"Cannot read {name} as text ({error}). Save it as UTF-8, or give --encoding."
        ) from None
    except (OSError, pa.ArrowInvalid) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(f"Cannot read {name}: {cause.rstrip('.')}.") from None
