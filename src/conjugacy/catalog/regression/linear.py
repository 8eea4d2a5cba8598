"""The linear regressions: known noise, unknown noise, the g-prior and several responses."""

from collections.abc import Callable
from functools import partial
from typing import Any

from conjugacy import models
from conjugacy.analytic.linear import (
    GPriorRegression,
    KnownNoiseRegression,
    LinearRegression,
    MultiResponseRegression,
    UnknownNoiseRegression,
)
from conjugacy.catalog.pair import Case, Pair
from conjugacy.catalog.regression import formulas, problems
from conjugacy.catalog.regression.case import (
    MatchedRows,
    TwinBuilder,
    regression_case,
)

type Claims = tuple[dict[str, Any], dict[str, Any] | None]  # a chain, and marginals beside it


def _case(
    twin_of: Callable[[Any], TwinBuilder],
    claims_of: Callable[[Any], Claims],
    prior: LinearRegression,
    rows: MatchedRows,
) -> Case:
    posterior, new_data = prior.update(rows.X, rows.y, weights=rows.weights), rows.new_data()
    y, labels = rows.y.reshape(len(rows.X), -1), {"names": prior.names or None}
    if prior.several_responses:
        labels["responses"] = prior.responses or None
    else:
        y = y[:, 0]
    twin = partial(twin_of(prior), rows.X, y, weights=rows.weights, **labels)
    claim, marginals = claims_of(posterior)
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


def linear_case(
    twin_of: Callable[[Any], TwinBuilder], claims_of: Callable[[Any], Claims]
) -> Callable[..., Case]:
    """The `Pair.case` of a linear regression, from its prior's twin and its posterior's claims."""
    return partial(regression_case, partial(_case, twin_of, claims_of))


def _coefficients_alone(posterior: KnownNoiseRegression) -> Claims:
    return {"w": posterior.coefficients}, None


def _given_variance(posterior: UnknownNoiseRegression) -> Claims:
    chain = {"s2": posterior.noise_variance, "w": posterior.given_noise}
    return chain, {"w": posterior.coefficients}


def _given_covariance(posterior: MultiResponseRegression) -> Claims:
    chain = {"noise_cov": posterior.noise_cov, "w": posterior.given_noise}
    return chain, {"w": posterior.coefficients}


def _coefficient_prior(prior: LinearRegression, prefix: str) -> dict[str, Any]:
    """The twin's keywords for the prior on w, which after any rows is their posterior."""
    if prior.rows:
        return {"prior_mean": prior.map, f"{prefix}_root": prior.solution.root}
    mean, root = prior.prior.mean, prior.prior.root
    mean = mean if prior.several_responses or mean.ndim < 2 else mean[:, 0]
    if root.ndim == 2:
        return {"prior_mean": mean, f"{prefix}_root": root}
    return {"prior_mean": mean, f"{prefix}_sd": prior.prior.sds()}


def _known_noise(prior: KnownNoiseRegression) -> TwinBuilder:
    spread = _coefficient_prior(prior, "prior")
    return partial(models.known_noise_regression, noise_sd=prior.noise_sd, **spread)


def _unknown_noise(prior: UnknownNoiseRegression) -> TwinBuilder:
    noise: dict[str, Any] = {"noise_shape": prior.noise_shape, "noise_scale": prior.noise_scale}
    spread = _coefficient_prior(prior, "relative")
    return partial(models.unknown_noise_regression, **spread, **noise)


def _g_prior(prior: GPriorRegression) -> TwinBuilder:
    if prior.rows:
        return _unknown_noise(prior)
    story: dict[str, Any] = {"g": prior.g, "centred": prior.centred, "design": prior.design}
    story |= {"noise_shape": prior.noise_shape, "noise_scale": prior.noise_scale}
    return partial(models.g_prior_regression, prior_mean=prior.prior.mean, **story)


def _several_responses(prior: MultiResponseRegression) -> TwinBuilder:
    noise: dict[str, Any] = {"noise_df": prior.noise_df, "noise_scale": prior.noise_scale}
    spread = _coefficient_prior(prior, "relative")
    return partial(models.multi_response_regression, **spread, **noise)


known_noise_case = linear_case(_known_noise, _coefficients_alone)

PAIRS = (
    Pair(
        name="known-noise-regression",
        title="Linear regression, known noise",
        group="Regression",
        prior=KnownNoiseRegression,
        formulas=formulas.KNOWN_NOISE,
        problem=problems.known_noise,
        case=known_noise_case,
    ),
    Pair(
        name="unknown-noise-regression",
        title="Linear regression, unknown noise",
        group="Regression",
        prior=UnknownNoiseRegression,
        formulas=formulas.UNKNOWN_NOISE,
        problem=problems.unknown_noise,
        case=linear_case(_unknown_noise, _given_variance),
    ),
    Pair(
        name="g-prior-regression",
        title="Linear regression, Zellner's g-prior",
        group="Regression",
        prior=GPriorRegression,
        formulas=formulas.G_PRIOR,
        problem=problems.g_prior,
        case=linear_case(_g_prior, _given_variance),
    ),
    Pair(
        name="multi-response-regression",
        title="Linear regression, several responses",
        group="Regression",
        prior=MultiResponseRegression,
        formulas=formulas.SEVERAL_RESPONSES,
        problem=problems.several_responses,
        case=linear_case(_several_responses, _given_covariance),
    ),
)
