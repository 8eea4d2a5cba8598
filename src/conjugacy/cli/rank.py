"""`conjugacy rank`: models of one response, by evidence and by leave-one-out."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conjugacy import tables
from conjugacy.cli import options, output, priors, regression
from conjugacy.errors import InputError
from conjugacy.tables import PENGUINS

if TYPE_CHECKING:
    from conjugacy.tables import Design, File

_EXAMPLE = (
    "body_mass_g ~ 1",
    "body_mass_g ~ flipper_length_mm",
    "body_mass_g ~ flipper_length_mm + species",
    "body_mass_g ~ flipper_length_mm + species + sex",
    "body_mass_g ~ flipper_length_mm + species + sex + island",
)
_NOT_ZELLNER = ("relative_sd", "relative_precision", "flat_on_sd", "noise_df")


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE FORMULA... [options]"
    parser.epilog = (
        "By default the prior is the g-prior with g = N, whose ranking is free of units. "
        "rank refuses --tune, --ard and the other models, which have no exact scores."
    )
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help="CSV, TSV, xlsx or Parquet (default: an example)")
    add("formulas", nargs="*", metavar="FORMULA", help='as in "y ~ 1" "y ~ x"; they run as code')
    add("--subsets", action="store_true", help="rank every subset of one formula's terms")
    add("--top", type=options.count, metavar="N", help="show and score N (default: 10 subsets)")
    add("--predict", metavar="FILE", help="rows at which to average the models' predictions")
    add("--level", type=options.fraction, default=0.95, metavar="P", help="of intervals (0.95)")
    add("--sample", action="store_true", help="sample the twins, and show az.loo with Pareto k")
    options.add_output(parser, csv=True)
    options.add_seed(parser)
    priors.configure(parser)
    options.add_table(parser)
    options.add_sampler(parser)


def run(args: Namespace) -> int:
    data, formulas = _table_and_formulas(args)
    output.prepare(args, [data, args.predict])
    if not (family := priors.family(args)).has_exact_scores:
        raise InputError(
            f"rank does not take {family.words}: it needs an exact evidence and exact "
            "leave-one-out scores, from a conjugate linear prior that is set beforehand."
        )
    if not args.sample and (args.draws or args.tune_steps or args.chains or args.target_accept):
        raise InputError("The sampler's options need --sample, without which nothing is sampled.")
    sampler = options.sampler(args) if args.sample else None
    args.seed = args.seed if args.sample else None  # nothing else here is random

    from conjugacy.studies.rank import rank_designs, require_sound, widest, with_draws

    require_sound(formulas, args.subsets, args.top)
    designs = tables.designs(data, formulas, weights=args.weights, every_row=args.every_row)
    largest = widest(designs)
    with regression.in_command_terms(args, largest):
        prior, words, notes = _prior(args, largest, any("1" in design.terms for design in designs))
        result = rank_designs(designs, prior, subsets=args.subsets, top=args.top)
    fit = result.averaged
    fit = replace(fit, prior=words or fit.prior, notes=(*notes, *fit.notes))
    result = replace(result, averaged=fit)
    if args.predict is not None:
        new = replace(options.table(args, args.predict), sheet=None)
        result = result.with_predictions(new, args.level)
    if args.sample:
        result = with_draws(result, sampler, args.seed)
    output.deliver(result, args)
    return 0


def _table_and_formulas(args: Namespace) -> tuple["File", list[str]]:
    if args.file is None:
        return PENGUINS, list(_EXAMPLE[-1:] if args.subsets else _EXAMPLE)
    if "~" in args.file[1:] and not Path(args.file).exists():
        return PENGUINS, [args.file, *args.formulas]
    return options.table(args, args.file), args.formulas


def _prior(args: Namespace, design: "Design", intercept: bool) -> tuple[Any, str, tuple[str, ...]]:
    """As `fit` reads the options, but with the g-prior where they leave the coefficients open."""
    family = priors.family(args)
    if not family.implied_by and not any(getattr(args, name) for name in _NOT_ZELLNER):
        args.g_prior = True
    if not (args.g_prior or args.g):
        prior, notes = regression.prior(args, design)
        return prior, priors.describe(args, len(design.responses)), notes
    # One g-prior serves each of several responses, and with no intercept it has nothing to centre.
    plain = priors.options_given(args).keys() <= {"g_prior", "g", "raw_columns"}
    words = "" if plain else priors.describe(args, 1)
    args.raw_columns |= not intercept
    return regression.prior(args, replace(design, responses=design.responses[:1]))[0], words, ()
