"""A multivariate Student t held in square-root form."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from conjugacy.arrays import Array, Seed
from conjugacy.distributions.frozen import Frozen
from conjugacy.distributions.normal import RootForm, Size, batch_shape
from conjugacy.errors import InputError


def log_gamma_ratio(start: Any, step: Any) -> Any:
    """log Γ(start + step) − log Γ(start) for step > 0, with no cancellation at a large start."""
    return special.gammaln(step) - special.betaln(start, step)


def t_variance_factor(df: float) -> float:
    """A t's variance over its squared scale, ν/(ν − 2); 1 for ν = ∞. As in SciPy for ν ≤ 2."""
    if df > 2:
        return 1 / (1 - 2 / df)
    return np.inf if df > 1 else np.nan


def t_log_density(squares: Any, df: float, dim: int) -> Any:
    """The log density of a spherical t of unit scale, at squared radius `squares`."""
    constant = log_gamma_ratio(df / 2, dim / 2) - dim / 2 * np.log(df * np.pi)
    return constant - (df + dim) / 2 * np.log1p(squares / df)


def t_normal_scores(z: Array, df: float) -> Array:
    """Map draws of a spherical t of unit scale, along the last axis, to standard normals.

    Each keeps its direction. Its r²/d follows F(d, ν), and moves to the same quantile of χ²(d).
    """
    dim, tiny = z.shape[-1], np.finfo(float).tiny
    squares = np.maximum(np.square(z).sum(axis=-1, keepdims=True), tiny)
    below, above = special.fdtr(dim, df, squares / dim), special.fdtrc(dim, df, squares / dim)
    half = np.where(
        below < above,
        special.gammaincinv(dim / 2, below),
        special.gammainccinv(dim / 2, np.maximum(above, tiny)),
    )
    return z * np.sqrt(2 * half / squares)


class MultivariateT(RootForm):
    """The t with centre `loc`, scale matrix `shape` and `df` degrees of freedom.

    Args:
        loc: The centre.
        shape: The scale matrix. The covariance is df/(df − 2) times it.
        df: The degrees of freedom.

    Example:
        >>> print(MultivariateT([0, 0], np.eye(2), df=4).cov.diagonal())
        [2. 2.]
    """

    def __init__(self, loc: ArrayLike, shape: ArrayLike, df: float) -> None:
        if not 0 < df < np.inf:
            raise InputError(f"df must be positive and finite, got {df}.")
        super().__init__(loc, shape, "shape")
        self.df = float(df)

    @classmethod
    def from_root(cls, loc: Array, root: Array, df: float, spread: Array | float = 1.0) -> Self:
        """The t of shape spread² (rootᵀroot)⁻¹, root upper triangular. Nothing is validated."""
        student = cls.__new__(cls)
        student.loc, student.root, student.df, student.spread = loc, root, df, spread
        return student

    @property
    def shape(self) -> Array:
        return self._scale_matrix()

    @property
    def mean(self) -> Array:
        return self.loc if self.df > 1 else np.full_like(self.loc, np.nan)

    @property
    def sd(self) -> Array:
        return self._scales() * np.sqrt(t_variance_factor(self.df))

    @property
    def cov(self) -> Array:
        with np.errstate(invalid="ignore"):
            return self.shape * t_variance_factor(self.df)

    def marginals(self) -> Frozen:
        """The components' marginals, as one frozen SciPy t."""
        from scipy import stats

        return stats.t(self.df, self.loc, self._scales())

    def normal_scores(self, x: ArrayLike) -> Array:
        """Map draws to independent standard normals."""
        return t_normal_scores(self._whiten(x), self.df)

    def logpdf(self, x: ArrayLike) -> Array:
        squares = np.square(self._whiten(x)).sum(axis=-1)
        return t_log_density(squares, self.df, self.dim) - self._log_volume()

    def rvs(self, size: Size = None, random_state: Seed = None) -> Array:
        rng = np.random.default_rng(random_state)
        z = rng.standard_normal(batch_shape(size) + self.loc.shape)
        return self._colour(z * np.sqrt(self.df / rng.chisquare(self.df, (*z.shape[:-1], 1))))
