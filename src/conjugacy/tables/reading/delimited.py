"""CSV and TSV files, read block by block as text."""

import csv
import io
import re
import statistics
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import IO

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv

from conjugacy.errors import InputError
from conjugacy.tables.reading.header import HEADER_WITHIN_ROWS, header_row, held
from conjugacy.tables.reading.source import Batch, Opener, Source, from_cells
from conjugacy.tables.reading.units_row import units_note

BLOCK_CHARACTERS = 1 << 23
_HEAD_BYTES = 1 << 24
_LINES_IN_A_CELL = 1000
_SEPARATORS = ("\t", ";", ",", "|", " ")
_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252"]  # the first that fits is taken


@dataclass(frozen=True)
class _Layout:
    separator: str
    header: list[str]
    named: int  # its cells, less the empty ones at its end
    rows_above: int  # up to and including the header
    width: int  # of a usual row, which may end in empty cells
    score: tuple[int, ...]
    notes: tuple[str, ...] = ()


def open_delimited(
    opener: Opener, size: int, name: str, wanted: Collection[str], encoding: str | None = None
) -> Source:
    """Find the separator and the header, which is the first row that holds the wanted names."""
    encoding = encoding or _encoding(opener, name)

    def opened() -> IO[str]:
        return io.TextIOWrapper(opener(), encoding)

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

    rows = size * len(head) // sum(map(len, head))
    header = layout.header[: layout.named]
    return Source(name, header, read, rows, separator=layout.separator, notes=layout.notes)


def _encoding(opener: Opener, name: str) -> str:
    with opener() as stream:
        head = stream.read(_HEAD_BYTES)
    if len(head) == _HEAD_BYTES:  # end it between characters
        head = head[: (head.rfind(b"\n") + 1) // 4 * 4 if b"\0" in head else head.rfind(b"\n")]
    # Left to its defaults, it would obey a cell that happens to say "encoding: cp1252".
    matches = charset_normalizer.from_bytes(
        head, cp_isolation=_ENCODINGS, threshold=np.inf, preemptive_behaviour=False
    )
    if not matches:
        raise InputError(f"{name} is not text in a known encoding. Name it with --encoding.")
    return min((match.encoding for match in matches), key=_ENCODINGS.index)


def _split(
    lines: Iterator[str] | list[str], mark: str, strict: bool = False
) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=strict)


def _layout(head: list[str], mark: str, wanted: Collection[str]) -> _Layout:
    """The table as it would be with this separator, and how well that fits."""
    try:
        rows = list(_split(head, mark))
    except csv.Error:
        return _Layout(mark, [], 0, 0, 0, (-1,))
    index = header_row(rows, wanted)
    header = rows[index]
    body = [row for row in rows[index + 1 :] if "".join(row).strip()] or [header]
    width = statistics.median_high(map(len, body))
    if _has_row_names([row for row in body if len(row) == width], header, mark, head[-1]):
        header = ["", *header]
    named = max((place for place, cell in enumerate(header, 1) if cell.strip()), default=1)
    score = (held(header, wanted), named > 1 and mark != " ", width == len(header), named)
    notes = (note,) if (note := units_note(rows, index)) else ()
    return _Layout(mark, header, named, index + 1 + len(notes), max(width, named), score, notes)


def _has_row_names(body: list[list[str]], header: list[str], mark: str, line: str) -> bool:
    """R's `write.table` starts each row with a name, for which the header has no cell."""
    if len(body[0]) != len(header) + 1 or not any(row[-1].strip() for row in body):
        return False
    # Unless R has quoted the name, one comma too many may as well be inside a number.
    return (mark != "," or line.startswith('"')) and len({row[0] for row in body}) == len(body)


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
    unpadded = re.sub(rf'" +(?={re.escape(layout.separator)}|\n)', '"', block)
    try:
        for row in _split(io.StringIO(unpadded), layout.separator, strict=True):
            rows.append(_evened(row, layout, f"{name}, row {first + len(rows)}"))
    except csv.Error as error:
        where = f"{name}, row {first + len(rows)}"
        raise InputError(f"{where}: a quotation mark is out of place ({error}).") from None
    return from_cells(rows, layout.named, first), len(rows)


def _evened(row: list[str], layout: _Layout, where: str) -> list[str]:
    if not "".join(row).strip("\x1a\0 \t"):
        return [""] * layout.named
    if len(row) == 1 < layout.named:  # a remark, which counts as a row without values
        return ["NA"] * layout.named
    aligned = len(row) == layout.width == len(layout.header)
    if len(row) < layout.named or ("".join(row[layout.named :]).strip() and not aligned):
        raise InputError(
            f"{where}: it has {len(row)} cells, but the header has {layout.named}. "
            f"Complete the row, or quote any cell that holds {layout.separator!r}."
        )
    return row
