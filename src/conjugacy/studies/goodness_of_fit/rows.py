"""The rows on which a fit is judged, kept within bounds however long the table is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from conjugacy.arrays import Array

if TYPE_CHECKING:
    from conjugacy.analytic import Summary

ROWS_DRAWN = 1_000
MOST_RESPONSES = 3
_WORST_OF_A_BATCH = 10


@dataclass(frozen=True, eq=False)
class FittedRows:
    """Rows that a posterior has seen: all `total` of them, or those that a `RowKeeper` kept."""

    X: Array
    y: Array
    weights: Array | None
    labels: NDArray[Any]  # what the user calls each row, such as its number in the file
    total: int
    random: int = 0  # if only some were kept, the first so many are a random sample


class RowKeeper:
    """Keeps, of a table that is read only once, a random sample and each batch's worst rows."""

    def __init__(self) -> None:
        self._rng = np.random.default_rng(0)
        self._whole: list[Any] | None = None  # the first batch, while it is the only one
        self._total, self._weighted = 0, False
        self._sample: list[Any] = []  # the rows with the lowest random keys, and then the keys
        self._worst: list[list[Any]] = []

    def add(self, batch: FittedRows, summary: "Summary") -> None:
        """`summary` is of this batch alone."""
        X, y, rows = batch.X, batch.y, len(batch.X)
        weights = np.broadcast_to(1.0 if batch.weights is None else batch.weights, rows)
        columns = [X, y, weights, batch.labels]
        self._whole, self._total = None if self._total else columns, self._total + rows
        self._weighted = batch.weights is not None

        # Every row has a uniform key, and the lowest are kept. Only keys that could be are drawn.
        full = self._sample and len(self._sample[-1]) == ROWS_DRAWN
        highest = self._sample[-1][-1] if full else 1.0
        chosen = self._rng.choice(rows, self._rng.binomial(rows, highest), replace=False)
        keys = self._rng.uniform(0, highest, len(chosen))
        low = np.argsort(keys)[:ROWS_DRAWN]
        sample = [*(column[chosen[low]] for column in columns), keys[low]]
        sample = joined([self._sample, sample] if self._sample else [sample])
        kept = np.argsort(sample[-1])[:ROWS_DRAWN]
        self._sample = [column[kept] for column in sample]

        sizes = np.linalg.norm(summary.design, axis=0).clip(np.finfo(float).tiny)
        w = np.linalg.lstsq(summary.design / sizes, summary.response)[0] / sizes[:, None]
        misses = np.abs(y.reshape(rows, -1) - X @ w).T[:MOST_RESPONSES]
        misses = misses * np.sqrt(weights) if self._weighted else misses
        worst = np.unique([largest(miss, _WORST_OF_A_BATCH) for miss in misses])
        self._worst.append([column[worst] for column in columns])

    @property
    def rows(self) -> FittedRows:
        """All of a table that came in one batch."""
        columns, random = self._whole, 0
        if columns is None:
            sample, worst = self._sample[:-1], joined(self._worst)
            new = ~np.isin(worst[-1], sample[-1])
            columns, random = joined([sample, [column[new] for column in worst]]), len(sample[0])
        X, y, weights, labels = columns
        return FittedRows(X, y, weights if self._weighted else None, labels, self._total, random)


def joined(parts: Sequence[Sequence[Any]]) -> list[Any]:
    """Several lists of columns, as one."""
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def largest(values: Array, count: int) -> NDArray[np.intp]:
    """The places of the largest values, in no order."""
    count = min(count, len(values))
    return np.argpartition(values, -count)[-count:]
