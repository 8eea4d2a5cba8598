"""The observations of a table by group, for the formulas `y ~ 1` and `y ~ group`."""

import pickle
import re
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from conjugacy.arrays import Array
from conjugacy.errors import InputError, require_at_most
from conjugacy.tables.binding import habits_in, open_for
from conjugacy.tables.formulas import Encoder, ParsedFormula, as_label, learned_state, parse
from conjugacy.tables.matrices import NewRows, Origin
from conjugacy.tables.quoting import listed, quoted
from conjugacy.tables.reading import Data, Habits, Reader, RowNumbers, open_source

MAX_GROUPS = 500
WHOLE_TABLE = "all"  # the name of the one group of `y ~ 1`
_MOST_NUMBERED_GROUPS = 12  # a column with more numbers than this is a measurement
_ANSWERS = {"yes": 1, "y": 1, "no": 0, "n": 0}
_BLOCK_ROWS = 1 << 19
_IN_MEMORY = 1 << 25  # bytes


@dataclass(frozen=True)
class GroupRows:
    """Some rows of one group, in the table's order. `Observations` gives them.

    Attributes:
        group: The group's place among `Observations.groups`.
        numbers: The number of each row in its table.
        y: The response in each row.
        columns: The further columns, such as the trials, by their role.

    Example:
        >>> from conjugacy import tables
        >>> [part] = tables.Observations({"y": [3, 0], "n": [9, 4]}, "y ~ 1", {"trials": "n"})
        >>> part.columns["trials"].tolist()
        [9.0, 4.0]
    """

    group: int
    numbers: RowNumbers
    y: Array
    columns: Mapping[str, Array]


