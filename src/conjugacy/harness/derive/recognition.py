"""Which family, if any, a density has along a variable."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.harness.density import (
    Density,
    Points,
    count,
    every_state,
    join,
    possible_points,
    take,
)
from conjugacy.harness.derive.bounds import Bounds, bounds_of
from conjugacy.harness.derive.effort import (
    LARGEST_BLOCK,
    MOST_JOINT_STATES,
    MOST_STATES,
    Effort,
    OutOfReach,
)
from conjugacy.harness.derive.families import (
    SCALAR_FAMILIES,
    Dirichlet,
    Family,
    Finite,
    NormalBlock,
    Poisson,
    VonMises,
    Wishart,
)
from conjugacy.harness.derive.fitting import FamilyFit, Fitter, Term, misfits
from conjugacy.harness.derive.sections import DensitySection, Tied, added

_TRIALS = 48
_LONGEST_ROW = 12  # of a matrix whose rows are separate normals


@dataclass(frozen=True)
class Obstacle:
    """Why a variable has no known family."""

    text: str
    factors: tuple[str, ...] = ()  # those that prevent one
    diverges: bool = False  # it has a family's form, with an infinite integral


@dataclass(frozen=True)
class Recognised:
    fitter: Fitter
    fit: FamilyFit
    terms: dict[str, Term]


def generic_settings(density: Density, n: int = 3) -> dict[str, Any]:
    """Possible points at no special values, always the same ones."""
    rng = np.random.default_rng(0)
    near = density.near_start(2 * n, rng)
    states = {
        name: rng.integers(low, high + 1, (2 * n, *density.shapes[name]))
        for name, (low, high) in density.ranges.items()
    }
    start = {name: np.asarray(density.centre[name])[None] for name in density.free}
    tried = join([start, near | states, near, density.near_start(n, rng, 0.01)])
    tried = take(tried, np.roll(np.arange(count(tried)), -1))
    found: list[int] = []
    for rows in np.array_split(np.arange(count(tried)), [n]):
        if len(found) < n:
            found += rows[np.isfinite(density.logp(take(tried, rows)))].tolist()
    if not found:
        tried = possible_points(density, rng)
        found = list(range(count(tried)))
    if not found:
        raise OutOfReach(
            f"The model's density is not finite at its start: {density.why_impossible()}."
        )
    return take(tried, found[:n])


def recognise(
    density: Density, names: Sequence[str], settings: Points, effort: Effort
) -> Recognised | Obstacle:
    """The first family that holds at all these settings. Several names make one normal block."""
    obstacles: list[Obstacle] = []
    ties: list[Obstacle] = []
    for event, families in _candidates(density, names, settings):
        section = DensitySection(density, names, event, effort)
        settings = settings if section.given else take(settings, slice(1))
        bounds: Bounds | None = None
        try:
            for family in families:
                if family.bounded:
                    bounds = bounds or bounds_of(section, settings)
                    if not np.isfinite([bounds.low, bounds.high]).any():
                        continue
                found = attempt(
                    Fitter(section, family), settings, bounds if family.bounded else None
                )
                if isinstance(found, Recognised):
                    return found
                obstacles.append(found)
        except Tied as tie:
            text = f"the term from {tie.factor} ties its components to one another"
            ties.append(Obstacle(text, (tie.factor,)))
    if not obstacles + ties:
        return Obstacle("it has too many states, and no family that is known")

    def nearness(o: Obstacle) -> tuple[Any, ...]:
        return not o.diverges, len(o.factors) or math.inf, bool(set(o.factors) & set(names))

    return min(obstacles + ties, key=nearness)


def _candidates(
    density: Density, names: Sequence[str], settings: Points
) -> Iterator[tuple[tuple[int, ...], Sequence[Family]]]:
    """Shapes of a unit, smallest first, each with the families that such a unit may have."""
    name, size = names[0], sum(math.prod(density.shapes[n]) for n in names)
    shape, x = density.shapes[name], np.asarray(settings[name])
    if len(names) > 1:
        yield (size,), [NormalBlock(size)]
    elif name in density.ranges:
        low, high = density.ranges[name]
        if (high - low + 1) * size <= 10 * MOST_STATES and high - low < MOST_STATES:
            yield (), [Finite(np.arange(low, high + 1))]
        if size > 1 and (states := every_state(density, names, MOST_JOINT_STATES)):
            yield shape, [Finite(states[name])]
    elif name in density.discrete:
        yield (), [Poisson()]
    elif name in density.circular:
        yield (), [VonMises()]
    elif is_simplex(x):
        yield shape[-1:], [Dirichlet(shape[-1])]
    elif is_covariance(x):
        yield shape[-2:], [Wishart(shape[-1], inverse) for inverse in (False, True)]
    else:
        yield (), SCALAR_FAMILIES
        if len(shape) > 1 and 1 < shape[-1] <= min(_LONGEST_ROW, size - 1):
            yield shape[-1:], [NormalBlock(shape[-1])]
        if size > 1:
            yield (size,), [NormalBlock(size)]


def is_simplex(x: Any) -> bool:
    """Whether each of these points, along the first axis, is made of rows that sum to 1."""
    rows = x.ndim > 1 and x.shape[-1] > 1
    return bool(rows and (x >= 0).all() and np.allclose(x.sum(axis=-1), 1, 0, 1e-6))


def is_covariance(x: Any) -> bool:
    if x.ndim < 3 or x.shape[-1] != x.shape[-2]:
        return False
    return x.shape[-1] > 1 and np.allclose(x, x.mT, 1e-6, 0) and np.linalg.eigvalsh(x).min() > 0


def not_quadratic(section: DensitySection, settings: Points) -> list[str]:
    """The factors that bend away from a parabola along one line; five evaluations show it."""
    own = section.pack(take(settings, slice(1)))
    step = np.maximum(np.abs(own), 1) * np.random.default_rng(0).normal(size=own.shape)
    x = own[:, None] + np.multiply.outer(np.arange(-2.0, 3.0), step).swapaxes(0, 1)
    elements = section.elements(take(settings, slice(1)), x, section.factors)
    bends = {f: np.diff(e[0].sum(axis=-1), 3) for f, e in elements.items()}
    limits = {f: 10 * section.precision * (1 + np.abs(e).sum()) for f, e in elements.items()}
    odd = [f for f in bends if not np.abs(bends[f]).max() <= limits[f] < np.inf]
    together = np.abs(sum(bends[f] for f in odd)).max() <= sum(limits[f] for f in odd) < np.inf
    return [] if together else odd


def attempt(
    fitter: Fitter, settings: Points, bounds: Bounds | None = None
) -> Recognised | Obstacle:
    """Fit one family, and confirm it at fresh points from the centre to the far tails."""
    section, family = fitter.section, fitter.family
    if isinstance(family, NormalBlock):
        if odd := not_quadratic(section, settings):
            return _not_conjugate(odd)
        if family.size > LARGEST_BLOCK:
            text = (
                f"it is a block of {family.size:,} components, past the limit of {LARGEST_BLOCK:,}"
            )
            return Obstacle(text)
        if fitter.by_gradient:  # the line has been tried, and every later fit is confirmed too
            settings = take(settings, slice(1))
    fit = fitter.fit(settings, bounds)
    if not all(np.isfinite(part).all() for part in fit.frame[:1]):
        return Obstacle("its support is not that of a known family")
    if not fit.fits.all():
        return _not_conjugate(fit.odd)
    terms = fitter.terms(settings, fit.frame, _TRIALS if family.gapless else 4)
    odd, fits = misfits(terms)
    if not fits.all():
        return _not_conjugate(odd)
    if not _support_agrees(fitter, settings, fit):
        return Obstacle("its support is not that of a known family")
    if not fit.proper.all():
        flat = family.power == 1 and not family.bounded
        return Obstacle("its density has no finite integral", diverges=flat)
    return Recognised(fitter, fit, terms)


def _not_conjugate(factors: Sequence[str]) -> Obstacle:
    terms = "terms from {} are" if len(factors) > 1 else "term from {} is"
    text = f"the {terms.format(' and '.join(factors))} not conjugate"
    return Obstacle(text, tuple(factors))


def _support_agrees(fitter: Fitter, settings: Points, fit: FamilyFit) -> bool:
    """The density must vanish outside the family's support, and nothing else may restrict it."""
    section, family = fitter.section, fitter.family
    if family.outside:
        beyond = family.place(fit.frame, np.array(family.outside)[None, :, None])
        readings = section.read(settings, beyond, section.pack(settings))
        if (added(r.values[..., :-1] for r in readings.values()) > -np.inf).any():
            return False
    if family.discrete or not set(section.names) & set(section.density.unnormalised):
        return True
    # A transform, such as `ordered`, restricts a variable without showing in any factor.
    x = family.place(fit.frame, fitter.trials(fit.frame, _TRIALS))[:1]
    return not (section.density.logp(section.points(take(settings, slice(1)), x)) == -np.inf).any()
