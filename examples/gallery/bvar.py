"""A vector autoregression with independent normal and Wishart priors.

Y = X B + noise, where a row of X is a constant and the previous row of Y. beta holds B's rows
end to end, and Omega is the precision of the noise.
"""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import stats

import conjugacy
from conjugacy.distributions import MultivariateNormal


def beta_given(Omega, X, Y, m0, v0):
    precision = np.diag(1 / v0) + np.kron(X.T @ X, Omega)  # from beta, Y
    shift = m0 / v0 + np.ravel(X.T @ Y @ Omega)  # from beta, Y
    return MultivariateNormal(np.linalg.solve(precision, shift), np.linalg.inv(precision))


def Omega_given(beta, X, Y, nu, S):
    residual = Y - X @ beta.reshape(-1, len(S))
    df = nu + len(Y)  # from Omega, Y
    squares = S + residual.T @ residual  # from Omega, Y
    return stats.wishart(df, np.linalg.inv(squares))


def derivation():
    return conjugacy.Gibbs({"beta": beta_given, "Omega": Omega_given})


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    lag = np.tanh(signal) * np.array([[0.7, 0.2], [-0.3, 0.6]])
    series = rng.multivariate_normal([0.5, -0.2], [[1, 0.4], [0.4, 0.6]], n + 1)
    for t in range(n):
        series[t + 1] += series[t] @ lag
    with pm.Model() as model:
        # Each series is shrunk towards its own lag, and the other's lag is shrunk harder.
        m0 = pm.Data("m0", [0.1, -0.2, 0.9, 0, 0, 0.8])
        beta = pm.Normal("beta", m0, pm.Data("v0", [4, 3, 0.3, 0.1, 0.15, 0.4]) ** 0.5)
        S = pm.Data("S", [[3.0, 0.8], [0.8, 2.0]])
        Omega = pm.Wishart("Omega", nu=pm.Data("nu", 5), V=pt.linalg.inv(S))
        X = pm.Data("X", np.c_[np.ones(n), series[:-1]])
        pm.MvNormal("Y", X @ beta.reshape((3, 2)), tau=Omega, observed=series[1:])
    return model, derivation()


model, claim = problem()
