"""The pairs with a gamma prior."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from conjugacy.analytic import (
    GammaExponential,
    GammaGamma,
    GammaInverseGamma,
    GammaPareto,
    GammaPoisson,
)
from conjugacy.catalog.pair import Pair, Problem, formulas
from conjugacy.catalog.table_use import TableUse, half_an_event
from conjugacy.catalog.twin import Prediction, Twin

_GROUP = "Gamma prior"
_PRIOR = r"\theta \sim \mathrm{Gamma}(a, \text{rate } b) \qquad "
_POSTERIOR = r"\theta \mid y \sim \mathrm{Gamma}(a_n, \text{rate } b_n) \qquad "
RATIO = r"p(y) = \frac{\Gamma(a_n)}{\Gamma(a)} \frac{b^a}{b_n^{a_n}}"


def _prior(rng: Generator) -> dict[str, Any]:
    return {"shape": rng.uniform(5.2, 6.8), "rate": rng.uniform(1.6, 2.8)}


def _poisson(rng: Generator, rows: int) -> Problem:
    exposure = rng.uniform(0.4, 3.5, rows)
    y = rng.poisson(1.7 * exposure)
    return Problem(GammaPoisson(**_prior(rng)), (y,), {"exposure": exposure})


def _new_exposures(posterior: GammaPoisson) -> Prediction:
    """Those at which about 1.5 and 20 events are expected, whatever the unit of exposure."""
    exposure = np.array([1.5, 20.0]) * posterior.rate / posterior.shape
    return posterior.predictive(exposure), {"exposure": exposure}


def _exponential(rng: Generator, rows: int) -> Problem:
    wait, limit = rng.exponential(1 / 1.7, rows), rng.uniform(0.2, 1.4, rows)
    options = {"censored": wait > limit}
    return Problem(GammaExponential(**_prior(rng)), (np.minimum(wait, limit),), options)


def _whole_wait(posterior: GammaExponential) -> Prediction:
    return posterior.predictive(), {"limit": np.array([np.inf])}


def _simulated_waits(problem: Problem, observed: Mapping[str, Any]) -> Problem:
    """The twin stops watching where the problem's rows were censored, and never in the others."""
    y, watched_until = observed["y"], problem.data[0]
    censored = np.logical_and(problem.options.get("censored", False), y >= watched_until)
    return Problem(problem.prior, (y,), {"censored": censored})


def _gamma(rng: Generator, rows: int) -> Problem:
    prior = GammaGamma(**_prior(rng), known_shape=rng.uniform(2.2, 3.8))
    return Problem(prior, (rng.gamma(prior.known_shape, 1 / 1.7, rows),))


def _inverse_gamma(rng: Generator, rows: int) -> Problem:
    prior = GammaInverseGamma(**_prior(rng), known_shape=rng.uniform(4.2, 4.8))
    return Problem(prior, (1.7 / rng.gamma(prior.known_shape, size=rows),))


def _pareto(rng: Generator, rows: int) -> Problem:
    prior = GammaPareto(**_prior(rng), minimum=rng.uniform(1.4, 2.6))
    return Problem(prior, (prior.minimum * (1 + rng.pareto(3.6, rows)),))


def _use(variable: str, meaning: str, statistic: Callable[..., Any], *known: str) -> TableUse:
    default, constants = half_an_event("rate", statistic), dict.fromkeys(known, 0)
    return TableUse(variable=variable, meaning=meaning, known=constants, default=default)


