"""The protocol that every regression follows: linear, tuned, approximate or Gaussian process."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.conflict import Conflict
from conjugacy.analytic.design_checks import Names, checked_design, shaped_rows
from conjugacy.analytic.predictive import PredictiveParts
from conjugacy.arrays import Array
from conjugacy.distributions.frozen import Frozen
from conjugacy.errors import InputError
from conjugacy.labels import ColumnLabels, Labels, require_same_rows

type Options = Mapping[str, Any]  # those given to a command, named as in "prior_sd"
type FactValues = dict[str, float | str]


@dataclass(frozen=True)
class TableOutline:
    """What a regression may learn of a command's table while it builds its prior."""

    names: Labels
    responses: Labels
    residual_sd: Callable[[], float]  # of least squares
    simulated: bool = False  # the response will be drawn from the prior, and not read
    notes: list[str] = field(default_factory=list)  # what the command must say about the prior

    def noise_sd(self, options: Options, advice: str = "") -> float:
        """The noise sd that the options state, or else that of the least-squares residuals."""
        if (stated := stated_sd(options, "noise")) is not None:
            return stated
        sd = self.residual_sd()
        self.notes.append(
            f"With no --noise-sd, the noise sd is fixed at {sd:.4g}, that of the least-squares "
            f"residuals. {advice}".rstrip()
        )
        return sd


def stated_sd(options: Options, of: str) -> Any:
    """The option `of`_sd, or `of`_precision as an sd; None if neither is given."""
    precision = options.get(f"{of}_precision")
    if precision is None:
        return options.get(f"{of}_sd")
    if isinstance(precision, Mapping):
        return {name: value**-0.5 for name, value in precision.items()}
    return np.power(precision, -0.5).tolist()


