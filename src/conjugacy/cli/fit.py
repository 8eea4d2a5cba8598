"""`conjugacy fit`: the closed form alone, without PyMC."""

from argparse import ArgumentParser, Namespace
from itertools import chain

from conjugacy import tables
from conjugacy.cli import output, priors, regression
from conjugacy.errors import InputError


def configure(parser: ArgumentParser) -> None:
    regression.configure(parser)


def run(args: Namespace) -> int:
    data, formula = regression.table_and_formula(args)
    output.prepare(args, [data, args.predict])
    family = priors.family(args)
    if args.save_draws is None:
        args.seed = None  # nothing else here is random
    elif not family.streams:
        raise InputError(f"For {family.words}, the draws come from `compare --save-draws`.")

    from conjugacy.studies.fit import summarised

    summary = None
    if family.streams:
        batches = tables.batches(data, formula, **regression.reading(args))
        design = next(batches)
    else:
        design = tables.design(data, formula, **regression.reading(args))
        design = regression.for_model(args, design)
    # Whatever the first rows show to be wrong is refused before the rest are read.
    priors.keywords(args, priors.family(args, len(design.responses)), design.names)
    new = regression.new_rows(args, design)
    if family.streams:
        design, summary = summarised(chain([design], batches))
    with regression.in_command_terms(design):
        prior, notes = regression.prior(args, design, summary)
        if summary is None:
            posterior = prior.update(design.X, design.y, weights=design.weights)
        else:
            posterior = prior.absorb(summary, names=design.names)
        fit = regression.fit(args, posterior, design, new, notes)
    output.deliver(fit, args)
    return 0
