"""The whole posterior, where it needs enumeration or quadrature."""

import itertools

import numpy as np
import pymc as pm
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, linalg, special, stats

from conjugacy import InputError, LogDensity, Moments, Sampler, check, derive
from tests.harness.derive import posteriors

CASES = {
    "eight schools": (posteriors.eight_schools, posteriors.eight_schools_by_quadrature),
    "non-centred": (
        lambda: posteriors.eight_schools(False),
        posteriors.eight_schools_by_quadrature,
    ),
    "two variances": (posteriors.two_variances, posteriors.two_variances_by_quadrature),
    "change point": (posteriors.change_point, posteriors.change_point_by_quadrature),
}


@pytest.mark.parametrize("case", CASES)
def test_moments_and_evidence_agree_with_independent_quadrature(case):
    derived, (log_evidence, moments) = derive(CASES[case][0]()), CASES[case][1]()
    assert_allclose(derived.log_evidence, log_evidence, rtol=0, atol=1e-7)
    for name, (mean, sd) in moments.items():
        assert_allclose((derived.mean(name) - mean) / sd, 0, atol=1e-7)
        assert_allclose(derived.sd(name), sd, rtol=1e-7)
        assert_allclose(np.diag(derived.cov(name)), sd**2, rtol=2e-7)


@pytest.mark.parametrize("name", ["between", "mu"])
def test_a_marginal_is_a_whole_distribution(name):
    marginal = derive(posteriors.two_variances()).marginal(name)
    low, high = marginal.interval(0.8)
    assert_allclose(integrate.fixed_quad(marginal.pdf, low, high, n=20)[0], 0.8, atol=1e-6)
    assert stats.kstest(marginal.rvs(500, random_state=0), marginal.cdf).pvalue > 1e-4


def test_a_small_network_is_enumerated():
    with pm.Model(model=None) as model:
        rain, hose = pm.Bernoulli("rain", 0.2), pm.Bernoulli("hose", 0.4, shape=2)
        pm.Bernoulli("wet", 1 - 0.9 * 0.1**rain * 0.3 ** hose.sum(), observed=1)
    states = np.array(list(itertools.product([0, 1], repeat=3)))
    prior = stats.bernoulli.pmf(states, [0.2, 0.4, 0.4]).prod(axis=1)
    joint = prior * (1 - 0.9 * 0.1 ** states[:, 0] * 0.3 ** states[:, 1:].sum(axis=1))
    derived = derive(model)
    assert_allclose(derived.log_evidence, np.log(joint.sum()), atol=1e-7)
    assert_allclose(derived.cov("hose"), np.cov(states[:, 1:].T, aweights=joint, ddof=0), atol=1e-7)
    assert_allclose(derived.marginal("rain").pmf(1), joint[4:].sum() / joint.sum(), atol=1e-7)


def test_labels_are_summed_and_both_mirror_modes_are_found():
    y = np.random.default_rng(0).normal(size=80) + np.tile([-4.0, 5.0], 40)
    with pm.Model(model=None) as model:
        mu = pm.Normal("mu", 0, 10, shape=2, initval=[-1, 1])
        pm.Normal("y", mu[pm.Bernoulli("z", 0.5, shape=80)], 1, observed=y)
    derived = derive(model)
    assert_allclose(derived.mean("z"), 0.5, atol=1e-6)
    assert_allclose(derived.mean("mu"), y.mean(), atol=1e-3)


def test_a_logistic_regression_of_two_coefficients_goes_to_quadrature():
    x, y = np.linspace(-2, 3, 12), np.array([0, 0, 1, 0, 0, 1, 0, 1, 1, 1, 0, 1])
    with pm.Model(model=None) as model:
        w = pm.Normal("w", 0, 2, shape=2)
        pm.Bernoulli("y", logit_p=w[0] + w[1] * x, observed=y)
    grid = np.stack(np.meshgrid(*[np.linspace(-12, 12, 301)] * 2), axis=-1).reshape(-1, 2)
    likelihood = special.expit((2 * y - 1) * (grid[:, :1] + grid[:, 1:] * x)).prod(axis=1)
    weights = likelihood * stats.norm.pdf(grid, 0, 2).prod(axis=1)
    assert_allclose(derive(model).cov("w"), np.cov(grid.T, aweights=weights, ddof=0), rtol=1e-8)


def test_a_function_is_derived_as_a_model_is():
    def log_joint(mu, s2):
        return -3.5 * np.log(s2) - (3 + 2 * (mu - 1) ** 2) / s2

    derived = derive(LogDensity(log_joint, {"mu": 0.0, "s2": 1.0}, {"s2": (0, np.inf)}))
    x = np.array([0.0, 1.5, 9.0])
    assert_allclose(
        derived.marginal("s2").logpdf(x + 1), stats.invgamma.logpdf(x + 1, 2, 0, 3), atol=1e-9
    )
    assert_allclose(
        derived.marginal("mu").logpdf(x), stats.t.logpdf(x, 4, 1, 0.375**0.5), atol=1e-9
    )


def test_a_moment_that_does_not_exist_is_not_a_number():
    with pm.Model(model=None) as model:
        pm.StudentT("a", 2, mu=3)
    with pm.Model(model=None) as other:
        pm.HalfCauchy("b", 1)
    derived = derive(model)
    assert_allclose(derived.mean("a"), 3, rtol=1e-7)
    assert not np.isfinite([derived.sd("a"), derive(other).mean("b"), derive(other).sd("b")]).any()


