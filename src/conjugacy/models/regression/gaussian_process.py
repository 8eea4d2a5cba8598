"""The twin of Gaussian process regression, with the function's values sampled."""

from collections.abc import Mapping

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from numpy.typing import ArrayLike
from pytensor.compile.mode import Mode

from conjugacy.arrays import Array
from conjugacy.distributions.normal import inverse, precision_root
from conjugacy.errors import InputError, require_at_most
from conjugacy.models.regression.distributions import RootNormal
from conjugacy.models.regression.inputs import checked_data
from conjugacy.models.regression.kernels import PlainKernel, covariance

# Each draw holds the function at every point, and costs their number squared.
MAX_SAMPLED_POINTS = 3_000


def require_few_points(points: int) -> None:
    """Refuse a function that is held at more points than can be sampled.

    Args:
        points: The number of points at which f would be held.

    Example:
        >>> require_few_points(100)
    """
    remedy = "Use the closed form alone, or check it on fewer rows."
    require_at_most(points, MAX_SAMPLED_POINTS, "points of a sampled function", remedy)


def gaussian_process(
    X: ArrayLike,
    y: ArrayLike,
    *,
    kernel: PlainKernel | pm.gp.cov.Covariance,
    noise_sd: float,
    nugget_sd: float,
    mean: ArrayLike = 0.0,
    weights: ArrayLike | None = None,
    X_new: ArrayLike | None = None,
    reduced: bool = False,
) -> pm.Model:
    """f ~ N(mean, K + nugget_sd² I) at X and then X_new, and yᵢ ~ N(fᵢ, noise_sd²/weightᵢ).

    `kernel` is a `pm.gp.cov` function, or the plain values that `covariance` reads. `mean` is one
    number, or one for each point. To predict, set "at" to positions in f, and "weights".
    `reduced=True` gives the same posterior in a form that NUTS samples far faster.

    Args:
        X: The inputs, with one row for each observation.
        y: The response in each row.
        kernel: The covariance function.
        noise_sd: The sd of the noise.
        nugget_sd: The sd of a term of f that is independent at every point.
        mean: The prior mean of f.
        weights: A positive factor on each row's noise precision.
        X_new: Further points at which to hold f.
        reduced: Whether to build the form that NUTS samples faster, which has no observed variable.

    Example:
        >>> kernel = {"kind": "se", "length": 1.0, "sd": 2.0}
        >>> model = gaussian_process([[0], [1]], [1, 2], kernel=kernel, noise_sd=1, nugget_sd=0.1)
        >>> model.free_RVs
        [f]
    """
    X, y, weights = checked_data(X, y, weights, 1)
    weights = np.ones(len(y)) if weights is None else weights
    points = X if X_new is None else np.vstack([X, np.asarray(X_new, dtype=float)])
    require_few_points(len(points))
    if not (0 < noise_sd < np.inf and 0 <= nugget_sd < np.inf):
        raise InputError("noise_sd must be positive, and nugget_sd positive or zero.")
    root, level = _prior_root(kernel, points, nugget_sd), np.full(len(points), mean, dtype=float)
    with pm.Model(model=None) as model:
        if reduced:
            _rotated(level, inverse(root), y, noise_sd / np.sqrt(weights))
            return model
        f = RootNormal("f", pm.Data("mean", level), pm.Data("root", root))
        at = pm.Data("at", np.arange(len(y)))
        sd = pm.Data("noise_sd", float(noise_sd)) / pt.sqrt(pm.Data("weights", weights))
        pm.Normal("y", f[at], sd, observed=pm.Data("y_observed", y), shape=at.shape[0])
    return model


def kernel_rounding(model: pm.Model) -> tuple[float, float]:
    """How far rounding the entries of K can move the twin's log density, with a margin.

    That density holds −½ fᵀK⁻¹f, which moves by about ε Σ Kᵢᵢ aᵢ² for a = K⁻¹(f − mean). The first
    part comes from the spread of a, and the second from its value at the mode.

    Args:
        model: A twin from `gaussian_process`.

    Example:
        >>> kernel = {"kind": "se", "length": 1.0, "sd": 2.0}
        >>> model = gaussian_process([[0], [1]], [1, 2], kernel=kernel, noise_sd=1, nugget_sd=0.1)
        >>> sum(kernel_rounding(model)) < 1e-10
        True
    """
    root, mean, y, noise_sd, weights = (
        model[name].get_value() for name in ("root", "mean", "y_observed", "noise_sd", "weights")
    )
    factor, rows = inverse(root), slice(len(y))
    errors = np.finfo(float).eps * np.sum(factor**2, axis=1)
    a = np.linalg.solve(
        factor[rows] @ factor[rows].T + np.diag(noise_sd**2 / weights), y - mean[rows]
    )
    return float(100 * errors @ np.sum(root**2, axis=0)), float(20 * errors[rows] @ a**2)


def _prior_root(
    kernel: PlainKernel | pm.gp.cov.Covariance, points: Array, nugget_sd: float
) -> Array:
    """The upper-triangular root of f's prior precision."""
    function = covariance(kernel, points.shape[1]) if isinstance(kernel, Mapping) else kernel
    # K is needed once, so NumPy evaluates it and nothing is compiled.
    K = function(pt.constant(points)).eval(mode=Mode(linker="py", optimizer=None))
    try:
        return precision_root(K + nugget_sd**2 * np.eye(len(points)))
    except InputError:
        raise InputError(
            f"With a nugget of sd {nugget_sd:.3g} the kernel's matrix is singular in floating "
            "point, so the function has no density to sample. Give a larger nugget or noise sd."
        ) from None


def _rotated(mean: Array, factor: Array, y: Array, sd: Array) -> None:
    """Non-centred, f = mean + factor·V·v with v ~ N(0, I), in axes where each step costs O(N).

    With U S Vᵀ the SVD of the observed rows of `factor` over their sds, Uᵀ(y − mean)/sd ~ N(Sv, I).
    Each v is sampled about the mode of its own log density, in units of its curvature.
    """
    U, s, Vt = np.linalg.svd(factor[: len(y)] / sd[:, None])
    unobserved = (0, len(mean) - len(y))
    gain, seen = np.pad(s, unobserved), np.pad(U.T @ ((y - mean[: len(y)]) / sd), unobserved)
    curvature = 1 + gain**2
    centre = pm.Data("centre", gain * seen / curvature)
    v = centre + pm.Data("unit", curvature**-0.5) * pm.Flat("z", shape=len(mean))
    misfit = pm.Data("seen", seen) - pm.Data("gain", gain) * v
    pm.Potential("misfit", -pt.sum(v**2 + misfit**2) / 2)
    pm.Deterministic("f", pm.Data("mean", mean) + pm.Data("axes", factor @ Vt.T) @ v)
