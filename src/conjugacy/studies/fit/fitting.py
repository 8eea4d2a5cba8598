"""A regression's closed form on a table, with nothing sampled."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugacy.analytic import LinearRegression, Regression, Summary, summarise
from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.records import plain
from conjugacy.studies.fit.displayed import Displayed
from conjugacy.studies.fit.draws import regression_draws
from conjugacy.studies.fit.estimates import (
    Coefficient,
    Predictions,
    coefficients,
    notes_on,
    predictions,
)
from conjugacy.studies.goodness_of_fit import FittedRows, GoodnessOfFit, RowKeeper, judge_fit

if TYPE_CHECKING:
    import pandas as pd
    import xarray

    from conjugacy.tables import CrossSection, Data, Design, NewRows

_POINTS_DRAWN = 1_000
_CURVE_POINTS = 500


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
class PredictiveCurve:
    """The predictive along one variable, over some of the data."""

    along: "CrossSection"
    predictions: Predictions
    points: Array  # (rows, 2); a continuous response is less the other variables' fitted effects


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Displayed):
    """A regression fitted to a table. `conjugacy.fit` returns it.

    Attributes:
        posterior: The closed form, from `conjugacy.analytic`.
        design: The table's design; of a large table, only the last batch.
        prior: The model and its prior in words.
        level: The probability of the central intervals.
        coefficients: Their estimates, which `summary` gives as a frame.
        facts: The noise, the evidence and any tuned values.
        warnings: Why the result may mislead.
        notes: What else a reader must know, such as how a column was read.
        new: The rows that a command was asked to predict at.
        predictions: The predictive at each of them.
        seed: That of the draws in `idata`.
        kept: The rows on which the fit of a large table is judged.

    Example:
        >>> import conjugacy
        >>> result = conjugacy.fit(conjugacy.tables.PENGUINS, "body_mass_g ~ sex")
        >>> list(result.summary().index)
        ['Intercept', 'sex[T.male]']
    """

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
            (*design.origin.notes, *notes, *posterior.notes(), *notes_on(new)),
            new,
            None if new is None else predictions(posterior, new.X, level, new.weights),
            seed,
        )

    @property
    def noise_sd(self) -> dict[str, dict[str, float]]:
        """The "lower" and "upper" ends of σ's interval for each response; empty if σ is known."""
        ends = self.posterior and self.posterior.noise_interval(self.level)
        each = zip(self.design.responses, *ends, strict=True) if ends else ()
        return {name: {"lower": float(low), "upper": float(high)} for name, low, high in each}

    def summary(self) -> "pd.DataFrame":
        """The coefficients as a frame: mean, sd, interval, and the chance of being positive."""
        import pandas as pd

        entries = {entry.name: entry.to_dict() for entry in self.coefficients}
        frame = pd.DataFrame.from_dict(entries, orient="index").rename_axis("coefficient")
        return frame.drop(columns="reason", errors="ignore").astype(float)

    def predict(self, data: "Data") -> "pd.DataFrame":
        """The table's complete rows, with the predictive of a new observation beside each.

        Args:
            data: A path, a frame or a dict, with the columns of the formula's right side.
        """
        new = self.design.encode(data)
        found = predictions(self.posterior, new.X, self.level, new.weights)
        return found.frame(new, self.design.responses, data)

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON values."""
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
            "noise_sd": self.noise_sd,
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
        if self.new and self.predictions:
            yield from self.predictions.rows(self.new, self.design.responses)
        elif self.coefficients:
            yield ["coefficient", *self.coefficients[0].to_dict()]
            yield from ([entry.name, *entry.to_dict().values()] for entry in self.coefficients)
        else:
            yield ["quantity", "value"]
            yield from map(list, self.facts.items())

    def predicted(self) -> Iterator[dict[str, Any]]:
        """One entry for each new row and response."""
        if self.new and self.predictions:
            yield from self.predictions.entries(self.new, self.design.responses)

    def goodness_of_fit(self) -> tuple[GoodnessOfFit, ...]:
        """Each response's residuals, leave-one-out PIT values and most surprising rows."""
        return judge_fit(self.posterior, self.kept or _rows_of(self.design), self.design.responses)

    def curve(self) -> PredictiveCurve | None:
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
        return PredictiveCurve(along, line, np.column_stack([x, y]))

    @cached_property
    def idata(self) -> "xarray.DataTree":
        """Independent draws of the coefficients and the noise, with each row's log likelihood."""
        if not isinstance(self.posterior, LinearRegression):
            raise InputError(f"For {self.posterior.words}, the draws come from `compare`.")
        return regression_draws(self.posterior, self.design, self.seed)
