"""`conjugacy teach`: list the lessons, open them in a browser, or export them."""

import importlib.util
import threading
import webbrowser
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from conjugacy.errors import InputError
from conjugacy.lessons import LESSONS, Lesson, copies, lesson_named, server
from conjugacy.reports.text import counted, printable

_FOLDER = "conjugacy-lessons"


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("lesson", nargs="?", help="its number or name (default: open the first, or export all)")
    other = parser.add_mutually_exclusive_group().add_argument
    other("--list", action="store_true", help="list the lessons, and open none")
    other("--export", metavar="DIR", help="write Jupyter notebooks and static HTML pages")
    add("--folder", metavar="DIR", default=_FOLDER, help=f"of your copies (default: {_FOLDER})")
    add("--port", type=int, default=0, metavar="N", help="on 127.0.0.1 (default: a free one)")
    add("--no-browser", action="store_true", help="print the address, and open nothing")


def run(args: Namespace) -> int:
    chosen = LESSONS if args.lesson is None else (lesson_named(args.lesson),)
    if args.export is not None:
        _require_extra("nbformat", "markdown_it")
        _export(Path(args.export).expanduser(), chosen)
        return 0
    if args.list or args.lesson is None:
        for lesson in LESSONS:
            print(f"{lesson.number}  {lesson.name:<11} {lesson.title:<30} {lesson.summary}")
    if args.list:
        return 0
    _require_extra("marimo")
    return _open(Path(args.folder).expanduser(), chosen[0], args.port, not args.no_browser)


def _require_extra(*modules: str) -> None:
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise InputError(
                f"The lessons need {module}, which is not installed. In your clone of conjugacy, "
                'run: pip install ".[lessons]"'
            )


def _export(folder: Path, lessons: tuple[Lesson, ...]) -> None:
    for path in copies.export(folder, lessons):
        print(printable(f"Kept {path}, which may hold your work. Delete it to get a fresh one."))
    print(printable(f"Exported {counted(len(lessons), 'lesson')}. Open {folder / 'index.html'}."))


def _open(folder: Path, lesson: Lesson, port: int, browse: bool) -> int:
    copies.copy_lessons(folder)
    with server.serving(folder, port) as running, suppress(KeyboardInterrupt):
        url = running.url(lesson)
        print(printable(f"Your copies, with your answers, are in {folder.resolve()}"))
        print(f"Lesson {lesson.number} is at {url}\nPress Ctrl-C to stop.", flush=True)
        if browse:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        if running.process.wait():
            raise InputError("marimo stopped with an error. Its own message is above.")
    return 0
