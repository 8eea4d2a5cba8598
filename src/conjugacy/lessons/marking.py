"""An exercise: the reader writes a function, and `check` marks it."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import conjugacy
from conjugacy.errors import InputError
from conjugacy.harness import Result
from conjugacy.lessons.views import View, folded
from conjugacy.reports import plots
from conjugacy.reports.blocks import Banner, Block, Code, Figure, Gallery, Notice, Text
from conjugacy.reports.formats import html

SEED = 1
_PANELS = 2

type Answer = Callable[..., Any]


@dataclass(frozen=True)
class Marked(View):
    """`result` is None if the answer could not be checked."""

    result: Result | None


@dataclass(frozen=True, kw_only=True)
class Exercise:
    case: Callable[[Answer], Mapping[str, Any]]  # an answer → the arguments of `check`
    given: str  # the problem that answers are marked on, in words
    hint: str
    solution: Answer
    why: str

    def mark(self, answer: Answer, spoil: bool = True) -> Marked:
        """Check an answer, and say what is wrong with it: at once if `spoil`, else when asked."""
        try:
            result = conjugacy.check(**self.case(answer), seed=SEED)
        except InputError as error:
            return Marked(html.body([Banner("not marked", str(error), self.given)]), None)
        shown = html.body(explanation(result, self.given))
        if result.verdict == "fail" and not spoil:
            teaser = Banner("fail", "The check finds a bug. Can you name it?")
            shown = html.body([teaser]) + folded("Diagnosis", shown)
        return Marked(shown, result)

    def help(self) -> View:
        """The hint and the solution, both hidden."""
        solved: list[Block] = [Code(inspect.getsource(self.solution)), Text(self.why)]
        hint = html.body([Text(self.hint)])
        return View(folded("Hint", hint) + folded("Solution", html.body(solved)))


def explanation(result: Result, given: str) -> Iterator[Block]:
    """The verdict, each finding, and the claim beside the draws."""
    checks = " ".join(f"{name.title()} check: {said}." for name, said in result.checks.items())
    yield Banner(result.verdict, result.summary, f"{given} {checks}")
    for entry in result.entries:
        for finding in entry.findings:
            if finding.text not in result.summary:
                yield Notice(f"{entry.label}: {finding.text}", result.verdict)
    failed = {entry.label for entry in result.entries if entry.findings}
    curves = [c for c in result.detail.curves if c.entry in failed or not failed][:_PANELS]
    panels = [Figure(partial(plots.density, curve=c), f"The density of {c.label}") for c in curves]
    caption = "Your claim, over draws from the model."
    if any(curve.repaired is not None for curve in curves):
        caption += " The dashed line is what the claim should have been."
    if len(panels) == 1:
        yield Figure(panels[0].draw, caption)
    else:
        yield Gallery(panels, caption, large=True)
