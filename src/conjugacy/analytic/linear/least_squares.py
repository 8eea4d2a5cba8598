"""Least squares, as accurate as the numbers given allow."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.design_checks import Names, checked_design, checked_rows
from conjugacy.analytic.linear.extra_precision import product
from conjugacy.analytic.linear.propriety import EPS, require_independent
from conjugacy.analytic.linear.summary import summarise, triangle
from conjugacy.analytic.predictive import plug_in
from conjugacy.analytic.validation import positive
from conjugacy.arrays import Array
from conjugacy.distributions.frozen import Frozen
from conjugacy.distributions.normal import inverse, solve
from conjugacy.errors import InputError
from conjugacy.labels import ColumnLabels, Labels

# Refinement costs many times the first pass, so it is skipped when the error is surely below this.
GOOD_ENOUGH = 1e-10
# In a design with more entries than this, a coefficient near zero is judged by its standard error.
LARGE = 1_000_000
STEPS = 3


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """The maximum-likelihood coefficients, with their classical standard errors.

    Attributes:
        coef: The coefficients.
        rss: The weighted residual sum of squares.
        df: The number of rows less the number of columns.
        unscaled_cov: (XᵀX)⁻¹.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> print(least_squares(X, y).stderr.round(3))
        [0.169 0.091]
    """

    coef: Array
    rss: float
    df: int
    unscaled_cov: Array
    _inputs: ColumnLabels = field(default_factory=ColumnLabels, repr=False)

    @property
    def names(self) -> Labels:
        """The labels of X's columns, in the order of `coef`; empty if it had none."""
        return self._inputs.names

    @property
    def noise_sd(self) -> float:
        """√(RSS/(N − D)); NaN when no row is to spare."""
        return float(np.sqrt(self.rss / self.df)) if self.df else np.nan

    @property
    def cov(self) -> Array:
        return self.noise_sd**2 * self.unscaled_cov

    @property
    def stderr(self) -> Array:
        return self.noise_sd * np.sqrt(self.unscaled_cov.diagonal())

    def predictive(self, X_new: ArrayLike, *, noise_sd: float | None = None) -> Frozen:
        """The plug-in N(coefᵀx*, noise_sd²), by default with this fit's own noise sd."""
        sd = positive(self.noise_sd if noise_sd is None else noise_sd, "noise_sd")
        X = checked_design(self._inputs.ordered(X_new, "X_new"), len(self.coef))
        return plug_in(X @ self.coef, sd)


def least_squares(
    X: ArrayLike, y: ArrayLike, *, weights: ArrayLike | None = None, names: Names = None
) -> LeastSquares:
    """Minimise Σ weightᵢ (yᵢ − xᵢᵀw)². Collinear columns are refused; `names` label them.

    Args:
        X: The design, with one row for each observation.
        y: The response in each row.
        weights: A positive factor on each row's noise precision.
        names: Labels for the columns of X.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> print(least_squares(X, y).coef.round(2))
        [1.09 1.94]
    """
    inputs, X = ColumnLabels().joined(X, "X", names)
    data = summarise(X, y, weights)
    if names is not None and len(names) != data.columns:
        raise InputError(f"names needs one per column ({data.columns}), got {len(names)}.")
    if data.responses != 1:
        raise InputError(f"y has {data.responses} columns. Fit one response at a time.")
    remedy = "use KnownNoiseRegression with prior_sd=, whose MAP is ridge regression"
    require_independent(data, np.ones(data.columns, bool), inputs.names or None, remedy)
    upper = triangle(data.factor)
    factor = inverse(upper[:-1, :-1])
    coef, rss = solve(upper[:-1, :-1], upper[:-1, -1]), upper[-1, -1] ** 2
    if not _is_accurate(upper, factor, coef, data.rows):
        X, y, weights = checked_rows(X, y, weights)
        rows = np.column_stack([X, y]) * np.sqrt(weights)[:, None]
        coef, factor, rss = _refined(rows, coef, factor)
    return LeastSquares(coef, float(rss), data.rows - data.columns, factor @ factor.T, inputs)


def _is_accurate(upper: Array, factor: Array, coef: Array, rows: int) -> bool:
    """Bound the first-order effect of one rounding error in each column, for w and the residual."""
    lengths, residual = np.linalg.norm(upper, axis=0), upper[-1, -1]
    terms = lengths[:-1] @ np.abs(coef) + lengths[-1]
    cov = factor @ factor.T
    errors = np.sqrt(cov.diagonal()) * terms + np.abs(cov) @ lengths[:-1] * residual
    stderr = residual * np.sqrt(cov.diagonal() / rows)
    sizes = np.append(np.abs(coef) + stderr * (rows * len(coef) > LARGE), residual)
    return bool((EPS * np.append(errors, terms) <= GOOD_ENOUGH * sizes).all())


def _refined(rows: Array, coef: Array, factor: Array) -> tuple[Array, Array, float]:
    """Correct w and T, where TTᵀ ≈ (XᵀX)⁻¹, against a Gram matrix in extra precision."""
    # Scaling by powers of two is exact, and keeps columns in small units from losing bits.
    units = np.ldexp(1.0, np.frexp(np.abs(rows).max(axis=0))[1])
    rows = rows / units
    coef, factor = coef * units[:-1] / units[-1], factor * units[:-1, None]
    gram = product(rows.T, rows)
    # TᵀXᵀXT is nearly I, so its Cholesky factor is accurate, and corrects T.
    padded = np.vstack([factor, np.zeros(len(coef))])
    nearly_identity = ((gram @ padded).transposed() @ padded).rounded()
    factor = factor @ inverse(np.linalg.cholesky(nearly_identity, upper=True))
    for _ in range(STEPS):
        gradient = (gram @ np.append(-coef, 1.0)[:, None]).rounded()[:-1, 0]
        coef = coef + factor @ (factor.T @ gradient)
    residuals = product(rows, np.append(-coef, 1.0)[:, None]).rounded() * units[-1]
    return coef * units[-1] / units[:-1], factor / units[:-1, None], np.square(residuals).sum()
