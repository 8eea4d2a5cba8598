"""What every conjugate linear regression shares."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.design_checks import (
    Names,
    checked_design,
    checked_rows,
    checked_weights,
    column_labels,
    require_columns,
)
from conjugacy.analytic.linear.conflict import Conflict, find_conflict
from conjugacy.analytic.linear.leave_one_out import LeaveOneOut, leave_one_out
from conjugacy.analytic.linear.noise import Noise
from conjugacy.analytic.linear.predictive import (
    PredictiveParts,
    plug_in,
    t_interval,
    t_mean,
    t_variance,
)
from conjugacy.analytic.linear.prior import GaussianPrior
from conjugacy.analytic.linear.propriety import require_independent
from conjugacy.analytic.linear.solution import Solution, combine, unconstrained
from conjugacy.analytic.linear.summary import Summary, summarise
from conjugacy.arrays import Array, Seed
from conjugacy.errors import InputError


class LinearRegression(ABC):
    """y = Xw + noise, with a Gaussian prior on w. Immutable: a posterior is the next prior.

    It holds the first prior and a summary of all rows so far, so batches add no round-off of
    their own beyond the summary's.
    """

    several_responses: ClassVar[bool] = False
    _prior_remedy: ClassVar[str]

    prior: GaussianPrior
    noise: Noise
    data: Summary | None = None
    _solution: Solution | None = None
    _labels: tuple[str, ...] = ()  # of the columns, if they came in a data frame

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable; update() returns a new one.")

    def __repr__(self) -> str:
        size = "any number of" if self.columns is None else self.columns
        return f"<{type(self).__name__}: {size} coefficients, {self.rows:,} rows>"

    def update(
        self, X: ArrayLike, y: ArrayLike, *, weights: ArrayLike | None = None, names: Names = None
    ) -> Self:
        """The posterior given these rows too. A weight multiplies its row's noise precision.

        `names` label the columns in error messages.
        """
        labels = column_labels(X, self._labels)
        return self.absorb(summarise(X, y, weights), names=names)._with(_labels=labels)

    def update_batches(self, batches: Iterable[Sequence[Any]], *, names: Names = None) -> Self:
        """`update` on a stream of (X, y) or (X, y, weights), which only as a whole must suffice."""
        data, labels = None, self._labels
        for batch in batches:
            labels = column_labels(batch[0], labels)
            summary = summarise(*batch)
            data = summary if data is None else data.merge(summary)
        return self if data is None else self.absorb(data, names=names)._with(_labels=labels)

    def absorb(self, data: Summary, *, names: Names = None) -> Self:
        """`update` on rows that are already summarised."""
        require_columns((data.rows, data.columns), self.columns, "X")
        if names is not None and len(names) != data.columns:
            raise InputError(f"names needs one per column ({data.columns}), got {len(names)}.")
        if data.responses != 1 and not self.several_responses:
            raise InputError(
                f"y has {data.responses} columns. For several responses use "
                "MultiResponseRegression."
            )
        data = data if self.data is None else self.data.merge(data)
        if not data.rows:
            return self._with(data=data, _solution=None)
        fixed = self.fixed_by(data, names)
        return fixed._with(data=data, _solution=fixed._solve(data, names))

    def fixed_by(self, data: Summary, names: Names) -> Self:
        """This prior, with whatever it takes from the design settled by these rows."""
        return self

    def leave_one_out(
        self, X: ArrayLike, y: ArrayLike, *, weights: ArrayLike | None = None
    ) -> LeaveOneOut:
        """Each row's predictive given this prior and all the other rows. Call it on the prior."""
        return leave_one_out(self, *checked_rows(X, y, weights))

    @property
    def rows(self) -> int:
        """How many rows it has seen."""
        return 0 if self.data is None else self.data.rows

    @property
    def columns(self) -> int | None:
        """The number of coefficients, once the prior or the data have fixed it."""
        return self.prior.columns if self.data is None else self.data.columns

    @property
    def is_proper(self) -> bool:
        """Whether the first prior was proper, so that the evidence has no arbitrary constant."""
        return self.noise.is_proper and not self.prior.flat.any()

    @property
    def log_evidence(self) -> float:
        """log p(y | X) of all rows so far. Flat parts of the prior count as density 1."""
        if self.data is None or not self.rows:
            return 0.0
        solution = self.solution
        volume = self.data.responses * (solution.log_shrinkage + self.data.log_weight / 2)
        return volume + self.noise.log_evidence(self.rows, self._flat, solution.residual)

    @property
    def df(self) -> float:
        """The degrees of freedom of each coefficient's t; infinite if the noise is known."""
        return self.noise.t_df(self.rows - self._flat, len(self.solution.residual))

    @property
    def map(self) -> Array:
        """The most probable w. Under a zero-mean, spherical prior it is ridge with penalty λ/β."""
        return self._shaped(self.solution.mean).copy()

    @property
    def mean(self) -> Array:
        return t_mean(self.map, self.df)

    @property
    def cov(self) -> Array:
        """The marginal covariance of w; for several responses, of w.ravel()."""
        rows, noise = self.solution.matrix(), self._t_shape()
        shape = rows[:, None, :, None] * noise[:, None, :]
        return t_variance(shape.reshape(len(rows) * len(noise), -1), self.df)

    @property
    def sd(self) -> Array:
        return np.sqrt(t_variance(self._squared_scales(self.solution.variances()), self.df))

    @property
    def missing_moments(self) -> dict[str, str]:
        """Why "mean" or "sd" does not exist, for those that do not."""
        return {
            moment: f"the posterior is a t with ν = {self.df:g}, and a {word} needs ν > {order}"
            for moment, word, order in [("mean", "mean", 1), ("sd", "variance", 2)]
            if self.df <= order
        }

    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        """The central credible interval of each coefficient."""
        scale = np.sqrt(self._squared_scales(self.solution.variances()))
        return t_interval(self.map, scale, self.df, level)

    @property
    @abstractmethod
    def coefficients(self) -> Any:
        """The marginal distribution of w."""

    def draw(self, size: int, seed: Seed = None) -> Array:
        """`size` independent draws of w, along the first axis."""
        rng, solution = np.random.default_rng(seed), self.solution
        draws = solution.colour(rng.standard_normal((size, len(solution.mean))))
        if np.isfinite(self.df):
            draws *= np.sqrt(self._t_shape() * self.df / rng.chisquare(self.df, (size, 1)))
        return self.map + draws

    def predictive_parts(
        self, X_new: ArrayLike, *, weights: ArrayLike | None = None
    ) -> PredictiveParts:
        """The predictive of each new row, with the noise's and the coefficients' parts apart."""
        X = self._new_rows(X_new)
        sized = self._sized(X.shape[1])
        return PredictiveParts(
            X @ sized.map,
            sized._squared_scales(self.noise.unit**2 / checked_weights(weights, len(X))),
            sized._squared_scales(sized.solution.leverage(X)),
            sized.df,
        )

    def predictive(self, X_new: ArrayLike, *, weights: ArrayLike | None = None) -> Any:
        """The posterior predictive: a frozen SciPy distribution with one marginal a row."""
        return self.predictive_parts(X_new, weights=weights).distribution()

    def map_predictive(self, X_new: ArrayLike) -> Any:
        """The plug-in N(w_MAPᵀx*, σ²), which ignores the uncertainty of w."""
        noise_sd = self.noise.unit * np.sqrt(self._t_shape().diagonal())
        return plug_in(self._new_rows(X_new) @ self.map, noise_sd)

    @property
    def mle(self) -> Array:
        """The least-squares w of all rows so far."""
        return self._shaped(self._least_squares().mean)

    def mle_predictive(self, X_new: ArrayLike) -> Any:
        """The plug-in N(w_MLEᵀx*, σ²), with σ known or at its own maximum likelihood."""
        fit = self._least_squares()
        assert self.data is not None
        location = self._new_rows(X_new) @ self._shaped(fit.mean)
        return plug_in(location, self.noise.likeliest_sd(self.data, fit))

    def conflict(self, names: Names = None) -> Conflict | None:
        """How the rows so far contradict the first prior, if they do."""
        if self.data is None or not self.rows:
            return None
        return find_conflict(self.prior, self.noise, self.data, self.solution, names)

    @property
    def solution(self) -> Solution:
        """The posterior of w in units of the noise; before any rows, the prior."""
        if self._solution is None:
            if self.columns is None:
                raise InputError(
                    "This prior does not know how many coefficients there are. "
                    "Call update(X, y), or give prior_mean one entry for each."
                )
            vars(self)["_solution"] = self._solve(self._no_rows(self.columns), None)
        return vars(self)["_solution"]

    def _solve(self, data: Summary, names: Names) -> Solution:
        prior = self.prior.sized(data.columns, data.responses)
        if prior.flat.any():
            require_independent(data, prior.flat, names, self._prior_remedy)
        solution = combine(prior, data, self.noise.unit)
        self.noise.require_proper(data, int(prior.flat.sum()), solution)
        return solution

    def _least_squares(self) -> Solution:
        data = self.data or self._no_rows(len(self.solution.mean))
        remedy = "use the MAP, which a proper prior keeps unique"
        require_independent(data, np.ones(data.columns, bool), None, remedy)
        return unconstrained(data)

    def _new_rows(self, X_new: ArrayLike) -> Array:
        column_labels(X_new, self._labels)
        return checked_design(X_new, self.columns)

    def _no_rows(self, columns: int) -> Summary:
        stated = self.prior.mean.shape[1] if self.prior.mean.ndim == 2 else self.noise.responses
        return self.data or summarise(np.empty((0, columns)), np.empty((0, stated)))

    def _sized(self, columns: int) -> Self:
        return self if self.columns else self._with(data=self._no_rows(columns))

    def _with(self, **fields: Any) -> Self:
        changed = copy.copy(self)
        vars(changed).update(fields)
        return changed

    def _mean_and_sd(self, sd_name: str) -> dict[str, Any]:
        """The centre and the marginal sds of w given unit noise, for `hyperparameters`."""
        if self.rows:
            return {"prior_mean": self.map, sd_name: np.sqrt(self.solution.variances())}
        return {"prior_mean": self.prior.mean, sd_name: self.prior.sds()}

    @property
    def _flat(self) -> int:
        return int(np.broadcast_to(self.prior.flat, len(self.solution.mean)).sum())

    def _shaped(self, by_response: Array) -> Array:
        return by_response if self.several_responses else by_response[..., 0]

    def _t_shape(self) -> Array:
        """The K × K matrix that turns V into the scale matrix of w's marginal."""
        return self.noise.t_shape(self.rows - self._flat, self.solution.residual)

    def _squared_scales(self, relative: Array) -> Array:
        return self._shaped(np.outer(relative, self._t_shape().diagonal()))
