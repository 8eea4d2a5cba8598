"""Excel and OpenDocument workbooks, whose cells are read as the texts that a CSV would hold."""

from collections.abc import Collection
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from conjugacy.errors import InputError
from conjugacy.tables.batch import Source, from_cells
from conjugacy.tables.file import File
from conjugacy.tables.header import header_row, held, listed


def open_workbook(path: Path, name: str, wanted: Collection[str], file: File) -> Source:
    """The named sheet, or else the first that holds the wanted columns."""
    try:
        book = CalamineWorkbook.from_path(path)
        if file.sheet is not None and file.sheet not in book.sheet_names:
            raise InputError(
                f"{name} has no sheet {file.sheet!r}, only {listed(book.sheet_names)}."
            )
        sheets = []
        for title in book.sheet_names if file.sheet is None else [file.sheet]:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            cells = sheet.to_python(skip_empty_area=False)
            rows = [[_text(cell, file.decimal or ".") for cell in row] for row in cells] or [[""]]
            index = header_row(rows, wanted)
            sheets.append((held(rows[index], wanted), title, rows, index))
            if sheets[-1][0] == len(wanted):
                break
    except CalamineError as error:
        raise InputError(f"Cannot read {name} as a workbook: {error}.") from None
    _, title, rows, index = max(sheets, key=lambda sheet: sheet[0])
    batch = from_cells(rows[index + 1 :], len(rows[index]), index + 2)
    if len(book.sheet_names) > 1:
        name = f"{name} (sheet {title})"
    return Source(name, rows[index], lambda positions: iter([batch]), len(rows))


def _text(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        # With an exponent, 1.234 cannot be taken for a number typed with thousands.
        text = repr(cell).removesuffix(".0").replace(".", decimal)
        return text + "e0" if len(text.partition(decimal)[2]) == 3 and "e" not in text else text
    return str(cell)
