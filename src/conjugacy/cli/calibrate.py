"""`conjugacy calibrate`: a posterior or a sampler, on data simulated from its model."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from conjugacy import tables
from conjugacy.cli import options, output, priors, regression, samplers, workers
from conjugacy.cli.check import definitions
from conjugacy.errors import InputError

_SUBJECTS = 'a pair (see `conjugacy suite --list`), a FILE.py, or a FILE and "y ~ x"'


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s (PAIR | FILE.py | FILE FORMULA) [options]"
    add = parser.add_argument
    add(
        "subject",
        nargs="?",
        metavar="PAIR | FILE",
        help="a pair's name; or a Python file that defines model, and claim as a function of the "
        "data; or a table, whose columns give a regression's design",
    )
    add("formula", nargs="?", metavar="FORMULA", help="for a table; the options give its prior")
    add("--sampler", metavar="NAME", help=f"test it in place of the closed form: {samplers.HELP}")
    add("--simulations", type=options.count, default=1000, metavar="N", help="(default: 1000)")
    add("--rows", type=options.count, metavar="N", help="of a pair's problem (default: 20)")
    add("--alpha", type=options.fraction, default=0.01, metavar="P", help="of false alarms (0.01)")
    options.add_seed(parser)
    options.add_output(parser)
    options.add_sampler(parser, draws=500, chains=2)
    workers.configure(parser)
    priors.configure(parser)
    options.add_table(parser)


def run(args: Namespace) -> int:
    if args.subject is None:
        raise InputError(f"Say what to calibrate: {_SUBJECTS}.")
    inputs = [args.subject, args.sampler and samplers.file_of(args.sampler)]
    output.prepare(args, inputs, default="conjugacy-calibration.html")
    settings = options.sampler(args)
    sampler = None if args.sampler is None else samplers.loaded(args.sampler)[1]
    with workers.executor(args) as executor:
        run = partial(
            _calibrate,
            sampler=sampler,
            settings=settings,
            simulations=args.simulations,
            rows=args.rows,
            alpha=args.alpha,
            executor=executor,
            seed=args.seed,
        )
        found, layout = (_other if args.formula is None else _regression)(args, run)
    output.deliver(found, args, **layout)
    return found.exit_code


def _calibrate(*subject: Any, **keywords: Any) -> Any:
    from conjugacy.studies.calibrate import calibrate

    return calibrate(*subject, **keywords)


def _other(args: Namespace, run: Callable[..., Any]) -> tuple[Any, dict[str, Any]]:
    from conjugacy import catalog

    path = Path(args.subject)
    if priors.options_given(args) or args.model not in (None, "linear") or args.weights:
        raise InputError('A prior or weights go with a table and a formula: FILE "y ~ x".')
    if path.suffix == ".py":
        defined = definitions(args.subject, "model")
        claim = None if args.sampler else defined.get("claim")
        return run(defined["model"], claim), {"title": f"Calibration of {path.name}"}
    if args.subject not in catalog.PAIRS and path.is_file():
        raise InputError(f'Give a formula after the file, as in: {args.subject} "y ~ x1 + x2".')
    return run(catalog.pair_named(args.subject)), {}


def _regression(args: Namespace, run: Callable[..., Any]) -> tuple[Any, dict[str, Any]]:
    table = options.table(args, args.subject)
    design = tables.design(table, args.formula, **regression.reading(args))
    design = regression.for_model(args, design)
    given: dict[str, Any] = {"weights": design.weights, "names": design.names}
    if len(design.responses) > 1:
        given["responses"] = design.responses
    with regression.in_command_terms(args, design):
        prior, notes = regression.prior(args, design, simulated=True)
        found = run(prior, design.X, design.y, **given)
    about = {"Design": str(design.origin), "Prior": priors.describe(args, len(design.responses))}
    if notes := (*design.origin.notes, *notes):
        about["Note"] = " ".join(notes)
    return found, {"title": f"Calibration of {args.formula}", "about": about}
