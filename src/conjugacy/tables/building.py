"""Designs from a table and formulas: whole, or in batches that give the same numbers."""

import gc
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from conjugacy.errors import InputError, require_at_most
from conjugacy.tables import formulas
from conjugacy.tables.aliases import quoted
from conjugacy.tables.columns import Kind
from conjugacy.tables.encoding import Encoder, Levels, learned_state
from conjugacy.tables.formulas import Formula
from conjugacy.tables.header import locate, tidy
from conjugacy.tables.matrices import Design, Origin
from conjugacy.tables.reading import Reader
from conjugacy.tables.sources import open_source

MAX_CELLS = 1_000_000_000  # of a design held whole
_BATCH_CELLS = 1 << 22
_NOTABLE_GAPS = 0.25  # of the rows
_ROW_NAMES = re.compile(r"|Unnamed: \d+|__index_level_\d+__")


def design(data: Any, formula: str, *, weights: str | None = None, binary: bool = False) -> Design:
    """The design of a formula on a path, a `File`, or a pandas or Polars frame.

    Rows with a missing value in a column that is used are dropped and counted. `weights` names a
    column. With `binary`, a response of two levels is 1 for the later level and 0 for the other.
    """
    return designs(data, [formula], weights=weights, binary=binary)[0]


def designs(
    data: Any, formulas: Sequence[str], *, weights: str | None = None, binary: bool = False
) -> tuple[Design, ...]:
    """One design for each formula, all on the rows that are complete for every formula."""
    builder = _Builder(data, formulas, weights, binary)
    return builder.whole(builder.reader)


def batches(
    data: Any, formula: str, *, weights: str | None = None, binary: bool = False
) -> Iterator[Design]:
    """The rows of `design`, a bounded number at a time. The last batch's origin counts them all.

    A large table is read twice if it has levels or transforms to learn, and held whole if its
    formula has Python that may look across rows.
    """
    builder = _Builder(data, [formula], weights, binary)
    return builder.stream(builder.formulas[0])


class _Builder:
    def __init__(self, data: Any, texts: Sequence[str], weights: str | None, binary: bool) -> None:
        extra = [] if weights is None else [weights]
        named = list(dict.fromkeys(chain(*map(formulas.mentioned, texts), extra)))
        source = open_source(data, named)
        spelling = {
            place: name for name, place in locate(source.header, named, source.name).items()
        }
        header = [spelling.get(place, tidy(cell)) for place, cell in enumerate(source.header)]
        others = [name for name in header if name != weights and not _ROW_NAMES.fullmatch(name)]
        self.formulas = [formulas.parse(text, others) for text in texts]
        kinds: dict[str, Kind | None] = {}
        for factor in (factor for formula in self.formulas for factor in formula.factors):
            for name in factor.columns:
                only_marked = factor.levels_of == name and kinds.get(name, "levels") == "levels"
                kinds[name] = "levels" if only_marked else None
        self.reader = Reader(source, kinds | dict.fromkeys(extra, "numbers"))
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

    def stream(self, formula: Formula) -> Iterator[Design]:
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

    def _divisible(self, formula: Formula) -> bool:
        """Whether a few rows, given the levels and what transforms learned, encode as in all."""
        return all(
            factor.by_row
            and not factor.makes_levels
            and (factor.levels_of is None or self._kinds()[factor.levels_of] in ("text", "levels"))
            for factor in formula.factors
        )

    def _survey(
        self, frames: Iterable[pd.DataFrame], formula: Formula, learning: list[str]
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

    def _kinds(self) -> dict[str, Kind | None]:
        return {name: column.kind for name, column in self.reader.columns.items()}

    def _notes(self, encoder: Encoder) -> Iterator[str]:
        """What a reader must know about the columns."""
        rows, gaps = self.reader.rows, self.reader.gaps
        total, worst = rows + self.reader.dropped, max(gaps, key=gaps.__getitem__)
        if gaps[worst] > _NOTABLE_GAPS * total:
            yield f"Column {worst!r} is missing in {gaps[worst]:,} of the {total:,} rows."
        for name, levels in encoder.levels.items():
            if len(levels) == 1:
                level = next(iter(levels))
                yield f"Column {name!r} has the one level {level!r}, so it explains nothing."
            elif len(levels) == rows and name in encoder.formula.predictors:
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
        return Design(X, y, weights, names, responses, origin, encoder, frame, self._kinds())
