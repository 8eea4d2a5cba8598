"""Twins with a Dirichlet prior on the chances of K categories, "p"."""

from typing import Any

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike

from conjugacy.errors import InputError
from conjugacy.models.inputs import given, given_counts, observe, rows_of
from conjugacy.models.sequences import MarkovChain


def _chances(concentration: ArrayLike) -> Any:
    alpha = given("concentration", concentration)
    return pm.Dirichlet("p", a=alpha, shape=np.shape(concentration))


def dirichlet_categorical(y: ArrayLike, *, concentration: ArrayLike) -> pm.Model:
    """Each y is category k with chance p[k].

    Args:
        y: Each row's category, coded from 0.
        concentration: The Dirichlet's parameter for each category, which acts as a prior count.

    Example:
        >>> model = dirichlet_categorical([0, 2, 2], concentration=[1, 1, 1])
        >>> model.free_RVs
        [p]
    """
    with pm.Model(model=None) as model:
        pm.Categorical("y", p=_chances(concentration), **rows_of(y, counts=True))
    return model


def dirichlet_multinomial(y: ArrayLike, *, concentration: ArrayLike) -> pm.Model:
    """Each row of y counts the categories in its trials, whose number is taken as given.

    Args:
        y: Counts, with a column for each category.
        concentration: The Dirichlet's parameter for each category, which acts as a prior count.

    Example:
        >>> model = dirichlet_multinomial([[4, 0, 1], [2, 2, 1]], concentration=[1, 1, 1])
        >>> model.free_RVs
        [p]
    """
    k = np.size(concentration)
    with pm.Model(model=None) as model:
        n = given_counts("trials", np.reshape(y, (-1, k)).sum(axis=1))
        counts = observe(y, counts=True, columns=k)
        pm.Multinomial("y", n=n, p=_chances(concentration), observed=counts, shape=(n.shape[0], k))
    return model


def dirichlet_markov(
    y: ArrayLike, *, concentration: ArrayLike, state: int | None = None
) -> pm.Model:
    """From state j the chain steps to k with chance p[j, k]. It starts at `state`, or at y[0].

    Args:
        y: The states in order, coded from 0.
        concentration: A square matrix, whose row j holds the prior counts of steps from state j.
        state: The state that the chain stands in, if that is known.

    Example:
        >>> model = dirichlet_markov([0, 0, 1], concentration=[[1, 1], [1, 1]])
        >>> model.free_RVs
        [p]
    """
    path = np.ravel(y) if state is None else np.append(state, y)
    if not len(path):
        raise InputError("The chain needs somewhere to start. Give a state, or at least one y.")
    with pm.Model(model=None) as model:
        start = given_counts("start", path[0])
        MarkovChain("y", _chances(concentration), start, **rows_of(path[1:], counts=True))
    return model
