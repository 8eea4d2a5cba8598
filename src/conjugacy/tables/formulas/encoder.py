"""A formula with its levels and transforms fixed, so that every row is encoded alike."""

import math
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from formulaic import ModelSpec
from formulaic.errors import DataMismatchWarning
from formulaic.parser.types import Factor
from formulaic.utils.stateful_transforms import stateful_eval

from conjugacy.arrays import Array
from conjugacy.errors import InputError, require_at_most
from conjugacy.tables.formulas.aliases import alias, as_label, as_typed
from conjugacy.tables.formulas.functions import ADDED, CONSTANTS, FUNCTIONS
from conjugacy.tables.formulas.parsing import ParsedFormula
from conjugacy.tables.quoting import listed

MAX_COLUMNS = 10_000
_WHOLE_LEVEL = re.compile(r"(\)\[(?:T\.)?-?\d+)\.0\]")
_IN_PLACE_OF = {  # R's functions
    "relevel": "For another reference level, write C(x, Treatment('level'))",
    "cbind": "For several responses, write 'y1 + y2 ~ x'",
    "offset": "Subtract an offset from the response, as in 'I(y - z) ~ x'",
    "ns": "For a natural spline, write cr(x, df=4, constraints='center')",
    "ifelse": "Write np.where(x > 0, a, b)",
}

type Levels = Mapping[str, Mapping[str, Any]]  # column → level as typed → its value in formulas


@dataclass(frozen=True)
class Encoder:
    """Turns frames of complete rows into X and y."""

    formula: ParsedFormula
    levels: Levels
    left: ModelSpec
    right: ModelSpec

    @classmethod
    def fixed_by(
        cls,
        frame: pd.DataFrame,
        formula: ParsedFormula,
        levels: Levels,
        state: dict[str, Any],
        name: str,
    ) -> "Encoder":
        """Whatever `levels` and `state` leave open is learned from `frame`."""
        counts = {
            f.text: len(levels.get(f.levels_of or as_label(f.text), "1")) for f in formula.factors
        }
        width = sum(
            math.prod(max(counts.get(factor.expr, 1) - 1, 1) for factor in term.factors)
            for term in formula.right
        )
        require_at_most(width, MAX_COLUMNS, "columns in the design", "Use fewer terms or levels.")
        frame = _aliased(leveled(frame, levels, name))
        with _evaluating(formula):
            left, right = (
                ModelSpec(side, na_action="ignore", output="numpy", transform_state=dict(state))
                .get_model_matrix(frame, context=ADDED | CONSTANTS)
                .model_spec
                for side in (formula.left, formula.right)
            )
        encoder = cls(formula, levels, left, right)
        if len(set(encoder.names)) < len(encoder.names):
            raise InputError(f"Two columns of the design share a name. Rename one in {name}.")
        if not right.column_names:
            raise InputError(f"The formula {formula.text!r} gives a design with no columns.")
        return encoder

    def with_every_level(self, terms: list[Any], frame: pd.DataFrame, name: str) -> "Encoder":
        """This encoder on some of its terms, with no level of a factor left out as a reference."""
        state = dict(self.right.transform_state)
        spec = ModelSpec(
            terms, na_action="ignore", output="numpy", transform_state=state, ensure_full_rank=False
        )
        with _evaluating(self.formula):
            matrix = spec.get_model_matrix(_aliased(leveled(frame, self.levels, name)))
        return replace(self, right=matrix.model_spec)

    @property
    def names(self) -> tuple[str, ...]:
        """Of the design's columns. A whole number that is a level needs no ".0"."""
        return tuple(as_label(_WHOLE_LEVEL.sub(r"\1]", name)) for name in self.right.column_names)

    @property
    def responses(self) -> tuple[str, ...]:
        return tuple(map(as_label, self.left.column_names))

    @property
    def has_levels_on_left(self) -> bool:
        return any(kind is Factor.Kind.CATEGORICAL for kind, _ in self.left.encoder_state.values())

    def matrix(self, side: ModelSpec, frame: pd.DataFrame, name: str) -> Array:
        """One side's columns, every number in them finite."""
        frame = _aliased(leveled(frame, self.levels, name))
        with _evaluating(self.formula):
            values = np.asarray(
                side.get_model_matrix(frame, context=ADDED | CONSTANTS).__wrapped__, dtype=float
            )
        if not np.isfinite(values).all():
            row, column = np.argwhere(~np.isfinite(values))[0]
            raise InputError(
                f"{name}, row {frame.index[row]}: {as_label(side.column_names[column])} is "
                f"{values[row, column]}, not a finite number. Correct the row or the term."
            )
        return values


def learned_state(formula: ParsedFormula, column: Callable[[str], pd.Series]) -> dict[str, Any]:
    """What scale(), bs() and the like learn, holding only one factor's columns at a time."""
    state: dict[str, Any] = {}
    for factor in formula.factors:
        if factor.learns:
            names = FUNCTIONS | CONSTANTS | {alias(name): column(name) for name in factor.columns}
            with _evaluating(formula):
                stateful_eval(factor.text, names, None, state, None)
    return state


def leveled(frame: pd.DataFrame, levels: Levels, name: str) -> pd.DataFrame:
    """The frame with these levels, in this order, in each column of text."""
    frame = frame.copy(deep=False)
    for column in frame.columns.intersection(list(levels)):
        cells, known = frame[column], levels[column]
        if not (seen := cells.isin(list(known))).all():
            row = frame.index[np.argmin(seen)]
            raise InputError(
                f"{name}, row {row}, column {column!r}: the level {cells[row]!r} is not in the "
                f"data that was fitted, whose levels are {listed(known)}."
            )
        codes = cells.cat.set_categories(list(known)).cat.codes
        frame[column] = pd.Categorical.from_codes(codes, list(known.values()))
    return frame


def _aliased(frame: pd.DataFrame) -> pd.DataFrame:
    """Each column under its alias, and under its own name unless that hides a function."""
    columns = {str(name): cells for name, cells in frame.items()}
    own = {name: cells for name, cells in columns.items() if name not in FUNCTIONS}
    aliased = own | {alias(name): cells for name, cells in columns.items()}
    return pd.DataFrame(aliased, index=frame.index, copy=False)


@contextmanager
def _evaluating(formula: ParsedFormula) -> Iterator[None]:
    """A formula is the user's code, so whatever it raises is bad input."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("error", DataMismatchWarning)
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:
            if isinstance(error.__cause__, MemoryError):  # which formulaic has wrapped
                raise error.__cause__ from None
            cause = as_typed(str(error.__cause__ or error)).split(". They are being")[0].rstrip(".")
            if "ategor" in cause and not isinstance(error, DataMismatchWarning):
                cause += ". A column of text cannot be used in arithmetic"
            elif isinstance(error.__cause__, NameError):
                other = "NumPy's functions are written as in np.arctan(x)"
                cause += f". {_IN_PLACE_OF.get(str(error.__cause__.name), other)}"
            raise InputError(f"Cannot evaluate the formula {formula.text!r}: {cause}.") from error
