"""Lessons written to the reader's folder. A file that may hold their answers is never replaced."""

import os
from collections.abc import Sequence
from pathlib import Path

from conjugacy.errors import InputError
from conjugacy.files import replacing
from conjugacy.lessons import LESSONS, Lesson
from conjugacy.progress import progress


def copy_lessons(folder: Path) -> None:
    """Add the marimo notebooks that `folder` lacks."""
    _make(folder)
    for lesson in LESSONS:
        if not os.path.lexists(path := folder / lesson.path.name):
            _write(path, lesson.path.read_text(encoding="utf-8"))


def export(folder: Path, lessons: Sequence[Lesson]) -> list[Path]:
    """Write each lesson's Jupyter notebook and page. Returns the files that were left alone."""
    from conjugacy.lessons import jupyter, pages

    _make(folder)
    kept = []
    with progress("Running the lessons", len(lessons)) as update:
        for done, lesson in enumerate(lessons, 1):
            notebook, page = folder / f"{lesson.stem}.ipynb", folder / f"{lesson.stem}.html"
            if os.path.lexists(notebook):
                kept.append(notebook)
            else:
                _write(notebook, jupyter.notebook(lesson))
            if _is_replaceable(page):
                _write(page, pages.page(lesson))
            else:
                kept.append(page)
            update(done)
    exported = [lesson for lesson in LESSONS if (folder / f"{lesson.stem}.html").exists()]
    if _is_replaceable(index := folder / "index.html"):
        _write(index, pages.index(exported))
    else:
        kept.append(index)
    return kept


def _is_replaceable(path: Path) -> bool:
    """Whether `path` holds nothing, or a page from an earlier export."""
    from conjugacy.lessons.pages import OPENING

    if not os.path.lexists(path):
        return True
    return path.is_file() and path.read_bytes().startswith(OPENING.encode())


def _make(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"Cannot make the folder {folder}: {cause}. Choose another.") from None


def _write(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(text.encode())
