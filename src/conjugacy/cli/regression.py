"""What `fit` and `compare` share: their arguments, the data and the prior."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conjugacy import analytic
from conjugacy.cli import options, priors
from conjugacy.errors import InputError, spelling
from conjugacy.tables import MAUNA_LOA, PENGUINS, File

if TYPE_CHECKING:
    from conjugacy.analytic import Regression, Summary
    from conjugacy.studies.fit import Fit
    from conjugacy.tables import Design, NewRows

_EXAMPLES = {"penguins": PENGUINS, "mauna-loa": MAUNA_LOA}
_MAUNA_LOA_KERNEL = "se + se * periodic(period=1) + matern(nu=1.5)"
_PENGUIN_SEX = "sex ~ body_mass_g + bill_depth_mm"
_REMEDIES = {
    "collinear": "Drop that column, or give a proper prior: --prior-sd with --noise-sd, or "
    "--relative-sd.",
    "few rows": "Add rows, or give a proper prior: --prior-sd with --noise-sd, or --relative-sd "
    "with --noise-shape and --noise-scale.",
    "perfect fit": "Check the columns, or state the noise: --noise-sd, or --noise-shape with "
    "--noise-scale.",
}


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [FILE] [FORMULA] [options]"
    parser.epilog = "By default the prior is the reference prior, whose answer is free of units."
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help="CSV, xlsx, Parquet, Stata and more; - is stdin")
    add("formula", nargs="?", metavar="FORMULA", help='as in "y ~ x1 + log(x2)"; it runs as code')
    add("--example", choices=_EXAMPLES, help="(default: penguins; mauna-loa for --model gp)")
    add("--predict", metavar="FILE", help="rows to predict at")
    add("--level", type=options.fraction, default=0.95, metavar="P", help="of intervals (0.95)")
    options.add_output(parser, csv=True)
    options.add_seed(parser)
    options.add_save_draws(parser)
    priors.configure(parser)
    options.add_table(parser)


def table_and_formula(args: Namespace, regression: bool = True) -> tuple[File, str]:
    """The user's, or else an example's."""
    file, formula = args.file, args.formula
    if formula is None and file is not None and "~" in file[1:] and not Path(file).is_file():
        file, formula = None, file
    if formula is not None and "~" not in formula and "~" in file[1:]:
        file, formula = formula, file  # in R's order
    if file is not None and args.example:
        raise InputError("Give a FILE or --example, not both.")
    if file is not None and formula is None:
        raise InputError(f'Give a formula after the file, as in: {file} "y ~ x1 + x2".')
    if file is not None:
        return options.table(args, file), formula
    if not regression:
        if formula is None:
            raise InputError('Give a table and a formula for it, as in: data.csv "y ~ group".')
        return _EXAMPLES[args.example or "penguins"], formula
    chosen = priors.family(args)
    carbon = not chosen.has_coefficients and (formula is None or "co2" in formula.lower())
    example = _EXAMPLES[args.example or ("mauna-loa" if carbon else "penguins")]
    if example is MAUNA_LOA and not chosen.has_coefficients and args.kernel is None:
        args.kernel = _MAUNA_LOA_KERNEL
    if example is PENGUINS and chosen.binary:
        return example, formula or _PENGUIN_SEX
    return example, formula or example.formula


def reading(args: Namespace) -> dict[str, Any]:
    """The keywords of `tables.design`."""
    return {
        "weights": args.weights,
        "every_row": args.every_row,
        "binary": priors.family(args).binary,
    }


def for_model(args: Namespace, design: "Design") -> "Design":
    """A Gaussian process has a mean function in place of an intercept, and no reference level."""
    return design if priors.family(args).has_coefficients else design.as_inputs()


def new_rows(args: Namespace, design: "Design") -> "NewRows | None":
    if args.predict is None:
        return None
    return design.encode(replace(options.table(args, args.predict), sheet=None))


def prior(
    args: Namespace, design: "Design", summary: "Summary | None" = None, *, simulated: bool = False
) -> "tuple[Regression, tuple[str, ...]]":
    """The prior, and what must be said about it. `summary` stands for rows that were streamed."""
    from conjugacy.analytic.regression import TableOutline

    kind = priors.family(args, len(design.responses))
    residual_sd = partial(_residual_sd, design, summary)
    table = TableOutline(design.names, design.responses, residual_sd, simulated)
    return kind.from_options(priors.checked_options(args, design), table), tuple(table.notes)


def fit(args: Namespace, posterior: "Regression", design: "Design", new: Any, notes: Any) -> "Fit":
    from conjugacy.studies.fit import Fit, holds_likelihood

    words = priors.describe(args, len(design.responses))
    if args.save_draws and not holds_likelihood(design):
        notes = (*notes, "The table is too large for the draws to hold each row's log likelihood.")
    return Fit.of(
        posterior, design, new, prior=words, level=args.level, notes=notes, seed=args.seed
    )


def _residual_sd(design: "Design", summary: "Summary | None") -> float:
    summary = summary or analytic.summarise(design.X, design.y, design.weights)
    try:
        return analytic.UnknownNoiseRegression().absorb(summary, names=design.names).noise_sd
    except analytic.ImproperPosterior as error:
        raise InputError(
            f"{error.cause} So least squares gives no noise sd: state it with --noise-sd."
        ) from None


@contextmanager
def in_command_terms(args: Namespace, design: "Design") -> Iterator[None]:
    """Within this block, the library's remedies name options in place of keywords."""
    try:
        with spelling(priors.spellings()):
            yield
    except analytic.ImproperPosterior as error:
        is_linear = priors.family(args).model == "linear"
        remedy = _REMEDIES[error.kind] if is_linear and len(design.responses) == 1 else error.remedy
        counts = [f"{design.origin}."] if error.kind == "few rows" and design.origin.dropped else []
        raise InputError(" ".join([error.cause, *counts, *design.origin.notes, remedy])) from None
