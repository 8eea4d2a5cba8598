"""Logistic regression by the Laplace approximation (Bishop's PRML, §4.5)."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit, ndtr

from conjugacy.analytic.approximate.base import Approximation
from conjugacy.analytic.approximate.separation import separation
from conjugacy.analytic.by_name import ForColumns
from conjugacy.analytic.conflict import Conflict
from conjugacy.analytic.design_checks import Names, checked_rows, require_columns
from conjugacy.analytic.linear import (
    GaussianPrior,
    linearised_conflict,
    require_independent,
    summarise,
    triangle,
)
from conjugacy.analytic.predictive import t_interval
from conjugacy.analytic.regression import FactValues, Options, TableOutline
from conjugacy.analytic.validation import finite_array, require_each
from conjugacy.arrays import Array
from conjugacy.distributions.frozen import Frozen
from conjugacy.distributions.normal import MultivariateNormal, inverse, log_det, solve
from conjugacy.errors import InputError, keyword

DEFAULT_SD = 2.5  # in log odds, for each of the uncorrelated, standardised columns

_DEFAULT_IN_WORDS = f"{DEFAULT_SD} on uncorrelated, standardised columns"
_MAX_STEPS = 200


class _LogisticFit(NamedTuple):
    X: Array
    y: Array
    prior_root: Array
    normal: MultivariateNormal
    log_evidence: float


class LogisticRegression(Approximation):
    """w ~ N(0, prior_sd²) and P(yᵢ = 1) = 1/(1 + exp(−xᵢᵀw)), approximated at the mode ŵ by

        w | y ≈ N(ŵ, Σ)      Σ⁻¹ = Σ₀⁻¹ + Xᵀ diag(p(1 − p)) X

    With no `prior_sd`, Σ₀ = 2.5² N (XᵀX)⁻¹. That is an sd of 2.5 on each column once they are made
    uncorrelated and scaled, so the fit does not depend on how they are scaled or combined.

    Args:
        prior_sd: The prior sd: one number, one for each column, or a dict or Series by name.

    Example:
        >>> X = [[1, 0], [1, 1], [1, 2], [1, 3]]
        >>> post = LogisticRegression().update(X, [0, 1, 0, 1])
        >>> print(post.predictive([[1, 3]]).mean().round(2))
        [0.68]
    """

    words, model, binary = "a logistic model", "logistic", True
    options = ("prior_sd", "prior_precision")
    stand_in = "those of the Laplace approximation, a normal with the curvature at the mode"

    _cached = ("_fit",)
    _batches: tuple[tuple[Array, Array], ...] = ()

    def __init__(self, *, prior_sd: ForColumns | None = None) -> None:
        if prior_sd is not None:
            self._state(prior_sd)

    @classmethod
    def from_options(cls, options: Options, table: TableOutline) -> Self:
        return cls(prior_sd=cls._prior_sd_in(options))

    def _update(self, X: Array, y: Array, weights: ArrayLike | None) -> Self:
        """It keeps the rows, and fits them all anew."""
        if weights is not None:
            raise InputError("Logistic regression takes no weights. Repeat the rows instead.")
        X, y, _ = checked_rows(X, y)
        y = finite_array(y, "y", ndim=1)
        require_each((y == 0) | (y == 1), y, "y", "be 0 or 1", "Code the two outcomes as 0 and 1.")
        if self._prior_sd is not None and self._prior_sd.shape not in ((), X.shape[1:]):
            raise InputError(f"prior_sd needs one number, or one per column ({X.shape[1]}).")
        require_columns(X.shape, self.columns, "X")
        return self._with(_batches=(*self._batches, (X.copy(), y.copy())))

    @property
    def rows(self) -> int:
        return sum(len(y) for _, y in self._batches)

    @property
    def columns(self) -> int | None:
        return self._batches[0][0].shape[1] if self._batches else None

    @property
    def hyperparameters(self) -> dict[str, Array | float | str | None]:
        if self.rows:
            return {"prior_mean": self.mean, "prior_sd": self.sd}
        return {
            "prior_mean": 0.0,
            "prior_sd": _DEFAULT_IN_WORDS if self._prior_sd is None else self.prior_sd,
        }

    @cached_property
    def _fit(self) -> _LogisticFit:
        if not self.rows:
            raise InputError("This logistic regression has no data yet. Call update(X, y) first.")
        X, y = map(np.concatenate, zip(*self._batches, strict=True))
        data = summarise(X, y)
        if self._prior_sd is None:
            remedy = f"give {keyword('prior_sd=')}, since the default prior inverts XᵀX"
            require_independent(data, np.ones(data.columns, bool), self._named(), remedy)
            root = triangle(data.design) / (DEFAULT_SD * np.sqrt(len(X)))
        else:
            root = np.diag(np.full(data.columns, 1 / self._prior_sd))
        # Columns such as year and year² cancel in Xw, so the search runs on uncorrelated ones.
        unit = triangle(np.vstack([data.design / 2, root]))
        back = inverse(unit)
        mode, upper, evidence = _laplace(X @ back, y, root @ back)
        normal = MultivariateNormal.from_root(back @ mode, upper @ unit)
        return _LogisticFit(X, y, root, normal, evidence)

    @property
    def coefficients(self) -> MultivariateNormal:
        return self._fit.normal.labelled(self._inputs)

    @property
    def log_evidence(self) -> float:
        """The Laplace approximation to log p(y)."""
        return self._fit.log_evidence

    def predictive(self, X_new: ArrayLike, *, weights: ArrayLike | None = None) -> Frozen:
        """A frozen Bernoulli a row, whose probability is averaged over the approximation."""
        from scipy import stats

        return stats.bernoulli(self.predictions(X_new, weights=weights)["mean"])

    def predictions(
        self, X_new: ArrayLike, level: float = 0.95, *, weights: ArrayLike | None = None
    ) -> dict[str, Array]:
        """The chance of a 1 with its interval, and the outcome's sd."""
        if weights is not None:
            raise InputError("Logistic regression takes no weights.")
        w, X = self.coefficients, self.new_rows(X_new)
        log_odds = X @ w.mean, np.linalg.norm(solve(w.root, X, transposed=True), axis=1)
        p, (lower, upper) = _mean_logistic(*log_odds), expit(t_interval(*log_odds, np.inf, level))
        return {"mean": p, "sd": np.sqrt(p * (1 - p)), "mean_lower": lower, "mean_upper": upper}

    def log_likelihood(
        self, draws: Mapping[str, Array], X: Array, y: Array, *, weights: Array | None = None
    ) -> Array:
        return log_expit((2 * y - 1) * (draws["w"] @ X.T))

    def conflict(self, names: Names = None) -> Conflict | None:
        """Near the mode, each row acts as z = xᵀŵ + (y − p)/v with precision v = p(1 − p)."""
        if not self.rows:
            return None
        X, y, root, normal, _ = self._fit
        log_odds = X @ normal.mean
        v = np.maximum(expit(log_odds) * expit(-log_odds), 1e-10)
        data = summarise(X, log_odds + (y - expit(log_odds)) / v, v)
        return linearised_conflict(GaussianPrior(np.zeros(()), root), data, self._named(names))

    def warnings(self, names: Names = None) -> tuple[str, ...]:
        """Separation, and any conflict with the prior."""
        if not self.rows:
            return ()
        X, y, _, normal, _ = self._fit
        separated = separation(X, y, expit((1 - 2 * y) * (X @ normal.mean)), self._named(names))
        return (*filter(None, [separated]), *super().warnings(names))

    def facts(self) -> FactValues:
        default = {"prior sd": _DEFAULT_IN_WORDS} if self._prior_sd is None else {}
        return {**default, "log evidence (approximate)": self.log_evidence}


def _laplace(X: Array, y: Array, root: Array) -> tuple[Array, Array, float]:
    """The mode, the root of the curvature there, and the log evidence.

    It is Newton's method on the concave log density, halving a step that overshoots.
    """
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
            return w + step, upper, here + log_det(root) - log_det(upper)
        while distance > 0.01 and height(w + step) < here:
            step /= 2
        w = w + step
    raise InputError(f"The mode was not found. Give a smaller {keyword('prior_sd')}.")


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
