"""A mixture of three normals, each with its own mean and precision, and a label for each point."""

import numpy as np
import pymc as pm
from scipy import stats

import conjugacy
from conjugacy.distributions import Categorical


def z_given(weights, mu, tau, y):
    fit = np.log(tau) / 2 - tau * (y[:, None] - mu) ** 2 / 2
    logits = np.log(weights) + fit  # from z, y
    return Categorical(logits=logits)


def weights_given(z, alpha):
    concentration = alpha + np.bincount(z, minlength=len(alpha))  # from weights, z
    return stats.dirichlet(concentration)


def mu_given(z, tau, y, m0, v0):
    member = np.eye(len(tau))[z]
    precision = 1 / v0 + tau * member.sum(axis=0)  # from mu, y
    shift = m0 / v0 + tau * (y @ member)  # from mu, y
    return stats.norm(shift / precision, 1 / np.sqrt(precision))


def tau_given(z, mu, y, a, b):
    member = np.eye(len(mu))[z]
    shape = a + member.sum(axis=0) / 2  # from tau, y
    rate = b + (y - mu[z]) ** 2 @ member / 2  # from tau, y
    return stats.gamma(shape, scale=1 / rate)


def derivation():
    return conjugacy.Gibbs(
        {"z": z_given, "weights": weights_given, "mu": mu_given, "tau": tau_given}
    )


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.normal(signal * rng.choice([-2.5, 0.5, 3.0], n), 0.7)
    with pm.Model() as model:
        weights = pm.Dirichlet("weights", pm.Data("alpha", [1.5, 2.2, 3.1]))
        mu = pm.Normal("mu", pm.Data("m0", [-1.5, 0.4, 2.0]), pm.Data("v0", 6.0) ** 0.5)
        tau = pm.Gamma("tau", pm.Data("a", 2.6), pm.Data("b", 1.7), shape=3)
        z = pm.Categorical("z", weights, shape=n)
        pm.Normal("y", mu[z], tau=tau[z], observed=y)
    return model, derivation()


model, claim = problem()
