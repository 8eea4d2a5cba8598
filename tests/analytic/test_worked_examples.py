"""Published worked examples, and small cases on which other libraries have gone wrong."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from conjugacy import analytic as A

Y = [4, 6, 11]


@pytest.fixture(scope="module")
def textbook(reference):
    return json.loads((reference / "textbook.json").read_text(encoding="utf-8"))


def assert_printed_as(value, printed):
    assert f"{value:.{len(printed.partition('.')[2])}f}" == printed


def test_placenta_previa(textbook):
    example = textbook["bda3_placenta_previa"]
    published = example["published"]
    y, trials = example["data"]["successes"], example["data"]["trials"]
    posterior = A.BetaBinomial(a=1, b=1).update(y, trials)
    assert [posterior.a, posterior.b] == list(map(float, published["posterior"]))
    assert_printed_as(posterior.distribution().mean(), published["mean"])
    assert_printed_as(posterior.distribution().std(), published["sd"])
    for row, (mean, size) in enumerate(np.array(example["table_priors"]["rows"], dtype=float)):
        p = A.BetaBinomial(a=mean * size, b=(1 - mean) * size).update(y, trials).distribution()
        for key, level in (("lower95", 0.025), ("median", 0.5), ("upper95", 0.975)):
            assert_printed_as(p.ppf(level), published[key][row])


@pytest.mark.parametrize("span", ["1y", "10y"])
def test_asthma_deaths(textbook, span):
    data, published = textbook["bda3_asthma"]["data"][span], textbook["bda3_asthma"]["published"]
    posterior = A.GammaPoisson(shape=3, rate=5).update(data["count"], data["exposure"])
    assert [posterior.shape, posterior.rate] == list(map(float, published[f"posterior_{span}"]))
    assert_printed_as(posterior.distribution().mean(), published[f"mean_{span}"])
    assert_printed_as(posterior.distribution().sf(1), published[f"p_gt_1_{span}"])


def test_newcombs_speed_of_light(textbook):
    y, published = textbook["bda3_newcomb"]["data"]["y"], textbook["bda3_newcomb"]["published"]
    posterior = A.NormalUnknownVariance.reference().update(y)
    mu, s = posterior.mean_distribution(), np.sqrt(posterior.scale / posterior.shape)
    assert_printed_as(mu.mean(), published["mean"])
    assert_printed_as((mu.ppf(0.975) - mu.mean()) * len(y) ** 0.5 / s, published["t_multiplier"])
    # The book's s and upper limit are one off in their last digit.
    printed = np.array([published["s"], *published["interval95"]], dtype=float)
    assert_allclose([s, *mu.interval(0.95)], printed, rtol=0, atol=0.1)


def test_midge_wing_lengths(textbook):
    y, published = textbook["hoff_midge"]["data"]["y"], textbook["hoff_midge"]["published"]
    posterior = A.NormalUnknownVariance(mean=1.9, count=1, shape=0.5, scale=0.005).update(y)
    assert_printed_as(posterior.count, published["kappa_n"])
    assert_printed_as(2 * posterior.shape, published["nu_n"])
    assert_printed_as(posterior.mean, published["mu_n"])
    assert_printed_as(posterior.scale / posterior.shape, published["sigma2_n"])
    known = A.NormalKnownVariance(mean=1.9, sd=0.95, noise_sd=np.std(y, ddof=1)).update(y)
    assert_printed_as(known.mean, published["known_variance_mu_n"])
    assert_printed_as(known.distribution().var(), published["known_variance_tau2_n"])


def test_the_variance_of_a_mean_holds_the_noise_variance():
    mu = A.NormalKnownVariance(mean=1, sd=2, noise_sd=3).update(Y).distribution()
    assert_printed_as(mu.mean(), "4.428571")
    assert_printed_as(mu.var(), "1.714286")


def test_the_gap_between_prior_mean_and_data_enters_the_scale():
    posterior = A.NormalUnknownVariance(mean=1, count=2, shape=2, scale=3).update(Y)
    assert posterior.scale == pytest.approx(37.6, rel=1e-14)


def test_a_gamma_rate_is_no_scale():
    posterior = A.GammaPoisson(shape=2, rate=3).update(Y)
    assert (posterior.shape, posterior.rate) == (23, 6)
    assert posterior.distribution().mean() == pytest.approx(23 / 6)


def test_the_scatter_is_added_to_the_inverse_of_a_wishart_scale():
    prior = A.MultivariateKnownMean(df=3, scale=np.diag([2, 0.5]), known_mean=[0, 0])
    posterior = prior.update([[1, 2], [0, -1], [2, 1]])
    assert_allclose(posterior.scale, [[0.285714, -0.142857], [-0.142857, 0.196429]], atol=5e-7)
    # An inverse Wishart's mean is (V⁻¹ + S) / (ν − k − 1).
    assert_allclose(posterior.covariance_distribution().mean(), np.array([[5.5, 4], [4, 8]]) / 3)
