"""Gaussian process regression."""

from functools import partial

import numpy as np

from conjugacy import models
from conjugacy.analytic.gp import GaussianProcess, Linear, Matern, Periodic, SquaredExponential
from conjugacy.arrays import Array
from conjugacy.catalog.pair import Case, Pair, Problem, formulas
from conjugacy.catalog.regression.case import (
    MatchedRows,
    own_rows,
    regression_case,
)
from conjugacy.distributions.normal import MultivariateNormal
from conjugacy.errors import InputError

# The twin needs a density for f, which a smooth kernel lacks in floating point. So a process with
# no nugget has a share of its noise variance moved into one, in the closed form and the twin.
_LEAST_SHARE, _MOST_SHARE = 0.01, 0.5
_WANTED_NUGGET = 1e-11  # of the trace of K: enough for the exact check, if the noise has as much

# Past the first of these, the rounding of K blinds the exact check; past the second, the draws.
_EXACT_ROUNDING, _SAMPLED_ROUNDING = 0.005, 10.0


def with_nugget(posterior: GaussianProcess) -> GaussianProcess:
    """The process that is checked. It has the same evidence and predictive as `posterior`."""
    if posterior.nugget_sd:
        return posterior
    X, y, weights = posterior.points
    assert posterior.noise_sd is not None
    variance = posterior.noise_sd**2
    least = variance / max(1.0, weights.max())
    wanted = _WANTED_NUGGET * posterior.kernel.diagonal(X).sum()
    nugget = np.clip(wanted, _LEAST_SHARE * least, _MOST_SHARE * least)
    return GaussianProcess(
        kernel=posterior.kernel,
        mean_function=posterior.prior_mean,
        noise_sd=np.sqrt(variance - nugget),
        nugget_sd=np.sqrt(nugget),
    ).update(X, y, weights=(variance - nugget) / (variance / weights - nugget))


def _case(prior: GaussianProcess, rows: MatchedRows) -> Case:
    """The twin holds every row so far, and f there and at the rows to predict."""
    posterior = prior.update(rows.X, rows.y, weights=rows.weights)
    X = posterior.points.X
    X_new = between_rows(X) if rows.X_new is None else rows.X_new
    models.require_few_points(len(X) + len(X_new))  # before any tuning
    checked = with_nugget(posterior)
    assert checked.noise_sd is not None
    twin = partial(
        models.gaussian_process,
        X,
        checked.points.y,
        weights=checked.points.weights,
        X_new=X_new,
        kernel=checked.kernel.describe(),
        mean=checked.prior_mean(np.vstack([X, X_new])),
        noise_sd=checked.noise_sd,
        nugget_sd=checked.nugget_sd,
    )
    model = twin()
    of_spread, of_mode = models.kernel_rounding(model)
    if of_spread > _SAMPLED_ROUNDING:
        raise InputError(
            f"The noise (sd {posterior.noise_sd:.3g}) is so small beside the kernel that rounding "
            "would decide the verdict. Give a larger noise sd or a nugget."
        )
    rounding = of_spread + of_mode
    exact = rounding < _EXACT_ROUNDING
    return Case(
        posterior=posterior,
        model=model,
        sample_from=twin(reduced=True),
        claim={"f": MultivariateNormal(*checked.joint(X_new))},
        predictive={"y": posterior.predictive(X_new)},
        new_data={"at": len(X) + np.arange(len(X_new)), "weights": np.ones(len(X_new))},
        log_evidence=posterior.log_evidence if exact else None,
        tolerance=rounding if exact else 0.0,
        exact=exact,
    )


def between_rows(X: Array) -> Array:
    """A few new points, each a third of the way from one row to the next."""
    own = own_rows(len(X))
    return X[own] + (X[np.minimum(own + 1, len(X) - 1)] - X[own]) / 3


def _trend(X: Array) -> Array:
    return 1.5 - 0.4 * X[:, 0]


def _problem(rng: np.random.Generator, rows: int) -> Problem:
    spread = partial(rng.uniform, 0.6, 1.7)
    kernel = (
        SquaredExponential(length=(2 * spread(), 3 * spread()), sd=spread())
        * Periodic(period=spread(), length=spread(), columns=(0,))
        + Matern(nu=1.5, length=spread(), sd=spread() / 2)
        + Linear(sd=spread() / 3, centre=0.5, columns=(1,))
    )
    noise_sd = rng.uniform(0.3, 0.7)
    prior = GaussianProcess(kernel=kernel, noise_sd=noise_sd, nugget_sd=0.05, mean_function=_trend)
    X, weights = rng.normal([1.5, -2], [0.8, 2.5], (rows, 2)), rng.uniform(0.3, 3, rows)
    y = rng.normal(prior.draw(X, 1, rng)[0], noise_sd / np.sqrt(weights))
    return Problem(prior, (X, y), {"weights": weights})


PAIRS = (
    Pair(
        name="gaussian-process",
        title="Gaussian process regression",
        group="Regression",
        prior=GaussianProcess,
        formulas=formulas(
            model=r"f \sim \mathcal{N}(m, K) \qquad K_{ij} = k(x_i, x_j) + \tau^2 \delta_{ij}"
            r" \qquad y \mid f \sim \mathcal{N}(f, \sigma^2 I)",
            posterior=r"C = K + \sigma^2 I \qquad \mu = m + K C^{-1} (y - m)"
            r" \qquad \Sigma = K - K C^{-1} K",
            predictive=r"\mathrm{E}[y_*] = m_* + k_*^\top C^{-1} (y - m) \qquad"
            r" \mathrm{Var}[y_*] = k_{**} + \tau^2 + \sigma^2 - k_*^\top C^{-1} k_*",
            evidence=r"p(y) = \mathcal{N}(y \mid m, C)",
        ),
        problem=_problem,
        case=partial(regression_case, _case),
    ),
)
