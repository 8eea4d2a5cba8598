"""A failure names the factor whose term is wrong, and gives the right formula."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats

from conjugacy import Each, Kernel, check, report
from conjugacy.distributions import Categorical
from tests.harness.mistakes import regression

RNG = np.random.default_rng(3)
X, Y = RNG.normal(0.4, 1, (9, 3)), RNG.normal(1, 2, 9)


@pytest.fixture(scope="module")
def lasso():
    with pm.Model() as model:
        s2, t2 = pm.InverseGamma("s2", 2.7, 1.6), pm.Exponential("t2", 1, shape=3)
        beta = pm.Normal("beta", 0.3, (s2 * t2) ** 0.5)
        pm.Normal("y", pm.Data("X", X) @ beta, s2**0.5, observed=Y)
    return model


def named(model, claim):
    result = check(model, claim, sample=False, seed=0)
    assert result.verdict == "fail"
    found = [f for entry in result.entries for f in entry.findings if f.kind == "factor"]
    return result, [f.factor for f in found]


def noise(prior=1, weights=1, data=1):
    def given(beta, t2):
        squares = weights * np.sum((beta - 0.3) ** 2 / t2) + data * np.sum((Y - X @ beta) ** 2)
        return stats.invgamma(2.7 + 6, scale=prior * 1.6 + squares / 2)

    return {"s2": given}


@pytest.mark.parametrize(
    ("claim", "factor", "text"),
    [
        (noise(weights=0), "beta", "scale lacks the term from `beta`, Σ (beta − 0.3)²/(2 t2)"),
        (noise(data=2), "y", "the term from `y` is twice too large in scale"),
        (noise(prior=0.5), "s2", "the term from `s2` is only half its size in scale"),
    ],
)
def test_the_term_is_named_and_the_formula_follows(lasso, claim, factor, text):
    result, factors = named(lasso, claim)
    assert factors == [factor]
    assert text in result.summary
    assert "scale = 1.6 + Σ (beta − 0.3)²/(2 t2) + Σ (y − X @ beta)²/2" in str(result)
    assert result.to_dict()["entries"][0]["findings"][0]["factor"] == factor


@pytest.mark.parametrize("claim", [noise(data=1.3), noise(weights=0, data=2)])
def test_no_term_is_named_unless_it_explains_the_whole_miss(lasso, claim):
    assert named(lasso, claim)[1] == []


def test_two_terms_that_would_both_explain_it_are_not_named():
    with pm.Model() as model:  # the prior's rate and the data's are both 3
        pm.Poisson("y", pm.Gamma("rate", 2, 3), observed=[4, 6, 11])
    assert named(model, {"rate": stats.gamma(23, scale=1 / 3)})[1] == []
    result, factors = named(model, {"rate": stats.gamma(2, scale=1 / 3)})
    assert factors == ["y"]
    assert "this is the prior: the data are left out" in result.summary


def test_a_block_that_leaves_out_the_priors_mean(lasso):
    def given(s2, t2):
        cov = np.linalg.inv(np.diag(1 / t2) + X.T @ X)
        return stats.multivariate_normal(cov @ X.T @ Y, s2 * cov)

    result, factors = named(lasso, {"beta": given})
    assert factors == ["beta"]
    assert "shift lacks the term from `beta`, 0.3/(s2 t2)" in result.summary


def test_a_link_of_a_chain_that_lacks_the_priors_quadratic():
    r = regression(np.random.default_rng(0), 6, known=False)
    scale = 3 + np.sum((r.y - r.X @ r.mu) ** 2) / 2
    result, factors = named(r.model, r.claim | {"s2": stats.invgamma(r.a, scale=scale)})
    assert factors == ["w"]
    assert "scale lacks the term from `w`, Σ (w − m)²/8" in result.summary
    assert "where w is its mean" in str(result)


def test_a_site(lasso):
    def given(i, beta, s2, t2):
        rest = Y - X @ beta + X[:, i] * beta[i]
        precision = (2 / t2[i] + X[:, i] @ X[:, i]) / s2
        return stats.norm((0.3 / t2[i] + X[:, i] @ rest) / s2 / precision, precision**-0.5)

    result, factors = named(lasso, {"beta": Each(given)})
    assert factors == ["beta"]
    assert "twice too large in precision" in result.summary


def test_a_kernel_with_no_family():
    with pm.Model() as model:
        pm.Bernoulli("y", logit_p=pm.Normal("v", 0.3, 2), observed=[1, 0, 1])
    result, factors = named(model, {"v": Kernel(lambda v: 2 * v - 3 * np.logaddexp(0, v))})
    assert factors == ["v"]
    assert "the log density lacks the term from `v`, which is the prior" in result.summary


def test_labels_without_their_prior_odds():
    with pm.Model() as model:
        z = pm.Categorical("z", pm.Dirichlet("weights", [2, 1, 3]), shape=9)
        pm.Normal("y", pm.Normal("mu", 0, 2, shape=3)[z], 1.5, observed=Y)
    wrong = {"z": lambda weights, mu: Categorical(logits=-((Y[:, None] - mu) ** 2) / 4.5)}
    result, factors = named(model, wrong)
    assert factors == ["z"]
    assert "lacks the term from `z`, log weights[z]" in str(result)


def test_a_wisharts_scale_added_where_its_inverse_should_be():
    rows, scale = np.array([[1.0, 2], [0, -1], [2, 1]]), np.diag([2, 0.5])
    with pm.Model() as model:
        precision = pm.Wishart("precision", nu=4, V=pm.Data("V", scale))
        pm.MvNormal("y", np.zeros(2), tau=precision, observed=rows)
    wrong = stats.wishart(7, np.linalg.inv(scale + rows.T @ rows))
    result, factors = named(model, {"precision": wrong})
    assert factors == ["precision"]
    assert "is inverted in inverse_scale, where it should be V⁻¹" in result.summary


def test_a_claim_that_takes_its_bound_from_the_data_is_not_the_prior():
    with pm.Model() as model:
        pm.Uniform("y", 0, pm.Pareto("top", 2.5, 1, initval=9), observed=[1.3, 3])
    result, factors = named(model, {"top": stats.pareto(2.5, scale=3)})
    assert factors == ["y"]
    assert "shape lacks the term from `y`, 2" in result.summary


def test_the_report_typesets_the_right_formula(lasso):
    page = report(named(lasso, noise(weights=0))[0])
    assert "It should be s2 | " in page.text()
    assert "<mfrac>" in page.html()
    assert "from s2, beta, y" in page.markdown()
    assert '"parameter": "shape"' in page.json()


def test_the_only_factor_is_not_blamed():
    with pm.Model() as model:
        pm.Gamma("rate", 23, 6)
    result, factors = named(model, {"rate": stats.gamma(23, scale=6)})
    assert factors == []
    assert "a rate passed as a scale" in result.summary


def test_a_shape_that_is_off_by_one_is_not_taken_for_half_a_prior():
    with pm.Model() as model:
        pm.Poisson("y", pm.Gamma("rate", 2, 3), observed=[4, 6, 11])
    result = check(model, {"rate": stats.gamma(22, scale=1 / 6)}, sample=False, seed=0)
    assert "1 too small" in result.summary
    assert "half" not in str(result)
