"""Coefficients and predictions of any regression's posterior, as plain numbers."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugacy.analytic import Regression
from conjugacy.arrays import Array
from conjugacy.records import plain

if TYPE_CHECKING:
    import pandas as pd

    from conjugacy.tables import Data, NewRows


@dataclass(frozen=True)
class Coefficient:
    """A moment that does not exist is None, and `reason` says why."""

    name: str
    mean: float | None
    sd: float | None
    lower: float
    upper: float
    positive: float  # its probability of being above 0
    reason: str | None = None
    l1_map: float | None = None

    def to_dict(self) -> dict[str, Any]:
        mode = {} if self.l1_map is None else {"l1_map": self.l1_map}
        entry = {"mean": self.mean, "sd": self.sd, "lower": self.lower, "upper": self.upper}
        entry["positive"] = self.positive
        return plain(mode | entry | ({"reason": self.reason} if self.reason else {}))


@dataclass(frozen=True, eq=False)
class Predictions:
    """Columns of numbers by name, each (rows,) or (rows, responses)."""

    columns: dict[str, Array]
    reason: str | None = None  # why a mean or an sd does not exist

    def entries(self, new: "NewRows", responses: Sequence[str]) -> Iterator[dict[str, Any]]:
        """One for each new row and response."""
        columns = {key: np.ravel(values) for key, values in self.columns.items()}
        for index, row in enumerate(np.repeat(new.numbers, len(responses)).tolist()):
            entry = {"row": row, "response": responses[index % len(responses)]}
            entry |= {key: float(values[index]) for key, values in columns.items()}
            yield entry | ({"reason": self.reason} if self.reason else {})

    def rows(self, new: "NewRows", responses: Sequence[str]) -> Iterator[list[Any]]:
        """A header and its rows: each entry beside all the cells of its row."""
        cells = new.cells()
        for index, entry in enumerate(self.entries(new, responses)):
            if index == 0:
                yield ["row", *(_apart(name, entry) for name in cells), *list(entry)[1:]]
            row, *values = entry.values()
            yield [row, *(column[index // len(responses)] for column in cells.values()), *values]

    def frame(self, new: "NewRows", responses: Sequence[str], data: "Data") -> "pd.DataFrame":
        """`rows` as a frame. It has the index of `data`, or else the numbers of the rows."""
        import pandas as pd

        header, *rows = self.rows(new, responses)
        frame = pd.DataFrame(rows, columns=header).set_index("row")
        if isinstance(data, pd.DataFrame):
            frame.index = data.index[frame.index - 1]
        return frame


def notes_on(new: "NewRows | None") -> tuple[str, ...]:
    """How the rows to predict at were read."""
    return tuple(f"In {new.origin.source}: {note}" for note in new.origin.notes) if new else ()


def _apart(name: str, taken: Container[str]) -> str:
    return f"{name} (input)" if name in taken else name


def coefficients(
    posterior: Regression, names: Sequence[str], responses: Sequence[str] = (), level: float = 0.95
) -> tuple[Coefficient, ...]:
    """In the design's order. With several responses they are named as in "y1 ~ x"."""
    if not (columns := posterior.estimates(level)):
        return ()
    if posterior.several_responses:
        responses = responses or [f"y{index}" for index in range(columns["mean"].shape[1])]
        names = [f"{response} ~ {name}" for response in responses for name in names]
    listed = {key: plain(np.transpose(values).ravel()) for key, values in columns.items()}
    reason = _reason(posterior)
    return tuple(
        Coefficient(name, **{key: listed[key][place] for key in listed}, reason=reason)
        for place, name in enumerate(names)
    )


def predictions(
    posterior: Regression, X: Array, level: float = 0.95, weights: Array | None = None
) -> Predictions:
    """The predictive of a new observation at each row."""
    return Predictions(posterior.predictions(X, level, weights=weights), _reason(posterior))


def _reason(posterior: Regression) -> str | None:
    return next(iter(posterior.missing_moments.values()), None)
