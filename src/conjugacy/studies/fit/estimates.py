"""Coefficients and predictions of any regression's posterior, as plain numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.analytic import Regression
from conjugacy.arrays import Array
from conjugacy.records import plain


@dataclass(frozen=True)
class Coefficient:
    """A moment that does not exist is None, and `reason` says why."""

    name: str
    mean: float | None
    sd: float | None
    lower: float
    upper: float
    reason: str | None = None
    l1_map: float | None = None

    def to_dict(self) -> dict[str, Any]:
        mode = {} if self.l1_map is None else {"l1_map": self.l1_map}
        entry = {"mean": self.mean, "sd": self.sd, "lower": self.lower, "upper": self.upper}
        return plain(mode | entry | ({"reason": self.reason} if self.reason else {}))


@dataclass(frozen=True, eq=False)
class Predictions:
    """Columns of numbers by name, each (rows,) or (rows, responses)."""

    columns: dict[str, Array]
    reason: str | None = None  # why a mean or an sd does not exist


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
