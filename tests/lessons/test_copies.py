"""Readers' copies from earlier releases: they run, are marked, and can be brought up to date."""

import ast
import hashlib
import inspect
import runpy
from pathlib import Path

import pytest

from conjugacy.cli import main
from conjugacy.lessons import LESSONS, copies, solutions
from conjugacy.lessons.cells import read_cells
from conjugacy.lessons.marking import Marked
from conjugacy.lessons.versions import version_of

RELEASED = Path(__file__).with_name("version_1")
FIRST_EIGHT = LESSONS[:8]

# When a notebook changes, raise the version in its first line, and put the new pair here.
VERSIONS = {
    "coin": (2, "2b176950"),
    "ridge": (2, "4ca9fec0"),
    "square": (2, "15b35ecd"),
    "predicting": (2, "3b6f24bc"),
    "nuts": (2, "e3cfff01"),
    "noise": (2, "5f89c97a"),
    "limits": (2, "386bafc8"),
    "bugs": (2, "24545c47"),
    "factors": (1, "cd9eb2fe"),
    "gibbs": (1, "04879594"),
    "mean_field": (1, "268a81ab"),
}


def answered(lesson):
    """The released copy, with each solution pasted over its starting attempt."""
    source = (RELEASED / f"{lesson.stem}.py.txt").read_text(encoding="utf-8")
    for node in ast.parse(original := source).body:
        if solution := vars(solutions).get(getattr(node, "name", None)):
            start = ast.get_source_segment(original, node)
            source = source.replace(start, inspect.getsource(solution) + "    # my note")
    return source


def verdicts(path):
    shown, _ = runpy.run_path(str(path))["app"].run()
    return [each.result.verdict for each in shown if isinstance(each, Marked)]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (made := Path("conjugacy-lessons")).mkdir()
    for lesson in FIRST_EIGHT:
        (made / lesson.path.name).write_text(answered(lesson), encoding="utf-8")
    return made


def with_cell(path, cell):
    source = path.read_text(encoding="utf-8")
    path.write_text(source.replace("if __name__", f"{cell}\n\n\nif __name__"), encoding="utf-8")


def test_a_changed_notebook_has_a_new_version():
    found = {}
    for lesson in LESSONS:
        code = "\n".join(cell.code for cell in read_cells(lesson.path))
        digest = hashlib.sha256(code.encode()).hexdigest()[:8]
        found[lesson.name] = (version_of(lesson.path.read_bytes()), digest)
    assert found == VERSIONS


@pytest.mark.parametrize(
    "lesson",
    [pytest.param(each, marks=[pytest.mark.slow] * (each.number != 8)) for each in FIRST_EIGHT],
    ids=lambda lesson: lesson.name,
)
def test_a_released_copy_runs_and_its_answers_are_marked(folder, lesson):
    path = folder / lesson.path.name
    before = path.read_bytes()
    copies.copy_lessons(folder)
    assert path.read_bytes() == before
    assert verdicts(path) == ["pass"] * before.count(b".help()")


def test_a_released_copy_is_marked_on_lopsided_problems(tmp_path):
    source = (RELEASED / "1_coin.py.txt").read_text(encoding="utf-8")
    lucky = source.replace("tails = sum(waits)", "tails = sum(waits) - a - b")  # a + b = N there
    (path := tmp_path / "1_coin.py").write_text(lucky, encoding="utf-8")
    assert verdicts(path) == ["fail"]


def test_teach_says_that_newer_versions_exist_until_they_are_taken(folder, capsys):
    main(["teach", "--list"])
    said = capsys.readouterr().out
    assert "newer version of lessons 1, 2, 3, 4, 5, 6, 7, 8." in said
    assert "  conjugacy teach --update\n" in said
    assert main(["teach", "2", "--update"]) == 0
    folder.rename("my course")
    main(["teach", "--list", "--folder", "my course"])
    said = capsys.readouterr().out
    assert "lessons 1, 3, 4" in said and "--update --folder 'my course'" in said
    assert main(["teach", "--update", "--folder", "my course"]) == 0
    main(["teach", "--list", "--folder", "my course"])
    assert "newer" not in capsys.readouterr().out


