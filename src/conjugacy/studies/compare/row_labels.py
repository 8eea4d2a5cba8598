"""What the user calls the values that a regression's check knows only as "y[0]" or "f[3]"."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from conjugacy.analytic import Regression
from conjugacy.arrays import Array
from conjugacy.catalog import Problem
from conjugacy.catalog.regression import NEW_ROWS, between_rows, own_rows

_MOST_INPUTS = 3


def readable_labels(
    posterior: Regression,
    problem: Problem,
    names: Sequence[str],
    rows: NDArray[Any],
    new_rows: NDArray[Any],
) -> dict[str, str]:
    """The twin's label → the user's. `rows` and `new_rows` label the rows of X and of X_new."""
    X_new = problem.options.get("X_new")
    if not posterior.has_coefficients:
        return _by_inputs(posterior, X_new, names)
    if X_new is None:
        places = [f"row {rows[i]}" for i in own_rows(len(rows))]
    else:
        places = [f"new row {label}" for label in new_rows[:NEW_ROWS]]
    if not posterior.several_responses:
        return {f"y[{i}]": place for i, place in enumerate(places)}
    responses = posterior.responses or [f"y{k}" for k in range(problem.data[1].size // len(rows))]
    return {
        f"y[{i}, {k}]": f"{place}: {response}"
        for i, place in enumerate(places)
        for k, response in enumerate(responses)
    }


def _by_inputs(process: Any, X_new: Array | None, names: Sequence[str]) -> dict[str, str]:
    X = process.points.X
    new = between_rows(X) if X_new is None else process.new_rows(X_new)[:NEW_ROWS]

    def inputs(row: Array) -> str:
        shown = [f"{name} = {x:.6g}" for name, x in zip(names[:_MOST_INPUTS], row, strict=False)]
        return ", ".join(shown + ["…"] * (len(row) > _MOST_INPUTS))

    labels = {f"f[{i}]": f"f({inputs(row)})" for i, row in enumerate([*X, *new])}
    return labels | {f"y[{i}]": inputs(row) for i, row in enumerate(new)}
