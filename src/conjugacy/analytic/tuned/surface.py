"""The evidence around its maximum, for drawing."""

from dataclasses import dataclass

import numpy as np

from conjugacy.analytic.tuned.spectrum import Optimum, Spectrum
from conjugacy.arrays import Array

_DEPTH = 10.0  # the grid reaches about this far below the highest log evidence
_POINTS = 81


@dataclass(frozen=True, eq=False)
class EvidenceSurface:
    """The log evidence, shaped (β, λ). Under ARD, λ is a factor on every tuned precision."""

    prior_precision: Array
    noise_precision: Array
    log_evidence: Array
    peak: tuple[float, float] | None  # (λ, β); None if it lies on the boundary
    highest: float


def surface(spectrum: Spectrum, best: Optimum, highest: float) -> EvidenceSurface:
    """A grid over the ridge of the evidence, as far as it falls by `_DEPTH` or levels out."""
    top = spectrum.log_evidence(best.ratio, best.noise_precision)
    low, high = 1e-3 / spectrum.s2[0], 1e4 / spectrum.s2[-1]
    if best.boundary is None:
        low, high = min(low, best.ratio / 100), max(high, best.ratio * 1e4)
    t = np.geomspace(low, high, 2000)
    heights = spectrum.profile(t)
    t = t[heights >= heights.max() - _DEPTH]
    beta = spectrum.rows / spectrum.misfit(t)
    # At fixed t, log β has a curvature of n/2.
    margin = np.exp(np.sqrt(6 * _DEPTH / spectrum.rows))
    lams = np.geomspace((beta / t).min() / margin, (beta / t).max() * margin, _POINTS)
    betas = np.geomspace(beta.min() / margin, beta.max() * margin, _POINTS)
    grid = np.array([spectrum.log_evidence(b / lams, b) for b in betas])
    peak = None if best.boundary else (best.noise_precision / best.ratio, best.noise_precision)
    return EvidenceSurface(lams, betas, grid - top + highest, peak, highest)
