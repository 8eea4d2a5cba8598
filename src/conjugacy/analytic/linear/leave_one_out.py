"""Exact leave-one-out prediction, from one fit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from conjugacy.analytic.linear.noise import Noise
from conjugacy.analytic.linear.solution import Solution
from conjugacy.arrays import Array

# Taking a row out subtracts its share from 1. Where less than this is left, refit without it.
CANCELLATION = 1e-6


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """Each row predicted from the others; NaN for one without which the posterior is improper.

    Attributes:
        log_density: The log density of each row, given the others.
        mean: The centre of that predictive.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> print(round(KnownNoiseRegression(noise_sd=0.5).leave_one_out(X, y).elpd, 2))
        -2.74
    """

    log_density: Array
    mean: Array

    @property
    def elpd(self) -> float:
        return float(self.log_density.sum())

    @property
    def se(self) -> float:
        """The standard error of `elpd`, √(N · variance of the rows' scores)."""
        return float(np.sqrt(len(self.log_density) * self.log_density.var()))


def held_out(
    solution: Solution,
    noise: Noise,
    df: float,
    rows: tuple[Array, Array, Array],
    refit: Callable[[int], tuple[float, Array]],
) -> tuple[Array, Array]:
    """Each row's log density and centre given the others, from the fit to (X, Y, weights).

    With leverage h, the residual e of the full fit is e/(1 − h) when its row is left out.
    """
    X, Y, weights = rows
    precision = weights / noise.unit**2
    kept = 1 - precision * solution.leverage(X)
    with np.errstate(all="ignore"):
        errors = (Y - X @ solution.mean) / kept[:, None]
        z = errors * np.sqrt(kept * precision)[:, None]
        log_density, left = noise.held_out(z, solution.residual, df)
        log_density += Y.shape[1] / 2 * np.log(kept * precision / np.pi)
    mean = Y - errors
    for row in np.flatnonzero(~((kept > CANCELLATION) & (left > CANCELLATION))).tolist():
        log_density[row], mean[row] = refit(row)
    return log_density, mean
