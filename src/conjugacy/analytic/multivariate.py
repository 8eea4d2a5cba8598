"""Multivariate normal data, with the mean, the precision or both unknown.

Matrices are updated as upper triangular roots, by QR, so that no sum of outer products is formed.
"""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.closed_form import ClosedForm
from conjugacy.analytic.observations import centre, vectors
from conjugacy.analytic.validation import finite, finite_array, positive
from conjugacy.arrays import Array
from conjugacy.distributions.frozen import FrozenJoint
from conjugacy.distributions.normal import (
    MultivariateNormal,
    cholesky,
    inverse,
    log_det,
    precision_root,
    solve,
)
from conjugacy.distributions.saddlepoint import log_rising
from conjugacy.distributions.student import MultivariateT
from conjugacy.errors import InputError


def _vector(values: ArrayLike, name: str) -> Array:
    return finite_array(values, name, ndim=1)


def _matrix(values: ArrayLike, name: str, size: int) -> Array:
    matrix = finite_array(values, name)
    if matrix.shape != (size, size):
        raise InputError(
            f"{name} must have shape {(size, size)} to match the mean, but has {matrix.shape}."
        )
    cholesky(matrix, name)
    return (matrix + matrix.T) / 2


def _root(*blocks: Array) -> Array:
    """The upper triangular R, with no negative pivot, for which RᵀR = Σ blockᵀ block."""
    r = np.linalg.qr(np.vstack(blocks), mode="r")
    return r * np.where(np.diag(r) < 0, -1.0, 1.0)[:, None]


def _inverse(root: Array) -> Array:
    """(RᵀR)⁻¹."""
    factor = inverse(root)
    return factor @ factor.T


class MultivariateKnownCovariance(ClosedForm):
    """Each row of y ~ Normal(μ, noise_cov), with μ ~ Normal(mean, cov).

    Args:
        mean: The prior mean of μ.
        cov: The prior covariance of μ.
        noise_cov: The covariance of each row about μ.

    Example:
        >>> prior = MultivariateKnownCovariance(mean=[0, 0], cov=np.eye(2), noise_cov=np.eye(2))
        >>> post = prior.update([[2, 4]])
        >>> print(post.mean.round(3))
        [1. 2.]
    """

    mean: Array
    cov: Array
    noise_cov: Array
    by_column = ("mean", "cov", "noise_cov")

    def __post_init__(self) -> None:
        self._match_labels()
        self._check(_vector, "mean")
        self._check(lambda cov, name: _matrix(cov, name, len(self.mean)), "cov", "noise_cov")

    def update(self, y: ArrayLike) -> Self:
        """Cₙ⁻¹ = C⁻¹ + nΣ⁻¹, and mₙ = ȳ + δ, where δ minimises ‖R(δ + ȳ − m)‖² + n‖Wδ‖².

        Here RᵀR = C⁻¹ and WᵀW = Σ⁻¹. That minimum is the mean's share of the evidence.
        """
        y = vectors(y, len(self.mean))
        n, k = y.shape
        if not n:
            return self
        R, W = precision_root(self.cov), precision_root(self.noise_cov)
        average, gap, residuals = centre(y, self.mean)
        solved = _root(np.c_[R, -R @ gap], np.c_[np.sqrt(n) * W, np.zeros(k)])
        root, target, miss = solved[:k, :k], solved[:k, k], solved[k, k]
        squares = ((residuals @ W.T) ** 2).sum() + miss**2
        log_evidence = n * log_det(W) + log_det(R) - log_det(root)
        log_evidence -= (n * k * np.log(2 * np.pi) + squares) / 2
        mean = average + solve(root, target)
        return self._posterior(log_evidence, mean=mean, cov=_inverse(root))

    def distribution(self) -> MultivariateNormal:
        """The distribution of μ."""
        return MultivariateNormal(self.mean, self.cov).labelled(self._labels)

    def predictive(self) -> MultivariateNormal:
        """Normal(mean, cov + noise_cov), for one new row."""
        return MultivariateNormal(self.mean, self.cov + self.noise_cov).labelled(self._labels)


