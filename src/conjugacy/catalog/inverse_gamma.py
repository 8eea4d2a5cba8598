"""The pairs with an inverse-gamma prior."""

from typing import Any

from numpy.random import Generator

from conjugacy.analytic import (
    InverseGammaLaplace,
    InverseGammaNormal,
    InverseGammaRayleigh,
    InverseGammaWeibull,
)
from conjugacy.catalog.gamma import RATIO
from conjugacy.catalog.pair import Pair, Problem, formulas
from conjugacy.catalog.table_use import TableUse, half_an_event
from conjugacy.catalog.twin import Twin

_GROUP = "Inverse-gamma prior"
_PRIOR = r" \sim \mathrm{InvGamma}(a, b) \qquad "
_POSTERIOR = r" \mid y \sim \mathrm{InvGamma}(a_n, b_n) \qquad "


def spread_prior(rng: Generator) -> dict[str, Any]:
    """An inverse gamma's keywords. It has four moments, so its variance has a standard error."""
    return {"shape": rng.uniform(5.2, 6.8), "scale": rng.uniform(8.5, 14.5)}


def _normal(rng: Generator, rows: int) -> Problem:
    prior = InverseGammaNormal(**spread_prior(rng), known_mean=rng.uniform(1.5, 3.5))
    return Problem(prior, (rng.normal(prior.known_mean, 1.9, rows),))


def _weibull(rng: Generator, rows: int) -> Problem:
    prior = InverseGammaWeibull(**spread_prior(rng), known_shape=rng.uniform(1.3, 1.7))
    return Problem(prior, (2.3 * rng.weibull(prior.known_shape, rows),))


def _laplace(rng: Generator, rows: int) -> Problem:
    prior = InverseGammaLaplace(**spread_prior(rng), location=rng.uniform(-3.5, -1.5))
    return Problem(prior, (rng.laplace(prior.location, 3.4, rows),))


def _rayleigh(rng: Generator, rows: int) -> Problem:
    return Problem(InverseGammaRayleigh(**spread_prior(rng)), (rng.rayleigh(1.9, rows),))


PAIRS = (
    Pair(
        name="normal-known-mean",
        title="Normal with known mean",
        group=_GROUP,
        prior=InverseGammaNormal,
        formulas=formulas(
            model=rf"\sigma^2{_PRIOR}y_i \mid \sigma^2 \sim \mathcal{{N}}(\mu, \sigma^2)",
            posterior=rf"\sigma^2{_POSTERIOR}a_n = a + n / 2 \qquad "
            r"b_n = b + \sum_i (y_i - \mu)^2 / 2",
            predictive=r"y_* \mid y \sim t_{2 a_n}(\mu, b_n / a_n)",
            evidence=RATIO + r" (2 \pi)^{-n / 2}",
        ),
        problem=_normal,
        case=Twin("inverse_gamma_normal", "s2"),
        table=TableUse(
            variable="s2",
            meaning="s2 is the variance σ².",
            known={"known_mean": 0},
            default=half_an_event("scale", lambda y, known_mean: (y - known_mean) ** 2 / 2),
        ),
    ),
    Pair(
        name="weibull",
        title="Weibull with known shape",
        group=_GROUP,
        prior=InverseGammaWeibull,
        formulas=formulas(
            model=rf"\theta{_PRIOR}"
            r"y_i \mid \theta \sim \mathrm{Weibull}(k, \text{scale } \theta^{1 / k})",
            posterior=rf"\theta{_POSTERIOR}a_n = a + n \qquad b_n = b + \sum_i y_i^k",
            predictive=r"y_*^k \mid y \sim \mathrm{Lomax}(a_n, \text{scale } b_n)",
            evidence=RATIO + r" \prod_i k y_i^{k - 1}",
        ),
        problem=_weibull,
        case=Twin("inverse_gamma_weibull", "theta"),
        table=TableUse(
            variable="theta",
            meaning="theta is the scale, raised to the known shape.",
            known={"known_shape": 0},
            default=half_an_event("scale", lambda y, known_shape: y**known_shape),
        ),
    ),
    Pair(
        name="laplace",
        title="Laplace with known location",
        group=_GROUP,
        prior=InverseGammaLaplace,
        formulas=formulas(
            model=rf"\theta{_PRIOR}"
            r"y_i \mid \theta \sim \mathrm{Laplace}(\mu, \text{scale } \theta)",
            posterior=rf"\theta{_POSTERIOR}a_n = a + n \qquad b_n = b + \sum_i |y_i - \mu|",
            predictive=r"p(y_* \mid y) = \frac{a_n b_n^{a_n}}{2 (b_n + |y_* - \mu|)^{a_n + 1}}",
            evidence=RATIO + r" 2^{-n}",
        ),
        problem=_laplace,
        case=Twin("inverse_gamma_laplace", "spread"),
        table=TableUse(
            variable="spread",
            meaning="The spread is the mean distance from the location.",
            known={"location": 0},
            default=half_an_event("scale", lambda y, location: abs(y - location)),
        ),
    ),
    Pair(
        name="rayleigh",
        title="Rayleigh",
        group=_GROUP,
        prior=InverseGammaRayleigh,
        formulas=formulas(
            model=rf"\sigma^2{_PRIOR}y_i \mid \sigma^2 \sim \mathrm{{Rayleigh}}(\sigma)",
            posterior=rf"\sigma^2{_POSTERIOR}a_n = a + n \qquad b_n = b + \sum_i y_i^2 / 2",
            predictive=r"y_*^2 / 2 \mid y \sim \mathrm{Lomax}(a_n, \text{scale } b_n)",
            evidence=RATIO + r" \prod_i y_i",
        ),
        problem=_rayleigh,
        case=Twin("inverse_gamma_rayleigh", "s2"),
        table=TableUse(
            variable="s2",
            meaning="s2 is σ², half the mean square.",
            default=half_an_event("scale", lambda y: y**2 / 2),
        ),
    ),
)
