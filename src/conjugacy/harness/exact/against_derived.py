"""One claimed distribution, or its moments, against the distribution that was derived.

Both are normalised, so their log densities must be equal and not merely parallel. Every difference
is put in one unit: the error in a mean, in sds, or in an sd, as a fraction, that would cause it.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.claims import Law, is_frozen, laws
from conjugacy.harness.derive import Estimate, Mixture, OutOfReach

_TAILS = np.array([1e-6, 1e-4, 1e-2, 0.1, 0.3])
_LEVELS = np.r_[_TAILS, 0.5, 1 - _TAILS[::-1]]
_DRAWS = 16
_MOST_STATES = 200
_MOST_VALUES = 20_000  # probes × components, past which a discrete law gets fewer probes
_WEIGHTLESS = 1e-14  # a difference in probability that rounding 1 − p can make
_LARGEST_COVARIANCE = 600


@dataclass(frozen=True)
class Difference:
    """Between the claim and the truth, in one respect. Arrays run over probes or components."""

    of: Literal["mean", "spread", "density"]
    sizes: Array  # NaN where there is nothing to compare
    errors: Array  # our own, from quadrature and rounding

    @cached_property
    def excess(self) -> float:
        """The most by which it is known to be off."""
        return float(np.fmax.reduce((self.sizes - self.errors).ravel(), initial=0.0))

    @property
    def size(self) -> float:
        known = self.sizes[self.errors <= 10 * self.error]
        return float(np.fmax.reduce(known, initial=0.0))

    @cached_property
    def error(self) -> float:
        """Of the least certain component; for a density, at its more certain probes."""
        errors = np.where(np.isnan(self.sizes) | np.isnan(self.errors), np.inf, self.errors)
        if self.of == "density":
            errors = np.sort(errors, axis=0)[min(len(errors) - 1, 4)]
        return float(errors.max())


class AgainstDerived:
    """`by_rows` says that the law gives each row of a predictive its own joint density."""

    def __init__(
        self, law: Law, truth: Mixture, rng: np.random.Generator, by_rows: bool = False
    ) -> None:
        self.law, self.truth, self._rng, self.by_rows = law, truth, rng, by_rows
        self.is_stated = isinstance(law, laws.Stated)
        self._rounding = 30 * truth.whole.nodes.rounding

    def differences(self, enough: float) -> tuple[list[Difference], bool]:
        """And whether they cover all that is claimed. It stops at one that is past `enough`."""
        found: list[Difference] = []
        exact_moments = self.is_stated or isinstance(self.law, laws.Elliptical)
        with suppress(OutOfReach):
            found += self._of_moments() if exact_moments and not self.by_rows else []
            if self.is_stated or any(d.excess > enough for d in found):
                return found + self._of_covariance(enough, found), True
            found += self._of_covariance(enough, found)
        with suppress(OutOfReach):
            if not self.is_stated:
                return [d for d in found if d.error < np.inf] + [self._of_density()], True
        with suppress(OutOfReach):
            if not found and is_frozen(self.law.dist) and not self.law.circular:
                # Moments can still refute it, though SciPy's formulas for them may lose digits.
                found = [Difference(d.of, d.sizes, d.errors + 1e-6) for d in self._of_moments()]
        return found, False

    def _of_moments(self) -> list[Difference]:
        (mean, var), right = self.law.moments(), self.truth.moments
        sd = np.where(np.isfinite(right.var.value), np.sqrt(right.var.value), right.width)
        sd = np.where(sd > 0, sd, 1e-6)  # of a component that is certain
        ulps = 100 * self.truth.whole.model.epsilon * np.abs(right.centre)
        off = np.abs(mean - right.mean.value) / sd
        errors = (2 * right.mean.error + ulps) / sd
        ratio = np.abs(np.sqrt(var) - np.sqrt(right.var.value)) / sd
        endless = np.isinf(right.var.value) & np.isfinite(var)
        uncertain = np.where(endless, 0, right.var.error / sd**2) + ulps / sd / 100
        said = np.isfinite(mean), np.isfinite(var)
        pairs = [("mean", off, errors), ("spread", ratio, uncertain)]
        return [
            Difference(of, sizes[known], errors[known] + self._rounding)  # type: ignore[arg-type]
            for (of, sizes, errors), known in zip(pairs, said, strict=True)
            if known.any()
        ]

    def _of_covariance(self, enough: float, so_far: list[Difference]) -> list[Difference]:
        cov = None if self.by_rows or self.law.size == 1 else self.law.cov()
        if cov is None or any(d.excess > enough for d in so_far):
            return []
        if len(cov) > _LARGEST_COVARIANCE and not self.is_stated:
            return []
        right = self.truth.covariance
        sd = np.sqrt(np.maximum(np.diag(right.value), 1e-12 * (np.diag(right.value) <= 0)))
        unit = 2 * np.outer(sd, sd)
        errors = 2 * right.error / unit + self._rounding + max(d.error for d in so_far) / 100
        return [Difference("spread", np.abs(cov - right.value) / unit, errors)]

    @property
    def dimensions(self) -> float:
        """Of the values whose densities are compared."""
        return self.truth.size / self.log_densities[0].shape[1]

    @property
    def _by_components(self) -> bool:
        return self.law.separate and not any(row.size > 1 for row in self._rows)

    @property
    def _rows(self) -> list[Law]:
        return self.law.dist if isinstance(self.law, laws.Stacked) else []

    @cached_property
    def probes(self) -> tuple[Any, Array]:
        """Values across the claim's support, and about how much of its mass lies beyond each."""
        law, shape = self.law, self.truth.shape
        if not isinstance(law, laws.Univariate):
            drawn = law.draw(_DRAWS // 2 if self.by_rows else _DRAWS, self._rng)
            if isinstance(law, laws.Elliptical) and not self.by_rows:
                drawn[-4:] += drawn[-4:] - np.reshape(law.parts()[0], law.shape)
            if law.discrete and law.size == 1:
                drawn = np.concatenate([drawn, drawn.min(0)[None] - 1, drawn.max(0)[None] + 1])
            each = [np.broadcast_to(v, shape) if self.by_rows else v.reshape(shape) for v in drawn]
            return np.array(each), np.ones(len(drawn))
        x = law.quantile(_LEVELS).reshape(len(_LEVELS), *shape)
        if not law.discrete:
            return x, np.minimum(_LEVELS, 1 - _LEVELS)
        low, high = x[0] - 1, x[-1] + 1
        n = int(min(np.max(high - low) + 1, _MOST_STATES, max(12, _MOST_VALUES // law.size)))
        n = n if n > np.max(high - low) else min(n, 2 * _DRAWS)
        every = np.round(np.linspace(low, high, n))
        x = every if n > np.max(high - low) else np.concatenate([x, every])
        return x.astype(int), np.ones(len(x))

    @cached_property
    def log_densities(self) -> tuple[Array, Estimate]:
        """The claim's and the truth's: (probes, components, rows or 1)."""
        law, x = self.law, self.probes[0]
        if self.by_rows:
            rows = self.truth.component_log_density(x)
            return np.reshape([law.pointwise(value) for value in x], rows.value.shape), rows
        if self._by_components:
            each = [row.logpdf(x[:, i]) for i, row in enumerate(self._rows)]
            claimed = np.stack(each, axis=1) if each else law.pointwise(x.reshape(-1, *law.shape))
            return np.reshape(claimed, (len(x), -1)), self.truth.component_log_density(x)
        if law.separate:
            raise self.truth.lacks("density for each row")
        joint = self.truth.log_density(x)
        claimed = law.logpdf(x.reshape(-1, *law.shape))
        return claimed[:, None], Estimate(joint.value[:, None], joint.error[:, None])

    def _of_density(self) -> Difference:
        (claimed, right), discrete = self.log_densities, self.law.discrete
        beyond = np.broadcast_to(self.probes[1][:, None], claimed.shape)
        # An error of δ in every mean and sd moves a normal's log density by δ·Σ(1 + |z| + z²).
        either = np.where(np.isfinite(claimed), claimed, right.value)
        finite = np.where(np.isfinite(either), either, np.nan)
        depth = np.nan_to_num(np.fmax.reduce(finite) - finite)
        unit = 1.5 * self.dimensions + 3 * depth
        sizes = np.abs(claimed - right.value) / unit
        errors = (3 * right.error + self._rounding + self._ulps * (1 + np.sqrt(depth))) / unit
        if discrete:
            apart = np.abs(np.exp(claimed) - np.exp(right.value))
            sizes = np.where(apart < _WEIGHTLESS, 0, np.where(np.isinf(sizes), apart**0.5, sizes))
            errors = np.where(apart < _WEIGHTLESS, 0, errors)
        else:
            sizes = np.where(right.value == -np.inf, beyond, sizes)
            sizes = np.where(np.isfinite(claimed), sizes, np.nan)
        return Difference("density", sizes, errors)

    @property
    def _ulps(self) -> Array:
        """What rounding a value to a float is, in sds, for each column of log densities."""
        x = self.probes[0].reshape(len(self.probes[0]), -1)
        low, high = np.quantile(x, [0.3, 0.7], axis=0)
        ratio = np.where(high > low, np.abs(high) / (high - low), 0) * (not self.law.discrete)
        columns = self.log_densities[0].shape[1]
        return 300 * self.truth.whole.model.epsilon * ratio.reshape(columns, -1).sum(axis=1)
