"""What every conjugate linear regression shares."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from conjugacy.analytic.conflict import Conflict
from conjugacy.analytic.design_checks import Names, checked_rows, checked_weights, require_columns
from conjugacy.analytic.linear.conflict import find_conflict
from conjugacy.analytic.linear.leave_one_out import LeaveOneOut, held_out
from conjugacy.analytic.linear.noise import Noise
from conjugacy.analytic.linear.prior import GaussianPrior, StatedPrior
from conjugacy.analytic.linear.propriety import ImproperPosterior, require_independent
from conjugacy.analytic.linear.solution import Solution, combine, unconstrained
from conjugacy.analytic.linear.summary import Summary, summarise
from conjugacy.analytic.predictive import (
    PredictiveParts,
    plug_in,
    t_interval,
    t_mean,
    t_positive,
    t_variance,
)
from conjugacy.analytic.regression import FactValues, Regression
from conjugacy.arrays import Array, Seed
from conjugacy.distributions.frozen import Frozen, FrozenJoint
from conjugacy.errors import InputError, keyword
from conjugacy.labels import ColumnLabels, Labels


class LinearRegression(Regression):
    """The base of the conjugate regressions: y = Xw + noise, with a Gaussian prior on w.

    It holds the first prior and a summary of all rows so far, so batches add no round-off of
    their own beyond the summary's.

    Example:
        >>> from conjugacy.analytic import UnknownNoiseRegression
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> print(UnknownNoiseRegression().update(X, y).mean.round(2))
        [1.09 1.94]
    """

    streams = has_plug_ins = has_exact_scores = True
    _spread_keyword: ClassVar[str]  # that makes the prior on w proper

    prior: GaussianPrior
    noise: Noise
    data: Summary | None = None
    centred = False  # the prior is on centred columns, and needs an intercept to leave flat
    is_fixed = False  # the prior has taken its spread from one design
    _solution: Solution | None = None
    _stated: StatedPrior | None = None  # until its names have been matched with the columns

    def _state(self, stated: StatedPrior, noise: Noise) -> None:
        """Set the prior. Until the columns are known, one given by name keeps its own order."""
        by_name = stated if stated.mean.is_named or stated.spread.is_named else None
        vars(self).update(prior=stated.gaussian(stated.names), noise=noise, _stated=by_name)

    def _in_order(self) -> Self:
        if self._stated is None:
            return self
        prior = self._stated.gaussian(self.names, self.responses)
        return self._with(prior=prior, _stated=None, _solution=None)

    @property
    def named_columns(self) -> Labels:
        """The columns that the prior mentions by name, while it has yet to meet any data."""
        return self._stated.names if self._stated else ()

    @property
    def by_position(self) -> bool:
        """Whether this prior lists numbers for columns that it does not name."""
        return self.prior.columns is not None and not (self.names or self.named_columns)

    def _update(self, X: Array, y: Array, weights: ArrayLike | None) -> Self:
        return self._absorb(summarise(X, y, weights))

    def update_batches(
        self, batches: Iterable[Sequence[ArrayLike]], *, names: Names = None
    ) -> Self:
        """`update` on a stream of batches, which only as a whole must give a proper posterior.

        Args:
            batches: Each is (X, y) or (X, y, weights).
            names: Labels for the columns of every X.
        """
        prior, data = self, None
        for X, y, *rest in batches:
            weights = next(iter(rest), None)
            prior, X, y = prior.matched(X, y, weights=weights, names=names)
            summary = summarise(X, y, weights)
            data = summary if data is None else data.merge(summary)
        return self if data is None else prior._absorb(data)

    def absorb(self, data: Summary, *, names: Names = None, responses: Names = None) -> Self:
        """`update` on rows that are already summarised.

        Args:
            data: The result of `summarise`.
            names: Labels for the columns of X.
            responses: Labels for the columns of y, if there are several.
        """
        prior, X, y = self.matched(
            *data.places(),
            names=(data.names or None) if names is None else names,
            responses=(data.response_names or None) if responses is None else responses,
        )
        return prior._absorb(data.rearranged(X, y))

    def _absorb(self, data: Summary) -> Self:
        require_columns((data.rows, data.columns), self.columns, "X")
        if data.responses != 1 and not self.several_responses:
            raise InputError(
                f"y has {data.responses} columns. For several responses use "
                "MultiResponseRegression."
            )
        data = data if self.data is None else self.data.merge(data)
        if not data.rows:
            return self._with(data=data, _solution=None)
        fixed = self.fixed_by(data, self._named())
        return fixed._with(data=data, _solution=fixed._solve(data))

    def g_for(self, rows: int) -> float | None:
        """Zellner's g on so many rows; None unless the prior's spread comes from the design."""
        return None

    def in_words(self, rows: int) -> str:
        """The prior in a few words, as it applies to so many rows."""
        return self.words

    def fixed_by(self, data: Summary, names: Names) -> Self:
        """This prior, with whatever it takes from the design settled by these rows."""
        return self

    def leave_one_out(
        self, X: ArrayLike, y: ArrayLike, *, weights: ArrayLike | None = None
    ) -> LeaveOneOut:
        """Each row's predictive given this prior and all the other rows. Call it on the prior.

        Args:
            X: As for `update`.
            y: As for `update`.
            weights: As for `update`.
        """
        prior, X, y = self.matched(X, y, weights=weights)
        X, y, weights = checked_rows(X, y, weights)
        data = summarise(X, y, weights)
        posterior, rows = prior._absorb(data), (X, y.reshape(len(X), data.responses), weights)
        refit = partial(prior.fixed_by(data, None)._without, rows)
        log_density, mean = held_out(posterior.solution, posterior.noise, posterior.df, rows, refit)
        return LeaveOneOut(log_density, self._shaped(mean))

    def _without(self, rows: tuple[Array, Array, Array], row: int) -> tuple[float, Array]:
        """One row's log density and centre, from a fit to the others."""
        X, Y, weights = rows
        others, own = np.arange(len(X)) != row, slice(row, row + 1)
        try:
            rest = self._update(X[others], Y[others], weights[others])
            predictive = rest.predictive(X[own], weights=weights[own])
        except ImproperPosterior:
            return np.nan, np.full(Y.shape[1], np.nan)
        return predictive.logpdf(Y[row]).item(), X[row] @ rest.solution.mean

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

    def estimates(self, level: float = 0.95) -> dict[str, Array]:
        lower, upper = self.interval(level)
        scale = np.sqrt(self._squared_scales(self.solution.variances()))
        sign = {"positive": t_positive(self.map, scale, self.df)}
        return {"mean": self.mean, "sd": self.sd, "lower": lower, "upper": upper} | sign

    def noise_interval(self, level: float = 0.95) -> tuple[Array, Array] | None:
        """σ² ~ ν s² / χ²_ν, where ν and s are the degrees of freedom and the scale of the t."""
        if np.isinf(self.df):
            return None
        squares = self.df * self._t_shape().diagonal()
        lower, upper = special.chdtri(self.df, [(1 - level) / 2, (1 + level) / 2])
        return np.sqrt(squares / lower), np.sqrt(squares / upper)

    def facts(self) -> FactValues:
        facts = self._noise_facts()
        if np.isfinite(self.df):
            facts["degrees of freedom"] = _whole(self.df)
        if g := self.g_for(self.rows):
            facts["g"] = _whole(g)
        if self.is_proper:
            facts["log evidence"] = self.log_evidence
        return facts

    def _noise_facts(self) -> FactValues:
        return {"noise sd": self.noise.unit * float(np.sqrt(self._t_shape()[0, 0]))}

    @property
    @abstractmethod
    def coefficients(self) -> FrozenJoint:
        """The marginal distribution of w."""

    def draw(self, size: int, seed: Seed = None) -> Array:
        """`size` independent draws of w, along the first axis."""
        rng, solution = np.random.default_rng(seed), self.solution
        draws = solution.colour(rng.standard_normal((size, len(solution.mean))))
        if np.isfinite(self.df):
            draws *= np.sqrt(self._t_shape() * self.df / rng.chisquare(self.df, (size, 1)))
        return self.map + draws

    def joint_draws(self, size: int, seed: Seed = None) -> dict[str, Array]:
        """Independent draws of "w" and, unless it is known, of the noise: "s2" or "noise_cov".

        Args:
            size: How many, along the first axis.
            seed: Makes them repeatable.
        """
        from scipy import stats

        if np.isinf(self.df):
            return {"w": self.draw(size, seed)}
        # Σ ~ InvWishart(ν + K − 1, ν S), and W = M + V^½ Z Lᵀ with LLᵀ = Σ
        rng, (columns, k) = np.random.default_rng(seed), self.solution.mean.shape
        noise = stats.invwishart(self.df + k - 1, self.df * self._t_shape())
        cov = np.reshape(noise.rvs(size, rng), (size, k, k))
        spread = self.solution.colour(rng.standard_normal((size * k, columns)))
        w = self.solution.mean + (np.linalg.cholesky(cov) @ spread.reshape(size, k, -1)).mT
        return (
            {"w": w, "noise_cov": cov}
            if self.several_responses
            else {"w": w[..., 0], "s2": cov[:, 0, 0]}
        )

    def log_likelihood(
        self, draws: Mapping[str, Array], X: Array, y: Array, *, weights: Array | None = None
    ) -> Array:
        """log N(yᵢ | Wᵀxᵢ, Σ / weightᵢ)."""
        size, k = len(draws["w"]), self.solution.mean.shape[1]
        cov = draws.get("noise_cov", draws.get("s2", np.full(size, self.noise.unit**2)))
        root, weights = (
            np.linalg.cholesky(cov.reshape(size, k, k)),
            checked_weights(weights, len(X)),
        )
        w, y = draws["w"].reshape(size, -1, k), y.reshape(len(X), k)
        squares = np.empty((size, len(X)))
        for draw, whiten in enumerate(np.linalg.inv(root)):
            squares[draw] = np.square((y - X @ w[draw]) @ whiten.T).sum(axis=1)
        squares *= -weights / 2
        squares += k / 2 * np.log(weights / (2 * np.pi))
        squares -= np.log(root.diagonal(axis1=1, axis2=2)).sum(axis=1, keepdims=True)
        return squares

    def predictive_parts(
        self, X_new: ArrayLike, *, weights: ArrayLike | None = None
    ) -> PredictiveParts:
        """The predictive of each new row, with the noise's and the coefficients' parts apart."""
        sized, X = self._at(X_new, weights)
        return PredictiveParts(
            X @ sized.map,
            sized._squared_scales(self.noise.unit**2 / checked_weights(weights, len(X))),
            sized._squared_scales(sized.solution.leverage(X)),
            sized.df,
        )

    def predictive(self, X_new: ArrayLike, *, weights: ArrayLike | None = None) -> Frozen:
        """The posterior predictive: a frozen SciPy distribution with one marginal a row."""
        return self.predictive_parts(X_new, weights=weights).distribution()

    def predictions(
        self, X_new: ArrayLike, level: float = 0.95, *, weights: ArrayLike | None = None
    ) -> dict[str, Array]:
        return self.predictive_parts(X_new, weights=weights).columns(level)

    def held_out(
        self, X: ArrayLike, y: ArrayLike, *, weights: ArrayLike | None = None
    ) -> PredictiveParts:
        parts = self.predictive_parts(X, weights=weights)
        return parts.leaving_out(np.asarray(y, float).reshape(parts.location.shape))

    def map_predictive(self, X_new: ArrayLike) -> Frozen:
        """The plug-in N(w_MAPᵀx*, σ²), which ignores the uncertainty of w."""
        sized, X = self._at(X_new)
        return plug_in(X @ sized.map, self.noise.unit * np.sqrt(sized._t_shape().diagonal()))

    @property
    def mle(self) -> Array:
        """The least-squares w of all rows so far."""
        return self._shaped(self._least_squares().mean)

    def mle_predictive(self, X_new: ArrayLike) -> Frozen:
        """The plug-in N(w_MLEᵀx*, σ²), with σ known or at its own maximum likelihood."""
        fit = self._least_squares()
        assert self.data is not None
        location = self.new_rows(X_new) @ self._shaped(fit.mean)
        return plug_in(location, self.noise.likeliest_sd(self.data, fit))

    def conflict(self, names: Names = None) -> Conflict | None:
        if self.data is None or not self.rows:
            return None
        return find_conflict(self.prior, self.noise, self.data, self.solution, self._named(names))

    @property
    def solution(self) -> Solution:
        """The posterior of w in units of the noise; before any rows, the prior."""
        if self._solution is None:
            if self.columns is None:
                raise InputError(
                    "This prior does not know how many coefficients there are. "
                    "Call update(X, y), or give prior_mean one entry for each."
                )
            vars(self)["_solution"] = self._solve(self._no_rows(self.columns))
        return vars(self)["_solution"]

    def _solve(self, data: Summary) -> Solution:
        prior = self.prior.sized(data.columns, data.responses)
        if prior.flat.any():
            remedy = f"give a proper prior with {keyword(self._spread_keyword)}"
            require_independent(data, prior.flat, self._named(), remedy)
        solution = combine(prior, data, self.noise.unit)
        self.noise.require_proper(data, int(prior.flat.sum()), solution)
        return solution

    def _least_squares(self) -> Solution:
        data = self.data or self._no_rows(len(self.solution.mean))
        remedy = "use the MAP, which a proper prior keeps unique"
        require_independent(data, np.ones(data.columns, bool), self._named(), remedy)
        return unconstrained(data)

    def _at(self, X_new: ArrayLike, weights: ArrayLike | None = None) -> tuple[Self, Array]:
        """Rows to predict at. A prior that has seen no columns takes them from these rows."""
        known = self
        if self._stated:
            known = self.for_columns(ColumnLabels.of(X_new, one_row=True).names)
        X = known.new_rows(X_new, weights=weights)
        return known if known.columns else known._with(data=known._no_rows(X.shape[1])), X

    def _no_rows(self, columns: int) -> Summary:
        stated = self.prior.mean.shape[1] if self.prior.mean.ndim == 2 else self.noise.responses
        return self.data or summarise(np.empty((0, columns)), np.empty((0, stated)))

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


def _whole(number: float) -> float:
    return int(number) if float(number).is_integer() else number
