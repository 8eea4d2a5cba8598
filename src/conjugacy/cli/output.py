"""Where a command's result goes: the terminal, JSON, a report and a file of draws."""

import io
import json
import os
import shlex
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from conjugacy.cli.destinations import free_name, require_writable
from conjugacy.errors import InputError
from conjugacy.files import replacing


def prepare(args: Namespace, inputs: Iterable[Any] = (), default: str | None = None) -> None:
    """Refuse bad outputs before any work. `default` names the report if none is asked for."""
    if default and args.out is None and not args.json:
        args.out = free_name(default)
    paths = [getattr(path, "path", path) for path in inputs if path is not None]
    if args.out is not None:
        require_writable(args.out, "--out", args.suffixes, paths)
    if getattr(args, "save_draws", None) is not None:
        require_writable(args.save_draws, "--save-draws", (".nc",), paths)
    if args.json:  # whatever the user's code or a library prints must stay out of the object
        args.diversion.enter_context(redirect_stdout(sys.stderr))


def replay(args: Namespace) -> str:
    """The command that repeats this run."""
    words = ["conjugacy", *args.argv]
    typed = any(word.partition("=")[0] == "--seed" for word in words)
    if getattr(args, "seed", None) is not None and not typed:
        place = words.index("--") if "--" in words else len(words)
        words[place:place] = ["--seed", str(args.seed)]
    return shlex.join(words)


def deliver(
    record: Any,
    args: Namespace,
    *,
    keys: Mapping[str, Any] | None = None,
    rows: Iterable[Iterable[Any]] | None = None,
    **layout: Any,
) -> None:
    """Write the files that were asked for, then print the result.

    `keys` join the record's JSON, `rows` stand for its `to_rows()`, and the other keywords go to
    `conjugacy.report`. A file that cannot be written does not cost the printed result.
    """
    command = replay(args)

    def document() -> str:
        whole = record.to_dict() | dict(keys or {}) | {"command": command}
        return json.dumps(whole, indent=2, allow_nan=False) + "\n"

    def page() -> Any:
        from conjugacy.reports import report

        return report(record, command=command, **layout)

    written: list[str] = []
    failure = None
    try:
        with _unwinding_on_termination():
            if args.out is not None:
                _write_report(args.out, document, page, lambda: rows or record.to_rows())
                written.append(args.out)
            if getattr(args, "save_draws", None) is not None:
                _write_draws(args.save_draws, record.idata)
                written.append(args.save_draws)
    except InputError as error:
        failure = error
    args.diversion.close()
    _print(document() if args.json else _for_terminal(page(), written))
    if failure:
        raise failure


def _write_report(path: str, document: Any, page: Any, rows: Any) -> None:
    from conjugacy.reports.formats import csv_text

    suffix = Path(path).suffix.lower()
    if suffix not in (".json", ".csv"):
        page().save(path)
        return
    text = document() if suffix == ".json" else csv_text(rows())
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def _write_draws(path: str, idata: Any) -> None:
    if idata is None:
        raise InputError(f"Nothing was sampled, so there are no draws to write to {path}.")
    # HDF5 does not recover from a full disk, so it writes to memory.
    contents = bytes(idata.to_netcdf(engine="h5netcdf"))
    with replacing(path) as scratch:
        scratch.write_bytes(contents)


class _Screen(io.StringIO):
    """Stands for standard output, since rich exits with code 1 when its pipe closes."""

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return sys.stdout.encoding or "utf-8"

    def isatty(self) -> bool:
        return sys.stdout.isatty()


def _for_terminal(report: Any, written: list[str]) -> str:
    from conjugacy.reports.text import printable

    screen = _Screen()
    report.show(file=screen, force_jupyter=False)
    if written:
        print(f"\nWrote {printable(' and '.join(written))}", file=screen)
    return screen.getvalue()


def _print(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    try:
        sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write to standard output: {error.strerror}.") from error


@contextmanager
def _unwinding_on_termination() -> Iterator[None]:
    """Let `kill` remove a scratch file on its way, as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread() or os.name != "posix":
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
