"""A regression's closed form on a table, with nothing sampled."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugacy.analytic import Regression
from conjugacy.analytic.linear.summary import Summary, summarise
from conjugacy.arrays import Array
from conjugacy.records import plain
from conjugacy.studies.fit.estimates import (
    Coefficient,
    Predictions,
    coefficients,
    predictions,
)
from conjugacy.studies.goodness_of_fit import FittedRows, GoodnessOfFit, RowKeeper, judge_fit

if TYPE_CHECKING:
    from conjugacy.tables import CrossSection, Design, NewRows

_POINTS_DRAWN = 1_000
_CURVE_POINTS = 500
_DRAWS = (4, 1_000)


def summarised(batches: Iterable["Design"]) -> tuple["Design", Summary, FittedRows]:
    """The last batch, which carries the names and counts; a summary of all rows; and a few rows."""
    summary, keeper = None, RowKeeper()
    for batch in batches:
        part = summarise(batch.X, batch.y, batch.weights)
        keeper.add(_rows_of(batch), part)
        summary = part if summary is None else summary.merge(part)
    assert summary is not None
    return batch, summary, keeper.rows


def _rows_of(design: "Design") -> FittedRows:
    return FittedRows(design.X, design.y, design.weights, design.numbers, design.rows)


@dataclass(frozen=True, eq=False)
class Curve:
    """The predictive along one variable, over some of the data."""

    along: "CrossSection"
    predictions: Predictions
    points: Array  # (rows, 2); a continuous response is less the other variables' fitted effects


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A posterior in the user's terms. `design` may be only the last batch of a large table."""

    posterior: Any
    design: "Design"
    prior: str  # in words
    level: float
    coefficients: tuple[Coefficient, ...]
    facts: Mapping[str, float | str]
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    new: "NewRows | None" = None
    predictions: Predictions | None = None
    seed: int | None = None
    kept: FittedRows | None = None  # some rows of a table that was read in batches

    @classmethod
    def of(
        cls,
        posterior: Regression,
        design: "Design",
        new: "NewRows | None" = None,
        *,
        prior: str,
        level: float = 0.95,
        notes: tuple[str, ...] = (),
        seed: int | None = None,
    ) -> "Fit":
        names = design.names
        return cls(
            posterior,
            design,
            prior,
            level,
            coefficients(posterior, names, design.responses, level),
            posterior.facts(),
            posterior.warnings(names),
            (*design.origin.notes, *notes, *posterior.notes()),
            new,
            None if new is None else predictions(posterior, new.X, level, new.weights),
            seed,
        )

    def to_dict(self) -> dict[str, Any]:
        origin = self.design.origin
        keys: dict[str, Any] = {
            "source": origin.source,
            "formula": origin.formula,
            "weights": origin.weights,
            "rows": origin.rows,
            "dropped": origin.dropped,
            "prior": self.prior,
            "level": self.level,
            "coefficients": {entry.name: entry.to_dict() for entry in self.coefficients},
            "facts": self.facts,
            "warnings": self.warnings,
            "notes": self.notes,
            "credit": origin.credit,
        }
        if self.new is not None:
            keys["predictions"] = list(self.predicted())
            keys["predictions_dropped"] = self.new.origin.dropped
        return plain(keys)

    def to_rows(self) -> Iterator[list[Any]]:
        """A header and its rows: the predictions if there are any, or else the coefficients."""
        if self.new is not None:
            inputs, repeats = self.new.inputs, len(self.design.responses)
            for index, entry in enumerate(self.predicted()):
                if index == 0:
                    yield ["row", *inputs, *list(entry)[1:]]
                row, *values = entry.values()
                yield [row, *(column[index // repeats] for column in inputs.values()), *values]
        elif self.coefficients:
            yield ["coefficient", *self.coefficients[0].to_dict()]
            yield from ([entry.name, *entry.to_dict().values()] for entry in self.coefficients)
        else:
            yield ["quantity", "value"]
            yield from map(list, self.facts.items())

    def predicted(self) -> Iterator[dict[str, Any]]:
        """One entry for each new row and response."""
        if self.new is None or self.predictions is None:
            return
        responses, reason = self.design.responses, self.predictions.reason
        columns = {key: np.ravel(values) for key, values in self.predictions.columns.items()}
        for index, row in enumerate(np.repeat(self.new.numbers, len(responses)).tolist()):
            entry: dict[str, Any] = {"row": row}
            if len(responses) > 1:
                entry["response"] = responses[index % len(responses)]
            entry |= {key: float(values[index]) for key, values in columns.items()}
            yield entry | ({"reason": reason} if reason else {})

    def goodness_of_fit(self) -> tuple[GoodnessOfFit, ...]:
        """Each response's residuals, leave-one-out PIT values and most surprising rows."""
        return judge_fit(self.posterior, self.kept or _rows_of(self.design), self.design.responses)

    def curve(self) -> Curve | None:
        """None for several responses, for a streamed table, or with no numeric variable."""
        design = self.design
        if design.y.ndim > 1 or design.rows < design.origin.rows:
            return None
        if (along := design.section(_CURVE_POINTS)) is None:
            return None
        weights = design.weights
        typical = None if weights is None else np.full(_CURVE_POINTS, np.median(weights))
        line = predictions(self.posterior, along.X, self.level, typical)
        if line.reason:
            return None
        shown = slice(None, None, -(-design.rows // _POINTS_DRAWN))
        x, y = along.observed[shown], design.y[shown]
        if along.held and "lower" in line.columns:
            fitted = predictions(self.posterior, design.X[shown]).columns["mean"]
            y = y - fitted + np.interp(x, along.x, line.columns["mean"])
        return Curve(along, line, np.column_stack([x, y]))

    @property
    def idata(self) -> Any:
        """Independent draws of the coefficients, laid out as chains for ArviZ."""
        import xarray

        coords = {"chain": range(_DRAWS[0]), "draw": range(_DRAWS[1])}
        labels = {"coefficient": list(self.design.names)}
        if len(self.design.responses) > 1:
            labels["response"] = list(self.design.responses)
        draws = self.posterior.draw(np.prod(_DRAWS), self.seed)
        w = draws.reshape(*_DRAWS, *map(len, labels.values()))
        posterior = xarray.Dataset({"w": ([*coords, *labels], w)}, coords | labels)
        return xarray.DataTree.from_dict({"posterior": posterior})
