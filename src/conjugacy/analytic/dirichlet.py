"""A Dirichlet prior on the chances of K categories, which are coded 0 to K − 1."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.by_name import ByName
from conjugacy.analytic.closed_form import ClosedForm
from conjugacy.analytic.observations import count, labels, scalars, vectors, whole
from conjugacy.analytic.validation import positive_array
from conjugacy.arrays import Array
from conjugacy.distributions.dirichlet import DirichletCounts, DirichletRows
from conjugacy.distributions.frozen import Frozen, FrozenJoint
from conjugacy.distributions.saddlepoint import log_dirichlet_multinomial, log_dirichlet_sequence
from conjugacy.errors import InputError


def _concentration(values: ArrayLike, ndim: int) -> Array:
    given = ByName.of(values, "concentration")
    codes = tuple(map(str, range(len(np.atleast_1d(given.values)))))
    # Labels that are the codes themselves, as from value_counts(), say which entry is whose.
    labels = given.names or given.across
    by_code = set(labels) == set(codes)
    ordered = given.square(codes if by_code else labels)
    alpha = positive_array(ordered, "concentration", ndim=ndim)
    if len(alpha) < 2 or len(alpha) != alpha.shape[-1]:
        each = "an entry" if ndim == 1 else "a row and a column"
        raise InputError(
            f"concentration must have {each} for each of two or more categories, "
            f"but has shape {alpha.shape}."
        )
    return alpha


def _categorical(alpha: Array) -> Frozen:
    from scipy import stats

    return stats.rv_discrete(name="categorical", values=(range(len(alpha)), alpha / alpha.sum()))


class DirichletPrior(ClosedForm):
    """p ~ Dirichlet(concentration)."""

    concentration: Array

    def __post_init__(self) -> None:
        self._set(concentration=_concentration(self.concentration, ndim=1))

    def distribution(self) -> FrozenJoint:
        """The distribution of p."""
        from scipy import stats

        return stats.dirichlet(self.concentration)


class DirichletMultinomial(DirichletPrior):
    """Each row of y ~ Multinomial(its own total, p), with p ~ Dirichlet(concentration).

    Args:
        concentration: The Dirichlet's parameter for each category, which acts as a prior count.

    Example:
        >>> prior = DirichletMultinomial(concentration=[1, 1, 1])
        >>> post = prior.update([[4, 0, 1], [2, 2, 1]])
        >>> print(post.concentration)
        [7. 3. 3.]
    """

    by_column = ("concentration",)

    def __post_init__(self) -> None:
        self._match_labels()
        self._set(concentration=_concentration(self.concentration, ndim=1))

    def update(self, y: ArrayLike) -> Self:
        """αₙ = α + Σyᵢ, for counts of shape (rows, K)."""
        alpha = self.concentration
        y = whole(vectors(y, len(alpha)), "y")
        return self._posterior(log_dirichlet_multinomial(y, alpha), concentration=alpha + y.sum(0))

    def predictive(self, trials: ArrayLike) -> DirichletCounts:
        """The Dirichlet-multinomial counts in new `trials` (one number, or one a row)."""
        return DirichletCounts(self.concentration, whole(trials, "trials"), self._labels)


class DirichletCategorical(DirichletPrior):
    """y ~ Categorical(p), with p ~ Dirichlet(concentration).

    Args:
        concentration: The Dirichlet's parameter for each category, which acts as a prior count.

    Example:
        >>> prior = DirichletCategorical(concentration=[1, 1, 1])
        >>> post = prior.update([0, 2, 2])
        >>> print(post.concentration)
        [2. 1. 3.]
    """

    def update(self, y: ArrayLike) -> Self:
        """αₙ = α + the count of each code in `y`."""
        alpha = self.concentration
        counts = np.bincount(labels(scalars(y), "y", len(alpha)).astype(int), minlength=len(alpha))
        return self._posterior(log_dirichlet_sequence(counts, alpha), concentration=alpha + counts)

    def predictive(self) -> Frozen:
        """Categorical(α / Σα)."""
        return _categorical(self.concentration)


class DirichletMarkov(ClosedForm):
    """A chain steps from j to k with chance p[j, k], and p[j] ~ Dirichlet(concentration[j]).

    `state` is where the chain stands, and the next batch goes on from there. While it is None,
    the first state seen is taken as given, and adds nothing to the evidence.

    Args:
        concentration: A square matrix, whose row j holds the prior counts of steps from state j.
        state: The state that the chain stands in, if that is known.

    Example:
        >>> prior = DirichletMarkov(concentration=[[1, 1], [1, 1]])
        >>> post = prior.update([0, 0, 1])
        >>> print(post.concentration.tolist(), post.state)
        [[2.0, 2.0], [1.0, 1.0]] 1
    """

    concentration: Array
    state: int | None = None

    def __post_init__(self) -> None:
        self._set(concentration=_concentration(self.concentration, ndim=2))
        if self.state is not None:
            self._set(state=self._code(self.state))

    def update(self, y: ArrayLike) -> Self:
        """αₙ[j, k] = α[j, k] + the number of steps from j to k, along the states `y`."""
        alpha, k = self.concentration, len(self.concentration)
        path = labels(scalars(y), "y", k).astype(int)
        if not len(path):
            return self
        if self.state is not None:
            path = np.insert(path, 0, self.state)
        steps = np.bincount(path[:-1] * k + path[1:], minlength=k * k).reshape(k, k)
        log_evidence = log_dirichlet_sequence(steps, alpha).sum()
        return self._posterior(log_evidence, concentration=alpha + steps, state=path[-1])

    def restart(self) -> Self:
        """The same beliefs and evidence, ready for a separate run of the chain."""
        fresh = self._posterior(0.0)
        fresh._set(state=None)
        return fresh

    def distribution(self) -> DirichletRows:
        """The distribution of the matrix p."""
        return DirichletRows(self.concentration)

    def predictive(self, state: int | None = None) -> Frozen:
        """The state that follows `state`, which by default is where the chain stands."""
        state = self.state if state is None else self._code(state)
        if state is None:
            raise InputError("The chain has no state yet. Give one: predictive(state=0).")
        return _categorical(self.concentration[state])

    def _code(self, state: int) -> int:
        return int(labels(count(state, "state"), "state", len(self.concentration)))