def test_an_update_carries_each_answer_over_and_keeps_the_old_copy(folder):
    assert main(["teach", "--update"]) == 0
    for lesson in FIRST_EIGHT:
        kept = folder / "earlier" / f"{lesson.stem}_1.py"
        assert kept.read_text(encoding="utf-8") == answered(lesson)
        old, new, shipped = map(read_cells, (kept, folder / lesson.path.name, lesson.path))
        assert [c.code for c in new if c.hidden] == [c.code for c in shipped if c.hidden]
        assert [c.code for c in new if not c.hidden] == [c.code for c in old if not c.hidden]
        assert "# my note" in (folder / lesson.path.name).read_text(encoding="utf-8")


def test_an_update_takes_a_copy_as_marimo_saves_it(folder):
    (path := folder / "1_coin.py").write_bytes((RELEASED / "1_coin.answered.py.txt").read_bytes())
    assert main(["teach", "1", "--update"]) == 0
    assert verdicts(path) == ["pass"]


def test_an_update_carries_the_cells_and_imports_that_a_reader_added(folder):
    path = folder / "1_coin.py"
    source = path.read_text(encoding="utf-8").replace("import stats", "import special, stats")
    source = source.replace("= len(waits)", "= how_many(waits)")
    path.write_text(source, encoding="utf-8", newline="\r\n")
    with_cell(path, "@app.function\ndef how_many(x):\n    return special.comb(len(x), 1)")
    assert main(["teach", "1", "--update"]) == 0
    assert verdicts(path) == ["pass"]


def test_an_answer_that_does_not_parse_is_carried_over(folder):
    path = folder / "2_ridge.py"
    source = path.read_text(encoding="utf-8")
    answer = source[source.index("@app.function\ndef ridge") : source.index("    # my note")]
    unfinished = 'app._unparsable_cell(\n    r"""\n    def ridge(X, y:\n    """,\n    name="_"\n)\n'
    path.write_text(source.replace(answer, unfinished), encoding="utf-8")
    assert main(["teach", "2", "--update"]) == 0
    updated = path.read_text(encoding="utf-8")
    assert unfinished in updated and updated.count("def ridge") == 1


@pytest.mark.parametrize(
    ("cell", "said"),
    [
        ("@app.cell\ndef _(y):\n    y.mean()", "your cells use y, which the new version does not"),
        ("@app.cell\ndef _():\n    noise_slider = 1", "your cells define noise_slider"),
        ("def (", "cannot be read as Python"),
    ],
)
def test_a_copy_that_an_update_would_break_is_left_alone(folder, capsys, cell, said):
    with_cell(path := folder / "8_bugs.py", cell)
    before = path.read_bytes()
    assert main(["teach", "--update"]) == 2
    assert said in " ".join(capsys.readouterr().err.split())
    assert path.read_bytes() == before
    assert copies.outdated(folder) == [LESSONS[7]]


def test_no_old_copy_is_replaced_by_a_later_one(folder):
    for note in ("first", "second"):
        (folder / "1_coin.py").write_text(f"{answered(LESSONS[0])}# {note}\n", encoding="utf-8")
        assert main(["teach", "1", "--update"]) == 0
    kept = [path.read_text(encoding="utf-8") for path in sorted((folder / "earlier").iterdir())]
    assert [text.split()[-1] for text in kept] == ["first", "second"]


def test_a_copy_from_a_later_release_is_left_alone(folder):
    (path := folder / "1_coin.py").write_text("# Version 99 of this lesson.\nimport marimo\n")
    assert main(["teach", "1", "--update"]) == 0
    assert path.read_text().startswith("# Version 99")
