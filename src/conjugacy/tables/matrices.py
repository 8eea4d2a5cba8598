"""A design matrix, with where it came from and how to extend it to new rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.tables.aliases import alias, as_label, as_typed
from conjugacy.tables.batch import RowNumbers
from conjugacy.tables.columns import Kind
from conjugacy.tables.encoding import Encoder
from conjugacy.tables.header import held
from conjugacy.tables.reading import Reader
from conjugacy.tables.sources import open_source


@dataclass(frozen=True)
class Origin:
    """Which rows of which table a design holds."""

    source: str
    formula: str
    rows: int
    dropped: int  # for a missing value in a column that is used
    weights: str | None = None
    credit: str | None = None
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.source}: {self.counts}"

    @property
    def counts(self) -> str:
        dropped = f", {self.dropped:,} dropped for a missing value" if self.dropped else ""
        return f"{self.rows:,} row{'s' * (self.rows != 1)} used{dropped}"


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows to predict at, encoded as the fitted ones were."""

    X: Array
    weights: Array | None  # if the fit had weights, and this table has their column
    numbers: RowNumbers  # of each row in its table
    inputs: Mapping[str, list[Any]]  # the columns that were read
    origin: Origin


@dataclass(frozen=True, eq=False)
class Section:
    """The design along one variable, with the others held at typical values."""

    label: str
    x: Array
    X: Array
    observed: Array  # the variable in each row of the data
    held: str  # in words; empty if there are no other variables


@dataclass(frozen=True, eq=False)
class Design:
    """X, y and weights. y is (rows,), or (rows, responses) if there are several."""

    X: Array = field(repr=False)
    y: Array = field(repr=False)
    weights: Array | None = field(repr=False)
    names: tuple[str, ...]
    responses: tuple[str, ...]
    origin: Origin
    _encoder: Encoder = field(repr=False)
    _frame: pd.DataFrame = field(repr=False)
    _kinds: Mapping[str, Kind | None] = field(repr=False)

    @property
    def formula(self) -> str:
        return self.origin.formula

    @property
    def rows(self) -> int:
        return len(self.X)

    @property
    def terms(self) -> dict[str, tuple[int, ...]]:
        """The columns of X that each term makes. "1" is the intercept, and "`1`" a column."""
        indices = self._encoder.right.term_indices
        labels = (as_label(str(term).replace(alias("1"), "`1`")) for term in indices)
        return dict(zip(labels, map(tuple, indices.values()), strict=True))

    def without_intercept(self) -> "Design":
        """The other columns, coded as they were beside the intercept."""
        if "1" not in self.terms:
            return self
        if len(self.names) == 1:
            raise InputError(f"The formula {self.formula!r} needs a term besides the intercept.")
        right = self._encoder.right.subset([t for t in self._encoder.formula.right if t != "1"])
        kept = [index for index in range(len(self.names)) if index not in self.terms["1"]]
        encoder = replace(self._encoder, right=right)
        return replace(self, X=self.X[:, kept], names=encoder.names, _encoder=encoder)

    def encode(self, data: Any) -> NewRows:
        """The complete rows of another table, with the levels and transforms of this one."""
        formula = self._encoder.formula
        for factor in formula.factors:
            if not factor.by_row and set(factor.columns) & set(formula.predictors):
                raise InputError(
                    f"{as_typed(factor.text)} may depend on all the rows, so it would mean "
                    "something else on new ones. Use center() or scale(), or compute that column "
                    "beforehand."
                )
        source = open_source(data, formula.predictors)
        kinds: dict[str, Kind | None] = {name: self._kinds[name] for name in formula.predictors}
        weighted = [name for name in [self.origin.weights] if name and held(source.header, [name])]
        kinds |= dict.fromkeys(weighted, "numbers")
        reader = Reader(source, kinds)
        frames = list(reader)
        X = np.concatenate([self._matrix(frame, source.name) for frame in frames])
        whole = pd.concat(frames)
        inputs = {name: whole[name].tolist() for name in kinds}
        origin = Origin(source.name, self.formula, len(X), reader.dropped)
        weights = reader.weights(whole, weighted[0]) if weighted else None
        return NewRows(X, weights, whole.index.to_numpy(), inputs, origin)

    def section(self, points: int = 60) -> Section | None:
        """Along the first numeric variable, if there is one and new rows can be encoded."""
        formula = self._encoder.formula
        frame = self._frame[list(formula.predictors)]
        numeric = [name for name in frame if self._kinds[name] == "numbers"]
        if not numeric or not all(factor.by_row for factor in formula.factors):
            return None
        label = next((name for name in numeric if frame[name].nunique() > 2), numeric[0])
        observed = frame[label].to_numpy()
        x = np.linspace(observed.min(), observed.max(), points)
        typical = {name: _typical(frame[name]) for name in frame if name != label}
        grid = pd.DataFrame({label: x} | typical).astype(frame.dtypes)
        try:
            X = self._matrix(grid, self.origin.source)
        except InputError:  # such as 1/x between the rows, or C() of a number
            return None
        fixed = [f"{k} = {v:.4g}" if k in numeric else f"{k} = {v}" for k, v in typical.items()]
        words = ", ".join(fixed) if len(fixed) <= 6 else "the others at their medians or modes"
        return Section(label, x, X, observed, words)

    def _matrix(self, frame: pd.DataFrame, name: str) -> Array:
        return self._encoder.matrix(self._encoder.right, frame, name)


def _typical(column: pd.Series) -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.mode().iloc[0]
    return column.quantile(0.5, interpolation="lower")
