"""`conjugacy fit`: the closed form alone, without PyMC."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, cast

from conjugacy import tables
from conjugacy.cli import output, pairs, priors, regression
from conjugacy.errors import InputError

if TYPE_CHECKING:
    from conjugacy.analytic import LinearRegression
    from conjugacy.studies.fit import Fit


def configure(parser: ArgumentParser) -> None:
    regression.configure(parser)
    pairs.configure(parser)


def run(args: Namespace) -> int:
    if args.save_draws is None:
        args.seed = None  # nothing else here is random
    pair = pairs.chosen(args)
    output.deliver(pairs.fit(args, pair) if pair else _regression(args), args)
    return 0


def _regression(args: Namespace) -> "Fit":
    data, formula = regression.table_and_formula(args)
    output.prepare(args, [data, args.predict])
    family = priors.family(args)
    if reason := family.why_not_alone():
        raise InputError(reason)
    if args.save_draws is not None and not family.streams:
        raise InputError(f"For {family.words}, the draws come from `compare --save-draws`.")

    from conjugacy.studies.fit import summarised

    summary = kept = None
    if family.streams:
        batches = tables.batches(data, formula, **regression.reading(args))
        design = next(batches)
    else:
        design = tables.design(data, formula, **regression.reading(args))
        design = regression.for_model(args, design)
    # Whatever the first rows show to be wrong is refused before the rest are read.
    with regression.in_command_terms(args, design):
        priors.checked_options(args, design)
    new = regression.new_rows(args, design)
    if family.streams:
        design, summary, kept = summarised(chain([design], batches))
    with regression.in_command_terms(args, design):
        prior, notes = regression.prior(args, design, summary)
        prior = prior.for_columns(design.names, design.responses)
        if summary is None:
            posterior = prior.update(design.X, design.y, weights=design.weights)
        else:
            posterior = cast("LinearRegression", prior).absorb(summary)
        fit = regression.fit(args, posterior, design, new, notes)
    return replace(fit, kept=kept)
