"""Values of all the variables, near the posterior and from the prior, to make settings of."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness.chains import Draws
from conjugacy.harness.claims import Law, Statement, in_order, recognise
from conjugacy.harness.density import Density, Points, count, join, possible_points, take
from conjugacy.harness.derive import Conditional, conditional_of

MOST_SETTINGS = 112  # a mistake on 5% of the posterior escapes so many 3 times in 1,000

_FEWEST = 8
_CHAINS = 4
_WARM_UP = 6  # sweeps
_CANDIDATES = 12  # of a variable with no distribution to draw from, for each chain and sweep
_SITES_A_SWEEP = 4
_LARGEST_DERIVED = 300

type Visit = tuple[dict[str, Any], Law | None]
"""A point at which a statement's function was called, and what it gave unless it raised."""


@dataclass(frozen=True)
class Pool:
    typical: Points  # near the posterior, as far as is known
    scattered: Points  # from the prior
    scalars: Mapping[str, Any] = field(default_factory=dict)  # many more draws of some scalars
    visits: Mapping[Statement, list[Visit]] = field(default_factory=dict)


def affordable_settings(density: Density, claimed: Sequence[Statement]) -> int:
    """Fewer where the data are large, a claim is a long list, or it factorises a large matrix."""
    costs = [density.cells / 1.5e8]
    for law in (s.example for s in claimed):
        costs += [len(law.pieces) / 4000, 0 if law.separate or law.discrete else law.size**3 / 1e9]
    return int(np.clip(1 / max(costs), 3, MOST_SETTINGS))


def pool_for(
    density: Density, claimed: Sequence[Statement], draws: Draws | None, rng: np.random.Generator
) -> Pool:
    scattered = density.scattered(2 if density.is_large else 16, rng)
    usable = [s for s in claimed if s.kind == "posterior" and s.has_density]
    usable = [s for s in usable if s.name in density.free and s.name not in s.depends]
    fewest = 3 if density.is_large else _FEWEST
    n = max(fewest, affordable_settings(density, usable))
    if draws is not None and set(density.free) <= set(draws.values):
        points = {name: draws.points[name] for name in density.free}
        typical = take(points, rng.choice(count(points), n, replace=n > count(points)))
        if np.isfinite(density.logp(take(typical, slice(fewest)))).all():
            return Pool(typical, scattered, {k: v for k, v in points.items() if v.ndim == 1})

    ordered, acyclic = in_order(usable)
    whole = all(s.is_distribution and not s.full for s in usable)
    complete = len(usable) == len(density.free) or not any(s.depends for s in usable)
    if usable and whole and acyclic and complete:
        return _down_the_chain(density, ordered, scattered, fewest, n, rng)
    return _Sweeps(density, ordered, scattered, rng).pool(n)


def _starts(density: Density, scattered: Points, n: int, rng: np.random.Generator) -> Points:
    """Points at which the density is finite, if any can be found."""
    starts = join([density.near_start(n, rng), scattered])
    possible = take(starts, np.isfinite(density.logp(starts)))
    possible = possible if count(possible) else possible_points(density, rng)
    return (
        take(possible, np.arange(n) % count(possible))
        if count(possible)
        else take(starts, slice(n))
    )


def _possible(density: Density, points: Points) -> Points:
    """The points, with copies of the possible ones in place of the others."""
    possible = np.flatnonzero(np.isfinite(density.logp(points)))
    if not len(possible):
        raise InputError(f"The model's log density is nowhere finite: {density.why_impossible()}.")
    return take(points, np.resize(possible, count(points)))


def _down_the_chain(
    density: Density,
    ordered: Sequence[Statement],
    scattered: Points,
    fewest: int,
    most: int,
    rng: np.random.Generator,
) -> Pool:
    """Each link drawn in turn, keeping to where the model lives."""
    named = {name for s in ordered for name in s.depends}
    scalars = {}
    for s in ordered:
        if s.name in named and not s.takes and not s.example.shape:
            with s.blamed():
                scalars[s.name] = s.example.draw(500, rng)
    simple = all(len(s.depends) <= 1 and s.depends <= set(scalars) for s in ordered)
    points = dict(_starts(density, scattered, fewest if simple else most, rng))
    possible = np.isfinite(density.logp(points))
    for s in ordered:
        drawn = _redrawn(s, points, rng)[0]
        allowed = np.isfinite(density.logp(points | {s.name: drawn}))
        points[s.name] = _where(allowed | ~possible, drawn, points[s.name])
        possible |= allowed
    return Pool(_possible(density, points), scattered, scalars)


def _redrawn(
    statement: Statement, points: Points, rng: np.random.Generator
) -> tuple[Any, list[Visit]]:
    """A starting point can be one that the function is not meant for; that one keeps its value."""
    values, visits = np.array(points[statement.name]), []
    if statement.is_distribution and not statement.takes:
        with statement.blamed():
            return statement.example.draw(len(values), rng), []
    for i in range(len(values)):
        for k in rng.permutation(len(statement.sites))[:_SITES_A_SWEEP]:
            site = statement.sites[k]
            point = take(points, i) | {statement.name: values[i].copy()}
            law = None
            with suppress(InputError), statement.blamed():
                law = statement.at(point, site)
                values[(i, *site)] = law.draw(1, rng)[0]
            visits += [] if site else [(point, law)]
    return values, visits


def _where(chosen: Any, new: Any, old: Any) -> Any:
    return np.where(chosen.reshape((-1,) + (1,) * (np.ndim(old) - 1)), new, old)


