"""Whether the data contradict a Gaussian process's level, its kernel or its noise.

Under the process, r = y − m is N(0, C) with C = K + D, for noise variances D. Each test compares
one statistic of r with that distribution. A tuned value fits the data, so it raises no conflict.
"""

import numpy as np
from scipy import special

from conjugacy.analytic.conflict import FALSE_ALARMS, SPREAD_FACTOR, Conflict, chance, together
from conjugacy.analytic.gp.conditioning import Conditioned, mean_at
from conjugacy.errors import keyword

_EACH = FALSE_ALARMS / 3


def process_conflict(fit: Conditioned, effective: float, fitted: int) -> Conflict | None:
    """`effective` is tr(KC⁻¹), and `fitted` counts the numbers of the mean that came from y."""
    return _level(fit) or together(_kernel(fit, effective), _spread(fit, fitted))


def _level(fit: Conditioned) -> Conflict | None:
    """The best constant offset b = 1ᵀC⁻¹r / 1ᵀC⁻¹1 is normal, with variance 1 / 1ᵀC⁻¹1."""
    X, y, _ = fit.points
    ones = fit.whiten(np.ones(len(y)))
    sd = 1 / np.linalg.norm(ones)
    offset = fit.alpha.sum() * sd**2
    # Misfit of any other kind would inflate the offset too, so it is scaled out.
    rest = (fit.misfit - (offset / sd) ** 2) / max(len(y) - 1, 1)
    p_value = float(2 * special.ndtr(-abs(offset) / sd / np.sqrt(max(rest, 1.0))))
    if p_value >= _EACH:
        return None
    level = mean_at(fit.mean_function, X).mean()
    remedy = keyword('mean_function="constant"')
    message = (
        f"The data contradict the process's level ({chance(p_value)}): its mean is {level:.4g} ± "
        f"{sd:.3g}, and the data put it at {level + offset:.4g}. Far from the data, predictions "
        f"return to that mean. To fit the level, give {remedy}."
    )
    return Conflict("level", p_value, message)


def _kernel(fit: Conditioned, effective: float) -> Conflict | None:
    """The fitted function's cost αᵀKα is Σ wᵢzᵢ², where the wᵢ ≤ 1 are the eigenvalues of KC⁻¹.

    With c at least the largest wᵢ, c·χ²(Σw/c) has the same mean and a heavier tail.
    """
    cost = fit.misfit - fit.alpha**2 @ fit.noise_variances
    if effective < 1e-9 * len(fit.alpha) or cost < SPREAD_FACTOR * effective:
        return None
    largest = min(1.0, fit.signal_norm())
    p_value = float(special.chdtrc(effective / largest, cost / largest))
    if p_value >= _EACH:
        return None
    message = (
        f"The data contradict the kernel ({chance(p_value)}): the function varies more, or faster, "
        "than the kernel allows. Leave out its sd or length, and they are tuned."
    )
    return Conflict("kernel", p_value, message)


def _spread(fit: Conditioned, fitted: int) -> Conflict | None:
    """rᵀC⁻¹r is χ², which is tested on both sides."""
    if (spare := len(fit.alpha) - fitted) <= 0:
        return None
    ratio = np.sqrt(fit.misfit / spare)
    p_value = float(2 * min(special.chdtr(spare, fit.misfit), special.chdtrc(spare, fit.misfit)))
    if p_value >= _EACH or 1 / SPREAD_FACTOR < ratio < SPREAD_FACTOR:
        return None
    message = (
        f"The data contradict the stated spreads ({chance(p_value)}): they scatter {ratio:.3g} "
        f"times as much as the kernel and a noise sd of {fit.noise_sd:.3g} predict."
    )
    return Conflict("noise", p_value, message)
