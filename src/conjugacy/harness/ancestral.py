"""Many cheap draws from a posterior that the exact check has confirmed."""

from collections.abc import Sequence

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness import laws
from conjugacy.harness.claims import Statement
from conjugacy.harness.graphs import Points, join, repeated

GROUPS = 256
_STRATIFIED_WORTH = 100_000


def grouped_draws(chain: Sequence[Statement], each: int, rng: np.random.Generator) -> Points:
    """`GROUPS` groups of `each` draws, end to end.

    A function is too slow to call for every draw, so a group shares the values of the variables
    that functions name. If the first of those is a scalar, the groups are its strata, in order.
    """
    named = {name for statement in chain for name in statement.given}
    if not named:
        return {s.name: s.example.draw(GROUPS * each, rng) for s in chain}
    roots = {s.name: s.example.draw(GROUPS, rng) for s in chain if s.name in named and not s.given}
    first = next(s for s in chain if s.name in roots)
    law = first.example
    if isinstance(law, laws.Univariate) and law.size == 1 and hasattr(law.dist, "ppf"):
        strata = law.quantile((np.arange(GROUPS) + rng.random(GROUPS)) / GROUPS)
        roots[first.name] = strata.astype(roots[first.name].dtype)
    groups = []
    for g in range(GROUPS):
        shared = {name: values[g] for name, values in roots.items()}
        for s in chain:
            if s.name in named and s.given:
                shared[s.name] = s.at(shared).draw(1, rng)[0]
        leaves = {s.name: s.at(shared).draw(each, rng) for s in chain if s.name not in named}
        groups.append(repeated(shared, each) | leaves)
    return join(groups)


def standard_error(means: Array) -> Array:
    """Of the average of the groups' means, (GROUPS, tests).

    Differences between neighbouring groups serve whether or not they are strata. They rest
    mostly on the outermost strata, so no more is credited than to 100,000 independent draws.
    """
    paired = np.sqrt(((means[::2] - means[1::2]) ** 2).sum(axis=0)) / GROUPS
    return np.maximum(paired, means.std(axis=0) / np.sqrt(_STRATIFIED_WORTH))
