"""A beta prior on the chance of success, p ~ Beta(a, b)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from conjugacy import distributions
from conjugacy.analytic.closed_form import ClosedForm
from conjugacy.analytic.observations import labels, scalars, successes_and_failures, whole
from conjugacy.analytic.validation import positive
from conjugacy.arrays import Array
from conjugacy.distributions.frozen import Frozen
from conjugacy.distributions.saddlepoint import log_dirichlet_multinomial, log_dirichlet_sequence


class BetaPrior(ClosedForm):
    """p ~ Beta(a, b): `a` counts for successes and `b` for failures."""

    a: float
    b: float

    def __post_init__(self) -> None:
        self._check(positive, "a", "b")

    def distribution(self) -> Frozen:
        """The distribution of p."""
        from scipy import stats

        return stats.beta(self.a, self.b)

    def _after_trials(self, outcomes: Array, log_share: float = 0.0) -> Self:
        """aₙ = a + Σsᵢ and bₙ = b + Σfᵢ, for rows (sᵢ, fᵢ) of successes and failures.

        The evidence is Π C(sᵢ + fᵢ, sᵢ) · B(aₙ, bₙ) / B(a, b), times the share of those orderings
        that the stopping rule allows.
        """
        prior = np.array([self.a, self.b])
        a, b = prior + outcomes.sum(axis=0)
        return self._posterior(log_dirichlet_multinomial(outcomes, prior) + log_share, a=a, b=b)

    def _after_waits(self, failures: Array, r: float) -> Self:
        """Each row stops at success number r, as r / (r + fᵢ) of its orderings do."""
        outcomes = np.column_stack([np.full_like(failures, r), failures])
        return self._after_trials(outcomes, -np.log1p(failures / r).sum())


class BetaBinomial(BetaPrior):
    """y ~ Binomial(trials, p), with p ~ Beta(a, b).

    Args:
        a: The first shape of the beta prior, which counts for successes.
        b: The second shape, which counts for failures.

    Example:
        >>> prior = BetaBinomial(a=1, b=1)
        >>> post = prior.update([3, 5], trials=10)
        >>> print(post)
        BetaBinomial(a=9.0, b=13.0)
    """

    def update(self, y: ArrayLike, trials: ArrayLike) -> Self:
        """The posterior after `y` successes in `trials` (one number, or one a row)."""
        return self._after_trials(successes_and_failures(y, trials, "trials"))

    def predictive(self, trials: ArrayLike) -> Frozen:
        """The beta-binomial number of successes in new `trials`."""
        return distributions.beta_binomial(whole(trials, "trials").astype(int), self.a, self.b)


class BetaBernoulli(BetaPrior):
    """y ~ Bernoulli(p), with p ~ Beta(a, b).

    Args:
        a: The first shape of the beta prior, which counts for successes.
        b: The second shape, which counts for failures.

    Example:
        >>> prior = BetaBernoulli(a=1, b=1)
        >>> post = prior.update([1, 0, 1])
        >>> print(post)
        BetaBernoulli(a=3.0, b=2.0)
    """

    def update(self, y: ArrayLike) -> Self:
        """The posterior after outcomes that are each 0 or 1."""
        y = labels(scalars(y), "y", 2)
        counts, prior = np.array([y.sum(), len(y) - y.sum()]), np.array([self.a, self.b])
        a, b = prior + counts
        return self._posterior(log_dirichlet_sequence(counts, prior), a=a, b=b)

    def predictive(self) -> Frozen:
        """Bernoulli(a / (a + b))."""
        from scipy import stats

        return stats.bernoulli(self.a / (self.a + self.b))


class BetaNegativeBinomial(BetaPrior):
    """y counts the failures before success number r = `successes`, with p ~ Beta(a, b).

    r is known, and need not be whole.

    Args:
        a: The first shape of the beta prior, which counts for successes.
        b: The second shape, which counts for failures.
        successes: The number of successes at which each row stops.

    Example:
        >>> prior = BetaNegativeBinomial(a=1, b=1, successes=2)
        >>> post = prior.update([0, 3])
        >>> print(post)
        BetaNegativeBinomial(a=5.0, b=4.0, successes=2.0)
    """

    successes: float

    def __post_init__(self) -> None:
        self._check(positive, "a", "b", "successes")

    def update(self, y: ArrayLike) -> Self:
        """The posterior after these numbers of failures."""
        return self._after_waits(whole(scalars(y), "y"), self.successes)

    def predictive(self) -> Frozen:
        """The beta-negative-binomial number of failures."""
        return distributions.beta_negative_binomial(self.successes, self.a, self.b)


class BetaGeometric(BetaPrior):
    """y = 1, 2, … is the trial of the first success, as in SciPy and PyMC, with p ~ Beta(a, b).

    Args:
        a: The first shape of the beta prior, which counts for successes.
        b: The second shape, which counts for failures.

    Example:
        >>> prior = BetaGeometric(a=1, b=1)
        >>> post = prior.update([1, 4, 2])
        >>> print(post)
        BetaGeometric(a=4.0, b=5.0)
    """

    def update(self, y: ArrayLike) -> Self:
        """The posterior after these numbers of trials."""
        remedy = "y counts trials, the success included: add 1 to a number of failures."
        return self._after_waits(whole(scalars(y), "y", 1, remedy) - 1, 1.0)

    def predictive(self) -> Frozen:
        """The beta-geometric number of trials."""
        return distributions.beta_negative_binomial(1, self.a, self.b, loc=1)
