"""A formula that is right on one data set by luck. The prior's mean is left out, and it is 0.

python examples/lucky_derivation.py
"""

import pymc as pm
from scipy import stats

import conjugacy

with pm.Model() as model:
    mu = pm.Normal("mu", pm.Data("prior_mean", 0.0), pm.Data("prior_sd", 2.0))
    pm.Normal("y", mu, pm.Data("noise_sd", 3.0), observed=pm.Data("seen", [4.0, 6.0, 11.0]))


def derivation(y, prior_sd, noise_sd):
    variance = 1 / (1 / prior_sd**2 + len(y) / noise_sd**2)
    return {"mu": stats.norm(variance * y.sum() / noise_sd**2, variance**0.5)}


if __name__ == "__main__":
    print(conjugacy.check(model, derivation(model["seen"].get_value(), 2.0, 3.0)), end="\n\n")
    print(conjugacy.sweep(model, derivation))
