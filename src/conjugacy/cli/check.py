"""`conjugacy check`: a Python file that defines a model and a claim."""

import runpy
import sys
import traceback
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from conjugacy.cli import options, output
from conjugacy.cli.watch import watch
from conjugacy.errors import InputError

_OPTIONAL = ("predictive", "new_data", "log_evidence", "marginals", "idata", "sample_from")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE.py",
        help=f"is run, and defines model and claim; it may also define {', '.join(_OPTIONAL)}",
    )
    only = parser.add_mutually_exclusive_group().add_argument
    only("--no-sample", dest="sample", action="store_false", help="the exact check alone")
    only("--no-exact", dest="exact", action="store_false", help="the sampled check alone")
    parser.add_argument(
        "--sample",
        dest="always_sample",
        action="store_true",
        help="draw chains even where they are slow and the exact check has settled the claim",
    )
    parser.add_argument(
        "--tolerance",
        type=options.positive,
        default=0.0,
        metavar="T",
        help="slack in the log density, for a claim typed with rounded numbers",
    )
    parser.add_argument(
        "--watch", action="store_true", help="check again each time that the file is saved"
    )
    options.add_seed(parser)
    options.add_output(parser)
    options.add_save_draws(parser)
    options.add_sampler(parser)


def run(args: Namespace) -> int:
    if not args.watch:
        return _once(args)
    _prepare(args)  # a bad option is refused at once, since no save would mend it
    watch(args.file, lambda: _once(args))


def _prepare(args: Namespace) -> Any:
    output.prepare(args, [args.file])
    if args.always_sample and not args.sample:
        raise InputError("Give --sample or --no-sample, but not both.")
    if args.save_draws and not args.sample:
        raise InputError("--save-draws needs the draws that --no-sample turns off.")
    return options.sampler(args)


def _once(args: Namespace) -> int:
    sampler = _prepare(args)
    defined = definitions(args.file, "model", "claim")

    from conjugacy.harness import check

    result = check(
        defined["model"],
        defined["claim"],
        **{name: defined[name] for name in _OPTIONAL if name in defined},
        sample=args.sample and (args.always_sample or bool(args.save_draws) or None),
        exact=args.exact,
        tolerance=args.tolerance,
        sampler=sampler,
        seed=args.seed,
    )
    output.deliver(result, args, title=Path(args.file).name)
    return result.exit_code


def definitions(file: str, *required: str) -> dict[str, Any]:
    """Run a user's Python file, which can import its neighbours, and return what it defines."""
    path = Path(file).resolve()
    if not path.is_file():
        raise InputError(f"There is no file {file}.")
    if sys.path[:1] != [str(path.parent)]:
        sys.path.insert(0, str(path.parent))
    arguments, sys.argv = sys.argv, [file]
    try:
        defined = runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        where = f"{file}, line {lines[-1]}," if lines else file
        raise InputError(f"{where} raises {type(error).__name__}: {error}") from error
    finally:
        sys.argv = arguments
    if missing := [name for name in required if name not in defined]:
        raise InputError(
            f"{file} does not define {' or '.join(map(repr, missing))}. It needs "
            f"{' and '.join(required)} at its top level, outside any __main__ block."
        )
    return defined
