"""The regression twins against SciPy's densities, with no closed form involved."""

import numpy as np
import pymc as pm
import pytest
from numpy.testing import assert_allclose
from pymc.model.transform.conditioning import remove_value_transforms
from scipy import stats

from conjugacy import InputError, models

rng = np.random.default_rng(0)
X = np.column_stack([np.ones(6), rng.normal([2, -3], 1, (6, 2))])
Y, WEIGHTS = rng.normal(3, 2, (6, 2)), rng.uniform(0.3, 3, 6)
y, W = Y[:, 0], rng.normal(size=(3, 2))
w, MEAN = W[:, 0], np.array([1.5, -1, 0.4])
COV = np.array([[2, 0.6, -0.3], [0.6, 1.1, 0.2], [-0.3, 0.2, 0.7]])
ROOT = np.linalg.cholesky(np.linalg.inv(COV), upper=True)
SCALE, NOISE = np.array([[1.7, -0.5], [-0.5, 0.6]]), np.array([[0.9, 0.3], [0.3, 1.4]])


def logp(model, **point):
    return remove_value_transforms(model).compile_logp(mode="FAST_COMPILE")(point)


def likelihood(sd):
    return stats.norm(X @ w, sd / np.sqrt(WEIGHTS)).logpdf(y).sum()


def several(**options):
    return models.multi_response_regression(
        X, Y, prior_mean=MEAN, relative_root=ROOT, noise_df=9.7, noise_scale=SCALE, **options
    )


def test_known_noise():
    model = models.known_noise_regression(
        X, y, noise_sd=0.6, prior_mean=MEAN, prior_sd=[3, 0.5, 2], weights=WEIGHTS
    )
    prior = stats.norm(MEAN, [3, 0.5, 2]).logpdf(w).sum()
    assert_allclose(logp(model, w=w), prior + likelihood(0.6))


def test_unknown_noise():
    model = models.unknown_noise_regression(
        X, y, prior_mean=MEAN, relative_root=ROOT, noise_shape=2.3, noise_scale=0.8, weights=WEIGHTS
    )
    prior = stats.invgamma(2.3, scale=0.8).logpdf(1.44)
    prior += stats.multivariate_normal(MEAN, 1.44 * COV).logpdf(w)
    assert_allclose(logp(model, w=w, s2=1.44), prior + likelihood(1.2))


def test_the_centred_g_prior():
    centred = X[:, 1:] - np.average(X[:, 1:], axis=0, weights=WEIGHTS)
    cov = 6 * 1.44 * np.linalg.inv(centred.T * WEIGHTS @ centred)
    prior = stats.multivariate_normal(cov=cov).logpdf(w[1:]) - np.log(1.44)
    model = models.g_prior_regression(X, y, weights=WEIGHTS)
    assert_allclose(logp(model, w=w, s2=1.44), prior + likelihood(1.2))


def test_several_responses_keep_fractional_degrees_of_freedom():
    want = stats.invwishart(9.7, SCALE).logpdf(NOISE)
    want += stats.matrix_normal(np.outer(MEAN, [1, 1]), COV, NOISE).logpdf(W)
    for x, row, weight in zip(X, Y, WEIGHTS, strict=True):
        want += stats.multivariate_normal(x @ W, NOISE / weight).logpdf(row)
    assert_allclose(logp(several(weights=WEIGHTS), w=W, noise_cov=NOISE), want)


def test_several_responses_simulate_their_story():
    model = several(weights=WEIGHTS)
    variables = [model[name] for name in ("noise_cov", "w", "y")]
    cov, coefficients, rows = pm.draw(variables, 1_000, random_seed=0, mode="FAST_COMPILE")
    peer = stats.invwishart(9.7, SCALE).rvs(1_000, random_state=1)
    assert stats.ks_2samp(cov, peer).pvalue.min() > 1e-4
    unmix = np.linalg.inv(np.linalg.cholesky(cov)).mT
    z = ROOT @ (coefficients - MEAN[:, None]), np.sqrt(WEIGHTS)[:, None] * (rows - X @ coefficients)
    scores = (np.concatenate(z, axis=1) @ unmix).reshape(1_000, -1)
    assert_allclose(scores.T @ scores / 1_000, np.eye(18), atol=5 * np.sqrt(2 / 1_000))


def test_a_correlated_prior_simulates_its_story():
    model = models.known_noise_regression(X, y, noise_sd=1, prior_mean=MEAN, prior_root=ROOT)
    scores = (pm.draw(model["w"], 1_000, random_seed=0, mode="FAST_COMPILE") - MEAN) @ ROOT.T
    assert_allclose(scores.T @ scores / 1_000, np.eye(3), atol=5 * np.sqrt(2 / 1_000))


@pytest.mark.slow
def test_a_twin_samples_as_it_is():
    model = models.known_noise_regression(X[:, :1], y, noise_sd=2, prior_sd=1, names=["level"])
    draws = pm.sample(500, chains=2, model=model, random_seed=1, quiet=True).posterior["w"]
    assert abs(draws.sel(coefficient="level").mean() - y.sum() / 10) < 5 * np.sqrt(0.4 / 300)


@pytest.mark.parametrize(
    ("design", "options", "message"),
    [
        (X.T, {}, "same rows"),
        (X * np.nan, {}, "finite"),
        (np.zeros((6, 2_001)), {}, "past the limit"),
        (X, {"prior_sd": -1}, "positive"),
        (X, {"prior_sd": [1, 2]}, "per column"),
        (X, {"prior_root": ROOT.T}, "upper triangular"),
        (X, {"weights": -WEIGHTS}, "weights"),
        (X, {"names": ["a"]}, "names"),
    ],
)
def test_bad_input(design, options, message):
    with pytest.raises(InputError, match=message):
        models.known_noise_regression(design, y, noise_sd=1, **options)
