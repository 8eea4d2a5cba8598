"""The values of a variable at which the claim and the model are compared."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.harness.claims import Law, laws
from conjugacy.harness.density import every_state, repeated
from conjugacy.harness.exact.own_classes import more_draws
from conjugacy.harness.exact.pool import Pool
from conjugacy.harness.exact.slices import Slice

WORTH_COUNTING = 17.0  # nats below a typical density; less mass moves a mean by under 1e-8 sd

_FEW_STATES = 12
_MOST_STATES = 20_000
_MOST_VALUES = 2_000_000  # probes × the size of the variable, or of the data
_BESIDE = 1e-7  # how far from a bound its two probes lie, in sds
_READ_AT_ONCE = 64  # components, past which their bounds are first read off the factors
_OUTWARD = (2.0, 3.5, 5.0, 6.0)


@dataclass(frozen=True)
class Probes:
    """Values of one variable, of which the first `own` are draws of the claim."""

    values: Any
    own: int
    likely: Any = False  # those in which every component has mass, however little the whole has

    def distances(self) -> Any:
        """From the claim's own draws, in their spread, along the component that is furthest."""
        flat = self.values.reshape(len(self.values), -1)
        own = flat[: self.own]
        spread = np.where(np.ptp(own, axis=0) > 0, np.ptp(own, axis=0), np.inf)
        return np.nan_to_num(np.abs(flat - own[0]) / spread, posinf=0.0).max(axis=1)


def quick_probes(law: Law, along: Slice, slack: float) -> Probes:
    """A few draws, the setting's own value, and a look at the bounds."""
    own = _own_draws(law, 3, along)
    parts = [along.current[None]]
    if law.discrete:
        parts.append(_neighbours(own[0], along, 4))
    return _with_bounds(law, along, own, parts, [], slack, most=2)


