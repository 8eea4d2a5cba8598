"""The options of `fit` and `compare` that choose a model, and the prior that they describe."""

import math
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from conjugacy.cli.options import finite, positive
from conjugacy.errors import InputError

_NOISE = ("noise_sd", "noise_precision")
_ABSOLUTE = ("prior_sd", "prior_precision")
_RELATIVE = ("relative_sd", "relative_precision")
_INVERSE_GAMMA = ("noise_shape", "noise_scale")
_PER_COEFFICIENT = ("prior_mean", *_ABSOLUTE, *_RELATIVE)


@dataclass(frozen=True)
class Family:
    """A closed form, by its name in `analytic`, and the options that it takes."""

    closed_form: str
    words: str
    options: tuple[str, ...]
    streams: bool = True  # it needs only a summary of the rows


KNOWN = Family("KnownNoiseRegression", "known noise", (*_NOISE, *_ABSOLUTE, "prior_mean"))
UNKNOWN = Family(
    "UnknownNoiseRegression",
    "unknown noise",
    (*_RELATIVE, *_INVERSE_GAMMA, "prior_mean", "flat_on_sd"),
)
SEVERAL = Family(
    "MultiResponseRegression",
    "several responses",
    (*_RELATIVE, "prior_mean", "noise_df", "noise_scale"),
)
G_PRIOR = Family(
    "GPriorRegression",
    "the g-prior",
    ("g_prior", "g", "raw_columns", "prior_mean", *_INVERSE_GAMMA),
)
TUNED = Family("TunedRegression", "a tuned prior", ("tune", "ard", "raw_columns"))
PROCESS = Family(
    "GaussianProcess",
    "a Gaussian process",
    ("kernel", *_NOISE, "mean_function", "nugget_sd", "tune"),
    streams=False,
)
LOGISTIC = Family("LogisticRegression", "a logistic model", _ABSOLUTE, streams=False)
LAPLACE = Family("LaplacePriorRegression", "a Laplace prior", (*_NOISE, *_ABSOLUTE), streams=False)
STUDENT = Family(
    "StudentNoiseRegression", "Student-t noise", (*_NOISE, *_ABSOLUTE, "df"), streams=False
)

_MODELS = {"gp": PROCESS, "laplace": LAPLACE, "student": STUDENT, "logistic": LOGISTIC}
_FAMILIES = (KNOWN, UNKNOWN, SEVERAL, G_PRIOR, TUNED, *_MODELS.values())
_OPTIONS = tuple(dict.fromkeys(option for family in _FAMILIES for option in family.options))


def configure(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "known noise",
        "A LIST is one number, or one for each coefficient, as in 1000,50. An sd of inf is flat.",
    )
    add = group.add_mutually_exclusive_group().add_argument
    add("--noise-sd", type=positive, metavar="S", help="the noise's sd")
    add("--noise-precision", type=positive, metavar="BETA", help="or its precision, 1/S^2")
    add = group.add_mutually_exclusive_group().add_argument
    add("--prior-sd", type=_sds, metavar="LIST", help="of each raw coefficient, intercept too")
    add("--prior-precision", type=_spreads, metavar="LIST", help="or its precision, lambda")
    group.add_argument("--prior-mean", type=_listed(finite), metavar="LIST", help="(default: 0)")

    group = parser.add_argument_group("unknown noise, and several responses")
    add = group.add_mutually_exclusive_group().add_argument
    add("--relative-sd", type=_sds, metavar="LIST", help="the prior sd over the noise's sd")
    add("--relative-precision", type=_spreads, metavar="LIST", help="or 1 over its square")
    add = group.add_argument
    add("--noise-shape", type=positive, metavar="A", help="the noise variance is InvGamma(A, B)")
    add("--noise-scale", type=_spreads, metavar="B", help="one for each response")
    add("--noise-df", type=positive, metavar="NU", help="for several: InvWishart(NU, diag(B))")
    add("--flat-on-sd", action="store_true", help="a prior flat on the noise's sd")

    add = parser.add_argument_group("priors set by the data").add_argument
    add("--g-prior", action="store_true", help="Zellner's g-prior, with a flat intercept")
    add("--g", type=positive, metavar="G", help="its g (default: the number of rows)")
    add("--tune", action="store_true", help="choose the spreads that maximise the evidence")
    add("--ard", action="store_true", help="tune one precision for each column")
    add("--raw-columns", action="store_true", help="put either on all the columns as they are")

    add = parser.add_argument_group("other models").add_argument
    add("--model", choices=["linear", *_MODELS], help="laplace is a prior; student, a noise")
    add("--df", type=positive, metavar="NU", help="of Student-t noise (default: 4)")
    add("--kernel", metavar="EXPR", help="of a Gaussian process, as in 'se + periodic(period=1)'")
    add("--mean-function", type=_mean, metavar="M", help="zero, constant, linear or a number")
    add("--nugget-sd", type=positive, metavar="S", help="of an independent term in the function")


