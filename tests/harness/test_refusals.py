import numpy as np
import pymc as pm
import pytest
from scipy import stats

from conjugacy import InputError, Moments, Sampler, check
from tests.harness import zoo

W = np.zeros((4, 100, 3))


@pytest.fixture(scope="module")
def given():
    return zoo.unknown_noise(np.random.default_rng(0), 12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"claim": {"s3": stats.norm()}}, "'s3', which is no variable of the model"),
        ({"claim": {"y": stats.norm()}}, "'y' is observed"),
        ({"claim": {"w": lambda sigma: None}}, "'w' takes 'sigma', which is no variable"),
        ({"claim": {"w": lambda w: None}}, "takes 'w' itself"),
        ({"claim": {"w": lambda s2: 1 / 0}}, "claim for 'w' at s2 = .* raises ZeroDivisionError"),
        ({"claim": {"w": lambda s2: None}}, "'w' .* is a NoneType, not a distribution"),
        ({"claim": {"w": stats.norm(np.zeros(4))}}, r"'w' describes values of shape \(4,\)"),
        ({"claim": {"w": stats.norm(np.zeros((3, 1)))}}, r"'w' describes values of shape \(3, 1\)"),
        ({"claim": {"w": stats.multivariate_normal([0, 0])}}, r"shape \(2,\), but .* \(3,\)"),
        ({"claim": {"w": Moments(cov=np.eye(2))}}, r"cov of shape \(2, 2\)"),
        ({"claim": {"s2": 2.0}}, "'s2' is a float, not a distribution"),
        ({"claim": {"s2": stats.invgamma}}, "without its parameters"),
        ({"claim": {"s2": stats.invgamma(np.nan)}}, "'s2' has NaN"),
        ({"claim": {"s2": stats.norm(np.nan)}}, "'s2' has NaN"),
        ({"claim": {"s2": stats.poisson(2)}}, "'s2' is discrete, but the variable is continuous"),
        ({"claim": stats.norm()}, "must be a dict"),
        ({"claim": {}, "predictive": None, "new_data": None}, "claim is empty"),
        ({"model": None}, "must be a pymc.Model"),
        ({"predictive": {"z": stats.norm()}}, "'z', which is no observed variable"),
        ({"predictive": {"y": stats.norm(np.zeros(5))}}, r"rows of shape \(5,\)"),
        ({"predictive": {"y": stats.multivariate_normal(np.zeros(7))}}, r"rows of shape \(7,\)"),
        ({"predictive": None}, "new_data is only of use"),
        ({"new_data": {"Z": 1}}, "'Z', which is no pm.Data"),
        ({"new_data": {"X": np.ones((2, 4))}}, "new_data does not fit"),
        ({"new_data": {"X": np.full((2, 3), np.nan)}}, "holds NaN"),
        ({"log_evidence": np.nan}, "must be finite"),
        ({"idata": {"w": W}}, "no draws of 's2'"),
        ({"idata": {"w": W[..., :2], "s2": W[..., 0]}}, r"not \(chain, draw, 3\)"),
        ({"idata": {"w": W * np.nan, "s2": W[..., 0]}}, "NaN or infinity"),
        ({"sample": False, "exact": False}, "nothing would be checked"),
        ({"seed": -1}, "seed must be"),
        ({"tolerance": -1}, "tolerance must be"),
    ],
)
def test_bad_input_is_named_before_any_sampling(given, monkeypatch, change, message):
    monkeypatch.setattr(Sampler, "run", lambda *_: pytest.fail("it sampled"))
    with pytest.raises(InputError, match=message):
        check(**given | change)


def test_data_that_the_model_rules_out():
    with pm.Model() as model:
        pm.Poisson("y", pm.Gamma("rate", 2, 3), observed=[4, -1])
    for only in ({}, {"sample": False}, {"exact": False}):
        with pytest.raises(InputError, match="data and parameters of 'y'"):
            check(model, {"rate": stats.gamma(5)}, **only)


def test_too_many_draws_are_refused_at_once():
    with pytest.raises(InputError, match="past the limit of 1,000,000"):
        Sampler(draws=10**9)
