"""All that a linear model needs from its rows, in at most D + K rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from conjugacy.analytic.design_checks import checked_rows, checked_weights, shaped_rows
from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.labels import ColumnLabels, Labels, column_labels, require_same_rows

# Numbers in one block of rows, few enough to stay in the processor's cache.
BLOCK = 2**16


@dataclass(frozen=True, eq=False)
class Summary:
    """Rows reduced to a factor F with FᵀF = [X y]ᵀ diag(weights) [X y].

    Attributes:
        factor: F, with a column for each of X and then of y.
        rows: The number of rows that it stands for.
        columns: The number of X's columns.
        log_weight: The sum of the logs of the weights.
        levels: Each column's value where it is the same in every row, and otherwise NaN.
        names: The labels of X's columns, if it was a frame.
        response_names: The labels of y's columns, if it was a frame.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> summarise(X[:2], y[:2]).merge(summarise(X[2:], y[2:])).rows
        4
    """

    factor: Array
    rows: int
    columns: int
    log_weight: float
    levels: Array
    names: Labels = ()
    response_names: Labels = ()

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
        names = tuple(self.names[column] for column in kept) if self.names else ()
        return replace(
            self, factor=factor, columns=len(kept), levels=self.levels[kept], names=names
        )

    def places(self) -> tuple[Array, Array]:
        """One row of X and of y that holds each column's position, to be put in another order."""
        return np.arange(float(self.columns))[None], np.arange(float(self.responses))[None]

    def rearranged(self, X_places: Array, y_places: Array) -> "Summary":
        """The summary, without labels, whose columns are at these `places` of this one."""
        columns, responses = (places[0].astype(int) for places in (X_places, y_places))
        kept = np.append(columns, self.columns + responses)
        same = np.array_equal(kept, np.arange(self.factor.shape[1]))
        factor = self.factor if same else self.factor[:, kept]
        return Summary(factor, self.rows, len(columns), self.log_weight, self.levels[columns])

    def merge(self, other: "Summary") -> "Summary":
        """The summary of both sets of rows. Labelled columns are matched by label."""
        X, y = other.places()
        inputs, X = ColumnLabels(self.names).joined(X, "X", other.names)
        outputs, y = ColumnLabels(self.response_names).joined(y, "y", other.response_names)
        other = other.rearranged(X, y)
        if (self.columns, self.responses) != (other.columns, other.responses):
            raise InputError(
                f"Earlier rows had {self.columns} columns and {self.responses} responses, "
                f"but these have {other.columns} and {other.responses}."
            )
        if not (self.rows and other.rows):
            return replace(
                self if self.rows else other, names=inputs.names, response_names=outputs.names
            )
        both = np.vstack([self.factor, other.factor])
        return Summary(
            _reduce(both[:, : self.columns], both[:, self.columns :])[0],
            self.rows + other.rows,
            self.columns,
            self.log_weight + other.log_weight,
            np.where(self.levels == other.levels, self.levels, np.nan),
            inputs.names,
            outputs.names,
        )


def summarise(X: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> Summary:
    """Reduce rows by a blocked QR factorisation, which reads X once and never copies it whole.

    Args:
        X: The design, with one row for each observation.
        y: The response in each row.
        weights: A positive factor on each row's noise precision.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> print(UnknownNoiseRegression().absorb(summarise(X, y)).mean.round(2))
        [1.09 1.94]
    """
    require_same_rows(X=X, y=y, weights=weights)
    labels = column_labels(X), column_labels(y)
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
    return Summary(factor, len(X), X.shape[1], log_weight, levels, *labels)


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
