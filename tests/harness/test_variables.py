"""Every kind of variable and model, with posteriors worked out by hand or by enumeration."""

import numpy as np
import pymc as pm
import pytest
from scipy import special, stats

from conjugacy import Sampler, check
from tests.harness import zoo

Y = np.array([4.0, 6.0, 11.0])


def exactly(model, claim, **options):
    return check(model, claim, sample=False, seed=0, **options)


def test_a_vector_with_dims_names_the_wrong_component():
    with pm.Model(coords={"arm": ["control", "treated"]}) as model:
        pm.Binomial("y", [10, 20], pm.Beta("p", 2, 3, dims="arm"), observed=[4, 15])
    assert exactly(model, {"p": stats.beta([6, 17], [9, 8])}).scope == "joint"
    wrong = exactly(model, {"p": stats.beta([6, 17], [9, 9])})
    assert "p[treated]: b is 9, should be 8: 1 too large" in wrong.summary


def test_a_matrix_of_separate_components():
    means = np.arange(6.0).reshape(2, 3)
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu", 0, 1, shape=(2, 3)), 1, observed=means)
    assert exactly(model, {"mu": stats.norm(means / 2, 0.5**0.5)}).verdict == "pass"
    assert exactly(model, {"mu": stats.norm(means / 2, 0.5)}).verdict == "fail"
    matrix = stats.matrix_normal(means / 2, np.eye(2) / 2, np.eye(3))
    assert exactly(model, {"mu": matrix}).verdict == "pass"


@pytest.mark.slow
def test_rows_of_simplexes_are_claimed_as_a_list():
    counts = np.array([[3, 1, 0], [2, 2, 5]])
    with pm.Model() as model:
        pm.Multinomial("y", [4, 9], pm.Dirichlet("p", np.ones((2, 3))), observed=counts)
    assert check(model, {"p": [stats.dirichlet(c + 1) for c in counts]}, seed=0).verdict == "pass"
    wrong = exactly(model, {"p": [stats.dirichlet(counts[0] + 1), stats.dirichlet(counts[1])]})
    assert "p[1]: alpha is [2, 2, 5], should be [3, 3, 6]: each 1 too small" in wrong.summary


def test_the_beta_marginals_of_a_simplex_pass_both_checks():
    given = zoo.categorical(np.random.default_rng(0), 12)
    alpha = given["claim"]["p"].alpha
    result = check(given["model"], {"p": stats.beta(alpha, alpha.sum() - alpha)}, seed=0)
    assert result.checks == {"exact": "pass", "sampled": "pass"}


@pytest.mark.parametrize("turns", [0, 1, -1])
def test_an_angle_is_compared_modulo_a_turn(turns):
    given = zoo.direction(np.random.default_rng(0), 3)
    kappa, loc = given["claim"]["mu"].args
    claim = {"mu": stats.vonmises(kappa, loc + 2 * np.pi * turns)}
    assert dict(check(given["model"], claim, seed=0).checks) == {"exact": "pass", "sampled": "pass"}
    assert "kappa" in exactly(given["model"], {"mu": stats.vonmises(2 * kappa, loc)}).summary


@pytest.mark.parametrize("rows", [3, 2000])
@pytest.mark.parametrize("bound", [0.95, 1.05])
def test_a_bound_off_by_five_percent_fails(rows, bound):
    result = exactly(**zoo.uniform(np.random.default_rng(0), rows, bound=bound))
    assert "wrong support: the lower bound is" in result.summary
    assert "5% too" in result.summary


def test_a_bounded_prior_truncates_the_posterior():
    with pm.Model() as model:
        pm.Normal("y", pm.Uniform("mu", 0, 14), 3, observed=Y)
    sd = np.sqrt(3)
    truncated = stats.truncnorm(-7 / sd, 7 / sd, 7, sd)
    assert check(model, {"mu": truncated}, seed=0).verdict == "pass"
    assert (
        exactly(model, {"mu": stats.truncate(stats.Normal(mu=7, sigma=sd), 0, 14)}).verdict
        == "pass"
    )
    assert "wrong support" in exactly(model, {"mu": stats.norm(7, sd)}).summary  # loses 5e-5 of it


