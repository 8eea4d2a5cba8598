"""CSV and TSV files, read block by block as text."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv

from conjugacy.errors import InputError
from conjugacy.tables.batch import Batch, Source, from_cells
from conjugacy.tables.header import HEADER_WITHIN_ROWS, header_row, held

BLOCK_CHARACTERS = 1 << 23
_HEAD_BYTES = 1 << 24
_LINES_IN_A_CELL = 1000
_SEPARATORS = ("\t", ";", ",", "|", " ")
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


@dataclass(frozen=True)
class _Layout:
    separator: str
    header: list[str]
    rows_above: int  # up to and including the header
    width: int  # of a usual row, which may end in empty cells
    score: tuple[int, ...]


def open_delimited(
    path: Path, name: str, wanted: Collection[str], encoding: str | None = None
) -> Source:
    """Find the separator and the header, which is the first row that holds the wanted names."""
    contents = path if path.is_file() else pa.py_buffer(path.read_bytes())  # a pipe reads once
    encoding = encoding or _encoding(contents, name)

    def opened() -> IO[str]:
        return io.TextIOWrapper(pa.input_stream(contents), encoding)

    with opened() as text:
        head = list(islice(text, 2 * HEADER_WITHIN_ROWS))
    if not "".join(head).strip("\ufeff \n"):
        raise InputError(f"{name} is empty.")
    head[0] = head[0].removeprefix("\ufeff")
    layout = max((_layout(head, mark, wanted) for mark in _SEPARATORS), key=lambda it: it.score)

    def read(positions: Sequence[int]) -> Iterator[Batch]:
        with opened() as text:
            list(islice(_split(text, layout.separator), layout.rows_above))
            first = layout.rows_above + 1
            for block in _blocks(text):
                batch, count = _parse(block, layout, first, name)
                yield batch
                first += count

    size = path.stat().st_size * len(head) // sum(map(len, head))
    return Source(name, layout.header, read, size, separator=layout.separator)


def _encoding(contents: object, name: str) -> str:
    with pa.input_stream(contents) as stream:
        head = stream.read(_HEAD_BYTES)
    if len(head) == _HEAD_BYTES:  # end it between characters
        head = head[: (head.rfind(b"\n") + 1) // 4 * 4 if b"\0" in head else head.rfind(b"\n")]
    match = charset_normalizer.from_bytes(head, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if match is None:
        raise InputError(f"{name} is not text in a known encoding. Name it with --encoding.")
    return "utf_8" if match.encoding == "ascii" else match.encoding


def _split(
    lines: Iterator[str] | list[str], mark: str, strict: bool = False
) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=strict)


def _layout(head: list[str], mark: str, wanted: Collection[str]) -> _Layout:
    """The table as it would be with this separator, and how well that fits."""
    try:
        rows = list(_split(head, mark))
    except csv.Error:
        return _Layout(mark, [], 0, 0, (-1,))
    index = header_row(rows, wanted)
    header = rows[index]
    while header and not header[-1].strip():
        header = header[:-1]
    body = [row for row in rows[index + 1 :] if any(cell.strip() for cell in row)] or [header]
    widths = sorted(map(len, body))
    width = widths[len(widths) // 2]
    if _has_row_names([row for row in body if len(row) == width], len(header)):
        header = ["", *header]
    plausible = len(header) > 1 and width >= len(header)
    # With one column, a mark that is absent beats a comma that may be a decimal one.
    quoted = any(f'"{mark}' in line for line in head)
    names = held(header, wanted)
    score = (names, plausible and mark != " " and (quoted or header[0] != "" or width > 2), width)
    if names < len(wanted):
        score = (0, score[1], names, width * (mark != " "))
    elif not score[1]:
        score = (names, False, -abs(len(rows[index]) - width))
    return _Layout(mark, header, index + 1, max(width, len(header)), score)


def _has_row_names(body: list[list[str]], named: int) -> bool:
    """R's `write.table` starts each row with a name, for which the header has no cell."""
    if not (len(body[0]) == named + 1 and any(row[-1].strip() for row in body)):
        return False
    return len({row[0] for row in body}) == len(body)


def _blocks(text: IO[str]) -> Iterator[str]:
    """Whole rows at a time: a block never ends inside a quoted cell."""
    while block := text.read(BLOCK_CHARACTERS):
        pieces = [block, text.readline()]
        quotes = sum(piece.count('"') for piece in pieces if '"' in piece)
        while quotes % 2 and len(pieces) < _LINES_IN_A_CELL:
            pieces.append(text.readline())
            quotes += pieces[-1].count('"')
        yield "".join(pieces)


def _parse(block: str, layout: _Layout, first: int, name: str) -> tuple[Batch, int]:
    """A block's cells, and the number of rows that it spans."""
    names = [str(position) for position in range(layout.width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(block.encode()),
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(delimiter=layout.separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return _parse_uneven(block, layout, first, name)
    overflows = any(
        column.null_count < len(table) for column in table.columns[len(layout.header) :]
    )
    if overflows or ('"' in block and len(table) != block.count("\n", 0, -1) + 1):
        return _parse_uneven(block, layout, first, name)
    batch = Batch(dict(enumerate(table.columns)), np.arange(first, first + len(table)))
    return batch.without_empty_rows(), len(table)


def _parse_uneven(block: str, layout: _Layout, first: int, name: str) -> tuple[Batch, int]:
    """The same, row by row, for a block whose rows differ in length or span lines."""
    rows: list[list[str]] = []
    named = len(layout.header)
    unpadded = re.sub(rf'" +(?={re.escape(layout.separator)}|\n)', '"', block)
    try:
        for row in _split(io.StringIO(unpadded), layout.separator, strict=True):
            if not "".join(row).strip("\x1a\0 \t"):
                row = [""] * named
            elif len(row) == 1 < named:  # a remark, which counts as a row without values
                row = ["NA"] * named
            elif len(row) < named or (len(row) != layout.width and "".join(row[named:]).strip()):
                raise InputError(
                    f"{name}, row {first + len(rows)}: it has {len(row)} cells, but the header has "
                    f"{named}. Complete the row, or quote any cell that holds {layout.separator!r}."
                )
            elif "".join(row[named:]).strip() and layout.separator in ", ":
                raise InputError(
                    f"{name}, row {first + len(rows)}: a value lies past the last named column. "
                    f"Name that column, or quote any cell that holds {layout.separator!r}."
                )
            rows.append(row)
    except csv.Error as error:
        where = f"{name}, row {first + len(rows)}"
        raise InputError(f"{where}: a quotation mark is out of place ({error}).") from None
    return from_cells(rows, named, first), len(rows)
