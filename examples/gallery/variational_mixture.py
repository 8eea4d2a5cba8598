"""Mean-field updates for a mixture of two normals of known variance.

This is the example of Blei, Kucukelbir and McAuliffe (2017), with unknown weights.
"""

import numpy as np
import pymc as pm
from scipy import special, stats

import conjugacy
from conjugacy.distributions import Categorical


def update_z(q_weights, q_mu, y, s2):
    squares = (y[:, None] - q_mu.mean()) ** 2 + q_mu.var()
    logits = special.digamma(q_weights.alpha) - squares / (2 * s2)  # from z, y
    return Categorical(logits=logits)


def update_weights(q_z, alpha):
    concentration = alpha + q_z.probs.sum(axis=0)  # from weights, z
    return stats.dirichlet(concentration)


def update_mu(q_z, y, m0, v0, s2):
    precision = 1 / v0 + q_z.probs.sum(axis=0) / s2  # from mu, y
    shift = m0 / v0 + y @ q_z.probs / s2  # from mu, y
    return stats.norm(shift / precision, 1 / np.sqrt(precision))


def derivation(y, alpha, m0, v0, s2):
    q_weights, q_mu = stats.dirichlet(alpha), stats.norm(m0, 1)
    for _ in range(2000):
        before = q_mu.mean()
        q_z = update_z(q_weights, q_mu, y, s2)
        q_weights, q_mu = update_weights(q_z, alpha), update_mu(q_z, y, m0, v0, s2)
        if not np.abs(q_mu.mean() - before).max() > 1e-12:
            break
    return conjugacy.MeanField({"z": q_z, "weights": q_weights, "mu": q_mu})


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.normal(signal * rng.choice([-1.5, 2.0], n), 0.8)
    alpha, m0, v0, s2 = np.array([2.4, 1.3]), np.array([-1.5, 2.0]), 6.0, 0.7
    with pm.Model() as model:
        weights = pm.Dirichlet("weights", pm.Data("alpha", alpha))
        mu = pm.Normal("mu", pm.Data("m0", m0), pm.Data("v0", v0) ** 0.5)
        z = pm.Categorical("z", weights, shape=n)
        pm.Normal("y", mu[z], pm.Data("s2", s2) ** 0.5, observed=y)
    return model, derivation(y, alpha, m0, v0, s2)


model, claim = problem()
