"""Coefficients and predictions of any regression's posterior, as plain numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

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
        optional = {"reason": self.reason, "l1_map": self.l1_map}
        entry = {"mean": self.mean, "sd": self.sd, "lower": self.lower, "upper": self.upper}
        return plain(entry | {key: value for key, value in optional.items() if value is not None})


@dataclass(frozen=True, eq=False)
class Predictions:
    """Columns of numbers by name, each (rows,) or (rows, responses)."""

    columns: dict[str, Array]
    reason: str | None = None  # why a mean or an sd does not exist


def coefficients(
    posterior: Any, names: Sequence[str], responses: Sequence[str] = (), level: float = 0.95
) -> tuple[Coefficient, ...]:
    """In the design's order. With several responses they are named as in "y1 ~ x"."""
    if hasattr(posterior, "kernel"):  # a Gaussian process has none
        return ()
    mean, sd = posterior.mean, posterior.sd
    if hasattr(posterior, "interval"):
        lower, upper = posterior.interval(level)
    else:
        reach = NormalDist().inv_cdf((1 + level) / 2) * sd
        lower, upper = mean - reach, mean + reach
    if np.ndim(mean) == 2:
        responses = responses or [f"y{index}" for index in range(mean.shape[1])]
        names = [f"{response} ~ {name}" for response in responses for name in names]
    columns = [np.transpose(values).ravel().tolist() for values in (mean, sd, lower, upper)]
    lasso = posterior.l1_map.tolist() if hasattr(posterior, "l1_map") else [None] * len(names)
    reason = _reason(posterior)
    return tuple(
        Coefficient(name, plain(m), plain(s), low, high, reason, l1)
        for name, m, s, low, high, l1 in zip(names, *columns, lasso, strict=True)
    )


def predictions(
    posterior: Any, X: Array, level: float = 0.95, weights: Array | None = None
) -> Predictions:
    """The predictive of a new observation at each row."""
    weighted = {} if weights is None else {"weights": weights}
    if hasattr(posterior, "predictive_parts"):
        parts = posterior.predictive_parts(X, **weighted)
        lower, upper = parts.interval(level)
        columns = {"mean": parts.mean, "sd": parts.sd, "lower": lower, "upper": upper}
        columns["noise_sd"] = np.sqrt(parts.noise_variance)
        columns["parameter_sd"] = np.sqrt(parts.parameter_variance)
        return Predictions(columns, _reason(posterior))
    predictive = posterior.predictive(X, **weighted)
    columns = {"mean": predictive.mean(), "sd": predictive.std()}
    if hasattr(predictive, "pdf"):  # an interval says nothing about a yes or a no
        columns["lower"], columns["upper"] = predictive.interval(level)
    return Predictions(columns)


def conflicts(posterior: Any, names: Sequence[str]) -> tuple[str, ...]:
    """How the data contradict the prior, or that of the Gaussian model that stands in for it."""
    posterior = getattr(posterior, "gaussian", posterior)
    conflict = posterior.conflict(names) if hasattr(posterior, "conflict") else None
    return (conflict.message,) if conflict else ()


def _reason(posterior: Any) -> str | None:
    return next(iter(getattr(posterior, "missing_moments", {}).values()), None)
