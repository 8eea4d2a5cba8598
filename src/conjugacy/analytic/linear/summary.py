"""All that a linear model needs from its rows, in at most D + K rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from conjugacy.analytic.design_checks import checked_rows, checked_weights, shaped_rows
from conjugacy.arrays import Array
from conjugacy.errors import InputError

# Numbers in one block of rows, few enough to stay in the processor's cache.
BLOCK = 2**16


@dataclass(frozen=True, eq=False)
class Summary:
    """Rows reduced to a factor F with FᵀF = [X y]ᵀ diag(weights) [X y]."""

    factor: Array
    rows: int
    columns: int
    log_weight: float  # Σ log weights
    levels: Array  # each column's value where it is the same in every row, else NaN

    @property
    def design(self) -> Array:
        return self.factor[:, : self.columns]

    @property
    def response(self) -> Array:
        return self.factor[:, self.columns :]

    @property
    def responses(self) -> int:
        return self.factor.shape[1] - self.columns

    def select(self, columns: Sequence[int]) -> "Summary":
        """The summary that these columns of X alone would have given."""
        kept = list(columns)
        factor = np.hstack([self.design[:, kept], self.response])
        return replace(self, factor=factor, columns=len(kept), levels=self.levels[kept])

    def merge(self, other: "Summary") -> "Summary":
        """The summary of both sets of rows."""
        if (self.columns, self.responses) != (other.columns, other.responses):
            raise InputError(
                f"Earlier rows had {self.columns} columns and {self.responses} responses, "
                f"but these have {other.columns} and {other.responses}."
            )
        if not (self.rows and other.rows):
            return self if self.rows else other
        both = np.vstack([self.factor, other.factor])
        return Summary(
            _reduce(both[:, : self.columns], both[:, self.columns :])[0],
            self.rows + other.rows,
            self.columns,
            self.log_weight + other.log_weight,
            np.where(self.levels == other.levels, self.levels, np.nan),
        )


def summarise(X: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> Summary:
    """Reduce rows by a blocked QR factorisation, which reads X once and never copies it whole."""
    X, y = shaped_rows(X, y)
    log_weight, scales = 0.0, None
    if weights is not None:
        weights = checked_weights(weights, len(X))
        log_weight, scales = float(np.log(weights).sum()), np.sqrt(weights)[:, None]
    factor, constant = _reduce(X, y[:, None] if y.ndim == 1 else y, scales)
    # NaN and infinity reach the factor, so the rows are searched only when there is one to find.
    if not np.isfinite(factor).all():
        checked_rows(X, y)
        raise InputError("The data are too large for floating point. Use larger units.")
    levels = np.full(X.shape[1], np.nan)
    if len(X):
        levels[constant] = X[0, constant]
    return Summary(factor, len(X), X.shape[1], log_weight, levels)


def triangle(matrix: Array) -> Array:
    """The square, upper-triangular R with RᵀR = matrixᵀ matrix and a diagonal ≥ 0."""
    upper = np.zeros((matrix.shape[1],) * 2)
    if matrix.size:
        packed = lapack.dgeqrt(min(32, *matrix.shape), matrix)[0][: len(upper)]
        upper[: len(packed)] = np.triu(packed)
    return upper * np.where(upper.diagonal() < 0, -1.0, 1.0)[:, None]


def _reduce(X: Array, Y: Array, scales: Array | None = None) -> tuple[Array, np.ndarray]:
    """The factor of the scaled rows [X Y], and which columns of X are constant."""
    columns, width = X.shape[1], X.shape[1] + Y.shape[1]
    if len(X) <= width:
        constant = np.flatnonzero((X[:1] == X).all(axis=0))
        return np.hstack([X, Y]) * (1.0 if scales is None else scales), constant
    height = min(len(X), max(BLOCK // width, 1024))
    panel = min(width, 4 if width < 64 else 16)
    upper, constant = np.zeros((width, width), order="F"), np.arange(columns)
    buffer = np.empty((height, width), order="F")
    for start in range(0, len(X), height):
        rows = slice(start, start + height)
        block = buffer[: len(X) - start]
        block[:, :columns], block[:, columns:] = X[rows], Y[rows]
        constant = constant[(block[:, constant] == X[0, constant]).all(axis=0)]
        if scales is not None:
            block *= scales[rows]
        upper = lapack.dtpqrt(0, panel, upper, block, overwrite_a=True, overwrite_b=True)[0]
    return upper, constant
