"""Likelihoods whose rows depend on the rows before them.

Each is a vector of y. Its log density has a term a row, given the earlier rows, and a draw is of
the whole sequence.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor.random.op import RandomVariable


class MarkovChainRV(RandomVariable):
    name = "markov_chain"
    signature = "(k,k),()->()"
    dtype = "int64"
    _print_name = ("MarkovChain", r"\operatorname{MarkovChain}")

    @classmethod
    def rng_fn(cls, rng: np.random.Generator, p: Any, start: Any, size: Any) -> np.ndarray:
        p, state, y = p.reshape(p.shape[-2:]), start.item(), np.zeros(size, dtype="int64")
        for step in range(len(y)):
            state = y[step] = rng.choice(len(p), p=p[state])
        return y


class MarkovChain(pm.Discrete):
    """The states that follow `start`, where j is followed by k with chance p[j, k]."""

    rv_op = MarkovChainRV()

    @classmethod
    def dist(cls, p: Any, start: Any, **keywords: Any) -> Any:
        return super().dist([p, start], **keywords)

    def logp(y: Any, p: Any, start: Any) -> Any:
        before = pt.concatenate([start.reshape((1,)), y])[:-1]
        return pm.logp(pm.Categorical.dist(p=p.reshape(p.shape[-2:])[before]), y)


class UrnDrawsRV(RandomVariable):
    name = "urn_draws"
    signature = "(),(),()->()"
    dtype = "int64"
    _print_name = ("UrnDraws", r"\operatorname{UrnDraws}")

    @classmethod
    def rng_fn(
        cls, rng: np.random.Generator, items: Any, marked: Any, draws: Any, size: Any
    ) -> np.ndarray:
        items, marked, y = items.item(), marked.item(), np.zeros_like(draws)
        for row, n in enumerate(draws):
            y[row] = rng.hypergeometric(marked, items - marked, n)
            items, marked = items - n, marked - y[row]
        return y


class UrnDraws(pm.Discrete):
    """The marked items in each handful of `draws` from an urn, with none put back."""

    rv_op = UrnDrawsRV()

    @classmethod
    def dist(cls, items: Any, marked: Any, draws: Any, **keywords: Any) -> Any:
        return super().dist([items, marked, draws], **keywords)

    def logp(y: Any, items: Any, marked: Any, draws: Any) -> Any:
        items = items - (pt.cumsum(draws, axis=-1) - draws)
        marked = marked - (pt.cumsum(y, axis=-1) - y)
        # Where the clip bites, an earlier row is impossible already.
        return pm.logp(pm.HyperGeometric.dist(N=items, k=pt.clip(marked, 0, items), n=draws), y)
