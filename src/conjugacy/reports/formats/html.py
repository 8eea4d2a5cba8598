"""Blocks as one HTML file, with no script and nothing to fetch."""

import base64
import html
import math
from collections.abc import Iterable, Sequence
from importlib.resources import files
from itertools import compress
from typing import assert_never

from conjugacy.reports import blocks as b
from conjugacy.reports.text import cell_text, counted, printable, printable_lines, tone

GENERATOR = '<meta name="generator" content="conjugacy">'
_PHONE_CHARACTERS = 42  # digits across a table on a screen 360 px wide
_BOLD = 1.1  # the width of a heading's letter, in digits
_LONGEST_WORD = 22  # that is kept on one line


def document(page: b.Page) -> str:
    return (
        f'<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n{GENERATOR}\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(page.title)}</title>\n"
        "<style>body { margin: 0 } @page { margin: 16mm }</style>\n"
        f"</head>\n<body>\n{fragment(page)}\n</body>\n</html>\n"
    )


def fragment(page: b.Page) -> str:
    """The page as one element, whose styles reach nothing outside it.

    The two `ignore` classes stop a notebook's MathJax from typesetting a `$` in a name.
    """
    header = _tag("h1", page.title) + _tag("p", page.subtitle, "subtitle")
    return (
        '<article class="conjugacy tex2jax_ignore mathjax_ignore">\n'
        f"<style>\n{stylesheet()}</style>\n"
        f"<header>{header}</header>\n{body(page.blocks)}\n</article>"
    )


def stylesheet() -> str:
    """The rules for what lies inside an element of class "conjugacy"."""
    return files("conjugacy.reports.formats").joinpath("page.css").read_text(encoding="utf-8")


def escape(text: str) -> str:
    return html.escape(printable(text))


def _tag(name: str, text: str, classes: str = "") -> str:
    """An element holding text, or nothing if there is no text."""
    attribute = f' class="{classes}"' if classes else ""
    return f"<{name}{attribute}>{escape(text)}</{name}>" if text else ""


def body(blocks: Iterable[b.Block], level: int = 2) -> str:
    """The blocks alone, with sections headed at that level."""
    return "\n".join(_block(block, level) for block in blocks)


def _block(block: b.Block, level: int) -> str:
    match block:
        case b.Banner(verdict, sentence, detail):
            words = _tag("strong", verdict) + _tag("p", sentence) + _tag("p", detail, "quiet")
            return f'<div class="banner {tone(verdict)}">{words}</div>'
        case b.Text(text, quiet):
            return _tag("p", text, "quiet" if quiet else "")
        case b.Notice():
            return _tag("p", block.text, f"notice {tone(block.tone)}")
        case b.Facts(items):
            pairs = (f"<dt>{escape(name)}</dt><dd>{_cell(v)}</dd>" for name, v in items.items())
            return f"<dl>{''.join(pairs)}</dl>"
        case b.Table():
            return _table(block)
        case b.Formula():
            return _formula(block)
        case b.Equations():
            return _equations(block)
        case b.Code(text):
            return f"<pre>{html.escape(printable_lines(text))}</pre>"
        case b.Figure():
            return _figure([block], block.caption, "wide" if block.wide else "single")
        case b.Gallery(figures, caption, large):
            return _figure(figures, caption, "pair" if large else "gallery") if figures else ""
        case b.Section():
            return _section(block, level)
        case _:
            assert_never(block)


def _section(section: b.Section, level: int) -> str:
    inside = body(section.blocks, min(level + 1, 6))
    if not inside:
        return ""
    badge = f" {_cell(section.badge)}" if section.badge else ""
    heading = f"<h{level}>{escape(section.title)}{badge}</h{level}>"
    anchor = f' id="{escape(section.anchor)}"' if section.anchor else ""
    if section.folded:
        # A browser opens a closed <details> when a link leads to something inside it.
        return f"<details><summary>{heading}</summary><div{anchor}>\n{inside}</div></details>"
    return f"<section{anchor}>{heading}\n{inside}</section>"


def _cell(cell: b.Cell) -> str:
    if isinstance(cell, b.Badge):
        badge = _tag("span", cell.text, f"badge {tone(cell)}")
        return f'<a href="#{escape(cell.link)}">{badge}</a>' if cell.link else badge
    return escape(cell_text(cell))


