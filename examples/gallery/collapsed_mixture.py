"""A mixture of normals of known variance, with the weights and the means integrated out."""

import numpy as np
import pymc as pm
from scipy import stats

import conjugacy
from conjugacy.distributions import Categorical


def z_given(i, z, y, alpha, m0, v0, s2):
    member = np.eye(len(alpha))[z]
    member[i] = 0  # the point itself is left out of its cluster
    counts = member.sum(axis=0)
    variance = 1 / (1 / v0 + counts / s2)
    mean = variance * (m0 / v0 + y @ member / s2)
    predictive = stats.norm.logpdf(y[i], mean, np.sqrt(variance + s2))
    return Categorical(logits=np.log(alpha + counts) + predictive)


def derivation():
    return conjugacy.Gibbs({"z": conjugacy.Each(z_given)}, collapsed=["weights", "mu"])


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.normal(signal * rng.choice([-2.5, 0.5, 3.0], n), 0.8)
    with pm.Model() as model:
        weights = pm.Dirichlet("weights", pm.Data("alpha", [1.5, 2.2, 3.1]))
        mu = pm.Normal("mu", pm.Data("m0", [-1.5, 0.4, 2.0]), pm.Data("v0", 6.0) ** 0.5)
        z = pm.Categorical("z", weights, shape=n)
        pm.Normal("y", mu[z], pm.Data("s2", 0.7) ** 0.5, observed=y)
    return model, derivation()


model, claim = problem()
