"""Normal groups whose means share a normal prior, with both variances unknown.

Gelfand, Hills, Racine-Poon and Smith (1990).
"""

import numpy as np
import pymc as pm
from scipy import stats

import conjugacy


def theta_given(mu, tau2, s2, y, group):
    precision = 1 / tau2 + np.bincount(group) / s2  # from theta, y
    shift = mu / tau2 + np.bincount(group, y) / s2  # from theta, y
    return stats.norm(shift / precision, 1 / np.sqrt(precision))


def mu_given(theta, tau2, m0, v0):
    precision = 1 / v0 + len(theta) / tau2  # from mu, theta
    shift = m0 / v0 + theta.sum() / tau2  # from mu, theta
    return stats.norm(shift / precision, 1 / np.sqrt(precision))


def tau2_given(theta, mu, c, d):
    shape = c + len(theta) / 2  # from tau2, theta
    scale = d + np.sum((theta - mu) ** 2) / 2  # from tau2, theta
    return stats.invgamma(shape, scale=scale)


def s2_given(theta, y, group, a, b):
    shape = a + len(y) / 2  # from s2, y
    scale = b + np.sum((y - theta[group]) ** 2) / 2  # from s2, y
    return stats.invgamma(shape, scale=scale)


def derivation():
    return conjugacy.Gibbs(
        {"theta": theta_given, "mu": mu_given, "tau2": tau2_given, "s2": s2_given}
    )


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    group = np.r_[np.arange(5), rng.integers(5, size=n - 5)]
    y = rng.normal(rng.normal(2, 2 * signal, 5)[group], 0.8)
    with pm.Model() as model:
        mu = pm.Normal("mu", pm.Data("m0", 1.3), pm.Data("v0", 7.0) ** 0.5)
        tau2 = pm.InverseGamma("tau2", pm.Data("c", 3.2), pm.Data("d", 4.5))
        s2 = pm.InverseGamma("s2", pm.Data("a", 2.7), pm.Data("b", 1.6))
        theta = pm.Normal("theta", mu, tau2**0.5, shape=5)
        pm.Normal("y", theta[pm.Data("group", group)], s2**0.5, observed=y)
    return model, derivation()


model, claim = problem()
