"""The distributions that Gibbs samplers need, against mpmath."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from conjugacy.distributions import Categorical, InverseGaussian, PolyaGamma

RARE = 1e-4  # the chance that right draws fail one test
POLYA_GAMMAS = [(0.3, 1.0), (1, 0.0), (1, -2.5), (2.5, 1.0), (1, 300.0), (12, 0.05), (150, 3.0)]
CONTINUOUS = [
    *(PolyaGamma(b, c) for b, c in POLYA_GAMMAS),
    *(InverseGaussian(*p) for p in [(2.0, 0.7), (1e9, 0.5), (0.01, 4e3)]),
]


@pytest.mark.parametrize("logits", [[0.3, -1.0, 2.0], [0, -50, -900], [1e8, 1e8 - 3, -np.inf]])
def test_a_categorical_keeps_the_digits_of_every_state(logits):
    with mp.workdps(60):
        total = mp.log(sum(mp.exp(v) for v in logits))
        right = [float(v - total) for v in logits]
    assert_allclose(Categorical(logits=logits).logpmf([0, 1, 2]), right, rtol=1e-14)


def test_an_array_of_categoricals_is_elementwise():
    probs = np.array([[0.2, 0.5, 0.3], [0.0, 0.9, 0.1]])
    d = Categorical(probs=probs)
    assert_allclose(
        d.pmf([[0, 0], [2, 1], [3, -1], [0.5, 2]]), [[0.2, 0], [0.3, 0.9], [0, 0], [0, 0.1]]
    )
    assert_allclose([d.cdf(1), d.mean(), d.var()], [[0.7, 0.9], [1.1, 1.1], [0.49, 0.09]])
    assert_allclose(d.entropy(), stats.entropy(probs, axis=1))
    assert np.array_equal(d.support(), [[0, 1], [2, 2]])
    assert d.ppf([[0], [0.69], [0.71], [1]]).tolist() == [[0, 1], [1, 1], [2, 1], [2, 2]]
    draws = d.rvs(size=(4000, 2), random_state=1)
    assert stats.chisquare(np.bincount(draws[:, 0]), 4000 * probs[0]).pvalue > RARE
    assert draws[:, 1].min() == 1
    assert d.rvs(random_state=1).shape == (2,)


def test_probabilities_that_do_not_sum_to_one_make_no_distribution():
    d = Categorical(probs=[0.2, 0.2])
    assert np.isnan(d.logpmf(0))
    with pytest.raises(ValueError, match="sum to 1"):
        d.rvs()
    with pytest.raises(TypeError, match="either"):
        Categorical()


@pytest.mark.parametrize(("b", "c"), POLYA_GAMMAS)
def test_the_polya_gamma_density_keeps_its_digits_in_both_tails(b, c):
    def right(x, b=mp.mpf(b), c=mp.mpf(c)):  # noqa: B008
        terms = (
            mp.binomial(-b, n) * (2 * n + b) * mp.exp(-((2 * n + b) ** 2) / (8 * x))
            for n in range(300)
        )
        scale = (2 * mp.cosh(c / 2)) ** b / (2 * mp.sqrt(2 * mp.pi * x**3))
        return float(mp.log(scale * sum(terms)) - c**2 * x / 2)

    d = PolyaGamma(b, c)
    x = np.append(d.mean() / [30, 3], d.mean() + np.sqrt(d.var()) * np.array([0, 2, 6, 15, 40]))
    with mp.workdps(200):
        assert_allclose(d.logpdf(x), [right(mp.mpf(v)) for v in x], rtol=1e-13, atol=1e-12)


def test_the_inverse_gaussian_is_by_mean_and_shape():
    mu, lam, x = mp.mpf(2), mp.mpf("0.7"), [0.01, 1.5, 300.0]
    right = [
        mp.log(lam / (2 * mp.pi * v**3)) / 2 - lam * (v - mu) ** 2 / (2 * mu**2 * v) for v in x
    ]
    assert_allclose(InverseGaussian(2, 0.7).logpdf(x), np.array(right, float), rtol=1e-14)


@pytest.mark.parametrize("d", CONTINUOUS)
def test_draws_and_the_cdf_follow_the_density(d):
    draws = d.rvs(size=5000, random_state=2)
    edges = np.quantile(d.rvs(size=500, random_state=3), np.linspace(0.02, 0.98, 15))
    expected = len(draws) * np.diff(d.cdf(edges), prepend=0, append=1)
    assert stats.chisquare(np.bincount(np.searchsorted(edges, draws)), expected).pvalue > RARE
    x = np.quantile(draws, [0, 0.2, 0.7, 1])
    mass = integrate.tanhsinh(lambda t: d.pdf(np.exp(t)) * np.exp(t), np.log(x[:-1]), np.log(x[1:]))
    assert_allclose(np.diff(d.cdf(x)), mass.integral, atol=1e-9)
    assert d.logpdf([-1, 0, np.inf]).tolist() == [-np.inf] * 3
    assert d.cdf([-1, 0, np.inf]).tolist() == [0, 0, 1]


@pytest.mark.parametrize(("b", "c"), POLYA_GAMMAS)
def test_polya_gamma_moments_are_those_of_its_sum_of_gammas(b, c):
    def cumulant(power):
        term = lambda k: b / (2 * (mp.pi * (k + 0.5)) ** 2 + c**2 / 2) ** power  # noqa: E731
        return float(mp.nsum(term, [0, mp.inf], method="euler-maclaurin"))

    d = PolyaGamma(b, c)
    assert_allclose([d.mean(), d.var()], [cumulant(1), cumulant(2)], rtol=1e-9)


@pytest.mark.parametrize("family", [PolyaGamma, InverseGaussian])
def test_parameters_broadcast(family):
    d, x = family([[1.0], [7.5]], [0.5, 2.0, 3.0]), 0.4
    assert d.rvs(random_state=0).shape == d.mean().shape == (2, 3)
    assert d.rvs(size=(4, 2, 3), random_state=0).shape == (4, 2, 3)
    assert_allclose(d.logpdf(x)[1, 2], family(7.5, 3.0).logpdf(x))
    assert np.isnan(family(-1.0, 1.0).logpdf(x))
