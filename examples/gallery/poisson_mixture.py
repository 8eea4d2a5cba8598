"""A mixture of two Poisson rates, for counts with a known exposure."""

import numpy as np
import pymc as pm
from scipy import stats

import conjugacy
from conjugacy.distributions import Categorical


def z_given(weights, lam, y, exposure):
    fit = np.outer(y, np.log(lam)) - np.outer(exposure, lam)
    logits = np.log(weights) + fit  # from z, y
    return Categorical(logits=logits)


def weights_given(z, alpha):
    concentration = alpha + np.bincount(z, minlength=len(alpha))  # from weights, z
    return stats.dirichlet(concentration)


def lam_given(z, y, exposure, a, b):
    member = np.eye(len(a))[z]
    shape = a + y @ member  # from lam, y
    rate = b + exposure @ member  # from lam, y
    return stats.gamma(shape, scale=1 / rate)


def derivation():
    return conjugacy.Gibbs({"z": z_given, "weights": weights_given, "lam": lam_given})


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    exposure = rng.uniform(0.5, 2.5, n)
    y = rng.poisson(exposure * rng.choice([2, 2 + 6 * signal], n))
    with pm.Model() as model:
        weights = pm.Dirichlet("weights", pm.Data("alpha", [2.4, 1.3]))
        lam = pm.Gamma("lam", pm.Data("a", [1.8, 5.5]), pm.Data("b", 0.7))
        z = pm.Categorical("z", weights, shape=n)
        pm.Poisson("y", pm.Data("exposure", exposure) * lam[z], observed=y)
    return model, derivation()


model, claim = problem()
