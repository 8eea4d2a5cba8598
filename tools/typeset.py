"""A Markdown extension that turns the manual's `$...$` and `$$...$$` into MathML.

Arithmatex finds the formulas. Browsers typeset MathML themselves, with no script or download.
"""

import html
import re

from markdown import Extension, Markdown
from markdown.postprocessors import Postprocessor

from conjugacy.reports.formats import mathml

_FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)


def _typeset(formula: re.Match[str]) -> str:
    tag, latex = formula.groups()
    markup = mathml(html.unescape(latex), "block" if tag == "div" else "inline")
    return f'<{tag} class="formula">{markup}</{tag}>'


class _Typeset(Postprocessor):
    def run(self, text: str) -> str:
        return _FORMULA.sub(_typeset, text)


class Typesetting(Extension):
    def extendMarkdown(self, md: Markdown) -> None:
        md.postprocessors.register(_Typeset(md), "typeset", 0)
