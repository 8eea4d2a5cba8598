"""`derive` beside `pm.sample` and the exact check, in one warm process.

With the argument `small`, it leaves out the larger sizes, and NUTS takes 4 × 100 draws.
"""

import sys
from unittest import mock

import numpy as np
import pymc as pm
from scipy import stats
from timing import once, seconds, versus

import conjugacy
from conjugacy.distributions import Categorical
from conjugacy.harness.exact import DerivedCheck

SMALL = "small" in sys.argv
DRAWS = {"draws": 100, "tune": 100} if SMALL else {"draws": 1000}
RNG = np.random.default_rng(0)


def schools(n):
    errors = np.resize([15.0, 10, 16, 11, 9, 11, 10, 18], n)
    effects = np.resize([28.0, 8, -3, 7, -1, 1, 18, 12], n)
    with pm.Model() as model:
        theta = pm.Normal("mu", 0, 5) + pm.HalfCauchy("tau", 5) * pm.Normal("z", shape=n)
        pm.Normal("y", theta, errors, observed=effects)
    return model


def local_level(n):
    y = np.cumsum(0.3 * RNG.normal(size=n)) + RNG.normal(size=n)
    with pm.Model() as model:
        step, start = pm.HalfNormal("step", 1), pm.Normal.dist(0, 10)
        level = pm.GaussianRandomWalk("level", sigma=step, init_dist=start, shape=n)
        pm.Normal("y", level, pm.HalfNormal("noise", 2), observed=y)
    return model


def regression(n, d=20):
    X = RNG.normal(size=(n, d))
    y = X @ RNG.normal(size=d) + RNG.normal(size=n)
    with pm.Model() as model:
        pm.Normal("y", X @ pm.Normal("w", 0, 3, shape=d), pm.HalfCauchy("sd", 1), observed=y)
    return model


def mixture(n):
    y = RNG.normal(size=n) + 4 * (np.arange(n) % 3)
    with pm.Model() as model:
        z = pm.Categorical("z", pm.Dirichlet("p", np.ones(3)), shape=n)
        pm.Normal("y", pm.Normal("mu", 0, 10, shape=3)[z], 1, observed=y)

    def means(z):
        precision = np.bincount(z, minlength=3) + 0.01
        return stats.norm(np.bincount(z, y, 3) / precision, precision**-0.5)

    return model, {
        "p": lambda z: stats.dirichlet(1 + np.bincount(z, minlength=3)),
        "z": lambda p, mu: Categorical(logits=np.log(p) - (y[:, None] - mu) ** 2 / 2),
        "mu": means,
    }


def logistic(n, d=5):
    X = RNG.normal(size=(n, d))
    with pm.Model() as model:
        pm.Bernoulli("y", logit_p=X @ pm.Normal("w", shape=d), observed=RNG.random(n) < 0.5)
    return model


def moments(model):
    def work():
        derived = conjugacy.derive(model)
        assert len(derived.moments()) == len(model.free_RVs), derived.why_not

    return work


def nuts(model):
    def sample(**length):
        pm.sample(model=model, chains=4, random_seed=1, quiet=True, **length)

    sample(draws=10, tune=10)
    return once(lambda: sample(**DRAWS))


def without_deriving(work):
    """The same work, with every posterior out of reach at no cost."""
    with mock.patch.object(DerivedCheck, "whole", None):
        return seconds(work)


def main():
    # The last number is the larger size; a normal block may have 2,000 components.
    problems = {
        "eight schools": (schools, 8, 80),
        "a local level of 500 steps, two unknown variances": (local_level, 500, 2_000),
        "a regression of 20,000 × 20": (regression, 20_000, 200_000),
    }
    for name, (build, size, larger) in problems.items():
        model = build(size)
        versus(f"exact moments of {name}", seconds(moments(model)), "pm.sample", nuts(model), 3)
        if not SMALL:
            print(f"| the same at size {larger:,} | {seconds(moments(build(larger)), 1):.3g} s |")

    for n in (2_000,) if SMALL else (2_000, 20_000):
        model, claim = mixture(n)
        ours = seconds(lambda model=model: conjugacy.derive(model).conditionals)
        check = seconds(lambda m=model, c=claim: conjugacy.check(m, c, sample=False, seed=1), 1)
        versus(f"the conditionals of {n:,} labels", ours, "their exact check", check, 1)

    model = logistic(200)
    prior = conjugacy.analytic.UnknownNoiseRegression()
    X = RNG.normal(size=(200, 5))
    y = X.sum(axis=1) + RNG.normal(size=200)
    for name, work, growth in (
        ("check, out of reach", lambda: conjugacy.check(model, {"w": stats.norm()}, seed=1), 1.2),
        ("compare, 200 × 5", lambda: conjugacy.compare(prior, X, y, seed=1), 1.15),
    ):
        versus(name, seconds(work), "without deriving", without_deriving(work), 1 / growth)


if __name__ == "__main__":
    main()
