"""Student-t errors as a scale mixture of normals, with unknown degrees of freedom (Geweke 1993).

The conditional of nu has no known family, so it is stated up to a constant.
"""

import numpy as np
import pymc as pm
from scipy import special, stats

import conjugacy


def lam_given(mu, s2, nu, y):
    shape = nu / 2 + 1 / 2  # from lam, y
    rate = nu / 2 + (y - mu) ** 2 / (2 * s2)  # from lam, y
    return stats.gamma(shape, scale=1 / rate)


def mu_given(lam, s2, y, m0, v0):
    precision = 1 / v0 + lam.sum() / s2  # from mu, y
    shift = m0 / v0 + lam @ y / s2  # from mu, y
    return stats.norm(shift / precision, 1 / np.sqrt(precision))


def s2_given(lam, mu, y, a, b):
    shape = a + len(y) / 2  # from s2, y
    scale = b + lam @ (y - mu) ** 2 / 2  # from s2, y
    return stats.invgamma(shape, scale=scale)


def nu_log_density(nu, lam, c, d):
    prior = (c - 1) * np.log(nu) - d * nu
    constant = nu / 2 * np.log(nu / 2) - special.gammaln(nu / 2)
    scales = len(lam) * constant + nu / 2 * np.sum(np.log(lam) - lam)
    return prior + scales  # from nu, lam


def derivation():
    return conjugacy.Gibbs(
        {"lam": lam_given, "mu": mu_given, "s2": s2_given, "nu": conjugacy.Kernel(nu_log_density)}
    )


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    y = 2 * signal + 0.8 * rng.standard_t(2 + 4 / signal, n)
    with pm.Model() as model:
        mu = pm.Normal("mu", pm.Data("m0", 1.3), pm.Data("v0", 7.0) ** 0.5)
        s2 = pm.InverseGamma("s2", pm.Data("a", 2.7), pm.Data("b", 1.6))
        nu = pm.Gamma("nu", pm.Data("c", 4.5), pm.Data("d", 0.6))
        lam = pm.Gamma("lam", nu / 2, nu / 2, shape=n)
        pm.Normal("y", mu, (s2 / lam) ** 0.5, observed=y)
    return model, derivation()


model, claim = problem()
