"""The closed forms at counts and offsets where the textbook formulas lose their digits."""

from dataclasses import replace

import numpy as np
import pytest

from conjugacy import analytic as A
from conjugacy.catalog import PAIRS, Problem, pair_for
from tests.catalog.oracles import precise_log_evidence

T = 10**12
# Each count of 1e12 is rounded once in a mean, which moves a log probability by √1e12 ulps.
DIGITS = 1e-9


def hard(prior, y, **options):
    problem = Problem(prior, (np.array(y),), {k: np.array(v) for k, v in options.items()})
    return pytest.param(problem, id=pair_for(prior).name)


COUNTS = [
    hard(A.BetaBinomial(a=2.5, b=3.5), [T, T + 654_321], trials=[3 * T, 3 * T]),
    hard(A.BetaBinomial(a=T + 0.5, b=2 * T), [3, 9], trials=[7, 20]),
    hard(A.BetaBinomial(a=0.5, b=0.5), [0, 1], trials=[T, T]),
    hard(A.BetaBinomial(a=1e-12, b=1e-10), [4, 1], trials=[9, 6]),
    hard(A.BetaGeometric(a=2.5, b=T), [T, 3 * T]),
    hard(A.BetaNegativeBinomial(a=2.5, b=3.5, successes=T), [2 * T, 2 * T + 654_321]),
    hard(A.DirichletMultinomial(concentration=[0.5, 2, 3]), [[T, 2 * T, 5], [T, 2 * T + 999, 0]]),
    hard(A.GammaPoisson(shape=2.5, rate=1e-12), [T, 2 * T + 654_321], exposure=[1, 2]),
    hard(A.GammaPoisson(shape=3 * T, rate=T), [1, 7], exposure=[0.5, 2]),
]
CONTINUOUS = [
    hard(A.DirichletCategorical(concentration=[T, 2 * T, 0.5]), [0, 1, 2, 1]),
    hard(A.GammaGamma(shape=2.5, rate=1.5, known_shape=T), [T, T + 654_321]),
    hard(A.GammaExponential(shape=T, rate=2 * T), [1.5, 0.5], censored=[0, 1]),
    hard(A.GammaPareto(shape=2.5, rate=1e-9, minimum=1e9), [1e9 + 0.3, 1e9 + 1.1]),
    hard(A.InverseGammaLaplace(shape=T, scale=2 * T, location=1), [1.5, -2]),
    hard(A.NormalUnknownVariance(mean=1, count=T, shape=T, scale=2 * T), [1.5, -2]),
    hard(A.NormalUnknownVariance(mean=0, count=1e-24, shape=2, scale=3), [T + 0.5, T + 2, T - 1]),
    hard(A.NormalKnownVariance(mean=0, sd=T, noise_sd=0.7), [T + 0.5, T + 2, T - 1]),
    hard(A.ParetoUniform(shape=T, minimum=1e9), [5.0, 1e9 + 0.001]),
    hard(
        A.VonMisesKnownConcentration(mean=1, concentration=2, known_concentration=1e10),
        [2.0, 2.00001, 1.99998],
    ),
    hard(
        A.MultivariateUnknownCovariance(mean=[0, 0], count=1, df=3.5, scale=[[2, 1], [1, 3]]),
        np.array([[0.5, 1], [2, -1], [-1, 0.25]]) + 1e9,
    ),
]


@pytest.mark.parametrize("problem", COUNTS + CONTINUOUS)
def test_the_evidence_keeps_its_digits(problem):
    got = problem.prior.update(*problem.data, **problem.options).log_evidence
    want = precise_log_evidence(pair_for(problem.prior).name, problem)
    assert got == pytest.approx(want, rel=DIGITS)


@pytest.mark.parametrize("problem", COUNTS)
def test_the_predictive_of_a_count_keeps_its_digits(problem):
    name, (y,) = pair_for(problem.prior).name, problem.data
    first = Problem(problem.prior, (y[:1],), {k: v[:1] for k, v in problem.options.items()})
    want = precise_log_evidence(name, problem) - precise_log_evidence(name, first)
    new = {k: v[1] for k, v in problem.options.items()}
    new |= {"trials": y[1].sum()} if y.ndim == 2 else {}
    posterior = problem.prior.update(*first.data, **first.options)
    assert posterior.predictive(**new).logpmf(y[1]) == pytest.approx(want, rel=DIGITS)


@pytest.mark.parametrize(
    ("name", "centre"),
    [
        ("normal-known-mean", "known_mean"),
        ("laplace", "location"),
        ("normal-known-variance", "mean"),
        ("normal", "mean"),
        ("mvnormal-known-covariance", "mean"),
        ("mvnormal-known-mean", "known_mean"),
        ("mvnormal", "mean"),
    ],
)
def test_an_offset_moves_only_the_centre(name, centre):
    problem = PAIRS[name].problem(np.random.default_rng(0), 9)
    # Sixty-fourths survive the addition of 1e12 unrounded.
    y, at = (np.round(64 * v) / 64 for v in (problem.data[0], getattr(problem.prior, centre)))
    near = replace(problem.prior, **{centre: at}).update(y)
    far = replace(problem.prior, **{centre: at + T}).update(y + T)
    assert far.log_evidence == pytest.approx(near.log_evidence, rel=1e-13)
    for key, value in near.hyperparameters.items():
        want = value + T if key == centre else value
        np.testing.assert_allclose(getattr(far, key), want, rtol=1e-13, err_msg=key)
