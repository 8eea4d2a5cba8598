"""Mean-field updates for a normal's mean and precision (Bishop 2006, section 10.1.3).

The prior on mu holds tau too, which adds ½ to tau's shape.
"""

import numpy as np
import pymc as pm
from scipy import stats

import conjugacy


def update_mu(q_tau, y, m0, k0):
    weight = k0 + len(y)
    return stats.norm((k0 * m0 + y.sum()) / weight, 1 / np.sqrt(weight * q_tau.mean()))


def update_tau(q_mu, y, m0, k0, a, b):
    mean, variance = q_mu.mean(), q_mu.var()
    from_prior = k0 * ((mean - m0) ** 2 + variance)
    from_data = np.sum((y - mean) ** 2 + variance)
    shape = a + 1 / 2 + len(y) / 2  # from tau, mu, y
    rate = b + from_prior / 2 + from_data / 2  # from tau, mu, y
    return stats.gamma(shape, scale=1 / rate)


def derivation(y, m0, k0, a, b):
    q_tau = stats.gamma(a, scale=1 / b)
    for _ in range(20):
        q_mu = update_mu(q_tau, y, m0, k0)
        q_tau = update_tau(q_mu, y, m0, k0, a, b)
    return conjugacy.MeanField({"mu": q_mu, "tau": q_tau})


def problem(n=40, signal=1.0, seed=0):
    y = np.random.default_rng(seed).normal(1.3 + 2 * signal, 0.8, n)
    m0, k0, a, b = 1.3, 0.6, 2.6, 1.7
    with pm.Model() as model:
        tau = pm.Gamma("tau", pm.Data("a", a), pm.Data("b", b))
        mu = pm.Normal("mu", pm.Data("m0", m0), tau=pm.Data("k0", k0) * tau)
        pm.Normal("y", mu, tau=tau, observed=y)
    return model, derivation(y, m0, k0, a, b)


model, claim = problem()
