"""Empirical Bayes, checked as the known-noise regression at its tuned precisions."""

from dataclasses import replace
from functools import partial

import numpy as np

from conjugacy.analytic.tuned import TunedRegression
from conjugacy.catalog.pair import Case, Pair, Problem
from conjugacy.catalog.regression import formulas, linear, problems
from conjugacy.catalog.regression.case import (
    MatchedRows,
    regression_case,
    require_no_rows,
)


def _case(prior: TunedRegression, rows: MatchedRows) -> Case:
    require_no_rows(prior)
    posterior = prior.update(rows.X, rows.y, weights=rows.weights)
    case = linear.known_noise_case(posterior.held(), **vars(rows))
    evidence = posterior.log_evidence if posterior.is_proper else None
    return replace(
        case, posterior=posterior, claim={"w": posterior.coefficients}, log_evidence=evidence
    )


def _problem(rng: np.random.Generator, rows: int) -> Problem:
    return replace(problems.known_noise(rng, rows), prior=TunedRegression())


PAIRS = (
    Pair(
        name="tuned-regression",
        title="Linear regression, λ and β tuned by the evidence",
        group="Regression",
        prior=TunedRegression,
        formulas={
            **formulas.KNOWN_NOISE,
            "Tuning": r"(\lambda, \beta) = \arg\max p(y \mid \lambda, \beta)"
            r" \qquad \gamma = \sum_j (1 - \lambda_j \Sigma_{jj})",
        },
        problem=_problem,
        case=partial(regression_case, _case),
    ),
)
