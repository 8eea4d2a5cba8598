"""`conjugacy teach`: list the lessons, open them in a browser, update copies, or export them."""

import importlib.util
import shlex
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
    add("lesson", nargs="?", help="its number or name (default: open the first, or take all)")
    other = parser.add_mutually_exclusive_group().add_argument
    other("--list", action="store_true", help="list the lessons, and open none")
    other("--export", metavar="DIR", help="write Jupyter notebooks and static HTML pages")
    other("--update", action="store_true", help="get new versions, and carry your answers over")
    add("--folder", metavar="DIR", default=_FOLDER, help=f"of your copies (default: {_FOLDER})")
    add("--port", type=int, default=0, metavar="N", help="on 127.0.0.1 (default: a free one)")
    add("--no-browser", action="store_true", help="print the address, and open nothing")


def run(args: Namespace) -> int:
    chosen = LESSONS if args.lesson is None else (lesson_named(args.lesson),)
    folder = Path(args.folder).expanduser()
    if args.update:
        return _update(folder, chosen)
    if args.export is not None:
        _require_extra("nbformat", "markdown_it")
        _export(Path(args.export).expanduser(), chosen)
        return 0
    if args.list or args.lesson is None:
        for lesson in LESSONS:
            print(f"{lesson.number:<3}{lesson.name:<11} {lesson.title:<31} {lesson.summary}")
    _mention_newer(folder)
    if args.list:
        return 0
    _require_extra("marimo")
    return _open(folder, chosen[0], args.port, not args.no_browser)


def _require_extra(*modules: str) -> None:
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise InputError(
                f"The lessons need {module}, which is not installed. In your clone of conjugacy, "
                'run: pip install ".[lessons]"'
            )


def _mention_newer(folder: Path) -> None:
    if older := copies.outdated(folder):
        numbers = ", ".join(str(lesson.number) for lesson in older)
        elsewhere = "" if folder == Path(_FOLDER) else f" --folder {shlex.quote(str(folder))}"
        print(f"There is a newer version of lesson{'s' * (len(older) > 1)} {numbers}.")
        print("Your copies still work. To get the new ones, with your answers carried over, run:")
        print(printable(f"  conjugacy teach --update{elsewhere}"))


def _update(folder: Path, lessons: tuple[Lesson, ...]) -> int:
    if not folder.is_dir():
        raise InputError(f"There are no copies in {folder}. Give their folder with --folder.")
    older, refusals = copies.outdated(folder, lessons), []
    for lesson in older:
        try:
            kept = copies.update(folder, lesson)
        except InputError as refusal:
            refusals.append(str(refusal))
        else:
            said = f"Updated lesson {lesson.number}, with your answers. Your old copy is {kept}."
            print(printable(said))
    if refusals:
        raise InputError(" ".join(refusals))
    if not older:
        print("Your copies are up to date.")
    return 0


def _export(folder: Path, lessons: tuple[Lesson, ...]) -> None:
    for path in copies.export(folder, lessons):
        print(printable(f"Kept {path}, which may hold your work. Rename it to get a fresh one."))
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
