"""Models beyond the conjugate pairs, each with moments and evidence from SciPy's quadrature."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import integrate, special, stats

EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def eight_schools(centred=True):
    with pm.Model(model=None) as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        if centred:
            theta = pm.Normal("theta", mu, tau, shape=8)
        else:
            theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", shape=8))
        pm.Normal("y", theta, ERRORS, observed=EFFECTS)
    return model


def gaussian(prior_cov, design, noise, y):
    """The evidence of y = design·x + noise, and the first two raw moments of x given y."""
    total = design @ prior_cov @ design.T + np.diag(noise)
    gain = np.linalg.solve(total, design @ prior_cov).T
    mean, var = gain @ y, np.diag(prior_cov - gain @ design @ prior_cov)
    log_mass = -(y @ np.linalg.solve(total, y) + np.linalg.slogdet(2 * np.pi * total)[1]) / 2
    return log_mass, mean, var + mean**2


def summary(sums, names, sizes):
    """From ∫ p·(1, x, x²): the log evidence, and each variable's mean and sd."""
    mean, square = np.split(sums[1:] / sums[0], 2)
    parts = np.split(np.array([mean, np.sqrt(square - mean**2)]), np.cumsum(sizes)[:-1], axis=1)
    return np.log(sums[0]), dict(zip(names, parts, strict=True))


def eight_schools_by_quadrature():
    def integrand(tau):
        prior = 25 + np.diag([0, *[tau**2] * 8])
        log_mass, mean, square = gaussian(prior, np.eye(9)[1:], ERRORS**2, EFFECTS)
        return (
            np.exp(log_mass)
            * stats.halfcauchy.pdf(tau, scale=5)
            * np.r_[1, tau, mean, tau**2, square]
        )

    sums = integrate.quad_vec(integrand, 0, 3000, epsabs=0, epsrel=1e-12, points=[5, 20, 100])[0]
    return summary(sums, ["tau", "mu", "theta"], [1, 1, 8])


GROUP = np.arange(24) % 6
YIELDS = np.random.default_rng(0).normal(size=24) + np.array([3, 1, 4, -1, 2, 0.5])[GROUP]


def two_variances():
    with pm.Model(model=None) as model:
        between, within = pm.HalfNormal("between", 3), pm.InverseGamma("within", 2, 1)
        level = pm.Normal("level", pm.Normal("mu", 0, 10), between, shape=6)
        pm.Normal("y", level[GROUP], within**0.5, observed=YIELDS)
    return model


def two_variances_by_quadrature():
    """Gauss–Legendre in the sd between groups, and in the log of the variance within them."""
    nodes, weights = special.roots_sh_legendre(70)
    sums = 0
    for sd, a in zip(22 * nodes**2, 44 * nodes * weights, strict=True):
        for s2, b in zip(np.exp(8 * nodes - 3), 8 * weights, strict=True):
            prior = 100 + np.diag([0, *[sd**2] * 6])
            log_mass, mean, square = gaussian(prior, np.eye(7)[GROUP + 1], np.full(24, s2), YIELDS)
            density = np.exp(log_mass - sd**2 / 18 - 1 / s2) * np.sqrt(2 / np.pi) / 3 / s2**2
            sums += a * b * density * np.r_[1, sd, s2, mean, sd**2, s2**2, square]
    return summary(sums, ["between", "within", "mu", "level"], [1, 1, 1, 6])


COUNTS = np.random.default_rng(1).poisson(np.where(np.arange(30) < 11, 4.0, 1.8))


def change_point():
    with pm.Model(model=None) as model:
        k, scale = pm.DiscreteUniform("k", 0, 30), pm.HalfCauchy("scale", 1)
        early, late = pm.Gamma("early", 2, scale), pm.Gamma("late", 2, scale)
        pm.Poisson("y", pt.switch(np.arange(30) < k, early, late), observed=COUNTS)
    return model


def change_point_by_quadrature():
    k = np.arange(31)
    before = np.r_[0, COUNTS.cumsum()]
    shapes, lengths = 2 + np.array([before, before[-1] - before]), np.array([k, 30 - k])

    def integrand(u):
        b = np.exp(u)
        rates = b + lengths
        log_mass = (2 * u + special.gammaln(shapes) - shapes * np.log(rates)).sum(axis=0)
        weight = np.exp(log_mass - special.gammaln(COUNTS + 1).sum()) / 31
        first, second = shapes / rates, shapes * (shapes + 1) / rates**2
        columns = np.vstack([k**0, k, b + 0 * k, first, k**2, b**2 + 0 * k, second])
        return columns @ weight * b * stats.halfcauchy.pdf(b)

    sums = integrate.quad_vec(integrand, -30, 12, epsabs=0, epsrel=1e-12, points=[-3, 0, 2])[0]
    return summary(sums, ["k", "scale", "early", "late"], [1, 1, 1, 1])
