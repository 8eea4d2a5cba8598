"""The linear regressions: known noise, unknown noise, the g-prior and several responses."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conjugacy import models
from conjugacy.analytic.design_checks import Names, checked_design, shaped_rows
from conjugacy.analytic.linear.base import LinearRegression
from conjugacy.analytic.linear.g_prior import GPriorRegression
from conjugacy.analytic.linear.known_noise import KnownNoiseRegression
from conjugacy.analytic.linear.multi_response import MultiResponseRegression
from conjugacy.analytic.linear.unknown_noise import UnknownNoiseRegression
from conjugacy.arrays import Array
from conjugacy.catalog.pair import Case, Pair
from conjugacy.catalog.regression import formulas, problems
from conjugacy.errors import InputError

# The predictive is checked at this many of the data's rows, or at the first so many of `X_new`.
OWN_ROWS, NEW_ROWS = 5, 24

type Twin = Callable[..., Any]


def _case(
    twin_of: Callable[[Any], Twin],
    prior: LinearRegression,
    X: ArrayLike,
    y: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    X_new: ArrayLike | None = None,
    names: Names = None,
    responses: Names = None,
) -> Case:
    posterior = prior.update(X, y, weights=weights, names=names)
    X, y = shaped_rows(X, y)
    if not len(X):
        raise InputError("There are no rows to compare the closed form and its twin on.")
    new_data = rows_to_predict(X, weights, X_new)
    y = y.reshape((len(X), -1) if prior.several_responses else len(X))
    labels = {"names": names} | ({"responses": responses} if prior.several_responses else {})
    twin = partial(twin_of(prior), X, y, weights=weights, **labels)
    claim, marginals = _claim(posterior)
    proper = prior.is_proper or prior.rows > 0
    return Case(
        posterior=posterior,
        model=twin(),
        sample_from=twin(reduced=True),
        claim=claim,
        marginals=marginals,
        predictive={"y": posterior.predictive(new_data["X"], weights=new_data.get("weights"))},
        new_data=new_data,
        log_evidence=posterior.log_evidence - prior.log_evidence if proper else None,
    )


def rows_to_predict(
    X: Array, weights: ArrayLike | None, X_new: ArrayLike | None
) -> dict[str, Array]:
    """The `new_data` at which the predictive is checked."""
    if X_new is not None:
        rows = checked_design(X_new, X.shape[1])[:NEW_ROWS]
        return {"X": rows} if weights is None else {"X": rows, "weights": np.ones(len(rows))}
    own = np.linspace(0, len(X) - 1, min(len(X), OWN_ROWS)).astype(int)
    if weights is None:
        return {"X": X[own]}
    return {"X": X[own], "weights": np.asarray(weights, dtype=float)[own]}


def _claim(posterior: Any) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """The posterior as a chain, and the marginal of w where the chain states it conditionally."""
    marginal = {"w": posterior.coefficients}
    if isinstance(posterior, KnownNoiseRegression):
        return marginal, None
    if posterior.several_responses:
        return {"noise_cov": posterior.noise_cov, "w": posterior.given_noise}, marginal
    return {"s2": posterior.noise_variance, "w": posterior.given_noise}, marginal


def _coefficient_prior(prior: LinearRegression, prefix: str) -> dict[str, Any]:
    """The twin's keywords for the prior on w, which after any rows is their posterior."""
    if prior.rows:
        return {"prior_mean": prior.map, f"{prefix}_root": prior.solution.root}
    mean, root = prior.prior.mean, prior.prior.root
    mean = mean if prior.several_responses or mean.ndim < 2 else mean[:, 0]
    if root.ndim == 2:
        return {"prior_mean": mean, f"{prefix}_root": root}
    return {"prior_mean": mean, f"{prefix}_sd": prior.prior.sds()}


def _known_noise(prior: KnownNoiseRegression) -> Twin:
    spread = _coefficient_prior(prior, "prior")
    return partial(models.known_noise_regression, noise_sd=prior.noise_sd, **spread)


def _unknown_noise(prior: UnknownNoiseRegression) -> Twin:
    noise: dict[str, Any] = {"noise_shape": prior.noise_shape, "noise_scale": prior.noise_scale}
    if isinstance(prior, GPriorRegression) and not prior.rows:
        story: dict[str, Any] = {"g": prior.g, "centred": prior.centred, "design": prior.design}
        return partial(models.g_prior_regression, prior_mean=prior.prior.mean, **story, **noise)
    spread = _coefficient_prior(prior, "relative")
    return partial(models.unknown_noise_regression, **spread, **noise)


def _several_responses(prior: MultiResponseRegression) -> Twin:
    noise: dict[str, Any] = {"noise_df": prior.noise_df, "noise_scale": prior.noise_scale}
    spread = _coefficient_prior(prior, "relative")
    return partial(models.multi_response_regression, **spread, **noise)


PAIRS = (
    Pair(
        name="known-noise-regression",
        title="Linear regression, known noise",
        group="Regression",
        prior=KnownNoiseRegression,
        formulas=formulas.KNOWN_NOISE,
        problem=problems.known_noise,
        case=partial(_case, _known_noise),
    ),
    Pair(
        name="unknown-noise-regression",
        title="Linear regression, unknown noise",
        group="Regression",
        prior=UnknownNoiseRegression,
        formulas=formulas.UNKNOWN_NOISE,
        problem=problems.unknown_noise,
        case=partial(_case, _unknown_noise),
    ),
    Pair(
        name="g-prior-regression",
        title="Linear regression, Zellner's g-prior",
        group="Regression",
        prior=GPriorRegression,
        formulas=formulas.G_PRIOR,
        problem=problems.g_prior,
        case=partial(_case, _unknown_noise),
    ),
    Pair(
        name="multi-response-regression",
        title="Linear regression, several responses",
        group="Regression",
        prior=MultiResponseRegression,
        formulas=formulas.SEVERAL_RESPONSES,
        problem=problems.several_responses,
        case=partial(_case, _several_responses),
    ),
)
