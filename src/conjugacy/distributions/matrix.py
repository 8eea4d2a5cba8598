"""The matrix normal, the matrix t and the inverse Wishart, in square-root form."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from conjugacy.arrays import Array, Seed
from conjugacy.distributions.frozen import Frozen
from conjugacy.distributions.normal import Size, batch_shape, inverse, log_det, solve
from conjugacy.distributions.student import log_gamma_ratio, t_variance_factor


class _Kronecker:
    """W = loc + R⁻¹ Z U, where RᵀR is the rows' precision and UᵀU the columns' scale."""

    batched = True

    def __init__(self, loc: Array, row_root: Array, column_root: Array) -> None:
        self.loc, self.row_root, self.column_root = loc, row_root, column_root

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
    """Cov(Wᵢₖ, Wⱼₗ) = (RᵀR)⁻¹ᵢⱼ column_covₖₗ, for an upper-triangular `row_root` R.

    Args:
        mean: The mean matrix.
        row_root: An upper-triangular R, where RᵀR is the precision among the rows.
        column_cov: The covariance among the columns.

    Example:
        >>> print(MatrixNormal(np.zeros((1, 2)), np.eye(1), [[4, 1], [1, 9]]).sd)
        [[2. 3.]]
    """

    def __init__(self, mean: Array, row_root: Array, column_cov: ArrayLike) -> None:
        super().__init__(
            mean, row_root, np.linalg.cholesky(np.asarray(column_cov, float), upper=True)
        )

    @property
    def mean(self) -> Array:
        return self.loc

    @property
    def sd(self) -> Array:
        return self._scales()

    def normal_scores(self, x: ArrayLike) -> Array:
        """Map draws to independent standard normals."""
        return self._whiten(x)

    def logpdf(self, x: ArrayLike) -> Array:
        squares = np.square(self._whiten(x)).sum(axis=(-2, -1))
        return -(squares + self.loc.size * np.log(2 * np.pi)) / 2 - self._log_volume()

    def rvs(self, size: Size = None, random_state: Seed = None) -> Array:
        rng = np.random.default_rng(random_state)
        return self._colour(rng.standard_normal(batch_shape(size) + self.loc.shape))


class MatrixT(_Kronecker):
    """A matrix normal whose K × K column covariance is InvWishart(df + K − 1, UᵀU).

    U is the upper-triangular `column_root`. Each entry is a t with `df` degrees of freedom.

    Args:
        loc: The centre, a matrix.
        row_root: An upper-triangular R, where RᵀR is the precision among the rows.
        column_root: U, where UᵀU is the scale matrix among the columns.
        df: The degrees of freedom of each entry.

    Example:
        >>> MatrixT(np.zeros((3, 2)), np.eye(3), np.eye(2), df=5).rvs(10, random_state=0).shape
        (10, 3, 2)
    """

    def __init__(self, loc: Array, row_root: Array, column_root: Array, df: float) -> None:
        super().__init__(loc, row_root, column_root)
        self.df = df

    @property
    def mean(self) -> Array:
        return self.loc if self.df > 1 else np.full_like(self.loc, np.nan)

    @property
    def sd(self) -> Array:
        return self._scales() * np.sqrt(t_variance_factor(self.df) / self.df)

    def marginals(self) -> Frozen:
        """The entries' marginals, as one frozen SciPy t."""
        from scipy import stats

        return stats.t(self.df, self.loc, self._scales() / np.sqrt(self.df))

    def logpdf(self, x: ArrayLike) -> Array:
        # p(Z) = Γ_K((ν + D)/2) / (Γ_K(ν/2) π^(DK/2)) · |I + ZᵀZ|^(−(ν + D)/2), ν = df + K − 1
        rows, columns = self.loc.shape
        gammas = log_gamma_ratio((self.df + np.arange(columns)) / 2, rows / 2).sum()
        stretch = np.log1p(np.linalg.svdvals(self._whiten(x)) ** 2).sum(axis=-1)
        kernel = -(self.df + columns - 1 + rows) / 2 * stretch
        return gammas - self.loc.size / 2 * np.log(np.pi) + kernel - self._log_volume()

    def rvs(self, size: Size = None, random_state: Seed = None) -> Array:
        rng, batch = np.random.default_rng(random_state), batch_shape(size)
        mixing = _mixing(rng, batch, self.df, self.loc.shape[1])
        return self._colour(rng.standard_normal(batch + self.loc.shape) @ mixing)


