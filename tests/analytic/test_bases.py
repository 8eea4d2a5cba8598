import numpy as np
import pytest
from numpy.testing import assert_allclose

from conjugacy import InputError
from conjugacy.analytic import GaussianBasis, PolynomialBasis, SplineBasis, least_squares


def test_polynomial():
    assert_allclose(PolynomialBasis(2)([2, -3]), [[1, 2, 4], [1, -3, 9]])
    assert_allclose(PolynomialBasis(2, centre=1, scale=2)(7), [[1, 3, 9]])


def test_gaussian():
    assert_allclose(GaussianBasis([1, 5], width=2)([1]), [[1, 1, np.exp(-2)]])


def test_linear_splines_are_hats():
    assert_allclose(SplineBasis([0, 1, 3], degree=1)([0.25, 3]), [[0.75, 0.25, 0], [0, 0, 1]])


def test_cubic_splines_fit_a_piecewise_cubic_and_go_on_past_the_ends():
    def curve(x):
        return 1 - x**2 + 2 * np.maximum(x - 1, 0) ** 3

    basis, x, far = SplineBasis([0, 1, 2.5, 4]), np.linspace(0, 4, 30), np.array([-1, 5])
    assert basis(x).shape == (30, 6)
    assert_allclose(basis(far) @ least_squares(basis(x), curve(x)).coef, curve(far), atol=1e-10)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: PolynomialBasis(1.5), "whole number"),
        (lambda: PolynomialBasis(2)([np.nan]), "finite"),
        (lambda: GaussianBasis([0], width=0), "positive"),
        (lambda: SplineBasis([1, 0]), "increasing"),
    ],
)
def test_bad_input(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
