"""Linear regression with a normal-inverse-gamma prior: the whole posterior, as p(s2) p(w | s2)."""

import numpy as np
import pymc as pm
from scipy import stats

from conjugacy.distributions import MultivariateNormal


def centre(X, y, m0, L0):
    precision = L0 + X.T @ X
    return np.linalg.solve(precision, L0 @ m0 + X.T @ y), precision


def s2_posterior(X, y, m0, L0, a, b):
    mean, _ = centre(X, y, m0, L0)
    residual, moved = y - X @ mean, mean - m0
    return stats.invgamma(a + len(y) / 2, scale=b + (residual @ residual + moved @ L0 @ moved) / 2)


def w_given(s2, X, y, m0, L0):
    mean, precision = centre(X, y, m0, L0)
    return MultivariateNormal(mean, s2 * np.linalg.inv(precision))


def derivation():
    return {"s2": s2_posterior, "w": w_given}


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    X = np.c_[np.ones(n), rng.normal(0.3, 1, (n, 2))]
    y = rng.normal(signal * X @ [0.5, 1.5, -0.8], 0.8)
    with pm.Model() as model:
        s2 = pm.InverseGamma("s2", pm.Data("a", 2.7), pm.Data("b", 1.6))
        L0 = pm.Data("L0", [[0.5, 0.1, -0.2], [0.1, 1.2, 0.3], [-0.2, 0.3, 0.8]])
        w = pm.MvNormal("w", pm.Data("m0", [0.2, -0.4, 0.5]), tau=L0 / s2)
        pm.Normal("y", pm.Data("X", X) @ w, s2**0.5, observed=y)
    return model, derivation()


model, claim = problem()
