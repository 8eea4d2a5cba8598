"""Each distribution's CDF, quantiles, moments and draws agree with its density."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from conjugacy import InputError
from conjugacy import distributions as D

RARE = 1e-4  # the chance that right draws fail one test
LEVELS = np.array([0.01, 0.3, 0.6, 0.97])

CONTINUOUS = {
    "log_t": D.log_t(4.5, 0.7, scale=2.5),
    "log_lomax": D.log_lomax(4.5, 1.7, scale=2.5),
    "double_lomax": D.double_lomax(4.5, loc=-1.5, scale=2.5),
    "pareto_uniform": D.pareto_uniform(4.5, scale=2.5),
    "von_mises_sum": D.von_mises_sum(2.7, 6.5, 2.2),
    "narrow von_mises_sum": D.von_mises_sum(-1.2, 5e9, 400),
}
DISCRETE = {
    "beta_binomial": D.beta_binomial(17, 2.5, 4.5),
    "beta_negative_binomial": D.beta_negative_binomial(2.5, 9.5, 4.5),
    "gamma_poisson": D.gamma_poisson(4.5, 0.7),
    "gamma_poisson, long exposure": D.gamma_poisson(3e12, 1e12),
}


def integral(f, low, high, breaks):
    edges = np.unique(np.clip([low, *breaks, high], low, high))
    return integrate.tanhsinh(f, edges[:-1], edges[1:], minlevel=5).integral.sum()


@pytest.mark.parametrize("name", CONTINUOUS)
def test_a_continuous_distribution_follows_its_density(name):
    d = CONTINUOUS[name]
    (low, high), x, kinks = d.support(), d.ppf(LEVELS), [-1.5, 2.5]
    assert_allclose([integral(d.pdf, low, end, [*kinks, *x]) for end in x], LEVELS, rtol=1e-9)
    assert_allclose(d.cdf(x), LEVELS, rtol=1e-9)
    assert_allclose(d.sf(x), 1 - LEVELS, rtol=1e-9)
    assert stats.kstest(d.rvs(2000, random_state=0), d.cdf).pvalue > RARE
    assert pickle.loads(pickle.dumps(d)).pdf(x[1]) == d.pdf(x[1])
    if name.startswith("log"):
        assert d.mean() == d.var() == np.inf
        return
    mean, square = (integral(lambda t, k=k: t**k * d.pdf(t), low, high, kinks) for k in (1, 2))
    assert_allclose([d.mean(), d.var()], [mean, square - mean**2], rtol=1e-7)


@pytest.mark.parametrize("name", DISCRETE)
def test_a_discrete_distribution_follows_its_probabilities(name):
    d, k = DISCRETE[name], np.arange(3000)
    p = d.pmf(k)
    assert p.sum() == pytest.approx(1, rel=1e-12)
    assert_allclose(d.cdf(k[:15]), p.cumsum()[:15], rtol=1e-10)
    assert_allclose(d.sf(k[:8]), 1 - p.cumsum()[:8], rtol=1e-9)
    assert_allclose(d.ppf(LEVELS), np.searchsorted(p.cumsum(), LEVELS))
    assert_allclose([d.mean(), d.var()], [p @ k, p @ k**2 - (p @ k) ** 2], rtol=1e-9)
    seen = np.bincount(np.minimum(d.rvs(4000, random_state=0), 6))
    assert stats.chisquare(seen, 4000 * np.append(p[:6], p[6:].sum())).pvalue > RARE


def test_a_long_sum_is_made_in_blocks_and_an_endless_one_refused():
    assert D.beta_binomial(999_999, 1, 1).cdf(249_999) == pytest.approx(0.25, rel=1e-12)
    with pytest.raises(InputError, match="past the limit"):
        D.beta_binomial(10**12, 2, 3).median()


def test_gamma_poisson_is_scipys_negative_binomial():
    assert_allclose(
        D.gamma_poisson(4.5, 0.7).stats("mvsk"), stats.nbinom.stats(4.5, 7 / 17, 0, "mvsk")
    )


def test_dirichlet_rows_are_independent_dirichlets():
    alpha = np.array([[1.5, 4.0, 0.7], [2.0, 0.6, 3.0], [5.0, 2.5, 1.2]])
    d, rows = D.DirichletRows(alpha), [stats.dirichlet(a) for a in alpha]
    x = d.rvs(3000, random_state=0)
    assert_allclose(d.logpdf(x), sum(row.logpdf(x[:, j].T) for j, row in enumerate(rows)))
    assert_allclose([d.mean(), d.var()], [[r.mean() for r in rows], [r.var() for r in rows]])
    assert d.logpdf(1.01 * x[0]) == -np.inf
    radius = (d.normal_scores(x) ** 2).sum(axis=(1, 2))
    assert stats.kstest(radius, stats.chi2(6).cdf).pvalue > RARE


def test_dirichlet_counts_are_scipys_with_draws():
    alpha, trials = np.array([1.5, 4.0, 0.7]), np.array([3, 11])
    d, theirs = D.DirichletCounts(alpha, trials), stats.dirichlet_multinomial(alpha, trials)
    x = d.rvs(3000, random_state=0)
    assert x.shape == (3000, 2, 3)
    assert_allclose(d.logpmf(x), theirs.logpmf(x))
    assert_allclose([d.mean(), d.var()], [theirs.mean(), theirs.var()])
    assert_allclose(d.pmf([[1, 1, 2], [12, -1, 0]]), 0)
    expected = 3000 * stats.betabinom(3, 1.5, 4.7).pmf(range(4))
    assert stats.chisquare(np.bincount(x[:, 0, 0]), expected).pvalue > RARE
