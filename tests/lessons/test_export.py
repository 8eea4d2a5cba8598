import re

import nbformat
import pytest
from nbclient import NotebookClient

from conjugacy.cli import main
from conjugacy.lessons import LESSONS, pages
from conjugacy.lessons.pages import prose
from conjugacy.reports import style

each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)


@pytest.mark.slow
def test_the_notebooks_run_in_jupyter_without_marimo(exported, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    code = nbformat.v4.new_code_cell
    # One kernel runs them all, and forgets its names between them.
    cells = [code("import sys; sys.modules['marimo'] = None")]
    for lesson in LESSONS:
        notebook = nbformat.read(exported.folder / f"{lesson.stem}.ipynb", as_version=4)
        nbformat.validate(notebook)
        assert not any("mo.md" in cell.source or "?file=" in cell.source for cell in notebook.cells)
        cells += [code("%reset -f"), *notebook.cells]
    ran = NotebookClient(nbformat.v4.new_notebook(cells=cells), timeout=600).execute()
    for cell in ran.cells:
        if cell.cell_type == "code" and re.search(
            r"\b(show|guess|mark|help|slider|switches)\(", cell.source
        ):
            assert "text/html" in cell.outputs[-1].data, cell.source


@each_lesson
def test_a_page_is_whole_in_itself(exported, lesson):
    page = (exported.folder / f"{lesson.stem}.html").read_text(encoding="utf-8")
    for address in re.findall(r'(?:src|href)="([^"]*)"', page):
        assert address.startswith("data:") or (exported.folder / address).is_file()
    assert "url(" not in page and "@import" not in page
    assert "<math" in page and not re.search(r"[$\\\ufffc]", page)  # no LaTeX is left


def test_links_lead_only_to_lessons_that_are_exported(tmp_path, monkeypatch):
    every = pages.read_cells
    monkeypatch.setattr(pages, "read_cells", lambda path: [c for c in every(path) if c.prose])
    for number in "32":
        assert main(["teach", number, "--export", str(tmp_path)]) == 0
    linked = {
        path.name: re.findall(r'(?:href="|\]\()(\w+\.\w+)', path.read_text(encoding="utf-8"))
        for path in tmp_path.iterdir()
    }
    assert linked == {
        "3_square.html": [],
        "3_square.ipynb": [],
        "2_ridge.html": ["3_square.html"],
        "2_ridge.ipynb": ["3_square.ipynb"],
        "index.html": ["2_ridge.html", "3_square.html"],
    }


@each_lesson
def test_each_step_of_each_slider_shows_something_new(exported, lesson):
    page = (exported.folder / f"{lesson.stem}.html").read_text(encoding="utf-8")
    frames = re.findall(r'(?s)data-step="[^"]*"(?: hidden)?>(.*?)</(?:figure|table)>', page)
    assert len(set(frames)) == len(frames) > 5


def test_axes_are_labelled(exported):
    assert len(exported.panels) > 200
    assert [panel.name for panel in exported.panels if not all(panel.axes)] == []


def test_colours_are_the_reports(exported):
    drawn = set().union(*(panel.colours for panel in exported.panels))
    assert {colour for _, colour in drawn} <= {*style.CYCLE, style.INK}
    for look in (style.EXACT, style.SAMPLED, style.WRONG, style.APPROXIMATE):
        assert {colour for label, colour in drawn if look["label"] in label} == {look["color"]}
    named = {(label, colour) for label, colour in drawn if label and not label.startswith("_")}
    assert {label for label, colour in named if colour == style.GREEN} == {style.TRUTH["label"]}
    assert not [label for label, colour in named if colour == style.BLUE and "wrong" in label]


def test_markdown_leaves_formulas_alone():
    rendered = prose("Both $x_* < a_1$ and $b_1 * c_*$ are *small*.")
    assert rendered.count("<math") == 2 and rendered.count("<em>") == 1
