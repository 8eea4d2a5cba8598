"""What a cell shows. It is plain HTML, so marimo, Jupyter and a static page show the same."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from conjugacy.reports.blocks import Block, Cell, Code, Figure, Gallery, Number, Table
from conjugacy.reports.formats import html


@dataclass(frozen=True)
class View:
    """A cell's output."""

    body: str

    @property
    def html(self) -> str:
        """Without the stylesheet, which a page needs only once."""
        return f'<div class="conjugacy lesson tex2jax_ignore mathjax_ignore">{self.body}</div>'

    def _repr_html_(self) -> str:
        return f"<div><style>{stylesheet()}</style>{self.html}</div>"


@cache
def stylesheet() -> str:
    """The reports' styles, and a few more."""
    return html.stylesheet() + asset("views.css")


def asset(name: str) -> str:
    return files("conjugacy.lessons").joinpath(name).read_text(encoding="utf-8")


def show(*blocks: Block, reveal: tuple[str, Sequence[Block]] | None = None) -> View:
    """Figures and tables, drawn as the reports draw them. `reveal` is a label and what it hides."""
    hidden = folded(reveal[0], html.body(reveal[1])) if reveal else ""
    return View(html.body(blocks) + hidden)


def derived(derivation: object) -> Block:
    """What `conjugacy.derive` prints."""
    return Code(str(derivation))


def figure(*panels: Callable[[Any], object], caption: str) -> Block:
    """One or two panels. Each draws on a matplotlib Axes, and its docstring is its alt text."""
    if len(panels) == 1:
        return Figure(panels[0], caption, wide=True)
    return Gallery([Figure(draw, draw.__doc__ or caption) for draw in panels], caption, large=True)


def table(columns: Sequence[str], rows: Iterable[Sequence[Cell]], spec: str = ".3f") -> Block:
    """A table whose floats are all formatted by `spec`."""
    cells = [[Number(c, spec=spec) if isinstance(c, float) else c for c in row] for row in rows]
    return Table(columns, cells)


def guess(question: str, replies: Mapping[str, str], *, right: str) -> View:
    """A question, with a reply hidden under each answer.

    The browser does the revealing, so it works while Python is busy, and on a static page.
    """
    answers = []
    for answer, reply in replies.items():
        tone, word = ("pass", "Yes.") if answer == right else ("fail", "No.")
        answers.append(folded(answer, f"<p><b>{word}</b> {html.escape(reply)}</p>", tone))
    asked = f"<p><b>Guess first.</b> {html.escape(question)}</p>"
    return View(f'<div class="guess">{asked}{"".join(answers)}</div>')


def folded(label: str, inside: str, tone: str = "neutral") -> str:
    """HTML that stays hidden until its label is clicked."""
    summary = f"<summary>{html.escape(label)}</summary>"
    return f'<details class="reveal {tone}">{summary}<div>{inside}</div></details>'
