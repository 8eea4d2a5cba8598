"""A Laplace prior and Student-t noise, each approximated by the Gaussian of the same sd."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from conjugacy.analytic.approximate.base import Approximation
from conjugacy.analytic.approximate.lasso import lasso
from conjugacy.analytic.by_name import ForColumns
from conjugacy.analytic.conflict import Conflict
from conjugacy.analytic.design_checks import Names
from conjugacy.analytic.linear import KnownNoiseRegression
from conjugacy.analytic.regression import FactValues, Options, TableOutline
from conjugacy.analytic.validation import finite
from conjugacy.arrays import Array
from conjugacy.distributions.frozen import Frozen
from conjugacy.distributions.normal import MultivariateNormal
from conjugacy.errors import InputError, keyword

_BLOCK = 2**20  # simulated values held at once


class _GaussianStandIn(Approximation):
    """`gaussian` is the conjugate regression with the same two sds."""

    options: ClassVar[tuple[str, ...]] = (
        "noise_sd",
        "noise_precision",
        "prior_sd",
        "prior_precision",
    )
    _prior_sd: Array
    _gaussian: KnownNoiseRegression
    _draws: Array | None = None  # of the true model, which its tables then show

    def __init__(self, *, noise_sd: float, prior_sd: ForColumns) -> None:
        self._state(prior_sd)
        vars(self).update(_gaussian=KnownNoiseRegression(noise_sd=noise_sd, prior_sd=prior_sd))

    @classmethod
    def from_options(cls, options: Options, table: TableOutline) -> Self:
        if (prior_sd := cls._prior_sd_in(options)) is None:
            raise InputError(f"--model {cls.model} needs --prior-sd or --prior-precision.")
        own: dict[str, Any] = {name: options[name] for name in options.keys() & {"df"}}
        return cls(noise_sd=table.noise_sd(options), prior_sd=prior_sd, **own)

    def _in_order(self) -> Self:
        gaussian = self._gaussian._with(_inputs=self._inputs)
        return super()._in_order()._with(_gaussian=gaussian._in_order())

    def _update(self, X: Array, y: Array, weights: ArrayLike | None) -> Self:
        return self._with(_gaussian=self._gaussian.update(X, y, weights=weights), _draws=None)

    def given_draws(self, draws: Array) -> Self:
        """A copy whose `estimates` and `predictions` are the true model's, from its draws."""
        return self._with(_draws=draws)

    @abstractmethod
    def _noise_quantiles(self, probabilities: Array) -> Array:
        """Of the true model's noise, in units of its sd."""

    def estimates(self, level: float = 0.95) -> dict[str, Array]:
        if (w := self._draws) is None:
            return super().estimates(level)
        return _summary(w, level) | {"positive": (w > 0).mean(axis=0)}

    def log_likelihood(
        self, draws: Mapping[str, Array], X: Array, y: Array, *, weights: Array | None = None
    ) -> Array:
        return self._gaussian.log_likelihood(draws, X, y, weights=weights)

    @property
    def gaussian(self) -> KnownNoiseRegression:
        """The conjugate regression that stands in for this one."""
        return self._gaussian

    @property
    def rows(self) -> int:
        return self._gaussian.rows

    @property
    def columns(self) -> int | None:
        return self._gaussian.columns

    @property
    def noise_sd(self) -> float:
        """The sd of the noise."""
        return self._gaussian.noise_sd

    @property
    def hyperparameters(self) -> dict[str, Array | float | str | None]:
        return self._gaussian.hyperparameters

    @property
    def coefficients(self) -> MultivariateNormal:
        return self._gaussian.coefficients

    def predictive(self, X_new: ArrayLike, *, weights: ArrayLike | None = None) -> Frozen:
        """The Gaussian model's predictive: a frozen normal, one marginal a row."""
        return self._gaussian.predictive(X_new, weights=weights)

    def predictions(
        self, X_new: ArrayLike, level: float = 0.95, *, weights: ArrayLike | None = None
    ) -> dict[str, Array]:
        columns = self._gaussian.predictions(X_new, level, weights=weights)
        found = {name: columns[name] for name in columns if not name.endswith("_sd")}
        if (w := self._draws) is None:
            return found
        # Each draw of w gets one of the noise's evenly spaced quantiles, in a fixed shuffle.
        X, sds = self.new_rows(X_new), columns["noise_sd"]
        shares = (np.random.default_rng(0).permutation(len(w)) + 0.5) / len(w)
        noise, step = self._noise_quantiles(shares), max(1, _BLOCK // len(w))
        for rows in (slice(start, start + step) for start in range(0, len(X), step)):
            means = w @ X[rows].T
            part = _summary(means + np.outer(noise, sds[rows]), level)
            part["sd"] = np.hypot(means.std(axis=0), sds[rows])
            line = _summary(means, level)
            part |= {f"mean_{end}": line[end] for end in ("lower", "upper")}
            for name, values in part.items():
                found[name][rows] = values
        return found

    def conflict(self, names: Names = None) -> Conflict | None:
        return self._gaussian.conflict(names)

    def facts(self) -> FactValues:
        return {"noise sd": self.noise_sd}

    def notes(self) -> tuple[str, ...]:
        if self._draws is None:
            return super().notes()
        return ("The coefficients and predictions are the true model's, from its draws.",)


def _summary(draws: Array, level: float) -> dict[str, Array]:
    lower, upper = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0)
    sd = draws.std(axis=0, ddof=1)
    return {"mean": draws.mean(axis=0), "sd": sd, "lower": lower, "upper": upper}


