"""The square-root solver against textbook formulas, mpmath and statsmodels."""

import tracemalloc
from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

from conjugacy.analytic import (
    GPriorRegression,
    KnownNoiseRegression,
    MultiResponseRegression,
    UnknownNoiseRegression,
    least_squares,
)
from conjugacy.analytic.linear.extra_precision import product

MEAN = np.array([1.5, -1, 0.4])
COV = np.array([[2, 0.6, -0.3], [0.6, 1.1, 0.2], [-0.3, 0.2, 0.7]])
SCALE = np.array([[1.7, -0.5], [-0.5, 0.6]])


@pytest.fixture(autouse=True)
def many_digits():
    with mp.workdps(100):
        yield


def rows(count, unit=1.0):
    rng = np.random.default_rng(count)
    X = np.column_stack([np.ones(count), rng.normal(2, 1, count), unit * rng.normal(-3, 1, count)])
    return X, rng.normal(3, 2, (count, 2)), rng.uniform(0.3, 3, count)


def marginal(X, Y, weights, mean, cov, noise=1):
    """log |C| and EᵀC⁻¹E, for the N × N covariance C = noise·diag(1/weights) + X cov Xᵀ."""
    X = mp.matrix(X.tolist())
    C = mp.diag([noise / mp.mpf(w) for w in weights]) + X * mp.matrix(cov.tolist()) * X.T
    E = mp.matrix(Y.tolist()) - X * mp.matrix(mean.tolist())
    return mp.log(mp.det(C)), E.T * mp.inverse(C) * E


@pytest.mark.parametrize("unit", [1, 1e7])
@pytest.mark.parametrize("count", [1, 2, 9])
class TestEvidence:
    def test_known_noise(self, count, unit):
        X, Y, weights = rows(count, unit)
        log_det, squares = marginal(X, Y[:, 0], weights, MEAN, COV, noise=mp.mpf(0.6) ** 2)
        want = -(count * mp.log(2 * mp.pi) + log_det + squares[0]) / 2
        prior = KnownNoiseRegression(noise_sd=0.6, prior_mean=MEAN, prior_cov=COV)
        assert_allclose(prior.update(X, Y[:, 0], weights=weights).log_evidence, float(want), 1e-11)

    def test_unknown_noise(self, count, unit):
        X, Y, weights = rows(count, unit)
        log_det, squares = marginal(X, Y[:, 0], weights, MEAN, COV)
        a, b, half = mp.mpf(2.3), mp.mpf(0.8), mp.mpf(count) / 2
        want = mp.loggamma(a + half) - mp.loggamma(a) - half * mp.log(2 * mp.pi * b) - log_det / 2
        want -= (a + half) * mp.log1p(squares[0] / (2 * b))
        prior = UnknownNoiseRegression(
            prior_mean=MEAN, relative_cov=COV, noise_shape=2.3, noise_scale=0.8
        )
        assert_allclose(prior.update(X, Y[:, 0], weights=weights).log_evidence, float(want), 1e-11)

    def test_several_responses(self, count, unit):
        X, Y, weights = rows(count, unit)
        mean, df, scale = np.outer(MEAN, [1, -2]), mp.mpf(3.7), mp.matrix(SCALE.tolist())
        log_det, squares = marginal(X, Y, weights, mean, COV)
        want = sum(mp.loggamma((df + count - k) / 2) - mp.loggamma((df - k) / 2) for k in (0, 1))
        want += df / 2 * mp.log(mp.det(scale)) - (df + count) / 2 * mp.log(mp.det(scale + squares))
        want -= count * mp.log(mp.pi) + log_det
        prior = MultiResponseRegression(
            prior_mean=mean, relative_cov=COV, noise_df=3.7, noise_scale=SCALE
        )
        posterior = prior.update(X, Y, weights=weights)
        assert_allclose(posterior.log_evidence, float(want), 1e-11)
        assert_allclose(posterior.noise_scale, np.array((scale + squares).tolist(), float), 1e-11)


def test_the_g_priors_bayes_factor_is_a_function_of_r_squared():
    X, Y, _ = rows(15)
    y, ols = Y[:, 0], sm.OLS(Y[:, 0], X).fit()
    full, null = GPriorRegression().update(X, y), GPriorRegression().update(X[:, :1], y)
    want = (15 - 1 - 2) / 2 * np.log(16) - (15 - 1) / 2 * np.log(1 + 15 * (1 - ols.rsquared))
    assert_allclose(full.log_evidence - null.log_evidence, want)
    assert_allclose(full.mean[1:], 15 / 16 * ols.params[1:])
    assert_allclose(full.mean @ X.mean(axis=0), y.mean())
    assert_allclose(GPriorRegression().update(X[:, ::-1], y).mean, full.mean[::-1])