def test_points_outside_a_transforms_range_are_impossible():
    with pm.Model() as model:
        ordered = pm.distributions.transforms.ordered
        pm.Normal("x", 0, 1, shape=2, transform=ordered, initval=[-1.0, 1.0])
    assert "wrong support" in exactly(model, {"x": stats.multivariate_normal([0, 0])}).summary


def test_improper_priors_have_a_posterior_but_no_evidence():
    with pm.Model() as model:
        pm.Normal("y", pm.Flat("mu"), 3, observed=Y)
    claim = {"mu": stats.norm(7, np.sqrt(3))}
    assert exactly(model, claim).verdict == "pass"
    result = exactly(model, claim, log_evidence=-6.0)
    assert (result.verdict, result.log_evidence) == ("inconclusive", None)
    assert "the prior of mu is improper" in result.summary


def test_a_potential_is_part_of_the_density():
    with pm.Model() as model:
        rate = pm.Gamma("rate", 2, 3)
        pm.Exponential("y", rate, observed=Y)
        pm.Potential("censored", -12 * rate)
    right = {"rate": stats.gamma(5, scale=1 / 36)}
    evidence = special.gammaln(5) - 5 * np.log(36) + 2 * np.log(3)
    assert check(model, right, log_evidence=evidence, seed=0).verdict == "pass"
    assert exactly(model, {"rate": stats.gamma(5, scale=1 / 24)}).verdict == "fail"
    assert exactly(model, right, log_evidence=evidence + 1).verdict == "inconclusive"


def test_a_finite_variable_is_enumerated():
    with pm.Model() as model:
        pm.Binomial("y", pm.Binomial("n", 30, 0.4), 0.25, observed=3)
    unseen = 0.4 * 0.75 / (1 - 0.4 * 0.25)
    result = check(model, {"n": stats.binom(27, unseen, loc=3)}, seed=0)
    assert (result.verdict, result.draws) == ("pass", 0)
    assert result.log_evidence == pytest.approx(stats.binom(30, 0.1).logpmf(3))
    assert "p is 0.3, should be 1/3" in exactly(model, {"n": stats.binom(27, 0.3, loc=3)}).summary
    assert "wrong support" in exactly(model, {"n": stats.binom(27, unseen)}).summary
    newer = stats.Binomial(n=27, p=unseen)
    assert exactly(model, {"n": newer}).verdict == "fail"


def test_marginals_of_tied_finite_variables_are_judged_on_the_enumeration():
    with pm.Model() as model:
        a, b = pm.Bernoulli("a", 0.2), pm.Bernoulli("b", 0.5)
        pm.Bernoulli("y", 0.1 + 0.8 * pm.math.maximum(a, b), observed=1)
    result = check(model, {"a": stats.bernoulli(0.18 / 0.58)}, exact=False, seed=0)
    assert (result.verdict, result.health.sampler) == ("pass", "enumeration")
    assert check(model, {"a": stats.bernoulli(0.2)}, seed=0).verdict == "fail"


@pytest.fixture(scope="module")
def switch():
    """Which of two priors holds, and the mean under it."""
    with pm.Model() as model:
        k = pm.Bernoulli("k", 0.3)
        pm.Normal("y", pm.Normal("mu", 2.0 * k, 1), 1, observed=1.5)
    odds = 0.3 / 0.7 * stats.norm(2, 2**0.5).pdf(1.5) / stats.norm(0, 2**0.5).pdf(1.5)
    return model, stats.bernoulli(odds / (1 + odds)), lambda k: stats.norm(k + 0.75, 0.5**0.5)


def test_a_chain_through_a_discrete_variable(switch):
    model, k, mu = switch
    result = check(model, {"k": k, "mu": mu}, sampler=Sampler(draws=1500, chains=2), seed=0)
    assert (result.verdict, result.checks["exact"]) == ("pass", "pass")
    assert exactly(model, {"k": stats.bernoulli(0.3), "mu": mu}).verdict == "fail"


def test_a_conditional_that_is_wrong_in_one_state_fails(switch):
    model, _, mu = switch
    assert exactly(model, {"mu": lambda k: mu(0)}).verdict == "fail"
    assert exactly(model, {"mu": mu(0)}).verdict == "fail"


