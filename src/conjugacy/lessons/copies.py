"""Lessons written to the reader's folder. A file that may hold their answers is never lost."""

import itertools
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from conjugacy.errors import InputError
from conjugacy.files import replacing
from conjugacy.lessons import LESSONS, Lesson
from conjugacy.lessons.versions import carry_over, version_of
from conjugacy.progress import progress

_EARLIER = "earlier"  # the folder of copies that an update has replaced


def copy_lessons(folder: Path) -> None:
    """Add the marimo notebooks that `folder` lacks."""
    _make(folder)
    for lesson in LESSONS:
        if not os.path.lexists(path := folder / lesson.path.name):
            _write(path, lesson.path.read_text(encoding="utf-8"))


def outdated(folder: Path, lessons: Sequence[Lesson] = LESSONS) -> list[Lesson]:
    """The lessons of which `folder` holds an older version than the one installed."""

    def is_older(lesson: Lesson) -> bool:
        try:
            copy = (folder / lesson.path.name).read_bytes()
        except OSError:
            return False
        return version_of(copy) < version_of(lesson.path.read_bytes())

    return list(filter(is_older, lessons))


def update(folder: Path, lesson: Lesson) -> Path:
    """Bring a copy up to date, with the reader's answers. Returns where the old copy is kept.

    Raises:
        InputError: The answers cannot be carried over. The copy is then left as it is.
    """
    path = folder / lesson.path.name
    try:
        old = path.read_text(encoding="utf-8-sig")
        merged = carry_over(old, lesson.path.read_text(encoding="utf-8"))
    except (SyntaxError, ValueError) as error:
        raise InputError(
            f"{path} is left as it is, because {_cause(error)}. For a fresh copy, rename it and "
            "run `conjugacy teach`; then paste your answers in."
        ) from None
    _make(folder / _EARLIER)
    names = (folder / _EARLIER / f"{lesson.stem}_{count}.py" for count in itertools.count(1))
    kept = next(name for name in names if not os.path.lexists(name))
    with replacing(kept) as scratch:
        shutil.copy2(path, scratch)
    _write(path, merged)
    return kept


def _cause(error: Exception) -> str:
    unreadable = isinstance(error, SyntaxError | UnicodeError)
    return f"it cannot be read as Python ({error})" if unreadable else str(error)


def export(folder: Path, lessons: Sequence[Lesson]) -> list[Path]:
    """Write each lesson's Jupyter notebook and page. Returns the files that were left alone."""
    from conjugacy.lessons import jupyter, pages

    _make(folder)
    kept = []

    def linkable(suffix: str) -> set[str]:
        there = (each for each in LESSONS if (folder / f"{each.stem}{suffix}").is_file())
        return {each.stem for each in (*lessons, *there)}

    with progress("Running the lessons", len(lessons)) as advance:
        for done, lesson in enumerate(lessons, 1):
            notebook, page = folder / f"{lesson.stem}.ipynb", folder / f"{lesson.stem}.html"
            if os.path.lexists(notebook):
                kept.append(notebook)
            else:
                _write(notebook, jupyter.notebook(lesson, linkable(".ipynb")))
            if _is_replaceable(page):
                _write(page, pages.page(lesson, linkable(".html")))
            else:
                kept.append(page)
            advance(done)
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
