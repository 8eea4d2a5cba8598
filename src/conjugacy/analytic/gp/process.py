"""Gaussian process regression (Rasmussen and Williams, chapters 2 and 5)."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.design_checks import Names, checked_design, checked_rows, checked_weights
from conjugacy.analytic.gp.algebra import CovarianceFunction
from conjugacy.analytic.gp.conditioning import (
    FITTED_MEANS,
    Conditioned,
    MeanFunction,
    Points,
    Settings,
    Trend,
    mean_at,
)
from conjugacy.analytic.gp.parser import parse_kernel
from conjugacy.analytic.gp.search import Search, maximise_evidence
from conjugacy.analytic.gp.wording import mean_in_words, tuning_notes
from conjugacy.analytic.validation import finite, finite_array, positive
from conjugacy.arrays import Array, Seed
from conjugacy.errors import InputError, require_at_most

MAX_POINTS = 20_000  # their covariance takes 3.2 GB

_FEWER = "Average or thin the rows, or regress on a spline basis."


class GaussianProcess:
    """f ~ GP(m, k), and y = f(x) + noise of sd `noise_sd`.

    A hyperparameter that is left out, the noise sd among them, is set by maximising the evidence
    of all the rows so far; `tune=True` tunes the given ones too, starting from their values.
    `mean_function` is a number, a function of X, or "constant" or "linear" to fit one. By default
    it is "constant" if anything else is tuned, and otherwise 0. `nugget_sd` gives f an independent
    term at every point.
    """

    def __init__(
        self,
        *,
        kernel: CovarianceFunction | str,
        noise_sd: float | None = None,
        mean_function: MeanFunction | float | str | None = None,
        nugget_sd: float = 0.0,
        tune: bool = False,
    ) -> None:
        kernel = parse_kernel(kernel) if isinstance(kernel, str) else kernel
        if not isinstance(kernel, CovarianceFunction):
            raise InputError(
                f'kernel must be like Matern(nu=1.5) or "se + linear", got {kernel!r}.'
            )
        self._tune_all = tune
        self._tuned = tune or noise_sd is None or None in kernel.values().values()
        self._given = Settings(
            kernel,
            None if noise_sd is None else positive(noise_sd, "noise_sd"),
            0.0 if finite(nugget_sd, "nugget_sd") == 0 else positive(nugget_sd, "nugget_sd"),
            _checked_mean(mean_function, self._tuned),
        )
        self._points: Points | None = None

    def update(self, X: ArrayLike, y: ArrayLike, *, weights: ArrayLike | None = None) -> Self:
        """The process given these rows too. X may be a vector, for one input."""
        X, y, weights = checked_rows(X, y, weights)
        X, y = self._inputs(X, "X"), finite_array(y, "y", ndim=1)
        require_at_most(self.rows + len(y), MAX_POINTS, "points of a Gaussian process", _FEWER)
        if len(y) == 0:
            return self
        batch = Points(X, y, weights)
        batches = [batch] if self._points is None else [self._points, batch]
        return self._with(self._given, Points(*map(np.concatenate, zip(*batches, strict=True))))

    def held(self) -> Self:
        """The same posterior with its hyperparameters fixed, so that later rows do not retune."""
        held = self._with(self._settings, self._points)
        held._tuned = held._tune_all = False
        return held

    def _with(self, given: Settings, points: Points | None) -> Self:
        other = object.__new__(type(self))
        other._given, other._points = given, points
        other._tuned, other._tune_all = self._tuned, self._tune_all
        return other

    def _inputs(self, X: ArrayLike, name: str) -> Array:
        if self._points is None:
            return checked_design(X, 1 if np.ndim(X) < 2 else None, name)
        return checked_design(X, self._points.X.shape[1], name)

    @cached_property
    def _search(self) -> Search:
        if not self._tuned or self._points is None:
            return Search(self._given, converged=True, edges=())
        return maximise_evidence(self._given, self._points, self._tune_all)

    @cached_property
    def _solution(self) -> Conditioned:
        return Conditioned(self._search.settings, self.points)

    @property
    def _settings(self) -> Settings:
        if self._points is None:
            return self._given
        return replace(self._search.settings, mean=self._solution.mean_function)

    @property
    def points(self) -> Points:
        """The rows so far: X, y and weights."""
        if self._points is None:
            raise InputError("This Gaussian process has no data yet. Call update(X, y) first.")
        return self._points

    @property
    def rows(self) -> int:
        return 0 if self._points is None else len(self._points.y)

    @property
    def is_tuned(self) -> bool:
        """Whether the data choose any hyperparameter or the mean function."""
        return self._tuned or isinstance(self._given.mean, str)

    @property
    def kernel(self) -> CovarianceFunction:
        """The kernel, with its tuned values once there are data."""
        return self._search.settings.kernel

    @property
    def noise_sd(self) -> float | None:
        return self._search.settings.noise_sd

    @property
    def nugget_sd(self) -> float:
        return self._given.nugget_sd

    @property
    def converged(self) -> bool:
        return self._search.converged

    @property
    def on_boundary(self) -> bool:
        return bool(self._search.edges)

    @property
    def log_evidence(self) -> float:
        """log p(y) of all the rows so far, at the hyperparameters in use."""
        return 0.0 if self._points is None else self._solution.log_evidence

    @property
    def effective_parameters(self) -> float:
        """The trace of the map from y to the posterior mean of f, the mean function aside."""
        return float(np.sum(self.points.weights * self.sd**2) / self._solution.noise_sd**2)

    @cached_property
    def _at_points(self) -> tuple[Array, Array]:
        return self._solution.at_points()

    @property
    def mean(self) -> Array:
        """The posterior mean of f at each row so far."""
        return self._at_points[0].copy()

    @property
    def sd(self) -> Array:
        return np.sqrt(self._at_points[1])

    @property
    def cov(self) -> Array:
        return self.joint()[1]

    def joint(self, X_new: ArrayLike | None = None) -> tuple[Array, Array]:
        """The posterior mean and covariance of f at the rows so far, and then at X_new."""
        X_new = self.points.X[:0] if X_new is None else self._inputs(X_new, "X_new")
        require_at_most(self.rows + len(X_new), MAX_POINTS, "points of one covariance", _FEWER)
        return self._solution.joint(X_new)

    def prior_mean(self, X: ArrayLike) -> Array:
        """The mean function at each row, as fitted if it is fitted."""
        settings = self._settings
        if isinstance(settings.mean, str) or None in settings.values().values():
            raise InputError(
                "Hyperparameters that are left out come from data. "
                "Call update(X, y) first, or give them all."
            )
        return mean_at(settings.mean, self._inputs(X, "X_new"))

    def _moments(self, X_new: ArrayLike) -> tuple[Array, Array]:
        X = self._inputs(X_new, "X_new")
        if self._points is None:
            return self.prior_mean(X), self.kernel.diagonal(X) + self.nugget_sd**2
        return self._solution.at(X)

    def latent(self, X_new: ArrayLike) -> Any:
        """f at new rows, without the noise: a frozen normal, one marginal a row."""
        from scipy import stats

        mean, variance = self._moments(X_new)
        return stats.norm(mean, np.sqrt(np.maximum(variance, np.finfo(float).tiny)))

    def predictive(self, X_new: ArrayLike, *, weights: ArrayLike | None = None) -> Any:
        """y at new rows: a frozen normal, one marginal a row."""
        from scipy import stats

        mean, variance = self._moments(X_new)
        assert self.noise_sd is not None
        noise_variance = self.noise_sd**2 / checked_weights(weights, len(mean))
        return stats.norm(mean, np.sqrt(variance + noise_variance))

    def draw(self, X_new: ArrayLike, size: int, seed: Seed = None) -> Array:
        """Functions drawn at new rows, shaped (size, rows); from the prior if there are no data."""
        X = self._inputs(X_new, "X_new")
        require_at_most(len(X), MAX_POINTS, "points of one covariance", _FEWER)
        if self._points is None:
            mean, cov = self.prior_mean(X), self.kernel(X) + self.nugget_sd**2 * np.eye(len(X))
        else:
            mean, cov = self.joint(X)
            mean, cov = mean[self.rows :], cov[self.rows :, self.rows :]
        rng = np.random.default_rng(seed)
        return rng.multivariate_normal(mean, cov, size, check_valid="ignore", method="eigh")

    def facts(self, names: Names = None) -> dict[str, float | str]:
        """The hyperparameters and the evidence, labelled for printing."""
        nugget = {"nugget sd": self.nugget_sd} if self.nugget_sd else {}
        return {
            "kernel": self.kernel.expression(names),
            "mean function": mean_in_words(self._solution.mean_function, names),
            "noise sd": self._solution.noise_sd,
            **nugget,
            "effective parameters": self.effective_parameters,
            "log evidence": self.log_evidence,
        }

    def notes(self, names: Names = None) -> tuple[str, ...]:
        """What a reader must know about the tuning."""
        return tuning_notes(self._search, names)

    def __repr__(self) -> str:
        return f"GaussianProcess({self.kernel}, noise_sd={self.noise_sd}, rows={self.rows})"


def _checked_mean(mean: Any, tuned: bool) -> MeanFunction | str:
    if mean is None:
        return "constant" if tuned else Trend(0.0)
    if not isinstance(mean, str):
        return mean if callable(mean) else Trend(finite(mean, "mean_function"))
    if mean not in ("zero", *FITTED_MEANS):
        raise InputError(
            f'The mean function must be "zero", "constant", "linear", a number or a function of '
            f"X, got {mean!r}."
        )
    return Trend(0.0) if mean == "zero" else mean
