"""What the approximations share: each is a normal distribution over the coefficients."""

from abc import ABC, abstractmethod

import numpy as np

from conjugacy.analytic.design_checks import Names
from conjugacy.analytic.linear.predictive import t_interval
from conjugacy.arrays import Array, Seed
from conjugacy.distributions.normal import MultivariateNormal


class Approximation(ABC):
    """A closed form that stands in for a posterior that has none."""

    stand_in: str  # what the closed form is, to finish "These figures are …"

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

    def draw(self, size: int, seed: Seed = None) -> Array:
        """`size` independent draws of w from the approximation."""
        return self.coefficients.rvs(size, seed)

    def notes(self, names: Names = None) -> tuple[str, ...]:
        """What a reader must know."""
        return (f"This model has no closed form. Its means and sds here are {self.stand_in}.",)