class Observations:
    """Reads a table once, and then gives its rows by group as often as asked, in bounded memory.

    Args:
        data: A path, a `File`, a frame or a dict of columns.
        formula: `y ~ 1`, `y ~ group`, or `y ~ a:b` for each combination of two columns.
        columns: The names of further columns of numbers, by their role.
        response: "category" codes the levels of y from 0. "binary" does so if y is text.
        every_row: Whether to keep a row that looks like the total or the mean of others.

    Attributes:
        groups: The names of the groups, in order.
        responses: The names of y's columns.
        categories: The levels that y's codes stand for, if it has any.
        first_gap: The first row that was skipped between two that were used, if any.
        origin: Which table this is, and how it was read.

    Example:
        >>> from conjugacy import tables
        >>> rows = tables.Observations({"y": [3, 0, 5], "g": ["b", "a", "b"]}, "y ~ g")
        >>> sorted((rows.groups[part.group], part.y.tolist()) for part in rows)
        [('a', [0.0]), ('b', [3.0, 5.0])]
    """

    def __init__(
        self,
        data: Data,
        formula: str,
        columns: Mapping[str, str] | None = None,
        *,
        response: str = "number",
        every_row: bool = False,
    ) -> None:
        self._roles = dict(columns or {})
        source, [parsed] = open_for(data, [formula], list(self._roles.values()))
        self._by = _grouping(parsed)
        self._left = replace(
            parse("y ~ 1", []),
            text=formula,
            left=parsed.left,
            factors=parsed.factors[: len({f for term in parsed.left for f in term.factors})],
        )
        first = self._left.factors[0]
        bare = len(self._left.factors) == 1 and (first.levels_of or as_label(first.text))
        self._bare = bare if bare in first.columns and response in ("category", "binary") else None
        if response == "category" and not self._bare:
            raise InputError(f"Left of '~' in {formula!r}, name the one column of categories.")
        leveled = [*self._by, *([self._bare] if self._bare and response == "category" else [])]
        marked = habits_in([parsed])
        expected = dict.fromkeys(self._roles.values(), Habits()) | marked
        self._reader = Reader(
            source, expected | dict.fromkeys(leveled, Habits("levels")), every_row
        )
        self._group_codes: dict[tuple[str, ...], int] = {}
        self._category_codes: dict[tuple[str, ...], int] = {}
        self._parked = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._parked.close)
        self._places: list[int] = []  # where each block starts in that file
        self.first_gap: int | None = None
        self.responses: tuple[str, ...] = ()
        self._park(self._reader)
        for name in leveled:
            if marked[name].kind is None:
                self._require_names(name)
        self._keys = self._in_order(self._group_codes, self._by)
        self.groups = tuple(":".join(key) or WHOLE_TABLE for key in self._keys)
        if len(set(self.groups)) < len(self.groups):
            raise InputError(f"Two groups of {formula!r} share a name. Take ':' out of the levels.")
        coded = self._in_order(self._category_codes, [self._bare]) if self._bare else []
        self.categories = tuple(map("".join, coded))
        notes = self._reader.notes
        if response == "binary" and self.categories:
            if len(coded) != 2:
                raise InputError(
                    f"The response needs two levels, but it has {listed(self.categories)}. "
                    f"I({quoted(first.columns[0])} == 'level') makes any level a 1."
                )
            notes += (f"The response is 1 for {self.categories[-1]}.",)
        counts = (self._reader.rows, self._reader.dropped)
        self.origin = Origin(source.name, formula, *counts, None, source.credit, notes)

    def __iter__(self) -> Iterator[GroupRows]:
        groups = np.argsort([self._group_codes[key] for key in self._keys])
        categories = np.argsort([self._category_codes[level,] for level in self.categories])
        for place in self._places:
            self._parked.seek(place)
            for part in pickle.load(self._parked):
                y = categories[part.y].astype(float) if self.categories else part.y
                yield replace(part, group=int(groups[part.group]), y=y)

    def encode(self, data: Data, roles: Iterable[str]) -> NewRows:
        """The complete rows of another table. X holds each one's group, then these columns.

        Args:
            data: A table with the columns that give the groups.
            roles: Those of the further columns that it must have too.
        """
        names = [self._roles[role] for role in roles]
        source = open_source(data, [*self._by, *names])
        expected = {name: self._reader.columns[name].habits for name in (*self._by, *names)}
        reader = Reader(source, expected, every_row=True)
        frame = pd.concat(list(reader))
        places = {key: place for place, key in enumerate(self._keys)}
        keys = [row[1:] for row in frame[list(self._by)].itertuples(name=None)]
        for row, key in zip(frame.index, keys, strict=True):
            if key not in places:
                raise InputError(
                    f"{source.name}, row {row}: the group {':'.join(key)!r} is not in the data "
                    f"that was fitted, whose groups are {listed(self.groups)}."
                )
        X = np.column_stack([[places[key] for key in keys], *(frame[name] for name in names)])
        origin = Origin(
            source.name, self.origin.formula, len(X), reader.dropped, notes=reader.notes
        )
        inputs = {name: frame[name].tolist() for name in expected}
        return NewRows(X, None, frame.index.to_numpy(), inputs, origin, reader)

    def _park(self, frames: Iterable[pd.DataFrame]) -> None:
        if not all(factor.by_row and not factor.learns for factor in self._left.factors):
            frames = [_joined(list(frames))]
        waiting: list[list[Any]] = []
        last = None
        for frame in frames:
            numbers = frame.index.to_numpy()
            steps = np.diff(numbers, prepend=numbers[0] - 1 if last is None else last)
            if self.first_gap is None and (steps > 1).any():
                self.first_gap = int((numbers - steps + 1)[np.argmax(steps > 1)])
            last = numbers[-1]
            groups = _coded(frame[list(self._by)], self._group_codes)
            require_at_most(len(self._group_codes), MAX_GROUPS, "groups", "Merge or drop some.")
            further = [self._numbers(frame, name) for name in self._roles.values()]
            waiting.append([groups, numbers, self._response(frame), *further])
            if sum(len(part[0]) for part in waiting) >= _BLOCK_ROWS:
                self._write(waiting)
                waiting = []
        if waiting:
            self._write(waiting)

    def _write(self, parts: Sequence[Sequence[Any]]) -> None:
        groups, *arrays = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(groups, kind="stable")
        block = []
        for rows in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
            numbers, y, *further = (array[rows] for array in arrays)
            columns = dict(zip(self._roles, further, strict=True))
            block.append(GroupRows(groups[rows[0]], numbers, y, columns))
        self._places.append(self._parked.tell())
        pickle.dump(block, self._parked, pickle.HIGHEST_PROTOCOL)

    def _response(self, frame: pd.DataFrame) -> Any:
        if self._bare and self._reader.columns[self._bare].kind in ("text", "levels"):
            self.responses = (self._bare,)
            return _coded(frame[[self._bare]], self._category_codes)
        name, left = self._reader.source.name, self._left
        frame = frame[list(left.columns)]
        state = learned_state(left, frame.__getitem__)
        sample = frame[:1] if all(factor.by_row for factor in left.factors) else frame
        encoder = Encoder.fixed_by(sample, left, {}, state, name)
        if encoder.has_levels_on_left:
            raise InputError(
                f"The response of {left.text!r} holds text, not numbers. The models bernoulli, "
                "categorical and markov take text."
            )
        self.responses = encoder.responses
        y = encoder.matrix(encoder.left, frame, name)
        return y[:, 0] if y.shape[1] == 1 else y

    def _numbers(self, frame: pd.DataFrame, name: str) -> Array:
        column = self._reader.columns[name]
        if column.kind in ("text", "levels"):
            answers = frame[name].cat.categories.str.lower().map(_ANSWERS)
            if not answers.hasnans:
                return answers.to_numpy(float)[frame[name].cat.codes]
        if column.kind not in ("numbers", "truth"):
            raise column.error(
                frame.index[0], "it must hold numbers, TRUE and FALSE, or yes and no."
            )
        return frame[name].to_numpy()

    def _require_names(self, name: str) -> None:
        """Levels that C() does not vouch for must be neither slips nor measurements."""
        column = self._reader.columns[name]
        levels = set(column.first_rows)
        column.refuse_slips(levels)
        numbers = [level for level in levels if re.fullmatch(r"[-+.\d]+(e[-+]?\d+)?", level)]
        fractions = any("." in number for number in numbers)
        if name in self._by and (fractions or len(numbers) > _MOST_NUMBERED_GROUPS):
            raise InputError(
                f"Column {name!r} holds measurements, but this model has no slope: it fits each "
                f"group on its own. For one group to each value, write C({quoted(name)})."
            )

    def _in_order(
        self, keys: Iterable[tuple[str, ...]], names: Sequence[str]
    ) -> list[tuple[str, ...]]:
        keys = list(keys)
        ranks = []
        for place, name in enumerate(names):
            ordered = self._reader.columns[name].ordered({key[place] for key in keys})
            ranks.append({level: rank for rank, level in enumerate(ordered)})
        return sorted(keys, key=lambda key: list(map(dict.get, ranks, key)))


