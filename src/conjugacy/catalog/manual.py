"""The parts of the manual that come from the catalog: its table of pairs, and their formulas.

`python -m conjugacy.catalog.manual docs/*.md` renews what stands between marks such as
`<!-- catalog: pairs -->` and `<!-- end -->`. A mark names "pairs", "updates" or one pair.
"""

import inspect
import re
import sys
from collections.abc import Callable, Iterable
from itertools import groupby
from pathlib import Path

from conjugacy.catalog import BY_CLASS, PAIRS, Pair
from conjugacy.files import replacing

_MARKED = re.compile(r"(<!-- catalog: (\S+) -->\n).*?(?=<!-- end -->)", re.DOTALL)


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


def _tables() -> Iterable[str]:
    header = "| Name | Likelihood | Class | Its keywords | `update` takes |"
    for group, pairs in groupby(PAIRS.values(), key=lambda pair: pair.group):
        yield f"### {group}"
        yield "\n".join([header, "|---" * 5 + "|", *map(_row, pairs)])


def _updates() -> Iterable[str]:
    for pair in PAIRS.values():
        if not pair.is_regression:
            yield f"### {pair.title}"
            yield from (_typeset(pair.formulas[heading]) for heading in ("Model", "Posterior"))


def _formulas(name: str) -> Iterable[str]:
    for heading, latex in next(
        pair for pair in BY_CLASS.values() if pair.name == name
    ).formulas.items():
        yield f"**{heading}**"
        yield _typeset(latex)


def _typeset(latex: str) -> str:
    return f"$$\n{latex}\n$$"


def renewed(page: str) -> str:
    """The page, with today's catalog between its marks."""

    def filled(mark: re.Match[str]) -> str:
        whole = {"pairs": _tables, "updates": _updates}.get(mark[2])
        paragraphs = whole() if whole else _formulas(mark[2])
        return mark[1] + "\n" + "".join(f"{text}\n\n" for text in paragraphs)

    return _MARKED.sub(filled, page)


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        old = path.read_text(encoding="utf-8")
        if (text := renewed(old)) != old:
            with replacing(path) as temporary:
                temporary.write_text(text, encoding="utf-8")
