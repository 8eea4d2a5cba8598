"""Opening any kind of table."""

import errno
import lzma
import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePath
from typing import IO, Any, Protocol

import pyarrow as pa
from numpy.typing import ArrayLike

from conjugacy.errors import InputError
from conjugacy.tables.quoting import listed
from conjugacy.tables.reading.delimited import open_delimited
from conjugacy.tables.reading.examples import Example
from conjugacy.tables.reading.file import File
from conjugacy.tables.reading.frames import open_feather, open_frame, open_parquet, open_stata
from conjugacy.tables.reading.source import Opener, Source

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TYPED = {
    ".parquet": open_parquet,
    ".pq": open_parquet,
    ".feather": open_feather,
    ".arrow": open_feather,
    ".dta": open_stata,
}
_UNSUPPORTED = {
    (".sav", ".zsav", ".por"): "an SPSS file. In SPSS, save it as CSV, Excel or Stata",
    (".rds", ".rdata", ".rda"): "an R data file. In R, save the table with write.csv()",
    (".sas7bdat", ".xpt"): "a SAS file. In SAS, save it as CSV with PROC EXPORT",
}


class DataFrame(Protocol):
    """A pandas or Polars frame."""

    @property
    def columns(self) -> Any: ...

    def __len__(self) -> int: ...


type Data = str | os.PathLike[str] | File | DataFrame | Mapping[str, ArrayLike]


def open_source(data: Data, wanted: Collection[str]) -> Source:
    """Open a path, a `File` or a frame. The wanted columns tell the header from a title."""
    file = File(data) if isinstance(data, str | os.PathLike) else data
    if not isinstance(file, File):
        return open_frame(data)
    with readable(os.fspath(file.path)):
        source = replace(_open_file(file, wanted), decimal=file.decimal, day_first=file.day_first)
    if isinstance(file, Example):
        return replace(source, name=file.title, credit=file.credit)
    return source


def _open_file(file: File, wanted: Collection[str]) -> Source:
    path = Path(file.path).expanduser()
    if file.path == "-":
        name = "standard input"
        return open_delimited(*_parked(sys.stdin.buffer), name, wanted, file.encoding)
    path.stat()  # for the plainest message, if there is no such file
    suffix, opener, size = _unpacked(path)
    for suffixes, remedy in _UNSUPPORTED.items():
        if suffix in suffixes:
            raise InputError(f"Cannot read {path.name}: it is {remedy}.")
    if suffix in _TYPED:
        return _TYPED[suffix](opener, path.name)
    if suffix in _WORKBOOKS:
        from conjugacy.tables.reading.workbooks import open_workbook

        return open_workbook(opener, path.name, wanted, file)
    return open_delimited(opener, size, path.name, wanted, file.encoding)


def _unpacked(path: Path) -> tuple[str, Opener, int]:
    """The suffix that tells the table's format, a way to its bytes, and about their number."""
    suffix, size = path.suffix.lower(), path.stat().st_size
    if not path.is_file():
        with path.open("rb") as pipe:
            return suffix, *_parked(pipe)
    if suffix == ".xz":
        return Path(path.stem).suffix.lower(), lambda: lzma.open(path), size
    if suffix != ".zip":
        return suffix, lambda: pa.input_stream(path), size
    with zipfile.ZipFile(path) as archive:
        members = [item for item in archive.infolist() if _is_content(item)]
    if len(members) != 1:
        held = listed(member.filename for member in members) or "nothing"
        raise InputError(f"{path.name} must hold one table, but it holds {held}. Unpack it first.")
    if members[0].flag_bits & 1:
        raise InputError(f"{path.name} is locked with a password. Unpack it first.")

    def opener() -> IO[bytes]:
        with zipfile.ZipFile(path) as archive:  # the member keeps the file open
            return archive.open(members[0])

    return PurePath(members[0].filename).suffix.lower(), opener, members[0].file_size


def _is_content(member: zipfile.ZipInfo) -> bool:
    """Whether it is a file of the user's, and not one that the system hid beside it."""
    return not member.is_dir() and not PurePath(member.filename).name.startswith(".")


def _parked(pipe: IO[bytes]) -> tuple[Opener, int]:
    """A pipe can be read only once, so it is copied to a file that lasts as long as the opener."""
    copy = tempfile.NamedTemporaryFile(delete_on_close=False)  # noqa: SIM115
    shutil.copyfileobj(pipe, copy)
    size = copy.tell()
    copy.close()
    return lambda: pa.input_stream(copy.name), size


@contextmanager
def readable(name: str) -> Iterator[None]:
    """Report a failure to read as bad input, unless it is the memory that failed."""
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"Cannot read {name} as text ({error}). Save it as UTF-8, or give --encoding."
        ) from None
    except (
        OSError,
        EOFError,
        pa.ArrowInvalid,
        lzma.LZMAError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        if getattr(error, "errno", None) == errno.ENOMEM:
            raise MemoryError from error
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(f"Cannot read {name}: {cause.rstrip('.')}.") from None
