"""Why a flat prior and these rows give no proper posterior."""

from typing import Literal

import numpy as np

from conjugacy.analytic.design_checks import Names, column_name
from conjugacy.analytic.linear.summary import Summary, triangle
from conjugacy.arrays import Array
from conjugacy.distributions.normal import inverse
from conjugacy.errors import InputError

type Kind = Literal["collinear", "few rows", "perfect fit"]

EPS = np.finfo(float).eps


class ImproperPosterior(InputError):
    """The data do not make up for what an improper prior leaves open.

    Args:
        kind: "collinear", "few rows" or "perfect fit".
        cause: What is wrong, as a sentence.
        remedy: What would help, as a sentence.

    Example:
        >>> try:
        ...     UnknownNoiseRegression().update([[1, 2], [2, 4], [3, 6]], [1, 0, 2])
        ... except ImproperPosterior as error:
        ...     print(error.kind)
        collinear
    """

    def __init__(self, kind: Kind, cause: str, remedy: str) -> None:
        super().__init__(kind, cause, remedy)
        self.kind, self.cause, self.remedy = kind, cause, remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


def round_off(rows: int) -> float:
    """The relative size below which a factor of that many rows cannot tell a length from zero."""
    return 2 * EPS * max(50.0, np.sqrt(rows))


def require_rows(rows: int, needed: int, purpose: str, remedy: str) -> None:
    if rows < needed:
        cause = f"Too few rows: {purpose} takes at least {needed:,}, and the data have {rows:,}."
        raise ImproperPosterior("few rows", cause, f"Add rows, or {remedy}.")


def require_independent(data: Summary, flat: np.ndarray, names: Names, remedy: str) -> None:
    """Refuse flat coefficients that the rows cannot tell apart."""
    columns = np.flatnonzero(flat)
    require_rows(data.rows, len(columns), f"fitting {len(columns):,} coefficients", remedy)
    dependent = _first_dependence(triangle(data.design[:, columns]), round_off(data.rows))
    if not len(dependent):
        return
    *others, last = (column_name(index, names) for index in columns[dependent])
    if others:
        listed = ", ".join(others[:6]) + (f" and {len(others) - 6} more" if others[6:] else "")
        relation = "multiple" if len(others) == 1 else "linear combination"
        cause = f"The columns are collinear: {last} is a {relation} of {listed}."
    else:
        cause = f"The columns are collinear: {last} is zero in every row."
    raise ImproperPosterior("collinear", cause, f"Drop that column, or {remedy}.")


def require_residual(data: Summary, mean: Array, residual: Array, remedy: str) -> None:
    """Refuse residuals that are only the round-off of y − Xw."""
    terms = np.linalg.norm(data.design, axis=0) @ np.abs(mean)
    terms += np.linalg.norm(data.response, axis=0)
    if terms.all() and np.linalg.svdvals(residual / terms)[-1] > round_off(data.rows):
        return
    fitted = "the response" if data.responses == 1 else "a response, or a combination of them,"
    cause = f"A perfect fit: the columns give {fitted} exactly, so the noise cannot be estimated."
    raise ImproperPosterior("perfect fit", cause, f"Check the columns, or {remedy}.")


def _first_dependence(upper: Array, tolerance: float) -> np.ndarray:
    """The first column that depends on earlier ones, preceded by those; empty if there is none.

    With columns of unit length, column j of R⁻¹ is the combination that comes closest to
    cancelling column j, divided by what is left.
    """
    lengths = np.linalg.norm(upper, axis=0)
    unit = upper / np.where(lengths > 0, lengths, 1.0)
    np.fill_diagonal(unit, np.maximum(unit.diagonal(), EPS))
    combinations = np.abs(inverse(unit))
    with np.errstate(over="ignore"):
        dependent = np.flatnonzero(~(combinations.sum(axis=0) < 1 / tolerance))
    if not len(dependent):
        return dependent
    last = dependent[0]
    shares = combinations[:last, last] / combinations[: last + 1, last].max()
    return np.append(np.flatnonzero(shares > 1e-7), last)
