"""Draws without replacement from a population with an unknown number of marked items."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from conjugacy import distributions
from conjugacy.analytic.beta import BetaBinomial
from conjugacy.analytic.closed_form import ClosedForm
from conjugacy.analytic.observations import count, successes_and_failures, whole
from conjugacy.analytic.validation import positive, require_each
from conjugacy.distributions.frozen import Frozen
from conjugacy.errors import InputError


class BetaBinomialHypergeometric(ClosedForm):
    """K of `population` items are marked, and K ~ BetaBinomial(population, a, b).

    Nothing drawn is put back, between rows or between batches. Once `drawn` items have shown
    `found` marked ones, K − found ~ BetaBinomial(population − drawn, a, b).

    Args:
        a: The first shape of the beta-binomial prior, which counts for marked items.
        b: The second shape, which counts for the others.
        population: The number of items in all.
        drawn: How many of them were drawn earlier.
        found: How many of those were marked.

    Example:
        >>> prior = BetaBinomialHypergeometric(a=1, b=1, population=50)
        >>> post = prior.update([2], draws=10)
        >>> print(post)
        BetaBinomialHypergeometric(a=3.0, b=9.0, population=50, drawn=10, found=2)
    """

    a: float
    b: float
    population: int
    drawn: int = 0
    found: int = 0

    def __post_init__(self) -> None:
        self._check(positive, "a", "b")
        self._check(count, "population", "drawn", "found")
        if not self.found <= self.drawn <= self.population:
            raise InputError(
                "found ≤ drawn ≤ population must hold, but they are "
                f"{self.found}, {self.drawn} and {self.population}."
            )

    @property
    def left(self) -> int:
        """The number of items not yet drawn."""
        return self.population - self.drawn

    def update(self, y: ArrayLike, draws: ArrayLike) -> Self:
        """The posterior after finding `y` marked items in `draws` (one number, or one a row).

        Under this prior each item is marked with a chance p ~ Beta(a, b), so a, b and the evidence
        are those of binomial trials.
        """
        outcomes = successes_and_failures(y, draws, "draws")
        self._require_left(outcomes.sum(), "The sum of draws")
        chance = BetaBinomial(a=self.a, b=self.b).update(y, draws)
        return self._posterior(
            chance.log_evidence,
            a=chance.a,
            b=chance.b,
            drawn=self.drawn + int(outcomes.sum()),
            found=self.found + int(outcomes[:, 0].sum()),
        )

    def distribution(self) -> Frozen:
        """The distribution of K, the marked items in the whole population."""
        return distributions.beta_binomial(self.left, self.a, self.b, loc=self.found)

    def predictive(self, draws: ArrayLike) -> Frozen:
        """The beta-binomial number of marked items in the next `draws`."""
        self._require_left(whole(draws, "draws"), "draws")
        return BetaBinomial(a=self.a, b=self.b).predictive(draws)

    def _require_left(self, draws: np.ndarray | float, name: str) -> None:
        must = f"be at most the {self.left:,} items left"
        require_each(draws <= self.left, draws, name, must, "Nothing drawn is put back.")
