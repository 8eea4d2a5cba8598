"""Many cheap draws from a posterior that the exact check has confirmed."""

from collections.abc import Sequence

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.claims import laws
from conjugacy.harness.claims.statements import Statement
from conjugacy.harness.density import Points, join, repeated

GROUPS = 256
_STRATIFIED_WORTH = 400_000


def grouped_draws(
    chain: Sequence[Statement], each: int, rng: np.random.Generator
) -> tuple[Points, Array]:
    """`GROUPS` groups of `each` draws, end to end, and a weight for each draw whose mean is 1.

    A function is too slow to call for every draw, so a group shares the values of the variables
    that functions name. If the first of those is a scalar, the groups are its strata, in order.
    """
    named, weights = {name for statement in chain for name in statement.given}, np.ones(GROUPS)
    if not named:
        return {s.name: s.example.draw(GROUPS * each, rng) for s in chain}, weights.repeat(each)
    roots = {s.name: s.example.draw(GROUPS, rng) for s in chain if s.name in named and not s.given}
    first = next(s for s in chain if s.name in roots)
    law = first.example
    if isinstance(law, laws.Univariate) and law.size == 1 and hasattr(law.dist, "ppf"):
        # Quantiles u = sin²(πv/2) for even strata of v, weighted by du/dv, are finest in the tails.
        v = (np.arange(GROUPS) + rng.random(GROUPS)) / GROUPS
        roots[first.name] = law.quantile(np.sin(np.pi * v / 2) ** 2).astype(roots[first.name].dtype)
        weights = np.pi / 2 * np.sin(np.pi * v)
    groups = []
    for g in range(GROUPS):
        shared = {name: values[g] for name, values in roots.items()}
        for s in chain:
            if s.name in named and s.given:
                shared[s.name] = s.at(shared).draw(1, rng)[0]
        leaves = {s.name: s.at(shared).draw(each, rng) for s in chain if s.name not in named}
        groups.append(repeated(shared, each) | leaves)
    return join(groups), weights.repeat(each)


def standard_error(means: Array) -> Array:
    """Of the average of the groups' means, (GROUPS, tests).

    Differences between neighbouring groups serve whether or not they are strata. They can miss a
    step between two strata, so no more is credited than to 400,000 independent draws.
    """
    paired = np.sqrt(((means[::2] - means[1::2]) ** 2).sum(axis=0)) / GROUPS
    return np.maximum(paired, means.std(axis=0) / np.sqrt(_STRATIFIED_WORTH))
