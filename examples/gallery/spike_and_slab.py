"""Variable selection with a narrow and a wide normal prior (George and McCulloch 1993)."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import stats

import conjugacy
from conjugacy.distributions import Categorical, MultivariateNormal


def gamma_given(beta, pi, spike, slab):
    fit = np.log(spike / slab) / 2 + beta**2 * (1 / spike - 1 / slab) / 2
    log_odds = np.log(pi / (1 - pi)) + fit  # from gamma, beta
    return Categorical(logits=np.outer(log_odds, [0, 1]))


def beta_given(gamma, s2, X, y, spike, slab):
    precision = np.diag(1 / np.where(gamma, slab, spike)) + X.T @ X / s2  # from beta, y
    return MultivariateNormal(np.linalg.solve(precision, X.T @ y / s2), np.linalg.inv(precision))


def pi_given(gamma, c, d):
    included = c + gamma.sum()  # from pi, gamma
    excluded = d + np.sum(1 - gamma)  # from pi, gamma
    return stats.beta(included, excluded)


def s2_given(beta, X, y, a, b):
    shape = a + len(y) / 2  # from s2, y
    scale = b + np.sum((y - X @ beta) ** 2) / 2  # from s2, y
    return stats.invgamma(shape, scale=scale)


def derivation():
    return conjugacy.Gibbs(
        {"gamma": gamma_given, "beta": beta_given, "pi": pi_given, "s2": s2_given}
    )


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(0.3, 1, (n, 5))
    y = rng.normal(signal * X @ [1.5, 0, -0.8, 0, 0], 0.8)
    with pm.Model() as model:
        pi = pm.Beta("pi", pm.Data("c", 1.4), pm.Data("d", 3.3))
        gamma = pm.Bernoulli("gamma", pi, shape=5)
        variance = pt.where(gamma, pm.Data("slab", 6.0), pm.Data("spike", 0.01))
        beta = pm.Normal("beta", 0, variance**0.5)
        s2 = pm.InverseGamma("s2", pm.Data("a", 2.7), pm.Data("b", 1.6))
        pm.Normal("y", pm.Data("X", X) @ beta, s2**0.5, observed=y)
    return model, derivation()


model, claim = problem()
