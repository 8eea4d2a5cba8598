import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from conjugacy.analytic import KnownNoiseRegression, UnknownNoiseRegression
from conjugacy.catalog.pair import Problem
from conjugacy.studies.compare.bands import mixture_quantile, predictive_bands
from conjugacy.studies.paths import Path, strongest_path

X = np.array([[1.0, 2], [1, 3], [1, 5]])
Y = np.array([1, 2, 4.5])
KNOWN = KnownNoiseRegression(noise_sd=0.5, prior_sd=2, prior_mean=[1, -1])
TO_EIGHT = Path("x", np.array([0.0, 8]), np.array([[1.0, 0], [1, 8]]), X[:, 1])
Z = stats.norm.ppf(0.975)


def bands_of(prior, X, y, samples=None, path=None, **options):
    posterior = prior.update(X, y, **options)
    names = [f"x{j}" for j in range(X.shape[1])]
    return predictive_bands(posterior, Problem(prior, (X, y), options), samples or {}, names, path)


def test_each_band_of_a_worked_example():
    found = bands_of(KNOWN, X, Y, path=TO_EIGHT)
    assert_allclose(found.exact.centre[1], 7.496581, rtol=1e-6)
    assert_allclose(found.exact.half_width[1], Z * 1.169470, rtol=1e-6)
    assert_allclose(found.map.centre[1], 7.496581, rtol=1e-6)
    assert_allclose(found.mle.centre[1], np.polyval(np.polyfit(X[:, 1], Y, 1), 8))
    assert_allclose([found.map.half_width, found.mle.half_width], Z * 0.5)
    assert found.sampled is None


@pytest.mark.parametrize("noise", [{}, {"s2": np.full((2, 50), 9.0)}])
def test_the_sampled_band_comes_from_the_draws_alone(noise):
    samples = {"w": np.tile([10.0, 1], (2, 50, 1))} | noise
    band = bands_of(KNOWN, X, Y, samples, TO_EIGHT, weights=[4, 4, 1]).sampled
    assert_allclose(band.centre, [10, 18])
    assert_allclose(band.half_width, Z * (3 if noise else 0.5) / 2, rtol=1e-5)


@pytest.mark.parametrize(("shift", "unit"), [(0, 1), (1e9, 1), (0, 1e-12)])
def test_a_mixture_of_normals_over_a_chi_square_is_a_t(shift, unit):
    sds = unit * np.sqrt(3 / stats.chi2.ppf((np.arange(4000) + 0.5) / 4000, 3))
    found = mixture_quantile(np.full((1, 4000), float(shift)), sds, 0.975)
    assert_allclose((found - shift) / unit, stats.t.ppf(0.975, 3), rtol=1e-3)


def test_more_columns_than_rows_have_no_mle():
    wide = np.random.default_rng(0).normal(size=(3, 5))
    found = bands_of(KnownNoiseRegression(noise_sd=1, prior_sd=1), wide, Y)
    assert found.mle is None
    assert np.isfinite(found.exact.half_width).all()


def test_an_intercept_alone_has_no_path():
    assert bands_of(UnknownNoiseRegression(), X[:, :1], Y) is None


def test_the_points_lose_the_other_columns_effects_and_are_thinned():
    rng = np.random.default_rng(1)
    design = np.column_stack([np.ones(5000), rng.normal(5, 1, (5000, 2))])
    y = design @ [1, 2, -3] + rng.normal(0, 0.01, 5000)
    found = bands_of(UnknownNoiseRegression(), design, y)
    at, adjusted = found.points.T
    assert (found.path.label, len(at)) == ("x2", 1000)
    assert_allclose(adjusted, 1 + 2 * found.path.X[0, 1] - 3 * at, atol=0.05)


def test_powers_move_with_their_column_and_an_indicator_is_held():
    x, group = np.linspace(-1, 2, 10), np.arange(10) % 2
    design = np.column_stack([x**0, group, x, x**2, x**3])
    path = strongest_path(design, np.array([1, 100, 1, 1, 1]), ["1", "g", "x", "x2", "x3"])
    assert path.label == "x"
    assert_allclose(
        path.X, np.column_stack([path.x**0, 0.5 * path.x**0, *(path.x**k for k in (1, 2, 3))])
    )
    assert path.x[0] < -1 < 2 < path.x[-1]
    assert path.note
