"""Moments of the SciPy families that have no formula for them.

SciPy then integrates the family's `ppf`, which can take minutes. The methods with underscores below
are those in which its manual tells a family to give its formulas.
"""

from typing import Any

import numpy as np
from scipy import special, stats

from conjugacy.arrays import Array

_STEPS = np.linspace(-36, 36, 577)
_UNSETTLED = 1e-4  # an integral with this share in its last steps does not converge


def would_integrate(dist: Any) -> bool:
    """Whether SciPy has no formula for its mean or variance."""
    family = getattr(dist, "dist", None)
    if not isinstance(family, stats.rv_continuous):
        return False
    if type(family)._munp is not stats.rv_continuous._munp:
        return False
    names = (family.shapes or "").replace(",", " ").split()
    given = dict(zip(names, dist.args, strict=False)) | dist.kwds
    formulas = family._stats(*(np.ravel(given[name])[:1].astype(float) for name in names))
    return any(moment is None for moment in formulas[:2])


def draws_quickly(dist: Any) -> bool:
    """Without a formula for drawing or for quantiles, SciPy solves an equation for each draw."""
    family, base = type(dist.dist), stats.rv_continuous
    return family._rvs is not base._rvs or family._ppf is not base._ppf


def integrated_moments(dist: Any, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """By the trapezoid rule on each side of the median, in the log of the distance from it."""
    median = np.broadcast_to(dist.median(), shape)
    t = _STEPS.reshape((-1,) + (1,) * len(shape))
    sides = []
    for sign, bound in zip((-1, 1), dist.support(), strict=True):
        reach, unit = np.abs(bound - median), 1 / dist.pdf(median)
        # Towards a bound the steps close in on it; towards infinity they grow.
        away = np.where(np.isfinite(reach), reach * special.expit(t), unit * np.exp(t))
        width = away * np.where(np.isfinite(reach), special.expit(-t), 1)
        mass = np.nan_to_num(width * dist.pdf(median + sign * away), posinf=0)
        sides.append([mass * (sign * away) ** power for power in range(3)])
    total, first, second = np.sum(sides, axis=(0, 2))
    rest = np.abs(np.array(sides)[:, 1:, -8:]).sum(axis=(0, 2))
    shift = first / total
    mean = np.where(
        rest[0] < _UNSETTLED * np.abs(sides)[:, 1].sum(axis=(0, 1)), median + shift, np.nan
    )
    var = np.where(rest[1] < _UNSETTLED * second, second / total - shift**2, np.inf)
    return mean.ravel(), var.ravel()