def _table(table: b.Table) -> str:
    parts = [_tag("p", table.caption, "caption"), _grid(table, table.shown)]
    if table.folded:
        summary = _tag("summary", counted(len(table.folded), "more row"))
        parts.append(f'<details class="more">{summary}{_grid(table, table.folded)}</details>')
    return f'<div class="table">{"".join(parts)}{_tag("p", table.footnote, "quiet")}</div>'


def _grid(table: b.Table, rows: Sequence[Sequence[b.Cell]]) -> str:
    widths = _widths(table, rows)
    kinds = (
        " ".join(["n"] * numeric + ["long"] * (width > _LONGEST_WORD))
        for numeric, width in zip(table.numeric, widths, strict=True)
    )
    classes = [f' class="{kind}"' if kind else "" for kind in kinds]
    opening, labels = "<table>", [""] * len(classes)
    if len(widths) > 2 and sum(widths) > _PHONE_CHARACTERS:
        if sum(widths[1:]) <= _PHONE_CHARACTERS and not table.numeric[0]:
            opening = f'<table class="stacked" style="--columns: {len(widths) - 1}">'
        else:
            numbers = compress(widths[1:], table.numeric[1:])  # text takes a line of its own
            across = max(1, min(3, _PHONE_CHARACTERS // max(numbers, default=1)))
            opening = f'<table class="cards" style="--columns: {across}">'
            labels = [f' data-label="{escape(name)}"' for name in table.columns]

    def line(name: str, cells: Sequence[b.Cell], labels: Sequence[str]) -> str:
        each = zip(classes, labels, map(_cell, cells), strict=True)
        return f"<tr>{''.join(f'<{name}{c}{d}>{cell}</{name}>' for c, d, cell in each)}</tr>\n"

    head = line("th", table.columns, [""] * len(classes))
    lines = "".join(line("td", row, labels) for row in rows)
    return f'<div class="scroll">{opening}<thead>{head}</thead><tbody>{lines}</tbody></table></div>'


def _widths(table: b.Table, rows: Sequence[Sequence[b.Cell]]) -> list[int]:
    """The characters that each column needs. Headings and text wrap, but numbers do not."""

    def needed(cell: b.Cell) -> int:
        if isinstance(cell, str):
            return min(max(map(_digits_wide, cell.split(" "))), _LONGEST_WORD)
        return len(cell_text(cell)) + isinstance(cell, b.Badge)

    return [
        1 + max(math.ceil(_BOLD * needed(name)), *(needed(row[i]) for row in rows), 0)
        for i, name in enumerate(table.columns)
    ]


def _digits_wide(word: str) -> int:
    return math.ceil(sum(1.6 if letter.isupper() or letter in "mw" else 1 for letter in word))


def _formula(formula: b.Formula) -> str:
    from conjugacy.reports.formats.latex import mathml

    heading = _tag("p", formula.heading, "quiet")
    return f'<div class="formula">{heading}<div class="scroll">{mathml(formula.latex)}</div></div>'


def _equations(block: b.Equations) -> str:
    from conjugacy.reports.formats.latex import mathml

    parts = [_tag("p", block.heading, "lead")]
    for row in block.rows:
        typeset = "".join(map(mathml, row.latex)) if row.latex else _tag("code", row.text)
        source = _tag("p", row.source, "quiet")
        parts.append(f'<div class="row"><div class="scroll">{typeset}</div>{source}</div>')
    parts += [_tag("p", note, "quiet") for note in block.notes]
    return f'<div class="equations">{"".join(parts)}</div>'


def _figure(figures: Sequence[b.Figure], caption: str, kind: str) -> str:
    from conjugacy.reports.formats import svg

    panels = [svg.panel(figure.draw, kind) for figure in figures]
    keys = {label: key for panel in panels for label, key in panel.legend.items()}
    legend = "".join(f"<span>{key}{escape(label)}</span>" for label, key in keys.items())
    # As an image, a plot's own styles and ids stay apart from the page's.
    images = "".join(
        f'<img alt="{escape(figure.caption)}" src="{_address(panel.svg)}">'
        for figure, panel in zip(figures, panels, strict=True)
    )
    if kind == "wide":  # on a phone its text would be too small to read
        narrow = _address(svg.panel(figures[0].draw, "single").svg)
        images = f'<picture><source media="(max-width: 540px)" srcset="{narrow}">{images}</picture>'
    return (
        f'<figure class="{kind}"><div class="legend">{legend}</div>'
        f'<div class="panels">{images}</div>{_tag("figcaption", caption)}</figure>'
    )


def _address(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
