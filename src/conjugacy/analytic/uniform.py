"""The upper end of a uniform distribution, with a Pareto prior."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from conjugacy import distributions
from conjugacy.analytic.closed_form import ClosedForm
from conjugacy.analytic.observations import non_negatives
from conjugacy.analytic.validation import positive
from conjugacy.distributions.frozen import Frozen


class ParetoUniform(ClosedForm):
    """y ~ Uniform(0, θ), with θ ~ Pareto(shape, minimum).

    Args:
        shape: The shape of the Pareto prior.
        minimum: The least value that the upper end can take.

    Example:
        >>> prior = ParetoUniform(shape=2, minimum=1)
        >>> post = prior.update([0.4, 3])
        >>> print(post)
        ParetoUniform(shape=4.0, minimum=3.0)
    """

    shape: float
    minimum: float

    def __post_init__(self) -> None:
        self._check(positive, "shape", "minimum")

    def update(self, y: ArrayLike) -> Self:
        """aₙ = a + n and mₙ = max(m, y₁, …, yₙ). The evidence is (a / aₙ)(m / mₙ)ᵃ mₙ⁻ⁿ."""
        y = non_negatives(y)
        n, a, m = len(y), self.shape, self.minimum
        top = y.max(initial=m)
        log_evidence = -np.log1p(n / a) - a * np.log1p((top - m) / m) - n * np.log(top)
        return self._posterior(log_evidence, shape=a + n, minimum=top)

    def distribution(self) -> Frozen:
        """The distribution of θ."""
        from scipy import stats

        return stats.pareto(self.shape, scale=self.minimum)

    def predictive(self) -> Frozen:
        """The distribution of a new value: flat up to the minimum, then a Pareto tail."""
        return distributions.pareto_uniform(self.shape, scale=self.minimum)
