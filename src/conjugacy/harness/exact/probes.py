"""Where the exact check looks."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness.chains import Draws
from conjugacy.harness.claims import Law, Statement, in_order
from conjugacy.harness.density import Density, Points, count, every_state, join, take

_MOST_EDGES = 24
_FEW_STATES = 12
_MOST_ENUMERATED_CELLS = 2_000_000  # values × the size of the data


@dataclass(frozen=True)
class Pool:
    """Values of all the free variables."""

    typical: Points  # near the posterior, as far as is known
    scattered: Points  # from the prior


def pool_for(
    density: Density, claimed: Sequence[Statement], draws: Draws | None, rng: np.random.Generator
) -> Pool:
    free = set(density.free)
    claimed = [
        s for s in claimed if s.kind == "posterior" and s.has_density and {s.name, *s.given} <= free
    ]
    scattered = density.scattered(2 if density.is_large else 16, rng)
    n = 3 if density.is_large else 8
    if draws is not None and set(density.free) <= set(draws.values):
        points = {name: draws.points[name] for name in density.free}
        typical = take(points, rng.choice(count(points), n, replace=False))
        if np.isfinite(density.logp(typical)).all():
            return Pool(typical, scattered)
    return Pool(_through_the_claim(density, claimed, scattered, n, rng), scattered)


def _through_the_claim(
    density: Density,
    claimed: Sequence[Statement],
    scattered: Points,
    n: int,
    rng: np.random.Generator,
) -> Points:
    """With no sampler to lean on: Gibbs sweeps over the claim, keeping to where the model lives."""
    starts = join([density.near_start(n, rng), scattered])
    best = np.argsort(~np.isfinite(logp := density.logp(starts)), kind="stable")[:n]
    points, possible = take(starts, best), np.isfinite(logp[best])
    ordered, acyclic = in_order(claimed)
    if not acyclic:  # from a poor start, a conditional can throw its variable far off: best first
        gains = {s: density.logp(points | {s.name: _redrawn(s, points, rng)}) for s in ordered}
        ordered = 3 * sorted(
            ordered, key=lambda s: -np.median(np.nan_to_num(gains[s], nan=-np.inf))
        )
    for statement in ordered:
        drawn = _redrawn(statement, points, rng)
        allowed = np.isfinite(density.logp(points | {statement.name: drawn}))
        keep = (allowed | ~possible).reshape((-1,) + (1,) * (drawn.ndim - 1))
        points[statement.name] = np.where(keep, drawn, points[statement.name])
        possible |= allowed
    if not possible.any():
        far = density.near_start(256, rng, width=15.0)
        points, possible = far, np.isfinite(density.logp(far))
    if not possible.any():
        raise InputError(f"The model's log density is nowhere finite: {density.why_impossible()}.")
    return take(points, np.resize(np.flatnonzero(possible), n))


def _redrawn(statement: Statement, points: Points, rng: np.random.Generator) -> Any:
    """A starting point can be one that the function is not meant for; that one keeps its value."""
    values = np.array(points[statement.name])
    if not statement.given:
        with statement.blamed():
            return statement.example.draw(len(values), rng)
    for i in range(len(values)):
        with suppress(InputError), statement.blamed():
            values[i] = statement.at(take(points, i)).draw(1, rng)[0]
    return values


@dataclass(frozen=True)
class Probes:
    """Values of one variable: first `own` draws of the claim, last `edges` beside its bounds."""

    values: Any
    own: int
    edges: int


def probes_for(
    name: str, law: Law, pool: Pool, density: Density, slack: float, rng: np.random.Generator
) -> Probes:
    few = density.is_large
    own = law.draw(4 if few else 12, rng)
    if not law.discrete:  # a draw can round onto a bound, where no density is finite
        rounded = ~np.isfinite(law.logpdf(own))
        own = own + 1e-3 * ((density.centre[name] - own).T * rounded).T
    parts = [own, pool.typical[name][: 1 if few else 4], pool.scattered[name][: 1 if few else None]]
    if law.discrete:
        every = every_state(density, [name], max(64, _MOST_ENUMERATED_CELLS // density.cells))
        parts.append(every[name] if every else _neighbours(own[0], name, density, rng))
    elif not few:
        centre = own.mean(axis=0)  # stretching about it keeps sums of one, and symmetry
        parts += [centre + k * (own[i : i + 2] - centre) for i, k in enumerate((2, 3, 5, 8))]
        if law.size == 1 and hasattr(law.dist, "ppf"):
            parts.append(law.quantile(np.array([1e-12, 1e-6, 1 - 1e-6, 1 - 1e-12])))  # type: ignore[attr-defined]
    if not law.discrete and law.size > 1:  # just off the claim's draws, which may fill no volume
        away = np.resize(pool.scattered[name], own[:3].shape) - own[:3]
        parts.append(own[:3] + (away.T * [1e-6, 1e-4, 1e-2]).T)
    edges = _straddling(law, own, slack)
    return Probes(np.concatenate([*parts, edges]), len(own), len(edges))


def _neighbours(value: Any, name: str, density: Density, rng: np.random.Generator) -> Any:
    """A discrete value with one component at a time moved, to states that its claim may omit."""
    low, high = density.ranges.get(name, (0, _FEW_STATES))
    flat, each = np.ravel(value), np.arange(low, high + 1)
    moved = (
        flat[:, None] + [-2, -1, 1, 2]
        if high - low >= _FEW_STATES
        else np.tile(each, (len(flat), 1))
    )
    chosen = rng.permutation(moved.size)[: max(64, _MOST_ENUMERATED_CELLS // density.cells)]
    values = np.tile(flat, (len(chosen), 1))
    values[np.arange(len(chosen)), chosen // moved.shape[1]] = moved.ravel()[chosen]
    return values.reshape(-1, *np.shape(value))


def _straddling(law: Law, own: Any, slack: float) -> Any:
    """One of the claim's draws, with each component in turn just inside and outside a bound."""
    values = []
    for inward, bounds in zip((1, -1), law.edges() or (), strict=False):
        for index in np.argwhere(np.isfinite(bounds))[:_MOST_EDGES]:
            at = tuple(index)
            edge = bounds[at]
            step = max(1e-6, slack) * (abs(edge) or np.median(np.abs(own[(slice(None), *at)])))
            inside = min(step, abs(own[0][at] - edge))
            for offset in (0, -1) if law.discrete else (inside, -step):
                value = np.array(own[0])
                value[at] = edge + inward * offset
                values.append(value)
    return np.reshape(np.array(values, own.dtype), (-1, *law.shape))