class LaplacePriorRegression(_GaussianStandIn):
    """wⱼ ~ Laplace(0, prior_sd/√2), whose sd is `prior_sd`, and yᵢ ~ N(xᵢᵀw, noise_sd²).

    Args:
        noise_sd: The sd of the noise.
        prior_sd: The prior sd: one number, one for each column, or a dict or Series by name.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> print(LaplacePriorRegression(noise_sd=1, prior_sd=0.2).update(X, y).l1_map.round(2))
        [0.  1.9]
    """

    words, model = "a Laplace prior", "laplace"
    stand_in = "those of the Gaussian posterior under a normal prior of the same sd"

    @property
    def l1_map(self) -> Array:
        """The exact mode, the lasso: it minimises ‖y − Xw‖²/(2σ²) + √2 Σ |wⱼ|/prior_sdⱼ."""
        data = self._gaussian.data
        if data is None:
            return self.mean
        penalties = np.full(data.columns, np.sqrt(2) * self.noise_sd**2 / self._prior_sd)
        return lasso(data.design, data.response[:, 0], penalties)

    def _noise_quantiles(self, probabilities: Array) -> Array:
        return special.ndtri(probabilities)

    def estimates(self, level: float = 0.95) -> dict[str, Array]:
        """The L1 mode comes first, since without draws no other figure is this model's own."""
        return {"l1_map": self.l1_map} | super().estimates(level)

    def predictions(
        self, X_new: ArrayLike, level: float = 0.95, *, weights: ArrayLike | None = None
    ) -> dict[str, Array]:
        """The prediction at the L1 mode comes first, and then the Gaussian model's."""
        at_mode = self.new_rows(X_new) @ self.l1_map
        return {"l1_map": at_mode} | super().predictions(X_new, level, weights=weights)

    def facts(self) -> FactValues:
        mode = self.l1_map
        return super().facts() | {"zeros in the L1 MAP": f"{np.sum(mode == 0)} of {len(mode)}"}


class StudentNoiseRegression(_GaussianStandIn):
    """w ~ N(0, prior_sd²), and y = Xw + Student-t noise whose sd is `noise_sd`.

    Args:
        noise_sd: The sd of the noise.
        prior_sd: The prior sd: one number, one for each column, or a dict or Series by name.
        df: The degrees of freedom of the noise, above 2.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> post = StudentNoiseRegression(noise_sd=0.5, prior_sd=2).update(X, y)
        >>> print(post.mean.round(2))  # of the Gaussian stand-in; `compare` samples the true model
        [1.08 1.94]
    """

    words, model = "Student-t noise", "student"
    options = (*_GaussianStandIn.options, "df")
    stand_in = "those of the Gaussian posterior under normal noise of the same sd"
    _df: float

    def __init__(self, *, noise_sd: float, prior_sd: ForColumns, df: float = 4.0) -> None:
        super().__init__(noise_sd=noise_sd, prior_sd=prior_sd)
        vars(self).update(_df=finite(df, "df"))
        if self._df <= 2:
            raise InputError(
                f"{keyword('df')} must be above 2 for the noise to have an sd, but it is {df:g}."
            )

    def log_likelihood(
        self, draws: Mapping[str, Array], X: Array, y: Array, *, weights: Array | None = None
    ) -> Array:
        from scipy import stats

        variance = self.noise_sd**2 / (1 if weights is None else np.asarray(weights))
        return stats.t.logpdf(y, self.df, draws["w"] @ X.T, np.sqrt(variance * (1 - 2 / self.df)))

    @classmethod
    def why_not_alone(cls) -> str:
        return (
            "Student-t noise has no closed form, and the nearest one is the ordinary Gaussian fit, "
            "which outliers pull just as far. Run `conjugacy compare` with the same options: it "
            "samples the Student-t model, and gives its coefficients."
        )

    @property
    def hyperparameters(self) -> dict[str, Array | float | str | None]:
        return super().hyperparameters | {"df": self.df}

    def _noise_quantiles(self, probabilities: Array) -> Array:
        return special.stdtrit(self.df, probabilities) * np.sqrt(1 - 2 / self.df)

    @property
    def df(self) -> float:
        """The degrees of freedom of the noise."""
        return self._df

    def facts(self) -> FactValues:
        return super().facts() | {"degrees of freedom of the noise": self.df}
