"""The pairs with a Dirichlet prior."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from conjugacy.analytic import DirichletCategorical, DirichletMarkov, DirichletMultinomial
from conjugacy.catalog.pair import Pair, Problem, formulas
from conjugacy.catalog.table_use import Marginals, TableUse
from conjugacy.catalog.twin import Prediction, Twin

_GROUP = "Dirichlet prior"
_PRIOR = r"p \sim \mathrm{Dirichlet}(\alpha) \qquad "
_POSTERIOR = r"p \mid y \sim \mathrm{Dirichlet}(\alpha_n) \qquad "
_RATIO = r"p(y) = \frac{B(\alpha_n)}{B(\alpha)}"
_CHANCES = (0.15, 0.5, 0.1, 0.25)
_STEPS = ((0.6, 0.3, 0.1), (0.1, 0.2, 0.7), (0.5, 0.15, 0.35))


def _categorical(rng: Generator, rows: int) -> Problem:
    prior = DirichletCategorical(concentration=rng.uniform(1.2, 4.8, len(_CHANCES)))
    return Problem(prior, (rng.choice(len(_CHANCES), rows, p=_CHANCES),))


def _multinomial(rng: Generator, rows: int) -> Problem:
    prior = DirichletMultinomial(concentration=rng.uniform(1.2, 4.8, len(_CHANCES)))
    return Problem(prior, (rng.multinomial(rng.integers(3, 15, rows), _CHANCES),))


def _new_trials(posterior: DirichletMultinomial) -> Prediction:
    trials = np.array([3, 11])
    return posterior.predictive(trials), {"trials": trials}


def _markov(rng: Generator, rows: int) -> Problem:
    prior = DirichletMarkov(concentration=rng.uniform(1.2, 4.8, np.shape(_STEPS)), state=1)
    path = [1]
    for _ in range(rows):
        path.append(rng.choice(len(_STEPS), p=_STEPS[path[-1]]))
    return Problem(prior, (np.array(path[1:]),))


def _next_step(posterior: DirichletMarkov) -> Prediction:
    return posterior.predictive(), {"rows": 1, "start": posterior.state}


def _simulated_path(problem: Problem, observed: Mapping[str, Any]) -> Problem:
    """A chain with no state starts at the first y, which the twin does not draw."""
    start = problem.data[0][: int(problem.prior.state is None)]
    return replace(problem, data=(np.concatenate([start, observed["y"]]),))


def _shares(alpha: Any, names: Sequence[str]) -> Marginals:
    """pₖ ~ Beta(αₖ, Σα − αₖ)."""
    from scipy import stats

    return {
        f"p[{name}]": stats.beta(a, alpha.sum() - a) for name, a in zip(names, alpha, strict=True)
    }


def _steps(posterior: DirichletMarkov, states: Sequence[str]) -> Marginals:
    return {
        name: share
        for start, alpha in zip(states, posterior.concentration, strict=True)
        for name, share in _shares(alpha, [f"{start} → {end}" for end in states]).items()
    }


_FLAT = TableUse(
    variable="p",
    meaning="Each p is the chance of one category.",
    response="category",
    default=lambda averages: {"concentration": np.ones(averages.size)},
    words="flat",
    marginals=lambda posterior, names: _shares(posterior.concentration, names),
)


PAIRS = (
    Pair(
        name="categorical",
        title="Categorical",
        group=_GROUP,
        prior=DirichletCategorical,
        formulas=formulas(
            model=_PRIOR + r"y_i \mid p \sim \mathrm{Categorical}(p)",
            posterior=_POSTERIOR + r"\alpha_{nk} = \alpha_k + \sum_i [y_i = k]",
            predictive=r"P(y_* = k \mid y) = \frac{\alpha_{nk}}{\sum_l \alpha_{nl}}",
            evidence=_RATIO,
        ),
        problem=_categorical,
        case=Twin("dirichlet_categorical", "p"),
        table=_FLAT,
    ),
    Pair(
        name="multinomial",
        title="Multinomial",
        group=_GROUP,
        prior=DirichletMultinomial,
        formulas=formulas(
            model=_PRIOR + r"y_i \mid p \sim \mathrm{Multinomial}(m_i, p)",
            posterior=_POSTERIOR + r"\alpha_n = \alpha + \sum_i y_i",
            predictive=r"y_* \mid y \sim \mathrm{DirichletMultinomial}(m_*, \alpha_n)",
            evidence=_RATIO + r" \prod_i \frac{m_i!}{\prod_k y_{ik}!}",
        ),
        problem=_multinomial,
        case=Twin("dirichlet_multinomial", "p", _new_trials),
        table=replace(_FLAT, response="vector"),
    ),
    Pair(
        name="markov",
        title="Markov transitions",
        group=_GROUP,
        prior=DirichletMarkov,
        formulas=formulas(
            model=r"p_j \sim \mathrm{Dirichlet}(\alpha_j) \qquad "
            r"P(y_i = k \mid y_{i-1} = j, p) = p_{jk}",
            posterior=r"p_j \mid y \sim \mathrm{Dirichlet}(\alpha_j + c_j) \qquad "
            r"c_{jk} = \sum_i [y_{i-1} = j, y_i = k]",
            predictive=r"P(y_* = k \mid y) \propto \alpha_{jk} + c_{jk} \qquad j = y_n",
            evidence=r"p(y \mid y_0) = \prod_j \frac{B(\alpha_j + c_j)}{B(\alpha_j)}",
        ),
        problem=_markov,
        case=Twin("dirichlet_markov", "p", _next_step),
        simulated=_simulated_path,
        table=replace(
            _FLAT,
            meaning="Each p is the chance of one step, from a row to the next in its group.",
            default=lambda averages: {"concentration": np.ones((averages.size,) * 2)},
            marginals=_steps,
            consecutive=True,
        ),
    ),
)
