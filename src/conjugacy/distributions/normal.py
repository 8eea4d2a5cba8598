"""A multivariate normal held in square-root form, so that it works in any units."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from conjugacy.arrays import Array, Seed
from conjugacy.distributions.frozen import Frozen
from conjugacy.errors import InputError
from conjugacy.labels import ColumnLabels

type Size = int | tuple[int, ...] | None

# In units of correlation; a covariance computed by a textbook inverse is this lopsided.
ASYMMETRY = 1e-6


def cholesky(matrix: ArrayLike, name: str) -> Array:
    """The upper-triangular U with UᵀU = matrix, which must be symmetric positive definite."""
    matrix = np.asarray(matrix, dtype=float)
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1] or not matrix.size:
        raise InputError(f"{name} must be a square matrix, got shape {matrix.shape}.")
    if not np.isfinite(matrix).all():
        raise InputError(f"{name} holds NaN or infinity.")
    sd = np.sqrt(np.abs(matrix.diagonal()))
    if (np.abs(matrix - matrix.T) > ASYMMETRY * np.outer(sd, sd)).any():
        raise InputError(f"{name} must be symmetric. Is it a Cholesky factor?")
    upper, failed = lapack.dpotrf((matrix + matrix.T) / 2)
    if failed:
        raise InputError(f"{name} must be positive definite: no direction may have variance ≤ 0.")
    return upper


def inverse(upper: Array) -> Array:
    """The inverse of an upper-triangular matrix."""
    return lapack.dtrtri(upper)[0] if upper.size else upper


def solve(upper: Array, rows: Array, *, transposed: bool = False) -> Array:
    """U⁻¹v, or U⁻ᵀv, for each vector v along the last axis of `rows`."""
    if not rows.size:
        return rows
    solved, _ = lapack.dtrtrs(upper, rows.reshape(-1, len(upper)).T, trans=transposed)
    return solved.T.reshape(rows.shape)


def log_det(triangle: Array) -> float:
    """log |det| of a triangular matrix."""
    return float(np.log(np.abs(triangle.diagonal())).sum())


def precision_root(cov: ArrayLike, name: str = "cov") -> Array:
    """The upper-triangular R with RᵀR = cov⁻¹."""
    # Reversing both axes turns the factorisation UᵀU into R⁻¹R⁻ᵀ.
    return inverse(np.flip(cholesky(np.flip(np.asarray(cov, dtype=float)), name)).T)


def batch_shape(size: Size) -> tuple[int, ...]:
    """SciPy's `size` as a tuple."""
    return () if size is None else tuple(np.atleast_1d(size))


class RootForm:
    """What the normal and the t share: x = loc + spread · root⁻¹ z, for a spherical z.

    `loc` may have leading axes, and `spread` those same axes: one distribution for each row.
    """

    batched = True
    loc: Array
    root: Array
    spread: Array | float = 1.0
    _labels = ColumnLabels()

    def __init__(self, loc: ArrayLike, matrix: ArrayLike, name: str) -> None:
        self.loc = np.atleast_1d(np.asarray(loc, dtype=float))
        self.root = precision_root(matrix, name)
        if self.loc.shape[-1] != self.dim or not np.isfinite(self.loc).all():
            raise InputError(
                f"The centre must be {self.dim} finite numbers to match {name}, "
                f"got shape {self.loc.shape}."
            )

    def labelled(self, labels: ColumnLabels) -> Self:
        """A copy that matches the columns of a frame or Series with these labels."""
        other = copy.copy(self)
        other._labels = labels
        return other

    @property
    def dim(self) -> int:
        return len(self.root)

    def _scale_matrix(self) -> Array:
        factor = inverse(self.root)
        return np.multiply.outer(np.square(self.spread), factor @ factor.T)

    def _scales(self) -> Array:
        return np.multiply.outer(self.spread, np.linalg.norm(inverse(self.root), axis=1))

    def _log_volume(self) -> Any:
        return self.dim * np.log(self.spread) - log_det(self.root)

    def _whiten(self, x: ArrayLike) -> Array:
        x = np.asarray(self._labels.ordered(x, "x"))
        return (x - self.loc) @ self.root.T / np.asarray(self.spread)[..., None]

    def _colour(self, z: Array) -> Array:
        return self.loc + solve(self.root, z) * np.asarray(self.spread)[..., None]


class MultivariateNormal(RootForm):
    """N(mean, cov). Unlike SciPy's, it takes variances that differ by any factor.

    Args:
        mean: The mean vector.
        cov: The covariance matrix.

    Example:
        >>> print(MultivariateNormal([0, 0], [[1e-12, 0], [0, 1e12]]).sd)
        [1.e-06 1.e+06]
    """

    def __init__(self, mean: ArrayLike, cov: ArrayLike) -> None:
        super().__init__(mean, cov, "cov")

    @classmethod
    def from_root(cls, mean: Array, root: Array, spread: Array | float = 1.0) -> Self:
        """N(mean, spread² (rootᵀroot)⁻¹) for an upper-triangular root. Nothing is validated."""
        normal = cls.__new__(cls)
        normal.loc, normal.root, normal.spread = mean, root, spread
        return normal

    @property
    def mean(self) -> Array:
        return self.loc

    @property
    def cov(self) -> Array:
        return self._scale_matrix()

    @property
    def sd(self) -> Array:
        return self._scales()

    def marginals(self) -> Frozen:
        """The components' marginals, as one frozen SciPy normal."""
        from scipy import stats

        return stats.norm(self.loc, self.sd)

    def normal_scores(self, x: ArrayLike) -> Array:
        """Map draws to independent standard normals."""
        return self._whiten(x)

    def logpdf(self, x: ArrayLike) -> Array:
        squares = np.square(self._whiten(x)).sum(axis=-1)
        return -(squares + self.dim * np.log(2 * np.pi)) / 2 - self._log_volume()

    def rvs(self, size: Size = None, random_state: Seed = None) -> Array:
        rng = np.random.default_rng(random_state)
        return self._colour(rng.standard_normal(batch_shape(size) + self.loc.shape))
