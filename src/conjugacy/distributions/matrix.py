"""The matrix normal and the matrix t, with the rows' precision in square-root form."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.arrays import Array, Seed
from conjugacy.distributions.normal import Size, batch_shape, inverse, log_det, solve
from conjugacy.distributions.student import log_gamma_ratio, t_variance_factor


class _Kronecker:
    """W = loc + R⁻¹ Z U, where RᵀR is the rows' precision and UᵀU the columns' scale."""

    batched = True

    def __init__(self, loc: Array, row_root: Array, column_scale: ArrayLike) -> None:
        self.loc, self.row_root = loc, row_root
        self.column_root = np.linalg.cholesky(np.asarray(column_scale, dtype=float), upper=True)

    def _scales(self) -> Array:
        rows = np.linalg.norm(inverse(self.row_root), axis=1)
        return np.outer(rows, np.linalg.norm(self.column_root, axis=0))

    def _log_volume(self) -> float:
        rows, columns = self.loc.shape
        return rows * log_det(self.column_root) - columns * log_det(self.row_root)

    def _whiten(self, x: ArrayLike) -> Array:
        return solve(self.column_root, self.row_root @ (np.asarray(x) - self.loc), transposed=True)

    def _colour(self, z: Array) -> Array:
        return self.loc + solve(self.row_root, (z @ self.column_root).mT).mT


class MatrixNormal(_Kronecker):
    """Cov(Wᵢₖ, Wⱼₗ) = (RᵀR)⁻¹ᵢⱼ column_covₖₗ, for an upper-triangular `row_root` R."""

    def __init__(self, mean: Array, row_root: Array, column_cov: ArrayLike) -> None:
        super().__init__(mean, row_root, column_cov)

    @property
    def mean(self) -> Array:
        return self.loc

    @property
    def sd(self) -> Array:
        return self._scales()

    def normal_scores(self, x: ArrayLike) -> Array:
        """Map draws to independent standard normals."""
        return self._whiten(x)

    def logpdf(self, x: ArrayLike) -> Any:
        squares = np.square(self._whiten(x)).sum(axis=(-2, -1))
        return -(squares + self.loc.size * np.log(2 * np.pi)) / 2 - self._log_volume()

    def rvs(self, size: Size = None, random_state: Seed = None) -> Array:
        rng = np.random.default_rng(random_state)
        return self._colour(rng.standard_normal(batch_shape(size) + self.loc.shape))


class MatrixT(_Kronecker):
    """A matrix normal whose K × K column covariance is InvWishart(df + K − 1, column_scale).

    Each entry is then a t with `df` degrees of freedom.
    """

    def __init__(self, loc: Array, row_root: Array, column_scale: ArrayLike, df: float) -> None:
        super().__init__(loc, row_root, column_scale)
        self.df = df

    @property
    def mean(self) -> Array:
        return self.loc if self.df > 1 else np.full_like(self.loc, np.nan)

    @property
    def sd(self) -> Array:
        return self._scales() * np.sqrt(t_variance_factor(self.df) / self.df)

    def marginals(self) -> Any:
        """The entries' marginals, as one frozen SciPy t."""
        from scipy import stats

        return stats.t(self.df, self.loc, self._scales() / np.sqrt(self.df))

    def logpdf(self, x: ArrayLike) -> Any:
        # p(Z) = Γ_K((ν + D)/2) / (Γ_K(ν/2) π^(DK/2)) · |I + ZᵀZ|^(−(ν + D)/2), ν = df + K − 1
        rows, columns = self.loc.shape
        gammas = log_gamma_ratio((self.df + np.arange(columns)) / 2, rows / 2).sum()
        stretch = np.log1p(np.linalg.svdvals(self._whiten(x)) ** 2).sum(axis=-1)
        kernel = -(self.df + columns - 1 + rows) / 2 * stretch
        return gammas - self.loc.size / 2 * np.log(np.pi) + kernel - self._log_volume()

    def rvs(self, size: Size = None, random_state: Seed = None) -> Array:
        # Bartlett's factor A has AAᵀ ~ Wishart(ν, I), so Z A⁻¹ has column covariance (AAᵀ)⁻¹.
        rng, batch, columns = (
            np.random.default_rng(random_state),
            batch_shape(size),
            self.loc.shape[1],
        )
        bartlett = np.tril(rng.standard_normal((*batch, columns, columns)), -1)
        steps = np.arange(columns)
        bartlett[..., steps, steps] = np.sqrt(
            rng.chisquare(self.df + steps[::-1], (*batch, columns))
        )
        return self._colour(rng.standard_normal(batch + self.loc.shape) @ np.linalg.inv(bartlett))