def thorough_probes(
    law: Law, along: Slice, pool: Pool, slack: float, alone: bool = False
) -> Probes:
    """Draws from all sides, both tails of every component, and both sides of every bound."""
    density, few = along.density, along.density.is_large
    own = _own_draws(law, 4 if few else 12, along)
    # With no other setting to look at, this one must find a mistake in a small part of the mass.
    many = 0 if not alone else 48 if along.divided else min(400, _MOST_VALUES // 5 // density.cells)
    typical, scattered = (
        points[along.name][(slice(None), *along.site)] for points in (pool.typical, pool.scattered)
    )
    parts = [
        along.current[None],
        typical[: 0 if few else 4],
        scattered[: 1 if few else None],
        more_draws(law, many, along.rng),
    ]
    most, tails = max(64, _MOST_VALUES // density.cells), []
    if law.discrete:
        every = None if along.site else every_state(density, [along.name], min(most, _MOST_STATES))
        parts.append(every[along.name] if every else _neighbours(own[0], along, most))
        parts += [_window(own, most)] if law.size == 1 else []
    elif not few:
        centre = own.mean(axis=0)  # stretching about it keeps sums of one, and symmetry
        parts += [centre + k * (own[i : i + 2] - centre) for i, k in enumerate((2, 3, 5, 8))]
        tails = _tails(law, own, most)
    if not law.discrete and law.size > 1:  # just off the claim's draws, which may fill no volume
        away = np.resize(scattered, own[:3].shape) - own[:3]
        parts.append(own[:3] + (away.T * [1e-6, 1e-4, 1e-2]).T)
    return _with_bounds(
        law, along, own, parts, tails, slack, 8 if few else _MOST_VALUES // law.size
    )


def _own_draws(law: Law, n: int, along: Slice) -> Any:
    own = law.draw(n, along.rng)
    if law.discrete:
        return own
    # A draw can round onto a bound, where no density is finite.
    flat = own.reshape(n, -1)
    suspect = (np.abs(flat) < 1e-300).any(axis=1) | (np.abs(flat) == 1).any(axis=1)
    rounded = suspect & ~np.isfinite(law.logpdf(own)) if suspect.any() else suspect
    centre = np.asarray(along.density.centre[along.name])[along.site]
    return own + 1e-3 * ((centre - own).T * rounded).T


def _neighbours(value: Any, along: Slice, most: int) -> Any:
    """A discrete value with one component at a time moved, to states that its claim may omit."""
    low, high = along.density.ranges.get(along.name, (0, _FEW_STATES))
    flat = np.ravel(value)
    moved = (
        flat[:, None] + [-2, -1, 1, 2]
        if high - low >= _FEW_STATES
        else np.tile(np.arange(low, high + 1), (len(flat), 1))
    )
    chosen = along.rng.permutation(moved.size)[:most]
    values = np.tile(flat, (len(chosen), 1))
    values[np.arange(len(chosen)), chosen // moved.shape[1]] = moved.ravel()[chosen]
    return values.reshape(-1, *np.shape(value))


def _window(own: Any, most: int) -> Any:
    """Whole numbers from well below a count's draws to well above them."""
    reach = 16 + 4 * np.ptp(own)
    grid = np.linspace(own.min() - reach, own.max() + reach, min(most, 400))
    return np.unique(grid.round().astype(int)).reshape(-1, *own.shape[1:])


def _tails(law: Law, own: Any, most: int) -> list[Any]:
    """Values at which every component is in a tail of its own, but still has mass."""
    if isinstance(law, laws.Elliptical) and law.size > 1:
        centre, scale = law.parts()
        steps = 5.5 * (scale / np.sqrt(np.diag(scale)))[: most // 2]  # the others follow each one
        return [(centre + sign * steps).reshape(-1, *law.shape) for sign in (-1, 1)]
    if law.size > 1 and not isinstance(law, laws.Univariate):
        return []
    centre, sd = own.mean(axis=0), own.std(axis=0)
    values = [centre + sign * k * sd for k in (*_OUTWARD, 10, 30, 1e3) for sign in (-1, 1)]
    values += [centre * factor for factor in (1e-6, 1e-3, 0.03, 0.2)]
    return [np.array(values)]


def _with_bounds(
    law: Law, along: Slice, own: Any, parts: list[Any], tails: list[Any], slack: float, most: int
) -> Probes:
    """Adds all the components just inside their bounds, and up to `most` each just outside."""
    others, outside = np.concatenate([own[:0], *parts]), []
    for inward, edge in zip((1, -1), law.edges() or (), strict=False):
        if not (bounded := np.isfinite(edge)).any():
            continue
        step = 1 if law.discrete else _step(edge, own, along, slack)
        inside = edge + inward * (0 if law.discrete else np.fmin(step, np.abs(own - edge).max(0)))
        tails = [*tails, np.where(bounded, inside, own[0])[None].astype(own.dtype)]
        if not law.discrete:  # closer than that, the two bounds may differ by rounding
            others, *tails = (
                np.where(np.abs(x - edge) < step, inside, x) for x in [others, *tails]
            )
        beyond = np.where(bounded, edge - inward * step, own[0]).astype(own.dtype)
        outside.append(_one_at_a_time(along, own[0], beyond, bounded, most))
    tail = _with_mass(law, np.concatenate([own[:0], *tails]), own)
    values = np.concatenate([own, tail, others, *outside])
    index = np.arange(len(values)) - len(own)
    return Probes(values, len(own), (index < len(tail)) & (law.size > 1))


def _step(edge: Any, own: Any, along: Slice, slack: float) -> Any:
    spread, size = np.ptp(own, axis=0), np.where(np.isfinite(edge), np.abs(edge), 0)
    rounding = 16 * along.density.data_epsilon * np.maximum(size, np.abs(own).max(axis=0))
    return _BESIDE * spread + rounding + slack * np.maximum(size, spread)


def _with_mass(law: Law, values: Any, own: Any) -> Any:
    """Of separate components, those that would have no mass worth counting stay at a draw."""
    if not isinstance(law, laws.Univariate) or law.size == 1 or not len(values):
        return values
    terms = law.pointwise(np.concatenate([own, values]))
    heavy = terms[len(own) :] > terms[: len(own)].min(axis=0) - WORTH_COUNTING
    return np.where(heavy & (terms[len(own) :] < np.inf), values, own[0])


def _one_at_a_time(along: Slice, base: Any, beyond: Any, bounded: Any, most: int) -> Any:
    """One component outside its bound hides all the others, so each needs a probe of its own."""
    unsure = np.ravel(bounded)
    if min(most, unsure.sum()) > _READ_AT_ONCE and not along.site:
        unsure = unsure & ~_ruled_out(along, base, beyond).ravel()
    chosen = along.rng.permutation(np.flatnonzero(unsure))[:most]
    values = np.tile(np.ravel(base), (len(chosen), 1))
    values[np.arange(len(chosen)), chosen] = np.ravel(beyond)[chosen]
    return values.reshape(-1, *np.shape(base))


def _ruled_out(along: Slice, base: Any, beyond: Any) -> Any:
    """The components whose own term in some factor is −∞ just when they lie beyond the bound."""
    density, half = along.density, along.rng.random((2, *base.shape)) < 0.5
    moved = np.concatenate([half, ~half])
    points = repeated(along.setting, len(moved)) | {along.name: np.where(moved, beyond, base)}
    reading = [f for f, scope in density.scopes.items() if along.name in scope]
    ruled_out = np.zeros(base.shape, bool)
    for terms in density.factors(points, reading).values():
        if terms.shape == moved.shape and not (terms == -np.inf)[~moved].any():
            ruled_out |= ((terms == -np.inf) == moved).all(axis=0)
    return ruled_out
