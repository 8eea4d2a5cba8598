"""A Laplace prior and Student-t noise, each approximated by the Gaussian of the same sd."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.approximate.base import Approximation
from conjugacy.analytic.approximate.lasso import lasso
from conjugacy.analytic.design_checks import Names
from conjugacy.analytic.linear.known_noise import KnownNoiseRegression
from conjugacy.analytic.validation import finite, positive_array
from conjugacy.arrays import Array
from conjugacy.distributions.normal import MultivariateNormal
from conjugacy.errors import InputError


class _GaussianStandIn(Approximation):
    """`gaussian` is the conjugate regression with the same two sds."""

    def __init__(self, *, noise_sd: float, prior_sd: ArrayLike) -> None:
        self._prior_sd = positive_array(prior_sd, "prior_sd").copy()
        self._gaussian = KnownNoiseRegression(noise_sd=noise_sd, prior_sd=self._prior_sd)

    def update(self, X: ArrayLike, y: ArrayLike, *, weights: ArrayLike | None = None) -> Self:
        """The approximate posterior given these rows too."""
        updated = copy.copy(self)
        updated._gaussian = self._gaussian.update(X, y, weights=weights)
        return updated

    @property
    def gaussian(self) -> KnownNoiseRegression:
        return self._gaussian

    @property
    def rows(self) -> int:
        return self._gaussian.rows

    @property
    def noise_sd(self) -> float:
        return self._gaussian.noise_sd

    @property
    def prior_sd(self) -> Array:
        return self._prior_sd.copy()

    @property
    def coefficients(self) -> MultivariateNormal:
        return self._gaussian.coefficients

    def predictive(self, X_new: ArrayLike, *, weights: ArrayLike | None = None) -> Any:
        """The Gaussian model's predictive: a frozen normal, one marginal a row."""
        return self._gaussian.predictive(X_new, weights=weights)

    def facts(self, names: Names = None) -> dict[str, float | str]:
        """The hyperparameters, labelled for printing."""
        return {"noise sd": self.noise_sd}


class LaplacePriorRegression(_GaussianStandIn):
    """wⱼ ~ Laplace(0, prior_sd/√2), whose sd is `prior_sd`, and yᵢ ~ N(xᵢᵀw, noise_sd²)."""

    stand_in = "those of the Gaussian posterior under a normal prior of the same sd"

    @property
    def l1_map(self) -> Array:
        """The exact mode, the lasso: it minimises ‖y − Xw‖²/(2σ²) + √2 Σ |wⱼ|/prior_sdⱼ."""
        data = self._gaussian.data
        if data is None:
            return self.mean
        penalties = np.full(data.columns, np.sqrt(2) * self.noise_sd**2 / self._prior_sd)
        return lasso(data.design, data.response[:, 0], penalties)

    def facts(self, names: Names = None) -> dict[str, float | str]:
        mode = self.l1_map
        return super().facts() | {"zeros in the L1 MAP": f"{np.sum(mode == 0)} of {len(mode)}"}


class StudentNoiseRegression(_GaussianStandIn):
    """w ~ N(0, prior_sd²), and y = Xw + Student-t noise whose sd is `noise_sd`."""

    stand_in = "those of the Gaussian posterior under normal noise of the same sd"

    def __init__(self, *, noise_sd: float, prior_sd: ArrayLike, df: float = 4.0) -> None:
        super().__init__(noise_sd=noise_sd, prior_sd=prior_sd)
        self._df = finite(df, "df")
        if self._df <= 2:
            raise InputError(f"df must be above 2 for the noise to have an sd, but it is {df:g}.")

    @property
    def df(self) -> float:
        """The degrees of freedom of the noise."""
        return self._df

    def facts(self, names: Names = None) -> dict[str, float | str]:
        return super().facts() | {"degrees of freedom of the noise": self.df}
