"""Empirical Bayes, checked as the known-noise regression at its tuned precisions."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.design_checks import Names
from conjugacy.analytic.tuned.regression import TunedRegression
from conjugacy.catalog.pair import Case, Pair, Problem
from conjugacy.catalog.regression import formulas, linear, problems
from conjugacy.errors import InputError


def require_no_rows(prior: Any) -> None:
    """Refuse a posterior as the prior, where the twin would need the rows behind it."""
    if prior.rows:
        raise InputError(
            f"This {type(prior).__name__} has already seen {prior.rows:,} rows, and its twin needs "
            "them all. Compare the first prior on all the rows at once."
        )


def _case(
    prior: TunedRegression,
    X: ArrayLike,
    y: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    X_new: ArrayLike | None = None,
    names: Names = None,
) -> Case:
    require_no_rows(prior)
    posterior = prior.update(X, y, weights=weights, names=names)
    held = posterior.held()
    (pair,) = (pair for pair in linear.PAIRS if pair.prior is type(held))
    case = pair.case(held, X, y, weights=weights, X_new=X_new, names=names)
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
        case=_case,
    ),
)
