"""What the approximations share: each is a normal distribution over the coefficients."""

from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from conjugacy.analytic.by_name import ByName, ForColumns
from conjugacy.analytic.predictive import t_interval, t_positive
from conjugacy.analytic.regression import Options, Regression, stated_sd
from conjugacy.analytic.validation import positive_array
from conjugacy.arrays import Array, Seed
from conjugacy.distributions.normal import MultivariateNormal
from conjugacy.errors import InputError


class Approximation(Regression):
    """A closed form that stands in for a posterior that has none."""

    stand_in: ClassVar[
        str
    ]  # what the closed form is, to finish "The approximate means and sds are …"

    _stated_sd: ByName | None = None
    _prior_sd: Array | None = None  # in the columns' order, once that is known

    def _state(self, prior_sd: ForColumns) -> None:
        stated = ByName.of(prior_sd, "prior_sd")
        positive_array(
            np.append(stated.values, 1 if stated.rest is None else stated.rest), "prior_sd"
        )
        vars(self).update(_stated_sd=stated, _prior_sd=stated.values)

    def _in_order(self) -> Self:
        if self._stated_sd is None:
            return self
        return self._with(_prior_sd=self._stated_sd.ordered(self.names), _stated_sd=None)

    @classmethod
    def _prior_sd_in(cls, options: Options) -> Any:
        """The prior's sd as the options state it; None if they do not."""
        sd = stated_sd(options, "prior")
        if sd is not None:
            stated = ByName.of(sd, "prior_sd")
            if np.isinf(stated.values).any() or stated.rest == np.inf:
                raise InputError(
                    f"--model {cls.model} takes no flat prior: give a finite --prior-sd."
                )
        return sd

    @property
    def by_position(self) -> bool:
        """Whether this prior lists numbers for columns that it does not name."""
        stated = self._stated_sd
        return stated is not None and stated.values.ndim > 0 and not stated.is_named

    @property
    def prior_sd(self) -> Array | None:
        """The prior's sd: one number, or one for each column."""
        return None if self._prior_sd is None else self._prior_sd.copy()

    @property
    def l1_map(self) -> Array | None:
        """The exact mode under an L1 penalty, for a model that has one."""
        return None

    @property
    @abstractmethod
    def coefficients(self) -> MultivariateNormal:
        """The normal that approximates the posterior of w."""

    @property
    def mean(self) -> Array:
        return self.coefficients.mean.copy()

    @property
    def cov(self) -> Array:
        return self.coefficients.cov

    @property
    def sd(self) -> Array:
        return self.coefficients.sd

    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        """The central interval of each coefficient."""
        return t_interval(self.mean, self.sd, np.inf, level)

    def estimates(self, level: float = 0.95) -> dict[str, Array]:
        lower, upper = self.interval(level)
        sign = {"positive": t_positive(self.mean, self.sd, np.inf)}
        return {"mean": self.mean, "sd": self.sd, "lower": lower, "upper": upper} | sign

    def draw(self, size: int, seed: Seed = None) -> Array:
        """`size` independent draws of w from the approximation."""
        return self.coefficients.rvs(size, seed)

    def notes(self) -> tuple[str, ...]:
        return (
            f"This model has no closed form. The approximate means and sds are {self.stand_in}.",
        )
