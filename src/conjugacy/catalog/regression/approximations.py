"""Where conjugacy ends: twins with no closed form, each beside the nearest one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from conjugacy import models
from conjugacy.analytic.approximate import (
    Approximation,
    LaplacePriorRegression,
    LogisticRegression,
    StudentNoiseRegression,
)
from conjugacy.catalog.pair import Case, Pair, Problem
from conjugacy.catalog.regression import problems
from conjugacy.catalog.regression.case import (
    MatchedRows,
    TwinBuilder,
    regression_case,
    require_no_rows,
)


def _case(twin_of: Callable[[Any], TwinBuilder], prior: Approximation, rows: MatchedRows) -> Case:
    require_no_rows(prior)
    posterior, new_data = prior.update(rows.X, rows.y, weights=rows.weights), rows.new_data()
    weighted = {} if rows.weights is None else {"weights": rows.weights}
    y = rows.y.reshape(len(rows.X))
    twin = partial(twin_of(prior), rows.X, y, names=prior.names or None, **weighted)
    return Case(
        posterior=posterior,
        model=twin(),
        sample_from=twin(reduced=True),
        claim={"w": posterior.coefficients},
        predictive={"y": posterior.predictive(new_data["X"], weights=new_data.get("weights"))},
        new_data=new_data,
        approximate=True,
    )


def _laplace(prior: LaplacePriorRegression) -> TwinBuilder:
    spreads: dict[str, Any] = {"noise_sd": prior.noise_sd, "prior_sd": prior.prior_sd}
    return partial(models.laplace_prior_regression, **spreads)


def _student(prior: StudentNoiseRegression) -> TwinBuilder:
    spreads: dict[str, Any] = {"noise_sd": prior.noise_sd, "prior_sd": prior.prior_sd}
    return partial(models.student_noise_regression, df=prior.df, **spreads)


def _logistic(prior: LogisticRegression) -> TwinBuilder:
    return partial(models.logistic_regression, prior_sd=prior.prior_sd)


def _gaussian_problem(kind: type, rng: np.random.Generator, rows: int) -> Problem:
    problem = problems.known_noise(rng, rows)
    return replace(problem, prior=kind(noise_sd=problem.prior.noise_sd, prior_sd=[2.5, 1.5, 0.7]))


def _logistic_problem(rng: np.random.Generator, rows: int) -> Problem:
    X, y = problems.known_noise(rng, rows).data
    outcomes = (y - np.median(y) + rng.logistic(size=rows) > 0).astype(float)
    return Problem(LogisticRegression(prior_sd=[2.5, 1.5, 0.7]), (X, outcomes))


_NORMAL_PRIOR = r"w \sim \mathcal{N}(0, \sigma_w^2 I)"
_GAUSSIAN = (
    r"w \mid y \approx \mathcal{N}(\mu, \Sigma)"
    r" \qquad \Sigma = (I / \sigma_w^2 + X^\top X / \sigma^2)^{-1}"
    r" \qquad \mu = \Sigma X^\top y / \sigma^2"
)

PAIRS = (
    Pair(
        name="laplace-prior-regression",
        title="Linear regression with a Laplace prior",
        group="Approximations",
        prior=LaplacePriorRegression,
        formulas={
            "Model": r"w_j \sim \mathrm{Laplace}(0, \sigma_w / \sqrt{2})"
            r" \qquad y \sim \mathcal{N}(Xw, \sigma^2 I)",
            "Nearest closed form": _GAUSSIAN,
            "L1 MAP": r"\hat{w} = \arg\min \frac{\|y - Xw\|^2}{2 \sigma^2}"
            r" + \frac{\sqrt{2}}{\sigma_w} \|w\|_1",
        },
        problem=partial(_gaussian_problem, LaplacePriorRegression),
        case=partial(regression_case, partial(_case, _laplace)),
    ),
    Pair(
        name="student-noise-regression",
        title="Linear regression with Student-t noise",
        group="Approximations",
        prior=StudentNoiseRegression,
        formulas={
            "Model": _NORMAL_PRIOR
            + r" \qquad y_i \sim t_\nu(x_i^\top w, \sigma^2 (\nu - 2) / \nu)",
            "Nearest closed form": _GAUSSIAN,
        },
        problem=partial(_gaussian_problem, StudentNoiseRegression),
        case=partial(regression_case, partial(_case, _student)),
    ),
    Pair(
        name="logistic-regression",
        title="Logistic regression",
        group="Approximations",
        prior=LogisticRegression,
        formulas={
            "Model": r"w \sim \mathcal{N}(0, \Sigma_0) \qquad y_i \sim \mathrm{Bernoulli}(p_i)"
            r" \qquad p_i = 1 / (1 + e^{-x_i^\top w})",
            "Nearest closed form": r"w \mid y \approx \mathcal{N}(\hat{w}, \Sigma) \qquad"
            r" \Sigma^{-1} = \Sigma_0^{-1} + \sum_i \hat{p}_i (1 - \hat{p}_i) x_i x_i^\top",
        },
        problem=_logistic_problem,
        case=partial(regression_case, partial(_case, _logistic)),
    ),
)
