"""The pairs for multivariate normal data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from conjugacy.analytic import (
    MultivariateKnownCovariance,
    MultivariateKnownMean,
    MultivariateUnknownCovariance,
)
from conjugacy.arrays import Array
from conjugacy.catalog.normal import mean_marginal
from conjugacy.catalog.pair import Pair, Problem, formulas
from conjugacy.catalog.table_use import WEAK, GroupAverages, Marginals, TableUse, least, wide_normal
from conjugacy.catalog.twin import Twin

_GROUP = "Multivariate normal"
_PRIOR = r"\Lambda \sim \mathrm{Wishart}(\nu, V) \qquad "
_POSTERIOR = r"\Lambda \mid y \sim \mathrm{Wishart}(\nu_n, V_n) \qquad \nu_n = \nu + n \qquad "
_EVIDENCE = (
    r"p(y) = \frac{\Gamma_k(\nu_n / 2)}{\pi^{n k / 2} \Gamma_k(\nu / 2)} "
    r"\frac{|V_n|^{\nu_n / 2}}{|V|^{\nu / 2}}"
)
_SIZE = 3


def _dense(rng: Generator) -> Array:
    """A covariance with unequal variances and no zero in it."""
    root = np.tril(rng.uniform(0.3, 0.7, (_SIZE, _SIZE)), -1) + np.diag([1.6, 0.7, 1.2])
    root *= rng.choice([-1, 1], (_SIZE, 1))
    return root @ root.T


def _mean(rng: Generator) -> Array:
    return rng.uniform(-0.5, 0.5, _SIZE) + np.array([2.0, -1.5, 3.5])


def _wishart(rng: Generator) -> dict[str, Any]:
    return {"df": rng.uniform(12.2, 12.8), "scale": _dense(rng) / 20}


def _known_covariance(rng: Generator, rows: int) -> Problem:
    prior = MultivariateKnownCovariance(
        mean=_mean(rng), cov=0.6 * _dense(rng)[::-1, ::-1], noise_cov=_dense(rng)
    )
    return Problem(prior, (rng.multivariate_normal(_mean(rng) + 1, prior.noise_cov, rows),))


def _known_mean(rng: Generator, rows: int) -> Problem:
    prior = MultivariateKnownMean(**_wishart(rng), known_mean=_mean(rng))
    return Problem(prior, (rng.multivariate_normal(prior.known_mean, _dense(rng), rows),))


def _unknown_covariance(rng: Generator, rows: int) -> Problem:
    count = rng.uniform(1.4, 2.8)
    prior = MultivariateUnknownCovariance(**_wishart(rng), mean=_mean(rng), count=count)
    return Problem(prior, (rng.multivariate_normal(_mean(rng) + 1, _dense(rng), rows),))


def _chain(posterior: MultivariateUnknownCovariance) -> dict[str, Any]:
    return {"precision": posterior.precision_distribution(), "mu": posterior.mean_given}


def _wide(averages: GroupAverages, noise_cov: Array) -> dict[str, Any]:
    mean, sd = wide_normal(averages, np.sqrt(np.abs(np.diag(noise_cov))))
    return {"mean": mean, "cov": np.diag(sd**2)}


def _weak_wishart(variances: Array) -> dict[str, Any]:
    """The fewest whole degrees of freedom, and a hundredth of one row's scatter."""
    return {"df": float(variances.shape[1]), "scale": np.diag(1 / (WEAK * least(variances)))}


def _weak_about(averages: GroupAverages, known_mean: Array) -> dict[str, Any]:
    return _weak_wishart(averages.of(lambda y: (y - known_mean) ** 2))


def _weak(averages: GroupAverages) -> dict[str, Any]:
    """The prior mean is worth so few rows that its distance from a group adds little scatter."""
    variances = averages.variances()
    noise_sd = np.sqrt(least(variances))
    mean, sd = wide_normal(averages, noise_sd)
    return _weak_wishart(variances) | {"mean": mean, "count": np.min(noise_sd / sd) ** 2}


def _means(joint: Any, names: Sequence[str]) -> Marginals:
    """The components of a multivariate normal or t."""
    each = joint.marginals()
    parts = zip(names, *np.broadcast_arrays(*each.args), strict=True)
    return {f"mu[{name}]": each.dist(*arguments) for name, *arguments in parts}


