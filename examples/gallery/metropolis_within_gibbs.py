"""Gamma data: the rate is conjugate, and the shape takes a Metropolis step on the log scale."""

import numpy as np
import pymc as pm
from scipy import special, stats

import conjugacy


def rate_given(k, y, a, b):
    shape = a + len(y) * k  # from rate, y
    inverse_scale = b + y.sum()  # from rate, y
    return stats.gamma(shape, scale=1 / inverse_scale)


def propose(k):
    return stats.lognorm(0.3, scale=k)


def log_ratio(proposed, k, rate, y, c, d):
    prior = (c - 1) * np.log(proposed / k) - d * (proposed - k)
    constants = len(y) * (special.gammaln(proposed) - special.gammaln(k))
    likelihood = (proposed - k) * np.sum(np.log(rate * y)) - constants
    hastings = np.log(proposed / k)
    return prior + likelihood + hastings


def derivation():
    step = conjugacy.Metropolis(proposal=propose, log_ratio=log_ratio)
    return conjugacy.Gibbs({"rate": rate_given, "k": step})


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.gamma(1 + 2 * signal, 0.7, n)
    with pm.Model() as model:
        k = pm.Gamma("k", pm.Data("c", 3.4), pm.Data("d", 0.8))
        rate = pm.Gamma("rate", pm.Data("a", 2.6), pm.Data("b", 1.7))
        pm.Gamma("y", k, rate, observed=y)
    return model, derivation()


model, claim = problem()
