"""A Gaussian process along each of its inputs, for drawing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.analytic import GaussianProcess
from conjugacy.analytic.gp import column_groups, typical_row
from conjugacy.arrays import Array
from conjugacy.catalog.regression import with_nugget
from conjugacy.studies.compare.distances import LEVEL

_POINTS = 600
_OVERSHOOT = 0.15  # of the data's range, on each side
_MOST_INPUTS = 6
_MOST_DOTS = 600


@dataclass(frozen=True, eq=False)
class FunctionSlice:
    """The predictive along one input, with the others at their medians."""

    label: str
    x: Array
    mean: Array
    lower: Array
    upper: Array
    dots: Array  # (rows, 2): the data, moved onto the slice by the fitted function


@dataclass(frozen=True, eq=False)
class FunctionStudy:
    """What a report draws of a Gaussian process."""

    posterior: GaussianProcess
    names: Sequence[str]
    enough_digits: bool  # for the exact check
    level: float = LEVEL

    @property
    def checked_nugget_sd(self) -> float:
        """The nugget that the closed form and its twin shared."""
        return with_nugget(self.posterior).nugget_sd

    @cached_property
    def slices(self) -> tuple[FunctionSlice, ...]:
        X = self.posterior.points.X
        varying = [g.start for g in column_groups(X) if len(g) == 1 and np.ptp(X[:, g]) > 0]
        return tuple(map(self._along, varying[:_MOST_INPUTS]))

    def _along(self, column: int) -> FunctionSlice:
        X, y, weights = self.posterior.points
        margin = _OVERSHOOT * np.ptp(X[:, column])
        x = np.linspace(X[:, column].min() - margin, X[:, column].max() + margin, _POINTS)
        shown = np.linspace(0, len(X) - 1, min(len(X), _MOST_DOTS)).astype(int)
        line, moved = (np.tile(typical_row(X), (n, 1)) for n in (len(x), len(shown)))
        line[:, column], moved[:, column] = x, X[shown, column]
        shift = self.posterior.latent(moved).mean() - self.posterior.latent(X[shown]).mean()
        predictive = self.posterior.predictive(line, weights=np.full(len(x), np.median(weights)))
        dots = np.column_stack([moved[:, column], y[shown] + shift])
        lower, upper = predictive.interval(LEVEL)
        return FunctionSlice(self.names[column], x, predictive.mean(), lower, upper, dots)

    def to_dict(self) -> dict[str, Any]:
        return {
            "checked_nugget_sd": self.checked_nugget_sd,
            "converged": self.posterior.converged,
            "on_boundary": self.posterior.on_boundary,
        }
