"""An exercise: the reader writes a function, and `check` marks it on several problems."""

import copy
import inspect
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import conjugacy
from conjugacy.errors import InputError
from conjugacy.harness import Result
from conjugacy.lessons.views import View, folded
from conjugacy.reports.blocks import Banner, Block, Code, Notice, Text
from conjugacy.reports.formats import html
from conjugacy.reports.pages import density_gallery

SEED = 1
_PANELS = 2
_LONGEST_LIST = 8  # of the numbers that describe a problem

type Answer = Callable[..., Any]
type Problem = Mapping[str, Any]


@dataclass(frozen=True)
class Marked(View):
    """A marked answer. `result` is None if the answer could not be checked."""

    result: Result | None


@dataclass(frozen=True, kw_only=True)
class Exercise:
    """A function for the reader to write, and the problems that it is marked on.

    Attributes:
        case: Takes an answer and a problem's numbers, and returns the arguments of `check`.
        problems: The numbers of each problem. An answer must be right on all of them.
        about: The label of the entry that the answer states. Only that entry is drawn. None
            stands for every entry.
        with_nuts: Show the deciding problem beside draws from NUTS.
        hint: Shown on request.
        solution: A right answer, whose source is shown on request.
        why: What the solution teaches.
    """

    case: Callable[..., Mapping[str, Any]]
    problems: Sequence[Problem]
    about: str | None
    with_nuts: bool = True
    hint: str
    solution: Answer
    why: str

    def mark(self, answer: Answer, spoil: bool = True) -> Marked:
        """Check an answer, and say what is wrong with it.

        Args:
            answer: The reader's function.
            spoil: Show the diagnosis of a failure at once. Otherwise it waits for a click.

        Example:
            >>> from conjugacy.lessons.exercises import EVIDENCE
            >>> EVIDENCE.mark(lambda X, y, noise_sd, prior_sd: None).result is None
            True
        """
        try:
            place, result = self.judge(answer)
            if self.with_nuts and result.health is None:
                drawn = self._check(answer, place, sample=True)
                result = drawn if drawn.verdict == result.verdict else result
        except InputError as error:
            return Marked(html.body([Banner("not marked", str(error))]), None)
        shown = html.body(self._explanation(result, place))
        findings = (finding for entry in result.entries for finding in entry.findings)
        if formulas := [Code(str(finding.formula)) for finding in findings if finding.formula]:
            shown += folded("The right formula, in the model's names", html.body(formulas))
        if result.verdict == "fail" and not spoil:
            teaser = Banner("fail", "The check finds a bug. Can you name it?")
            shown = html.body([teaser]) + folded("Diagnosis", shown)
        return Marked(shown, result)

    def judge(self, answer: Answer) -> tuple[int, Result]:
        """The place and result of the problem that decides the mark.

        That is the first on which the answer fails, or else the first on which it is not
        confirmed, or else the first of all.

        Raises:
            InputError: The answer raised an error, or returned the wrong kind of thing.
        """
        results = []
        for place in range(len(self.problems)):
            result = self._check(answer, place, sample=False)
            if result.verdict == "inconclusive" and self.with_nuts:
                result = self._check(answer, place, sample=True)
            if result.verdict == "fail":
                return place, result
            results.append(result)
        return min(enumerate(results), key=lambda each: each[1].verdict == "pass")

    def help(self) -> View:
        """The hint and the solution, both hidden."""
        solved: list[Block] = [Code(inspect.getsource(self.solution)), Text(self.why)]
        hint = html.body([Text(self.hint)])
        return View(folded("Hint", hint) + folded("Solution", html.body(solved)))

    def _check(self, answer: Answer, place: int, **options: Any) -> Result:
        arguments = self.case(_guarded(answer), **self.problems[place])
        return conjugacy.check(**arguments, **options, seed=SEED)

    def _explanation(self, result: Result, place: int) -> Iterator[Block]:
        """The verdict, each finding, and the answer beside the draws."""
        detail = [self._marked_on(result, place), *self._checks(result)]
        yield Banner(result.verdict, result.summary, " ".join(detail))
        for entry in result.entries:
            for finding in entry.findings:
                if finding.text not in result.summary:
                    yield Notice(f"{entry.label}: {finding.text}", result.verdict)
        if self.about is None and result.unclaimed:
            yield Notice(f"The claim says nothing of {', '.join(result.unclaimed)}.")
        curves = [curve for curve in result.detail.curves if self.about in (None, curve.entry)]
        curves = [c for c in curves if c.repaired is not None or c.heights is not None]
        curves = [curve for curve in curves if curve.refuted] or curves
        alike = [curve for curve in curves if curve.conditional == curves[0].conditional]
        yield density_gallery(result, alike[:_PANELS], "claimed")

    def _checks(self, result: Result) -> Iterator[str]:
        """What each check made of the answer. The other entries are ours, and always right."""
        checks = result.checks
        for entry in result.entries:
            if entry.label == self.about:
                checks = {"exact": entry.exact, "sampled": entry.sampled}
        yield from (f"{k.title()} check: {v}." for k, v in checks.items() if v != "skipped")
        if checks["exact"] != "pass" and result.rules_out:
            yield f"This pass rules out {result.rules_out}."

    def _marked_on(self, result: Result, place: int) -> str:
        numbers = ", ".join(_in_words(*each) for each in self.problems[place].items())
        if not numbers:
            return "Marked on your own model."
        if result.verdict == "pass":
            return f"Right on all {len(self.problems)} problems. The first has {numbers}."
        if place and result.verdict == "fail":
            return f"The mistake hides on the first problem, and shows with {numbers}."
        return f"Marked on {numbers}."


def _guarded(answer: Answer) -> Answer:
    """The answer, on copies of its arguments, with its errors and a missing result put in words."""

    def call(*arguments: Any) -> Any:
        # A sampler's step has to advance the generator that it is given.
        copies = [a if isinstance(a, np.random.Generator) else copy.copy(a) for a in arguments]
        try:
            returned = answer(*copies)
        except Exception as error:
            raise InputError(_raised(error)) from error
        if returned is None:
            raise InputError("Your function returns None. Does it end with a return?")
        return returned

    return call


def _raised(error: Exception) -> str:
    """The error, with the line of the answer at which it arose."""
    frames = traceback.extract_tb(error.__traceback__)[1:2]
    where = "".join(f" at `{frame.line}`" for frame in frames if frame.line)
    return f"Your function stops{where} with {type(error).__name__}: {error}"


def _in_words(name: str, value: Any) -> str:
    if np.ndim(value) == 0:
        return f"{name} = {value:g}"
    if np.ndim(value) > 1:
        return f"{name} of shape {np.shape(value)}"
    if len(value) > _LONGEST_LIST:
        return f"{len(value)} {name} near {np.mean(value):.0f}"
    return f"{name} = [{', '.join(f'{each:g}' for each in value)}]"
