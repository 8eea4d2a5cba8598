"""Logistic regression by the Laplace approximation (Bishop's PRML, §4.5)."""

import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit, ndtr

from conjugacy.analytic.approximate.base import Approximation
from conjugacy.analytic.design_checks import Names, checked_design, checked_rows, require_columns
from conjugacy.analytic.linear.summary import summarise, triangle
from conjugacy.analytic.validation import finite_array, positive_array, require_each
from conjugacy.arrays import Array
from conjugacy.distributions.normal import MultivariateNormal, log_det, solve
from conjugacy.errors import InputError

DEFAULT_SD = 2.5  # in log odds for each sd of a column

_MAX_STEPS = 200


class LogisticRegression(Approximation):
    """w ~ N(0, prior_sd²) and P(yᵢ = 1) = 1/(1 + exp(−xᵢᵀw)), approximated at the mode ŵ by

        w | y ≈ N(ŵ, Σ)      Σ⁻¹ = Σ₀⁻¹ + Xᵀ diag(p(1 − p)) X

    With no `prior_sd`, the sd is 2.5 on standardised columns, and on the log odds at their means.
    """

    stand_in = "those of the Laplace approximation, a normal with the curvature at the mode"

    def __init__(self, *, prior_sd: ArrayLike | None = None) -> None:
        self._prior_sd = None if prior_sd is None else positive_array(prior_sd, "prior_sd").copy()
        self._batches: tuple[tuple[Array, Array], ...] = ()

    def update(self, X: ArrayLike, y: ArrayLike, *, weights: ArrayLike | None = None) -> Self:
        """The approximation given these rows too. It keeps the rows, and fits them all anew."""
        if weights is not None:
            raise InputError("Logistic regression takes no weights. Repeat the rows instead.")
        X, y, _ = checked_rows(X, y)
        y = finite_array(y, "y", ndim=1)
        require_each((y == 0) | (y == 1), y, "y", "be 0 or 1", "Code the two outcomes as 0 and 1.")
        require_columns(X.shape, self._batches[0][0].shape[1] if self._batches else None, "X")
        if self._prior_sd is not None and self._prior_sd.shape not in ((), X.shape[1:]):
            raise InputError(f"prior_sd needs one number, or one per column ({X.shape[1]}).")
        updated = copy.copy(self)
        vars(updated).pop("_fit", None)
        updated._batches = (*self._batches, (X.copy(), y.copy()))
        return updated

    @property
    def rows(self) -> int:
        return sum(len(y) for _, y in self._batches)

    @property
    def prior_sd(self) -> Array | None:
        return copy.copy(self._prior_sd)

    @cached_property
    def _fit(self) -> tuple[MultivariateNormal, float]:
        if not self.rows:
            raise InputError("This logistic regression has no data yet. Call update(X, y) first.")
        X, y = map(np.concatenate, zip(*self._batches, strict=True))
        if self._prior_sd is None:
            return _laplace(X, y, _standardised_root(X))
        return _laplace(X, y, np.diag(np.full(X.shape[1], 1 / self._prior_sd)))

    @property
    def coefficients(self) -> MultivariateNormal:
        return self._fit[0]

    @property
    def log_evidence(self) -> float:
        """The Laplace approximation to log p(y)."""
        return self._fit[1]

    def predictive(self, X_new: ArrayLike, *, weights: None = None) -> Any:
        """A frozen Bernoulli a row, whose probability is averaged over the approximation."""
        from scipy import stats

        w = self.coefficients
        X = checked_design(X_new, w.dim)
        sd = np.linalg.norm(solve(w.root, X, transposed=True), axis=1)
        return stats.bernoulli(_mean_logistic(X @ w.mean, sd))

    def facts(self, names: Names = None) -> dict[str, float | str]:
        """The prior and the evidence, labelled for printing."""
        default = {"prior sd": f"{DEFAULT_SD} on standardised columns"}
        evidence = {"log evidence (approximate)": self.log_evidence}
        return {**(default if self._prior_sd is None else {}), **evidence}


def _standardised_root(X: Array) -> Array:
    """The root of the prior precision. With no intercept, columns are scaled but not centred."""
    constant = np.ptp(X, axis=0) == 0
    intercept = np.flatnonzero(constant & (X[0] != 0))[:1]
    centre = X.mean(axis=0) * len(intercept)
    scales = np.sqrt(np.mean((X - centre) ** 2, axis=0))
    rows = np.diag(np.where(constant, 1.0, scales))
    rows[intercept] = centre
    return triangle(rows / DEFAULT_SD)


def _laplace(X: Array, y: Array, root: Array) -> tuple[MultivariateNormal, float]:
    """Newton's method on the concave log density, halving a step that overshoots."""
    signs = 2 * y - 1

    def height(w: Array) -> float:
        return float(log_expit(signs * (X @ w)).sum() - np.sum((root @ w) ** 2) / 2)

    w = np.zeros(X.shape[1])
    for _ in range(_MAX_STEPS):
        margins = signs * (X @ w)
        missed = expit(-margins)
        curvature = np.maximum(missed * expit(margins), np.finfo(float).tiny)
        upper = triangle(np.vstack([summarise(X, y, curvature).design, root]))
        white = solve(upper, (signs * missed) @ X - root.T @ (root @ w), transposed=True)
        step, distance, here = solve(upper, white), np.linalg.norm(white), height(w)
        if distance < 1e-7:  # in posterior sds
            # log p(y) ≈ log p(y | ŵ) + log p(ŵ) + ½ log |2πΣ|
            evidence = here + log_det(root) - log_det(upper)
            return MultivariateNormal.from_root(w + step, upper), evidence
        while distance > 0.01 and height(w + step) < here:
            step /= 2
        w = w + step
    raise InputError("The mode was not found. Centre the columns, or give a smaller prior_sd.")


def _mean_logistic(mean: Array, sd: Array) -> Array:
    """E[1/(1 + e⁻ᵃ)] for a ~ N(mean, sd²), which is also E[Φ((mean − l)/sd)] for a logistic l.

    The trapezoid rule is exact to rounding on whichever of the two varies the more slowly.
    """
    step, total = 0.4, np.zeros(len(mean))
    narrow, wide = sd <= 1, sd > 1
    for z in np.arange(-25, 26) * step:
        total[narrow] += expit(mean[narrow] + sd[narrow] * z) * np.exp(-z * z / 2)
    total /= np.sqrt(2 * np.pi)
    for u in np.arange(-100, 101) * step:
        total[wide] += ndtr((mean[wide] - u) / sd[wide]) * expit(u) * expit(-u)
    return np.minimum(total * step, 1.0)
