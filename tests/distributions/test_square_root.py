"""The normal, the t and their matrix forms, against SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from conjugacy import InputError
from conjugacy.distributions import (
    InverseWishart,
    MatrixNormal,
    MatrixT,
    MultivariateNormal,
    MultivariateT,
)

MEAN = np.array([1.5, -1, 0.4])
COV = np.array([[2, 0.6, -0.3], [0.6, 1.1, 0.2], [-0.3, 0.2, 0.7]])
ROOT = np.linalg.cholesky(np.linalg.inv(COV), upper=True)
MEANS, COLUMNS = np.outer(MEAN, [1, -2]), np.array([[1.7, -0.5], [-0.5, 0.6]])
COLUMN_ROOT = np.linalg.cholesky(COLUMNS, upper=True)
PEERS = {
    "normal": (MultivariateNormal(MEAN, COV), stats.multivariate_normal(MEAN, COV)),
    "normal from a root": (
        MultivariateNormal.from_root(MEAN, ROOT, 3.0),
        stats.multivariate_normal(MEAN, 9 * COV),
    ),
    "t": (MultivariateT(MEAN, COV, 1.5), stats.multivariate_t(MEAN, COV, 1.5)),
    "matrix normal": (MatrixNormal(MEANS, ROOT, COLUMNS), stats.matrix_normal(MEANS, COV, COLUMNS)),
    "matrix t": (MatrixT(MEANS, ROOT, COLUMN_ROOT, 3.5), stats.matrix_t(MEANS, COV, COLUMNS, 3.5)),
    "inverse Wishart": (
        InverseWishart(4.3, np.linalg.cholesky(COV, upper=True)),
        stats.invwishart(4.3, COV),
    ),
}


@pytest.mark.parametrize("name", PEERS)
def test_densities_of_one_value_and_of_many(name):
    ours, theirs = PEERS[name]
    draws = ours.rvs((2, 3), random_state=0)
    assert_allclose(ours.logpdf(draws), [[theirs.logpdf(x) for x in row] for row in draws])
    assert_allclose(ours.logpdf(draws[0, 0]), theirs.logpdf(draws[0, 0]))
    assert ours.rvs().shape == draws.shape[2:]


@pytest.mark.parametrize("name", PEERS)
def test_draws(name):
    ours, theirs = PEERS[name]
    mine, others = ours.rvs(3_000, random_state=0), theirs.rvs(3_000, random_state=1)
    assert stats.ks_2samp(mine.reshape(3_000, -1), others.reshape(3_000, -1)).pvalue.min() > 1e-4
    assert stats.ks_2samp(ours.logpdf(mine), ours.logpdf(others)).pvalue > 1e-4


@pytest.mark.parametrize("name", [name for name in PEERS if name != "matrix t"])
def test_normal_scores_are_independent_standard_normals(name):
    ours, theirs = PEERS[name]
    scores = ours.normal_scores(theirs.rvs(3_000, random_state=0)).reshape(3_000, -1)
    assert stats.kstest(scores, stats.norm.cdf).pvalue.min() > 1e-4
    for values in (scores, scores**2):
        assert_allclose(np.corrcoef(values.T), np.eye(scores.shape[1]), atol=5 / np.sqrt(3_000))


def test_moments():
    assert_allclose(MultivariateNormal(MEAN, COV).cov, COV)
    assert_allclose(MultivariateNormal(MEAN, COV).marginals().var(), COV.diagonal())
    assert_allclose(MultivariateT(MEAN, COV, 5).cov, COV * 5 / 3)
    assert_allclose(MultivariateT(MEAN, COV, 5).marginals().var(), COV.diagonal() * 5 / 3)
    matrix, want = MatrixT(MEANS, ROOT, COLUMN_ROOT, 5), np.outer(COV.diagonal(), [1.7, 0.6]) / 3
    assert_allclose([matrix.sd**2, matrix.marginals().var()], [want, want])


def test_variances_may_differ_by_any_factor():
    units = np.array([1e-12, 1, 1e12])
    scaled = MultivariateNormal(MEAN * units, COV * np.outer(units, units))
    assert_allclose(scaled.logpdf(units), stats.multivariate_normal(MEAN, COV).logpdf(np.ones(3)))


def test_a_matrix_that_is_no_covariance_has_no_density():
    densities = PEERS["inverse Wishart"][0].logpdf([COV, -COV])
    assert np.isfinite(densities[0])
    assert densities[1] == -np.inf


@pytest.mark.parametrize(
    ("cov", "message"),
    [(-COV, "positive definite"), (ROOT, "symmetric"), (COLUMNS, "centre"), (MEAN, "square")],
)
def test_a_bad_covariance(cov, message):
    with pytest.raises(InputError, match=message):
        MultivariateNormal(MEAN, cov)
