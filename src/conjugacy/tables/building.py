"""Designs from a table and formulas: whole, or in batches that give the same numbers."""

import gc
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from conjugacy.errors import InputError, require_at_most
from conjugacy.tables.binding import habits_in, open_for
from conjugacy.tables.formulas import (
    Encoder,
    Levels,
    ParsedFormula,
    learned_state,
)
from conjugacy.tables.matrices import Design, Origin
from conjugacy.tables.quoting import quoted
from conjugacy.tables.reading import Data, Habits, Reader

MAX_CELLS = 1_000_000_000  # of a design held whole
_BATCH_CELLS = 1 << 22


def design(
    data: Data,
    formula: str,
    *,
    weights: str | None = None,
    binary: bool = False,
    every_row: bool = False,
) -> Design:
    """The design matrix and the response that a formula makes of a table.

    Rows with a missing value in a column that is used are dropped and counted.

    Args:
        data: A path, a `File`, a pandas or Polars frame, or a dict of columns.
        formula: Such as "y ~ x + log(z)". It is run as code.
        weights: The name of a column of positive weights.
        binary: Whether to code a response of two levels as 1 for the later and 0 for the other.
        every_row: Whether to keep a row that looks like the total or the mean of others.

    Example:
        >>> from conjugacy import tables
        >>> design = tables.design(tables.PENGUINS, "body_mass_g ~ sex")
        >>> design.names, design.X.shape
        (('Intercept', 'sex[T.male]'), (333, 2))
    """
    return designs(data, [formula], weights=weights, binary=binary, every_row=every_row)[0]


def designs(
    data: Data,
    formulas: Sequence[str],
    *,
    weights: str | None = None,
    binary: bool = False,
    every_row: bool = False,
) -> tuple[Design, ...]:
    """One design for each formula, all on the rows that are complete for every formula.

    Formulas with the same responses get them in the order of the first formula.

    Args:
        data: As for `design`.
        formulas: The formulas.
        weights: As for `design`.
        binary: As for `design`.
        every_row: As for `design`.

    Example:
        >>> from conjugacy import tables
        >>> both = tables.designs(tables.PENGUINS, ["body_mass_g ~ 1", "body_mass_g ~ sex"])
        >>> [design.rows for design in both]
        [333, 333]
    """
    builder = _Builder(data, formulas, weights, binary, every_row)
    return builder.whole(builder.reader)


def batches(
    data: Data,
    formula: str,
    *,
    weights: str | None = None,
    binary: bool = False,
    every_row: bool = False,
) -> Iterator[Design]:
    """The rows of `design`, a bounded number at a time. The last batch's origin counts them all.

    A large table is read twice if it has levels or transforms to learn, and held whole if its
    formula has Python that may look across rows.

    Args:
        data: As for `design`.
        formula: As for `design`.
        weights: As for `design`.
        binary: As for `design`.
        every_row: As for `design`.

    Example:
        >>> from conjugacy import tables
        >>> sum(batch.rows for batch in tables.batches(tables.MAUNA_LOA, "co2 ~ year"))
        521
    """
    builder = _Builder(data, [formula], weights, binary, every_row)
    return builder.stream(builder.formulas[0])


def _with_responses_of(first: ParsedFormula, formula: ParsedFormula) -> ParsedFormula:
    """`b + a ~ x` as `a + b ~ x`, if the first formula has them in that order."""
    same = set(map(str, first.left)) == set(map(str, formula.left))
    return replace(formula, left=first.left) if same else formula


