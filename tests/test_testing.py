import pymc as pm
import pytest
from scipy import stats

from conjugacy import Moments
from conjugacy.testing import Inconclusive, PosteriorMismatch, assert_posterior

pytest_plugins = ["pytester"]

USERS_TESTS = """
import pymc as pm
from scipy import stats
from conjugacy.testing import assert_posterior

with pm.Model() as model:
    pm.Poisson("y", pm.Gamma("rate", 2, 3), observed=[4, 6, 11])

def test_wrong():
    assert_posterior(model, {"rate": stats.gamma(23, scale=6)}, sample=False, seed=5)

def test_raises():
    assert_posterior(model, {"rate": lambda: 1 / 0})
"""


@pytest.fixture(scope="module")
def model():
    with pm.Model() as model:
        pm.Poisson("y", pm.Gamma("rate", 2, 3), observed=[4, 6, 11])
    return model


def test_a_pass_returns_its_result(model):
    assert assert_posterior(model, {"rate": stats.gamma(23, scale=1 / 6)}, seed=0).draws >= 4000


def test_wrong_and_inconclusive_are_different_failures(model):
    with pytest.raises(PosteriorMismatch, match=r"^FAIL"):
        assert_posterior(model, {"rate": stats.gamma(24, scale=1 / 6)}, sample=False)
    with pm.Model() as underived:
        pm.StudentT("x", 5, shape=3)
    with pytest.raises(Inconclusive, match="does not show that the claim is wrong"):
        assert_posterior(underived, {"x": Moments(mean=0)}, sample=False)


def test_pytest_shows_the_explanation_and_none_of_our_frames(pytester):
    pytester.makepyfile(USERS_TESTS)
    run = pytester.runpytest_subprocess("-p", "no:cacheprovider", "-p", "no:hypothesispytest")
    run.assert_outcomes(failed=2)
    output = run.stdout.str()
    assert "a rate passed as a scale" in output
    assert "Replay with seed=5" in output
    assert "The claim for 'rate' raises ZeroDivisionError" in output
    assert "conjugacy/" not in output
