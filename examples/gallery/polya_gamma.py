"""Logistic regression with Pólya-Gamma latent variables (Polson, Scott and Windle 2013).

With ψ = X β, a row's likelihood is ½ E[exp((y − ½) ψ − ω ψ²/2)] over ω ~ PG(1, 0). So the model
gives ω that prior, and holds the exponent in a Potential.
"""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import special

import conjugacy
from conjugacy.distributions import MultivariateNormal, PolyaGamma


def omega_given(beta, X):
    return PolyaGamma(1, X @ beta)


def beta_given(omega, X, y, m0, v0):
    precision = np.diag(1 / v0) + (X.T * omega) @ X  # from beta, likelihood
    shift = m0 / v0 + X.T @ (y - 1 / 2)  # from beta, likelihood
    return MultivariateNormal(np.linalg.solve(precision, shift), np.linalg.inv(precision))


def derivation():
    return conjugacy.Gibbs({"omega": omega_given, "beta": beta_given})


def prior_logp(omega):
    """PG(1, 0)'s density is an alternating series, in one form for small ω and one for large."""
    small = omega < 0.16
    decay = pt.where(small, 1 / (8 * omega), np.pi**2 * omega / 2)
    front = pt.where(small, -pt.log(2 * np.pi * omega**3) / 2, np.log(2 * np.pi))
    series = 1 - 3 * pt.exp(-8 * decay) + 5 * pt.exp(-24 * decay) - 7 * pt.exp(-48 * decay)
    return pt.where(omega > 0, front - decay + pt.log(series), -np.inf)


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    X = np.c_[np.ones(n), rng.normal(0.3, 1, (n, 2))]
    y = rng.binomial(1, special.expit(signal * X @ [0.3, 1.5, -1.0]))
    with pm.Model() as model:
        m0, v0 = pm.Data("m0", [0.2, -0.4, 0.5]), pm.Data("v0", [4.0, 2.5, 1.5])
        psi = pm.Data("X", X) @ pm.Normal("beta", m0, v0**0.5)
        omega = pm.CustomDist(
            "omega",
            logp=prior_logp,
            random=lambda rng, size: PolyaGamma(1, 0).rvs(size, random_state=rng),
            support_point=lambda rv, size: pt.full(size, 0.25),
            default_transform=pm.distributions.transforms.log,
            shape=n,
        )
        pm.Potential("likelihood", (pm.Data("y", y) - 0.5) * psi - omega * psi**2 / 2)
    return model, derivation()


model, claim = problem()
