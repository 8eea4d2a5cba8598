"""Whether a scalar's density is wrong only where there is too little mass to matter."""

import numpy as np

from conjugacy.harness.exact.question import Miss

_NEGLIGIBLE = 1e-8  # sds
_OUTWARD = np.sinh(np.linspace(-12, 12, 481))
_INWARD = 10 ** np.linspace(0, -12, 120)


def is_negligible(miss: Miss) -> bool:
    """Whether ∫ |p − q| (1 + z²) dx, which bounds the errors of the mean and sd, is so small."""
    along, law, gap = miss.along, miss.law, miss.gap
    if law.shape or law.discrete or law.circular or not law.normalised or along.density.is_large:
        return False
    own = gap.probes.values[gap.near]
    if len(own) < 3 or np.ptp((gap.model - gap.claim)[gap.near]) > _NEGLIGIBLE:
        return False
    centre, sd = np.median(own), own.std()
    bounds = [edge + (centre - edge) * _INWARD for edge in law.edges() or () if np.isfinite(edge)]
    x = np.unique(np.concatenate([centre + sd * _OUTWARD, gap.probes.values, *bounds]))
    f, tolerance = along(x)
    # A second peak may be narrower than the grid, but the density must rise towards it.
    known, top = np.isfinite(f), x[np.nanargmax(f)]
    away = np.diff(f[known]) * np.where(x[known][1:] > top, 1, -1)
    if (away > tolerance[known][1:] + tolerance[known][:-1]).any():
        return False
    error = np.abs(np.exp(f - gap.level) - np.exp(law.logpdf(x)))
    return bool(
        np.trapezoid(np.nan_to_num(error) * (1 + ((x - centre) / sd) ** 2), x) < _NEGLIGIBLE
    )
