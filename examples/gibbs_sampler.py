"""A Gibbs sampler for a normal's mean and precision: its conditionals, and then its draws.

python examples/gibbs_sampler.py
"""

import numpy as np
import pymc as pm
from scipy import stats

import conjugacy

y = np.array([1.64, 1.70, 1.72, 1.74, 1.82, 1.82, 1.82, 1.90, 2.08])
m, s, a, b = 1.9, 0.95, 1.5, 0.05

with pm.Model() as model:
    pm.Normal("y", pm.Normal("mu", m, s), tau=pm.Gamma("tau", a, b), observed=y)


def mu_given(tau):
    precision = 1 / s**2 + len(y) * tau
    return stats.norm((m / s**2 + tau * y.sum()) / precision, precision**-0.5)


def tau_given(mu):
    return stats.gamma(a + len(y) / 2, scale=1 / (b + ((y - mu) ** 2).sum() / 2))


# The arguments' names say what each variable is conditioned on.
claim = {"mu": mu_given, "tau": tau_given}


def gibbs(rng, steps=1000):
    mu, tau = np.empty(steps), np.empty(steps)
    for i in range(steps):
        tau[i] = tau_given(mu[i - 1] if i else y.mean()).rvs(random_state=rng)
        mu[i] = mu_given(tau[i]).rvs(random_state=rng)
    return mu, tau


if __name__ == "__main__":
    print(conjugacy.check(model, claim), end="\n\n")
    chains = np.array([gibbs(rng) for rng in np.random.default_rng(1).spawn(4)])
    print(conjugacy.check(model, claim, idata={"mu": chains[:, 0], "tau": chains[:, 1]}, seed=1))
