"""The pairs with a beta prior."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from conjugacy.analytic import BetaBernoulli, BetaBinomial, BetaGeometric, BetaNegativeBinomial
from conjugacy.catalog.pair import Pair, Problem, formulas
from conjugacy.catalog.table_use import TableUse
from conjugacy.catalog.twin import Prediction, Twin

_GROUP = "Beta prior"
_PRIOR = r"p \sim \mathrm{Beta}(a, b) \qquad "
_POSTERIOR = r"p \mid y \sim \mathrm{Beta}(a_n, b_n) \qquad "
_RATIO = r"p(y) = \frac{B(a_n, b_n)}{B(a, b)}"


def _prior(rng: Generator) -> dict[str, Any]:
    return {"a": rng.uniform(5.2, 6.8), "b": rng.uniform(2.2, 3.8)}


def _bernoulli(rng: Generator, rows: int) -> Problem:
    return Problem(BetaBernoulli(**_prior(rng)), (rng.binomial(1, 0.3, rows),))


def _binomial(rng: Generator, rows: int) -> Problem:
    trials = rng.integers(3, 15, rows)
    return Problem(BetaBinomial(**_prior(rng)), (rng.binomial(trials, 0.3),), {"trials": trials})


def _new_trials(posterior: BetaBinomial) -> Prediction:
    trials = np.array([4, 25])
    return posterior.predictive(trials), {"trials": trials}


def _geometric(rng: Generator, rows: int) -> Problem:
    return Problem(BetaGeometric(**_prior(rng)), (rng.geometric(0.3, rows),))


def _negative_binomial(rng: Generator, rows: int) -> Problem:
    prior = BetaNegativeBinomial(**_prior(rng), successes=rng.uniform(2.2, 4.8))
    return Problem(prior, (rng.negative_binomial(prior.successes, 0.4, rows),))


FLAT = TableUse(
    variable="p",
    meaning="p is the chance of success in one trial.",
    default=lambda averages, **known: {"a": 1.0, "b": 1.0},
    words="flat",
)


PAIRS = (
    Pair(
        name="bernoulli",
        title="Bernoulli",
        group=_GROUP,
        prior=BetaBernoulli,
        formulas=formulas(
            model=_PRIOR + r"y_i \mid p \sim \mathrm{Bernoulli}(p)",
            posterior=_POSTERIOR + r"a_n = a + \sum_i y_i \qquad b_n = b + n - \sum_i y_i",
            predictive=r"y_* \mid y \sim \mathrm{Bernoulli}\left(\frac{a_n}{a_n + b_n}\right)",
            evidence=_RATIO,
        ),
        problem=_bernoulli,
        case=Twin("beta_bernoulli", "p"),
        table=replace(FLAT, response="binary"),
    ),
    Pair(
        name="binomial",
        title="Binomial",
        group=_GROUP,
        prior=BetaBinomial,
        formulas=formulas(
            model=_PRIOR + r"y_i \mid p \sim \mathrm{Binomial}(m_i, p)",
            posterior=_POSTERIOR + r"a_n = a + \sum_i y_i \qquad b_n = b + \sum_i (m_i - y_i)",
            predictive=r"y_* \mid y \sim \mathrm{BetaBinomial}(m_*, a_n, b_n)",
            evidence=_RATIO + r" \prod_i \binom{m_i}{y_i}",
        ),
        problem=_binomial,
        case=Twin("beta_binomial", "p", _new_trials),
        table=FLAT,
    ),
    Pair(
        name="geometric",
        title="Geometric",
        group=_GROUP,
        prior=BetaGeometric,
        formulas=formulas(
            model=_PRIOR + r"p(y_i \mid p) = p (1 - p)^{y_i - 1} \qquad y_i = 1, 2, \ldots",
            posterior=_POSTERIOR + r"a_n = a + n \qquad b_n = b + \sum_i (y_i - 1)",
            predictive=r"p(y_* \mid y) = \frac{B(a_n + 1, b_n + y_* - 1)}{B(a_n, b_n)}",
            evidence=_RATIO,
        ),
        problem=_geometric,
        case=Twin("beta_geometric", "p"),
        table=FLAT,
    ),
    Pair(
        name="negative-binomial",
        title="Negative binomial with known r",
        group=_GROUP,
        prior=BetaNegativeBinomial,
        formulas=formulas(
            model=_PRIOR + r"p(y_i \mid p) = \binom{y_i + r - 1}{y_i} p^r (1 - p)^{y_i}",
            posterior=_POSTERIOR + r"a_n = a + n r \qquad b_n = b + \sum_i y_i",
            predictive=r"y_* \mid y \sim \mathrm{BetaNegBinomial}(r, a_n, b_n)",
            evidence=_RATIO + r" \prod_i \binom{y_i + r - 1}{y_i}",
        ),
        problem=_negative_binomial,
        case=Twin("beta_negative_binomial", "p"),
        table=replace(FLAT, known={"successes": 0}),
    ),
)