class WishartPrior(ClosedForm):
    """The precision Λ ~ Wishart(df, scale), whose mean is df · scale.

    The covariance Λ⁻¹ is then InverseWishart(df, scale⁻¹). `df` need not be whole.
    """

    df: float
    scale: Array

    if TYPE_CHECKING:

        @property
        def _inverse_root(self) -> Array: ...  # U, with UᵀU = scale⁻¹; it has the digits

    def _check_wishart(self, k: int) -> None:
        self._check(finite, "df")
        if self.df <= k - 1:
            raise InputError(f"df must be above {k - 1} in {k} dimensions, but it is {self.df:g}.")
        self._set(scale=_matrix(self.scale, "scale", k))
        self._set(_inverse_root=precision_root(self.scale, "scale"))

    def precision_distribution(self) -> FrozenJoint:
        """The distribution of Λ."""
        from scipy import stats

        return stats.wishart(self.df, self.scale)

    def covariance_distribution(self) -> FrozenJoint:
        """The distribution of Λ⁻¹."""
        from scipy import stats

        return stats.invwishart(self.df, self._inverse_root.T @ self._inverse_root)

    def _after(self, scatter: Array, n: int, log_constant: float = 0.0, **changes: Any) -> Self:
        """νₙ = ν + n and Vₙ⁻¹ = V⁻¹ + scatterᵀ scatter.

        The evidence is c · π^(−nk/2) · Γₖ(νₙ/2) / Γₖ(ν/2) · |Vₙ|^(νₙ/2) / |V|^(ν/2).
        """
        df, before = self.df, self._inverse_root
        root = _root(scatter, before)
        log_evidence = sum(log_rising((df - j) / 2, n / 2) for j in range(len(root)))
        log_evidence += log_constant - n * len(root) / 2 * np.log(np.pi)
        log_evidence += df * log_det(before) - (df + n) * log_det(root)
        return self._posterior(
            log_evidence, df=df + n, scale=_inverse(root), _inverse_root=root, **changes
        )

    def _student(self, mean: Array, variance: float) -> MultivariateT:
        """Normal(mean, variance · Λ⁻¹) with Λ integrated out: a t with ν − k + 1 degrees."""
        k = len(mean)
        df = self.df - k + 1
        root = _root(inverse(self._inverse_root).T)
        student = MultivariateT.from_root(mean, root, df, spread=np.sqrt(variance / df))
        return student.labelled(self._labels)


class MultivariateKnownMean(WishartPrior):
    """Each row of y ~ Normal(known_mean, Λ⁻¹), with the precision Λ ~ Wishart(df, scale).

    Args:
        df: The degrees of freedom of the Wishart prior, above the number of columns less 1.
        scale: Its scale matrix. The prior mean of the precision is df · scale.
        known_mean: The mean of each row.

    Example:
        >>> prior = MultivariateKnownMean(df=3, scale=np.eye(2), known_mean=[0, 0])
        >>> post = prior.update([[1, 0], [0, 2]])
        >>> print(post.df, post.scale.diagonal().round(3))
        5.0 [0.5 0.2]
    """

    known_mean: Array
    by_column = ("known_mean", "scale")

    def __post_init__(self) -> None:
        self._match_labels()
        self._check(_vector, "known_mean")
        self._check_wishart(len(self.known_mean))

    def update(self, y: ArrayLike) -> Self:
        """The scatter is Σ(yᵢ − μ)(yᵢ − μ)ᵀ."""
        y = vectors(y, len(self.known_mean))
        return self._after(y - self.known_mean, len(y)) if len(y) else self

    def distribution(self) -> FrozenJoint:
        """The distribution of Λ."""
        return self.precision_distribution()

    def predictive(self) -> MultivariateT:
        """The multivariate t of one new row."""
        return self._student(self.known_mean, 1.0)


class MultivariateUnknownCovariance(WishartPrior):
    """Each row of y ~ Normal(μ, Λ⁻¹); Λ ~ Wishart(df, scale); μ | Λ ~ Normal(mean, Λ⁻¹/count).

    `count`, often written κ, is the number of rows that the prior mean is worth.

    Args:
        df: The degrees of freedom of the Wishart prior, above the number of columns less 1.
        scale: Its scale matrix. The prior mean of the precision is df · scale.
        mean: The prior mean of μ.
        count: The number of rows that the prior mean is worth.

    Example:
        >>> prior = MultivariateUnknownCovariance(mean=[0, 0], count=1, df=3, scale=np.eye(2))
        >>> post = prior.update([[2, 4]])
        >>> print(post.mean, post.df)
        [1. 2.] 4.0
    """

    mean: Array
    count: float
    by_column = ("mean", "scale")

    def __post_init__(self) -> None:
        self._match_labels()
        self._check(_vector, "mean")
        self._check(positive, "count")
        self._check_wishart(len(self.mean))

    def update(self, y: ArrayLike) -> Self:
        """The scatter is Σ(yᵢ − ȳ)(yᵢ − ȳ)ᵀ + κn / (κ + n) · (ȳ − m)(ȳ − m)ᵀ."""
        y, kappa = vectors(y, len(self.mean)), self.count
        n, k = y.shape
        if not n:
            return self
        average, gap, residuals = centre(y, self.mean)
        # The gap may dwarf the other rows, and QR keeps their digits only if it comes first.
        scatter = np.vstack([np.sqrt(kappa * n / (kappa + n)) * gap, residuals])
        mean = (kappa * self.mean + n * average) / (kappa + n)
        return self._after(scatter, n, -k / 2 * np.log1p(n / kappa), mean=mean, count=kappa + n)

    def mean_distribution(self) -> MultivariateT:
        """The marginal of μ."""
        return self._student(self.mean, 1 / self.count)

    def mean_given(self, precision: Array) -> MultivariateNormal:
        """The distribution of μ, given Λ."""
        root = np.linalg.cholesky(precision, upper=True)
        normal = MultivariateNormal.from_root(self.mean, root, spread=self.count**-0.5)
        return normal.labelled(self._labels)

    def predictive(self) -> MultivariateT:
        """The multivariate t of one new row."""
        return self._student(self.mean, 1 + 1 / self.count)
