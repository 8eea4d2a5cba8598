"""A prior's numbers for each column, which may be given by name."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import EllipsisType

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.validation import float_array
from conjugacy.arrays import Array
from conjugacy.errors import InputError, keyword
from conjugacy.labels import (
    Labels,
    column_labels,
    columns_named,
    entry_labels,
    is_numbering,
    listed,
    places_of,
)

# A number, a list in the columns' order, a Series, a frame, or a dict whose key `...` is the rest.
type ForColumns = ArrayLike | Mapping[str | EllipsisType, ArrayLike]


@dataclass(frozen=True, eq=False)
class ByName:
    """Numbers as they were given, to be put in order once the columns are known."""

    what: str  # the keyword, for messages
    values: Array
    names: Labels  # of the first axis
    across: Labels  # of the second axis
    rest: float | None  # for a column that is not named; None if each must be

    @classmethod
    def of(cls, given: ForColumns, what: str, rest: float | None = None) -> "ByName":
        if isinstance(given, Mapping):
            if ... in given:
                rest = float(float_array(given[...], what, ndim=0))
            named = {str(name): value for name, value in given.items() if name is not ...}
            if not named and rest is None:
                raise InputError(f"{keyword(what)} names no column.")
            values = float_array(list(named.values()) or rest, what)  # type: ignore[arg-type]
            return cls(what, values, tuple(named), (), rest)
        across = () if is_numbering(column_labels(given)) else column_labels(given)
        return cls(what, float_array(given, what).copy(), entry_labels(given), across, rest)

    @property
    def is_named(self) -> bool:
        return bool(self.names or self.across)

    def ordered(self, names: Labels, across: Labels = ()) -> Array:
        """One entry for each of `names`, and on a second axis one for each of `across`."""
        values = self.values
        if self.across and across:
            values = values[:, self._every(across, self.across)]
        if not self.names:
            return values
        if not names:
            raise InputError(
                f"{keyword(self.what)} is given by name, but the columns have no names. Pass a "
                "data frame or names=, or give its numbers as a list in the columns' order."
            )
        if len(set(self.names)) < len(self.names):
            raise InputError(f"{keyword(self.what)} names a column twice.")
        found = np.full((len(names), *values.shape[1:]), np.nan if self.rest is None else self.rest)
        unnamed = set(range(len(names)))
        # A factor's name goes first, so that one of its columns may then have its own value.
        matches = [(self._columns(name, names), row) for row, name in enumerate(self.names)]
        for columns, row in sorted(matches, key=lambda match: -len(match[0])):
            found[columns] = values[row]
            unnamed -= set(columns)
        if unnamed and self.rest is None:
            raise InputError(
                f"{keyword(self.what)} has no value for "
                f"{listed([names[place] for place in sorted(unnamed)])}. Name every column, or add "
                f"{keyword('a value under the key ...')} for the rest."
            )
        return found

    def square(self, names: Labels) -> Array:
        """A spread, which may be a matrix. Labels on one axis of a frame count for both."""
        if self.values.ndim < 2 or not self.is_named or len(self.values) != self.values.shape[1]:
            return self.ordered(names)
        rows, columns = self.names or self.across, self.across or self.names
        return self.values[np.ix_(self._every(names, rows), self._every(names, columns))]

    def _columns(self, name: str, names: Labels) -> list[int]:
        if not (columns := columns_named(name, names)):
            raise InputError(
                f"{keyword(self.what)} names {name!r}, which is not among {listed(names)}."
            )
        return columns

    def _every(self, wanted: Labels, given: Labels) -> list[int]:
        places = places_of(wanted, given)
        if places is None or len(wanted) != len(given):
            columns = f"are {listed(wanted)}" if wanted else "have no names"
            raise InputError(
                f"{keyword(self.what)} is labelled {listed(given)}, but the columns {columns}."
            )
        return places
