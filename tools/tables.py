"""A Markdown extension that gives each cell of a wide table the heading of its column.

On a phone, `docs/manual.css` stacks the cells of such a row, each after its heading.
"""

import re
from xml.etree.ElementTree import Element, fromstring

from latex2mathml.converter import convert
from markdown import Extension, Markdown
from markdown.treeprocessors import Treeprocessor
from markdown.util import HTML_PLACEHOLDER_RE

_SIDE_BY_SIDE = 2  # the most columns that a phone has room for


def _plain(cell: Element) -> str:
    """A heading as bare text, with the symbols of a formula in place of its LaTeX."""
    text = HTML_PLACEHOLDER_RE.sub("", "".join(cell.itertext()))
    return re.sub(r"\\\((.*?)\\\)", lambda formula: _symbols(formula[1]), text)


def _symbols(latex: str) -> str:
    return "".join(fromstring(convert(latex)).itertext())


class _Label(Treeprocessor):
    def run(self, root: Element) -> None:
        for table in root.iter("table"):
            headings = [_plain(cell) for cell in table.iter("th")]
            if len(headings) > _SIDE_BY_SIDE:
                for row in table.iterfind("tbody/tr"):
                    for cell, heading in zip(row, headings, strict=True):
                        cell.set("data-heading", heading)


class LabelledCells(Extension):
    def extendMarkdown(self, md: Markdown) -> None:
        md.treeprocessors.register(_Label(md), "labelled_cells", 1)
