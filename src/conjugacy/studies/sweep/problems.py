"""Lopsided problems for a model: other values for its `pm.Data`, of the same kinds as its own.

Mistakes hide at special values, such as a noise of 1, a prior mean of 0 or a centred column.
"""

import warnings
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from pytensor.graph import ancestors

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.harness import require_known
from conjugacy.harness.density import LOCK, take
from conjugacy.harness.density.pymc import PyMCDensity
from conjugacy.harness.exact import with_tolerance

_ATTEMPTS = 30
_LARGEST = 1e12  # a vague prior can simulate data that no float has the digits for
_COARSEST = 1e-5  # a density with more rounding than this makes a poor test of anything


class Problems:
    """Makes problems for `model`, leaving the `pm.Data` in `fixed` as they are."""

    def __init__(self, model: Any, fixed: Collection[str] = ()) -> None:
        self.model, self.own = model, PyMCDensity(model)
        self.inputs = self.own.inputs
        for name in fixed:
            require_known(name, self.inputs, "fixed= names", "pm.Data")
        self.holders = {rv.name: self._holder(rv) for rv in model.observed_RVs}
        self.rows = max((len(y) for y in self.own.observed.values() if np.ndim(y)), default=0)
        self.varied = [n for n in self.inputs if n not in fixed and n not in self.holders.values()]

    def _holder(self, rv: Any) -> str:
        """The `pm.Data` that holds an observed variable's values."""
        above = set(ancestors([self.model.rvs_to_values[rv]]))
        names = [v.name for v in self.model.data_vars if v in above]
        if len(names) != 1 or not np.array_equal(self.inputs[names[0]], self.own.observed[rv.name]):
            raise InputError(
                f"To try other data, the values of '{rv.name}' must be a pm.Data as they stand, "
                f"as in observed=pm.Data('{rv.name}_data', values)."
            )
        return str(names[0])

    def make(self, rows: int, decades: float, rng: np.random.Generator) -> dict[str, Any]:
        """A problem whose scales spread over ±`decades`, with data simulated from the model."""
        reason = "its simulated data have no finite density"
        for attempt in range(_ATTEMPTS):
            # What is positive may have to stay under 1, or whole, so later attempts keep to that.
            cautious = attempt >= _ATTEMPTS // 3
            data = {name: self._like(name, rows, decades, cautious, rng) for name in self.varied}
            try:
                with LOCK, warnings.catch_warnings(action="ignore"):
                    if found := self._with_observations(data, rows, rng):
                        return found
            except (ValueError, IndexError, AssertionError, TypeError) as error:
                reason = str(error).splitlines()[0]
        raise InputError(
            f"Cannot make a problem with {rows} rows for this model ({reason}). Write no row count "
            "into the model, hold some pm.Data still with fixed=, or make problems with generate=."
        )

    def _with_observations(
        self, data: dict[str, Any], rows: int, rng: np.random.Generator
    ) -> dict[str, Any] | None:
        for name, holder in self.holders.items():
            y = self.own.observed[name]
            data[holder] = np.resize(y, (rows, *y.shape[1:])) if self._by_row(holder) else y
        density = PyMCDensity(self.model, data)
        truth = take(density.scattered(1, rng), slice(1))
        for name, holder in self.holders.items():
            likelihood, shape = density.likelihood(name), np.shape(data[holder])
            y = likelihood.simulate(truth, shape[: len(shape) - likelihood.event_ndim], rng)[0]
            if not np.abs(y).max() < _LARGEST:
                return None
            dtype = self.inputs[holder].dtype  # data typed as whole numbers must stay so
            data[holder] = (y if dtype.kind == "f" else np.round(y)).astype(dtype)
            if not np.all(np.abs(data[holder] - y) <= 0.5):
                return None
        whole = PyMCDensity(self.model, data)
        logp, tolerance = with_tolerance(whole, truth)
        return dict(whole.inputs) if np.isfinite(logp[0]) and tolerance[0] < _COARSEST else None

    def _by_row(self, name: str) -> bool:
        return np.shape(self.inputs[name])[:1] == (self.rows,)

    def _like(
        self, name: str, rows: int, decades: float, cautious: bool, rng: np.random.Generator
    ) -> Any:
        value = self.inputs[name]
        by_row, whole = self._by_row(name), value.dtype.kind != "f"
        if by_row:
            picked = value[rng.integers(len(value), size=rows)]
            return picked if whole else _columns(value, picked, decades, cautious, rng)
        if whole or (cautious and np.all((value > 1) & (value == np.round(value)))):
            last = cautious and rng.random() < 0.3
            return value if last else rng.integers(1, 4 * np.abs(value).astype(int) + 2)
        return _hyperparameter(value, decades, cautious, rng)


def _hyperparameter(value: Array, decades: float, cautious: bool, rng: np.random.Generator) -> Any:
    unit = 10 ** rng.uniform(-decades, decades)
    if value.ndim == 2 and _is_covariance(value):
        root = rng.normal(size=(len(value), len(value) + 2)) * rng.uniform(0.3, 3, (len(value), 1))
        return unit * np.abs(value).max() * root @ root.T / len(value)
    if value.ndim and (value > 0).all() and np.allclose(value.sum(axis=-1), 1):
        return rng.dirichlet(np.full(value.shape[-1], 2.0), value.shape[:-1])
    if not (value > 0).all():
        return _rounded((np.abs(value).max() or 1) * unit * rng.normal(0.5, 1, value.shape))
    if cautious and (value < 1).all():
        return _rounded(rng.uniform(0.05, 0.95, value.shape))
    factor = rng.uniform(1.1, 2) if cautious else unit
    return _rounded(value * factor * rng.uniform(0.7, 1.4, value.shape))


def _columns(
    value: Array, picked: Array, decades: float, cautious: bool, rng: np.random.Generator
) -> Array:
    """Each column keeps its kind: an intercept, whole numbers, positive, or any number."""
    unit = 10 ** rng.uniform(-decades, decades, picked.shape[1:])
    intercept = (value.ndim > 1) & (value == 1).all(axis=0)
    counts = (value == np.round(value)).all(axis=0) & (
        cautious | np.isin(value, (0, 1)).all(axis=0)
    )
    kept = intercept | (counts & (cautious | (np.ptp(value, axis=0) > 0)))
    positive = picked * rng.uniform(0.3, 1, picked.shape) * (1 if cautious else 2 * unit)
    level = np.abs(value).max(axis=0)
    free = np.where(level > 0, level, 1) * unit * rng.normal(1, 1, picked.shape)
    return np.where(kept, picked, _rounded(np.where((value > 0).all(axis=0), positive, free)))


def _is_covariance(matrix: Array) -> bool:
    square = matrix.shape[0] == matrix.shape[1] and np.allclose(matrix, matrix.T)
    return square and bool(np.linalg.eigvalsh(matrix).min() > 0)


def _rounded(values: Any) -> Array:
    """Three digits, so that a failing problem can be copied out by hand."""
    return np.char.mod("%.3g", values).astype(float)


def described(data: Mapping[str, Any]) -> list[str]:
    with np.printoptions(precision=8, threshold=30, linewidth=10**6):
        return [" ".join(f"{name} = {np.asarray(v)}".split()) for name, v in data.items()]
