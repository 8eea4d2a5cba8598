"""The model under test is the user's, as it is now, and it is left as it was."""

import gc
import subprocess
import sys
import tracemalloc
import weakref

import numpy as np
import pymc as pm
import pytest
from scipy import stats

from conjugacy import Moments, check
from conjugacy.harness.density.pymc import PyMCDensity

Y = np.array([1.2, 0.3, 0.9, 2.6])


def slope(x, y):
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("w") * x, 1, observed=y)
    return model


def slope_posterior(x, y):
    return {"w": stats.norm(x @ y / (1 + x @ x), (1 + x @ x) ** -0.5)}


def with_sd(sd):
    return {"mu": stats.norm(5 / (sd**2 + 4), (1 + 4 / sd**2) ** -0.5)}


@pytest.mark.parametrize("rows", [4, 200])
def test_an_earlier_models_array_is_changed_in_place(rows):
    first, y = np.random.default_rng(0).normal(2, 1, (2, rows))
    x = first.copy()
    earlier = check(slope(x, y), slope_posterior(x, y), seed=0)
    x -= x.mean()
    result = check(slope(first.copy(), y), slope_posterior(first, y), seed=0)
    assert dict(result.checks) == {"exact": "pass", "sampled": "pass"}
    assert check(slope(x, y), slope_posterior(first, y), seed=0).verdict == "fail"
    predicted = earlier.idata["posterior_predictive"]["y"].mean(("chain", "draw"))
    assert predicted.values == pytest.approx(first * earlier.samples["w"].mean(), abs=0.1)


def test_large_arrays_count_as_data_and_compile_nothing():
    a, b = (slope(*np.random.default_rng(seed).normal(size=(2, 200))) for seed in (1, 2))
    assert PyMCDensity(a).graph is PyMCDensity(b).graph


def test_a_logp_that_reads_a_global():
    sd = 2.0
    with pm.Model() as model:
        pm.CustomDist(
            "y", pm.Normal("mu"), logp=lambda v, mu: -0.5 * ((v - mu) / sd) ** 2, observed=Y
        )
    for sd in (2.0, 3.0):
        assert check(model, with_sd(sd), sample=False, seed=0).verdict == "pass"
    assert check(model, with_sd(2.0), sample=False, seed=0).verdict == "fail"


def test_a_logp_that_closes_over_data():
    with pm.Model() as model:
        sd = pm.Data("sd", 1.0)
        logp = lambda v, mu: pm.logp(pm.Normal.dist(mu, sd), v)  # noqa: E731
        pm.CustomDist("y", pm.Normal("mu"), logp=logp, observed=Y)
    assert check(model, with_sd(1), sample=False, seed=0).verdict == "pass"
    result = check(PyMCDensity(model, {"sd": 3.0}), with_sd(3), seed=0)
    assert dict(result.checks) == {"exact": "pass", "sampled": "pass"}
    assert sd.get_value() == 1


def test_the_tree_is_of_the_data_as_checked():
    with pm.Model(coords={"row": list("abcd")}) as model:
        x, seen = pm.Data("x", np.arange(4.0), dims="row"), pm.Data("seen", Y, dims="row")
        y = pm.Normal("y", pm.Normal("w") * x, 1, observed=seen, dims="row")
    result = check(model, slope_posterior(np.arange(4.0), Y), seed=0)
    pm.set_data({"x": [7.0, 8], "seen": [0.0, 0]}, model=model, coords={"row": ["e", "f"]})
    generator = y.owner.inputs[0].get_value().bit_generator.state
    tree = result.idata
    assert list(tree["posterior_predictive"]["y"]["row"].values) == list("abcd")
    assert list(tree["observed_data"]["y"].values) == list(Y)
    assert list(tree["constant_data"]["x"].values) == [0, 1, 2, 3]
    assert list(x.get_value()) == [7, 8]
    assert y.owner.inputs[0].get_value().bit_generator.state == generator


def test_supplied_draws_are_copied():
    claim = slope_posterior(Y, Y)
    draws = claim["w"].rvs((4, 1000), random_state=0)
    result = check(slope(Y, Y), claim, idata={"w": draws}, seed=0)
    draws[:] = 0
    assert result.samples["w"].std() == pytest.approx(claim["w"].std(), rel=0.1)


@pytest.mark.parametrize("hold", [lambda name, values: values, pm.Data])
def test_a_deleted_models_data_are_freed(hold):
    def checked(rows):
        x, y = np.random.default_rng(0).normal(size=(2, rows))
        with pm.Model() as model:
            pm.Normal("y", pm.Normal("w") * hold("x", x), 1, observed=hold("seen", y))
        assert check(model, slope_posterior(x, y), sample=False, seed=0).verdict == "pass"
        return weakref.ref(model)

    checked(100)
    tracemalloc.start()
    model = checked(500_000)  # 4 MB in each array
    gc.collect()
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert model() is None
    assert kept < 2_000_000


def test_the_compound_step_samples_the_data_that_it_is_given():
    with pm.Model() as model:
        pm.Binomial("y", pm.Poisson("k", 5), 0.5, observed=pm.Data("seen", 1))
    result = check(PyMCDensity(model, {"seen": 12}), {"k": Moments(mean=14.5)}, seed=0)
    assert result.verdict == "pass"
    assert model["seen"].get_value() == 1


@pytest.mark.slow
def test_nutpie_can_still_be_imported_and_the_process_exits_cleanly():
    script = """
import sys, pymc as pm, conjugacy
from scipy import stats
with pm.Model() as model:
    pm.Truncated("x", pm.Logistic.dist(0, 1), lower=0)
for seed in range(3):
    assert conjugacy.check(model, {"x": stats.halflogistic()}, seed=seed).verdict == "pass"
assert "nutpie._lib" in sys.modules and "arviz" not in sys.modules
import nutpie
assert nutpie.ChainProgress and nutpie._lib is sys.modules["nutpie._lib"]
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
