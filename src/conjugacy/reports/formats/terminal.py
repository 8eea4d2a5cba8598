"""Blocks on a terminal: the verdict and the main table, without formulas or figures."""

from collections.abc import Iterable, Iterator
from typing import Any

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from conjugacy.reports import blocks as b
from conjugacy.reports.text import cell_text, counted, printable, printable_lines, tone

_COLOURS = {
    "pass": "green",
    "fail": "red",
    "inconclusive": "yellow",
    "warning": "yellow",
    "approximate": "blue",
    "neutral": "default",
}
_LOG_WIDTH = 120
_NARROWEST_NAME = 12


def show(page: b.Page, **options: Any) -> None:
    console = Console(**options)
    if not console.is_terminal and "width" not in options:
        console.width = max(console.width, _LOG_WIDTH)
    heading = _text(page.title, "bold")
    if page.subtitle:
        heading += Text("\n") + _text(page.subtitle, "dim")
    lines = []
    for index, part in enumerate([heading, *_blocks(page.blocks, console.width)]):
        lines += ["", part] if index else [part]
    for line in lines:
        # Prose is left for the terminal to wrap, so that a sentence can be searched for or copied.
        console.print(line, soft_wrap=isinstance(line, Text), crop=False)


def _text(text: str, style: str = "") -> Text:
    """Rich reads no markup or emoji codes in a `Text`."""
    return Text(printable(text), style)


def _cell(cell: b.Cell) -> Text:
    return _text(cell_text(cell), _COLOURS[tone(cell)] if isinstance(cell, b.Badge) else "")


def _blocks(blocks: Iterable[b.Block], width: int) -> Iterator[RenderableType]:
    for block in blocks:
        match block:
            case b.Banner(verdict, sentence, detail):
                word = _text(verdict.upper(), f"bold {_COLOURS[tone(verdict)]}")
                yield Text.assemble(word, "  ", _text(sentence), "\n" * bool(detail), _text(detail))
            case b.Text(text, quiet):
                yield _text(text, "dim" if quiet else "")
            case b.Notice():
                label = "Warning: " if block.tone == "warning" else ""
                yield _text(label + block.text, _COLOURS[tone(block.tone)])
            case b.Facts(items):
                facts = (Text.assemble(_text(f"{k}: ", "dim"), _cell(v)) for k, v in items.items())
                yield Text("\n").join(facts)
            case b.Table():
                yield from _table(block, width)
            case b.Code(text) | b.Equations(text=text):
                yield Text(printable_lines(text))
            case b.Section(terminal=True) if inside := list(_blocks(block.blocks, width)):
                yield _text(block.title, "bold")
                yield from inside


def _table(table: b.Table, width: int) -> Iterator[RenderableType]:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    names = list(map(printable, table.columns))
    if sum(_least_widths(table, names)) - 2 > width:
        names = [name.replace(" ", "\n", 1) for name in names]
    for name, numeric in zip(names, table.numeric, strict=True):
        grid.add_column(
            Text(name), justify="right" if numeric else "left", overflow="fold", no_wrap=numeric
        )
    least = sum(_least_widths(table, names))
    if least - 2 > width:  # names wrap, but a number split over two lines would be misread
        grid.width = least
    for row in table.shown:
        grid.add_row(*map(_cell, row))
    if table.caption:
        yield _text(table.caption, "bold")
    yield grid
    hidden = len(table.rows) - len(table.shown)
    if note := (f"… and {counted(hidden, 'more row')}. " if hidden else "") + table.note:
        yield _text(note.strip(), "dim")


def _least_widths(table: b.Table, names: list[str]) -> Iterator[int]:
    """Of each column with its padding, under these headings."""
    for i, (name, numeric) in enumerate(zip(names, table.numeric, strict=True)):
        cells = [*name.split("\n"), *(row[i] for row in table.shown)]
        widest = max(_cell(cell).cell_len for cell in cells)
        yield 2 + (widest if numeric else min(widest, _NARROWEST_NAME))
