"""What the cases of all regressions share: their arguments, and the rows at which to predict."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from conjugacy.analytic import Regression
from conjugacy.analytic.design_checks import Names, checked_design, checked_weights
from conjugacy.arrays import Array
from conjugacy.catalog.pair import Case
from conjugacy.errors import InputError

# The predictive is checked at this many of the data's rows, or at the first so many of `X_new`.
OWN_ROWS, NEW_ROWS = 5, 24

type TwinBuilder = Callable[..., Any]  # a function of `models`, with its prior filled in


@dataclass(frozen=True, eq=False)
class MatchedRows:
    """The data of a case, as arrays whose columns are in the prior's order."""

    X: Array
    y: Array
    weights: Array | None
    X_new: Array | None

    def new_data(self) -> dict[str, Array]:
        """The twin's data at which the predictive is checked."""
        if self.X_new is not None:
            X, weights = self.X_new, np.ones(len(self.X_new))
        else:
            own = own_rows(len(self.X))
            X, weights = self.X[own], checked_weights(self.weights, len(self.X))[own]
        return {"X": X} if self.weights is None else {"X": X, "weights": weights}


def own_rows(count: int) -> NDArray[np.intp]:
    """The rows of the data at which the predictive is checked, if no new ones are given."""
    return np.linspace(0, count - 1, min(count, OWN_ROWS)).astype(np.intp)


def regression_case(
    build: Callable[[Any, MatchedRows], Case],
    prior: Regression,
    X: ArrayLike,
    y: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    X_new: ArrayLike | None = None,
    names: Names = None,
    responses: Names = None,
) -> Case:
    """A `Pair.case` once `build` is bound, which gets the labelled prior and the matched rows."""
    prior, X, y = prior.matched(X, y, weights=weights, names=names, responses=responses)
    if not len(X):
        raise InputError("There are no rows to compare the closed form and its twin on.")
    if X_new is not None:
        X_new = prior.new_rows(X_new) if prior.names else X_new
        X_new = checked_design(X_new, X.shape[1])[:NEW_ROWS]
    weights = None if weights is None else checked_weights(weights, len(X))
    return build(prior, MatchedRows(X, y, weights, X_new))


def require_no_rows(prior: Regression) -> None:
    """Refuse a posterior as the prior, where the twin would need the rows behind it."""
    if prior.rows:
        raise InputError(
            f"This {type(prior).__name__} has already seen {prior.rows:,} rows, and its twin needs "
            "them all. Compare the first prior on all the rows at once."
        )