PAIRS = (
    Pair(
        name="poisson",
        title="Poisson with exposures",
        group=_GROUP,
        prior=GammaPoisson,
        formulas=formulas(
            model=_PRIOR + r"y_i \mid \theta \sim \mathrm{Poisson}(\theta t_i)",
            posterior=_POSTERIOR + r"a_n = a + \sum_i y_i \qquad b_n = b + \sum_i t_i",
            predictive=r"y_* \mid y \sim "
            r"\mathrm{NegBinomial}\left(a_n, \frac{b_n}{b_n + t_*}\right)",
            evidence=RATIO + r" \prod_i \frac{t_i^{y_i}}{y_i!}",
        ),
        problem=_poisson,
        case=Twin("gamma_poisson", "rate", _new_exposures),
        table=_use(
            "rate",
            "The rate is the mean count in one unit of exposure.",
            lambda y, exposure=1.0: exposure,
        ),
    ),
    Pair(
        name="exponential",
        title="Exponential with censoring",
        group=_GROUP,
        prior=GammaExponential,
        formulas=formulas(
            model=_PRIOR + r"t_i \mid \theta \sim \mathrm{Exponential}(\text{rate } \theta) "
            r"\qquad y_i = \min(t_i, c_i)",
            posterior=_POSTERIOR + r"a_n = a + \sum_i [t_i < c_i] \qquad b_n = b + \sum_i y_i",
            predictive=r"t_* \mid y \sim \mathrm{Lomax}(a_n, \text{scale } b_n)",
            evidence=RATIO,
        ),
        problem=_exponential,
        case=Twin("gamma_exponential", "rate", _whole_wait),
        simulated=_simulated_waits,
        table=_use("rate", "The rate is 1 over the mean wait.", lambda y, **_: y),
    ),
    Pair(
        name="gamma",
        title="Gamma with known shape",
        group=_GROUP,
        prior=GammaGamma,
        formulas=formulas(
            model=_PRIOR + r"y_i \mid \theta \sim \mathrm{Gamma}(k, \text{rate } \theta)",
            posterior=_POSTERIOR + r"a_n = a + n k \qquad b_n = b + \sum_i y_i",
            predictive=r"y_* / b_n \mid y \sim \mathrm{BetaPrime}(k, a_n)",
            evidence=RATIO + r" \prod_i \frac{y_i^{k - 1}}{\Gamma(k)}",
        ),
        problem=_gamma,
        case=Twin("gamma_gamma", "rate"),
        table=_use(
            "rate", "The mean is the known shape over the rate.", lambda y, **_: y, "known_shape"
        ),
    ),
    Pair(
        name="inverse-gamma",
        title="Inverse gamma with known shape",
        group=_GROUP,
        prior=GammaInverseGamma,
        formulas=formulas(
            model=_PRIOR + r"y_i \mid \theta \sim \mathrm{InvGamma}(k, \text{scale } \theta)",
            posterior=_POSTERIOR + r"a_n = a + n k \qquad b_n = b + \sum_i 1 / y_i",
            predictive=r"b_n y_* \mid y \sim \mathrm{BetaPrime}(a_n, k)",
            evidence=RATIO + r" \prod_i \frac{y_i^{-k - 1}}{\Gamma(k)}",
        ),
        problem=_inverse_gamma,
        case=Twin("gamma_inverse_gamma", "scale"),
        table=_use(
            "scale", "y grows in proportion to the scale.", lambda y, **_: 1 / y, "known_shape"
        ),
    ),
    Pair(
        name="pareto",
        title="Pareto with known minimum",
        group=_GROUP,
        prior=GammaPareto,
        formulas=formulas(
            model=_PRIOR + r"p(y_i \mid \theta) = \frac{\theta m^\theta}{y_i^{\theta + 1}} "
            r"\qquad y_i \ge m",
            posterior=_POSTERIOR + r"a_n = a + n \qquad b_n = b + \sum_i \log(y_i / m)",
            predictive=r"\log(y_* / m) \mid y \sim \mathrm{Lomax}(a_n, \text{scale } b_n)",
            evidence=RATIO + r" \prod_i \frac{1}{y_i}",
        ),
        problem=_pareto,
        case=Twin("gamma_pareto", "index"),
        table=_use(
            "index",
            "A smaller index is a heavier tail.",
            lambda y, minimum: np.log(y / minimum),
            "minimum",
        ),
    ),
)