class InverseWishart:
    """The inverse Wishart with `df` degrees of freedom and scale rootᵀroot, root upper triangular.

    Σ = rootᵀ(AAᵀ)⁻¹root, where Bartlett's lower-triangular A has independent entries: standard
    normal below the diagonal, and Aᵢᵢ² ~ χ²(df − i) on it.

    Args:
        df: The degrees of freedom, which need not be whole.
        root: The upper-triangular root of the scale matrix.

    Example:
        >>> print(InverseWishart(5, np.eye(2)).mean.diagonal())
        [0.5 0.5]
    """

    batched = True

    def __init__(self, df: float, root: Array) -> None:
        self.df, self.root = df, root

    @property
    def scale(self) -> Array:
        return np.dot(self.root.T, self.root)

    @property
    def mean(self) -> Array:
        excess = self.df - len(self.root) - 1
        return self.scale / excess if excess > 0 else np.full_like(self.root, np.nan)

    @property
    def sd(self) -> Array:
        # Var Σᵢⱼ = ((n + 1)Ψᵢⱼ² + (n − 1)ΨᵢᵢΨⱼⱼ) / (n (n − 1)² (n − 3)), where n = df − K
        n, scale = self.df - len(self.root), self.scale
        if n <= 3:
            return np.full_like(scale, np.nan)
        spread = (n + 1) * scale**2 + (n - 1) * np.outer(scale.diagonal(), scale.diagonal())
        return np.sqrt(spread / (n * (n - 1) ** 2 * (n - 3)))

    def normal_scores(self, x: ArrayLike) -> Array:
        """Map draws to K(K + 1)/2 independent standard normals."""
        bartlett, steps = self._bartlett(x), np.arange(len(self.root))
        halves, half_dfs = bartlett[..., steps, steps] ** 2 / 2, (self.df - steps) / 2
        below, above = special.gammainc(half_dfs, halves), special.gammaincc(half_dfs, halves)
        tail = special.ndtri(np.maximum(np.minimum(below, above), np.finfo(float).tiny))
        bartlett[..., steps, steps] = np.where(below < above, tail, -tail)
        return bartlett[(..., *np.tril_indices(len(steps)))]

    def logpdf(self, x: ArrayLike) -> Array:
        # |Σ| = |root|²/|A|² and tr(ΨΣ⁻¹) = ‖A‖²
        bartlett, size = self._bartlett(x), len(self.root)
        log_det_a = np.log(bartlett.diagonal(axis1=-2, axis2=-1)).sum(axis=-1)
        constant = special.multigammaln(self.df / 2, size) + self.df * size * np.log(2) / 2
        kernel = (self.df + size + 1) * log_det_a - np.square(bartlett).sum(axis=(-2, -1)) / 2
        density = kernel - (size + 1) * log_det(self.root) - constant
        return np.where(np.isnan(density), -np.inf, density)[()]

    def rvs(self, size: Size = None, random_state: Seed = None) -> Array:
        rng, columns = np.random.default_rng(random_state), len(self.root)
        half = _mixing(rng, batch_shape(size), self.df - columns + 1, columns) @ self.root
        return half.mT @ half

    def _bartlett(self, x: ArrayLike) -> Array:
        """A for each matrix; NaN for one that is not positive definite."""
        x = np.asarray(x, dtype=float)
        try:
            lower = np.linalg.cholesky(x)
        except np.linalg.LinAlgError:
            return (
                np.full_like(x, np.nan) if x.ndim == 2 else np.array(list(map(self._bartlett, x)))
            )
        # With Σ = LLᵀ, AAᵀ = BᵀB for B = L⁻¹rootᵀ.
        upper = np.linalg.qr(np.linalg.solve(lower, self.root.T), mode="r")
        return upper.mT * np.sign(upper.diagonal(axis1=-2, axis2=-1))[..., None, :]


def _mixing(rng: np.random.Generator, batch: tuple[int, ...], df: float, size: int) -> Array:
    """A⁻¹ for Bartlett's A with df + size − 1 degrees of freedom."""
    bartlett, steps = np.tril(rng.standard_normal((*batch, size, size)), -1), np.arange(size)
    bartlett[..., steps, steps] = np.sqrt(rng.chisquare(df + steps[::-1], (*batch, size)))
    return np.linalg.inv(bartlett)
