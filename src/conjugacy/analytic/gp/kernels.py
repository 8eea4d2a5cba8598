"""The basic kernels (Rasmussen and Williams, Gaussian Processes for Machine Learning, §4.2).

Each takes `sd`, and `columns` to read only some columns of X. A `length` or `period` is one
number, or one for each column. A hyperparameter that is left out is tuned.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from conjugacy.analytic.gp.algebra import Basic, Value, inner
from conjugacy.arrays import Array
from conjugacy.errors import InputError

type Shape = tuple[Array, Callable[[Array], dict[str, Any]]]

# Correlations stop at e⁻¹⁰⁰, far below rounding: subnormal numbers slow a factorisation down.
_FARTHEST = 100.0


def _decay(exponent: Array) -> Array:
    """exp(−exponent)."""
    return np.exp(-np.minimum(exponent, _FARTHEST))


@dataclass(frozen=True, kw_only=True)
class _Radial(Basic):
    """A function of r, where r² = Σⱼ ((xⱼ − x′ⱼ) / lengthⱼ)²."""

    hyperparameters = ("length", "sd")

    length: Value | None = None

    @abstractmethod
    def profile(self, r2: Array) -> tuple[Array, Callable[[], Array]]:
        """k(r), and a function that gives −k′(r) / r."""

    def shape(self, a: Array, b: Array) -> Shape:
        lengths = self.per_column("length", a.shape[-1])
        # Differences come first: expanding the square would cancel on inputs such as years.
        squares = [np.square((a[..., j] - b[..., j]) / length) for j, length in enumerate(lengths)]
        value, fall = self.profile(sum(squares[1:], squares[0]))

        def slopes(weights: Array) -> dict[str, Any]:
            # ∂k/∂log lengthⱼ = −k′(r)/r · rⱼ²
            weighted = weights * fall()
            return {"length": np.array([inner(weighted, square) for square in squares])}

        return value, slopes


@dataclass(frozen=True, kw_only=True)
class SquaredExponential(_Radial):
    """sd² exp(−r²/2), for distance r in lengths: very smooth functions.

    Args:
        sd: The prior sd of the function. It is tuned if left out.
        columns: The positions of the columns of X that it reads; by default, all.
        length: The distance over which the function changes: one number, or one for each column. It
            is tuned if left out.

    Example:
        >>> points = np.array([[0.0], [1.0]])
        >>> print(SquaredExponential(length=1, sd=1)(points)[0].round(3))
        [1.    0.607]
    """

    word = "se"

    def profile(self, r2: Array) -> tuple[Array, Callable[[], Array]]:
        value = _decay(r2 / 2)
        return value, lambda: value


@dataclass(frozen=True, kw_only=True)
class Matern(_Radial):
    """Rougher functions. For distance r in lengths and s = √(2ν) r, it is sd² times

    ν = ½: e⁻ˢ      ν = 3/2: (1 + s) e⁻ˢ      ν = 5/2: (1 + s + s²/3) e⁻ˢ

    Args:
        sd: The prior sd of the function. It is tuned if left out.
        columns: The positions of the columns of X that it reads; by default, all.
        length: The distance over which the function changes: one number, or one for each column. It
            is tuned if left out.
        nu: The smoothness: 0.5, 1.5 or 2.5.

    Example:
        >>> points = np.array([[0.0], [1.0]])
        >>> print(Matern(nu=0.5, length=1, sd=1)(points)[0].round(3))
        [1.    0.368]
    """

    word = "matern"

    nu: float = 2.5

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.nu not in (0.5, 1.5, 2.5):
            raise InputError(f"The nu of matern must be 0.5, 1.5 or 2.5, got {self.nu!r}.")

    def profile(self, r2: Array) -> tuple[Array, Callable[[], Array]]:
        s = np.sqrt(2 * self.nu * r2)
        decay = _decay(s)
        if self.nu == 0.5:
            return decay, lambda: np.divide(decay, s, out=np.zeros_like(s), where=s > 0)
        if self.nu == 1.5:
            return (1 + s) * decay, lambda: 3 * decay
        return (1 + s + s * s / 3) * decay, lambda: 5 / 3 * (1 + s) * decay


@dataclass(frozen=True, kw_only=True)
class Periodic(Basic):
    """sd² exp(−2 Σⱼ sin²(π (xⱼ − x′ⱼ) / periodⱼ) / lengthⱼ²). Its length has no units.

    Args:
        sd: The prior sd of the function. It is tuned if left out.
        columns: The positions of the columns of X that it reads; by default, all.
        length: How smooth the function is within one period. It is tuned if left out.
        period: One number, or one for each column. It is tuned if left out.

    Example:
        >>> points = np.array([[0.0], [1.0]])
        >>> print(Periodic(period=1, length=1, sd=2)(points)[0])
        [4. 4.]
    """

    word = "periodic"
    hyperparameters = ("period", "length", "sd")

    length: Value | None = None
    period: Value | None = None

    def shape(self, a: Array, b: Array) -> Shape:
        count = a.shape[-1]
        periods, lengths = self.per_column("period", count), self.per_column("length", count)
        # Taking off whole periods is exact, and keeps the digits of a sine of many turns.
        phase_a, phase_b = (np.fmod(points, periods) * (np.pi / periods) for points in (a, b))
        angles = [phase_a[..., j] - phase_b[..., j] for j in range(count)]
        squares = [np.square(np.sin(u) / ell) for u, ell in zip(angles, lengths, strict=True)]
        value = _decay(2 * sum(squares[1:], squares[0]))

        def slopes(weights: Array) -> dict[str, Any]:
            # For angle u: ∂log k/∂log ℓ = 4 sin²u / ℓ²,  ∂log k/∂log period = 2 u sin 2u / ℓ²
            weighted = weights * value
            whole = [(a[..., j] - b[..., j]) * np.sin(2 * u) for j, u in enumerate(angles)]
            turns = np.array([inner(weighted, each) for each in whole]) * np.pi / periods
            return {
                "length": 4 * np.array([inner(weighted, square) for square in squares]),
                "period": 2 * turns / lengths**2,
            }

        return value, slopes


@dataclass(frozen=True, kw_only=True)
class Linear(Basic):
    """sd² (x − centre)ᵀ(x′ − centre): linear regression with prior sd `sd` on each slope.

    Args:
        sd: The prior sd of each slope. It is tuned if left out.
        columns: The positions of the columns of X that it reads; by default, all.
        centre: The input at which the function is 0.

    Example:
        >>> points = np.array([[0.0], [1.0]])
        >>> print(Linear(sd=2)(points)[1])
        [0. 4.]
    """

    word = "linear"

    centre: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (isinstance(self.centre, Real) and np.isfinite(self.centre)):
            raise InputError(f"The centre of linear must be a number, got {self.centre!r}.")

    def shape(self, a: Array, b: Array) -> Shape:
        return np.einsum("...j,...j", a - self.centre, b - self.centre), lambda weights: {}


@dataclass(frozen=True, kw_only=True)
class Constant(Basic):
    """sd²: an unknown level, with prior sd `sd`.

    Args:
        sd: The prior sd of the level. It is tuned if left out.
        columns: The positions of the columns of X that it reads; by default, all.

    Example:
        >>> points = np.array([[0.0], [1.0]])
        >>> print(Constant(sd=3)(points)[0])
        [9. 9.]
    """

    word = "constant"

    def shape(self, a: Array, b: Array) -> Shape:
        return np.ones(np.broadcast_shapes(a.shape[:-1], b.shape[:-1])), lambda weights: {}
