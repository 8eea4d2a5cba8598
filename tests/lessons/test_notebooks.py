"""The notebooks as marimo runs them, and their exercises."""

import html
import inspect
import re
import runpy
import subprocess
import sys
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

import conjugacy
from conjugacy.lessons import LESSONS, exercises
from conjugacy.lessons.cells import read_cells
from conjugacy.lessons.controls import Control
from conjugacy.lessons.marking import Exercise, Marked
from conjugacy.lessons.views import View

each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)

# Each exercise's lesson, and what the explanation of its starting state must say.
STARTS = {
    "WAITING": (1, r"b is 19, should be 14"),
    "RIDGE": (2, r"mean.* should be"),
    "UNEVEN": (3, r"mean.* should be"),
    "AVERAGE": (4, r"scale is 0\.22\d*, should be 0\.51"),
    "RATE": (5, r"shape .* 1 too small"),
    "NOISE": (6, r"(?s)shape is 5\.5, should be 4\.5.*scale is"),
    "TRUST": (7, r"shape is 2\.5, should be 3"),
    "CALLS": (8, r"a rate passed as a scale"),
    "MEAN": (8, r"should be 4\.42857"),
    "EVIDENCE": (8, r"log evidence .* should be"),
    "TAILS": (8, r"sd passed as its scale"),
    "OWN": (8, r"the data are left out"),
    "FACTORS": (9, r"shape is 4\.5, should be 5\.5(?s:.*)lack the term from `w`"),
    "STEP": (10, r"mean of mu .* too high"),
    "FIELD": (11, r"10% too large"),
}


@cache
def run(number):
    """What the cells show, and the names that they define."""
    return runpy.run_path(str(LESSONS[number - 1].path))["app"].run()


def marks(number):
    return [shown for shown in run(number)[0] if isinstance(shown, Marked)]


@each_lesson
def test_a_lesson_has_a_guess_a_slider_draws_and_an_exercise(lesson):
    shown, _ = run(lesson.number)
    views = [view.body for view in shown if isinstance(view, View)]
    assert "Guess first" in views[0] and views[0].count("<b>Yes.</b>") == 1
    sliders = [each for each in shown if isinstance(each, Control)]
    assert sliders and all(each in each.states() for each in sliders)
    assert any(
        "sampled</span>" in view for view in views[: views.index(marks(lesson.number)[0].body)]
    )
    assert "Solution" in views[-1]


@each_lesson
def test_the_list_has_each_lessons_own_title(lesson):
    heading = next(cell.prose for cell in read_cells(lesson.path) if cell.prose).splitlines()[0]
    assert heading == f"# {lesson.number}. {lesson.title}"


@each_lesson
def test_only_the_next_cell_reads_a_slider(lesson):
    codes = [cell.code for cell in read_cells(lesson.path)]
    for place, code in enumerate(codes):
        if made := re.match(r"(\w+) = (slider|switches)\(", code):
            readers = [i for i, c in enumerate(codes) if re.search(rf"\b{made[1]}\.value", c)]
            assert readers == [place + 1]


@each_lesson
def test_common_names_are_left_to_the_reader(lesson):
    common = "model claim data prior posterior result draws idata trace grid counts noise_sd pm az"
    taken = set(run(lesson.number)[1]) - {"mo", "np"}
    assert not {name for name in taken if len(name) <= 3 or name in common.split()}


def test_every_exercise_is_tested():
    assert set(STARTS) == {n for n, e in vars(exercises).items() if isinstance(e, Exercise)}
    assert sum(len(marks(lesson.number)) for lesson in LESSONS) == len(STARTS)


@pytest.mark.parametrize("name", STARTS)
def test_the_start_fails_and_is_explained(name):
    number, explanation = STARTS[name]
    marked = marks(number)[[n for n in STARTS if STARTS[n][0] == number].index(name)]
    assert (marked.result.verdict, marked.result.blame) == ("fail", "claim")
    assert re.search(explanation, html.unescape(marked.body))


@pytest.mark.parametrize("name", STARTS)
def test_the_solution_passes_when_pasted_over_the_start(name):
    exercise, (_, defined) = getattr(exercises, name), run(STARTS[name][0])
    start = defined[exercise.solution.__name__]
    assert inspect.signature(start) == inspect.signature(exercise.solution)
    namespace = {}
    read_cells(LESSONS[STARTS[name][0] - 1].path)[0].run(namespace)
    exec(html.unescape(re.search(r"(?s)<pre>(.*)</pre>", exercise.help().body)[1]), namespace)
    marked = exercise.mark(namespace[start.__name__], spoil=False)
    assert marked.result.verdict == "pass", marked.result
    assert 'class="banner pass"' in marked.body


