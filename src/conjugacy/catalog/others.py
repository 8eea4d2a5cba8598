"""The pairs whose prior serves one likelihood alone."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from conjugacy.analytic import BetaBinomialHypergeometric, ParetoUniform, VonMisesKnownConcentration
from conjugacy.catalog.beta import FLAT
from conjugacy.catalog.pair import Case, Pair, Problem, formulas
from conjugacy.catalog.table_use import WEAK, TableUse, least
from conjugacy.catalog.twin import Prediction, Twin

_GROUP = "Others"


def _uniform(rng: Generator, rows: int) -> Problem:
    prior = ParetoUniform(shape=rng.uniform(5.2, 6.8), minimum=rng.uniform(1.4, 2.6))
    return Problem(prior, (rng.uniform(0, 3.7, rows),))


def _von_mises(rng: Generator, rows: int) -> Problem:
    """The data straddle the cut at ±π, where an arithmetic mean goes wrong."""
    prior = VonMisesKnownConcentration(
        mean=rng.uniform(1.7, 2.2),
        concentration=rng.uniform(3.2, 4.8),
        known_concentration=rng.uniform(2.2, 2.8),
    )
    return Problem(prior, (rng.vonmises(2.7, prior.known_concentration, rows),))


def _hypergeometric(rng: Generator, rows: int) -> Problem:
    draws = rng.integers(2, 7, rows)
    population = int(draws.sum() + rng.integers(30, 50))
    prior = BetaBinomialHypergeometric(
        a=rng.uniform(2.2, 2.8), b=rng.uniform(3.2, 4.8), population=population
    )
    marked = rng.permutation(population) < 0.3 * population
    y = np.diff(np.cumsum(marked)[np.cumsum(draws) - 1], prepend=0)
    return Problem(prior, (y,), {"draws": draws})


def _hypergeometric_case(prior: BetaBinomialHypergeometric, y: Any, draws: Any) -> Case:
    """The twin knows this batch alone, so it counts from the items that `prior` has left."""

    def next_draws(posterior: BetaBinomialHypergeometric) -> Prediction:
        n = np.array([min(posterior.left, 12)])
        new_data = {"draws": n, "taken": posterior.drawn, "seen": posterior.found}
        return posterior.predictive(n), new_data

    rest = replace(prior, population=prior.left, drawn=0, found=0)
    case = Twin("beta_binomial_hypergeometric", "marked", next_draws)(rest, y, draws)
    return replace(case, posterior=prior.update(y, draws))


PAIRS = (
    Pair(
        name="uniform",
        title="Uniform on (0, θ)",
        group=_GROUP,
        prior=ParetoUniform,
        formulas=formulas(
            model=r"\theta \sim \mathrm{Pareto}(a, \text{minimum } m) \qquad "
            r"y_i \mid \theta \sim \mathrm{Uniform}(0, \theta)",
            posterior=r"\theta \mid y \sim \mathrm{Pareto}(a_n, \text{minimum } m_n) \qquad "
            r"a_n = a + n \qquad m_n = \max(m, y_1, \ldots, y_n)",
            predictive=r"p(y_* \mid y) = \frac{a_n m_n^{a_n}}{(a_n + 1) \max(m_n, y_*)^{a_n + 1}}",
            evidence=r"p(y) = \frac{a m^a}{a_n m_n^{a_n}}",
        ),
        problem=_uniform,
        case=Twin("pareto_uniform", "theta", sampling_aid="above_data"),
        table=TableUse(
            variable="theta",
            meaning="theta is the upper end.",
            default=lambda averages: {
                "shape": 0.5,
                "minimum": WEAK * least(averages.of(lambda y: y)),
            },
        ),
    ),
    Pair(
        name="von-mises",
        title="Von Mises with known concentration",
        group=_GROUP,
        prior=VonMisesKnownConcentration,
        formulas=formulas(
            model=r"\mu \sim \mathrm{VonMises}(m, \kappa) \qquad "
            r"y_j \mid \mu \sim \mathrm{VonMises}(\mu, \nu)",
            posterior=r"\mu \mid y \sim \mathrm{VonMises}(m_n, \kappa_n) \qquad "
            r"\kappa_n e^{i m_n} = \kappa e^{i m} + \nu \sum_j e^{i y_j}",
            predictive=r"p(y_* \mid y) = \frac{I_0(|\kappa_n e^{i m_n} + \nu e^{i y_*}|)}"
            r"{2 \pi I_0(\kappa_n) I_0(\nu)}",
            evidence=r"p(y) = \frac{I_0(\kappa_n)}{I_0(\kappa) (2 \pi I_0(\nu))^n}",
        ),
        problem=_von_mises,
        case=Twin("von_mises_known_concentration", "mu"),
        table=TableUse(
            variable="mu",
            meaning="mu is the mean direction, in radians.",
            known={"known_concentration": 0},
            default=lambda averages, **known: {"mean": 0.0, "concentration": 0.0},
            words="flat",
            ordered=False,
        ),
    ),
    Pair(
        name="hypergeometric",
        title="Hypergeometric",
        group=_GROUP,
        prior=BetaBinomialHypergeometric,
        formulas=formulas(
            model=r"K \sim \mathrm{BetaBinomial}(N, a, b) \qquad "
            r"y_i \sim \mathrm{Hypergeometric}(N_i, K_i, m_i) \qquad "
            r"N_i = N - \sum_{j < i} m_j \qquad K_i = K - \sum_{j < i} y_j",
            posterior=r"K - s \mid y \sim \mathrm{BetaBinomial}(N - m, a_n, b_n) \qquad "
            r"s = \sum_i y_i \qquad m = \sum_i m_i \qquad a_n = a + s \qquad b_n = b + m - s",
            predictive=r"y_* \mid y \sim \mathrm{BetaBinomial}(m_*, a_n, b_n)",
            evidence=r"p(y) = \frac{B(a_n, b_n)}{B(a, b)} \prod_i \binom{m_i}{y_i}",
        ),
        problem=_hypergeometric,
        case=_hypergeometric_case,
        table=replace(
            FLAT,
            variable="marked",
            independent=False,
            meaning="marked is the number of marked items in the population.",
            known={"population": 0},
        ),
    ),
)