class _Builder:
    def __init__(
        self, data: Data, texts: Sequence[str], weights: str | None, binary: bool, every_row: bool
    ) -> None:
        extra = [] if weights is None else [weights]
        source, formulas = open_for(data, texts, extra)
        self.formulas = [_with_responses_of(formulas[0], formula) for formula in formulas]
        expected = habits_in(formulas) | dict.fromkeys(extra, Habits("numbers"))
        self.reader = Reader(source, expected, every_row)
        self.name, self.weights, self.binary = source.name, weights, binary

    def whole(self, frames: Iterable[pd.DataFrame]) -> tuple[Design, ...]:
        frames = list(frames)
        levels = self._levels(frames)
        shared = {name: pd.CategoricalDtype(list(known)) for name, known in levels.items()}
        for part in frames:
            for name, dtype in shared.items():
                part[name] = part[name].cat.set_categories(dtype.categories)
        frame = pd.concat(frames)
        encoders = []
        for formula in self.formulas:
            state = learned_state(formula, frame.__getitem__)
            sample = frame[:1] if self._divisible(formula) else frame
            encoders.append(Encoder.fixed_by(sample, formula, levels, state, self.name))
            cells = len(frame) * len(encoders[-1].right.column_names)
            require_at_most(cells, MAX_CELLS, "cells in the design", "`fit` reads any number.")
        return tuple(self._design(encoder, frame) for encoder in encoders)

    def stream(self, formula: ParsedFormula) -> Iterator[Design]:
        frames: Iterator[pd.DataFrame] = iter(self.reader)
        first = list(islice(frames, 1))
        frames = chain(first, frames)
        texts = first[0].select_dtypes("category").columns
        learning = {name for factor in formula.factors if factor.learns for name in factor.columns}
        if not self._divisible(formula) or learning & set(texts):
            yield from self.whole(frames)
            return
        levels: Levels = {}
        state: dict[str, Any] = {}
        if learning or len(texts):
            levels, state = self._survey(frames, formula, sorted(learning))
            frames = iter(first if self.reader.rows == len(first[0]) else self.reader)
        encoder = Encoder.fixed_by(first[0][:1], formula, levels, state, self.name)
        step = max(_BATCH_CELLS // len(encoder.right.column_names), 1)
        parts = (frame[at : at + step] for frame in frames for at in range(0, len(frame), step))
        # Only the reader's end settles the counts, so each part waits for the next.
        held = next(parts)
        for part in parts:
            yield self._design(encoder, held)
            held = part
            gc.collect(1)  # formulaic leaves each batch's columns in a reference cycle
        yield self._design(encoder, held)

    def _divisible(self, formula: ParsedFormula) -> bool:
        """Whether a few rows, given the levels and what transforms learned, encode as in all."""
        return all(
            factor.by_row
            and not factor.makes_levels
            and (
                factor.levels_of is None
                or self.reader.columns[factor.levels_of].kind in ("text", "levels")
            )
            for factor in formula.factors
        )

    def _survey(
        self, frames: Iterable[pd.DataFrame], formula: ParsedFormula, learning: list[str]
    ) -> tuple[Levels, dict[str, Any]]:
        """A first pass, which parks on disk the columns that transforms learn from."""
        with ExitStack() as stack:
            files = {name: stack.enter_context(tempfile.TemporaryFile()) for name in learning}

            def parked(frame: pd.DataFrame) -> pd.DataFrame:
                for name, file in files.items():
                    file.write(frame[name].to_numpy().tobytes())
                return frame

            def column(name: str) -> pd.Series:
                files[name].seek(0)
                return pd.Series(np.fromfile(files[name]), copy=False)

            levels = self._levels(map(parked, frames))
            state = learned_state(formula, column)
        return levels, state

    def _levels(self, frames: Iterable[pd.DataFrame]) -> Levels:
        """The levels that complete rows hold."""
        seen: dict[str, set[str]] = {}
        for frame in frames:
            for name, cells in frame.select_dtypes("category").items():
                seen.setdefault(str(name), set()).update(cells.unique())
        return {name: self.reader.columns[name].ordered(levels) for name, levels in seen.items()}

    def _notes(self, encoder: Encoder) -> Iterator[str]:
        """What a reader must know about the columns."""
        yield from self.reader.notes
        for name, levels in encoder.levels.items():
            if len(levels) == 1:
                level = next(iter(levels))
                yield f"Column {name!r} has the one level {level!r}, so it explains nothing."
            elif len(levels) == self.reader.rows and name in encoder.formula.predictors:
                yield (
                    f"Column {name!r} has another level in every row. If it names the rows, leave "
                    f"it out, as in 'y ~ . - {quoted(name)}'."
                )

    def _design(self, encoder: Encoder, frame: pd.DataFrame) -> Design:
        responses = encoder.responses
        if encoder.has_levels_on_left and not (self.binary and len(responses) == 2):
            raise InputError(
                f"The response of {encoder.formula.text!r} holds text, not numbers. A logistic "
                "model takes one with two levels; I(column == 'level') makes any level a 1."
            )
        X = encoder.matrix(encoder.right, frame, self.name)
        y = encoder.matrix(encoder.left, frame, self.name)
        origin = Origin(
            self.name,
            encoder.formula.text,
            self.reader.rows,
            self.reader.dropped,
            self.weights,
            self.reader.source.credit,
            tuple(self._notes(encoder)),
        )
        if encoder.has_levels_on_left:
            y, responses = y[:, 1:], responses[1:]
            origin = replace(
                origin, notes=(*origin.notes, f"The response is 1 for {responses[0]}.")
            )
        y = y[:, 0] if y.shape[1] == 1 else y
        names = encoder.names
        weights = None if self.weights is None else self.reader.weights(frame, self.weights)
        habits = {name: column.habits for name, column in self.reader.columns.items()}
        return Design(X, y, weights, names, responses, origin, encoder, frame, habits)
