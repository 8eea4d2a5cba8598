"""A lesson as a Jupyter notebook, which needs no marimo."""

from collections.abc import Collection
from typing import Any

import nbformat
from nbformat import v4

from conjugacy.lessons import Lesson
from conjugacy.lessons.cells import Cell, read_cells, relinked

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def notebook(lesson: Lesson, exported: Collection[str] = ()) -> str:
    """The notebook's JSON. It links to the lessons whose stems are in `exported`."""
    cells = [_converted(cell, exported) for cell in read_cells(lesson.path)]
    for number, cell in enumerate(cells):
        cell["id"] = f"{lesson.name}-{number}"  # in place of a random one, so that exports repeat
    metadata = {"kernelspec": _KERNEL, "language_info": {"name": "python"}, "title": lesson.title}
    return nbformat.writes(v4.new_notebook(cells=cells, metadata=metadata)) + "\n"


def _converted(cell: Cell, exported: Collection[str]) -> Any:
    if cell.prose is not None:
        return v4.new_markdown_cell(relinked(cell.prose, ".ipynb", exported))
    # A guess's code holds its answer, so JupyterLab is asked to fold it away.
    spoils = cell.code.startswith("guess(")
    return v4.new_code_cell(cell.code, metadata={"jupyter": {"source_hidden": spoils}})
