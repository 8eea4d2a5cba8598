"""The functions of a value whose averages a right step leaves as they are."""

from typing import Any

import numpy as np
from scipy import special

from conjugacy.arrays import Array
from conjugacy.harness.entries.step.conditional import Along

_LEVELS = np.linspace(-3, 3, 13)
_CUTS = np.array([-2.3, -1.5, -0.75, 0, 0.75, 1.5, 2.3])
_FEW = 8  # components, up to which every pair and each one's shape are looked at
_LARGEST_WHITENED = 100
_FEW_STATES = 12
_LEAST_SD = 0.1  # of a discrete component; below it, a change of state is not weighed more


class Features:
    """Bounded, and fixed by a pilot sample before the draws that they test are made."""

    def __init__(self, along: Along, pilot: Any) -> None:
        self._along = along
        x = pilot.reshape(len(pilot), -1).astype(float)
        self.mean, self.sd, size = x.mean(axis=0), x.std(axis=0), x.shape[1]
        every = np.triu_indices(size, 1) if size <= _FEW else None
        self.pairs = every or (np.arange(size - 1), np.arange(1, size))
        self._knots, self._density_knots = _knots(x), _knots(self._logp(pilot))
        self._bulk = np.quantile(x, [0.02, 0.98], axis=0)
        bulk = np.clip(x, *self._bulk)
        self._level = bulk.mean(axis=0), np.where(np.ptp(bulk, axis=0) > 0, bulk.std(axis=0), 1)
        self._whitening = None
        if 1 < size <= _LARGEST_WHITENED and not along.discrete:
            variances, axes = np.linalg.eigh(np.cov(self._standard(x).T))
            kept = variances > 1e-13 * variances[-1]
            self._whitening = axes[:, kept] / np.sqrt(variances[kept]) @ axes[:, kept].T
            self._white_knots = _knots(self._standard(x) @ self._whitening)

    def _standard(self, x: Array) -> Array:
        least = _LEAST_SD if self._along.discrete else 1e-13 * np.abs(self.mean) + 1e-300
        return (x - self.mean) / np.maximum(self.sd, least)

    def _logp(self, values: Any) -> Array:
        if self._along.is_dear:
            return np.zeros((len(values), 1))
        return np.clip(self._along.logp(values), -1e300, 1e300)[:, None]

    def __call__(self, values: Any) -> dict[str, Array]:
        """Families of columns, each with a row for each value."""
        along, (i, j) = self._along, self.pairs
        x = values.reshape(len(values), -1).astype(float)
        z = np.clip(self._standard(x), -6, 6) if along.discrete else _scores(x, self._knots)
        families: dict[str, Any] = {"centre": z, "spread": z * z - 1}
        low, high = along.density.ranges.get(along.name, (0, _FEW_STATES))
        if high - low < _FEW_STATES:
            families["states"] = (x[..., None] == np.arange(low, high + 1)).reshape(
                len(x), -1
            ) * 1.0
        elif x.shape[1] <= _FEW:
            families["shape"] = (z[..., None] < _CUTS).reshape(len(x), -1) * 1.0
        height = _scores(self._logp(values), self._density_knots)
        families["density"] = np.hstack([height, height * height])
        if x.shape[1] == 1:
            return families
        if not along.discrete:  # ranks hide the distance between modes
            families["level"] = (np.clip(x, *self._bulk) - self._level[0]) / self._level[1]
        families["correlation"] = z[:, i] * z[:, j]
        if self._whitening is not None:
            w = _scores(self._standard(x) @ self._whitening, self._white_knots)
            families["joint"] = np.hstack([w, w * w - 1, w[:, i] * w[:, j]])
        overall = [families[name].mean(axis=1) for name in ("centre", "spread", "correlation")]
        return families | {"overall": np.column_stack(overall)}


def _knots(columns: Array) -> Array:
    """Each column's quantiles; NaN for a column that varies by rounding only."""
    knots = np.quantile(columns, special.ndtr(_LEVELS), axis=0).T
    level = knots[:, -1] - knots[:, 0] <= 1e-12 * np.abs(knots).max(axis=1)
    return np.where(level[:, None], np.nan, knots)


def _scores(columns: Array, knots: Array) -> Array:
    """Each column as about a standard normal, cut off at ±3."""
    return np.column_stack(
        [
            np.zeros(len(column)) if np.isnan(own[0]) else np.interp(column, own, _LEVELS)
            for column, own in zip(columns.T, knots, strict=True)
        ]
    )