def test_a_model_out_of_reach_says_why():
    X = np.random.default_rng(0).normal(size=(9, 3))
    with pm.Model(model=None) as model:
        pm.Bernoulli("y", logit_p=X @ pm.Normal("w", shape=3), observed=X[:, 0] > 0)
    derived = derive(model)
    assert (derived.log_evidence, derived.to_dict()["posterior"]) == (None, None)
    with pytest.raises(InputError, match="w has no known family, as the term from y is not"):
        derived.mean("w")


def test_an_improper_posterior_is_seen_to_diverge():
    with pm.Model(model=None) as model:
        tau = pm.HalfFlat("tau")
        pm.Potential("prior", -pm.math.log(tau))
        theta = pm.Normal("theta", pm.Flat("mu"), tau, shape=8)
        pm.Normal("y", theta, posteriors.ERRORS / 10, observed=posteriors.EFFECTS)
    assert derive(model).why_not == "the integral over tau (towards 0) is infinite"


def test_a_conditional_needs_its_neighbours():
    with pytest.raises(InputError, match="needs tau in at="):
        derive(posteriors.eight_schools()).conditional("theta", {"mu": 1.0})


def test_a_second_peak_far_from_the_first_is_found():
    with pm.Model(model=None) as model:
        pm.StudentT("y", 30, mu=pm.StudentT("a", 30), observed=200.0)
    assert_allclose(derive(model).mean("a"), 100, rtol=1e-7)


def test_a_smooth_density_far_from_the_start_is_not_taken_for_a_normal():
    with pm.Model(model=None) as model:
        pm.StudentT("y", 5, mu=pm.Normal("a", 0, 1e9), sigma=0.01, observed=1e6)
    derived = derive(model)
    assert derived.conditionals["a"].blocked_by == ("y",)
    assert_allclose(derived.sd("a"), 0.01 * (5 / 3) ** 0.5, rtol=1e-5)


def test_a_long_random_walk_matches_dense_algebra():
    """A block this large goes through the band solver; the normal's own formulas are dense."""
    n, rng = 60, np.random.default_rng(0)
    y = np.cumsum(rng.normal(size=n)) + rng.normal(size=n)
    with pm.Model(model=None) as model:
        step = pm.LogNormal("step", 0, 0.3)
        x = pm.GaussianRandomWalk("x", sigma=step, init_dist=pm.Normal.dist(0, 2), shape=n)
        pm.Normal("y", x + pm.Normal("offset"), 1, observed=y)
    sums, steps = 0, np.minimum.outer(np.arange(n), np.arange(n))
    for u in np.linspace(-2, 2, 81):
        prior = linalg.block_diag(4 + np.exp(2 * u) * steps, 1)
        log_mass, mean, square = posteriors.gaussian(
            prior, np.c_[np.eye(n), np.ones(n)], np.ones(n), y
        )
        sums += 0.05 * np.exp(log_mass) * stats.norm.pdf(u, 0, 0.3) * np.r_[1, mean, square]
    log_evidence, moments = posteriors.summary(sums, ["x", "offset"], [n, 1])
    derived = derive(model)
    assert_allclose(derived.log_evidence, log_evidence, rtol=0, atol=1e-7)
    for name, (mean, sd) in moments.items():
        assert_allclose([derived.mean(name) - mean, derived.sd(name) - sd], 0, atol=1e-7)


@pytest.mark.parametrize("unit", [1e-15, 1e-8, 1e12])
def test_data_in_extreme_units_are_not_taken_for_a_divergence(unit):
    y = unit * posteriors.YIELDS
    with pm.Model(model=None) as model:
        pm.Normal("y", pm.Flat("mu"), pm.HalfFlat("s2") ** 0.5, observed=y)
    assert_allclose(derive(model).mean("s2"), len(y) * y.var() / (len(y) - 5), rtol=1e-7)


@pytest.mark.parametrize(("prior", "sd", "top"), [("flat", 1e4, 1), ("half normal", 0.1, 0.2)])
def test_the_moments_of_a_normal_in_a_narrow_window_or_a_far_tail(prior, sd, top):
    with pm.Model() as model:
        mu = pm.Uniform("mu", 0, 1) if prior == "flat" else pm.HalfNormal("mu", 1)
        pm.Normal("y", mu, sd, observed=-5.0)

    def moment(k):
        def integrand(x):
            return x**k * np.exp(-x * (x + 10) / (2 * sd**2) - (prior != "flat") * x * x / 2)

        return integrate.quad(integrand, 0, top, epsabs=0, epsrel=1e-13)[0]

    mean = moment(1) / moment(0)
    claim = {"mu": Moments(mean=mean, var=moment(2) / moment(0) - mean**2)}
    assert check(model, claim, sample=False, seed=0).verdict == "pass"


def test_with_no_claim_chains_that_are_too_short_are_no_pass():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu"), 1, observed=1.0)
    result = check(model, sampler=Sampler(draws=20, chains=2), seed=0)
    assert (result.verdict, result.blame) == ("inconclusive", "sampler")
