"""A partly observed matrix as a product of two thin ones, updated row by row.

This is the sampler of Salakhutdinov and Mnih (2008), with fixed priors on the factors.
"""

import numpy as np
import pymc as pm
from scipy import stats

import conjugacy
from conjugacy.distributions import MultivariateNormal


def one_row(partners, ratings, tau, mean, variance):
    precision = np.diag(1 / variance) + tau * partners.T @ partners
    shift = mean / variance + tau * ratings @ partners
    return MultivariateNormal(np.linalg.solve(precision, shift), np.linalg.inv(precision))


def U_given(V, tau, y, user, item, mu, vu):
    rated = [user == i for i in range(user.max() + 1)]
    return [one_row(V[item[cells]], y[cells], tau, mu, vu) for cells in rated]


def V_given(U, tau, y, user, item, mv, vv):
    rated = [item == j for j in range(item.max() + 1)]
    return [one_row(U[user[cells]], y[cells], tau, mv, vv) for cells in rated]


def tau_given(U, V, y, user, item, a, b):
    fitted = np.sum(U[user] * V[item], axis=1)
    shape = a + len(y) / 2  # from tau, y
    rate = b + np.sum((y - fitted) ** 2) / 2  # from tau, y
    return stats.gamma(shape, scale=1 / rate)


def derivation():
    return conjugacy.Gibbs({"U": U_given, "V": V_given, "tau": tau_given})


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    users, items = 6, 4
    user, item = np.arange(n) % users, rng.permutation(n) % items
    truth = rng.normal(0.5, 1, (users, 2)) @ rng.normal(0.5, 1, (2, items))
    y = rng.normal(signal * truth[user, item], 0.6)
    with pm.Model() as model:
        mu, vu = pm.Data("mu", [0.6, -0.3]), pm.Data("vu", [1.5, 0.7])
        mv, vv = pm.Data("mv", [0.9, 0.2]), pm.Data("vv", [0.8, 1.9])
        U = pm.Normal("U", mu, vu**0.5, shape=(users, 2))
        V = pm.Normal("V", mv, vv**0.5, shape=(items, 2))
        tau = pm.Gamma("tau", pm.Data("a", 2.6), pm.Data("b", 1.7))
        fitted = (U[pm.Data("user", user)] * V[pm.Data("item", item)]).sum(axis=1)
        pm.Normal("y", fitted, tau=tau, observed=y)
    return model, derivation()


model, claim = problem()
