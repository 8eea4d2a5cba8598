"""The pairs for the mean of normal data."""

from typing import Any

from numpy.random import Generator

from conjugacy.analytic import LogNormal, NormalKnownVariance, NormalUnknownVariance
from conjugacy.catalog.gamma import RATIO
from conjugacy.catalog.inverse_gamma import spread_prior
from conjugacy.catalog.pair import Pair, Problem, formulas
from conjugacy.catalog.table_use import GroupAverages, TableUse, wide_normal
from conjugacy.catalog.twin import Twin

_GROUP = "Normal family"
_PRIOR = (
    r"\sigma^2 \sim \mathrm{InvGamma}(a, b) \qquad "
    r"\mu \mid \sigma^2 \sim \mathcal{N}(m, \sigma^2 / \kappa) \qquad "
)
_STUDENT = r" \mid y \sim t_{2 a_n}\left(m_n, \frac{b_n (\kappa_n + 1)}{a_n \kappa_n}\right)"
_EVIDENCE = RATIO + r" (\kappa / \kappa_n)^{1/2} (2 \pi)^{-n / 2}"


def _posterior(y: str) -> str:
    """The update, in terms of the normal values that are called `y`."""
    return (
        r"\sigma^2 \mid y \sim \mathrm{InvGamma}(a_n, b_n) \qquad "
        r"\mu \mid \sigma^2, y \sim \mathcal{N}(m_n, \sigma^2 / \kappa_n) \qquad "
        r"\kappa_n = \kappa + n \qquad m_n = (\kappa m + n \bar{Y}) / \kappa_n \qquad "
        r"a_n = a + n / 2 \qquad b_n = b + S / 2 \qquad "
        r"S = \sum_i (Y_i - \bar{Y})^2 + \frac{\kappa n}{\kappa_n} (\bar{Y} - m)^2"
    ).replace("Y", y)


def _known_variance(rng: Generator, rows: int) -> Problem:
    prior = NormalKnownVariance(
        mean=rng.uniform(1.5, 3.5), sd=rng.uniform(1.3, 1.8), noise_sd=rng.uniform(2.2, 2.9)
    )
    return Problem(prior, (rng.normal(4.6, prior.noise_sd, rows),))


def _prior(rng: Generator) -> dict[str, Any]:
    return {"mean": rng.uniform(1.5, 2.5), "count": rng.uniform(1.4, 2.8), **spread_prior(rng)}


def _unknown_variance(rng: Generator, rows: int) -> Problem:
    return Problem(NormalUnknownVariance(**_prior(rng)), (rng.normal(3.6, 1.9, rows),))


def _log_normal(rng: Generator, rows: int) -> Problem:
    return Problem(LogNormal(**_prior(rng)), (rng.lognormal(0.7, 1.2, rows),))


def _chain(posterior: NormalUnknownVariance) -> dict[str, Any]:
    return {"s2": posterior.variance_distribution(), "mu": posterior.mean_given}


def mean_marginal(posterior: Any) -> dict[str, Any]:
    """The marginal of "mu", which the claim states only given the spread."""
    return {"mu": posterior.mean_distribution()}


def _wide(averages: GroupAverages, noise_sd: float) -> dict[str, Any]:
    return dict(zip(("mean", "sd"), wide_normal(averages, noise_sd), strict=True))


def _mean_and_variance(kind: type[NormalUnknownVariance], of: str) -> TableUse:
    return TableUse(
        meaning=f"mu and s2 are the mean and the variance of {of}.",
        reference=kind.reference,
        words="the reference prior, 1/σ²",
        marginals=lambda it, _: mean_marginal(it) | {"s2": it.variance_distribution()},
        chain=_chain,
    )


PAIRS = (
    Pair(
        name="normal-known-variance",
        title="Normal with known variance",
        group=_GROUP,
        prior=NormalKnownVariance,
        formulas=formulas(
            model=r"\mu \sim \mathcal{N}(m, s^2) \qquad "
            r"y_i \mid \mu \sim \mathcal{N}(\mu, \sigma^2)",
            posterior=r"\mu \mid y \sim \mathcal{N}(m_n, s_n^2) \qquad "
            r"\frac{1}{s_n^2} = \frac{1}{s^2} + \frac{n}{\sigma^2} \qquad "
            r"m_n = s_n^2 \left(\frac{m}{s^2} + \frac{n \bar{y}}{\sigma^2}\right)",
            predictive=r"y_* \mid y \sim \mathcal{N}(m_n, s_n^2 + \sigma^2)",
            evidence=r"p(y) = \frac{s_n}{s} (2 \pi \sigma^2)^{-n / 2} e^{-Q / 2} \qquad "
            r"Q = \frac{\sum_i (y_i - \bar{y})^2}{\sigma^2} "
            r"+ \frac{(\bar{y} - m)^2}{s^2 + \sigma^2 / n}",
        ),
        problem=_known_variance,
        case=Twin("normal_known_variance", "mu"),
        table=TableUse(
            variable="mu", meaning="mu is the mean.", known={"noise_sd": 0}, default=_wide
        ),
    ),
    Pair(
        name="normal",
        title="Normal with unknown mean and variance",
        group=_GROUP,
        prior=NormalUnknownVariance,
        formulas=formulas(
            model=_PRIOR + r"y_i \mid \mu, \sigma^2 \sim \mathcal{N}(\mu, \sigma^2)",
            posterior=_posterior("y"),
            predictive="y_*" + _STUDENT,
            evidence=_EVIDENCE,
        ),
        problem=_unknown_variance,
        case=Twin("normal_unknown_variance", _chain, marginals=mean_marginal),
        table=_mean_and_variance(NormalUnknownVariance, "y"),
    ),
    Pair(
        name="log-normal",
        title="Log-normal",
        group=_GROUP,
        prior=LogNormal,
        formulas=formulas(
            model=_PRIOR + r"z_i \mid \mu, \sigma^2 \sim \mathcal{N}(\mu, \sigma^2) \qquad "
            r"z_i = \log y_i",
            posterior=_posterior("z"),
            predictive=r"\log y_*" + _STUDENT,
            evidence=_EVIDENCE + r" \prod_i \frac{1}{y_i}",
        ),
        problem=_log_normal,
        case=Twin("log_normal", _chain, marginals=mean_marginal),
        table=_mean_and_variance(LogNormal, "log y"),
    ),
)
