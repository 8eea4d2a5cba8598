"""Mistakes that show only at some settings, states, components or values."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import special, stats

from conjugacy import Sampler, check, report

Y = np.array([1.2, 0.3, 0.9, 2.6])


def verdicts(model, claim, seeds=3, **options):
    options = {"sample": False} | options
    return {check(model, claim, seed=seed, **options).verdict for seed in range(seeds)}


def test_a_marginal_over_a_rare_state_is_not_taken_for_the_conditional():
    alarm = np.array([[0.001, 0.29], [0.94, 0.95]])
    with pm.Model() as model:
        burglary, quake = pm.Bernoulli("b", 0.001), pm.Bernoulli("e", 0.002)
        pm.Bernoulli("alarm", pt.as_tensor(alarm)[burglary, quake], observed=1)
    joint = np.outer([0.999, 0.001], [0.998, 0.002]) * alarm
    right, no_quake = joint[1].sum() / joint.sum(), joint[1, 0] / joint[:, 0].sum()
    assert verdicts(model, {"b": stats.bernoulli(right)}, sample=True) == {"pass"}
    assert verdicts(model, {"b": stats.bernoulli(no_quake)}, sample=True) == {"fail"}


def test_a_tie_that_no_probe_shows_is_not_assumed_away():
    with pm.Model() as model:
        far = pm.Normal("u", shape=3).max() > 9
        pm.Normal("y", pm.Normal("mu") + far, 1, observed=Y)
    result = check(model, {"mu": stats.norm(2, 1)}, sample=False, seed=0)
    assert result.verdict == "inconclusive"
    assert "may be tied" in result.summary


@pytest.fixture(scope="module")
def laplace():
    with pm.Model() as model:
        w = pm.Laplace("w", 0, pm.InverseGamma("b", 3, 2))
        pm.Normal("y", w, 1, observed=[1.2, 0.3, 0.9, 0.6])
    return model


def test_a_conditional_that_is_wrong_for_one_sign(laplace):
    assert verdicts(laplace, {"b": lambda w: stats.invgamma(4, scale=2 + abs(w))}) == {"pass"}
    assert verdicts(laplace, {"b": lambda w: stats.invgamma(4, scale=2 + w)}) == {"fail"}


def test_a_conditional_that_is_wrong_in_a_narrow_band(laplace):
    claim = {"b": lambda w: stats.invgamma(4 + (0.5 < w < 0.56), scale=2 + abs(w))}
    assert verdicts(laplace, claim, sample=True) == {"fail"}


def test_a_function_that_is_no_distribution_on_part_of_the_posterior(laplace):
    claim = {"b": lambda w: stats.invgamma(4, scale=(2 + abs(w)) * (1 if w < 1.2 else -1))}
    result = check(laplace, claim, seed=0)
    assert result.verdict == "fail"
    assert "it is no distribution, as its scale is -" in result.summary
    assert "its scale is -" in report(result).html()


@pytest.mark.parametrize("size", [30, 300])
@pytest.mark.parametrize("factor", [1, 1.0001, 0.9999, 2])
def test_the_bound_of_every_component_is_tried(size, factor):
    y = np.random.default_rng(0).uniform(0, 5, (20, size))
    with pm.Model() as model:
        pm.Uniform("y", 0, pm.Pareto("top", 2, 1, shape=size, initval=y.max(0) + 1), observed=y)
    scale = y.max(0) * np.where(np.arange(size) == 27, factor, 1)
    expected = "pass" if factor == 1 else "fail"
    assert verdicts(model, {"top": stats.pareto(22, scale=scale)}, 1) == {expected}


def test_a_bound_that_one_component_has_in_its_tail():
    lower = np.where(np.arange(40) == 33, -4.0, -50)
    with pm.Model() as model:
        pm.TruncatedNormal("x", 0, 1, lower=lower, shape=40)
    assert verdicts(model, {"x": stats.truncnorm(lower, np.inf)}) == {"pass"}
    assert verdicts(model, {"x": stats.norm(np.zeros(40))}) == {"fail"}
    assert verdicts(model, {"x": stats.multivariate_normal(np.zeros(40))}) == {"fail"}


@pytest.mark.parametrize(("last", "expected"), [(32, "fail"), (42, "fail"), (90, "pass")])
def test_a_table_that_stops_early(last, expected):
    with pm.Model() as model:
        pm.Binomial("k", pm.Poisson("n", 20), 0.3, observed=8)
    right, n = stats.poisson(14, loc=8), np.arange(8, last + 1)
    table = stats.rv_discrete(values=(n, right.pmf(n) / right.cdf(last)))
    assert verdicts(model, {"n": table}, 1) == {expected}


def labels(rows, apart, weighted):
    rng = np.random.default_rng(0)
    y = rng.normal(apart * (rng.random(rows) < 0.3), 1)
    with pm.Model() as model:
        z = pm.Bernoulli("z", pm.Beta("w", 1, 1), shape=rows)
        pm.Normal("y", pm.Normal("mu", 0, apart, shape=2)[z], 1, observed=y)

    def z_given(w, mu):
        odds = weighted * special.logit(w) + ((y - mu[0]) ** 2 - (y - mu[1]) ** 2) / 2
        return stats.bernoulli(special.expit(odds))

    return model, {"z": z_given}


@pytest.mark.parametrize(("rows", "apart"), [(500, 3), (100, 30), (20, 3000)])
def test_labels_are_compared_where_their_probabilities_have_digits(rows, apart):
    assert verdicts(*labels(rows, apart, True)) == {"pass"}
    assert verdicts(*labels(rows, apart, False)) == {"fail"}


def test_a_failure_on_labels_names_a_site_and_both_probabilities():
    y = np.array([0.1, 0.4, 2.0])
    with pm.Model() as model:
        pm.Normal("y", pm.Bernoulli("z", 0.5, shape=3), 1, observed=y)
    result = check(model, {"z": stats.bernoulli(special.expit(y - [0.5, 0.4, 0.5]))}, seed=0)
    assert f"P(z[1] = 1) is 0.5, should be {special.expit(-0.1):.4g}" in result.summary


@pytest.mark.parametrize(("odds", "expected"), [(0.3 / 0.7, "pass"), (1, "fail")])
def test_spike_and_slab_needs_its_prior_odds(odds, expected):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4))
    with pm.Model() as model:
        beta = pm.Normal("beta", 0, pt.where(pm.Bernoulli("g", 0.3, shape=4), 5, 0.1))
        pm.Normal("y", X @ beta, 1, observed=rng.normal(X @ [3, 2, -2, 4]))

    def g_given(beta):
        ratio = stats.norm.logpdf(beta, 0, 5) - stats.norm.logpdf(beta, 0, 0.1)
        return stats.bernoulli(special.expit(np.log(odds) + ratio))

    assert verdicts(model, {"g": g_given}) == {expected}


def test_probabilities_that_are_all_0_or_1_confirm_nothing():
    with pm.Model() as model:
        pm.Normal("y", 100.0 * pm.Bernoulli("z", 0.3, shape=2), 1, observed=[0.0, 100])
    result = check(model, {"z": stats.bernoulli([0.0, 1.0])}, sample=False, seed=0)
    assert result.verdict == "inconclusive"
    assert "rounds to 0 or 1" in result.summary


def test_an_entry_of_a_cycle_that_leaves_out_a_variable_does_not_pass():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 5))
    y = rng.normal(X @ [2, 0, 0, -1, 0])
    with pm.Model() as model:
        s2, u = pm.InverseGamma("s2", 1, 1), pm.InverseGamma("u", 1, 1.125, shape=5)
        pm.Normal("y", X @ pm.Normal("beta", 0, (s2 / u) ** 0.5), s2**0.5, observed=y)

    def beta_given(u, s2):
        V = np.linalg.inv(X.T @ X + np.diag(u))
        return stats.multivariate_normal(V @ X.T @ y, s2 * V)

    claim = {
        "beta": beta_given,
        "u": lambda beta: stats.invgauss(1 / (1.5 * abs(beta)), scale=2.25),
    }
    result = check(model, claim, seed=0)
    assert result.verdict != "pass"
    assert "u also depends on s2" in str(result)


def test_nothing_confirmed_is_no_pass_and_nor_are_conditionals_of_no_posterior():
    with pm.Model() as model:
        pm.Normal("y", pm.Flat("a") + pm.Flat("b"), 1, observed=Y)
    short = {"sampler": Sampler(draws=100, tune=100), "seed": 0}
    assert check(model, {}, marginals={"a": stats.norm(50, 1)}, **short).verdict == "inconclusive"
    claim = {
        "a": lambda b: stats.norm(Y.mean() - b, 0.5),
        "b": lambda a: stats.norm(Y.mean() - a, 0.5),
    }
    result = check(model, claim, **short)
    assert result.verdict == "inconclusive"
    assert "improper" in result.summary


def test_a_posterior_that_is_a_sliver_of_the_claim_is_found():
    with pm.Model() as model:
        centre = pm.Uniform("centre", 0, 1000)
        pm.Uniform("y", centre - 0.5, centre + 0.5, observed=[31.2, 31.7, 31.4])
    assert verdicts(model, {"centre": stats.uniform(31.2, 0.5)}) == {"pass"}
    assert verdicts(model, {"centre": stats.uniform(31.2, 31.7)}) == {"fail"}


def test_a_table_on_a_variable_with_very_many_states():
    with pm.Model() as model:
        pm.DiscreteUniform("y", 1, pm.DiscreteUniform("n", 1, 100_000), observed=[19, 40, 42, 60])
    n = np.arange(60, 1001)
    table = stats.rv_discrete(values=(n, n**-4.0 / (n**-4.0).sum()))
    assert verdicts(model, {"n": table}, 1) == {"fail"}


def test_a_variable_with_no_entry_is_still_set_near_its_posterior():
    y = np.random.default_rng(0).normal(1e4, 1, 50)
    for prior in (pm.Normal, pm.Cauchy):  # its conditional has a family, or none
        with pm.Model() as model:
            pm.Normal("y", prior("mu", 0, 1e5), tau=pm.Gamma("tau", 2, 2), observed=y)
        for rate, expected in ((2, "pass"), (0, "fail")):
            claim = {
                "tau": lambda mu, b=rate: stats.gamma(27, scale=1 / (b + ((y - mu) ** 2).sum() / 2))
            }
            assert verdicts(model, claim) == {expected}


def test_the_mean_of_an_empty_cluster_is_a_mistake_if_clusters_may_be_empty():
    y = np.array([-1, 0, 0.5, 1, 2, 0.3])
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu", shape=2)[pm.Bernoulli("z", 0.5, shape=6)], 1, observed=y)

    def mu_given(z):
        n, means = np.bincount(z, minlength=2), np.array([y[z == k].mean() for k in (0, 1)])
        return stats.norm(n * means / (1 + n), (1 + n) ** -0.5)

    result = check(model, {"mu": mu_given}, sample=False, seed=1)
    assert result.verdict == "fail"
    assert "NaN" in result.summary


def test_a_function_is_first_tried_where_the_model_is_possible():
    y = np.array([30_500.0, 42_000, 61_000])
    with pm.Model() as model:
        pm.Pareto("y", pm.Gamma("a", 1, 1), pm.Uniform("c", 0, 1e6), observed=y)
    claim = {"a": lambda c: stats.gamma(4, scale=1 / (1 + np.log(y / c).sum()))}
    assert verdicts(model, claim) == {"pass"}


@pytest.mark.parametrize(("upper", "expected"), [(3000, "pass"), (100, "fail")])
def test_a_density_that_is_wrong_only_where_there_is_no_mass(upper, expected):
    with pm.Model() as model:
        pm.Truncated("y", pm.Geometric.dist(pm.Beta("p", 2, 2)), upper=upper, observed=[2, 3, 1])
    assert verdicts(model, {"p": stats.beta(5, 5)}) == {expected}