def test_draws_miss_the_mistake_of_lesson_5():
    assert dict(marks(5)[0].result.checks) == {"exact": "fail", "sampled": "pass"}


def test_lesson_5_judges_a_mean_alone_exactly():
    shown = [view.body for view in run(5)[0] if isinstance(view, View)]
    assert any(re.search(r"use no draws.*should be 3\.83333", body) for body in shown)


def test_the_diagnoses_of_lesson_8_wait_to_be_asked_for():
    for marked in marks(8)[:4]:
        assert "should be" not in marked.body.partition("<details")[0]


def test_the_steps_of_lesson_3_agree_in_both_notations():
    _, lesson = run(3)
    w, X, y = np.array([0.7, -1.3]), lesson["line_X"], lesson["line_y"]
    at_zero = stats.norm(X @ w, 0.2).logpdf(X @ w).sum() + 2 * stats.norm(0, 0.7).logpdf(0)
    joint = stats.norm(X @ w, 0.2).logpdf(y).sum() + stats.norm(0, 0.7).logpdf(w).sum()
    steps = lesson["in_rows"](w, X, y, 25, 1 / 0.49) + lesson["in_columns"](w, X.T, y, 0.04, 0.49)
    np.testing.assert_allclose(steps, 2 * (at_zero - joint), rtol=1e-12)


def test_the_guess_of_lesson_4_is_what_its_worlds_show():
    _, lesson = run(4)
    covered = np.mean(lesson["world_misses"][:, -1] < 1.96 * lesson["line_noise"])
    assert lesson["line_grid"][-1] == 6 and 0.35 < covered < 0.5


def test_the_table_of_lesson_9_is_what_derive_finds():
    _, lesson = run(9)
    data = {name: lesson[f"desk_{name}"] for name in ("calls", "waits", "backlog")}
    found = conjugacy.derive(lesson["desk_model"](**data)).conditional("r")
    r, drawn = lesson["rate_grid"], lesson["log_factors"](lesson["desk_terms"])
    assert np.ptp(found.logpdf(r) - drawn) < 1e-6
    assert conjugacy.derive(lesson["lognormal_desk"](1)).conditional("r") is None


@pytest.mark.parametrize("collapse", [False, True])
def test_the_samplers_of_lesson_10_find_the_exact_posterior(collapse):
    _, lesson = run(10)
    exact = conjugacy.derive(lesson["schools_model"](centred=True))
    means = lesson["run_gibbs"](600, chains=200, collapse=collapse)[..., 100:].mean(axis=2)
    right = [exact.mean("mu"), exact.mean("theta")[0], exact.mean("t2")]
    assert np.all(np.abs(means.mean(axis=1) - right) < 4 * stats.sem(means, axis=1))


def test_the_wrong_samplers_of_lesson_10_look_healthy_and_fail():
    _, lesson = run(10)
    for added, (draws, result) in lesson["planted_runs"].items():
        rhat, ess = lesson["chain_health"](draws)
        assert rhat < 1.005 and ess > 2000
        assert result.verdict == ("pass" if added == 4 else "fail")


def test_the_elbo_of_lesson_11_rises_to_below_the_evidence():
    _, lesson = run(11)
    y = lesson["all_values"][:4]
    evidence = lesson["exact_answer"](y)[-1]
    assert evidence == pytest.approx(conjugacy.derive(lesson["normal_gamma"](y)).log_evidence)
    assert all(a < b for a, b in pairwise([*lesson["first_bounds"], evidence - 0.05]))
    assert list(lesson["field_verdicts"].values()) == ["fail", "pass"]


@pytest.mark.parametrize(
    ("exercise", "answer", "said"),
    [
        (exercises.WAITING, lambda a, b, waits: (a, b), "Return a SciPy distribution"),
        (exercises.RIDGE, lambda *_: [1, 2, 3], "one value for each of 2 weights"),
        (exercises.UNEVEN, lambda *_: np.zeros(2), "Return two things"),
        (exercises.UNEVEN, lambda *_: ([0, 0], -np.eye(2)), "positive definite"),
    ],
)
def test_an_answer_of_the_wrong_form_is_told_so(exercise, answer, said):
    marked = exercise.mark(answer)
    assert marked.result is None and said in marked.body


def test_first_figures_load_no_pymc():
    script = """
import sys
import conjugacy
from conjugacy.lessons import LESSONS
from conjugacy.lessons.cells import read_cells

for lesson in LESSONS:
    namespace = {}
    shown = (cell.run(namespace) for cell in read_cells(lesson.path) if cell.prose is None)
    next(view for view in shown if "<img" in getattr(view, "body", ""))
    assert not {"pymc", "pytensor", "arviz"} & set(sys.modules), lesson
"""
    subprocess.run([sys.executable, "-c", script], check=True)
