"""Claims in another parameterisation than the model's."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import stats

from conjugacy import check

Y = np.array([4.0, 6.0, 11.0])


def exactly(model, claim, **options):
    return check(model, claim, sample=False, seed=0, **options)


@pytest.fixture(scope="module")
def by_precision():
    with pm.Model() as model:
        tau = pm.Gamma("tau", 2, 3)
        s2 = pm.Deterministic("s2", 1 / tau)
        pm.Normal("y", pm.Normal("mu", 1, (s2 / 2) ** 0.5), s2**0.5, observed=Y)
    return model


def mu_given(s2):
    return stats.norm(4.6, (s2 / 5) ** 0.5)


def test_a_chain_in_the_variance_of_a_model_in_the_precision(by_precision):
    claim = {"s2": stats.invgamma(3.5, scale=37.6), "mu": mu_given}
    evidence = stats.multivariate_t(np.ones(3), 1.5 * (np.eye(3) + 0.5), df=4).logpdf(Y)
    predictive = {"y": stats.t(7, 4.6, np.sqrt(37.6 / 3.5 * 1.2))}
    result = check(by_precision, claim, log_evidence=evidence, predictive=predictive, seed=0)
    assert (result.verdict, result.scope, result.unclaimed) == ("pass", "joint", ())
    assert {"tau", "s2"} <= set(result.idata.posterior)
    wrong = exactly(by_precision, claim | {"s2": stats.invgamma(3.5, scale=37.6001)})
    assert wrong.checks["exact"] == "fail"


def test_a_function_may_name_the_deterministic_for_its_variable(by_precision):
    claim = {"tau": stats.gamma(3.5, scale=1 / 37.6), "mu": mu_given}
    assert exactly(by_precision, claim).verdict == "pass"
    assert exactly(by_precision, claim | {"mu": lambda s2: mu_given(1.0001 * s2)}).verdict == "fail"


@pytest.mark.parametrize(("b", "expected"), [(5, "pass"), (5.0001, "fail")])
def test_odds_beside_their_probability(b, expected):
    with pm.Model() as model:
        p = pm.Beta("p", 3, 5, shape=2)
        pm.Deterministic("odds", p / (1 - p))
    assert exactly(model, {"odds": stats.betaprime(3, b)}).verdict == expected
    assert (
        exactly(model, {"p": stats.beta(3, 5), "odds": stats.betaprime(3, b)}).verdict == expected
    )


@pytest.mark.parametrize(("df", "expected"), [(5, "pass"), (5.001, "fail")])
def test_a_covariance_for_its_inverse(df, expected):
    scale = np.array([[2, 0.5], [0.5, 1]])
    with pm.Model() as model:
        pm.Deterministic("cov", pt.linalg.inv(pm.Wishart("precision", 5, scale)))
    assert exactly(model, {"cov": stats.invwishart(df, np.linalg.inv(scale))}).verdict == expected


@pytest.mark.parametrize(("factor", "expected"), [(1, "pass"), (1.0001, "fail")])
def test_an_affine_map(factor, expected):
    A = np.array([[1.0, 2], [0, 3]])
    with pm.Model() as model:
        pm.Deterministic("v", A @ pm.Normal("w", shape=2) + 1)
    assert (
        exactly(model, {"v": stats.multivariate_normal([1, 1], factor * A @ A.T)}).verdict
        == expected
    )


@pytest.mark.parametrize("fold", [lambda x: (x - 40) ** 2, lambda x: pt.maximum(x, -2), pt.sin])
def test_a_map_that_folds_is_not_taken_for_a_change_of_variables(fold):
    with pm.Model() as model:
        pm.Deterministic("d", fold(pm.Normal("x")))
    assert exactly(model, {"d": stats.norm()}).verdict != "pass"