class Regression(ABC):
    """What every regression offers. It is immutable, and a posterior can be the next prior.

    Columns are known by the labels of the first data frame, or by `names=`. Later frames, a Series
    as one row, and priors given by name are all matched to those labels. Arrays go by position.

    A new kind supplies the abstract methods, and class attributes that tell the commands about it.

    Attributes:
        words: The kind in a few words, for messages.
        model: The value of `--model` that selects it.
        options: The command's options that it takes, named as in "prior_sd".
        implied_by: Those of them that select it when `--model` is not given.
        streams: Whether it needs only a summary of the rows, through `absorb`.
        several_responses: Whether y has a column for each of several responses.
        binary: Whether y is 0 or 1.
        has_coefficients: False if it fits a function, and so takes no intercept column.
        has_plug_ins: Whether it offers `map_predictive` and `mle_predictive` for one response.
        has_exact_scores: Whether its evidence and leave-one-out scores are exact, as `rank` needs.

    Example:
        >>> import pandas as pd
        >>> from conjugacy.analytic import KnownNoiseRegression
        >>> X = pd.DataFrame({"one": 1.0, "x": [0.0, 1.0, 2.0]})
        >>> post = KnownNoiseRegression(noise_sd=1).update(X, [1, 3, 5])
        >>> post.names
        ('one', 'x')
        >>> print(post.predictive(X[["x", "one"]]).mean().round(6))
        [1. 3. 5.]
    """

    words: ClassVar[str]
    model: ClassVar[str] = "linear"
    options: ClassVar[tuple[str, ...]]
    implied_by: ClassVar[tuple[str, ...]] = ()
    streams: ClassVar[bool] = False
    several_responses: ClassVar[bool] = False
    binary: ClassVar[bool] = False
    has_coefficients: ClassVar[bool] = True
    has_plug_ins: ClassVar[bool] = False
    has_exact_scores: ClassVar[bool] = False

    _cached: ClassVar[tuple[str, ...]] = ()  # cached properties, which a changed copy must forget
    _inputs = _outputs = ColumnLabels()

    @classmethod
    def from_options(cls, options: Options, table: TableOutline) -> Self:
        """The prior that a command's options describe.

        Args:
            options: Those of `cls.options` that were given.
            table: The table that the command will fit.
        """
        return cls(**options)

    def given_draws(self, draws: Array) -> Self:
        """The posterior that reports should show, given the twin's draws of the coefficients.

        It is this one, unless its closed form belongs to another model and only stands in.

        Args:
            draws: One row for each draw.
        """
        return self

    @classmethod
    def why_not_alone(cls) -> str | None:
        """Why `fit` refuses this kind, whose closed form would mislead without its twin."""
        return None

    def update(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        weights: ArrayLike | None = None,
        names: Names = None,
        responses: Names = None,
    ) -> Self:
        """The posterior given these rows too.

        Args:
            X: One row for each observation. A vector is one column, or one row if y is a number.
            y: The response in each row. Its index must equal that of X, if both have one.
            weights: A positive factor on each row's noise precision.
            names: Labels for the columns of X, in place of a frame's own.
            responses: Labels for the columns of y, if there are several.
        """
        prior, X, y = self.matched(X, y, weights=weights, names=names, responses=responses)
        return prior._update(X, y, weights)

    def update_batches(
        self, batches: Iterable[Sequence[ArrayLike]], *, names: Names = None
    ) -> Self:
        """`update` on a stream of batches.

        Args:
            batches: Each is (X, y) or (X, y, weights).
            names: Labels for the columns of every X.
        """
        posterior = self
        for X, y, *weights in batches:
            posterior = posterior.update(X, y, weights=next(iter(weights), None), names=names)
        return posterior

    def matched(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        weights: ArrayLike | None = None,
        names: Names = None,
        responses: Names = None,
    ) -> tuple[Self, Array, Array]:
        """This prior with the data's labels, and X and y as arrays in the order of those labels.

        It takes the arguments of `update`, of which it is the first step.
        """
        inputs, X = self._inputs.joined(X, "X", names, one_row=not np.iterable(y))
        outputs = self._outputs
        if self.several_responses:
            outputs, y = outputs.joined(y, "y", responses)
        require_same_rows(X=X, y=y, weights=weights)
        X, y = shaped_rows(X, y)
        if names is not None and not self.names and len(names) != X.shape[1]:
            raise InputError(f"names needs one per column ({X.shape[1]}), got {len(names)}.")
        if responses is not None and self.several_responses and y.shape[1:] != (len(responses),):
            raise InputError(f"responses needs one per column of y, got {len(responses)}.")
        return self._with(_inputs=inputs, _outputs=outputs)._in_order(), X, y

    def for_columns(self, names: Sequence[str], responses: Sequence[str] = ()) -> Self:
        """This prior, with whatever was given by name put in the order of these columns.

        Args:
            names: The columns of X. A prior that knows its columns already keeps them.
            responses: The columns of y, if there are several.
        """
        inputs = self._inputs if self.names else ColumnLabels(tuple(names))
        outputs = self._outputs if self.responses else ColumnLabels(tuple(responses))
        return self._with(_inputs=inputs, _outputs=outputs)._in_order()

    def new_rows(self, X_new: ArrayLike, *, weights: ArrayLike | None = None) -> Array:
        """Rows to predict at, checked, as an array whose columns are in the fitted order."""
        X_new = self._inputs.ordered(X_new, "X_new")
        require_same_rows(X_new=X_new, weights=weights)
        return checked_design(X_new, self.columns or len(self.names) or None)

    @property
    def names(self) -> Labels:
        """The labels of X's columns, in the order of the coefficients; empty if it had none."""
        return self._inputs.names

    @property
    def by_position(self) -> bool:
        """Whether this prior lists numbers for columns that it does not name."""
        return False

    @property
    def responses(self) -> Labels:
        """The labels of y's columns, if there are several."""
        return self._outputs.names

    @property
    @abstractmethod
    def rows(self) -> int:
        """How many rows it has seen."""

    @property
    @abstractmethod
    def columns(self) -> int | None:
        """The number of X's columns, once the prior or the data have fixed it."""

    @property
    @abstractmethod
    def hyperparameters(self) -> dict[str, Array | float | str | None]:
        """The current values by keyword, for display."""

    @property
    def is_proper(self) -> bool:
        """Whether the first prior was proper, so that the evidence has no arbitrary constant."""
        return True

    @property
    def missing_moments(self) -> dict[str, str]:
        """Why "mean" or "sd" does not exist, for those that do not."""
        return {}

    @abstractmethod
    def predictive(self, X_new: ArrayLike, *, weights: ArrayLike | None = None) -> Frozen:
        """The distribution of a new observation, with one marginal for each row.

        Args:
            X_new: The rows to predict at.
            weights: A factor on each new row's noise precision; 1 unless given.
        """

    @abstractmethod
    def predictions(
        self, X_new: ArrayLike, level: float = 0.95, *, weights: ArrayLike | None = None
    ) -> dict[str, Array]:
        """The predictive as a table's columns: "mean", "sd" and, for a real y, "lower" and "upper".

        Args:
            X_new: The rows to predict at.
            level: The probability of the central interval.
            weights: As for `predictive`.
        """

    def held_out(
        self, X: ArrayLike, y: ArrayLike, *, weights: ArrayLike | None = None
    ) -> PredictiveParts | None:
        """The predictive of rows already seen, each given all the others; None if it is not exact.

        Tuned values stay as they are.

        Args:
            X: Some or all of the rows that this posterior has seen.
            y: Their responses.
            weights: Their weights.
        """
        return None

    @abstractmethod
    def estimates(self, level: float = 0.95) -> dict[str, Array]:
        """The coefficients as a table's columns: "mean", "sd", "lower" and "upper", if it has any.

        Args:
            level: The probability of the central interval.
        """

    def noise_interval(self, level: float = 0.95) -> tuple[Array, Array] | None:
        """The central interval of each response's noise sd; None if the noise is not uncertain.

        Args:
            level: The probability of that interval.
        """
        return None

    def log_likelihood(
        self, draws: Mapping[str, Array], X: Array, y: Array, *, weights: Array | None = None
    ) -> Array | None:
        """log p(yᵢ | θ) for each draw and row; None if the draws do not determine it.

        Args:
            draws: The variables by their names in the twin, with one draw along each first axis.
            X: The rows, with their columns in the fitted order.
            y: Their responses.
            weights: As for `update`.
        """
        return None

    @abstractmethod
    def facts(self) -> FactValues:
        """The noise, the evidence and any tuned values, labelled for printing."""

    @abstractmethod
    def conflict(self, names: Names = None) -> Conflict | None:
        """How the rows so far contradict the first prior, if they do.

        Args:
            names: Labels for the columns in the message, if the fit had none.
        """

    def warnings(self, names: Names = None) -> tuple[str, ...]:
        """Why the result may mislead, in sentences: a conflict, or data that settle too little."""
        conflict = self.conflict(names)
        return (conflict.message,) if conflict else ()

    def notes(self) -> tuple[str, ...]:
        """What else a reader must know, such as that a search ended on a boundary."""
        return ()

    @abstractmethod
    def _update(self, X: Array, y: Array, weights: ArrayLike | None) -> Self:
        """`update`, on arrays of matching rows whose columns are in the fitted order."""

    def _in_order(self) -> Self:
        """This prior, with what was given by name put in the order of `names` and `responses`."""
        return self

    def _named(self, names: Names = None) -> Names:
        return names if names is not None else self.names or None

    def _with(self, **fields: Any) -> Self:
        changed = copy.copy(self)
        for name in self._cached:
            vars(changed).pop(name, None)
        vars(changed).update(fields)
        return changed

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable; update() returns a new one.")

    def __repr__(self) -> str:
        size = "any number of" if self.columns is None else self.columns
        return f"<{type(self).__name__}: {size} coefficients, {self.rows:,} rows>"
