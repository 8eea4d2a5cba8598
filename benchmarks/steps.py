"""How often a right `Step` fails, and how often a slightly wrong one is caught.

Usage: python benchmarks/steps.py [RUNS]. The right steps share RUNS runs (1,000 by default), and
each wrong one gets a twentieth of that.
"""

import sys
import time
from collections import Counter

import numpy as np
import pymc as pm
from scipy import special

import conjugacy

RNG = np.random.default_rng(5)
Y = RNG.normal(1.5, 0.8, 12)
X = RNG.normal(1, 1, (12, 3))
WON = (Y > 1.5).astype(int)
STAY = np.array([[0.85, 0.15], [0.3, 0.7]])


def normal():
    with pm.Model() as model:
        s2 = pm.InverseGamma("s2", 3, 2)
        pm.Normal("y", pm.Normal("mu", 1, 2), s2**0.5, observed=Y)
    return model


def logistic():
    with pm.Model() as model:
        pm.Bernoulli("y", logit_p=X @ pm.Normal("w", 0, 2, shape=3), observed=WON)
    return model


def chain():
    def log_joint(z):
        return np.log(STAY[z[:-1], z[1:]]).sum() - np.sum((Y - 1 - z) ** 2)

    return conjugacy.LogDensity(log_joint, {"z": np.zeros(12, int)}, {"z": (0, 1)})


def mu_given(s2):
    precision = 1 / 4 + len(Y) / s2
    return (1 / 4 + Y.sum() / s2) / precision, precision**-0.5


def exact_mu(off):
    def step(rng, s2):
        mean, sd = mu_given(s2)
        return rng.normal(mean + off * sd, sd)

    return step


def walking_mu(off):
    def step(rng, mu, s2):
        mean, sd = mu_given(s2)
        new, mean = mu + 2.4 * sd * rng.normal(), mean + off * sd
        return new if rng.exponential() > ((new - mean) ** 2 - (mu - mean) ** 2) / 2 / sd**2 else mu

    return step


def exact_s2(off):
    def step(rng, mu):
        return (1 + off / 7**0.5) * (2 + np.sum((Y - mu) ** 2) / 2) / rng.gamma(9)

    return step


def elliptical_slice(rng, w):
    def likelihood(w):
        return special.log_expit((2 * WON - 1) * (X @ w)).sum()

    other, level = rng.normal(0, 2, 3), likelihood(w) - rng.exponential()
    angle = rng.uniform(0, 2 * np.pi)
    low, high = angle - 2 * np.pi, angle
    while likelihood(new := w * np.cos(angle) + other * np.sin(angle)) < level:
        low, high = (angle, high) if angle < 0 else (low, angle)
        angle = rng.uniform(low, high)
    return new


def filtered():
    seen = np.exp(-((Y[:, None] - 1 - np.arange(2)) ** 2))
    for t in range(1, len(Y)):
        seen[t] *= seen[t - 1] @ STAY
    return seen


def backward_sampling(rng, forward=filtered()):  # noqa: B008
    z, u, weights = np.zeros(len(Y), int), rng.random(len(Y)), forward[-1]
    for t in reversed(range(len(Y))):
        z[t] = u[t] * (weights[0] + weights[1]) > weights[0]
        weights = forward[t - 1] * STAY[:, z[t]]
    return z


def run(label, model, name, step, runs):
    start = time.process_time()
    claim = conjugacy.Gibbs({name: conjugacy.Step(step)})
    results = [conjugacy.check(model, claim, sample=False, seed=seed) for seed in range(runs)]
    verdicts = Counter(result.verdict for result in results)
    stated = [result.rules_out.shift for result in results if result.rules_out]
    ruled_out = f", rules out {np.median(stated):.3f} sd" if stated else ""
    each = (time.process_time() - start) / runs
    print(f"{label}: {dict(verdicts)}{ruled_out}, {each:.2f} s each", flush=True)
    return verdicts["fail"]


def main(runs):
    model = normal()
    right = [
        ("exact normal", model, "mu", exact_mu(0), 0.4),
        ("exact inverse gamma", model, "s2", exact_s2(0), 0.3),
        ("random walk", model, "mu", walking_mu(0), 0.1),
        ("elliptical slice", logistic(), "w", elliptical_slice, 0.1),
        ("backward sampling", chain(), "z", backward_sampling, 0.1),
    ]
    failed = sum(run(*case, max(1, round(share * runs))) for *case, share in right)
    print(f"Right steps: {failed} of {runs} fail.")
    for label, name, step in [
        ("exact normal", "mu", exact_mu),
        ("exact inverse gamma", "s2", exact_s2),
        ("random walk", "mu", walking_mu),
    ]:
        run(f"{label}, mean off by 0.05 sd", model, name, step(0.05), max(1, runs // 20))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
