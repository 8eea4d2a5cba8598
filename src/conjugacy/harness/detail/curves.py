"""Claimed densities over histograms of the draws."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import ndimage, special

from conjugacy.arrays import Array
from conjugacy.harness.chains import Draws
from conjugacy.harness.claims import Statement, laws
from conjugacy.harness.density import count, take
from conjugacy.harness.figures import Contour, Curve
from conjugacy.harness.judgement import Explanation

_GRID = 240
_MIXED = 64  # conditionals averaged into a marginal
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


def statement_curve(
    statement: Statement,
    index: int,
    names: tuple[str, str],
    draws: Draws | None,
    why: Explanation,
    rng: np.random.Generator,
) -> Curve | None:
    """A function is averaged over the draws of what it names, or shown where it was repaired."""
    drawn = draws and draws.points[statement.name].reshape(np.prod(draws.shape), -1)[:, index]
    why = why if why.where in ("", names[1]) else Explanation()
    within = 0 if why.where else index  # its place in the laws of `why`
    if not statement.given or draws is None:
        law = why.claimed if statement.given else statement.example
        if law is None:
            return None
        claimed = Marginal([law], within if statement.given else index, rng)
        return curve(names, claimed, why.repaired and Marginal([why.repaired], within, rng), drawn)
    points = draws.thinned(_MIXED).points
    claimed = Marginal([statement.at(take(points, i)) for i in range(count(points))], index, rng)
    repaired = None
    if why.repaired is not None and not claimed.discrete:
        # The repair is known at one setting. Carry its change of centre and spread to the others.
        (m, v), (m_right, v_right) = (
            [a[within] for a in law.moments()] for law in (why.claimed, why.repaired)
        )
        repaired = _Moved(claimed, m, m_right, np.sqrt(v_right / v))
    return curve(names, claimed, repaired, drawn)


class _Moved:
    def __init__(self, marginal: Marginal, centre: float, to: float, ratio: float) -> None:
        self.draws = to + (marginal.draws - centre) * ratio
        self.density = lambda x: marginal.density(centre + (x - to) / ratio) / ratio


def curve(names: tuple[str, str], claimed: Marginal, repaired: Any, drawn: Any) -> Curve | None:
    sources = [s for s in (claimed.draws, repaired and repaired.draws, drawn) if s is not None]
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


def contour(law: laws.Elliptical, labels: list[str], drawn: Array) -> Contour:
    """Ellipses around the most correlated pair of components that is not a mere needle."""
    centre, scale = law.parts()
    sd = np.sqrt(np.diag(scale))
    i, j = np.triu_indices(law.size, 1)
    strength = np.abs(scale[i, j] / sd[i] / sd[j])
    k = np.argmax(np.where(strength < _NEEDLE, strength, -strength))
    pair = [i[k], j[k]]
    rho = np.clip(scale[i[k], j[k]] / sd[pair].prod(), -1, 1)
    angle = np.linspace(0, 2 * np.pi, 181)
    ring = np.column_stack([np.cos(angle), np.cos(angle - np.arccos(rho))]) * sd[pair]
    # The squared radius is χ²₂ for a normal, and 2·F(2, ν) for a t.
    squares = {
        p: special.chdtri(2, 1 - p) if np.isinf(law.df) else 2 * special.fdtri(2, law.df, p)
        for p in _RINGS
    }
    rings = {p: centre[pair] + np.sqrt(square) * ring for p, square in squares.items()}
    return Contour(
        (labels[pair[0]], labels[pair[1]]), rings, drawn.reshape(len(drawn), -1)[:, pair]
    )
