"""The options that several commands share."""

import codecs
import math
import random
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING, Any

from conjugacy.tables import File

if TYPE_CHECKING:
    from conjugacy.harness.chains import Sampler

_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}
_ORDERS = {"day-first": True, "month-first": False}


def add_output(parser: ArgumentParser, csv: bool = False) -> None:
    """With `csv`, the record has `to_rows()`."""
    suffixes = (".html", ".md", ".json", *[".csv"] * csv)
    parser.set_defaults(suffixes=suffixes)
    parser.add_argument("--json", action="store_true", help="print one JSON object, and no more")
    parser.add_argument("--out", metavar="PATH", help=f"write a report: {', '.join(suffixes)}")


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--seed",
        type=_seed,
        default=random.SystemRandom().randrange(10**6),
        metavar="N",
        help="repeat an earlier run (default: a new seed, which the output gives)",
    )


def add_save_draws(parser: ArgumentParser) -> None:
    parser.add_argument("--save-draws", metavar="PATH.nc", help="write the draws, for ArviZ")


def add_sampler(
    parser: ArgumentParser, draws: int | None = None, chains: int | None = None
) -> None:
    """An option left at None takes the `Sampler`'s default."""
    add = parser.add_argument_group("sampler").add_argument
    add("--draws", type=count, metavar="N", help=f"draws in each chain (default: {draws or 1000})")
    add("--tune-steps", type=count, metavar="N", help="warm-up steps of each chain (default: 400)")
    add("--chains", type=count, metavar="N", help=f"(default: {chains or 4})")
    parser.set_defaults(draws=draws, chains=chains)
    add("--target-accept", type=fraction, metavar="P", help="(default: 0.8)")


def sampler(args: Namespace) -> "Sampler":
    from conjugacy.harness.chains import Sampler

    given = {name: getattr(args, name) for name in ("draws", "chains", "target_accept")}
    given["tune"] = args.tune_steps
    return Sampler(**{name: value for name, value in given.items() if value is not None})


def add_table(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading the file").add_argument
    add("--weights", metavar="COLUMN", help="a column that multiplies each row's noise precision")
    add("--decimal", type=_mark, metavar="{point,comma}", help="the decimal mark, if in doubt")
    add("--sheet", metavar="NAME", help="of a workbook (default: the first visible one that fits)")
    add("--encoding", type=_encoding, metavar="NAME", help="if not Unicode or Windows-1252")
    add("--dates", choices=_ORDERS, help="how to read 01/02/2024, if in doubt")
    add("--every-row", action="store_true", help="keep a row that looks like a total or a mean")


def table(args: Namespace, path: Any) -> File:
    """The file at `path`, read as the options say. A bundled example stays as it is."""
    if isinstance(path, File):
        return path
    return File(path, args.decimal, args.sheet, args.encoding, _ORDERS.get(args.dates))


def finite(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ArgumentTypeError(f"must be a finite number, not {text!r}")
    return value


def positive(text: str) -> float:
    if (value := finite(text)) <= 0:
        raise ArgumentTypeError(f"must be positive, not {text}")
    return value


def fraction(text: str) -> float:
    if not 0 < (value := finite(text)) < 1:
        raise ArgumentTypeError(f"must be between 0 and 1, not {text}")
    return value


def count(text: str) -> int:
    return _whole(text, least=1)


def _seed(text: str) -> int:
    return _whole(text, least=0)


def _whole(text: str, least: int) -> int:
    if not text.isdecimal() or int(text) < least:
        raise ArgumentTypeError(f"must be a whole number, at least {least}, not {text!r}")
    return int(text)


def _mark(text: str) -> str:
    if text not in _MARKS:
        raise ArgumentTypeError(f"must be point or comma, not {text!r}")
    return _MARKS[text]


def _encoding(text: str) -> str:
    try:
        "".encode(codecs.lookup(text).name)
    except LookupError:
        raise ArgumentTypeError(f"must be an encoding such as cp1251, not {text!r}") from None
    return text
