"""What `fit` and `compare` share for the pairs that are not regressions."""

import ast
import difflib
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from conjugacy.cli import options, output, priors, regression
from conjugacy.errors import InputError

if TYPE_CHECKING:
    from conjugacy.catalog import Pair
    from conjugacy.studies.fit import PairFit

_COLUMNS = ("trials", "exposure", "censored")


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        "other conjugate pairs",
        "--model also takes a name from the catalog, such as bernoulli, binomial, poisson, "
        'exponential or normal. The formula is then "y ~ 1" or "y ~ group".',
    ).add_argument
    add("--prior", type=_settings, action=_Adding, metavar="SETTINGS", help="as in a=1,b=3")
    add("--trials", type=_column, metavar="COLUMN", help="of each row, or one number")
    add("--exposure", type=_column, metavar="COLUMN", help="of each count, or one number")
    add("--censored", metavar="COLUMN", help="1 or TRUE where a wait had not yet ended")


def chosen(args: Namespace) -> "Pair | None":
    """The pair that `--model` names, or None if the options ask for a regression."""
    from conjugacy.catalog import PAIRS, REGRESSIONS

    pairs = {name: pair for name, pair in PAIRS.items() if not pair.is_regression}
    regressions = list(dict.fromkeys(kind.model for kind in REGRESSIONS))
    own = [name for name in ("prior", *_COLUMNS) if getattr(args, name) is not None]
    if args.model in PAIRS and args.model not in pairs:
        _as_regression(args, PAIRS[args.model].prior)
    # "laplace" is also a regression's prior. The pair of that name always needs --prior.
    if args.model in pairs and (own or args.model not in regressions):
        return pairs[args.model]
    if args.model not in (None, *regressions):
        close = difflib.get_close_matches(args.model.lower(), [*regressions, *pairs], n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise InputError(
            f"There is no model named {args.model!r}.{hint} The regressions are "
            f"{', '.join(regressions)}. The other pairs are {', '.join(pairs)}."
        )
    if own:
        remedy = " A regression's prior is set by --prior-sd and the like." * (own[0] == "prior")
        raise InputError(f"--{own[0]} needs a pair, as in --model binomial.{remedy}")
    return None


def _as_regression(args: Namespace, kind: Any) -> None:
    """Turn a regression's name in the catalog into the options that select it."""
    name, args.model = args.model, kind.model
    if "g_prior" in kind.implied_by:
        args.g_prior = True
    if priors.family(args, 2 if kind.several_responses else None) is not kind:
        raise InputError(
            f"These options do not describe --model {name}, which takes "
            f"{', '.join(map(priors.flag, kind.options))}."
        )


def fit(args: Namespace, pair: "Pair", default_out: str | None = None) -> "PairFit":
    """The pair on the command's table, with any predictions."""
    from conjugacy.studies.fit import fit_pair

    data, formula = regression.table_and_formula(args, regression=False)
    output.prepare(args, [data, args.predict], default_out)
    stray = [*priors.options_given(args), *["weights"] * (args.weights is not None)]
    if stray:
        raise InputError(
            f"{priors.flag(stray[0])} does not apply to the {pair.name} model. Its prior and its "
            "constants are set by --prior NAME=VALUE."
        )
    columns = {name: getattr(args, name) for name in _COLUMNS}
    settings = {"level": args.level, "every_row": args.every_row, "seed": args.seed}
    result = fit_pair(data, formula, pair, args.prior or {}, columns, **settings)
    if args.predict is None:
        return result
    return result.with_predictions(replace(options.table(args, args.predict), sheet=None))


def _column(text: str) -> str | float:
    try:
        return options.finite(text)
    except ArgumentTypeError:
        return text


def _settings(text: str) -> dict[str, Any]:
    """Names with numbers or lists of numbers, as in a=1,b=3 or mean=[0,1]."""
    try:
        call = ast.parse(f"settings({text})", mode="eval").body
        if isinstance(call, ast.Call) and call.keywords and not call.args:
            found = {str(entry.arg): ast.literal_eval(entry.value) for entry in call.keywords}
            if len(found) == len(call.keywords):
                return found
    except (SyntaxError, ValueError, TypeError):
        pass
    raise ArgumentTypeError(f"must give each name once, as in a=1,b=3 or mean=[0,1], not {text!r}")


class _Adding(Action):
    """A repeated option adds to the earlier ones."""

    def __call__(self, parser: ArgumentParser, args: Namespace, new: Any, *_: Any) -> None:
        setattr(args, self.dest, (getattr(args, self.dest) or {}) | new)
