"""A distribution over the states 0, 1, …, K − 1."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.arrays import Array, Seed

_OFF_SIMPLEX = 1e-6  # how far from 1 probabilities may sum; float32 needs this much


class Categorical:
    """One categorical distribution, or an array of separate ones. The last axis holds the states.

    Args:
        probs: The probability of each state. They must sum to 1.
        logits: The log probabilities, up to a constant; `-np.inf` rules a state out. Give this
            or `probs`.

    Example:
        >>> labels = Categorical(logits=[[0.0, 0.0], [0.0, -800.0]])
        >>> labels.logpmf([1, 1]).round(3).tolist()
        [-0.693, -800.0]
    """

    def __init__(self, probs: ArrayLike | None = None, *, logits: ArrayLike | None = None) -> None:
        if (probs is None) == (logits is None):
            raise TypeError("Categorical takes either probs= or logits=.")
        given = np.asarray(logits if probs is None else probs, float)
        if not given.ndim or not given.shape[-1]:
            raise ValueError("Categorical needs one number for each state, along the last axis.")
        with np.errstate(divide="ignore", invalid="ignore"):
            self.logits = _normalised(given if probs is None else np.log(given))
        if probs is not None:  # as in SciPy, parameters that make no distribution give NaN
            self.logits[np.abs(given.sum(-1) - 1) > _OFF_SIMPLEX] = np.nan

    @property
    def probs(self) -> Array:
        return np.exp(self.logits)

    @property
    def _states(self) -> Any:
        return np.arange(self.logits.shape[-1])

    def logpmf(self, x: ArrayLike) -> Array:
        state = np.asarray(x)
        known = (state >= 0) & (state < len(self._states)) & (state == np.floor(state))
        shape = np.broadcast_shapes(state.shape, self.logits.shape[:-1])
        index = np.broadcast_to(np.where(known, state, 0).astype(int), shape)[..., None]
        table = np.broadcast_to(self.logits, (*shape, len(self._states)))
        return np.where(known, np.take_along_axis(table, index, -1)[..., 0], -np.inf)[()]

    def pmf(self, x: ArrayLike) -> Array:
        return np.exp(self.logpmf(x))

    def cdf(self, x: ArrayLike) -> Array:
        return np.minimum((self.probs * (self._states <= np.asarray(x)[..., None])).sum(-1), 1)

    def ppf(self, q: ArrayLike) -> Any:
        upto = self.probs.cumsum(-1)
        level = np.maximum(np.asarray(q, float)[..., None] * upto[..., -1:], np.finfo(float).tiny)
        return (upto < level).sum(-1)

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Seed = None) -> Any:
        if np.isnan(self.logits).any():
            raise ValueError("Categorical needs probs that sum to 1, or logits with a finite top.")
        shape = self.logits.shape[:-1] if size is None else size
        return self.ppf(np.random.default_rng(random_state).random(shape))

    def support(self) -> tuple[Any, Any]:
        """The lowest and highest state that is not ruled out."""
        possible = self.logits > -np.inf
        return possible.argmax(-1), self._states[-1] - possible[..., ::-1].argmax(-1)

    def mean(self) -> Array:
        return self.probs @ self._states

    def var(self) -> Array:
        return (self.probs * (self._states - np.asarray(self.mean())[..., None]) ** 2).sum(-1)

    def entropy(self) -> Array:
        return -(self.probs * np.where(self.logits == -np.inf, 0, self.logits)).sum(-1)


def _normalised(logits: Array) -> Array:
    """lₖ − log Σ exp(l). The top state stays out of the sum, so its log keeps its digits too."""
    top = logits.argmax(-1)[..., None]
    below = logits - np.take_along_axis(logits, top, -1)
    others = np.where(np.arange(logits.shape[-1]) == top, 0 * below, np.exp(below))
    return below - np.log1p(others.sum(-1, keepdims=True))
