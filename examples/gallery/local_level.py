"""A random walk seen through noise, with the whole path as one normal block."""

import numpy as np
import pymc as pm
from scipy import stats

import conjugacy
from conjugacy.distributions import MultivariateNormal


def level_given(q, r, y, m0, v0):
    identity = np.eye(len(y))
    first, steps = identity[0], np.diff(identity, axis=0)
    walk = np.diag(first) / v0 + steps.T @ steps / q
    precision = walk + identity / r  # from level, y
    shift = first * m0 / v0 + y / r  # from level, y
    return MultivariateNormal(np.linalg.solve(precision, shift), np.linalg.inv(precision))


def q_given(level, c, d):
    shape = c + (len(level) - 1) / 2  # from q, level
    scale = d + np.sum((level[1:] - level[:-1]) ** 2) / 2  # from q, level
    return stats.invgamma(shape, scale=scale)


def r_given(level, y, a, b):
    shape = a + len(y) / 2  # from r, y
    scale = b + np.sum((y - level) ** 2) / 2  # from r, y
    return stats.invgamma(shape, scale=scale)


def derivation():
    return conjugacy.Gibbs({"level": level_given, "q": q_given, "r": r_given})


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.normal(2 + np.cumsum(rng.normal(0, 0.5 * signal, n)), 0.8)
    with pm.Model() as model:
        q = pm.InverseGamma("q", pm.Data("c", 3.2), pm.Data("d", 0.9))
        r = pm.InverseGamma("r", pm.Data("a", 2.7), pm.Data("b", 1.6))
        start = pm.Normal.dist(pm.Data("m0", 1.3), pm.Data("v0", 7.0) ** 0.5)
        level = pm.GaussianRandomWalk("level", sigma=q**0.5, init_dist=start, shape=n)
        pm.Normal("y", level, r**0.5, observed=y)
    return model, derivation()


model, claim = problem()
