"""Short chains from across the prior, which look for modes that the first chains missed.

Starting the real chains from the prior would show such modes too. But under a vague prior some
would never arrive, and the chains would be unhealthy however long they ran. Scouts that end where
the posterior has no mass are simply dropped.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.chains.draws import Draws
from conjugacy.harness.chains.sampler import Sampler, suits_nuts
from conjugacy.harness.chains.starts import CannotStart, across_the_prior
from conjugacy.harness.density import Density, count, take

if TYPE_CHECKING:
    from conjugacy.harness.density.pymc import PyMCDensity

_SCOUTS, _FEWER_SCOUTS = 40, 12  # the second where they are slow
_TUNE, _KEPT = 80, 20
_DEEPEST = 6  # a lost scout may take at most 2⁶ gradients for each draw
_NEGLIGIBLE = 7.0  # in log mass
_ELSEWHERE = 2.5  # sds


@dataclass(frozen=True)
class Sightings:
    starts: dict[str, Any]  # places with posterior mass, those furthest apart first
    found_more: bool  # whether one lies away from the chains that there were


def scout(density: "PyMCDensity", known: Draws, rng: np.random.Generator) -> Sightings:
    n = _SCOUTS if suits_nuts(density) and not density.is_large else _FEWER_SCOUTS
    spaced = np.linspace(0, known.shape[1] - 1, _KEPT).astype(int)
    values = {name: known.values[name][:, spaced] for name in density.free}
    try:
        if n := count(starts := across_the_prior(density, n, rng)):
            short = Sampler(draws=_KEPT, tune=_TUNE, chains=n)
            found = short.run(density, rng, starts, maxdepth=_DEEPEST).values
            values = {name: np.concatenate([v, found[name]]) for name, v in values.items()}
    except CannotStart:
        pass
    mass = _log_mass(values, density)
    # The estimates' own noise grows as the root of the dimension.
    margin = _NEGLIGIBLE + 2 * np.sqrt(sum(v.size for v in density.start))
    values = take(values, mass >= mass.max() - margin)

    before = _columns({name: known.values[name] for name in density.free})
    centre, sd = before.mean(axis=(0, 1)), before.std(axis=(0, 1))
    # A discrete variable that never moved still has a unit.
    unit = np.maximum(sd, np.repeat(*_least_units(density)))
    places = np.nan_to_num((np.median(_columns(values), axis=1) - centre) / unit)
    last = {name: v[:, -1] for name, v in values.items()}
    return Sightings(take(last, _furthest_first(places)), bool(np.abs(places).max() > _ELSEWHERE))


def _least_units(density: Density) -> tuple[list[float], list[int]]:
    units = [0.3 if name in density.discrete else 1e-300 for name in density.free]
    return units, [np.size(density.centre[name]) for name in density.free]


def _columns(values: dict[str, Any]) -> Array:
    """(chain, draw, component)."""
    return np.concatenate([v.reshape(*v.shape[:2], -1) for v in values.values()], axis=2)


def _log_mass(values: dict[str, Any], density: Density) -> Array:
    """Roughly, of the region that each chain fills: its typical density times its volume."""
    some = Draws({name: v[:, :: _KEPT // 4] for name, v in values.items()}, "")
    mass = density.logp(some.points).reshape(some.shape).mean(axis=1)
    if smooth := {name: v for name, v in values.items() if name not in density.discrete}:
        sd = _columns(smooth).std(axis=1)
        mass = mass + np.log(sd[:, sd.any(axis=0)]).sum(axis=1)
    return np.where(np.isfinite(mass), mass, -np.inf)


def _furthest_first(places: Array) -> list[int]:
    """Each next place is the furthest from those before it. The first is the most central."""
    order, distance = [], -np.abs(places).max(axis=1)
    for _ in places:
        order.append(int(distance.argmax()))
        from_this = np.abs(places - places[order[-1]]).max(axis=1)
        distance = np.minimum(distance, from_this) if len(order) > 1 else from_this
    return order
