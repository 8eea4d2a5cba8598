"""The `conjugacy` command. Each subcommand is a module with `configure(parser)` and `run(args)`."""

import argparse
import errno
import gc
import importlib
import io
import os
import re
import sys
import traceback
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any, NoReturn

from conjugacy.errors import InputError

COMMANDS = {
    "compare": "fit a table in closed form, and check that against its PyMC twin",
    "fit": "fit a regression or another conjugate pair to a table, in closed form alone",
    "check": "check your own derivation against its PyMC model",
    "derive": "print a PyMC model's full conditionals as formulas, and its exact posterior",
    "rank": "rank regression models by their evidence",
    "suite": "check every conjugate pair in the catalog",
    "calibrate": "test a posterior or a sampler on data simulated from its model",
    "teach": "open or export a lesson",
}

BAD_INPUT = 2
CRASH = 4
INTERRUPTED = 130
CLOSED_PIPE = 141

_EXIT_CODES = "exit codes: 0 pass or approximate, 1 fail, 2 bad input, 3 inconclusive, 4 crash"


class _Parser(argparse.ArgumentParser):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # so that -1,2 and -1e3 are values

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message.rstrip('.')}. See `{self.prog} --help`.")


def program() -> NoReturn:
    """The whole process. Its imports make a million objects that no collection could free."""
    gc.set_threshold(200_000)
    code = main()
    gc.freeze()
    sys.exit(code)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code, which is 1 for a failed check and nothing else."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # it was closed before we started
            setattr(sys, name, io.StringIO())
    try:
        code = _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return code
    except InputError as error:
        return _stop(f"error: {error}", BAD_INPUT)
    except KeyboardInterrupt:
        return _stop("interrupted", INTERRUPTED)
    except BrokenPipeError:
        return _stop("", CLOSED_PIPE)
    except (OSError, MemoryError) as error:
        if isinstance(error, OSError) and error.errno != errno.ENOMEM:
            return _stop(f"error: {error}", BAD_INPUT)
        return _stop("error: out of memory. Use fewer rows, columns or draws.", CRASH)
    except BaseException:
        with suppress(OSError):
            traceback.print_exc()
        return _stop("crashed, which says nothing about the model or the claim", CRASH)


def _run(words: list[str]) -> int:
    try:
        if not words or words[0] not in COMMANDS:
            _overview().parse_args(words or ["--help"])
            raise InputError("The command comes first. See `conjugacy --help`.")
        name = words[0]
        command = importlib.import_module(f"conjugacy.cli.{name}")
        summary = f"{COMMANDS[name][0].upper()}{COMMANDS[name][1:]}."
        parser = _Parser(f"conjugacy {name}", description=summary, allow_abbrev=False)
        command.configure(parser)
        args = parser.parse_intermixed_args(words[1:])
    except SystemExit:  # after --help or --version
        return 0
    args.argv = words
    with ExitStack() as args.diversion:
        return command.run(args)


def _overview() -> argparse.ArgumentParser:
    parser = _Parser(
        "conjugacy",
        description="Is this closed-form posterior right? Start with `conjugacy compare`.",
        epilog=_EXIT_CODES,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("conjugacy", version("conjugacy"))
        parser.exit()


def _stop(message: str, code: int) -> int:
    from conjugacy.reports.text import printable_lines

    with suppress(OSError):
        if message:
            print(f"conjugacy: {printable_lines(message)}", file=sys.stderr)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try again on its way out, and change the exit code
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return code
