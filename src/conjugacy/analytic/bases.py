"""Basis functions, which turn one input into the columns of a design.

A basis is fixed when it is made, so new inputs get the same columns as the first ones.
"""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.design_checks import MAX_COLUMNS, checked_design
from conjugacy.analytic.validation import finite, positive
from conjugacy.arrays import Array
from conjugacy.errors import InputError, require_at_most


class PolynomialBasis:
    """1, u, u², …, u^degree, where u = (x − centre)/scale.

    Args:
        degree: The highest power.
        centre: What is subtracted from x.
        scale: What x is then divided by.

    Example:
        >>> print(PolynomialBasis(2, centre=2000)([2003]))
        [[1. 3. 9.]]
    """

    def __init__(self, degree: int, *, centre: float = 0.0, scale: float = 1.0) -> None:
        self.degree = _degree(degree)
        self.centre, self.scale = finite(centre, "centre"), positive(scale, "scale")

    def __call__(self, x: ArrayLike) -> Array:
        return ((_inputs(x, "x") - self.centre) / self.scale)[:, None] ** np.arange(self.degree + 1)


class GaussianBasis:
    """A constant, then exp(−(x − c)²/(2 width²)) for each centre c.

    Args:
        centres: The position of each bump.
        width: The sd of every bump.

    Example:
        >>> print(GaussianBasis([0, 1], width=1)([0]).round(2))
        [[1.   1.   0.61]]
    """

    def __init__(self, centres: ArrayLike, *, width: float) -> None:
        self.centres, self.width = _inputs(centres, "centres").copy(), positive(width, "width")

    def __call__(self, x: ArrayLike) -> Array:
        distances = (_inputs(x, "x")[:, None] - self.centres) / self.width
        return np.column_stack([np.ones(len(distances)), np.exp(-(distances**2) / 2)])


class SplineBasis:
    """B-splines on increasing knots, the two ends among them: len(knots) + degree − 1 columns.

    They sum to 1, so they need no intercept. Past the ends, the outer pieces go on.

    Args:
        knots: Increasing positions, with both ends among them.
        degree: The degree of each piece.

    Example:
        >>> print(SplineBasis([0, 1, 2], degree=1)([0.25]))
        [[0.75 0.25 0.  ]]
    """

    def __init__(self, knots: ArrayLike, *, degree: int = 3) -> None:
        self.knots, self.degree = _inputs(knots, "knots").copy(), _degree(degree)
        if len(self.knots) < 2 or (np.diff(self.knots) <= 0).any():
            raise InputError("knots must be two or more increasing values, the ends included.")

    def __call__(self, x: ArrayLike) -> Array:
        from scipy.interpolate import BSpline

        clamped = np.pad(self.knots, self.degree, mode="edge")
        each = np.eye(len(self.knots) + self.degree - 1)
        return BSpline(clamped, each, self.degree)(_inputs(x, "x"))


def _inputs(x: ArrayLike, name: str) -> Array:
    return checked_design(x, 1, name)[:, 0]


def _degree(degree: int) -> int:
    if not isinstance(degree, Integral) or degree < 0:
        raise InputError(f"degree must be a whole number, 0 or more, got {degree}.")
    require_at_most(degree + 1, MAX_COLUMNS, "columns", "Use a lower degree.")
    return int(degree)
