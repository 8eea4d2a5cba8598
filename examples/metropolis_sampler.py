"""A hand-written Metropolis sampler against a closed form, with and without a classic bug.

The walk is on log(rate), so its target needs the Jacobian.

    python examples/metropolis_sampler.py
"""

import numpy as np
import pymc as pm
from scipy import stats

import conjugacy

counts = np.array([1, 0, 3])

with pm.Model() as model:
    pm.Poisson("counts", pm.Gamma("rate", 2, 3), observed=counts)

claim = {"rate": stats.gamma(2 + counts.sum(), scale=1 / (3 + len(counts)))}


def metropolis(jacobian, rng, chains=4, steps=6000):
    def log_target(u):
        return (2 - 1 + counts.sum() + jacobian) * u - (3 + len(counts)) * np.exp(u)

    u, path = rng.normal(size=chains), []
    for _ in range(steps):
        proposal = u + rng.normal(size=chains)
        accept = np.log(rng.random(chains)) < log_target(proposal) - log_target(u)
        u = np.where(accept, proposal, u)
        path.append(u)
    return {"rate": np.exp(path[1000:]).T}  # (chain, draw)


if __name__ == "__main__":
    for jacobian in (True, False):
        draws = metropolis(jacobian, np.random.default_rng(1))
        print(conjugacy.check(model, claim, idata=draws), end="\n\n")
