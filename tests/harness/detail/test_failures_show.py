"""What a report draws of a wrong claim, against densities from SciPy."""

import numpy as np
import pymc as pm
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from conjugacy import Each, Kernel, check, report
from conjugacy.distributions import Categorical
from conjugacy.harness.detail.conditionals import tabulate

Y = np.array([3.1, -0.4, 0.2, 1.0])


@pytest.mark.parametrize(
    "right",
    [stats.gamma(1.3, scale=1e-4), stats.t(2, 5e3, 0.01), stats.uniform(2, 40), stats.poisson(7)],
    ids=lambda right: right.dist.name,
)
def test_a_conditional_is_tabulated_whatever_its_scale(right):
    discrete = hasattr(right, "pmf")
    logp = right.logpmf if discrete else right.logpdf
    table = tabulate(lambda x: logp(x) + 123, right.ppf([0.9]), 1.0, discrete)
    x = right.ppf([0.05, 0.3, 0.6, 0.95])
    assert_allclose(table.density(x), np.exp(logp(x)), rtol=0.02)


def test_a_conditional_with_no_finite_mass_is_not_drawn():
    assert tabulate(np.zeros_like, np.zeros(1), 1.0, False) is None


def test_each_wrong_component_gets_its_own_right_curve():
    with pm.Model() as model:
        mu = pm.Normal("mu", 0, 3)
        tau = pm.Gamma("tau", 2, 2, shape=4)
        pm.Normal("y", mu, tau=tau, observed=Y)
    # The posterior, drawn independently: mu from a grid, with tau integrated out.
    rng, grid = np.random.default_rng(0), np.linspace(-6, 8, 4001)
    heights = stats.norm.pdf(grid, 0, 3) * stats.t.pdf(Y, 4, grid[:, None]).prod(axis=1)
    heights /= heights.sum()
    mus = rng.choice(grid, (4, 500), p=heights)
    taus = rng.gamma(2.5, 1 / (2 + (Y - mus[..., None]) ** 2 / 2))
    claim = {"tau": lambda mu: stats.gamma(1.5, scale=1 / (2 + (Y - mu) ** 2 / 2))}
    detail = check(model, claim, idata={"mu": mus, "tau": taus}, seed=0).detail
    curves = [curve for curve in detail.curves if not curve.conditional]
    assert len(curves) == 4 and all(curve.refuted for curve in curves)
    for y, curve in zip(Y, curves, strict=True):
        right = (
            stats.gamma.pdf(curve.x[:, None], 2.5, scale=1 / (2 + (y - grid) ** 2 / 2)) @ heights
        )
        # The curve averages 64 draws, which leaves it a few per cent of noise.
        assert np.abs(curve.repaired - right).max() < 0.1 * right.max()
        assert np.abs(curve.claimed - right).max() > 0.3 * right.max()


def test_a_wrong_covariance_in_a_chain_shows_in_a_table_and_a_plot():
    cov = np.array([[1, 0.7], [0.7, 2]])
    with pm.Model() as model:
        s2 = pm.InverseGamma("s2", 6, 5)
        pm.MvNormal("w", np.array([1.0, -1.0]), s2 * cov)
    rng = np.random.default_rng(0)
    s2 = 5 / rng.gamma(6, size=(4, 500))
    w = [1, -1] + np.sqrt(s2)[..., None] * rng.multivariate_normal([0, 0], cov, (4, 500))
    claim = {
        "s2": stats.invgamma(6, scale=5),
        "w": lambda s2: stats.multivariate_normal([1, -1], s2 * np.diag([1, 2])),
    }
    detail = check(model, claim, idata={"s2": s2, "w": w}, seed=0).detail
    (row,) = (row for row in detail.rows if row.quantity == "covariance")
    assert row.claimed == 0 and row.distance < -5
    (joint,) = detail.wrong_joints
    for rings, rho in ((joint.rings, 0), (joint.repaired, 0.7 / np.sqrt(2))):
        assert np.corrcoef(rings[0.5][:-1].T)[0, 1] == pytest.approx(rho, abs=1e-6)


def test_a_wrong_site_or_kernel_is_drawn_where_it_failed():
    with pm.Model() as model:
        pm.MvNormal("x", [0, 0], [[1, 0.6], [0.6, 1]])
        pm.Gamma("rate", 5, 2)
        pm.Categorical("z", [[0.2, 0.8], [0.6, 0.4]])
    claim = {
        "x": Each(lambda i, x: stats.norm(0.6 * x[1 - i], 1.5)),
        "rate": Kernel(lambda rate: 6 * np.log(rate) - 2 * rate),
        "z": Categorical([[0.2, 0.8], [0.3, 0.7]]),
    }
    result = check(model, claim, sample=False, seed=0)
    x, rate, z = (
        next(c for c in result.detail.curves if c.conditional and c.label.startswith(name))
        for name in claim
    )
    assert x.repaired.max() == pytest.approx(stats.norm.pdf(0, 0, 0.8), rel=0.01)
    assert_allclose(rate.claimed, stats.gamma.pdf(rate.x, 7, scale=0.5), atol=0.01)
    assert_allclose(rate.repaired, stats.gamma.pdf(rate.x, 5, scale=0.5), atol=0.01)
    assert z.label == "z[1]"
    assert_allclose([z.claimed, z.repaired], [[0.3, 0.7], [0.6, 0.4]])


def test_an_error_too_small_to_see_in_a_density_shows_in_the_gaps():
    with pm.Model() as model:
        pm.Normal("mu", 2, 1)
    (gaps,) = check(model, {"mu": stats.norm(2.001, 1)}, sample=False, seed=0).detail.gaps
    assert np.polyfit(gaps.x, gaps.excess, 1)[0] == pytest.approx(0.001)


def test_a_wrong_predictive_has_a_curve_of_its_own():
    with pm.Model() as model:
        pm.Poisson("y", pm.Gamma("rate", 2, 3), observed=[4, 6, 11])
    claim, wrong = {"rate": stats.gamma(23, scale=1 / 6)}, stats.poisson(23 / 6)
    result = check(model, claim, predictive={"y": wrong}, sample=False, seed=0)
    (curve,) = (curve for curve in result.detail.curves if curve.refuted)
    assert curve.entry == "predictive of y"
    assert_allclose(curve.claimed, wrong.pmf(curve.x))


def test_a_claim_that_breaks_down_at_some_draws_still_gets_a_report():
    with pm.Model() as model:
        pm.Normal("b", pm.Normal("a", 0, 1), 1)
    a, noise = np.random.default_rng(0).normal(size=(2, 4, 500))
    claim = {"a": stats.norm(0, 1), "b": lambda a: stats.norm(a, a + 1)}
    result = check(model, claim, idata={"a": a, "b": a + noise}, seed=0)
    assert "What is wrong" in report(result).markdown()
    assert "a" in [curve.label for curve in result.detail.curves]
