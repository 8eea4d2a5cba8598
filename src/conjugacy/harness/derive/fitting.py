"""One family, fitted along one section at many settings at once."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.density import Points, count, take
from conjugacy.harness.derive.bounds import Bounds, bounds_of
from conjugacy.harness.derive.effort import (
    LARGEST_BLOCK_WITHOUT_GRADIENT,
    VALUES_AT_ONCE,
    OutOfReach,
)
from conjugacy.harness.derive.families import Family, Frame, NormalBlock, Parameters
from conjugacy.harness.derive.labels import LabelTables
from conjugacy.harness.derive.sections import DensitySection, Reading, added, pieces

_MOST_PASSES = 7
_TELLING_BLUR = 1e3  # in a frame more blurred than this, rounding may be why a fit fails
_WORST_BLUR = 1e11
_FAR = 8.0  # in units of the nodes; out there, a model's own arithmetic may lose half its digits


@dataclass(frozen=True)
class FamilyFit:
    """Every array's first axis runs over the settings."""

    frame: Frame
    parameters: Parameters  # NaN where the family does not fit, or has no finite integral
    log_mass: Array  # the log of each unit's integral, then the unowned elements
    magnitude: Array  # the rounding error of their sum is about ε times this
    fits: Any  # whether the density had the family's form
    odd: tuple[str, ...] = ()  # the factors that did not

    @property
    def proper(self) -> Any:
        return np.isfinite(self.log_mass).all(axis=1)

    def arrays(self) -> list[Any]:
        return [*self.frame, *self.parameters.values(), self.log_mass, self.magnitude, self.fits]

    def like(self, arrays: list[Any]) -> "FamilyFit":
        n = len(self.frame)
        named = dict(zip(self.parameters, arrays[n:-3], strict=True))
        return FamilyFit(tuple(arrays[:n]), named, arrays[-3], arrays[-2], arrays[-1], self.odd)


@dataclass(frozen=True)
class Term:
    """One factor's share of a fit."""

    coefficients: Array
    origin: Array  # its value at the frame's origin, with the unowned column
    origin_size: Array
    scale: Array  # its size at the nodes
    residual: Array  # at each trial, (settings, trials, units)
    tolerance: Array


