"""The twin of draws without replacement, where each row depends on those before it."""

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike

from conjugacy.models.inputs import each_row, given, given_counts, observe
from conjugacy.models.sequences import UrnDraws


def beta_binomial_hypergeometric(
    y: ArrayLike,
    draws: ArrayLike,
    *,
    a: float,
    b: float,
    population: int,
    drawn: int = 0,
    found: int = 0,
) -> pm.Model:
    """Each y counts the marked items among its draws, and none is put back.

    "marked" is their number among the `population − drawn` items that these draws start from, so
    it leaves out the `found` ones. To predict, set "taken" and "seen" to the totals of draws and y.

    Args:
        y: The number of marked items in each row's draws.
        draws: The number of items drawn: one number, or one for each row.
        a: The first shape of the beta-binomial prior, which counts for marked items.
        b: The second shape, which counts for the others.
        population: The number of items in all.
        drawn: How many of them were drawn earlier.
        found: How many of those were marked.

    Example:
        >>> model = beta_binomial_hypergeometric([2], draws=10, a=1, b=1, population=50)
        >>> model.free_RVs
        [marked]
    """
    with pm.Model(model=None) as model:
        items = given_counts("items", population - drawn)
        prior = {"n": items, "alpha": given("a", a), "beta": given("b", b)}
        # The prior's mean, where PyMC would start, may be fewer than were seen.
        marked = pm.BetaBinomial(
            "marked", **prior, initval=given_counts("start", np.ravel(y).sum())
        )
        n = given_counts("draws", each_row(draws, y))
        urn = items - given_counts("taken", 0), marked - given_counts("seen", 0)
        UrnDraws("y", *urn, n, observed=observe(y, counts=True), shape=n.shape[0])
    return model
