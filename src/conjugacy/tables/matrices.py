"""A design matrix, with where it came from and how to extend it to new rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.tables.formulas import Encoder, alias, as_label, as_typed
from conjugacy.tables.reading import Data, Habits, Reader, RowNumbers, held, open_source


@dataclass(frozen=True)
class Origin:
    """Which rows of which table a design holds, and how they were read.

    Attributes:
        source: The name of the table.
        formula: The formula, as it was typed.
        rows: The number of rows that were used.
        dropped: The number left out for a missing value in a column that is used.
        weights: The name of the column of weights, if any.
        credit: Whose data these are, for a bundled example.
        notes: What a reader should know, such as that dates were read as years.

    Example:
        >>> from conjugacy import tables
        >>> print(tables.design(tables.PENGUINS, "body_mass_g ~ sex").origin)
        Palmer penguins: 333 rows used, 11 dropped for a missing value
    """

    source: str
    formula: str
    rows: int
    dropped: int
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
    """Rows to predict at, encoded as the fitted ones were. `Design.encode` makes them.

    Attributes:
        X: Their design matrix.
        weights: Their weights, if the fit had weights and this table has that column.
        numbers: The number of each row in its table.
        inputs: The values of the columns that the formula reads.
        origin: The table's name, and how it was read.

    Example:
        >>> from conjugacy import tables
        >>> design = tables.design({"y": [1, 4, 6], "x": [0, 1, 2]}, "y ~ x")
        >>> new = design.encode({"x": [5, None, 7], "id": ["a", "b", "c"]})
        >>> new.X.tolist(), new.cells()["id"]
        ([[1.0, 5.0], [1.0, 7.0]], ['a', 'c'])
    """

    X: Array
    weights: Array | None
    numbers: RowNumbers
    inputs: Mapping[str, list[float | str]]
    origin: Origin
    _reader: Reader = field(repr=False)

    def cells(self) -> dict[str, list[object]]:
        """Every column of the table in these rows: numbers as numbers, and the rest as written."""
        columns = self._reader.source.cells(self.numbers)
        names = list(columns)
        for name, column in self._reader.columns.items():
            if column.kind == "numbers":
                columns[names[column.position]] = list(self.inputs[name])
        return columns


@dataclass(frozen=True, eq=False)
class CrossSection:
    """The design along one variable, with the others held at typical values.

    Attributes:
        label: The name of that variable.
        x: Its evenly spaced values.
        X: The design matrix at each of them.
        observed: The variable in each row of the data.
        held: The other variables' values in words; empty if there are none.

    Example:
        >>> from conjugacy import tables
        >>> design = tables.design({"y": [1, 4, 6], "x": [0, 1, 4]}, "y ~ 0 + I(x**2)")
        >>> design.section(points=3).X.tolist()
        [[0.0], [4.0], [16.0]]
    """

    label: str
    x: Array
    X: Array
    observed: Array
    held: str


@dataclass(frozen=True, eq=False)
class Design:
    """The numbers that a formula makes of a table. `design` builds one.

    Attributes:
        X: The design matrix, with one row for each complete row of the table.
        y: The response, of shape (rows,), or (rows, responses) if there are several.
        weights: Each row's weight, if a column of them was named.
        names: The names of the columns of X.
        responses: The names of the responses.
        origin: Which table these rows come from, and how it was read.

    Example:
        >>> from conjugacy import tables
        >>> design = tables.design({"y": [1, 4, 6], "g": ["a", "b", "a"]}, "y ~ g")
        >>> design.names, design.X.tolist()
        (('Intercept', 'g[T.b]'), [[1.0, 0.0], [1.0, 1.0], [1.0, 0.0]])
    """

    X: Array = field(repr=False)
    y: Array = field(repr=False)
    weights: Array | None = field(repr=False)
    names: tuple[str, ...]
    responses: tuple[str, ...]
    origin: Origin
    _encoder: Encoder = field(repr=False)
    _frame: pd.DataFrame = field(repr=False)
    _habits: Mapping[str, Habits] = field(repr=False)

    @property
    def formula(self) -> str:
        return self.origin.formula

    @property
    def rows(self) -> int:
        return len(self.X)

    @property
    def numbers(self) -> RowNumbers:
        """The number of each row in its table, as a spreadsheet shows it."""
        return self._frame.index.to_numpy()

    @property
    def terms(self) -> dict[str, tuple[int, ...]]:
        """The columns of X that each term makes. "1" is the intercept, and "`1`" a column."""
        indices = self._encoder.right.term_indices
        labels = (as_label(str(term).replace(alias("1"), "`1`")) for term in indices)
        return dict(zip(labels, map(tuple, indices.values()), strict=True))

    @property
    def in_typed_order(self) -> bool:
        """Whether the columns follow the formula as typed. Interactions move behind the rest."""
        return self._encoder.formula.in_typed_order

    def as_inputs(self) -> "Design":
        """The columns for a kernel: no intercept, and an indicator for every level of a factor."""
        old = self._encoder
        if not (terms := [term for term in old.formula.right if term != "1"]):
            raise InputError(f"The formula {self.formula!r} needs a term besides the intercept.")
        encoder = old.with_every_level(terms, self._frame, self.origin.source)
        X = encoder.matrix(encoder.right, self._frame, self.origin.source)
        return replace(self, X=X, names=encoder.names, _encoder=encoder)

    def encode(self, data: Data) -> NewRows:
        """The complete rows of another table, with the levels and transforms of this one.

        Args:
            data: A path, a `File`, a frame or a dict, with the columns of the formula's right side.
        """
        formula = self._encoder.formula
        for factor in formula.factors:
            if not factor.by_row and set(factor.columns) & set(formula.predictors):
                raise InputError(
                    f"{as_typed(factor.text)} may depend on all the rows, so it would mean "
                    "something else on new ones. Use center() or scale(), or compute that column "
                    "beforehand."
                )
        source = open_source(data, formula.predictors)
        weighted = [name for name in [self.origin.weights] if name and held(source.header, [name])]
        expected = {name: self._habits[name] for name in (*formula.predictors, *weighted)}
        reader = Reader(source, expected, every_row=True)
        frames = list(reader)
        X = np.concatenate([self._matrix(frame, source.name) for frame in frames])
        whole = pd.concat(frames)
        inputs = {name: whole[name].tolist() for name in expected}
        origin = Origin(source.name, self.formula, len(X), reader.dropped, notes=reader.notes)
        weights = reader.weights(whole, weighted[0]) if weighted else None
        return NewRows(X, weights, whole.index.to_numpy(), inputs, origin, reader)

    def section(self, points: int = 60) -> CrossSection | None:
        """The design along its first numeric variable, if it has one and new rows can be encoded.

        Args:
            points: How many evenly spaced values of that variable to take.
        """
        formula = self._encoder.formula
        frame = self._frame[list(formula.predictors)]
        numeric = [name for name in frame if self._habits[name].kind in ("numbers", "dates")]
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
        return CrossSection(label, x, X, observed, words)

    def _matrix(self, frame: pd.DataFrame, name: str) -> Array:
        return self._encoder.matrix(self._encoder.right, frame, name)


def _typical(column: pd.Series) -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.mode().iloc[0]
    return column.quantile(0.5, interpolation="lower")