def test_the_reference_prior_gives_the_classical_intervals():
    X, Y, weights = rows(12)
    wls = sm.WLS(Y[:, 0], X, weights).fit()
    posterior = UnknownNoiseRegression().update(X, Y[:, 0], weights=weights)
    assert_allclose(np.transpose(posterior.interval(0.9)), wls.conf_int(0.1))
    assert_allclose(posterior.cov, wls.cov_params() * 9 / 7)
    want = wls.get_prediction(X[:2], weights=np.array([2.0, 3.0])).conf_int(obs=True)
    assert_allclose(np.transpose(posterior.predictive(X[:2], weights=[2, 3]).interval(0.95)), want)
    fit = least_squares(X, Y[:, 0], weights=weights)
    assert_allclose([fit.coef, fit.stderr], [wls.params, wls.bse])
    assert_allclose(fit.cov, wls.cov_params())


def test_several_responses_by_the_textbook():
    X, Y, _ = rows(10)
    posterior = MultiResponseRegression().update(X, Y)
    V = np.linalg.inv(X.T @ X)
    M = V @ X.T @ Y
    scatter = (Y - X @ M).T @ (Y - X @ M)
    assert posterior.noise_df == 7
    assert_allclose(posterior.mean, M)
    assert_allclose(posterior.cov, np.kron(V, scatter / (7 - 3)))
    assert_allclose(posterior.sd.ravel() ** 2, posterior.cov.diagonal())
    want = stats.multivariate_t(X[1] @ M, (1 + X[1] @ V @ X[1]) * scatter / 6, df=6)
    assert_allclose(posterior.predictive(X[:2]).logpdf(Y[:2])[1], want.logpdf(Y[1]))


@pytest.mark.parametrize("first_sd", [1.5, np.inf])
@pytest.mark.parametrize("unit", [1, 1e8])
def test_many_more_columns_than_rows(first_sd, unit):
    rng = np.random.default_rng(0)
    X, y, new = rng.normal(1, 1, (3, 210)), rng.normal(size=3), rng.normal(size=210)
    X[:, 7] *= unit
    mean, sd = rng.normal(size=210), np.append(first_sd, rng.uniform(0.5, 2, 209))
    posterior = KnownNoiseRegression(noise_sd=0.5, prior_mean=mean, prior_sd=sd).update(X, y)
    # Woodbury's identity, with an sd of 1e15 for the flat prior.
    exact, variances = np.vectorize(mp.mpf), np.vectorize(mp.mpf)(np.minimum(sd, 1e15)) ** 2
    gain, errors = exact(X) * variances, exact(y) - exact(X) @ exact(mean)
    C = mp.matrix((gain @ exact(X).T + np.eye(3) / 4).tolist())
    inverse = np.array(mp.inverse(C).tolist())
    cov = np.diag(variances)[:10] - gain.T[:10] @ inverse @ gain
    sds = np.sqrt((variances - (gain * (inverse @ gain)).sum(axis=0)).astype(float))
    assert_allclose(posterior.sd, sds, rtol=1e-7)
    assert_allclose(
        (posterior.cov[:10] - cov.astype(float)) / np.outer(sds[:10], sds), 0, atol=1e-6
    )
    want = (mean + gain.T @ inverse @ errors).astype(float)
    assert_allclose((posterior.mean - want) / sds, 0, atol=1e-6)
    spread = variances @ exact(new) ** 2 - (gain @ new) @ inverse @ (gain @ new)
    assert_allclose(posterior.predictive_parts(new).parameter_variance, float(spread), rtol=1e-7)
    evidence = -(3 * mp.log(2 * mp.pi) + mp.log(mp.det(C)) + errors @ inverse @ errors) / 2
    flat = np.log(np.sqrt(2 * np.pi) * 1e15) if np.isinf(first_sd) else 0
    assert_allclose(posterior.log_evidence, float(evidence) + flat, rtol=1e-7)
    scores = posterior.coefficients.normal_scores(posterior.draw(500, seed=rng))
    assert (abs(scores.var(axis=0) - 1) < 5 * np.sqrt(2 / 500)).all()


def test_a_wide_design_needs_no_square_matrix():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20, 5_000)), rng.normal(size=20)
    tracemalloc.start()
    posterior = KnownNoiseRegression(noise_sd=1, prior_sd=1).update(X, y)
    posterior.sd, posterior.predictive_parts(X), posterior.draw(5), posterior.conflict()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * X.nbytes


def test_products_in_extra_precision():
    rng = np.random.default_rng(0)
    left, right = rng.normal(size=(1, 3_000)), rng.normal(size=(3_000, 1))
    got = product(left, right)
    want = sum(Fraction(a) * Fraction(b) for a, b in zip(left[0], right[:, 0], strict=True))
    assert abs(Fraction(got.high.item()) + Fraction(got.low.item()) - want) < 1e-26
