import _thread
import threading

import arviz as az
import numpy as np
import pymc as pm
import pytest
from scipy import stats

from conjugacy import Sampler, check
from conjugacy.harness.chains.health import diagnostics
from conjugacy.harness.density.pymc.model import PyMCDensity
from tests.harness import zoo


def test_models_that_differ_only_in_their_data_share_their_compiled_code():
    a, b = (zoo.poisson(np.random.default_rng(n), n) for n in (3, 300))
    assert PyMCDensity(a["model"]).graph is PyMCDensity(b["model"]).graph
    for given in (a, b):
        rate, right = Sampler().draw(given["model"], 0).values["rate"], given["claim"]["rate"]
        assert abs(rate.mean() - right.mean()) < 0.2 * right.std()


def test_models_that_differ_in_a_constant_or_a_transform_do_not():
    def model(sd=1.0, **more):
        with pm.Model() as model:
            pm.HalfNormal("x", sd, **more)
        return PyMCDensity(model).graph

    assert model() is model()
    assert len({model(), model(2.0), model(default_transform=None), model(initval=3.0)}) == 4


def test_set_data_is_seen_by_the_next_check():
    given = zoo.waiting_time(np.random.default_rng(0), 12)
    assert check(**given, seed=0).verdict == "pass"
    pm.set_data({"seen": np.ones(5)}, model=given["model"])
    a, b = (given["model"][name].get_value() for name in "ab")
    result = check(given["model"], {"rate": stats.gamma(a + 5, scale=1 / (b + 5))}, seed=0)
    assert dict(result.checks) == {"exact": "pass", "sampled": "pass"}


def test_diagnostics_agree_with_arviz():
    chains = np.random.default_rng(0).standard_t(3, (4, 1000, 2)).cumsum(axis=1) % 7
    rhat, bulk, tail = diagnostics(chains.reshape(-1, 2), 4)
    assert rhat == pytest.approx(az.rhat(chains), rel=1e-6)
    assert bulk == pytest.approx(az.ess(chains, method="bulk"), rel=1e-6)
    assert tail == pytest.approx(az.ess(chains, method="tail", prob=(0.05, 0.95)), rel=0.02)


def test_ctrl_c_stops_sampling_without_a_verdict():
    given = zoo.known_noise(np.random.default_rng(0), 50_000)
    Sampler(draws=20, tune=20).draw(zoo.known_noise(np.random.default_rng(0), 3)["model"])
    timer = threading.Timer(1.0, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        check(**given, sampler=Sampler(draws=100_000))
    timer.join()
