"""Probit regression through a latent normal whose sign is observed (Albert and Chib 1993)."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import stats

import conjugacy
from conjugacy.distributions import MultivariateNormal


def z_given(beta, X, y):
    mean = X @ beta
    lower, upper = np.where(y == 1, 0, -np.inf), np.where(y == 1, np.inf, 0)
    return stats.truncnorm(lower - mean, upper - mean, loc=mean)


def beta_given(z, X, m0, v0):
    precision = np.diag(1 / v0) + X.T @ X  # from beta, z
    shift = m0 / v0 + X.T @ z  # from beta, z
    return MultivariateNormal(np.linalg.solve(precision, shift), np.linalg.inv(precision))


def derivation():
    return conjugacy.Gibbs({"z": z_given, "beta": beta_given})


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    X = np.c_[np.ones(n), rng.normal(0.3, 1, (n, 2))]
    y = (rng.normal(signal * X @ [0.3, 1.0, -0.7]) > 0).astype(int)
    with pm.Model() as model:
        m0, v0 = pm.Data("m0", [0.2, -0.4, 0.5]), pm.Data("v0", [4.0, 2.5, 1.5])
        beta = pm.Normal("beta", m0, v0**0.5)
        z = pm.Normal("z", pm.Data("X", X) @ beta, 1, initval=2.0 * y - 1)
        pm.Bernoulli("y", pt.where(z > 0, 1.0, 0.0), observed=y)
    return model, derivation()


model, claim = problem()
