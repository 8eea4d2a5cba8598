"""Gaussian process regression (Rasmussen and Williams, chapters 2 and 5)."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.conflict import Conflict
from conjugacy.analytic.design_checks import Names, checked_rows, checked_weights, require_columns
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
from conjugacy.analytic.gp.conflict import process_conflict
from conjugacy.analytic.gp.parser import parse_kernel
from conjugacy.analytic.gp.search import Search, maximise_evidence
from conjugacy.analytic.gp.wording import mean_in_words, tuning_notes
from conjugacy.analytic.predictive import PredictiveParts
from conjugacy.analytic.regression import FactValues, Options, Regression, TableOutline, stated_sd
from conjugacy.analytic.validation import finite, finite_array, positive
from conjugacy.arrays import Array, Seed
from conjugacy.distributions.frozen import Frozen
from conjugacy.errors import InputError, require_at_most

MAX_POINTS = 20_000  # their covariance takes 3.2 GB

_FEWER = "Average or thin the rows, or regress on a spline basis."


class GaussianProcess(Regression):
    """f ~ GP(m, k), and y = f(x) + noise of sd `noise_sd`.

    A hyperparameter that is left out, the noise sd among them, is set by maximising the evidence
    of all the rows so far; `tune=True` tunes the given ones too, starting from their values.
    `mean_function` is a number, a function of X, or "constant" or "linear" to fit one. By default
    it is "constant" if anything else is tuned, and otherwise 0. `nugget_sd` gives f an independent
    term at every point.

    Args:
        kernel: The covariance function, or text such as "se + periodic(period=1)".
        noise_sd: The sd of the noise. It is tuned if left out.
        mean_function: A number, a function of X, or "zero", "constant" or "linear".
        nugget_sd: The sd of a term of f that is independent at every point.
        tune: Whether to tune the given hyperparameters too.

    Example:
        >>> prior = GaussianProcess(kernel="se(length=1, sd=1)", noise_sd=0.1)
        >>> print(prior.update([0, 1, 2], [0, 1, 0]).predictive([0.5]).mean().round(2))
        [0.66]
    """

    words, model, has_coefficients = "a Gaussian process", "gp", False
    implied_by = ("kernel",)
    options = ("kernel", "noise_sd", "noise_precision", "mean_function", "nugget_sd", "tune")

    _cached = ("_search", "_solution", "_at_points")
    _given: Settings
    _tuned: bool  # some hyperparameter comes from the data
    _tune_all: bool
    _points: Points | None = None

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
        tuned = tune or noise_sd is None or None in kernel.values().values()
        given = Settings(
            kernel,
            None if noise_sd is None else positive(noise_sd, "noise_sd"),
            0.0 if finite(nugget_sd, "nugget_sd") == 0 else positive(nugget_sd, "nugget_sd"),
            _checked_mean(mean_function, tuned),
        )
        vars(self).update(_given=given, _tuned=tuned, _tune_all=tune)

    @classmethod
    def from_options(cls, options: Options, table: TableOutline) -> Self:
        """A table's level is fitted unless a mean is stated. Simulated data have none to fit."""
        return cls(
            kernel=parse_kernel(options.get("kernel", "se"), table.names),
            noise_sd=stated_sd(options, "noise"),
            mean_function=options.get("mean_function", None if table.simulated else "constant"),
            nugget_sd=options.get("nugget_sd", 0.0),
            tune="tune" in options,
        )

    def _update(self, X: Array, y: Array, weights: ArrayLike | None) -> Self:
        X, y, weights = checked_rows(X, y, weights)
        require_columns(X.shape, self.columns, "X")
        y = finite_array(y, "y", ndim=1)
        require_at_most(self.rows + len(y), MAX_POINTS, "points of a Gaussian process", _FEWER)
        if len(y) == 0:
            return self
        batch = Points(X, y, weights)
        batches = [batch] if self._points is None else [self._points, batch]
        return self._with(_points=Points(*map(np.concatenate, zip(*batches, strict=True))))

    def held(self) -> Self:
        """The same posterior with its hyperparameters fixed, so that later rows do not retune."""
        return self._with(_given=self._settings, _tuned=False, _tune_all=False)

    def new_rows(self, X_new: ArrayLike, *, weights: ArrayLike | None = None) -> Array:
        """As for any regression. Before there are data, a vector is one input at several rows."""
        if not (self.columns or self.names) and np.ndim(X_new) < 2:
            X_new = np.reshape(X_new, (-1, 1))
        return super().new_rows(X_new, weights=weights)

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
    def columns(self) -> int | None:
        return None if self._points is None else self._points.X.shape[1]

    @property
    def hyperparameters(self) -> dict[str, Array | float | str | None]:
        mean = self._settings.mean
        return {
            "kernel": self.kernel.expression(self._named()),
            "noise_sd": "tuned" if self.noise_sd is None else self.noise_sd,
            "mean_function": mean if isinstance(mean, str) else mean_in_words(mean, self._named()),
            "nugget_sd": self.nugget_sd,
        }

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
        X_new = self.points.X[:0] if X_new is None else self.new_rows(X_new)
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
        return mean_at(settings.mean, self.new_rows(X))

    def _moments(self, X_new: ArrayLike) -> tuple[Array, Array]:
        X = self.new_rows(X_new)
        if self._points is None:
            return self.prior_mean(X), self.kernel.diagonal(X) + self.nugget_sd**2
        return self._solution.at(X)

    def latent(self, X_new: ArrayLike) -> Frozen:
        """f at new rows, without the noise: a frozen normal, one marginal a row."""
        from scipy import stats

        mean, variance = self._moments(X_new)
        return stats.norm(mean, np.sqrt(np.maximum(variance, np.finfo(float).tiny)))

    def predictive_parts(
        self, X_new: ArrayLike, *, weights: ArrayLike | None = None
    ) -> PredictiveParts:
        """The predictive of each new row, with the noise's and the function's variances apart."""
        mean, variance = self._moments(self.new_rows(X_new, weights=weights))
        assert self.noise_sd is not None
        noise_variance = self.noise_sd**2 / checked_weights(weights, len(mean))
        return PredictiveParts(mean, noise_variance, variance, np.inf)

    def predictive(self, X_new: ArrayLike, *, weights: ArrayLike | None = None) -> Frozen:
        """y at new rows: a frozen normal, one marginal a row."""
        return self.predictive_parts(X_new, weights=weights).distribution()

    def predictions(
        self, X_new: ArrayLike, level: float = 0.95, *, weights: ArrayLike | None = None
    ) -> dict[str, Array]:
        return self.predictive_parts(X_new, weights=weights).columns(level)

    def held_out(
        self, X: ArrayLike, y: ArrayLike, *, weights: ArrayLike | None = None
    ) -> PredictiveParts:
        """Each row has a nugget of its own, which so counts as noise."""
        parts, nugget = self.predictive_parts(X, weights=weights), self.nugget_sd**2
        noise, smooth = parts.noise_part + nugget, parts.parameter_part - nugget
        return PredictiveParts(parts.location, noise, smooth, np.inf).leaving_out(np.ravel(y))

    def estimates(self, level: float = 0.95) -> dict[str, Array]:
        """Nothing, since a process has no coefficients."""
        return {}

    def conflict(self, names: Names = None) -> Conflict | None:
        if self._points is None:
            return None
        mean, width = self._given.mean, self._points.X.shape[1]
        fitted = {"constant": 1, "linear": 1 + width}[mean] if isinstance(mean, str) else 0
        return process_conflict(self._solution, self.effective_parameters, fitted)

    def draw(self, X_new: ArrayLike, size: int, seed: Seed = None) -> Array:
        """Functions drawn at new rows, shaped (size, rows); from the prior if there are no data."""
        X = self.new_rows(X_new)
        require_at_most(len(X), MAX_POINTS, "points of one covariance", _FEWER)
        if self._points is None:
            mean, cov = self.prior_mean(X), self.kernel(X) + self.nugget_sd**2 * np.eye(len(X))
        else:
            mean, cov = self.joint(X)
            mean, cov = mean[self.rows :], cov[self.rows :, self.rows :]
        rng = np.random.default_rng(seed)
        return rng.multivariate_normal(mean, cov, size, check_valid="ignore", method="eigh")

    def facts(self) -> FactValues:
        """The hyperparameters and the evidence, labelled for printing."""
        nugget = {"nugget sd": self.nugget_sd} if self.nugget_sd else {}
        return {
            "kernel": self.kernel.expression(self._named()),
            "mean function": mean_in_words(self._solution.mean_function, self._named()),
            "noise sd": self._solution.noise_sd,
            **nugget,
            "effective parameters": self.effective_parameters,
            "log evidence": self.log_evidence,
        }

    def notes(self) -> tuple[str, ...]:
        """What a reader must know about the tuning."""
        return tuning_notes(self._search, self._named())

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
