"""All the states of a hidden Markov model at once: filter forwards, sample backwards (Chib 1996).

The path's distribution is a class of our own, with a `logpmf` and an `rvs`.
"""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import special, stats

import conjugacy


def forwards(P, lam, y):
    """Row t is log p(z[t] | y[0], ..., y[t])."""
    emitted = np.outer(y, np.log(lam)) - lam
    rows = [special.log_softmax(emitted[0])]
    for t in range(1, len(y)):
        predicted = np.log(np.exp(rows[-1]) @ P)
        rows.append(special.log_softmax(predicted + emitted[t]))
    return np.array(rows)


def z_given(P, lam, y):
    filtered = forwards(P, lam, y)
    backwards = special.log_softmax(filtered[:-1, None, :] + np.log(P.T), axis=-1)
    return Path(filtered[-1], backwards)


def lam_given(z, y, a, b):
    member = np.eye(len(a))[z]
    shape = a + y @ member  # from lam, y
    rate = b + member.sum(axis=0)  # from lam, y
    return stats.gamma(shape, scale=1 / rate)


def derivation():
    return conjugacy.Gibbs({"z": z_given, "lam": lam_given})


class Path:
    """last[k] is log p(z[-1] = k), and backwards[t, j, k] is log p(z[t] = k | z[t + 1] = j)."""

    def __init__(self, last, backwards):
        self.last, self.backwards = last, backwards

    def logpmf(self, z):
        z = np.asarray(z, int)
        if z.min() < 0 or z.max() >= len(self.last):
            return -np.inf
        return self.last[z[-1]] + self.backwards[np.arange(len(z) - 1), z[1:], z[:-1]].sum()

    def rvs(self, size=None, random_state=None):
        rng = np.random.default_rng(random_state)
        noise = rng.gumbel(size=(len(self.backwards) + 1, size or 1, len(self.last)))
        z = [np.argmax(self.last + noise[-1], axis=-1)]
        for t in reversed(range(len(self.backwards))):
            z.append(np.argmax(self.backwards[t, z[-1]] + noise[t], axis=-1))
        paths = np.transpose(z[::-1])
        return paths if size else paths[0]


def problem(n=40, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.poisson(2 + 5 * signal * (np.cumsum(rng.random(n) < 0.25) % 2))
    with pm.Model() as model:
        P = pm.Data("P", [[0.85, 0.15], [0.3, 0.7]])
        lam = pm.Gamma("lam", pm.Data("a", [1.8, 5.5]), pm.Data("b", 0.7))
        # The first state is uniform, and the Potential ties each later one to the one before.
        z = pm.Categorical("z", [0.5, 0.5], shape=n)
        pm.Potential("transitions", pt.log(P[z[:-1], z[1:]]))
        pm.Poisson("y", lam[z], observed=y)
    return model, derivation()


model, claim = problem()
