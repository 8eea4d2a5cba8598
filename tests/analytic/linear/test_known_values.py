"""The regressions against values worked out elsewhere."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from conjugacy.analytic import (
    GPriorRegression,
    KnownNoiseRegression,
    UnknownNoiseRegression,
    least_squares,
)

X = np.array([[1.0, 2], [1, 3], [1, 5]])
y = np.array([1, 2, 4.5])
NEW = [1, 8]
KNOWN = KnownNoiseRegression(noise_sd=0.5, prior_sd=2, prior_mean=[1, -1])
COV = np.array([[0.574393, -0.150908], [-0.150908, 0.046216]])


def unknown(shift=0.0):
    return UnknownNoiseRegression(
        prior_mean=[1 + shift, -1], relative_sd=2, noise_shape=2, noise_scale=3
    )


def six_places(got, want):
    assert_allclose(got, want, atol=5e-7, rtol=0)


@pytest.mark.parametrize(
    "spreads",
    [
        {"noise_sd": 0.5, "prior_sd": 2},
        {"noise_precision": 4, "prior_precision": 0.25},
        {"noise_sd": 0.5, "prior_sd": [2, 2]},
        {"noise_sd": 0.5, "prior_cov": 4},
        {"noise_sd": 0.5, "prior_cov": 4 * np.eye(2)},
        {"noise_sd": 0.5, "prior_precision": np.eye(2) / 4},
    ],
)
def test_every_notation_gives_the_same_posterior(spreads):
    posterior = KnownNoiseRegression(prior_mean=[1, -1], **spreads).update(X, y)
    six_places(posterior.mean, [-0.997642, 1.061778])
    six_places(posterior.cov, COV)
    six_places(posterior.log_evidence, -6.057259)
    assert_allclose(posterior.precision, 4 * X.T @ X + np.eye(2) / 4)


def test_the_prior_mean_is_zero_unless_given():
    posterior = KnownNoiseRegression(noise_sd=0.5, prior_sd=2).update(X, y)
    six_places(posterior.mean, [-1.178967, 1.111059])


def test_the_predictive_has_a_noise_part_and_a_parameter_part():
    posterior = KNOWN.update(X, y)
    predictive, parts = posterior.predictive(NEW), posterior.predictive_parts(NEW)
    six_places(predictive.mean(), [7.496581])
    six_places(predictive.var(), [1.367661])
    six_places([predictive.std(), parts.sd], [[1.169470]] * 2)
    six_places([parts.noise_variance, parts.parameter_variance], [[0.25], [1.117661]])
    assert_allclose(parts.interval(0.9), predictive.interval(0.9))


def test_weights_multiply_the_precision():
    posterior = KNOWN.update(X, y, weights=[1, 4, 0.25])
    six_places(posterior.mean, [-0.706582, 0.914178])
    assert_allclose(posterior.predictive_parts(NEW, weights=4).noise_variance, 0.0625)


def test_the_prior_stands_where_one_row_says_nothing():
    posterior = KnownNoiseRegression(noise_sd=0.5, prior_sd=2).update([[1, 2, 3]], [1])
    six_places(posterior.cov.diagonal(), [3.715556, 2.862222, 1.44])


def test_the_variance_of_a_mean():
    prior = KnownNoiseRegression(noise_sd=3, prior_sd=2, prior_mean=1)
    posterior = prior.update(np.ones(3), [4, 6, 11])
    six_places([posterior.mean[0], posterior.cov[0, 0]], [4.428571, 1.714286])


def test_the_scale_of_a_mean_with_unknown_noise():
    prior = UnknownNoiseRegression(prior_mean=1, relative_precision=2, noise_shape=2, noise_scale=3)
    six_places(prior.update(np.ones(3), [4, 6, 11]).noise_scale, 37.6)


@pytest.mark.parametrize("shift", [0, 1e9])
def test_the_inverse_gamma_and_its_t(shift):
    posterior = unknown(shift).update(X, y + shift)
    assert posterior.noise_shape == 3.5
    six_places(posterior.noise_scale, 3.893638)
    six_places(posterior.predictive_parts(NEW).scale ** 2, [5.059012])
    six_places(posterior.predictive(NEW).var(), [7.082617])
    six_places(posterior.predictive_parts(NEW).variance, [7.082617])


def test_hyperparameters_before_and_after():
    before, after = unknown().hyperparameters, unknown().update(X, y).hyperparameters
    assert (before["relative_sd"], before["noise_shape"], after["noise_shape"]) == (2, 2, 3.5)
    six_places(KNOWN.update(X, y).hyperparameters["prior_sd"] ** 2, COV.diagonal())
    fixed = GPriorRegression(design=X).hyperparameters
    assert_allclose(fixed["relative_sd"], [np.inf, 1 / X[:, 1].std()])


def test_the_map_is_ridge_and_plug_ins_leave_out_the_parameters():
    posterior = KnownNoiseRegression(noise_precision=4, prior_precision=3).update(X, y)
    ridge, mle = np.linalg.solve(X.T @ X + 3 / 4 * np.eye(2), X.T @ y), np.polyfit(X[:, 1], y, 1)
    assert_allclose(posterior.map, ridge)
    assert_allclose(posterior.mle, mle[::-1])
    assert_allclose(posterior.map_predictive(NEW).stats(), [[ridge @ NEW], [0.25]])
    assert_allclose(posterior.mle_predictive(NEW).stats(), [[np.polyval(mle, 8)], [0.25]])
    rss = np.sum((y - np.polyval(mle, X[:, 1])) ** 2)
    assert_allclose(unknown().update(X, y).mle_predictive(NEW).var(), rss / 3)
    assert_allclose(least_squares(X, y).predictive(NEW).stats(), [[np.polyval(mle, 8)], [rss]])


@pytest.mark.parametrize("prior", [KNOWN, unknown()])
def test_draws_from_an_integer_seed_have_the_posterior_covariance(prior):
    posterior = prior.update(X, y)
    draws = posterior.draw(20_000, seed=1)
    assert_allclose(draws, posterior.draw(20_000, seed=1))
    products = np.einsum("ni,nj->nij", draws - posterior.mean, draws - posterior.mean)
    assert (abs(products.mean(0) - posterior.cov) < 4 * products.std(0) / np.sqrt(20_000)).all()


def correct_digits(got, certified):
    certified = np.array(certified, dtype=float)
    errors = np.abs(got - certified) / np.where(certified, np.abs(certified), 1)
    return -np.log10(max(errors.max(), 1e-17))


@pytest.mark.parametrize(
    "name",
    ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
    + [f"Wampler{number}" for number in range(1, 6)],
)
def test_least_squares_on_nist_in_any_row_order(reference, name):
    problem = json.loads((reference / "nist/certified.json").read_text())[name]
    table = np.loadtxt(reference / "nist" / problem["file"], delimiter=",", skiprows=1)
    X = table[:, 1:]
    if X.shape[1] == 1:
        X = X ** np.arange(1, problem["polynomial_degree"] + 1)
    if problem["intercept"]:
        X = np.column_stack([np.ones(len(X)), X])
    rng, needed = np.random.default_rng(0), 6.8 if name == "Filip" else 8.5
    for order in [np.arange(len(X))] + [rng.permutation(len(X)) for _ in range(20)]:
        fit = least_squares(X[order], table[order, 0])
        assert correct_digits(fit.coef, problem["coefficients"]) >= needed
        assert correct_digits(fit.stderr, problem["standard_deviations"]) >= needed


def test_the_conjugate_regressions_of_posteriordb(reference):
    problems = json.loads((reference / "posteriordb/reference.json").read_text()).values()
    conjugate = [p for p in problems if p["tractability"].startswith("exactly conjugate")]
    assert len(conjugate) == 3
    for problem in conjugate:
        table = pd.read_csv(reference / "posteriordb" / problem["file"])
        X = np.column_stack([np.ones(len(table)) * table.eval(term) for term in problem["design"]])
        prior = UnknownNoiseRegression(flat_on_sd=True)
        posterior = prior.update(X, table.eval(problem["response"]))
        low, high = posterior.noise_variance.interval(1 - 1e-12)
        sigma = posterior.noise_variance.expect(np.sqrt, lb=low, ub=high)
        moments = dict(
            zip(problem["design"], zip(posterior.mean, posterior.sd, strict=True), strict=True)
        )
        moments["sigma"] = sigma, np.sqrt(posterior.noise_variance.mean() - sigma**2)
        for stan in problem["parameters"].values():
            mean, sd = moments[stan["term"]]
            assert abs(mean - stan["mean"]) < 4 * stan["mcse_mean"]
            assert abs(sd - stan["sd"]) < 4 * stan["mcse_sd"]


def test_hoffs_oxygen_uptake(reference):
    example = json.loads((reference / "textbook.json").read_text())["hoff_oxygen_gprior"]
    y, aerobic, age = (np.array(example["data"][key]) for key in ("y", "aerobic", "age"))
    X = np.column_stack([np.ones(12), aerobic, age, aerobic * age])
    published = {key: np.array(value, dtype=float) for key, value in example["published"].items()}
    fit = least_squares(X, y)
    prior = GPriorRegression(g=12, centred=False, noise_shape=0.5, noise_scale=8.54 / 2)
    posterior = prior.update(X, y)
    assert_allclose(fit.coef, published["ols"], atol=0.005)
    assert_allclose(fit.stderr, published["ols_se"], atol=0.005)
    assert_allclose(fit.noise_sd**2, published["ols_sigma2"], atol=0.005)
    assert_allclose(posterior.mean, published["posterior_mean"], atol=0.005)
    # The published sds are not exact; 10% is four standard errors of an sd from 1,000 draws.
    assert_allclose(posterior.sd, published["posterior_sd"], rtol=0.1)