def _grouping(formula: ParsedFormula) -> tuple[str, ...]:
    """The columns whose levels make the groups."""
    terms = [term for term in formula.right if term != "1"]
    factors = [factor for factor in formula.factors if set(factor.columns) & {*formula.predictors}]
    plain = all((f.levels_of or as_label(f.text)) in formula.predictors for f in factors)
    if len(terms) > 1 or not plain:
        raise InputError(
            f"This model fits each group on its own, so its formula is 'y ~ 1' or 'y ~ group', "
            f"not {formula.text!r}. For each combination of two columns, write 'y ~ a:b'."
        )
    return formula.predictors


def _coded(levels: pd.DataFrame, codes: dict[tuple[str, ...], int]) -> Any:
    """Each row's code in `codes`, which gains the combinations of levels that it lacks."""
    combined = np.zeros(len(levels), dtype=np.int64)
    for _, cells in levels.items():
        combined = combined * len(cells.cat.categories) + cells.cat.codes.to_numpy()
    index, distinct = pd.factorize(combined)
    examples = np.empty(len(distinct), dtype=int)
    examples[index] = np.arange(len(index))
    keys = (row[1:] for row in levels.iloc[examples].itertuples(name=None))
    return np.array([codes.setdefault(key, len(codes)) for key in keys], dtype=np.int16)[index]


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """As one frame, whose columns of levels are still categorical."""
    texts = frames[0].select_dtypes("category").columns
    return pd.concat(frames).astype(dict.fromkeys(texts, "category"))
