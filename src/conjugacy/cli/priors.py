"""The options of `fit` and `compare` that choose a model, and the prior that they describe."""

import math
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from types import EllipsisType
from typing import TYPE_CHECKING, Any

from conjugacy.cli.options import finite, positive
from conjugacy.errors import InputError

if TYPE_CHECKING:
    from conjugacy.analytic import Regression
    from conjugacy.tables import Design

type Numbers = float | list[float] | dict[str | EllipsisType, float]

_SPREADS = ("prior_sd", "prior_precision", "relative_sd", "relative_precision")


def configure(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "known noise",
        "A LIST is one number, or numbers by name, as in Intercept=1000,x=50, or one for each "
        "coefficient in order. Beside names, a bare number is for the rest. An sd of inf is flat.",
    )
    add = group.add_mutually_exclusive_group().add_argument
    add("--noise-sd", type=positive, metavar="S", help="the noise's sd")
    add("--noise-precision", type=positive, metavar="BETA", help="or its precision, 1/S^2")
    add = group.add_mutually_exclusive_group().add_argument
    add("--prior-sd", **_for_coefficients(_sd), help="of each raw coefficient, intercept too")
    add("--prior-precision", **_for_coefficients(positive), help="or its precision, lambda")
    group.add_argument("--prior-mean", **_for_coefficients(finite), help="(default: 0)")

    group = parser.add_argument_group("unknown noise, and several responses")
    add = group.add_mutually_exclusive_group().add_argument
    add("--relative-sd", **_for_coefficients(_sd), help="the prior sd over the noise's sd")
    add("--relative-precision", **_for_coefficients(positive), help="or 1 over its square")
    add = group.add_argument
    add("--noise-shape", type=positive, metavar="A", help="the noise variance is InvGamma(A, B)")
    add("--noise-scale", type=_positives, metavar="B", help="one for each response")
    add("--noise-df", type=positive, metavar="NU", help="for several: InvWishart(NU, diag(B))")
    add("--flat-on-sd", action="store_true", help="a prior flat on the noise's sd")

    add = parser.add_argument_group("priors set by the data").add_argument
    add("--g-prior", action="store_true", help="Zellner's g-prior, with a flat intercept")
    add("--g", type=positive, metavar="G", help="its g (default: the number of rows)")
    add("--tune", action="store_true", help="choose the spreads that maximise the evidence")
    add("--ard", action="store_true", help="tune one precision for each column")
    add("--raw-columns", action="store_true", help="put either on all the columns as they are")

    add = parser.add_argument_group("other models").add_argument
    add(
        "--model",
        metavar="NAME",
        help="linear, gp, logistic, laplace (a prior), student (a noise), or a pair below",
    )
    add("--df", type=positive, metavar="NU", help="of Student-t noise (default: 4)")
    add("--kernel", metavar="EXPR", help="of a Gaussian process, as in 'se + periodic(period=1)'")
    add("--mean-function", type=_mean, metavar="M", help="zero, constant, linear or a number")
    add("--nugget-sd", type=positive, metavar="S", help="of an independent term in the function")


def family(args: Namespace, responses: int | None = None) -> "type[Regression]":
    """The kind that the options ask for. Once `responses` is known, every option must fit it."""
    from conjugacy.catalog import REGRESSIONS

    given = options_given(args)
    kinds = [kind for kind in REGRESSIONS if args.model in (None, kind.model)]
    if not kinds:
        models = ", ".join(dict.fromkeys(kind.model for kind in REGRESSIONS))
        raise InputError(f"There is no model named {args.model!r}. The regressions are {models}.")
    several = responses is not None and responses > 1
    if not (able := [kind for kind in kinds if kind.several_responses == several]):
        raise InputError(f"--model {args.model} takes one response, not {responses}.")
    implied = [kind for kind in reversed(able) if given.keys() & kind.implied_by]
    plain = next((kind for kind in able if not kind.implied_by), able[0])
    chosen = min(implied, key=lambda kind: len(given.keys() - kind.options), default=plain)
    if responses is not None and (stray := [name for name in given if name not in chosen.options]):
        raise InputError(
            f"{flag(stray[0])} does not apply to {chosen.words}, whose options are "
            f"{', '.join(map(flag, chosen.options))}."
        )
    return chosen


def options_given(args: Namespace) -> dict[str, Any]:
    """The options of any regression that were typed, by their keywords."""
    values = {name: getattr(args, name) for name in _option_names()}
    return {key: value for key, value in values.items() if value is not None and value is not False}


