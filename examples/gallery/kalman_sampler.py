"""A random walk's path, drawn by a Kalman filter and a backward pass (Carter and Kohn 1994).

This code only draws, and states no density, so it is a `Step`.
"""

import numpy as np
import pymc as pm
from scipy import stats

import conjugacy


def draw_level(rng, q, y, r, m0, v0):
    mean, variance = np.empty(len(y)), np.empty(len(y))
    m, v = m0, v0
    for t in range(len(y)):
        gain = v / (v + r)
        mean[t], variance[t] = m + gain * (y[t] - m), (1 - gain) * v
        m, v = mean[t], variance[t] + q
    noise = rng.standard_normal(len(y))
    level = mean + np.sqrt(variance) * noise
    for t in reversed(range(len(y) - 1)):
        gain = variance[t] / (variance[t] + q)
        level[t] = mean[t] + gain * (level[t + 1] - mean[t]) + np.sqrt(gain * q) * noise[t]
    return level


def q_given(level, c, d):
    shape = c + (len(level) - 1) / 2  # from q, level
    scale = d + np.sum(np.diff(level) ** 2) / 2  # from q, level
    return stats.invgamma(shape, scale=scale)


def derivation():
    return conjugacy.Gibbs({"level": conjugacy.Step(draw_level), "q": q_given})


def problem(n=20, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.normal(2 + np.cumsum(rng.normal(0, 0.5 * signal, n)), 0.8)
    with pm.Model() as model:
        q = pm.InverseGamma("q", pm.Data("c", 3.2), pm.Data("d", 0.9))
        start = pm.Normal.dist(pm.Data("m0", 1.3), pm.Data("v0", 7.0) ** 0.5)
        level = pm.GaussianRandomWalk("level", sigma=q**0.5, init_dist=start, shape=n)
        pm.Normal("y", level, pm.Data("r", 0.7) ** 0.5, observed=y)
    return model, derivation()


model, claim = problem()
