"""A normal block at many values of one or two scalars, from a few fits.

As a variance changes, a factor's quadratic form is only rescaled, or moves among the combinations
of a few forms. Once those are known, a handful of evaluations gives their weights at any setting,
where a fresh fit would take one for each component of the block.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.density import Points, count, take
from conjugacy.harness.derive.banded import BandedPrecision, Solved, band_of
from conjugacy.harness.derive.families import Frame, NormalBlock
from conjugacy.harness.derive.fitting import FamilyFit, Fitter

_MOST_FORMS = 5  # for one factor
_SPARE_PROBES = 3  # more than there are forms, so that the weights are confirmed
_WIDER = 300.0  # steps this much wider make a form outweigh its factor's constants
_WORST_INFLATION = 1e13
_SMALLEST_BAND = 40  # components; a smaller block is factorised whole


@dataclass(frozen=True)
class _Weights:
    """At each setting, log p(t) = origin + Σ weight·form(t)."""

    weights: Array  # NaN where no combination fits
    origin: Array
    size: Array  # Σ|elements| at the origin


class Quadratics:
    def __init__(self, fitter: Fitter, family: NormalBlock) -> None:
        self.fitter, self.family, self.section = fitter, family, fitter.section
        self.given_up = False
        self._frame: Frame = ()
        self._forms: dict[str, list[Array]] = {f: [] for f in self.section.factors}
        self._band: tuple[int, BandedPrecision | None] = 0, None

    @cached_property
    def _probes(self) -> Array:
        n, size = 1 + _MOST_FORMS + _SPARE_PROBES, self.family.size
        t = np.random.default_rng(0).normal(size=(1, n, 1, size)) / np.sqrt(size)
        return t * (np.arange(n) > 0)[:, None, None]

    def start(self, setting: Points) -> None:
        """Take the frame, and the first forms, from one setting. It is best near the peak."""
        fit = self.fitter.fit(setting)
        self.given_up = not fit.proper[0]
        if self.given_up:
            return
        (_, basis, log_basis, blur), mean, size = (
            fit.frame,
            fit.parameters["mean"],
            self.family.size,
        )
        if size >= _SMALLEST_BAND:  # along the variables' own axes, zeros stay zeros
            step = np.linalg.norm(basis, axis=-1)
            basis, log_basis = step[..., None] * np.eye(size), np.log(step).sum(axis=-1)
        self._frame = mean, _WIDER * basis, log_basis + size * np.log(_WIDER), blur
        self._forms, self._band = {f: [] for f in self._forms}, (0, None)
        self._add(setting, list(self._forms))

    def _add(self, setting: Points, factors: list[str]) -> None:
        terms = self.fitter.terms(setting, self._frame, 2)
        for f in factors:
            self._forms[f].append(terms[f].coefficients[0, 0])
        self._stacked = np.array([form for forms in self._forms.values() for form in forms])
        self._at_probes = {
            f: self.family.predict(np.array(forms)[:, None], self._probes)[0][:, 1:, 0]
            for f, forms in self._forms.items()
        }

    def _weighed(self, settings: Points) -> _Weights:
        while True:
            k = max(map(len, self._forms.values())) + _SPARE_PROBES
            readings = self.section.read(
                settings, self.family.place(self._frame, self._probes[:, : k + 1])
            )
            weights, misses = [], {}
            for f, reading in readings.items():
                values, sizes = reading.values[..., 0], reading.sizes[..., 0].max(axis=1)
                change, forms = values[:, 1:] - values[:, :1], self._at_probes[f][:, :k]
                norms = np.abs(forms).max(axis=1) + 1e-300
                known = np.isfinite(change).all(axis=1, keepdims=True)
                w = (
                    np.linalg.lstsq(forms.T / norms, np.where(known, change, 0).T, 1e-14)[0].T
                    / norms
                )
                w = np.where(known, w, np.nan)
                misses[f] = np.abs(change - w @ forms).max(axis=1) / (1 + sizes + np.abs(w) @ norms)
                weights.append(w)
            limit = self.section.precision / 30 * max(1, self._frame[3].item())
            worst = np.nan_to_num(np.max(list(misses.values()), axis=0), posinf=0.0)
            row = int(worst.argmax())
            odd = [f for f, miss in misses.items() if miss[row] > limit]
            self.given_up = any(len(self._forms[f]) == _MOST_FORMS for f in odd)
            if not odd or self.given_up:
                origin = np.sum([r.values[:, 0, 0] for r in readings.values()], axis=0)
                size = np.sum([r.sizes[:, 0, 0] for r in readings.values()], axis=0)
                return _Weights(
                    np.where(worst[:, None] > limit, np.nan, np.hstack(weights)), origin, size
                )
            self._add(take(settings, [row]), odd)

    def _inflation(self, weights: Array, squares: Array) -> Array:
        """Rounding the precision's entries moves log p by ε times this, where t² is `squares`."""
        diagonals = np.einsum("fii->fi", self.family.split(self._stacked)[1])
        return np.vecdot(np.abs(weights) @ np.abs(diagonals), squares)

    def fit(self, settings: Points) -> FamilyFit:
        found, n = self._weighed(settings), count(settings)
        self.section.effort.spend(n * self.family.size**2 * (1 + self.family.size / 300))
        fits = np.isfinite(found.weights).all(axis=1)
        c = (np.where(fits[:, None], found.weights, 1.0) @ self._stacked)[:, None]
        p = self.family.parameters(self._frame, c)
        mass = self.family.log_mass(self._frame, c, p, found.origin[:, None])
        inflation = self._inflation(found.weights, p["spread"][:, 0] ** 2) * self._frame[3].item()
        magnitude = found.size + inflation * (4 + p["distance"][:, 0] ** 2)
        fits &= inflation < _WORST_INFLATION
        frame = tuple(np.broadcast_to(part, (n, *part.shape[1:])) for part in self._frame)
        return FamilyFit(
            frame, p, np.where(fits[:, None], np.c_[mass, np.zeros(n)], np.nan), magnitude, fits
        )

    @property
    def band(self) -> BandedPrecision | None:
        """The forms as one band matrix with a border, if they are sparse enough."""
        if self.family.size >= _SMALLEST_BAND and self._band[0] != len(self._stacked):
            self._band = len(self._stacked), band_of(*self.family.split(self._stacked))
        return self._band[1]

    def banded(self, settings: Points, variances: bool) -> tuple[Array, Array, Any] | None:
        """The log integral, its magnitude, and the means and variances; None if it is dense."""
        found = self._weighed(settings) if self.band else None
        if found is None or self.band is None:
            return None
        self.section.effort.spend(count(settings) * self.band.footprint)
        solved: Solved = self.band.solve(found.weights, variances)
        (centre, basis, log_basis, _), size = self._frame, self.family.size
        gain = solved.distance**2 + size * np.log(2 * np.pi) - solved.log_det
        inflation = self._inflation(found.weights, 1 / solved.pivots)
        magnitude = found.size + 4 * (inflation + self._inflation(found.weights, solved.mean**2))
        step = np.diag(basis[0, 0])
        moments = centre[0] + step * solved.mean, step**2 * solved.var
        mass = found.origin + gain / 2 + log_basis.item()
        return np.where(inflation < _WORST_INFLATION, mass, np.nan), magnitude, moments
