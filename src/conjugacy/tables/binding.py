"""Formulas joined to the table whose columns they name."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain

from conjugacy.tables.formulas import ParsedFormula, mentioned, parse
from conjugacy.tables.reading import Data, Habits, Source, locate, open_source, tidy

_ROW_NAMES = re.compile(r"|Unnamed: \d+|__index_level_\d+__")


def open_for(
    data: Data, texts: Sequence[str], extra: Sequence[str]
) -> tuple[Source, list[ParsedFormula]]:
    """Open the table, and parse the formulas with its columns, other than `extra`, for `.`."""
    named = list(dict.fromkeys(chain(*map(mentioned, texts), extra)))
    source = open_source(data, named)
    spelling = {place: name for name, place in locate(source.header, named, source.name).items()}
    header = [spelling.get(place, tidy(cell)) for place, cell in enumerate(source.header)]
    others = [name for name in header if name not in extra and not _ROW_NAMES.fullmatch(name)]
    return source, [parse(text, others) for text in texts]


def habits_in(formulas: Iterable[ParsedFormula]) -> dict[str, Habits]:
    """The columns that the formulas read. One that stands only inside C() holds levels."""
    marked: dict[str, bool] = {}
    for factor in (factor for formula in formulas for factor in formula.factors):
        for name in factor.columns:
            marked[name] = factor.levels_of == name and marked.get(name, True)
    return {name: Habits("levels" if only else None) for name, only in marked.items()}
