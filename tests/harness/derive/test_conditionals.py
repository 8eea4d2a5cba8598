"""Each family is found, with the parameters that the textbook gives, and near misses are not."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from conjugacy.harness.claims import recognise
from conjugacy.harness.density import density_of
from conjugacy.harness.derive import conditional_of

RNG = np.random.default_rng(0)
Y = RNG.gamma(3.0, 0.7, 7)
K = np.array([3, 0, 5, 2, 4, 1, 2])
N, SUM, COUNT = len(Y), Y.sum(), K.sum()
X = RNG.normal(size=(7, 3)) + 0.5
ROWS = RNG.normal(size=(6, 2)) @ [[1, 0.4], [0, 0.7]]
S = np.array([[2.0, 0.3], [0.3, 0.5]])


def derived(build, at=None):
    with pm.Model(model=None) as model:
        build()
    return conditional_of(density_of(model), "v", at)


def beta():
    return pm.Beta("v", 2.5, 1.5)


def gamma():
    return pm.Gamma("v", 2.5, 1.5)


def inverse_gamma():
    return pm.InverseGamma("v", 2.5, 1.5)


def normal():
    return pm.Normal("v", 0.3, 2.0)


def gaussian(precision, shift):
    if np.ndim(precision):
        cov = np.linalg.inv(precision)
        return "MultivariateNormal", {"mean": cov @ shift, "cov": cov}
    return "Normal", {"mean": shift / precision, "sd": precision**-0.5}


def gamma_plus(shape, rate):
    return "Gamma", {"shape": 2.5 + shape, "rate": 1.5 + rate}


def inverse_gamma_plus(shape, scale):
    return "InverseGamma", {"shape": 2.5 + shape, "scale": 1.5 + scale}


def beta_plus(a, b):
    return "Beta", {"a": 2.5 + a, "b": 1.5 + b}


SQUARES, LOG_SQUARES = ((Y - 1) ** 2).sum(), ((np.log(Y) - 1) ** 2).sum()

# Every relationship in NIMBLE's table of conjugacies that PyMC can state.
NIMBLE = {
    "beta, Bernoulli": (lambda: pm.Bernoulli("y", beta(), observed=K > 2), *beta_plus(3, 4)),
    "beta, binomial": (
        lambda: pm.Binomial("y", 6, beta(), observed=K),
        *beta_plus(COUNT, 6 * N - COUNT),
    ),
    "beta, negative binomial": (
        lambda: pm.NegativeBinomial("y", n=4, p=beta(), observed=K),
        *beta_plus(4 * N, COUNT),
    ),
    "beta, stick breaking": (
        lambda: pm.Categorical(
            "y", pt.stack([(v := beta()), (1 - v) * 0.3, (1 - v) * 0.7]), observed=K % 3
        ),
        *beta_plus(2, 5),
    ),
    "Dirichlet, multinomial": (
        lambda: pm.Multinomial("y", 8, pm.Dirichlet("v", [1, 2.5, 0.2]), observed=[3, 5, 0]),
        "Dirichlet",
        {"concentration": [4, 7.5, 0.2]},
    ),
    "Dirichlet, categorical": (
        lambda: pm.Categorical("y", pm.Dirichlet("v", [1, 2.5, 0.2]), observed=K % 3),
        "Dirichlet",
        {"concentration": [3, 4.5, 3.2]},
    ),
    "gamma, Poisson": (lambda: pm.Poisson("y", gamma() * Y, observed=K), *gamma_plus(COUNT, SUM)),
    "gamma, normal": (
        lambda: pm.Normal("y", 1, tau=3 * gamma(), observed=Y),
        *gamma_plus(N / 2, 1.5 * SQUARES),
    ),
    "gamma, log-normal": (
        lambda: pm.LogNormal("y", 1, tau=gamma(), observed=Y),
        *gamma_plus(N / 2, LOG_SQUARES / 2),
    ),
    "gamma, gamma": (lambda: pm.Gamma("y", 3, gamma(), observed=Y), *gamma_plus(3 * N, SUM)),
    "gamma, inverse gamma": (
        lambda: pm.InverseGamma("y", 3, gamma(), observed=Y),
        *gamma_plus(3 * N, (1 / Y).sum()),
    ),
    "gamma, exponential": (lambda: pm.Exponential("y", gamma(), observed=Y), *gamma_plus(N, SUM)),
    "gamma, Laplace": (
        lambda: pm.Laplace("y", 1, 1 / gamma(), observed=Y),
        *gamma_plus(N, abs(Y - 1).sum()),
    ),
    "gamma, Weibull": (
        lambda: pm.Weibull("y", 1.5, gamma() ** (-1 / 1.5), observed=Y),
        *gamma_plus(N, (Y**1.5).sum()),
    ),
    "gamma, intrinsic CAR": (
        lambda: pm.Potential("y", pt.log(v := gamma()) * 3 - v * (np.diff(Y) ** 2).sum() / 2),
        *gamma_plus(3, (np.diff(Y) ** 2).sum() / 2),
    ),
    "inverse gamma, normal": (
        lambda: pm.Normal("y", 1, inverse_gamma() ** 0.5, observed=Y),
        *inverse_gamma_plus(N / 2, SQUARES / 2),
    ),
    "inverse gamma, log-normal": (
        lambda: pm.LogNormal("y", 1, inverse_gamma() ** 0.5, observed=Y),
        *inverse_gamma_plus(N / 2, LOG_SQUARES / 2),
    ),
    "inverse gamma, gamma": (
        lambda: pm.Gamma("y", 3, 1 / inverse_gamma(), observed=Y),
        *inverse_gamma_plus(3 * N, SUM),
    ),
    "inverse gamma, inverse gamma": (
        lambda: pm.InverseGamma("y", 3, 1 / inverse_gamma(), observed=Y),
        *inverse_gamma_plus(3 * N, (1 / Y).sum()),
    ),
    "inverse gamma, exponential": (
        lambda: pm.Exponential("y", scale=inverse_gamma(), observed=Y),
        *inverse_gamma_plus(N, SUM),
    ),
    "inverse gamma, Laplace": (
        lambda: pm.Laplace("y", 1, inverse_gamma(), observed=Y),
        *inverse_gamma_plus(N, abs(Y - 1).sum()),
    ),
    "normal, normal": (
        lambda: pm.Normal("y", 1 + 2 * normal(), 0.5, observed=Y),
        *gaussian(0.25 + 16 * N, 0.075 + 8 * (SUM - N)),
    ),
    "normal, log-normal": (
        lambda: pm.LogNormal("y", normal(), 0.5, observed=Y),
        *gaussian(0.25 + 4 * N, 0.075 + 4 * np.log(Y).sum()),
    ),
    "flat, normal": (lambda: pm.Normal("y", pm.Flat("v"), 1, observed=Y), *gaussian(N, SUM)),
    "flat, log-normal": (
        lambda: pm.LogNormal("y", pm.Flat("v"), 1, observed=Y),
        *gaussian(N, np.log(Y).sum()),
    ),
    "half-flat, Poisson": (
        lambda: pm.Poisson("y", pm.HalfFlat("v"), observed=K),
        "Gamma",
        {"shape": COUNT + 1, "rate": N},
    ),
    "half-flat variance, normal": (
        lambda: pm.Normal("y", 1, pm.HalfFlat("v") ** 0.5, observed=Y),
        "InverseGamma",
        {"shape": N / 2 - 1, "scale": SQUARES / 2},
    ),
    "half-flat sd, normal": (
        lambda: pm.Normal("y", 1, pm.HalfFlat("v"), observed=Y),
        "InverseGamma",
        {"shape": (N - 1) / 2, "scale": SQUARES / 2},
    ),
    "multivariate normal, multivariate normal": (
        lambda: pm.MvNormal("y", pm.MvNormal("v", [1, 0], S), tau=S, observed=ROWS),
        *gaussian(np.linalg.inv(S) + 6 * S, np.linalg.inv(S)[0] + S @ ROWS.sum(0)),
    ),
    "Wishart, multivariate normal": (
        lambda: pm.MvNormal("y", [0, 0], tau=pm.Wishart("v", 4, S), observed=ROWS),
        "Wishart",
        {"df": 10, "scale": np.linalg.inv(np.linalg.inv(S) + ROWS.T @ ROWS)},
    ),
}


def inverse_wishart():
    from conjugacy.models.regression.distributions import RootInverseWishart

    v = RootInverseWishart("v", 4.5, np.linalg.cholesky(S).T)
    pm.MvNormal("y", [0, 0], cov=v, observed=ROWS)


def replaced_prior():
    v = pm.HalfCauchy("v", 1.0)
    pm.Potential("undo", pt.log1p(v**2) - v)
    pm.Poisson("y", v, observed=K)


OTHERS = {
    "inverse Wishart": (
        inverse_wishart,
        "InverseWishart",
        {"df": 10.5, "scale": S + ROWS.T @ ROWS},
    ),
    "regression": (
        lambda: pm.Normal("y", X @ pm.Normal("v", 0, 2, shape=3), 1, observed=Y),
        *gaussian(X.T @ X + np.eye(3) / 4, X.T @ Y),
    ),
    "long random walk": (
        lambda: pm.Potential("y", -(pt.diff(pm.Normal("v", 1, 1, shape=60)) ** 2).sum() / 2),
        *gaussian(np.eye(60) + np.diff(np.eye(60)) @ np.diff(np.eye(60)).T, np.ones(60)),
    ),
    "groups": (
        lambda: pm.Poisson("y", pm.Gamma("v", 2.5, 1.5, shape=4)[K % 3], observed=K),
        *gamma_plus(np.array([3, 5, 9, 0]), np.array([2, 2, 3, 0])),
    ),
    "a summed Potential": (
        lambda: pm.Potential("y", -(pm.Gamma("v", 2.5, 1.5, shape=7) * Y).sum()),
        *gamma_plus(0 * Y, Y),
    ),
    "rows": (
        lambda: pm.MvNormal("y", pm.Normal("v", shape=(6, 2)), tau=S, observed=ROWS),
        "MultivariateNormal",
        {
            "mean": ROWS @ S @ np.linalg.inv(S + np.eye(2)),
            "cov": [np.linalg.inv(S + np.eye(2))] * 6,
        },
    ),
    "far from the start": (
        lambda: pm.Normal("y", pm.Normal("v", 0, 1e12), 1e-3, observed=1e7 + Y),
        *gaussian(1e6 * N, 1e6 * (1e7 + Y).sum()),
    ),
    "a vast scale": (
        lambda: pm.Exponential("y", pm.Gamma("v", 2.5, 1.5), observed=1e20 * Y),
        *gamma_plus(N, 1e20 * SUM),
    ),
    "truncated normal": (
        lambda: pm.Normal("y", pm.Uniform("v", -1, 2.5), 1, observed=Y),
        "TruncatedNormal",
        {"mean": SUM / N, "sd": N**-0.5, "lower": -1, "upper": 2.5},
    ),
    "probit's latent values": (
        lambda: pm.Potential("y", pt.switch(pm.Normal("v", Y) > 0, 0, -np.inf)),
        "TruncatedNormal",
        {"mean": Y, "sd": np.ones(N), "lower": np.zeros(N), "upper": np.full(N, np.inf)},
    ),
    "generalised inverse Gaussian": (
        lambda: pm.Normal("y", 1, gamma() ** 0.5, observed=Y),
        "GeneralisedInverseGaussian",
        {"p": 2.5 - N / 2, "a": 3, "b": SQUARES},
    ),
    "half-normal sd": (
        lambda: pm.Normal("y", 1, pm.HalfNormal("v", 2), observed=Y),
        "GeneralisedInverseGaussian",
        {"p": (1 - N) / 2, "a": 0.25, "b": SQUARES},
    ),
    "log-normal": (
        lambda: pm.Normal("y", pt.log(pm.LogNormal("v", 0.3, 2)), 1, observed=Y),
        "LogNormal",
        {"mu": (SUM + 0.075) / (N + 0.25), "sigma": (N + 0.25) ** -0.5},
    ),
    "von Mises": (
        lambda: pm.VonMises("y", pm.VonMises("v", 0, 1), 2, observed=[np.pi / 2]),
        "VonMises",
        {"mean": np.arctan2(2, 1), "kappa": 5**0.5},
    ),
    "Pareto": (
        lambda: pm.Uniform("y", 0, pm.Pareto("v", 2, 1, initval=40), observed=Y),
        "Pareto",
        {"shape": 2 + N, "minimum": Y.max()},
    ),
    "thinned Poisson": (
        lambda: pm.Binomial("y", pm.Poisson("v", 20), 0.25, observed=6),
        "Poisson",
        {"rate": 15, "minimum": 6},
    ),
    "labels": (
        lambda: pm.Normal("y", pm.Categorical("v", [0.2, 0.3, 0.5], shape=N), 1, observed=Y),
        "Categorical",
        {"probs": special.softmax(np.log([2, 3, 5]) - (Y[:, None] - [0, 1, 2]) ** 2 / 2, axis=1)},
    ),
    "tied switches": (
        lambda: pm.Normal("y", pm.Bernoulli("v", 0.5, shape=2).sum(), 1, observed=2.0),
        "Categorical",
        {"probs": special.softmax([-2, -0.5, -0.5, 0])},
    ),
    "factors that cancel": (replaced_prior, "Gamma", {"shape": COUNT + 1, "rate": N + 1}),
}
CONJUGATE = NIMBLE | OTHERS


@pytest.mark.parametrize("case", CONJUGATE)
def test_the_family_and_its_parameters_are_found(case):
    build, family, parameters = CONJUGATE[case]
    found = derived(build)
    assert found.family == family, found
    assert found.parameters.keys() == parameters.keys()
    for name, value in parameters.items():
        assert_allclose(found.parameters[name], value, rtol=1e-10, atol=1e-13)
    assert found.power == 1 + (" sd" in case)


@pytest.mark.parametrize("case", OTHERS)
def test_the_frozen_distribution_has_the_models_density(case):
    with pm.Model(model=None) as model:
        OTHERS[case][0]()
    density = density_of(model)
    dist = conditional_of(density, "v").distribution
    shape = density.shapes["v"]
    law = recognise(dist, shape, "v" in density.discrete, "v" in density.circular)
    x = law.draw(6, np.random.default_rng(1))
    assert np.ptp(density.logp({"v": x}) - law.logpdf(x)) < (1e-2 if "far" in case else 1e-9)


NEAR_MISSES = {
    "t with 1,000 degrees of freedom": lambda: pm.StudentT("y", 1000, mu=normal(), observed=Y),
    "t with 1e9 degrees of freedom": lambda: pm.StudentT("y", 1e9, mu=normal(), observed=Y),
    "logit link": lambda: pm.Bernoulli("y", logit_p=1e-3 * normal(), observed=K > 2),
    "logit link of a block": lambda: pm.Bernoulli(
        "y", logit_p=X @ pm.Normal("v", shape=3), observed=K > 2
    ),
    "truncated likelihood": lambda: pm.TruncatedNormal("y", normal(), 1, lower=-60, observed=Y),
    "truncated counts": lambda: pm.Truncated("y", pm.Poisson.dist(gamma()), upper=500, observed=K),
    "a gamma bounded far in the tail": lambda: pm.Potential(
        "y", pt.switch(gamma() < 1e6, 0, -np.inf)
    ),
    "a block bounded far in the tail": lambda: pm.Potential(
        "y", pt.switch(pm.MvNormal("v", [0, 0], S)[0] < 1e4, 0, -np.inf)
    ),
    "a faint ripple": lambda: pm.Potential("y", 1e-7 * pt.sin(normal())),
}


@pytest.mark.parametrize("case", NEAR_MISSES)
def test_a_near_miss_has_no_family_and_names_its_factor(case):
    found = derived(NEAR_MISSES[case])
    assert (found.family, found.distribution, found.blocked_by) == (None, None, ("y",)), found


def test_a_normal_bounded_far_in_the_tail_is_truncated():
    found = derived(lambda: pm.Normal("y", pm.Uniform("v", -1e6, 1e6), 1, observed=Y))
    assert (found.family, found.parameters["upper"]) == ("TruncatedNormal", 1e6)


def test_an_ordered_normal_is_no_normal():
    ordered = pm.distributions.transforms.ordered
    assert derived(lambda: pm.Normal("v", [0, 1], transform=ordered)).family is None


def test_a_flat_direction_is_said_to_diverge():
    found = derived(lambda: pm.Normal("y", pm.Flat("v", shape=2).sum(), 1, observed=Y))
    assert found.family is None
    assert "no finite integral" in found.why_not


def lasso():
    v = pm.InverseGamma("v", 1, 1)
    w = pm.Normal("w", 0, pt.sqrt(v * pm.Exponential("t2", 1, shape=3)))
    pm.Normal("y", X @ w, v**0.5, observed=Y)


def test_each_factor_has_its_own_term():
    w, t2 = np.array([0.5, -1, 2]), np.array([1, 2, 0.3])
    found = derived(lasso, {"w": w, "t2": t2})
    right = {
        "v": (1, 1),
        "w": (1.5, (w**2 / t2).sum() / 2),
        "y": (3.5, ((Y - X @ w) ** 2).sum() / 2),
    }
    assert (found.given, list(found.terms)) == (("t2", "w"), list(right))
    for factor, term in found.terms.items():
        assert_allclose([term["shape"], term["scale"]], right[factor], rtol=1e-12)


def test_another_density_is_read_in_the_same_family():
    found = derived(lasso)
    other = found.natural_of(stats.invgamma(4.5, scale=700).logpdf)
    assert_allclose([other["shape"], other["scale"]], [4.5, 700], rtol=1e-11)
    assert found.natural_of(stats.gamma(4.5).logpdf) is None
