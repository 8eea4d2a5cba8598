"""A class of the user's own must be a distribution: normalised, with its own draws and CDF."""

from types import SimpleNamespace

import numpy as np
import pymc as pm
import pytest
from scipy import stats

from conjugacy import check

RIGHT = stats.norm(1, 5**-0.5)


@pytest.fixture(scope="module")
def model():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu"), 1, observed=[1.2, 0.3, 0.9, 2.6])
    return model


def copy_of(dist, **changes):
    methods = {name: getattr(dist, name, None) for name in ("logpdf", "logpmf", "rvs")}
    return SimpleNamespace(**{k: v for k, v in (methods | changes).items() if v})


def lumpy_draws(size=None, random_state=None):
    return RIGHT.rvs(size, random_state) + 499 * (random_state.random(size) < 0.005)


def lumpy_logpdf(x):
    return np.logaddexp(np.log(0.995) + RIGHT.logpdf(x), np.log(0.005) + stats.norm.logpdf(x, 500))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"rvs": stats.norm(1, 0.2).rvs}, "its rvs does not draw from its own density"),
        ({"cdf": stats.norm(1.01, 5**-0.5).cdf}, "its CDF does not match"),
        ({"logpdf": lambda x: RIGHT.logpdf(x) + 0.01}, "adds up to about 1.01"),
        ({"logpdf": lumpy_logpdf}, "wrong"),
        ({"logpdf": lumpy_logpdf, "rvs": lumpy_draws}, "wrong"),
    ],
)
def test_each_part_is_held_against_the_density(model, changes, words):
    result = check(model, {"mu": copy_of(RIGHT, **changes)}, sample=False, seed=0)
    assert result.verdict == "fail"
    assert words in result.summary


@pytest.mark.parametrize(
    ("variable", "dist"),
    [
        (lambda: pm.Gamma("x", 0.05, 1), stats.gamma(0.05)),
        (lambda: pm.Beta("x", 0.5, 0.5), stats.beta(0.5, 0.5)),
        (lambda: pm.Uniform("x", 2, 5), stats.uniform(2, 3)),
        (lambda: pm.Cauchy("x", 0, 1), stats.cauchy()),
        (lambda: pm.Pareto("x", 0.3, 2), stats.pareto(0.3, scale=2)),
        (lambda: pm.Laplace("x", 0, [1, 2, 3]), stats.laplace(0, [1, 2, 3])),
        (lambda: pm.Poisson("x", 400), stats.poisson(400)),
        (lambda: pm.Dirichlet("x", [1, 2, 3]), stats.dirichlet([1, 2, 3])),
        (
            lambda: pm.MvNormal("x", [0, 1], np.eye(2) + 1),
            stats.multivariate_normal([0, 1], np.eye(2) + 1),
        ),
    ],
)
def test_awkward_but_sound_classes_pass(variable, dist):
    with pm.Model() as model:
        variable()
    for seed in range(2):
        result = check(model, {"x": copy_of(dist)}, sample=False, seed=seed)
        assert result.verdict == "pass", result


@pytest.mark.parametrize("size", [1, 3, 40])
def test_an_unnormalised_link_cannot_hide_a_wrong_shape(size):
    with pm.Model() as model:
        pm.Normal("w", 0, pm.InverseGamma("s2", 2, 3) ** 0.5, shape=size)

    def w_given(s2):
        right = stats.multivariate_normal(np.zeros(size), s2)
        return copy_of(right, logpdf=lambda x: right.logpdf(x) + size / 2 * np.log(s2))

    claim = {"w": w_given, "s2": stats.invgamma(2 + size / 2, scale=3)}
    result = check(model, claim, sample=False, seed=0)
    assert result.verdict == "fail"
    assert "The claim for w | s2 is wrong: it is no distribution" in result.summary


def test_a_density_that_is_wrong_on_a_small_part_of_its_mass(model):
    def dented(x):
        z = (np.asarray(x) - 1) * 5**0.5
        return RIGHT.logpdf(x) + np.where(abs(z - 0.8) < 0.04, np.sign(z - 0.8) / 100, 0)

    for seed in range(3):
        assert (
            check(model, {"mu": copy_of(RIGHT, logpdf=dented)}, sample=False, seed=seed).verdict
            == "fail"
        )


def test_the_draws_of_a_finite_class_are_tested_too():
    with pm.Model() as model:
        pm.Binomial("k", 5, 0.3)
    claim = {"k": copy_of(stats.binom(5, 0.3), rvs=stats.binom(5, 0.5).rvs)}
    assert "its rvs does not" in check(model, claim, sample=False, seed=0).summary
