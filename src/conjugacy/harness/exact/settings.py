"""The values of the other variables at which a conditional is compared with the model."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.harness.claims import Law, Statement
from conjugacy.harness.density import Density, count, every_state, take
from conjugacy.harness.exact.pool import MOST_SETTINGS, Pool, affordable_settings

_QUANTILES = 41  # of a lone scalar, which then leave out no stretch with 2.5% of its mass
_FEW_STATES = 256
_FORCED = 64  # states of one variable
_MODERATE = 1e3  # how far past the posterior's own scale a draw from the prior may lie


@dataclass(frozen=True)
class Setting:
    point: dict[str, Any]
    remote: bool = False  # far from the posterior, where a function may fairly break down
    law: Law | None = None  # the claim there, if it is already known


def settings_for(
    statement: Statement,
    varied: Collection[str],
    pool: Pool,
    density: Density,
    rng: np.random.Generator,
) -> list[Setting]:
    """Posterior draws first; then prior draws, each variable pushed aside, and rare states."""
    base, varied = take(pool.typical, 0), [name for name in density.free if name in varied]
    if not varied:
        return [Setting(base)]
    most = affordable_settings(density, [statement])
    posterior = _posterior(statement, varied, pool, most, rng)
    discrete = [name for name in varied if name in density.discrete]
    states = every_state(density, discrete, _FEW_STATES) if discrete else None
    if states and len(discrete) == len(varied) and count(states) <= 3 * most:
        every = (Setting(base | take(states, i), remote=True) for i in range(count(states)))
        return [*posterior[: max(3, min(count(states), 16))], *every]

    points = [base | _moderate(pool, i, varied, density) for i in range(count(pool.scattered))]
    for name in varied:
        if name not in discrete:
            points += (base | {name: value} for value in _pushed(pool.typical[name]))
        elif not states or count(states) > _FORCED:
            points += (base | {name: value} for value in _forced(name, base[name], density, rng))
    if states and count(states) <= _FORCED:
        points += (base | take(states, i) for i in range(count(states)))
    chosen = rng.permutation(len(points))[: None if most == MOST_SETTINGS else most]
    return posterior + [Setting(points[i], remote=True) for i in np.sort(chosen)]


def _posterior(
    statement: Statement, varied: list[str], pool: Pool, most: int, rng: np.random.Generator
) -> list[Setting]:
    if visits := pool.visits.get(statement):
        return [Setting(point, law=law) for point, law in visits[:most]]
    drawn = [Setting(take(pool.typical, i)) for i in range(min(most, count(pool.typical)))]
    if len(varied) > 1 or varied[0] not in pool.scalars:
        return drawn
    levels = np.linspace(0, 1, min(most, _QUANTILES))
    values = np.unique(np.quantile(pool.scalars[varied[0]], levels, method="nearest"))
    return drawn[:2] + [Setting(drawn[0].point | {varied[0]: value}) for value in values]


def _moderate(pool: Pool, i: int, varied: list[str], density: Density) -> dict[str, Any]:
    """One draw from the prior, less the values at which no formula would keep its digits."""
    point = {}
    for name in varied:
        value, typical = pool.scattered[name][i], pool.typical[name]
        small = (typical > 0).all() and np.min(value) < typical.min() / _MODERATE
        large = not np.max(np.abs(value)) <= _MODERATE * np.abs(typical).max()
        if name in density.discrete or not (small or large):
            point[name] = value
    return point


def _pushed(typical: Any) -> Iterator[Any]:
    """To both sides of the posterior, to other scales, and to the other sign."""
    centre, sd = typical.mean(axis=0), typical.std(axis=0)
    for sign in (-1, 1):
        yield centre + sign * 5 * sd
        if typical.ndim > 1:  # these keep a sum of one, and a symmetry
            yield centre + sign * 3 * (typical[-1] - centre)
    yield from (factor * typical[0] for factor in (0.1, 10))
    if not (typical > 0).all():
        yield -typical[0]


def _forced(name: str, value: Any, density: Density, rng: np.random.Generator) -> Iterator[Any]:
    """Each state in turn: in all the components at once, and in one of them alone."""
    top = int(np.max(value))
    low, high = density.ranges.get(name, (0, 2 * top + 8))
    states = np.unique(np.linspace(low, high, min(high - low + 1, _FORCED)).round().astype(int))
    yield from (np.full_like(value, state) for state in states)
    if np.size(value) > 1:
        yield from (rng.choice(states, np.shape(value)) for _ in range(3))
        others = np.argwhere(np.ravel(value)[:, None] != states)
        for site, state in rng.permutation(others)[: _FORCED if len(others) <= _FORCED else 8]:
            changed = np.array(value)
            changed.flat[site] = states[state]
            yield changed
