"""Excel and OpenDocument workbooks, whose cells are read as the texts that a CSV would hold."""

from collections.abc import Collection

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from conjugacy.errors import InputError
from conjugacy.tables.quoting import listed
from conjugacy.tables.reading.file import File
from conjugacy.tables.reading.header import HEADER_WITHIN_ROWS, header_row, held
from conjugacy.tables.reading.source import Opener, Source, from_cells
from conjugacy.tables.reading.units_row import units_note


def open_workbook(opener: Opener, name: str, wanted: Collection[str], file: File) -> Source:
    """The named sheet, or else the first visible one that holds the wanted columns."""
    try:
        with opener() as stream:
            book = CalamineWorkbook.from_filelike(stream)
        if file.sheet is not None and file.sheet not in book.sheet_names:
            raise InputError(
                f"{name} has no sheet {file.sheet!r}, only {listed(book.sheet_names)}."
            )
        title, *rivals = _sheets(book, name, wanted) if file.sheet is None else [file.sheet]
        rows = _rows(book, title, file.decimal or ".")
    except CalamineError as error:
        raise InputError(f"Cannot read {name} as a workbook: {error}.") from None
    index = header_row(rows, wanted)
    units = units_note(rows, index)
    above = index + 1 + bool(units)
    batch = from_cells(rows[above:], len(rows[index]), above + 1)
    note = (
        f"Several sheets of {name} have these columns. {title!r} was read, and not "
        f"{listed(rivals)}; --sheet chooses another."
    )
    if len(book.sheet_names) > 1:
        name = f"{name} (sheet {title})"
    notes = tuple(filter(None, [note if rivals else None, units]))
    return Source(name, rows[index], lambda positions: iter([batch]), len(rows), notes=notes)


def _sheets(book: CalamineWorkbook, name: str, wanted: Collection[str]) -> list[str]:
    """The visible sheets that hold all the wanted columns, or else the one that holds most."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if len(sheets) == len(visible) == 1:
        return visible

    def count(title: str) -> int:
        rows = _rows(book, title, ".", HEADER_WITHIN_ROWS)
        return held(rows[header_row(rows, wanted)], wanted)

    counts = {title: count(title) for title in visible}
    if matching := [title for title in visible if counts[title] == len(wanted)]:
        return matching
    if hidden := [s.name for s in sheets if s.name not in visible and count(s.name) == len(wanted)]:
        raise InputError(
            f"In {name}, only the hidden sheet {hidden[0]!r} has these columns. To read it all "
            "the same, name it with --sheet."
        )
    if not visible:
        raise InputError(f"{name} has no visible sheet of cells.")
    return [max(visible, key=counts.__getitem__)]


def _rows(
    book: CalamineWorkbook, title: str, decimal: str, most: int | None = None
) -> list[list[str]]:
    sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    cells = sheet.to_python(skip_empty_area=False, nrows=most)
    return [[_text(cell, decimal) for cell in row] for row in cells] or [[""]]


def _text(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        # With an exponent, 1.234 cannot be taken for a number typed with thousands.
        text = repr(cell).removesuffix(".0").replace(".", decimal)
        return text + "e0" if len(text.partition(decimal)[2]) == 3 and "e" not in text else text
    return str(cell)
