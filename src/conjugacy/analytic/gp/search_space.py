"""Where to look for hyperparameters. Every scale comes from the data, so units do not matter."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from conjugacy.analytic.gp.algebra import Basic, CovarianceFunction, Key, Product, Sum
from conjugacy.analytic.gp.conditioning import NOISE, Points, Settings, mean_at
from conjugacy.analytic.gp.factors import column_groups
from conjugacy.analytic.gp.kernels import Periodic
from conjugacy.arrays import Array
from conjugacy.errors import InputError

_REACH = np.log(1e5)  # the search covers this factor either way from a hyperparameter's scale
_FREQUENCIES = 4000
_PEAKS = 3


@dataclass(frozen=True)
class Axis:
    """One number to tune, on a log scale."""

    key: Key
    column: int | None  # of X, if the hyperparameter has one value for each of several
    typical: float
    guesses: Array  # values worth starting from
    unit: float = 1.0  # the step in its logarithm that the optimiser takes for one
    width: int = 1  # the columns from `column` on that share it, as a factor's levels do


class Space:
    """The free hyperparameters as one vector of logarithms."""

    def __init__(self, given: Settings, points: Points, tune_all: bool) -> None:
        self.given, self.points = given, points
        self._free = [key for key, value in given.values().items() if tune_all or value is None]
        self._residuals = points.y - (
            points.y.mean() if isinstance(given.mean, str) else mean_at(given.mean, points.X)
        )
        self._spread = float(np.sqrt(np.mean(self._residuals**2)))
        if self._spread <= 8 * np.spacing(np.abs(points.y).max()):
            raise InputError(
                "y does not vary about the mean function, so there is nothing to tune on. "
                "Give more rows, or every hyperparameter."
            )
        self._sds = self._typical_sds()
        self.axes = [axis for key in self._free for axis in self._axes(key)]
        self.units = np.array([axis.unit for axis in self.axes])
        self.typical = np.log([axis.typical for axis in self.axes])
        self.start = np.log([self._given_or_typical(axis) for axis in self.axes])
        self.lower = np.minimum(self.typical - _REACH, self.start)
        self.upper = np.maximum(self.typical + _REACH, self.start)

    def settings(self, position: Array) -> Settings:
        """The process at a position in the space."""
        values: dict[Key, Any] = {}
        for axis, value in zip(self.axes, np.exp(position).tolist(), strict=True):
            several = (*values.get(axis.key, ()), *[value] * axis.width)
            values[axis.key] = value if axis.column is None else several
        return self.given.assign(values)

    def gradient(self, slopes: dict[Key, Any]) -> Array:
        """The slopes along each axis. A value shared by several columns gets their sum."""
        found = []
        for key in self._free:
            widths = [axis.width for axis in self.axes if axis.key == key]
            found.append(np.add.reduceat(np.atleast_1d(slopes[key]), np.cumsum([0, *widths[:-1]])))
        return np.hstack(found)

    def guess(self, rng: np.random.Generator, reach: float) -> Array:
        """A position to start from. `reach`, from 0 to 1, takes one length from short to long.

        The columns of one hyperparameter move together.
        """
        shares = {key: rng.random() for key in self._free}
        shares |= dict.fromkeys([key for key in self._free if key[1] == "length"][-1:], reach)
        values = [axis.guesses[int(shares[axis.key] * len(axis.guesses))] for axis in self.axes]
        return np.clip(np.log(values), self.lower, self.upper)

    def _given_or_typical(self, axis: Axis) -> float:
        value = self.given.values()[axis.key]
        if isinstance(value, tuple):
            return value[[a.column for a in self.axes if a.key == axis.key].index(axis.column)]
        return value or axis.typical

    def _axes(self, key: Key) -> list[Axis]:
        if key == NOISE:
            scale = self._spread * float(np.sqrt(self.points.weights.mean()))
            return [Axis(key, None, scale / 3, scale * np.geomspace(0.01, 0.7, 12))]
        if key[1] == "sd":
            return [Axis(key, None, self._sds[key], self._sds[key] * np.geomspace(0.03, 2, 12))]
        basic, value = self.given.kernel.basics()[key[0]], self.given.values()[key]
        columns = basic.select(np.arange(self.points.X.shape[1], dtype=float)).astype(int).tolist()
        if value is not None:
            basic.per_column(key[1], len(columns))
        if len(columns) == 1 or isinstance(value, float):
            return [self._along(key, basic, None, self.points.X[:, columns])]
        # A factor's levels share a length that is left out, so that no level is special.
        X = self.points.X[:, columns]
        groups = (
            column_groups(X) if value is None else [range(j, j + 1) for j in range(len(columns))]
        )
        return [
            replace(self._along(key, basic, columns[group.start], X[:, group]), width=len(group))
            for group in groups
        ]

    def _along(self, key: Key, basic: Basic, column: int | None, X: Array) -> Axis:
        """The axis of a length or a period."""
        span = float(np.ptp(X, axis=0).max()) or 1.0
        if key[1] == "period":
            given = np.max(self.given.values()[key] or 0.0)
            periods = np.array([given]) if given else _periods(X[:, 0], self._residuals)
            # The phase over the whole span is what the evidence feels.
            return Axis(key, column, periods[0], periods, unit=min(1.0, periods[0] / span))
        if isinstance(basic, Periodic):
            return Axis(key, column, 1.0, np.geomspace(0.4, 3, 12))
        dimensions = basic.select(self.points.X).shape[1]
        spacing = span / len(X) ** (1 / dimensions) / 3
        return Axis(key, column, span / 4, np.geomspace(spacing, 3 * span, 24))

    def _typical_sds(self) -> dict[Key, float]:
        """For each sd, a value at which its term of the kernel varies as much as y."""
        kernel = self.given.kernel
        plain = kernel.assign({key: 1.0 for key, v in kernel.values().items() if v is None})
        places = iter(range(len(kernel.basics())))
        return dict(self._share(kernel, plain, self._spread, places))

    def _share(
        self, given: CovarianceFunction, plain: Any, target: float, places: Any
    ) -> list[Any]:
        if isinstance(given, Sum):
            left = right = target
        elif isinstance(given, Product):
            # One factor brings the product to size, and the other keeps the size that it has.
            left, right = self._size(plain.left), self._size(plain.right)
            if any(basic.sd is None for basic in given.right.basics()):
                right = target / left
            else:
                left = target / right
        else:
            return [((next(places), "sd"), target * plain.sd / self._size(plain))]
        return self._share(given.left, plain.left, left, places) + self._share(
            given.right, plain.right, right, places
        )

    def _size(self, kernel: CovarianceFunction) -> float:
        return float(np.sqrt(kernel.diagonal(self.points.X).mean())) or 1.0


def _periods(x: Array, y: Array) -> Array:
    """The periods at which y, less a quadratic trend, has most power, and the strongest's double.

    The power at frequency f is |Σ r exp(2πi f x)|, for residuals r.
    """
    span = np.ptp(x)
    if span == 0 or len(x) < 6:
        return np.array([span or 1.0])
    u = (x - x.min()) / span
    powers = np.vander(u, 3)
    r = y - powers @ np.linalg.lstsq(powers, y)[0]
    highest = min(max(len(np.unique(x)) / 2, 2), _FREQUENCIES / 4)
    cycles = np.arange(1, highest, 0.25)
    power = np.array([abs(np.sum(r * np.exp(2j * np.pi * f * u))) for f in cycles])
    padded = np.pad(power, 1)
    peaks = np.flatnonzero((power >= padded[:-2]) & (power >= padded[2:]))
    periods = span / cycles[peaks[np.argsort(-power[peaks])[:_PEAKS]]]
    return np.concatenate([periods[:1], periods, 2 * periods[:1]])