class Fitter:
    """`settings` hold the section's own variables too, at values that are likely to be possible."""

    def __init__(self, section: DensitySection, family: Family) -> None:
        self.section, self.family = section, family
        self._frame: Frame | None = None  # one that suited a recent setting, to start from
        self._tables = LabelTables(section)
        self._last: dict[str, tuple[list[Any], Any]] = {}  # each factor's latest gradients

    @cached_property
    def by_gradient(self) -> bool:
        """A normal block of D takes D + 1 gradients, or about D²/2 values."""
        section, size = self.section, self.section.size
        if not isinstance(self.family, NormalBlock) or section.units > 1:
            return False
        if size <= 40 and size * size * section.cost <= (2e4 if section.factorised else 2.5e6):
            return False
        start = {name: np.asarray(v)[None] for name, v in section.density.centre.items()}
        if all(section.density.gradient(start, section.names, f) for f in section.factors):
            return True
        if size > LARGEST_BLOCK_WITHOUT_GRADIENT:
            raise OutOfReach(
                f"with no gradient, a normal block may have {LARGEST_BLOCK_WITHOUT_GRADIENT} "
                f"components, and this has {size:,}"
            )
        return False

    @property
    def footprint(self) -> int:
        """About how many numbers one setting's fit holds."""
        size = self.section.size
        return size * (size if self.by_gradient else len(self.family.nodes) + 2)

    def fit(self, settings: Points, bounds: Bounds | None = None) -> FamilyFit:
        """Fit, and move each setting's frame until it suits."""
        n = count(settings)
        if n > 16 and not self.family.bounded:
            self._remember(self._settled(take(settings, slice(n // 2, n // 2 + 1)), None))
        if bounds is not None:
            return self._settled(settings, bounds)
        fits = [
            self._settled(take(settings, rows), None)
            for rows in pieces(n, 2 * VALUES_AT_ONCE // self.footprint)
        ]
        if self._frame is None:
            self._remember(fits[0])
        return gathered(fits)

    def _remember(self, fit: FamilyFit) -> None:
        if fit.proper[0] and not self.family.bounded:
            self._frame = tuple(part[:1] for part in fit.frame)

    def _settled(self, settings: Points, bounds: Bounds | None) -> FamilyFit:
        frame, empty = self._first_frame(settings, bounds)
        best, frame, suits = self._pass(settings, frame)
        left = np.flatnonzero(best.fits & ~suits)
        frame = tuple(part[left] for part in frame) if len(left) else frame
        if len(left):
            best = best.like([np.array(a) for a in best.arrays()])
        for _ in range(_MOST_PASSES):
            if not len(left):
                break
            fit, frame, suits = self._pass(take(settings, left), frame)
            for kept, new in zip(best.arrays(), fit.arrays(), strict=True):
                kept[left[fit.fits]] = new[fit.fits]
            # Seen from far off, anything smooth has the family's form; this is the closer look.
            refuted = ~fit.fits & (self.family.blur(fit.frame) < _TELLING_BLUR).all(axis=1)
            best.fits[left[refuted]], best.log_mass[left[refuted]] = False, np.nan
            best = replace(best, odd=fit.odd) if refuted.any() else best
            again = fit.fits & ~suits
            left, frame = left[again], tuple(part[again] for part in frame)
        lost = best.proper & (best.magnitude * np.finfo(float).eps > 0.1)
        best.log_mass[lost & (best.magnitude > 1e6 * np.abs(best.log_mass).sum(axis=1))] = np.nan
        best.log_mass[empty] = -np.inf
        return best

    def _first_frame(self, settings: Points, bounds: Bounds | None) -> tuple[Frame, Any]:
        """And the settings at which no value is possible."""
        if self.family.bounded:
            bounds = bounds or bounds_of(self.section, settings)
            frame = self.family.first_frame(bounds.inside, bounds.low, bounds.high)
            return frame, np.isnan(bounds.inside).any(axis=1)
        if self._frame is not None:
            return self._frame, []
        own = self.section.pack(settings).astype(float)
        return self.family.first_frame(own, -np.inf, np.inf), []  # type: ignore[arg-type]

    def _pass(self, settings: Points, frame: Frame) -> tuple[FamilyFit, Frame, Any]:
        family, n = self.family, count(settings)
        terms = self.terms(settings, frame, trials=2)
        odd, fits = misfits(terms)
        fits &= (family.blur(frame) < _WORST_BLUR).all(axis=1)
        each = list(terms.values())
        add: Any = added if family.discrete else sum
        c, origin = add([t.coefficients for t in each]), added([t.origin for t in each])
        origin_size = np.sum([t.origin_size for t in each], axis=0)
        scale = np.sum([t.scale for t in each], axis=0)
        p = family.parameters(frame, c)
        masses = family.log_mass(frame, c, p, origin[:, :-1])
        log_mass = np.where(fits[:, None], np.hstack([masses, origin[:, -1:]]), np.nan)
        log_mass[(origin[:, : None if family.gapless else 0] == -np.inf).any(axis=1)] = -np.inf
        weight = (
            family.leverage(frame, p) * family.blur(frame) * scale
            if family.gapless
            else np.abs(masses)
        )
        magnitude = weight.sum(axis=1) + origin_size[:, 0 if family.gapless else -1 :].sum(axis=1)
        moved, suits = family.next_frame(frame, c, p)
        frame, moved = (
            tuple(np.broadcast_to(part, (n, *part.shape[1:])) for part in f) for f in (frame, moved)
        )
        suits = np.broadcast_to(suits, masses.shape).all(axis=1)
        return FamilyFit(frame, p, log_mass, magnitude, fits, tuple(odd)), moved, suits

    def trials(self, frame: Frame, n: int) -> Array:
        return self.family.trials(frame, (n, self.section.units), np.random.default_rng(n))

    def terms(self, settings: Points, frame: Frame, trials: int) -> dict[str, Term]:
        """Each factor's coefficients in this frame, and its residuals at so many fresh points."""
        family, section = self.family, self.section
        t = self.trials(frame, trials)
        nodes = np.zeros((1, section.size)) if self.by_gradient else family.nodes
        k, lead = len(nodes), (len(t), len(nodes), section.units)
        both = np.hstack([np.broadcast_to(nodes[None, :, None], (*lead, *family.event)), t])
        anchor = section.pack(settings) if family.discrete else None
        readings = self._tables.read(settings, family.place(frame, both), anchor)
        return {f: self._term(f, r, k, t, settings, frame) for f, r in readings.items()}

    def _term(self, f: str, r: Reading, k: int, t: Array, settings: Points, frame: Frame) -> Term:
        family, section = self.family, self.section
        values, sizes = r.values[..., :-1], r.sizes[..., :-1]
        scale = sizes[:, :k].max(axis=1)
        if self.by_gradient:
            c = self._from_gradients(f, settings, frame)
            scale = scale + np.abs(c).max(axis=-1)
        else:
            c = family.solve(values[:, :k], 8 * section.density.epsilon * scale)
        predicted, reach = family.predict(c, t)
        residual = values[:, k:] - values[:, :1] - predicted
        tolerance = 1 + sizes[:, k:] + sizes[:, :1] + reach * scale[:, None]
        tolerance *= section.precision * np.maximum(family.blur(frame) / 100, 1)[:, None]
        tolerance = tolerance + 1e-6 * np.abs(predicted) * (reach > _FAR)
        if not family.gapless:
            residual = np.nan_to_num(residual, posinf=0, neginf=0)
            tolerance = np.nan_to_num(tolerance, nan=1.0, posinf=1.0)
        return Term(c, r.values[:, 0], r.sizes[:, 0], scale, residual, tolerance)

    def _from_gradients(self, factor: str, settings: Points, frame: Frame) -> Array:
        section, size = self.section, self.section.size
        centre, basis = frame[0][:, 0], frame[1][:, 0]
        asked = [centre, basis, *(settings[name] for name in section.given)]
        before, answer = self._last.get(factor, ([], None))
        if before and all(map(np.array_equal, asked, before)):
            return answer
        x = np.hstack([centre[:, None], centre[:, None] + basis.mT])
        points = section.points(settings, x[:, :, None])
        section.effort.spend(count(points) * (size + 2 * section.cost + size * size / 200))
        gradient = section.density.gradient(points, section.names, factor) or {}
        slopes = section.pack(gradient).reshape(count(settings), size + 1, size)
        bend = (slopes[:, :1] - slopes[:, 1:]) @ basis
        parts = [slopes[:, :1] @ basis, ((bend + bend.mT) / 2).reshape(len(bend), 1, -1)]
        self._last[factor] = asked, np.concatenate(parts, axis=-1)
        return self._last[factor][1]


def misfits(terms: Mapping[str, Term]) -> tuple[list[str], Any]:
    """The factors that are not of the family, and the settings at which the density still is.

    Two factors may cancel, as a prior and the Potential that replaces it do.
    """

    def within(residual: Array, tolerance: Array) -> Any:
        return ((np.abs(residual) <= tolerance) & (tolerance < math.inf)).all(axis=(1, 2))

    odd = [f for f, term in terms.items() if not within(term.residual, term.tolerance).all()]
    chosen = [terms[f] for f in odd or terms]
    return odd, within(sum(t.residual for t in chosen), sum(t.tolerance for t in chosen))  # type: ignore[arg-type]


def gathered(fits: list[FamilyFit]) -> FamilyFit:
    if len(fits) == 1:
        return fits[0]
    columns = zip(*(fit.arrays() for fit in fits), strict=True)
    return fits[0].like([np.concatenate(column) for column in columns])
