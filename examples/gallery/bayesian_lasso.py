"""The Bayesian lasso (Park and Casella 2008). Here w is 1/τ², whose conditional they derive."""

import numpy as np
import pymc as pm
from scipy import stats

import conjugacy
from conjugacy.distributions import InverseGaussian, MultivariateNormal


def beta_given(w, s2, X, y):
    A = np.diag(w) + X.T @ X  # from beta, y
    return MultivariateNormal(np.linalg.solve(A, X.T @ y), s2 * np.linalg.inv(A))


def s2_given(beta, w, X, y, a, b):
    shape = a + len(beta) / 2 + len(y) / 2  # from s2, beta, y
    scale = b + w @ beta**2 / 2 + np.sum((y - X @ beta) ** 2) / 2  # from s2, beta, y
    return stats.invgamma(shape, scale=scale)


def w_given(beta, s2, lam2):
    return InverseGaussian(np.sqrt(lam2 * s2) / np.abs(beta), lam2)


def lam2_given(w, r, delta):
    shape = r + len(w)  # from lam2, w
    rate = delta + np.sum(1 / w) / 2  # from lam2, w
    return stats.gamma(shape, scale=1 / rate)


def derivation():
    return conjugacy.Gibbs({"beta": beta_given, "s2": s2_given, "w": w_given, "lam2": lam2_given})


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(0.3, 1, (n, 5))
    y = rng.normal(signal * X @ [1.5, 0, -0.8, 0, 0.4], 0.8)
    with pm.Model() as model:
        lam2 = pm.Gamma("lam2", pm.Data("r", 2.3), pm.Data("delta", 1.4))
        s2 = pm.InverseGamma("s2", pm.Data("a", 2.7), pm.Data("b", 1.6))
        w = pm.InverseGamma("w", 1, lam2 / 2, shape=5)  # so τ² is exponential with rate λ²/2
        beta = pm.Normal("beta", 0, (s2 / w) ** 0.5)
        pm.Normal("y", pm.Data("X", X) @ beta, s2**0.5, observed=y)
    return model, derivation()


model, claim = problem()
