"""Twins with a beta prior on the chance of success, "p"."""

from typing import Any

import pymc as pm
from numpy.typing import ArrayLike

from conjugacy.models.inputs import each_row, given, given_counts, observe, rows_of


def _chance(a: float, b: float) -> Any:
    return pm.Beta("p", alpha=given("a", a), beta=given("b", b))


def beta_bernoulli(y: ArrayLike, *, a: float, b: float) -> pm.Model:
    """Each y is 1 with chance p.

    Args:
        y: Each outcome, 0 or 1.
        a: The first shape of the beta prior, which counts for successes.
        b: The second shape, which counts for failures.

    Example:
        >>> model = beta_bernoulli([1, 0, 1], a=1, b=1)
        >>> model.free_RVs
        [p]
    """
    with pm.Model(model=None) as model:
        pm.Bernoulli("y", p=_chance(a, b), **rows_of(y, counts=True))
    return model


def beta_binomial(y: ArrayLike, trials: ArrayLike, *, a: float, b: float) -> pm.Model:
    """Each y counts the successes in its trials.

    Args:
        y: The number of successes in each row.
        trials: The number of trials: one number, or one for each row.
        a: The first shape of the beta prior, which counts for successes.
        b: The second shape, which counts for failures.

    Example:
        >>> model = beta_binomial([3, 5], trials=10, a=1, b=1)
        >>> model.free_RVs
        [p]
    """
    with pm.Model(model=None) as model:
        n = given_counts("trials", each_row(trials, y))
        pm.Binomial("y", n=n, p=_chance(a, b), observed=observe(y, counts=True), shape=n.shape[0])
    return model


def beta_geometric(y: ArrayLike, *, a: float, b: float) -> pm.Model:
    """Each y is the number of the first trial to succeed.

    Args:
        y: The trial of each first success, from 1 up.
        a: The first shape of the beta prior, which counts for successes.
        b: The second shape, which counts for failures.

    Example:
        >>> model = beta_geometric([1, 4, 2], a=1, b=1)
        >>> model.free_RVs
        [p]
    """
    with pm.Model(model=None) as model:
        pm.Geometric("y", p=_chance(a, b), **rows_of(y, counts=True))
    return model


def beta_negative_binomial(y: ArrayLike, *, a: float, b: float, successes: float) -> pm.Model:
    """Each y counts the failures on the way to so many successes.

    Args:
        y: The number of failures in each row.
        a: The first shape of the beta prior, which counts for successes.
        b: The second shape, which counts for failures.
        successes: The number of successes at which each row stops.

    Example:
        >>> model = beta_negative_binomial([0, 3], a=1, b=1, successes=2)
        >>> model.free_RVs
        [p]
    """
    with pm.Model(model=None) as model:
        r = given("successes", successes)
        pm.NegativeBinomial("y", n=r, p=_chance(a, b), **rows_of(y, counts=True))
    return model
