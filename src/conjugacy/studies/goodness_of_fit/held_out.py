"""Whether a regression fits its data, from each row's exact leave-one-out predictive.

A verdict says only that the posterior follows from the model. If the model is right too, each row's
PIT value, P(y* ≤ yᵢ | the other rows), is uniform.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from conjugacy.arrays import Array
from conjugacy.studies.goodness_of_fit.rows import (
    MOST_RESPONSES,
    ROWS_DRAWN,
    FittedRows,
    joined,
    largest,
)

if TYPE_CHECKING:
    from conjugacy.analytic import Regression

BAND_LEVEL = 0.95
_MOST_SURPRISING = 5
_OUTLIER = 0.01  # the chance that a right model has any row called an outlier
_PATTERN = 0.005  # and that its residuals are called curved, or uneven
_BINS = 6
_GRID = np.arange(1, 40) / 40
_SIMULATIONS = 200
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Surprise:
    """One row beside its prediction from all the others."""

    row: str
    observed: float
    predicted: float
    distance: float  # (observed − predicted) / the predictive's scale
    probability: float  # of a value at least that far out, on either side
    outlier: bool  # whether that is too small for chance, even among so many rows


@dataclass(frozen=True, eq=False)
class GoodnessOfFit:
    """One response against the model. The arrays describe at most `ROWS_DRAWN` random rows."""

    response: str
    fitted: Array
    residuals: Array  # times the square root of each row's weight
    pit: Array
    grid: Array  # probabilities, at which `ecdf` and `band` are given
    ecdf: Array  # of `pit`
    band: tuple[Array, Array]  # holds the whole ECDF of uniform values, at `BAND_LEVEL`
    curved: bool  # the residuals' mean changes with the fitted value, by more than chance
    uneven: bool  # and likewise their spread
    surprises: tuple[Surprise, ...]  # the most surprising first
    rows: int  # in all
    scored: int  # the rows that were scored; fewer if the table was read only once
    unpredictable: int  # of those, the rows on which their own fit rests almost wholly
    weighted: bool

    @property
    def inside_band(self) -> bool:
        return bool(np.all((self.band[0] <= self.ecdf) & (self.ecdf <= self.band[1])))


def judge_fit(
    posterior: "Regression", rows: FittedRows, responses: Sequence[str] = ()
) -> tuple[GoodnessOfFit, ...]:
    """One for each of the first few responses; none if no row has an exact leave-one-out score."""
    n = len(rows.X)
    Y, weights = rows.y.reshape(n, -1), np.ones(n) if rows.weights is None else rows.weights
    parts = []
    for block in np.array_split(np.arange(n), min(n, 1 + rows.X.size // _CELLS_AT_ONCE)):
        y = Y[block] if posterior.several_responses else Y[block, 0]
        held_out = posterior.held_out(rows.X[block], y, weights=weights[block])
        if held_out is None:
            return ()
        parts.append([v.reshape(len(block), -1) for v in (held_out.location, held_out.scale)])
    assert held_out is not None
    (centres, scales), df = joined(parts), held_out.df
    drawn = np.arange(rows.random or n)
    if len(drawn) > ROWS_DRAWN:
        drawn = np.random.default_rng(0).choice(n, ROWS_DRAWN, replace=False)
    fitted = posterior.predictions(rows.X[drawn])["mean"].reshape(len(drawn), -1)
    names = responses or (["y"] if Y.shape[1] == 1 else [f"y{k}" for k in range(Y.shape[1])])

    found = []
    for k, name in enumerate(names[:MOST_RESPONSES]):
        z = (Y[:, k] - centres[:, k]) / scales[:, k]
        known = np.isfinite(z[drawn])
        pit = special.stdtr(df, z[drawn][known])
        if not len(pit):
            continue
        found.append(
            GoodnessOfFit(
                response=name,
                fitted=fitted[:, k],
                residuals=(Y[drawn, k] - fitted[:, k]) * np.sqrt(weights[drawn]),
                pit=pit,
                grid=_GRID,
                ecdf=(pit[:, None] <= _GRID).mean(axis=0),
                band=_band(len(pit)),
                curved=_changes(z[drawn][known], fitted[known, k]),
                uneven=_changes(np.abs(pit - 0.5), fitted[known, k]),
                surprises=tuple(_surprises(rows, Y[:, k], centres[:, k], z, df)),
                rows=rows.total,
                scored=n,
                unpredictable=int(np.isnan(z).sum()),
                weighted=rows.weights is not None,
            )
        )
    return tuple(found)


def _surprises(
    rows: FittedRows, y: Array, centres: Array, z: Array, df: float
) -> Iterator[Surprise]:
    worst = largest(np.nan_to_num(np.abs(z), nan=-1), _MOST_SURPRISING)
    for i in sorted(worst[~np.isnan(z[worst])], key=lambda i: -abs(z[i])):
        p = float(2 * special.stdtr(df, -abs(z[i])))
        outlier = p * rows.total < _OUTLIER
        yield Surprise(str(rows.labels[i]), float(y[i]), float(centres[i]), float(z[i]), p, outlier)


def _changes(values: Array, fitted: Array) -> bool:
    """Whether the mean of `values` differs between bins of the fitted values, by an F test."""
    edges = np.quantile(fitted, np.arange(1, _BINS) / _BINS)
    _, bins, counts = np.unique(edges.searchsorted(fitted), return_inverse=True, return_counts=True)
    means, freedom = (np.bincount(bins, values) / counts)[bins], len(values) - len(counts)
    between, within = np.sum((means - values.mean()) ** 2), np.sum((values - means) ** 2)
    if len(counts) < 2 or not within > 0:
        return False
    ratio = between / (len(counts) - 1) / (within / freedom)
    return bool(special.fdtrc(len(counts) - 1, freedom, ratio) < _PATTERN)


def _band(count: int) -> tuple[Array, Array]:
    """ArviZ's simultaneous band for the ECDF of that many uniform values."""
    from arviz_stats.ecdf_utils import get_pointwise_confidence_band, simulate_confidence_bands

    rng = np.random.default_rng(0)
    pointwise = simulate_confidence_bands(count, 1, _GRID, BAND_LEVEL, _SIMULATIONS, rng)
    lower, upper = get_pointwise_confidence_band(pointwise, count, _GRID)
    return np.nan_to_num(lower), np.nan_to_num(upper, nan=1.0)