def family(args: Namespace, responses: int | None = None) -> Family:
    """The model that the options ask for; once `responses` is known, every option must fit it."""
    given = _given(args)
    chosen = _MODELS.get(args.model) or _implied(given.keys() - ["kernel"] * bool(args.model))
    if responses is None:
        return chosen
    if responses > 1 and args.model not in _MODELS:
        chosen = SEVERAL
    elif responses > 1:
        raise InputError(f"{chosen.words.capitalize()} takes one response, not {responses}.")
    if stray := [name for name in given if name not in chosen.options]:
        raise InputError(
            f"{flag(stray[0])} does not apply to {chosen.words}, whose options are "
            f"{', '.join(map(flag, chosen.options))}."
        )
    return chosen


def keywords(args: Namespace, chosen: Family, names: tuple[str, ...]) -> dict[str, Any]:
    """The options as the closed form's keywords."""
    given = _given(args)
    for name in _PER_COEFFICIENT:
        if isinstance(given.get(name), list) and len(given[name]) != len(names):
            raise InputError(
                f"{flag(name)} needs one number, or one for each of the {len(names)} coefficients "
                f"({', '.join(names[:8])}{', ...' * (len(names) > 8)}), not {len(given[name])}."
            )
    spreads = [name for name in (*_ABSOLUTE, *_RELATIVE) if name in chosen.options]
    if spreads and "prior_mean" in given and not given.keys() & spreads:
        raise InputError(f"A flat prior has no mean: --prior-mean needs {flag(spreads[0])}.")
    raw = given.pop("raw_columns", False)
    if chosen is G_PRIOR:
        given.pop("g_prior", None)
        return given | {"centred": not raw}
    if chosen is TUNED:
        return {"ard": args.ard, "standardise": not raw, "flat_intercept": not raw}
    if chosen in _MODELS.values():  # these take sds alone
        for kind in ("noise", "prior"):
            if (precision := given.pop(f"{kind}_precision", None)) is not None:
                several = isinstance(precision, list)
                given[f"{kind}_sd"] = [p**-0.5 for p in precision] if several else precision**-0.5
        if "inf" in _typed(given.get("prior_sd", 1)):
            raise InputError(f"--model {args.model} takes no flat prior: give a finite --prior-sd.")
    if chosen in (LAPLACE, STUDENT) and "prior_sd" not in given:
        raise InputError(f"--model {args.model} needs --prior-sd or --prior-precision.")
    return given


def describe(args: Namespace, responses: int) -> str:
    """The model in a few words, with the options that set it."""
    chosen, given = family(args, responses), _given(args)
    settings = [
        flag(name) if value is True else f"{flag(name)} {_typed(value)}"
        for name, value in given.items()
    ]
    if chosen in (UNKNOWN, SEVERAL) and not settings:
        return f"{chosen.words}, under the reference prior"
    return f"{chosen.words} ({' '.join(settings)})" if settings else chosen.words


def _typed(value: str | float | list[float]) -> str:
    if isinstance(value, list):
        return ",".join(map(_typed, value))
    return repr(value) if isinstance(value, str) else f"{value:.12g}"


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_flags(message: str) -> str:
    """A message from the library, with its keywords spelled as options."""
    spelled = "|".join(name for name in _OPTIONS if "_" in name)
    message = message.replace("centred=False", "--raw-columns")
    return re.sub(rf"(?<![\w'`])({spelled})\b(?!['`])=?", lambda match: flag(match[1]), message)


def _given(args: Namespace) -> dict[str, Any]:
    values = {name: getattr(args, name) for name in _OPTIONS}
    return {key: value for key, value in values.items() if value is not None and value is not False}


def _implied(given: set[str]) -> Family:
    signs = [
        (PROCESS, ["kernel"]),
        (TUNED, ["tune", "ard"]),
        (G_PRIOR, ["g_prior", "g"]),
        (KNOWN, [*_NOISE, *_ABSOLUTE]),
    ]
    return next((family for family, names in signs if given.intersection(names)), UNKNOWN)


def _listed(number: Callable[[str], float]) -> Callable[[str], float | list[float]]:
    def parse(text: str) -> float | list[float]:
        values = [number(word) for word in text.split(",")]
        return values if len(values) > 1 else values[0]

    return parse


_spreads = _listed(positive)
_sds = _listed(lambda text: math.inf if text.strip().lower() == "inf" else positive(text))


def _mean(text: str) -> str | float:
    return text if text in ("zero", "constant", "linear") else finite(text)
