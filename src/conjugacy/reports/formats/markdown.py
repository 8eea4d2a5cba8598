"""Blocks as GitHub's Markdown. It has no figures, since they would be separate files."""

import html
import re
from collections.abc import Iterable, Sequence
from typing import assert_never

from conjugacy.reports import blocks as b
from conjugacy.reports.text import cell_text, counted, printable, printable_lines

# What is markup anywhere, and what is markup (or a spreadsheet's formula) at the start.
_MARKUP = re.compile(r"[\\`*_\[\]|$~#]|^[=+@]|^-(?![\d∞])")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")


def document(page: b.Page) -> str:
    parts = (f"# {escape(page.title)}", escape(page.subtitle), _blocks(page.blocks, 2))
    return _paragraphs(parts) + "\n"


def escape(text: str) -> str:
    marked = _MARKUP.sub(r"\\\g<0>", printable(text).strip())
    return html.escape(_LIST_NUMBER.sub(r"\1\\\2", marked), quote=False)


def _paragraphs(parts: Iterable[str]) -> str:
    return "\n\n".join(part for part in parts if part)


def _blocks(blocks: Iterable[b.Block], level: int) -> str:
    return _paragraphs(_block(block, level) for block in blocks)


def _block(block: b.Block, level: int) -> str:
    match block:
        case b.Banner(verdict, sentence, detail):
            return _paragraphs([f"{_bold(verdict.upper())}: {escape(sentence)}", escape(detail)])
        case b.Text():
            return escape(block.text)
        case b.Notice():
            return f"> {escape(block.text)}"
        case b.Facts(items):
            return "\n".join(f"- {_bold(name)}: {_cell(value)}" for name, value in items.items())
        case b.Table():
            return _table(block)
        case b.Formula(latex, heading):
            return _paragraphs([escape(heading), f"$$\n{latex}\n$$"])
        case b.Code(text) | b.Equations(text=text):
            fence = "`" * max(len(run) + 1 for run in ["``", *re.findall("`+", text)])
            return f"{fence}\n{printable_lines(text)}\n{fence}"
        case b.Figure() | b.Gallery():
            return ""
        case b.Section():
            return _section(block, level)
        case _:
            assert_never(block)


def _bold(text: str) -> str:
    return f"**{escape(text)}**" if text else ""


def _cell(cell: b.Cell) -> str:
    return escape(cell_text(cell))


def _section(section: b.Section, level: int) -> str:
    inside = _blocks(section.blocks, min(level + 1, 6))
    title = section.title + (f": {section.badge.text}" if section.badge else "")
    if not inside:
        return ""
    if section.folded:
        return _folded(title, inside)
    return f"{'#' * level} {escape(title)}\n\n{inside}"


def _folded(title: str, inside: str) -> str:
    return f"<details><summary>{html.escape(printable(title))}</summary>\n\n{inside}\n\n</details>"


def _table(table: b.Table) -> str:
    parts = [_bold(table.caption), _grid(table, table.shown)]
    if table.folded:
        parts.append(_folded(counted(len(table.folded), "more row"), _grid(table, table.folded)))
    return _paragraphs([*parts, escape(table.footnote)])


def _grid(table: b.Table, rows: Sequence[Sequence[b.Cell]]) -> str:
    lines = [[_cell(cell) for cell in row] for row in (table.columns, *rows)]
    lines.insert(1, ["--:" if numeric else "---" for numeric in table.numeric])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
