"""Proposed moves x → x′, each with the claimed ratio and the right one.

An update is in detailed balance if min(0, r(x → x′)) − min(0, r(x′ → x)) is
log p(x′) − log p(x) + log q(x | x′) − log q(x′ | x). That holds whether or not the user's r has
its own min(0, ·), and for Barker's rule too.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.harness.claims import BoundFunction, Law, blaming, in_words, laws, recognise
from conjugacy.harness.density import Points, count, every_state, generic_points, join, take
from conjugacy.harness.entries.protocol import Place
from conjugacy.harness.exact import Pool, with_tolerance

_NEVER = 30.0  # a move with a log ratio below minus this is never accepted, whatever the number
_HARMLESS = 3e-8
_FAR_SLACK = 1e-4  # away from the posterior, formulas lose digits that they never need
_FARTHEST = 100.0  # nats below the posterior
_MOST_STATES = 64
_MOST_SETTINGS = 12


@dataclass(frozen=True)
class Moves:
    """Each field has one row for each move."""

    current: Points
    proposed: Points
    forth: Array  # the claimed log probability of accepting it
    back: Array  # and of accepting its reverse
    change: Array  # log p(x′) − log p(x)
    hastings: Array  # log q(x | x′) − log q(x′ | x)
    tolerance: Array
    near: Any  # whether it starts near the posterior

    @property
    def right(self) -> Array:
        return self.change + self.hastings

    @cached_property
    def gaps(self) -> Array:
        return self.forth - self.back - self.right

    @cached_property
    def telling(self) -> Any:
        """Moves that compare digits. A whole number far out is a ratio clipped against overflow."""
        claimed = self.forth - self.back
        clipped = (claimed % 1 == 0) & (np.abs(claimed) >= 20) & (self.right / claimed > 1)
        return np.isfinite(self.gaps) & np.isfinite(self.tolerance) & ~clipped

    @property
    def forbidden(self) -> Any:
        """Moves that may be accepted, though they are impossible or cannot be undone."""
        return (self.right == -np.inf) & (self.forth > -_NEVER) & self.near

    def wrong(self, extra: float) -> Any:
        one_way = np.isinf(self.gaps) & (np.abs(self.right) < _NEVER) & self.near
        off = self.telling & (np.abs(self.gaps) > self.tolerance + extra)
        return off | one_way | self.forbidden


class Proposer:
    """The user's proposal and ratio for one variable."""

    def __init__(self, place: Place, proposal: BoundFunction, ratio: BoundFunction) -> None:
        self.name, self.density = place.name, place.density
        self._proposal, self._ratio = proposal, ratio
        errors = []
        for point in generic_points(self.density, proposal.given):
            try:
                self._first = proposal(point)
                self._example = self._recognised(self._first)
                self.words = in_words(self._first, family_only=True)
                return
            except InputError as error:
                errors.append(error)
        raise errors[0]

    def _recognised(self, dist: Any) -> Law:
        name, density = self.name, self.density
        with blaming(self._proposal.who):
            law = recognise(dist, density.shapes[name], name in density.discrete)
            if isinstance(law, laws.Stated):
                raise InputError("is a Moments, but a proposal needs a density")
            return law

    def law_at(self, point: Mapping[str, Any]) -> Law:
        dist = self._proposal(point)
        plain = type(dist) is type(self._first) and self._example.dist is self._first
        return self._example.like(dist) if plain else self._recognised(dist)

    def update(self, point: Mapping[str, Any], rng: np.random.Generator) -> Any:
        """Propose, and accept or reject. A ratio may raise at a value that the model rules out."""
        value = self.law_at(point).draw(1, rng)[0]
        try:
            accepting = self._accepting(point, value)
        except InputError:
            if self.density.logp(_stacked([{**point, self.name: value}]))[0] > -np.inf:
                raise
            return point[self.name]
        return np.where(-rng.exponential(size=accepting.shape) < accepting, value, point[self.name])

    def moves(self, pool: Pool, slack: float, rng: np.random.Generator) -> Moves:
        rows, errors = [], []
        for point, near in self._starts(pool):
            try:
                with blaming(self._proposal.who):
                    law = self.law_at(point)
                    drawn = law.draw(2 if self.density.is_large else 4, rng)
                # The ratio must hold for a long jump too, which a small step would not resolve.
                jump = pool.typical[self.name][rng.integers(count(pool.typical))]
                values = [*drawn, jump] if law.logpdf(jump[None])[0] > -np.inf else drawn
                possible = self.density.logp(_stacked([point | {self.name: v} for v in values]))
                for k, (value, logp) in enumerate(zip(values, possible, strict=True)):
                    if (value != point[self.name]).any():
                        with suppress(*(() if k < len(drawn) and logp > -np.inf else [InputError])):
                            rows.append(
                                (*self._move(point, value, law, rng), near and k < len(drawn))
                            )
            except InputError as error:
                errors += [error] if near else []
        if errors:
            raise errors[0]
        return self._measured(rows, pool, slack)

    def _starts(self, pool: Pool) -> Iterator[tuple[dict[str, Any], bool]]:
        """Points near the posterior; others as far toward the prior as is plausible; and, since a
        Hastings term often matters only at the ends, every state of a small discrete variable."""
        density, typical = self.density, pool.typical
        yield from ((take(typical, i), True) for i in range(min(count(typical), _MOST_SETTINGS)))
        home = take(typical, np.arange(count(pool.scattered)) % count(typical))
        lowest = density.logp(home) - _FARTHEST
        home |= {name: pool.scattered[name] for name in density.discrete}
        left = np.ones(count(home), bool)
        for share in (1, 0.3, 0.1, 0.01, 0):
            points = home | {
                name: (1 - share) * home[name] + share * pool.scattered[name]
                for name in density.free
                if name not in density.discrete
            }
            plausible = density.logp(points) > (lowest if share else -np.inf)
            yield from ((take(points, i), False) for i in np.flatnonzero(left & plausible))
            left &= ~plausible
        if self.name in density.discrete:
            every = every_state(density, [self.name], _MOST_STATES)
            low, high = density.ranges.get(self.name, (0, 2))
            ends = [np.full(density.shapes[self.name], v) for v in (low, low + 1, high - 1, high)]
            states = [take(typical, 0) | {self.name: v} for v in (every or {}).get(self.name, ends)]
            logp = density.logp(_stacked(states))
            yield from ((states[i], True) for i in np.flatnonzero(np.isfinite(logp)))

    def _move(self, here: Any, value: Any, law: Law, rng: np.random.Generator) -> tuple[Any, ...]:
        name, old = self.name, here[self.name]
        there, forth, back = here | {name: value}, self._accepting(here, value), np.nan
        by_site = forth.ndim > 0
        if by_site and not isinstance(law, laws.Univariate):
            raise InputError(f"{self._ratio.who} must be one number for a joint proposal.")
        some = rng.random(forth.shape) < 0.5 if by_site else True  # the sites that are accepted

        def logq(law: Law, x: Any) -> float:
            return law.pointwise(x)[some].sum() if by_site else law.logpdf(np.asarray(x)[None])[0]

        reached, reverse = here | {name: np.where(some, value, old)}, np.nan
        if by_site:
            there = reached
        try:
            with blaming(self._proposal.who):
                reverse = logq(self.law_at(there), old)
            back = np.sum(self._accepting(there, old), where=some)
        except InputError:
            if np.isfinite(reverse) and self.density.logp(_stacked([there]))[0] > -np.inf:
                raise
        return here, reached, np.sum(forth, where=some), back, logq(law, value), reverse

    def _accepting(self, point: Mapping[str, Any], value: Any) -> Array:
        """The log probability of acceptance."""
        returned = self._ratio(point, np.array(value)[()])
        ratio, shape = np.asarray(returned), self.density.shapes[self.name]
        if ratio.dtype.kind not in "fiu" or (ratio.size != 1 and ratio.shape != shape):
            got = f"shape {ratio.shape}" if ratio.ndim else repr(returned)
            raise InputError(f"{self._ratio.who} must return one number, not {got}.")
        return np.asarray(np.minimum(ratio.reshape(()) if ratio.size == 1 else ratio, 0.0))

    def _measured(self, rows: list[tuple[Any, ...]], pool: Pool, slack: float) -> Moves:
        if not rows:
            nowhere, none = take(pool.typical, slice(0)), np.zeros(0)
            return Moves(nowhere, nowhere, none, none, none, none, none, none > 0)
        density, columns = self.density, list(zip(*rows, strict=True))
        current, proposed = (_stacked(points) for points in columns[:2])
        forth, back, ahead, reverse, near = (np.array(column) for column in columns[2:])
        logp, rounding = (
            v.reshape(2, -1) for v in with_tolerance(density, join([current, proposed]))
        )
        change = logp[1] - logp[0]
        hastings = np.where(change == -np.inf, 0.0, reverse - ahead)
        relative = _HARMLESS + slack + _FAR_SLACK * ~near
        tolerance = (
            rounding.sum(axis=0)
            + 1e-12 * (np.abs(ahead) + np.abs(reverse))
            + (density.data_epsilon > density.epsilon)
            * 10
            * density.data_epsilon
            * np.abs(logp).sum(axis=0)
            + relative * (1 + np.abs(change))
        )
        return Moves(current, proposed, forth, back, change, hastings, tolerance, near)


def _stacked(points: Any) -> dict[str, Any]:
    return {name: np.stack([point[name] for point in points]) for name in points[0]}
