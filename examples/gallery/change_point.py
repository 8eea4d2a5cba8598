"""Counts whose rate changes once, after time k (Carlin, Gelfand and Smith 1992)."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import stats

import conjugacy
from conjugacy.distributions import Categorical


def k_given(early, late, y):
    length = np.arange(len(y)) + 1
    return Categorical(logits=np.cumsum(y) * np.log(early / late) - length * (early - late))


def early_given(k, y, a, b):
    before = y[: k + 1]
    shape = a + before.sum()  # from early, y
    rate = b + len(before)  # from early, y
    return stats.gamma(shape, scale=1 / rate)


def late_given(k, y, c, d):
    after = y[k + 1 :]
    shape = c + after.sum()  # from late, y
    rate = d + len(after)  # from late, y
    return stats.gamma(shape, scale=1 / rate)


def derivation():
    return conjugacy.Gibbs({"k": k_given, "early": early_given, "late": late_given})


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    time = np.arange(n)
    y = rng.poisson(np.where(time < 0.4 * n, 1.5 + 3 * signal, 1.5))
    with pm.Model() as model:
        k = pm.DiscreteUniform("k", 0, n - 1)
        early = pm.Gamma("early", pm.Data("a", 2.5), pm.Data("b", 0.6))
        late = pm.Gamma("late", pm.Data("c", 1.7), pm.Data("d", 0.9))
        pm.Poisson("y", pt.where(k >= time, early, late), observed=y)
    return model, derivation()


model, claim = problem()
