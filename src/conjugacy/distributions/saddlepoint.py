"""Log probabilities of counts that keep their digits when the counts are huge.

The textbook forms subtract log-gamma terms of size n log n, and so lose 12 digits at n = 10¹².
Here those terms are cancelled on paper, which leaves deviances (Loader's saddle-point method).
Counts need not be whole, so the same functions give the gamma and Dirichlet densities.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, rel_entr, xlogy

from conjugacy.arrays import Array

_SERIES_FROM = 25.0  # from here up, the first term left out of Stirling's series is below 3e-16
_TABLE_FROM = 1_000  # values


def _stirling(x: Array) -> Array:
    """log x! − (x log x − x)."""
    if np.size(x) > _TABLE_FROM and 0 <= x.min() <= x.max() < x.size / 4:
        counts = x.astype(np.intp)
        if (counts == x).all():  # many small counts, so each value is worked out once
            return _stirling(np.arange(counts.max() + 1.0))[counts]
    small, large = np.minimum(x, _SERIES_FROM), np.maximum(x, _SERIES_FROM)
    direct = gammaln(small + 1) - xlogy(small, small) + small
    u = (1 / large) ** 2
    correction = (1 / 12 - u * (1 / 360 - u * (1 / 1260 - u / 1680))) / large
    return np.where(x < _SERIES_FROM, direct, np.log(2 * np.pi * large) / 2 + correction)


def log_poisson(count: ArrayLike, mean: ArrayLike) -> Array:
    """log(mˣ e⁻ᵐ / x!)."""
    x = np.asarray(count, dtype=float)
    return -(rel_entr(x, mean) + (mean - x)) - _stirling(x)


def log_multinomial(counts: Array, p: Array) -> Array:
    """log(n! Π pₖ^xₖ / xₖ!) over the last axis: Poisson counts, given their total n."""
    n = counts.sum(-1)
    return np.einsum("...k->...", log_poisson(counts, n[..., None] * p)) + _stirling(n)


def log_dirichlet_multinomial(counts: Array, concentration: Array) -> Array:
    """log ∫ Πᵢ Multinomial(xᵢ | p) Dirichlet(p | α) dp, for counts (..., rows, K) and α (..., K).

    The integral is likelihood × prior / posterior at any p; the posterior mean is taken.
    Dirichlet(p | α) = Multinomial(α | p) · Π(αₖ / pₖ) / Σα.
    """
    before, after = concentration, concentration + counts.sum(-2)
    p = after / after.sum(-1, keepdims=True)
    return (
        log_multinomial(counts, p[..., None, :]).sum(-1)
        + (log_multinomial(before, p) - log_multinomial(after, p))
        + np.log(before / after).sum(-1)
        - np.log(before.sum(-1) / after.sum(-1))
    )


def log_dirichlet_sequence(counts: np.ndarray, concentration: Array) -> Array:
    """log B(α + c) − log B(α): the chance of one ordering of the counts c, over the last axis."""
    after = concentration + counts
    p = after / after.sum(-1, keepdims=True)
    log_orderings = log_multinomial(counts, p) - (counts * np.log(p)).sum(-1)
    return log_dirichlet_multinomial(counts[..., None, :], concentration) - log_orderings


def log_gamma_poisson(
    counts: Array, exposure: Array, shape: Array | float, rate: Array | float
) -> Array:
    """log ∫ Πᵢ Poisson(xᵢ | θtᵢ) Gamma(θ | a, b) dθ, over the last axis of counts and exposure.

    As above, at the posterior mean, with Gamma(θ | a, b) = Poisson(a | θb) · a / θ.
    """
    a, b = shape + counts.sum(-1), rate + exposure.sum(-1)
    theta = np.asarray(a / b)
    return (
        log_poisson(counts, theta[..., None] * exposure).sum(-1)
        + (log_poisson(shape, theta * rate) - log_poisson(a, a))
        + np.log(shape / a)
    )


def log_rising(a: float, n: float) -> float:
    """log Γ(a + n) − log Γ(a)."""
    stirling = _stirling(np.array([a, a + n]))
    return float((a - 1) * np.log1p(n / a) + n * (np.log(a + n) - 1) + stirling[1] - stirling[0])


def log_gamma_expectation(shape: float, rate: float, power: float, total: float) -> float:
    """log E[θˢ exp(−θt)] for θ ~ Gamma(a, b), which is log(Γ(a + s) bᵃ / Γ(a) (b + t)ᵃ⁺ˢ)."""
    return log_rising(shape, power) - shape * np.log1p(total / rate) - power * np.log(rate + total)