def test_a_missed_mode_fails_though_no_draw_of_the_claim_is_near_it():
    with pm.Model() as model:
        pm.Normal("y", abs(pm.Normal("mu", 0, 10)), 0.01, observed=5.0)
    v = 1 / (1e-2 + 1e4)
    assert exactly(model, {"mu": stats.norm(5e4 * v, v**0.5)}).verdict == "fail"


@pytest.mark.parametrize("make", [zoo.funnel, zoo.two_modes, zoo.uniform])
@pytest.mark.slow
def test_a_model_that_nuts_cannot_sample_never_fails_a_right_claim(make):
    result = check(**make(np.random.default_rng(0), 3), seed=0)
    assert result.checks["exact"] == "pass"
    assert result.verdict == "pass" or (result.verdict, result.blame) == ("inconclusive", "sampler")


def test_a_very_vague_prior():
    with pm.Model() as model:
        pm.Normal("y", 0, pm.InverseGamma("s2", 1e-3, 1e-3) ** 0.5, observed=Y)
    assert exactly(model, {"s2": stats.invgamma(1.501, scale=86.501)}).verdict == "pass"


def test_a_logistic_link_keeps_its_digits_in_the_tails():
    with pm.Model() as model:
        pm.Binomial("y", 10, logit_p=pm.Logistic("t", 0, 1), observed=7)
    right = stats.log(stats.make_distribution(stats.betaprime)(a=8, b=4))
    assert exactly(model, {"t": right}).verdict == "pass"


def test_indicators_whose_probabilities_round_towards_one():
    y = np.linspace(-6, 10, 40)
    with pm.Model() as model:
        pm.Normal("y", 4.0 * pm.Bernoulli("z", 0.3, shape=40), 1, observed=y)
    a, b = 0.3 * stats.norm(4).pdf(y), 0.7 * stats.norm().pdf(y)
    for seed in range(5):
        right = check(model, {"z": stats.bernoulli(a / (a + b))}, sample=False, seed=seed)
        assert right.verdict == "pass", right
    assert exactly(model, {"z": stats.bernoulli(a / (a + 1.001 * b))}).verdict == "fail"
    sure = np.where(np.arange(40) == 20, 1.0, a / (a + b))
    assert exactly(model, {"z": stats.bernoulli(sure)}).verdict == "fail"


def test_a_posterior_that_lives_on_a_subspace():
    y, centring = np.array([1.0, -2, 0.5, 3]), np.eye(4) - 1 / 4
    with pm.Model() as model:
        pm.Normal("y", pm.ZeroSumNormal("a", 2, shape=4), 1, observed=y)
    for variance, verdict in ((0.8, "pass"), (2, "fail")):
        a = stats.multivariate_normal(0.8 * centring @ y, variance * centring, allow_singular=True)
        assert exactly(model, {"a": a}).verdict == verdict


def test_a_sparse_simplex():
    with pm.Model() as model:
        pm.Multinomial("y", 10, pm.Dirichlet("p", np.full(3, 0.003)), observed=[10, 0, 0])
    assert exactly(model, {"p": stats.dirichlet([10.003, 0.003, 0.003])}).verdict == "pass"
    assert exactly(model, {"p": stats.dirichlet([10.003, 0.006, 0.006])}).verdict == "fail"


def test_a_conditional_that_breaks_down_at_the_initial_point_in_a_nested_model():
    with pm.Model("school") as model:
        effect = pm.Normal("effect", 0, pm.HalfFlat("variance") ** 0.5, shape=8)
        pm.Normal("y", effect, 10, observed=np.arange(8.0))
    claim = {"school::variance": lambda effect: stats.invgamma(3, scale=effect @ effect / 2)}
    assert exactly(model, claim).verdict == "pass"


def test_a_boolean_deterministic():
    with pm.Model() as model:
        pm.Deterministic("big", pm.Exponential("rate", 1.0) > 1)
    assert check(model, {"big": stats.bernoulli(np.exp(-1))}, seed=0).verdict == "pass"
    assert check(model, {"big": stats.bernoulli(0.5)}, seed=0).verdict == "fail"
