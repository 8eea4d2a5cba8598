"""One variable, or one normal block, integrated out."""

import math
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.density import Points, count, repeated, take
from conjugacy.harness.derive.effort import MOST_SCALARS, VALUES_AT_ONCE
from conjugacy.harness.derive.families import NormalBlock
from conjugacy.harness.derive.fitting import FamilyFit, Fitter, gathered
from conjugacy.harness.derive.quadratics import Quadratics
from conjugacy.harness.derive.sections import pieces

_SMALLEST_REUSED = 4  # components of a block whose quadratic forms are worth keeping
_LARGEST_REFITTED = 60
_BLUNT = 1e6  # a magnitude this many times the log integral's own calls for a fresh fit


class Stage:
    """The factors that read its variables become one, which is their integral.

    `values` are possible ones of its variables, for a fit to start from.
    """

    def __init__(self, fitter: Fitter, values: Mapping[str, Any]) -> None:
        self.fitter, self.section, self.values = fitter, fitter.section, values
        self.factor = f"∫{','.join(self.section.names)}"
        density, given, family = self.section.density, self.section.given, fitter.family
        few = 0 < sum(math.prod(density.shapes[name]) for name in given) <= MOST_SCALARS
        self._quadratics, self._started = None, False
        few = few and not set(given) & density.discrete and self.section.units == 1
        if few and isinstance(family, NormalBlock) and family.size >= _SMALLEST_REUSED:
            self._quadratics = Quadratics(fitter, family)

    def _settings(self, points: Points) -> dict[str, Any]:
        density = self.section.density
        unread = {name: density.centre[name] for name in density.free}
        given = {name: points[name] for name in self.section.given if name in points}
        return repeated(unread | dict(self.values), count(points)) | given

    def depends_on(self, names: Collection[str], points: Points, settings: Points) -> bool:
        """Whether, at any of the points, the conditional changes with these variables.

        They take two of the values in `settings`. Sharing a factor need not make them matter.
        """
        if not set(names) & set(self.section.given):
            return False
        if self.fitter.by_gradient:  # too dear to find out
            return True
        for rows in pieces(count(points), VALUES_AT_ONCE // self.fitter.footprint):
            some = take(points, rows)
            ends = [repeated({n: settings[n][i] for n in names}, count(some)) for i in (0, -1)]
            a, b = (self.fitter.family.shown(self.fit(some | end).parameters) for end in ends)
            if count(settings) < 2 or not all(np.allclose(a[k], b[k], 1e-10, 0, True) for k in a):
                return True
        return False

    def centre_on(self, point: Points) -> None:
        """Prepare for many points around this one."""
        if self._quadratics and set(self.section.given) <= set(point):
            self._quadratics.start(self._settings(point))
            self._started = True

    def _reused(self, points: Points) -> Quadratics | None:
        if not self._started and (n := count(points)) > 2:
            self.centre_on(take(points, [n // 2]))
        usable = self._started and self._quadratics and not self._quadratics.given_up
        return self._quadratics if usable else None

    @cached_property
    def _constant(self) -> FamilyFit:
        return self.fitter.fit(self._settings(repeated(self.values, 1)))

    def fit(self, points: Points) -> FamilyFit:
        """The conditional of its variables at these values of those that remained."""
        if not self.section.given and count(points) == 1:
            return self._constant
        settings, quadratics = self._settings(points), self._reused(points)
        if quadratics is None:
            return self.fitter.fit(settings)
        fit = quadratics.fit(settings)
        sharp = fit.proper & (fit.magnitude < _BLUNT * (100 + np.abs(fit.log_mass[:, 0])))
        again = (
            ~sharp if self.section.size <= _LARGEST_REFITTED else ~fit.fits & quadratics.given_up
        )
        if not again.any():
            return fit
        both = gathered([fit, fresh := self.fitter.fit(take(settings, again))])
        rows = np.arange(len(again))
        better = fresh.proper | ~fit.proper[again]
        rows[np.flatnonzero(again)[better]] = len(again) + np.flatnonzero(better)
        return both.like([array[rows] for array in both.arrays()])

    def banded(self, points: Points, variances: bool) -> list[Array] | None:
        """The log integral, its magnitude, the means and the variances, for a sparse block."""
        quadratics, parts = self._reused(points), []
        if quadratics is None or quadratics.band is None:
            return None
        for rows in pieces(count(points), VALUES_AT_ONCE // quadratics.band.footprint):
            found = quadratics.banded(self._settings(take(points, rows)), variances)
            if found is None or quadratics.given_up:
                return None
            parts.append([*found[:2], *found[2]])
        return [np.concatenate(column) for column in zip(*parts, strict=True)]

    def log_mass(self, points: Points) -> tuple[Array, Array]:
        """The new factor's elements, and the magnitude that sets their sum's rounding."""
        n = count(points)
        if n > 1 and not self.section.given:
            elements, magnitude = self.log_mass(take(points, slice(1)))
            return np.repeat(elements, n, axis=0), np.repeat(magnitude, n)
        if found := self.banded(points, variances=False):
            return np.c_[found[0], np.zeros(n)], found[1]
        rows = pieces(n, 2 * VALUES_AT_ONCE // self.fitter.footprint)
        each = [((fit := self.fit(take(points, r))).log_mass, fit.magnitude) for r in rows]
        masses, magnitudes = zip(*each, strict=True)
        return np.concatenate(masses), np.concatenate(magnitudes)
