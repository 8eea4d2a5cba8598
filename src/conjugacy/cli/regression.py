"""What `fit` and `compare` share: their arguments, the data and the prior."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conjugacy import analytic
from conjugacy.cli import options, priors
from conjugacy.errors import InputError
from conjugacy.tables import MAUNA_LOA, PENGUINS, File

if TYPE_CHECKING:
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
    add("file", nargs="?", metavar="FILE", help="CSV, TSV, xlsx or Parquet (default: an example)")
    add("formula", nargs="?", metavar="FORMULA", help='as in "y ~ x1 + log(x2)"; it runs as code')
    add("--example", choices=_EXAMPLES, help="(default: penguins; mauna-loa for --model gp)")
    add("--predict", metavar="FILE", help="rows to predict at")
    add("--level", type=options.fraction, default=0.95, metavar="P", help="of intervals (0.95)")
    options.add_output(parser, csv=True)
    options.add_seed(parser)
    options.add_save_draws(parser)
    priors.configure(parser)
    options.add_table(parser)


def table_and_formula(args: Namespace) -> tuple[File, str]:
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
    chosen = priors.family(args)
    carbon = chosen is priors.PROCESS and (formula is None or "co2" in formula.lower())
    example = _EXAMPLES[args.example or ("mauna-loa" if carbon else "penguins")]
    if example is MAUNA_LOA and chosen is priors.PROCESS and args.kernel is None:
        args.kernel = _MAUNA_LOA_KERNEL
    if example is PENGUINS and chosen is priors.LOGISTIC:
        return example, formula or _PENGUIN_SEX
    return example, formula or example.formula


def reading(args: Namespace) -> dict[str, Any]:
    """The keywords of `tables.design`."""
    return {
        "weights": args.weights,
        "every_row": args.every_row,
        "binary": priors.family(args) is priors.LOGISTIC,
    }


def for_model(args: Namespace, design: "Design") -> "Design":
    """A Gaussian process has a mean function in place of an intercept."""
    return design.without_intercept() if priors.family(args) is priors.PROCESS else design


def new_rows(args: Namespace, design: "Design") -> "NewRows | None":
    if args.predict is None:
        return None
    return design.encode(replace(options.table(args, args.predict), sheet=None))


def prior(args: Namespace, design: "Design", summary: Any = None) -> tuple[Any, tuple[str, ...]]:
    """The prior, and what must be said about it. `summary` stands for rows that were streamed."""
    chosen = priors.family(args, len(design.responses))
    keywords = priors.keywords(args, chosen, design.names)
    notes: tuple[str, ...] = ()
    if chosen is priors.PROCESS:
        keywords["kernel"] = analytic.parse_kernel(args.kernel or "se", design.names)
    elif chosen is priors.SEVERAL:
        keywords = _for_several(keywords, len(design.responses))
    elif "noise_sd" in chosen.options and not keywords.keys() & {"noise_sd", "noise_precision"}:
        keywords["noise_sd"] = _residual_sd(design, summary)
        note = (
            f"With no --noise-sd, the noise sd is fixed at {keywords['noise_sd']:.4g}, that of the "
            "least-squares residuals."
        )
        if chosen is priors.KNOWN:
            note += " To leave it unknown, give --relative-sd in place of --prior-sd."
        notes = (note,)
    return getattr(analytic, chosen.closed_form)(**keywords), notes


def fit(args: Namespace, posterior: Any, design: "Design", new: Any, notes: Any) -> "Fit":
    from conjugacy.studies.fit import Fit

    words = priors.describe(args, len(design.responses))
    return Fit.of(
        posterior, design, new, prior=words, level=args.level, notes=notes, seed=args.seed
    )


def _for_several(keywords: dict[str, Any], responses: int) -> dict[str, Any]:
    import numpy as np

    if "noise_scale" not in keywords:
        return keywords
    if np.size(keywords["noise_scale"]) not in (1, responses):
        raise InputError(f"--noise-scale needs one number, or {responses}: one for each response.")
    return keywords | {"noise_scale": np.eye(responses) * keywords["noise_scale"]}


def _residual_sd(design: "Design", summary: Any) -> float:
    summary = summary or analytic.summarise(design.X, design.y, design.weights)
    try:
        return analytic.UnknownNoiseRegression().absorb(summary, names=design.names).noise_sd
    except analytic.ImproperPosterior as error:
        raise InputError(
            f"{error.cause} So least squares gives no noise sd: state it with --noise-sd."
        ) from None


@contextmanager
def in_command_terms(design: "Design") -> Iterator[None]:
    """Let the library's remedies name options in place of keywords."""
    try:
        yield
    except analytic.ImproperPosterior as error:
        remedy = _REMEDIES[error.kind]
        if len(design.responses) > 1:
            remedy = priors.as_flags(error.remedy)
        counts = [f"{design.origin}."] if error.kind == "few rows" and design.origin.dropped else []
        raise InputError(" ".join([error.cause, *counts, *design.origin.notes, remedy])) from None
    except InputError as error:
        raise InputError(priors.as_flags(str(error))) from None
