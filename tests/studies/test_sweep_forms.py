"""`sweep` on steps, Metropolis ratios and mean fields, whose problems include extreme scales."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats

from conjugacy import Gibbs, MeanField, Metropolis, Step, sweep


@pytest.fixture(scope="module")
def model():
    with pm.Model() as model:
        tau = pm.Gamma("tau", pm.Data("a", 2.6), pm.Data("b", 1.0))
        mu = pm.Normal("mu", pm.Data("m0", 1.3), tau=tau)
        y = pm.Data("y_data", [2.1, 0.4, 1.7, 3.0])
        pm.Normal("y", mu, tau=tau, observed=y, shape=y.shape)
    return model


def sampler(power):
    """With b = 1, as in the model's own data, every power of it is right."""

    def draw_mu(rng, tau, y, m0):
        return rng.normal((m0 + y.sum()) / (1 + len(y)), ((1 + len(y)) * tau) ** -0.5)

    def log_ratio(new, tau, mu, y, m0, a, b):
        rate = b**power + ((mu - m0) ** 2 + np.sum((y - mu) ** 2)) / 2
        return (a + (len(y) + 1) / 2) * np.log(new / tau) - rate * (new - tau)

    walk = Metropolis(lambda tau: stats.lognorm(0.3, scale=tau), log_ratio)
    return lambda: Gibbs({"mu": Step(draw_mu), "tau": walk})


def mean_field(power):
    def derivation(y, m0, a, b):
        mean, shape = (m0 + y.sum()) / (1 + len(y)), a + (len(y) + 1) / 2
        rate = (b**power + ((mean - m0) ** 2 + np.sum((y - mean) ** 2)) / 2) / (1 - 0.5 / shape)
        mu = stats.norm(mean, ((1 + len(y)) * shape / rate) ** -0.5)
        return MeanField({"mu": mu, "tau": stats.gamma(shape, scale=1 / rate)})

    return derivation


@pytest.mark.slow
@pytest.mark.parametrize("form", [sampler, mean_field])
@pytest.mark.parametrize(("power", "verdict"), [(1, "pass"), (-1, "fail")])
def test_a_slip_that_the_models_own_data_hide(model, form, power, verdict):
    assert sweep(model, form(power), problems=4, rows=[2, 30], seed=1).verdict == verdict
