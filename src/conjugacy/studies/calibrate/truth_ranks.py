"""Where one simulation's true values rank among draws from the posterior under test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.harness.chains import Draws, ess, rank_scores
from conjugacy.harness.claims import Statement, ancestral, in_order, scope_of, statements
from conjugacy.harness.density import Points, count, generic_points, join, repeated, take, wrap
from conjugacy.harness.density.pymc import PyMCDensity
from conjugacy.studies.calibrate.simulation import log_likelihood

DRAWS = 63  # among which the truth is ranked; a sampler's may be fewer
LIKELIHOOD = "log likelihood"

_MOST_PROFILED = 8  # components of a variable along which the likelihood is ranked
_MOST_FOR_ESS = 16
_ROUNDING = 1e-14

# A variable, the variables that it is conditioned on, and whether the log likelihood is what is
# ranked. The log likelihood of a joint posterior has no variable; along one component, its label.
type Key = tuple[str, tuple[str, ...], bool]


@dataclass(frozen=True)
class Ranks:
    """Each value is uniform on (0, 1) over simulations, if the posterior is right."""

    values: Mapping[Key, Array]
    draws: int
    joint: bool = True
    rounded: bool = False  # the truth has lost the digits that would rank it


def labels_of(key: Key, density: PyMCDensity) -> list[str]:
    name, given, likelihood = key
    if likelihood:
        return [f"{LIKELIHOOD} along {name}" if name else LIKELIHOOD]
    condition = f" | {', '.join(given)}" if given else ""
    return [label + condition for label in density.labels(name)]


def among_draws(
    truth: Points, draws: Draws, density: PyMCDensity, rng: np.random.Generator
) -> Ranks:
    """Chains are thinned to half their effective size, since correlated draws bend the ranks."""
    points = {name: draws.points[name] for name in density.free}
    kept = int(np.clip(_effective(points, draws.shape[0]) // 2, 1, DRAWS))
    evenly = ((np.arange(kept) + 0.5) * count(points) / kept).astype(int)
    return _joint(truth, take(points, evenly), density, rng)


def under_claim(truth: Points, claim: Any, density: PyMCDensity, rng: np.random.Generator) -> Ranks:
    """A complete chain is ranked as a joint posterior, and anything else entry by entry."""
    claimed = _drawable(statements(claim, density))
    ordered = in_order([s for s in claimed if s.name in density.free])[0]
    drawable = all(set(s.given) <= set(density.free) for s in ordered)
    joint = drawable and scope_of(claimed, density) == "joint"
    values: dict[Key, Array] = {}
    if joint:
        values |= _joint(truth, ancestral.draws_along(ordered, DRAWS, rng), density, rng).values
    if alone := [s for s in claimed if not (joint and s in ordered)]:
        truth = take(density.with_deterministics(repeated(truth, 1)), 0)
        anchor = _anchor(ordered, density, rng)
        for statement in alone:
            values |= _alone(statement, truth, anchor, density, rng)
    return Ranks(values, DRAWS, joint)


def _drawable(claimed: list[Statement]) -> list[Statement]:
    if not claimed:
        raise InputError("The claim is empty.")
    for s in claimed:
        if s.invalid:
            raise InputError(f"The claim for '{s.name}' is no distribution, as {s.invalid}.")
        if not s.has_density:
            raise InputError(
                f"The claim for '{s.name}' states only moments, and calibration needs draws. "
                "Claim a distribution, or use check."
            )
    return claimed


def _joint(truth: Points, points: Points, density: PyMCDensity, rng: np.random.Generator) -> Ranks:
    pooled = join([repeated(truth, 1), points])
    values: dict[Key, Array] = {(n, (), False): _rank(n, pooled[n], density, rng) for n in truth}
    values["", (), True] = _fraction(log_likelihood(density, pooled), rng)
    return Ranks(values, count(points))


def _anchor(claimed: Sequence[Statement], density: PyMCDensity, rng: np.random.Generator) -> Points:
    """A plausible value of each free variable that owes nothing to the truth, given the data."""
    anchor = next(generic_points(density, density.shapes))
    for s in claimed:
        with s.blamed():
            anchor[s.name] = s.at(anchor).draw(1, rng)[0]
    return {name: anchor[name] for name in density.free}


def _alone(
    s: Statement, truth: Points, anchor: Points, density: PyMCDensity, rng: np.random.Generator
) -> dict[Key, Array]:
    """Rank one entry at the true values of the variables that it names.

    Any function of its variable and the data will do for ranking. The likelihood is one, once the
    unnamed variables are held at the anchor. Marginals move one component at a time.
    """
    with s.blamed():
        pooled = np.concatenate([truth[s.name][None], s.at(truth).draw(DRAWS, rng)])
    values = {(s.name, s.given, False): _rank(s.name, pooled, density, rng)}
    if s.name not in density.free:
        return values
    held = repeated({n: truth[n] if n in s.given else anchor[n] for n in anchor}, len(pooled))
    moves = {s.name: pooled}
    if not s.is_joint:
        labels, moves = density.labels(s.name), {}
        for i in _spaced(len(labels), _MOST_PROFILED):
            moves[labels[i]] = moved = np.array(held[s.name], pooled.dtype, order="C")
            moved.reshape(len(moved), -1)[:, i] = pooled.reshape(len(moved), -1)[:, i]
    for label, moved in moves.items():
        values[label, (), True] = _fraction(log_likelihood(density, held | {s.name: moved}), rng)
    return values


def _rank(name: str, pooled: Any, density: PyMCDensity, rng: np.random.Generator) -> Array:
    if np.isnan(pooled).any():
        raise InputError(f"Some draws of '{name}' are NaN.")
    return _fraction(wrap(pooled, -np.pi) if name in density.circular else pooled, rng)


def _fraction(pooled: Any, rng: np.random.Generator) -> Array:
    """The rank of the first row among all, spread evenly over its ties and over its own step."""
    columns = np.reshape(pooled, (len(pooled), -1))
    tied = np.isclose(columns, columns[0], rtol=_ROUNDING, atol=0)
    below = ((columns < columns[0]) & ~tied).sum(axis=0)
    return (below + rng.random(len(below)) * tied.sum(axis=0)) / len(columns)


def _effective(points: Points, chains: int) -> float:
    """The smallest effective size of a component, for its centre or its spread."""
    columns = np.hstack([v.reshape(len(v), -1) for v in points.values()])
    z = rank_scores(columns[:, _spaced(columns.shape[1], _MOST_FOR_ESS)])
    series = np.hstack([z, np.abs(z)]).T
    return float(np.nan_to_num(ess(series.reshape(len(series), chains, -1)), nan=1).min())


def _spaced(size: int, most: int) -> Any:
    return np.linspace(0, size - 1, min(size, most)).astype(int)
