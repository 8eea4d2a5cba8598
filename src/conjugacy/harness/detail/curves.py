"""Claimed densities over histograms of the draws."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage, special
from scipy.stats import iqr

from conjugacy.arrays import Array
from conjugacy.harness.chains import Draws
from conjugacy.harness.claims import Statement, laws
from conjugacy.harness.density import Density, count, take
from conjugacy.harness.detail.conditionals import (
    EVALUATIONS,
    Tabulated,
    along_component,
    tabulate,
    with_component,
)
from conjugacy.harness.figures import Contour, Curve
from conjugacy.harness.judgement import Explanation

if TYPE_CHECKING:
    from conjugacy.harness.exact import Miss

_GRID = 240
_MIXED = 64  # conditionals averaged into a marginal
_SMOOTH = 0.2  # of the marginal's sd: narrower conditionals would average to a row of spikes
_MOST_CELLS = 12_000_000  # evaluations × the size of the data, for one curve
_LARGEST_JOINT = 3  # past it, each evaluation is apt to factor a matrix
_NEEDLE = 0.95
_RINGS = (0.5, 0.9, 0.99)


class Marginal:
    """One component's density, averaged over some laws: exact where known, else smoothed draws."""

    def __init__(self, mixture: Sequence[laws.Law], index: int, rng: np.random.Generator) -> None:
        each = max(1, 4000 // len(mixture))
        self.discrete = mixture[0].discrete
        self._parts = [law.component(np.unravel_index(index, law.shape)) for law in mixture]
        if self._parts[0] is None:
            each = int(np.clip(2_000_000 // mixture[0].size, 4000, 40_000)) // len(mixture)
            drawn = [law.kept_draws(each, rng)[:, index] for law in mixture]
        else:
            drawn = [part.draw(each, rng) for part in self._parts]  # type: ignore[union-attr]
        self.draws = np.concatenate(drawn)
        self.circular = mixture[0].circular

    def density(self, x: Array) -> Array:
        if self._parts[0] is not None:
            return np.mean([np.exp(part.logpdf(x)) for part in self._parts], axis=0)  # type: ignore[union-attr]
        if self.discrete:
            return (self.draws[:, None] == x).mean(axis=0)
        counts, edges = np.histogram(self.draws, 200, tuple(np.quantile(self.draws, [1e-4, 0.999])))
        smooth = ndimage.gaussian_filter1d(counts / len(self.draws) / np.diff(edges), 3.0)
        return np.interp(x, (edges[1:] + edges[:-1]) / 2, smooth, left=0, right=0)


def averaged_curve(
    statement: Statement,
    index: int,
    names: tuple[str, str],
    density: Density,
    draws: Draws,
    refuted: bool,
    rng: np.random.Generator,
) -> Curve | None:
    """A function's density, averaged over the draws of what it names.

    What a refuted one should have been is the model's own conditional, averaged likewise.
    """
    drawn = _column(draws.points[statement.name], index)
    points = draws.thinned(_MIXED).points
    claimed = Marginal([statement.at(take(points, i)) for i in range(count(points))], index, rng)
    right = None
    cheap = statement.example.separate or statement.example.size <= _LARGEST_JOINT
    if refuted and cheap and _affordable(density, statement.name, count(points)):
        logp = along_component(density, statement.name, index, points)
        here = _column(points[statement.name], index)
        right = tabulate(logp, here, drawn.std(), claimed.discrete)
    if right and not claimed.discrete:
        widths = right.draws.reshape(count(points), -1).std(axis=1)
        right = right if np.median(widths) > _SMOOTH * drawn.std() else None
    return curve(names, claimed, right, drawn)


def fixed_curve(
    statement: Statement,
    index: int,
    names: tuple[str, str],
    draws: Draws | None,
    why: Explanation,
    rng: np.random.Generator,
) -> Curve | None:
    """The density of a statement that is given nothing, over the draws."""
    claimed, right = Marginal([statement.example], index, rng), None
    if not (why.miss and why.miss.along.site):
        right = _right_marginal(why, index, names[1], rng)
    drawn = _column(draws.points[statement.name], index) if draws else None
    return curve(names, claimed, right, drawn)


def curve_at_the_miss(
    entry: str, why: Explanation, index: int, rng: np.random.Generator
) -> Curve | None:
    """One component of a refuted conditional, given the values at which it was refuted.

    Where the right marginal is unknown, both densities are given the other components too.
    """
    law, label = why.miss.law, why.miss.along.labels[index]
    right = _right_marginal(why, index, label, rng) if law.normalised else None
    claimed: Marginal | Tabulated | None = Marginal([law], index, rng) if right else None
    if right is None and not (law.normalised and isinstance(law, laws.Univariate)):
        claimed, right = _along(why.miss, index, law.logpdf), _along(why.miss, index)
    found = curve((entry, label), claimed, right, None) if claimed and right else None
    return found and replace(found, refuted=True, conditional=True)


def _right_marginal(
    why: Explanation, index: int, label: str, rng: np.random.Generator
) -> Marginal | Tabulated | None:
    if why.repaired is not None and why.where in ("", label):
        return Marginal([why.repaired], 0 if why.where else index, rng)
    if why.miss and isinstance(why.miss.law, laws.Univariate):
        return _along(why.miss, index)
    return None


def _along(
    miss: "Miss", index: int, logpdf: Callable[[Array], Array] | None = None
) -> Tabulated | None:
    """The model's density, or else `logpdf`, along one component through the likeliest probe."""
    if not _affordable(miss.along.density, miss.along.name, 1):
        return None
    values, heights = miss.gap.probes.values, np.nan_to_num(miss.gap.model, nan=-np.inf)
    best = values[np.argmax(heights)]

    def logp(x: Array) -> Array:
        moved = with_component(np.broadcast_to(best, (x.size, *np.shape(best))), index, x[0])
        return np.reshape(logpdf(moved) if logpdf else miss.along(moved)[0], x.shape)

    width = iqr(_column(values, index).astype(float)) or 1.0
    return tabulate(logp, np.ravel(best)[[index]], width, miss.law.discrete)


def _column(values: Array, index: int) -> Array:
    return values.reshape(len(values), -1)[:, index]


def _affordable(density: Density, name: str, settings: int) -> bool:
    """An angle's density repeats for ever, so it cannot be tabulated along a line."""
    tabulable = name in density.free and name not in density.circular
    return tabulable and settings * EVALUATIONS * density.cells <= _MOST_CELLS


def curve(
    names: tuple[str, str],
    claimed: Marginal | Tabulated,
    repaired: Marginal | Tabulated | None,
    drawn: Array | None,
) -> Curve | None:
    """`names` are the entry's label and the component's."""
    right = None if repaired is None else repaired.draws
    sources = [s for s in (claimed.draws, right, drawn) if s is not None]
    ranges = np.array([np.quantile(s, [0.002, 0.998]) for s in sources])
    ranges = np.array([[-np.pi, np.pi]]) if claimed.circular else ranges
    low, high = ranges[:, 0].min(), ranges[:, 1].max()
    if not np.isfinite(high - low) or (high == low and not claimed.discrete):
        return None
    if claimed.discrete:
        step = max(1, int(high - low) // _GRID)
        x = np.arange(np.floor(low) - (high == low), np.ceil(high) + 1 + (high == low), step)
        edges = np.append(x, x[-1] + step) - step / 2
    else:  # a grid for each source, since a wrong claim can be far narrower or far away
        x = np.unique([np.linspace(a, b, _GRID // len(ranges)) for a, b in [*ranges, (low, high)]])
        edges = np.linspace(ranges[-1, 0], ranges[-1, 1], 41)
    heights = None if drawn is None else np.histogram(drawn, edges)[0] / len(drawn) / np.diff(edges)
    mended = repaired.density(x) if repaired else None
    return Curve(
        *names,
        x,
        claimed.density(x),
        mended,
        None if drawn is None else edges,
        heights,
        claimed.discrete,
    )


def contour(entry: str, law: laws.Elliptical, labels: list[str], drawn: Array) -> Contour:
    """Ellipses around the most correlated pair of components that is not a mere needle."""
    scale = law.parts()[1]
    sd = np.sqrt(np.diag(scale))
    i, j = np.triu_indices(law.size, 1)
    strength = np.abs(scale[i, j] / sd[i] / sd[j])
    k = np.argmax(np.where(strength < _NEEDLE, strength, -strength))
    dots = drawn.reshape(len(drawn), -1)[:, [i[k], j[k]]]
    return Contour((labels[i[k]], labels[j[k]]), rings(law, i[k], j[k]), dots, entry=entry)


def rings(law: laws.Elliptical, i: int, j: int) -> dict[float, Array]:
    """The ellipses that hold stated shares of the joint of two components."""
    centre, scale = law.parts()
    sd = np.sqrt(np.diag(scale))[[i, j]]
    rho = np.clip(scale[i, j] / sd.prod(), -1, 1)
    angle = np.linspace(0, 2 * np.pi, 121)
    ring = np.column_stack([np.cos(angle), np.cos(angle - np.arccos(rho))]) * sd
    # The squared radius is χ²₂ for a normal, and 2·F(2, ν) for a t.
    squares = {
        p: special.chdtri(2, 1 - p) if np.isinf(law.df) else 2 * special.fdtri(2, law.df, p)
        for p in _RINGS
    }
    return {p: centre[[i, j]] + np.sqrt(square) * ring for p, square in squares.items()}
