"""Draws from a claim that is a chain: each variable in turn, given those before it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.claims import laws
from conjugacy.harness.claims.statements import Statement
from conjugacy.harness.density import Points, count, take

GROUPS = 256
_STRATIFIED_WORTH = 400_000


def draws_along(
    chain: Sequence[Statement], n: int, rng: np.random.Generator, known: Points | None = None
) -> dict[str, Any]:
    """`n` independent draws. `known` holds as many values of variables that come earlier."""
    points = dict(known or {})
    for statement in chain:
        points[statement.name] = _draws_given(statement, points, n, 1, rng)
    return points


def _draws_given(
    statement: Statement, points: Points, n: int, each: int, rng: np.random.Generator
) -> Any:
    """`each` draws at each of the `n` points, end to end."""
    with statement.blamed():
        if not statement.given:
            return statement.example.draw(n * each, rng)
        if each == 1:  # trying all the points at once needs values of the variable, and any will do
            trial = {**points, statement.name: statement.example.draw(n, rng)}
            if law := all_at_once(statement, trial):
                return law.draw(n, rng)
        return np.concatenate([statement.at(take(points, i)).draw(each, rng) for i in range(n)])


def all_at_once(statement: Statement, points: Points) -> laws.Law | None:
    """The statement's function called on all the draws together, if that gives the same."""
    example, n = statement.example, count(points)
    scalars = all(points[name].ndim == 1 for name in statement.given)
    if not (scalars and isinstance(example, laws.Univariate) and example.mapped):
        return None
    x, padding = points[statement.name], (1,) * len(example.shape)
    try:
        law = statement.at({name: points[name].reshape(n, *padding) for name in statement.given})
        together = law.pointwise(x)
    except Exception:  # most functions are written for one value at a time
        return None
    same = together.shape == x.shape and all(
        np.allclose(together[i], statement.at(take(points, i)).pointwise(x[i]), rtol=1e-12, atol=0)
        for i in range(0, n, max(1, n // 8))
    )
    return law if same else None


def grouped_draws(
    chain: Sequence[Statement], each: int, rng: np.random.Generator
) -> tuple[Points, Array]:
    """`GROUPS` groups of `each` draws, end to end, and a weight for each draw whose mean is 1.

    A function is too slow to call for every draw, so a group shares the values of the variables
    that functions name. If the first of those is a scalar, the groups are its strata, in order.
    """
    names = {name for statement in chain for name in statement.given}
    shared = [s for s in chain if s.name in names]
    points, weights = draws_along(shared[:1], GROUPS, rng), np.ones(GROUPS)
    law = shared[0].example if shared else None
    if isinstance(law, laws.Univariate) and law.size == 1 and hasattr(law.dist, "ppf"):
        # Quantiles u = sin²(πv/2) for even strata of v, weighted by du/dv, are finest in the tails.
        v, name = (np.arange(GROUPS) + rng.random(GROUPS)) / GROUPS, shared[0].name
        points[name] = law.quantile(np.sin(np.pi * v / 2) ** 2).astype(points[name].dtype)
        weights = np.pi / 2 * np.sin(np.pi * v)
    points = draws_along(shared[1:], GROUPS, rng, points)
    leaves = {s.name: _draws_given(s, points, GROUPS, each, rng) for s in chain if s not in shared}
    return {n: v.repeat(each, axis=0) for n, v in points.items()} | leaves, weights.repeat(each)


def standard_error(means: Array) -> Array:
    """Of the average of the groups' means, (GROUPS, tests).

    Differences between neighbouring groups serve whether or not they are strata. They can miss a
    step between two strata, so no more is credited than to 400,000 independent draws.
    """
    paired = np.sqrt(((means[::2] - means[1::2]) ** 2).sum(axis=0)) / GROUPS
    return np.maximum(paired, means.std(axis=0) / np.sqrt(_STRATIFIED_WORTH))
