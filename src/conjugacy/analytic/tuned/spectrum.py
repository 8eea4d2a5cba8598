"""The evidence under one λ for all columns, from their singular values (Bishop's PRML, §3.5).

With Z = U S Vᵀ, c = Uᵀy, r the squares of y outside U, and t = β/λ:

    log p(y) = (n/2) log β − ½ Σ log(1 + t sᵢ²) − β Q(t)/2 + const
    Q(t) = r + Σ cᵢ²/(1 + t sᵢ²)

The best β is n/Q(t), which leaves a search over t alone.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.linalg import svd

from conjugacy.analytic.linear import triangle
from conjugacy.analytic.tuned.columns import ROUNDING, Columns

# An optimum on the boundary is stood for by a point where every t sᵢ² is this far from 1.
EDGE = 1e12

_GRID_STEP = 0.5  # in log t; no term of the evidence turns faster
_LEVEL = 1e-10


@dataclass(frozen=True, eq=False)
class Optimum:
    """`ratio` is t: one number, or one for each column."""

    ratio: Any
    noise_precision: float
    boundary: Literal["no signal", "no noise"] | None = None
    converged: bool = True
    pruned: tuple[int, ...] = ()  # columns of Z whose λ is infinite


class Spectrum:
    """The squares sᵢ² and cᵢ² of Z, after its columns are multiplied by `sds`."""

    def __init__(self, columns: Columns, sds: Any = 1.0) -> None:
        Z, y = columns.Z * sds, columns.y
        Z = triangle(Z.T).T if Z.shape[1] > len(Z) else Z
        U, s, _ = svd(Z, full_matrices=False, check_finite=False)
        kept = s > ROUNDING * s.max(initial=0)
        U = U[:, kept]
        c = y @ U
        self.rows, self.s2, self.c2 = columns.rows, s[kept] ** 2, c**2
        outside = float(np.sum((y - U @ c) ** 2))
        self.outside = outside if outside > columns.floor else 0.0

    def misfit(self, t: Any) -> Any:
        """Q(t)."""
        return self.outside + (1 / (1 + np.multiply.outer(t, self.s2))) @ self.c2

    def log_evidence(self, t: Any, beta: Any) -> Any:
        """Up to a constant."""
        shrinkage = np.log1p(np.multiply.outer(t, self.s2)).sum(axis=-1)
        return (self.rows * np.log(beta) - shrinkage - beta * self.misfit(t)) / 2

    def profile(self, t: Any) -> Any:
        """The log evidence at the best β for each t."""
        return self.log_evidence(t, self.rows / self.misfit(t))

    def slope(self, log_t: Any) -> Any:
        """Twice the profile's slope in log t: n Σ γᵢ(1 − γᵢ)cᵢ²/Q − Σ γᵢ, for γ = ts²/(1 + ts²)."""
        gain = np.multiply.outer(np.exp(log_t), self.s2)
        rest = 1 / (1 + gain)
        gamma, misfit = gain * rest, self.outside + rest @ self.c2
        return self.rows * ((gamma * rest) @ self.c2) / misfit - gamma.sum(axis=-1)

    def optimum(self) -> Optimum:
        """The highest of all the peaks and the two ends."""
        from scipy.optimize import brentq

        if not len(self.s2):
            return Optimum(1.0, self.rows / self.outside)
        low, high = 1 / (EDGE * self.s2[0]), EDGE / self.s2[-1]
        if self.outside:  # then the evidence falls beyond this
            high = max(high, 10 * self.rows * np.sum(self.c2 / self.s2) / self.outside)
        grid = np.arange(np.log(low), np.log(high) + _GRID_STEP, _GRID_STEP)
        slopes = self.slope(grid)
        # A slope that is only rounding has no sign to trust.
        signed = np.abs(slopes) > _LEVEL
        grid, rising = grid[signed], slopes[signed] > 0
        turns = np.flatnonzero(rising[:-1] & ~rising[1:])
        peaks = [np.exp(brentq(self.slope, grid[i], grid[i + 1])) for i in turns]
        ratios = np.array([low, high, *peaks])
        heights = self.profile(ratios)
        best = int(np.argmax(heights >= heights.max() - _LEVEL))
        boundary: Any = ("no signal", "no noise", None)[min(best, 2)]
        return Optimum(float(ratios[best]), self.rows / float(self.misfit(ratios[best])), boundary)
