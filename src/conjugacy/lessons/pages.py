"""A lesson as one HTML file with nothing to fetch. Its sliders step through figures drawn ahead."""

import html
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from markdown_it import MarkdownIt

from conjugacy.lessons import Lesson
from conjugacy.lessons.cells import Cell, read_cells, relinked
from conjugacy.lessons.controls import Control
from conjugacy.lessons.views import View, asset, stylesheet
from conjugacy.reports.formats import mathml

OPENING = '<!doctype html>\n<html lang="en" data-generator="conjugacy teach">\n'

_MATHS = re.compile(r"\$\$(.+?)\$\$|\$(.+?)\$", re.DOTALL)
_PLACE = "\N{OBJECT REPLACEMENT CHARACTER}"


def page(lesson: Lesson, exported: Collection[str] = ()) -> str:
    """The page's HTML. It links to the lessons whose stems are in `exported`."""
    return _document(f"{lesson.number}. {lesson.title}", "\n".join(_parts(lesson, exported)))


def index(lessons: Iterable[Lesson]) -> str:
    """The list of lessons."""
    items = "".join(
        f'<li value="{each.number}"><a href="{each.stem}.html">{each.title}</a><br>{each.summary}'
        for each in lessons
    )
    title = "Conjugacy by experiment"
    note = "Each page has a Jupyter notebook beside it, in which the exercises can be answered."
    return _document(title, f"<h1>{title}</h1><ol>{items}</ol><p>{note}</p>")


def _parts(lesson: Lesson, exported: Collection[str]) -> Iterator[str]:
    namespace: dict[str, Any] = {}
    cells = iter(read_cells(lesson.path))
    for cell in cells:
        if cell.prose is not None:
            yield prose(relinked(cell.prose, ".html", exported))
            continue
        if not cell.hidden:
            yield f"<pre><code>{html.escape(cell.code)}</code></pre>"
        shown = cell.run(namespace)
        if isinstance(shown, Control):
            yield _experiment(shown, next(cells), namespace)
        elif isinstance(shown, View):
            yield shown.html
    how = f"<code>conjugacy teach {lesson.number}</code>"
    yield f'<p class="aside">This page cannot mark answers. To try your own, run {how}.</p>'


def _experiment(control: Control, cell: Cell, namespace: dict[str, Any]) -> str:
    """A slider or switches, and what `cell` shows in each state."""
    name = next(name for name, value in namespace.items() if value is control)
    frames = []
    for state in control.states():
        starts = state == control
        view = cell.run(namespace if starts else namespace | {name: state})
        step, hidden = html.escape(state.said), "" if starts else " hidden"
        frames.append(f'<div data-step="{step}"{hidden}>{view.html}</div>')
    return f'<div class="experiment">{control.inputs}{"".join(frames)}</div>'


def prose(markdown: str) -> str:
    """Markdown as HTML, with its LaTeX as MathML."""
    formulas = (_formula(*pair) for pair in _MATHS.findall(markdown))
    rendered = MarkdownIt().enable("table").render(_MATHS.sub(_PLACE, markdown))
    # A formula keeps its punctuation on its own line.
    rendered = re.sub(f"{_PLACE}[.,:?']", r'<span class="joined">\g<0></span>', rendered)
    return re.sub(_PLACE, lambda _: next(formulas), rendered)


def _formula(display: str, inline: str) -> str:
    if display:
        return f'<span class="display">{mathml(display)}</span>'
    return mathml(inline, "inline")


def _document(title: str, body: str) -> str:
    return (
        f'{OPENING}<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title>\n<style>\n{stylesheet()}{asset('pages.css')}</style>\n</head>\n"
        f"<body>\n<main>\n{body}\n</main>\n<script>\n{asset('pages.js')}</script>\n</body>\n</html>\n"
    )
