import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, special, stats
from sklearn import linear_model

from conjugacy import InputError
from conjugacy.analytic import LaplacePriorRegression, LogisticRegression, StudentNoiseRegression

rng = np.random.default_rng(0)
X = np.column_stack([np.ones(60), rng.normal(1, 2, (60, 4))])
Y = X @ [1, 2, 0, 0, -1] + rng.normal(size=60)
OUTCOMES = (Y + 2 * rng.logistic(size=60) > 2).astype(float)


@pytest.mark.parametrize("kind", [LaplacePriorRegression, StudentNoiseRegression])
def test_the_stand_in_is_the_gaussian_posterior(kind):
    posterior = kind(noise_sd=1.5, prior_sd=0.4).update(X[:7], Y[:7]).update(X[7:], Y[7:])
    cov = np.linalg.inv(np.eye(5) / 0.16 + X.T @ X / 2.25)
    assert_allclose(posterior.cov, cov)
    assert_allclose(posterior.mean, cov @ X.T @ Y / 2.25)
    assert "no closed form" in posterior.notes()[0]


def test_the_l1_map_is_the_lasso():
    mode = LaplacePriorRegression(noise_sd=1.5, prior_sd=0.15).update(X, Y).l1_map
    lasso = linear_model.Lasso(np.sqrt(2) * 2.25 / 0.15 / 60, fit_intercept=False, tol=1e-14)
    assert_allclose(mode, lasso.fit(X, Y).coef_, atol=1e-10)
    assert 0 < np.sum(mode == 0) == np.sum(lasso.coef_ == 0)


@given(st.integers(1, 30), st.integers(1, 12), st.floats(-3, 3), st.integers(0, 999))
def test_the_l1_map_meets_the_conditions_for_a_minimum(rows, columns, log_sd, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(3, 1, (rows, columns)) * 10 ** rng.uniform(-2, 2, columns)
    X[:, -1] = X[:, 0]
    y, sds = rng.normal(5, 3, rows), 10**log_sd * rng.uniform(0.5, 2, columns)
    mode = LaplacePriorRegression(noise_sd=1, prior_sd=sds).update(X, y).l1_map
    pull = X.T @ (y - X @ mode) * sds / np.sqrt(2)
    assert_allclose(pull[mode != 0], np.sign(mode[mode != 0]), atol=1e-5)
    assert np.abs(pull).max() < 1 + 1e-5


def test_the_laplace_approximation_has_the_mode_and_its_curvature():
    prior = LogisticRegression(prior_sd=1.5)
    posterior = prior.update(X[:9], OUTCOMES[:9]).update(X[9:], OUTCOMES[9:])
    peer = linear_model.LogisticRegression(
        alpha=1 / 2.25, fit_intercept=False, solver="newton-cholesky", tol=1e-14
    ).fit(X, OUTCOMES)
    p = peer.predict_proba(X)[:, 1]
    assert_allclose(posterior.mean, peer.coef_[0], rtol=1e-7)
    precision = np.eye(5) / 2.25 + (X.T * p * (1 - p)) @ X
    assert_allclose(posterior.cov, np.linalg.inv(precision), rtol=1e-6)


def test_the_approximate_evidence_is_near_quadrature():
    x = X[:, 1] - 1

    def joint(w):
        return stats.norm.pdf(w, 0, 1.5) * special.expit((2 * OUTCOMES - 1) * x * w).prod() * 1e15

    right = np.log(integrate.quad(joint, -3, 5)[0] / 1e15)
    found = LogisticRegression(prior_sd=1.5).update(x, OUTCOMES).log_evidence
    assert found == pytest.approx(right, abs=0.02)  # the method's own error, of order 1/N


@pytest.mark.parametrize("distance", [0.01, 1, 5, 300])
def test_the_logistic_predictive_averages_over_the_coefficients(distance):
    posterior = LogisticRegression().update(X, OUTCOMES)
    x = distance * np.array([1, 0.4, 2, -1, 1])
    mean, sd = x @ posterior.mean, np.sqrt(x @ posterior.cov @ x)
    right = integrate.quad(
        lambda z: special.expit(mean + sd * z) * stats.norm.pdf(z),
        -9,
        9,
        points=[np.clip(-mean / sd, -8, 8)],
    )[0]
    assert posterior.predictive(x).mean() == pytest.approx(right, abs=1e-8)


def test_the_default_logistic_prior_ignores_units_and_survives_separation():
    separated, moved = X[:, 1] > 1, (X + np.array([0, 2000, 0, 0, 0])) * [1, 1e6, 1e-6, 1, 1]
    plain, other = (LogisticRegression().update(x, separated) for x in (X, moved))
    assert_allclose(other.predictive(moved).mean(), plain.predictive(X).mean(), rtol=1e-6)


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda: StudentNoiseRegression(noise_sd=1, prior_sd=1, df=2), "above 2"),
        (lambda: LaplacePriorRegression(noise_sd=1, prior_sd=np.inf), "finite"),
        (lambda: LaplacePriorRegression(noise_sd=-1, prior_sd=1), "positive"),
        (lambda: LogisticRegression().update(X, Y), "0 or 1"),
        (lambda: LogisticRegression().update(X, OUTCOMES, weights=Y), "no weights"),
        (lambda: LogisticRegression(prior_sd=[1, 2]).update(X, OUTCOMES), "one per column"),
        (lambda: LogisticRegression().mean, "no data"),
    ],
)
def test_bad_input_is_refused(work, message):
    with pytest.raises(InputError, match=message):
        work()