def _variances(posterior: Any, names: Sequence[str]) -> Marginals:
    """Σⱼⱼ ~ InvGamma((ν − k + 1)/2, Ψⱼⱼ/2), where Ψ = V⁻¹."""
    from scipy import stats

    joint = posterior.covariance_distribution()
    shape = (joint.df - len(names) + 1) / 2
    scales = zip(names, np.diag(joint.scale) / 2, strict=True)
    return {f"s2[{name}]": stats.invgamma(shape, scale=scale) for name, scale in scales}


PAIRS = (
    Pair(
        name="mvnormal-known-covariance",
        title="Multivariate normal with known covariance",
        group=_GROUP,
        prior=MultivariateKnownCovariance,
        formulas=formulas(
            model=r"\mu \sim \mathcal{N}(m, C) \qquad y_i \mid \mu \sim \mathcal{N}(\mu, \Sigma)",
            posterior=r"\mu \mid y \sim \mathcal{N}(m_n, C_n) \qquad "
            r"C_n^{-1} = C^{-1} + n \Sigma^{-1} \qquad "
            r"m_n = C_n (C^{-1} m + n \Sigma^{-1} \bar{y})",
            predictive=r"y_* \mid y \sim \mathcal{N}(m_n, C_n + \Sigma)",
            evidence=r"p(y) = \frac{\mathcal{N}(m_n \mid m, C)}{|2 \pi C_n|^{-1 / 2}} "
            r"\prod_i \mathcal{N}(y_i \mid m_n, \Sigma)",
        ),
        problem=_known_covariance,
        case=Twin("multivariate_known_covariance", "mu"),
        table=TableUse(
            variable="mu",
            meaning="Each mu is the mean of one response.",
            response="vector",
            known={"noise_cov": 2},
            default=_wide,
            marginals=lambda it, names: _means(it.distribution(), names),
        ),
    ),
    Pair(
        name="mvnormal-known-mean",
        title="Multivariate normal with known mean",
        group=_GROUP,
        prior=MultivariateKnownMean,
        formulas=formulas(
            model=_PRIOR + r"y_i \mid \Lambda \sim \mathcal{N}(\mu, \Lambda^{-1})",
            posterior=_POSTERIOR + r"V_n^{-1} = V^{-1} + \sum_i (y_i - \mu)(y_i - \mu)^\top",
            predictive=r"y_* \mid y \sim t_d(\mu, V_n^{-1} / d) \qquad d = \nu_n - k + 1",
            evidence=_EVIDENCE,
        ),
        problem=_known_mean,
        case=Twin("multivariate_known_mean", "precision"),
        table=TableUse(
            variable="precision",
            meaning="Each s2 is the variance of one response.",
            response="vector",
            known={"known_mean": 1},
            default=_weak_about,
            marginals=_variances,
        ),
    ),
    Pair(
        name="mvnormal",
        title="Multivariate normal with unknown mean and covariance",
        group=_GROUP,
        prior=MultivariateUnknownCovariance,
        formulas=formulas(
            model=_PRIOR + r"\mu \mid \Lambda \sim \mathcal{N}(m, \Lambda^{-1} / \kappa) \qquad "
            r"y_i \mid \mu, \Lambda \sim \mathcal{N}(\mu, \Lambda^{-1})",
            posterior=_POSTERIOR
            + r"\mu \mid \Lambda, y \sim \mathcal{N}(m_n, \Lambda^{-1} / \kappa_n) \qquad "
            r"\kappa_n = \kappa + n \qquad m_n = (\kappa m + n \bar{y}) / \kappa_n \qquad "
            r"V_n^{-1} = V^{-1} + S + \frac{\kappa n}{\kappa_n} g g^\top \qquad "
            r"S = \sum_i (y_i - \bar{y})(y_i - \bar{y})^\top \qquad g = \bar{y} - m",
            predictive=r"y_* \mid y \sim t_d\left(m_n, \frac{\kappa_n + 1}{\kappa_n d} "
            r"V_n^{-1}\right) \qquad d = \nu_n - k + 1",
            evidence=_EVIDENCE + r" \left(\frac{\kappa}{\kappa_n}\right)^{k / 2}",
        ),
        problem=_unknown_covariance,
        case=Twin("multivariate_unknown_covariance", _chain, marginals=mean_marginal),
        table=TableUse(
            meaning="mu and s2 are the mean and the variance of each response.",
            response="vector",
            default=_weak,
            marginals=lambda it, names: (
                _means(it.mean_distribution(), names) | _variances(it, names)
            ),
            chain=_chain,
        ),
    ),
)
