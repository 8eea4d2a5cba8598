"""A hidden Markov model with normal emissions, whose states are updated one at a time."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import stats

import conjugacy
from conjugacy.distributions import Categorical, DirichletRows


def z_given(i, z, P, mu, y, s2):
    arriving = np.log(P[z[i - 1]]) if i > 0 else 0
    leaving = np.log(P[:, z[i + 1]]) if i < len(z) - 1 else 0
    moves = arriving + leaving
    logits = moves - (y[i] - mu) ** 2 / (2 * s2)  # from transitions, y
    return Categorical(logits=logits)


def P_given(z, alpha):
    counts = np.zeros(alpha.shape)
    np.add.at(counts, (z[:-1], z[1:]), 1)
    concentration = alpha + counts  # from P, transitions
    return DirichletRows(concentration)


def mu_given(z, y, s2, m0, v0):
    member = np.eye(len(m0))[z]
    precision = 1 / v0 + member.sum(axis=0) / s2  # from mu, y
    shift = m0 / v0 + y @ member / s2  # from mu, y
    return stats.norm(shift / precision, 1 / np.sqrt(precision))


def derivation():
    return conjugacy.Gibbs({"z": conjugacy.Each(z_given), "P": P_given, "mu": mu_given})


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    states = np.cumsum(rng.random(n) < 0.25) % 3
    y = rng.normal(signal * np.array([-2.0, 0.5, 2.5])[states], 0.8)
    with pm.Model() as model:
        P = pm.Dirichlet("P", pm.Data("alpha", [[4, 1.5, 1.1], [1.2, 5, 2], [1.8, 1.3, 3]]))
        mu = pm.Normal("mu", pm.Data("m0", [-1.5, 0.4, 2.0]), pm.Data("v0", 6.0) ** 0.5)
        # The first state is uniform, and the Potential ties each later one to the one before.
        z = pm.Categorical("z", np.full(3, 1 / 3), shape=n)
        pm.Potential("transitions", pt.log(P[z[:-1], z[1:]]))
        pm.Normal("y", mu[z], pm.Data("s2", 0.7) ** 0.5, observed=y)
    return model, derivation()


model, claim = problem()