def checked_options(args: Namespace, design: "Design") -> dict[str, Any]:
    """The options, once those for each coefficient are known to suit this design."""
    import numpy as np

    from conjugacy.analytic.by_name import ByName
    from conjugacy.labels import listed

    given, kind = options_given(args), family(args, len(design.responses))
    for name in given.keys() & {"prior_mean", *_SPREADS}:
        if isinstance(given[name], list):
            _require_plain_order(name, given[name], design)
    spreads = [name for name in _SPREADS if name in kind.options]
    stated = next((name for name in spreads if name in given), None)
    if spreads and "prior_mean" in given and stated is None:
        raise InputError(f"A flat prior has no mean: --prior-mean needs {flag(spreads[0])}.")
    if stated and isinstance(given.get("prior_mean"), dict):
        means = ByName.of(given["prior_mean"], "prior_mean", 0.0).ordered(design.names)
        sds = ByName.of(given[stated], stated, math.inf).ordered(design.names)
        if lost := [design.names[j] for j in np.flatnonzero((means != 0) & np.isinf(sds))]:
            raise InputError(f"A flat prior has no mean: give {listed(lost)} a {flag(stated)}.")
    return given


def _require_plain_order(name: str, values: list[float], design: "Design") -> None:
    names = design.names
    shown = f"{', '.join(names[:8])}{', ...' * (len(names) > 8)}"
    by_name = f"{flag(name)} '{names[-1]}={_typed(values[-1])}'"
    if len(values) != len(names):
        raise InputError(
            f"{flag(name)} needs one number, or one for each of the {len(names)} coefficients "
            f"({shown}), not {len(values)}. It also takes names, as in {by_name}."
        )
    if not design.in_typed_order:
        raise InputError(
            f"{flag(name)} is a list, but the coefficients ({shown}) are not in the order that "
            f"the formula was typed in. Give them by name, as in {by_name}."
        )


def describe(args: Namespace, responses: int) -> str:
    """The model in a few words, with the options that set it."""
    chosen = family(args, responses)
    settings = [
        flag(name) if value is True else f"{flag(name)} {_typed(value)}"
        for name, value in options_given(args).items()
    ]
    if settings:
        return f"{chosen.words} ({' '.join(settings)})"
    return chosen.words + ", under the reference prior" * (chosen.model == "linear")


def spellings() -> dict[str, str]:
    """For `errors.spelling`: each keyword that the library's messages name, as an option."""
    flags = {name + sign: flag(name) for name in _option_names() for sign in ("", "=")}
    return flags | {
        "centred=False": "--raw-columns",
        'mean_function="constant"': "--mean-function constant",
        "a value under the key ...": "a bare number",
    }


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _option_names() -> tuple[str, ...]:
    from conjugacy.catalog import REGRESSIONS

    return tuple(dict.fromkeys(name for kind in REGRESSIONS for name in kind.options))


def _typed(value: str | Numbers) -> str:
    if isinstance(value, dict):
        return ",".join(("" if k is ... else f"{k}=") + _typed(v) for k, v in value.items())
    if isinstance(value, list):
        return ",".join(map(_typed, value))
    return repr(value) if isinstance(value, str) else f"{value:.12g}"


def _for_coefficients(number: Callable[[str], float]) -> dict[str, Any]:
    """The settings of an option that takes a LIST."""

    def parse(text: str) -> Numbers:
        entries = [entry.rpartition("=") for entry in _entries(text)]
        if not any(sign for _, sign, _ in entries):
            values = [number(value) for *_, value in entries]
            return values if len(values) > 1 else values[0]
        named = {name.strip(" `") if sign else ...: number(value) for name, sign, value in entries}
        if len(named) < len(entries):
            raise ArgumentTypeError("takes each name once, and one bare number for the rest")
        return named

    return {"type": parse, "metavar": "LIST", "action": _AddingNames}


def _entries(text: str) -> Iterator[str]:
    """Split at commas, other than those inside a name such as poly(x, 2)[1] or `a, b`."""
    entry = ""
    for piece in text.split(","):
        entry += piece
        is_open = sum(map(entry.count, "([")) > sum(map(entry.count, ")]")) or entry.count("`") % 2
        if is_open:
            entry += ","
        else:
            yield entry
            entry = ""
    if entry:
        yield entry[:-1]


class _AddingNames(Action):
    """A repeated option adds its names to the earlier ones, which would otherwise be lost."""

    def __call__(self, parser: ArgumentParser, args: Namespace, new: Any, *_: Any) -> None:
        both = [value for value in (getattr(args, self.dest), new) if value is not None]
        if len(both) == 2 and any(isinstance(value, dict) for value in both):
            if any(isinstance(value, list) for value in both):
                parser.error(f"{flag(self.dest)} is given both as a list and by name")
            first, second = (value if isinstance(value, dict) else {...: value} for value in both)
            new = first | second
        setattr(args, self.dest, new)


def _positives(text: str) -> float | list[float]:
    values = [positive(word) for word in text.split(",")]
    return values if len(values) > 1 else values[0]


def _sd(text: str) -> float:
    return math.inf if text.strip().lower() == "inf" else positive(text)


def _mean(text: str) -> str | float:
    return text if text in ("zero", "constant", "linear") else finite(text)
