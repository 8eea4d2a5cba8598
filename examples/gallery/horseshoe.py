"""Horseshoe regression, with each half-Cauchy as two inverse gammas (Makalic and Schmidt 2016)."""

import numpy as np
import pymc as pm
from scipy import stats

import conjugacy
from conjugacy.distributions import MultivariateNormal


def beta_given(lam2, tau2, s2, X, y):
    A = np.diag(1 / (tau2 * lam2)) + X.T @ X  # from beta, y
    return MultivariateNormal(np.linalg.solve(A, X.T @ y), s2 * np.linalg.inv(A))


def s2_given(beta, lam2, tau2, X, y, a, b):
    residual = y - X @ beta
    shape = a + len(beta) / 2 + len(y) / 2  # from s2, beta, y
    scale = b + np.sum(beta**2 / lam2) / (2 * tau2) + residual @ residual / 2  # from s2, beta, y
    return stats.invgamma(shape, scale=scale)


def lam2_given(beta, nu, tau2, s2):
    scale = 1 / nu + beta**2 / (2 * tau2 * s2)  # from lam2, beta
    return stats.invgamma(1, scale=scale)


def tau2_given(beta, lam2, xi, s2):
    shape = 1 / 2 + len(beta) / 2  # from tau2, beta
    scale = 1 / xi + np.sum(beta**2 / lam2) / (2 * s2)  # from tau2, beta
    return stats.invgamma(shape, scale=scale)


def nu_given(lam2):
    scale = 1 + 1 / lam2  # from nu, lam2
    return stats.invgamma(1, scale=scale)


def xi_given(tau2, tau0):
    scale = 1 / tau0**2 + 1 / tau2  # from xi, tau2
    return stats.invgamma(1, scale=scale)


def derivation():
    scales = {"lam2": lam2_given, "tau2": tau2_given, "nu": nu_given, "xi": xi_given}
    return conjugacy.Gibbs({"beta": beta_given, "s2": s2_given} | scales)


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(0.3, 1, (n, 5))
    y = rng.normal(signal * X @ [1.5, 0, -0.8, 0, 0], 0.8)
    with pm.Model() as model:
        xi = pm.InverseGamma("xi", 0.5, 1 / pm.Data("tau0", 0.6) ** 2)
        tau2 = pm.InverseGamma("tau2", 0.5, 1 / xi)
        nu = pm.InverseGamma("nu", 0.5, 1, shape=5)
        lam2 = pm.InverseGamma("lam2", 0.5, 1 / nu)
        s2 = pm.InverseGamma("s2", pm.Data("a", 2.7), pm.Data("b", 1.6))
        beta = pm.Normal("beta", 0, (lam2 * tau2 * s2) ** 0.5)
        pm.Normal("y", pm.Data("X", X) @ beta, s2**0.5, observed=y)
    return model, derivation()


model, claim = problem()
