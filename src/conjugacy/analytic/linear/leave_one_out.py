"""Exact leave-one-out prediction, from one fit."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from conjugacy.analytic.linear.noise import KnownNoise
from conjugacy.analytic.linear.propriety import ImproperPosterior
from conjugacy.analytic.linear.summary import summarise
from conjugacy.arrays import Array
from conjugacy.distributions.normal import log_det, solve
from conjugacy.distributions.student import log_gamma_ratio

if TYPE_CHECKING:
    from conjugacy.analytic.linear.base import LinearRegression

# Taking a row out subtracts its share from 1. Where less than this is left, refit without it.
CANCELLATION = 1e-6


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """Each row predicted from the others; NaN for one without which the posterior is improper."""

    log_density: Array  # log p(yᵢ | the other rows)
    mean: Array  # the centre of that predictive

    @property
    def elpd(self) -> float:
        return float(self.log_density.sum())

    @property
    def se(self) -> float:
        """The standard error of `elpd`, √(N · variance of the rows' scores)."""
        return float(np.sqrt(len(self.log_density) * self.log_density.var()))


def leave_one_out(prior: "LinearRegression", X: Array, y: Array, weights: Array) -> LeaveOneOut:
    data = summarise(X, y, weights)
    posterior = prior.absorb(data)
    Y = y.reshape(len(X), data.responses)
    # With leverage h, the residual e of the full fit is e/(1 − h) when its row is left out.
    precision = weights / prior.noise.unit**2
    kept = 1 - precision * posterior.solution.leverage(X)
    with np.errstate(all="ignore"):
        errors = (Y - X @ posterior.solution.mean) / kept[:, None]
        log_density, left = _score(posterior, errors, kept * precision)
    mean, fixed = Y - errors, prior.fixed_by(data, None)
    for row in np.flatnonzero(~((kept > CANCELLATION) & (left > CANCELLATION))).tolist():
        log_density[row], mean[row] = _refit(fixed, X, Y, weights, row)
    return LeaveOneOut(log_density, mean if prior.several_responses else mean[:, 0])


def _score(posterior: "LinearRegression", errors: Array, precision: Array) -> tuple[Array, Array]:
    """The held-out log densities, and the share of |Ψₙ| that remains without each row."""
    noise, responses = posterior.noise, errors.shape[1]
    z = errors * np.sqrt(precision)[:, None]
    volume = responses / 2 * np.log(precision / np.pi)
    if isinstance(noise, KnownNoise):
        return volume - (z[:, 0] ** 2 + np.log(2)) / 2, np.ones(len(z))
    # Ψ₋ᵢ = Ψₙ − zzᵀ, so the predictive t has kernel (1 − zᵀΨₙ⁻¹z)^((νₙ − 1)/2).
    root, df = noise.scale_root(posterior.solution.residual), posterior.df - 1
    share = np.square(solve(root, z, transposed=True)).sum(axis=1)
    constant = log_gamma_ratio(df / 2, responses / 2) - log_det(root)
    log_density = volume + constant + (df + responses - 1) / 2 * np.log1p(-share)
    return log_density, (1 - share) * (df > 0)


def _refit(
    prior: "LinearRegression", X: Array, Y: Array, weights: Array, row: int
) -> tuple[float, Array]:
    others, own = np.arange(len(X)) != row, slice(row, row + 1)
    try:
        rest = prior.update(X[others], Y[others], weights=weights[others])
        predictive = rest.predictive(X[own], weights=weights[own])
    except ImproperPosterior:
        return np.nan, np.full(Y.shape[1], np.nan)
    return predictive.logpdf(Y[row]).item(), X[row] @ rest.solution.mean
