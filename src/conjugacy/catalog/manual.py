"""The manual's table of pairs. `python -m conjugacy.catalog.manual docs/catalog.md` renews it."""

import inspect
import re
import sys
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from conjugacy.catalog import PAIRS, Pair
from conjugacy.files import replacing

_BETWEEN_MARKS = re.compile(r"(?<=<!-- pairs -->\n).*(?=<!-- end of pairs -->)", re.DOTALL)


def _arguments(function: Callable[..., object]) -> str:
    names = [name for name in inspect.signature(function).parameters if name != "self"]
    return ", ".join(f"`{name}`" for name in names)


def _row(pair: Pair) -> str:
    cells = (
        f"`{pair.name}`",
        pair.title,
        f"`{pair.prior.__name__}`",
        _arguments(pair.prior),
        _arguments(pair.prior.update),  # type: ignore[attr-defined]
    )
    return f"| {' | '.join(cells)} |"


def tables() -> str:
    """A Markdown table for each group."""
    lines = []
    for group, pairs in groupby(PAIRS.values(), key=lambda pair: pair.group):
        header = "| Name | Likelihood | Class | Its keywords | `update` takes |"
        lines += ["", f"### {group}", "", header, "|---" * 5 + "|", *map(_row, pairs)]
    return "\n".join([*lines, "", ""])


def renewed(page: str) -> str:
    """The page, with today's tables between its two marks."""
    return _BETWEEN_MARKS.sub(lambda _: tables(), page)


if __name__ == "__main__":
    path = Path(sys.argv[1])
    text = renewed(path.read_text(encoding="utf-8"))
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")