class _Sweeps:
    """With no sampler to lean on: a Gibbs sampler made of the claim, and random moves for the rest.

    The points only say where to look, so it matters little that they are not exact draws.
    """

    def __init__(
        self,
        density: Density,
        claimed: Sequence[Statement],
        scattered: Points,
        rng: np.random.Generator,
    ) -> None:
        self.density, self.scattered, self.rng = density, scattered, rng
        self.claimed = [s for s in claimed if s.example.normalised]
        drawn = {s.name for s in self.claimed if s.is_distribution}
        self.others = [name for name in density.free if name not in drawn]
        self._lengths = {name: np.full(_CHAINS, 0.3) for name in self.others}
        self._derived: dict[str, Conditional | None] = {}
        self.ordinary = density.near_start(16, rng, width=2.0)
        self.points = dict(_starts(density, scattered, _CHAINS, rng))
        self.logp = np.nan_to_num(density.logp(self.points), nan=-np.inf, neginf=-np.inf)

    def pool(self, n: int) -> Pool:
        # From a poor start, a conditional can throw its variable far off: the best go first.
        gains = {
            s: self.density.logp(self.points | {s.name: _redrawn(s, self.points, self.rng)[0]})
            for s in self.claimed
        }
        self.claimed.sort(key=lambda s: -np.median(np.nan_to_num(gains[s], nan=-np.inf)))
        kept, visits = [], {s: [] for s in self.claimed}  # type: ignore[var-annotated]
        for sweep in range(-min(_WARM_UP, n), -(-n // _CHAINS)):
            for name in self.others:
                if sweep >= 0 or not self._draw_derived(name):
                    for _ in range(3 if sweep < 0 else 1):
                        self._wander(name)
            for statement in self.claimed:
                seen = self._update(statement)
                visits[statement] += seen if sweep >= 0 else []
            kept += [dict(self.points)] if sweep >= 0 else []
        typical = _possible(self.density, join(kept[::-1]))
        return Pool(typical, self.scattered, visits={s: v[::-1] for s, v in visits.items()})

    def _update(self, statement: Statement) -> list[Visit]:
        drawn, visits = _redrawn(statement, self.points, self.rng)
        self._accept(statement.name, drawn)
        return visits

    def _accept(self, name: str, drawn: Any) -> None:
        """A wrong update must not carry the others' settings off to where nothing has digits."""
        logp = self.density.logp(self.points | {name: drawn})
        keep = (logp > self.logp - 50 - 5 * drawn[0].size) | (self.logp == -np.inf)
        keep &= logp < np.inf
        self.points[name] = _where(keep, drawn, self.points[name])
        self.logp = np.where(keep, logp, self.logp)

    def _draw_derived(self, name: str) -> bool:
        """From the variable's own conditional, if it has a family: that arrives from any start."""
        density = self.density
        if (
            name in density.discrete
            or self.points[name][0].size > _LARGEST_DERIVED
            or density.is_large
        ):
            return False
        drawn = np.array(self.points[name])
        try:
            if name not in self._derived:
                self._derived[name] = None
                self._derived[name] = conditional_of(density, name, take(self.points, 0))
            if not (found := self._derived[name]) or not found.family:
                return False
            for i in range(_CHAINS):
                dist = found.elsewhere(take(self.points, i))
                drawn[i] = recognise(dist, drawn.shape[1:], False).draw(1, self.rng)[0]
        except (InputError, ValueError):
            return False
        self._accept(name, drawn)
        return True

    def _wander(self, name: str) -> None:
        """Each chain chooses among its value and some moves of it, in proportion to the density."""
        rng, here = self.rng, np.repeat(self.points[name], _CANDIDATES, axis=0)
        n, size = len(here), here[0].size
        column = (n,) + (1,) * (here.ndim - 1)
        some = rng.random(here.shape) < size ** -rng.uniform(0, 1, column)
        if name in self.density.discrete:
            prior = self.scattered[name][rng.integers(count(self.scattered), size=n)]
            step = here + rng.choice([-1, 1], here.shape)
            moved = np.where(some, _where(rng.random(n) < 0.6, prior, step), here)
        else:
            last = np.repeat(self._lengths[name], _CANDIDATES).reshape(column)
            length = last * 10 ** rng.uniform(-1.5, 1.2, column)
            a, b = (self.ordinary[name][rng.integers(16, size=n)] for _ in range(2))
            scaled = here * np.exp(np.minimum(length, 2) * some * rng.normal(size=here.shape))
            shifted = here + length * (a - b) * _where(rng.random(n) < 0.5, True, some)
            moved = _where(rng.random(n) < 0.35, scaled, shifted)
        others = {k: np.repeat(v, _CANDIDATES, axis=0) for k, v in self.points.items()}
        logp = self.density.logp(others | {name: moved}).reshape(_CHAINS, _CANDIDATES)
        logp = np.column_stack([self.logp, np.where(logp < np.inf, logp, -np.inf)])
        best = (logp + rng.gumbel(size=logp.shape)).argmax(axis=1)
        chosen = moved.reshape(_CHAINS, _CANDIDATES, *here.shape[1:])[np.arange(_CHAINS), best - 1]
        self.points[name] = _where(best > 0, chosen, self.points[name])
        if name not in self.density.discrete:  # the next steps are about as long as this one
            taken = length.reshape(_CHAINS, -1)[np.arange(_CHAINS), best - 1]
            self._lengths[name] = np.where(best > 0, 2 * taken, self._lengths[name] / 4).clip(
                1e-12, 1e12
            )
        self.logp = logp[np.arange(_CHAINS), best]
