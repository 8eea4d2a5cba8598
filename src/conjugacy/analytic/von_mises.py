"""The mean direction of angles, with a von Mises prior."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import i0e

from conjugacy import distributions
from conjugacy.analytic.closed_form import ClosedForm
from conjugacy.analytic.observations import scalars
from conjugacy.analytic.validation import finite, positive, require_each
from conjugacy.distributions.frozen import Frozen

_TURN = 2 * np.pi + 0.02  # a full turn, even if typed as 6.3


def _require_radians(angles: Any, name: str) -> None:
    remedy = "Convert degrees with numpy.radians; take further turns modulo 2π."
    require_each(np.abs(angles) <= _TURN, angles, name, "be in radians, within ±2π", remedy)


class VonMisesKnownConcentration(ClosedForm):
    """Angles y ~ VonMises(μ, known_concentration), with μ ~ VonMises(mean, concentration).

    Angles are in radians. A `concentration` of zero is the uniform prior.

    Args:
        mean: The prior's mean direction, in radians.
        concentration: The prior's concentration, or 0 for the uniform prior.
        known_concentration: The concentration of y about μ.

    Example:
        >>> prior = VonMisesKnownConcentration(mean=0, concentration=0, known_concentration=2)
        >>> post = prior.update([0.5, 1.5])
        >>> print(round(post.mean, 3))
        1.0
    """

    mean: float
    concentration: float
    known_concentration: float

    def __post_init__(self) -> None:
        self._check(finite, "mean", "concentration")
        self._check(positive, "known_concentration")
        _require_radians(self.mean, "mean")
        kappa = self.concentration
        require_each(kappa >= 0, kappa, "concentration", "not be negative")

    def update(self, y: ArrayLike) -> Self:
        """κₙ exp(imₙ) = κ exp(im) + ν Σ exp(iyⱼ). The evidence is I₀(κₙ) / I₀(κ)(2π I₀(ν))ⁿ."""
        y = scalars(y)
        _require_radians(y, "y")
        if not len(y):
            return self
        angles = np.append(y, self.mean)
        weights = np.append(np.full_like(y, self.known_concentration), self.concentration)
        resultant = (weights * np.exp(1j * angles)).sum()
        mean, kappa = np.angle(resultant), np.abs(resultant)
        # `i0e` leaves out exp(κ), and κ + nν − κₙ is this sum of squares.
        deficit = 2 * (weights * np.sin((angles - mean) / 2) ** 2).sum()
        log_evidence = np.log(i0e(kappa) / i0e(self.concentration)) - deficit
        log_evidence -= len(y) * np.log(2 * np.pi * i0e(self.known_concentration))
        return self._posterior(log_evidence, mean=mean, concentration=kappa)

    def distribution(self) -> Frozen:
        """The distribution of μ."""
        from scipy import stats

        return stats.vonmises(self.concentration, loc=self.mean)

    def predictive(self) -> Frozen:
        """The distribution of a new angle, on [−π, π]."""
        return distributions.von_mises_sum(self.mean, self.concentration, self.known_concentration)
