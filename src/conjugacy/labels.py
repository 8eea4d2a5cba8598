"""Labelled input: data frames, Series and dicts.

Columns are matched by label, never by position. Rows are paired by position, so rows whose labels
disagree are refused. An array has no labels, and neither has pandas' own numbering 0, 1, 2, ….
"""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.errors import InputError

type Labels = tuple[str, ...]

_LISTED = 8


def listed(labels: Sequence[str]) -> str:
    """The first few labels, for a message."""
    return ", ".join(map(repr, labels[:_LISTED])) + ", …" * (len(labels) > _LISTED)


def column_labels(table: Any) -> Labels:
    """The columns of a pandas or Polars frame."""
    return tuple(map(str, getattr(table, "columns", ())))


def entry_labels(values: Any) -> Labels:
    """The keys of a dict, or the index of a Series or frame unless it is only a numbering."""
    if isinstance(values, Mapping):
        return tuple(map(str, values))
    labels = () if (index := _index(values)) is None else tuple(map(str, index))
    return () if is_numbering(labels) else labels


def is_numbering(labels: Labels) -> bool:
    """Whether there are no labels, or only the numbers that pandas gives in their place."""
    return all(label == str(place) for place, label in enumerate(labels))


def _index(values: Any) -> Any:
    pandas = sys.modules.get("pandas")  # slow to import, and loaded already if these are its own
    return values.index if pandas and isinstance(values, pandas.Series | pandas.DataFrame) else None


def require_same_rows(**by_row: Any) -> None:
    """Refuse Series and frames of equal length whose indexes differ.

    They are not aligned for the user: after a shuffle and a `reset_index`, the labels would match
    while the rows do not.
    """
    indexes = [(name, i) for name, values in by_row.items() if (i := _index(values)) is not None]
    for name, index in indexes[1:]:
        first, wanted = indexes[0]
        if len(index) == len(wanted) and not index.equals(wanted):
            raise InputError(
                f"{name} and {first} have different indexes, so their rows may not belong "
                f"together. To match them by label, pass {name}.loc[{first}.index]; to pair them "
                f"by position, pass {name}.to_numpy()."
            )


def _side_by_side(columns: dict[str, Any], what: str) -> Any:
    """Columns, or single numbers, as a table. It keeps the index of any Series among them."""
    require_same_rows(**columns)
    try:
        table = np.column_stack(np.broadcast_arrays(*columns.values()))
    except ValueError:
        raise InputError(f"The columns of {what} must all have the same length.") from None
    indexes = [index for index in map(_index, columns.values()) if index is not None]
    return sys.modules["pandas"].DataFrame(table, indexes[0], list(columns)) if indexes else table


def places_of(wanted: Labels, given: Labels) -> list[int] | None:
    """Where each wanted label is among those given; None unless each is there exactly once."""
    if wanted == given:
        return list(range(len(given)))
    counts, places = Counter(given), {label: place for place, label in enumerate(given)}
    if len(set(wanted)) < len(wanted) or any(counts[label] != 1 for label in wanted):
        return None
    return [places[label] for label in wanted]


def columns_named(name: str, names: Sequence[str]) -> list[int]:
    """The column of that name, give or take spaces; or else those of a factor, such as g[a]."""
    if name in names:
        return [place for place, label in enumerate(names) if label == name]
    name, *bare = ("".join(label.split()) for label in (name, *names))
    return [place for place, label in enumerate(bare) if label == name] or [
        place
        for place, label in enumerate(bare)
        if label.startswith(f"{name}[") and label.endswith("]") and "]:" not in label
    ]


@dataclass(frozen=True)
class ColumnLabels:
    """The columns that a model knows, by which it puts those of later input in order."""

    names: Labels = ()
    in_frame: Labels = ()  # what the first frame called them, where `names=` renamed them

    @classmethod
    def of(
        cls, table: Any, names: Sequence[str] | None = None, *, one_row: bool = False
    ) -> "ColumnLabels":
        """A table's labels. `names` choose among a frame's columns, or else rename them all."""
        own = column_labels(table)
        if not own and (one_row or isinstance(table, Mapping)):
            own = entry_labels(table)
        if names is None or not len(names):
            return cls(own)
        given = tuple(map(str, names))
        if not own or places_of(given, own) is not None:
            return cls(given)
        if len(given) != len(own):
            raise InputError(f"names needs one per column ({len(own)}), got {len(given)}.")
        for name, label in zip(given, own, strict=True):
            if name != label and name in own:
                raise InputError(
                    f"names calls the column {label!r} {name!r}, which is the label of another. "
                    "Put the names in the frame's order."
                )
        return cls(given, own)

    def ordered(self, table: Any, what: str) -> Any:
        """The table with the known columns in the known order. A Series or dict may be one row."""
        if not self.names:
            return table
        if given := column_labels(table):
            places = self._places(given, what)
            if places is None or places == list(range(len(given))):
                return table
            columns = list(table.columns)
            return table[[columns[place] for place in places]]
        is_mapping, index = isinstance(table, Mapping), _index(table)
        if not is_mapping and (
            index is None or (len(self.names) == 1 and self.names[0] not in index)
        ):
            return table
        values = list(table.values() if is_mapping else table)
        if (places := self._places(tuple(map(str, table.keys())), what)) is None:
            return table
        return _side_by_side(dict(zip(self.names, (values[p] for p in places), strict=True)), what)

    def joined(
        self, table: Any, what: str, names: Sequence[str] | None = None, *, one_row: bool = False
    ) -> tuple["ColumnLabels", Any]:
        """The labels once this table has been seen too, and the table in their order."""
        if self.names and (names is None or not len(names)):
            return self, self.ordered(table, what)
        own = ColumnLabels.of(table, names, one_row=one_row)
        table = own.ordered(table, what)
        if not self.names:
            return own, table
        if (places := self._places(own.names, what)) in (None, list(range(len(own.names)))):
            return self, table
        if np.shape(table)[-1:] != (len(own.names),):
            raise InputError(f"names needs one per column of {what}, got {len(own.names)}.")
        if column_labels(table):
            return self, table[[list(table.columns)[place] for place in places]]
        return self, np.asarray(table)[..., places]

    def _places(self, given: Labels, what: str) -> list[int] | None:
        """None where one side is only numbered, so that positions are all there is to go by."""
        for known in filter(None, (self.names, self.in_frame)):
            if (places := places_of(known, given)) is not None:
                return places
        if is_numbering(given) or is_numbering(self.names):
            return None
        missing = [name for name in self.names if name not in given]
        fault = f"has no column {listed(missing)}" if missing else "repeats a column's label"
        raise InputError(
            f"{what} {fault}: it has {listed(given)}, and the model's columns are "
            f"{listed(self.names)}. Rename them, or pass an array in the model's order."
        )
