"""Prior and rows combined by least squares, which is all the linear algebra of every prior."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from conjugacy.analytic.linear.prior import GaussianPrior
from conjugacy.analytic.linear.summary import Summary, triangle
from conjugacy.arrays import Array
from conjugacy.distributions.normal import inverse, log_det, solve

# With fewer columns than this, a D × D factor is cheap however few the rows.
WIDE = 200


@dataclass(frozen=True, eq=False)
class Solution:
    """The minimum of ‖y − Xw‖²/σ² + ‖P(w − m₀)‖², whose curvature is V⁻¹ = XᵀX/σ² + PᵀP."""

    mean: Array  # D × K: where the minimum is
    residual: Array  # K × K upper-triangular S, with SᵀS the minimum
    log_shrinkage: float  # log |P| + log |V| / 2
    upper: Array

    @property
    def root(self) -> Array:
        """The upper-triangular R with RᵀR = V⁻¹."""
        return self.upper

    def matrix(self) -> Array:
        """V."""
        factor = inverse(self.upper)
        return factor @ factor.T

    def variances(self) -> Array:
        """The diagonal of V."""
        return np.square(inverse(self.upper)).sum(axis=1)

    def leverage(self, X: Array) -> Array:
        """xᵀVx for each row of X."""
        return np.square(solve(self.upper, X, transposed=True)).sum(axis=1)

    def colour(self, z: Array) -> Array:
        """Turn standard normal vectors, along the last axis, into draws of N(0, V)."""
        return solve(self.upper, z)


@dataclass(frozen=True, eq=False)
class WideSolution(Solution):
    """The same for D > N and a diagonal prior, with no D × D matrix.

    In units of the prior's sds, the rows inform only the span of an orthonormal `basis` Q, and
    the prior stands in every other direction: V = Q (UᵀU)⁻¹ Qᵀ + (I − QQᵀ), with U = `upper`.
    """

    basis: Array
    units: Array
    design: Array  # X/σ
    prior: GaussianPrior

    @cached_property
    def root(self) -> Array:
        return triangle(np.vstack([self.design, self.prior.matrix()]))

    def matrix(self) -> Array:
        inside = self.basis @ inverse(self.upper)
        matrix = inside @ inside.T
        matrix -= self.basis @ self.basis.T
        matrix[np.diag_indices_from(matrix)] += 1
        pinned, axes = self._pinned()
        outside = self._outside(axes)
        cross = inside[pinned] @ inside.T + self._outside(outside)
        matrix[pinned], matrix[:, pinned] = cross, cross.T
        matrix *= self.units
        matrix *= self.units[:, None]
        return matrix

    def variances(self) -> Array:
        outside = 1 - np.square(self.basis).sum(axis=1)
        pinned, axes = self._pinned()
        outside[pinned] = np.square(self._outside(axes)).sum(axis=1)
        return (super().leverage(self.basis) + outside) * self.units**2

    def leverage(self, X: Array) -> Array:
        scaled = X * self.units
        return super().leverage(scaled @ self.basis) + np.square(self._outside(scaled)).sum(axis=1)

    def colour(self, z: Array) -> Array:
        return (super().colour(z @ self.basis) @ self.basis.T + self._outside(z)) * self.units

    def _outside(self, vectors: Array) -> Array:
        return vectors - vectors @ self.basis @ self.basis.T

    def _pinned(self) -> tuple[np.ndarray, Array]:
        """The coefficients so nearly in the span that 1 − ‖Qᵢ‖² cancels, and their unit vectors."""
        pinned = np.flatnonzero(np.square(self.basis).sum(axis=1) > 0.99)
        return pinned, (pinned[:, None] == np.arange(len(self.basis))).astype(float)


def combine(prior: GaussianPrior, data: Summary, noise_sd: float) -> Solution:
    """Solve for a prior sized to the data. Its flat columns must be independent."""
    design, response = data.design / noise_sd, data.response / noise_sd
    if prior.root.ndim == 1 and (~prior.flat).sum() > max(WIDE, 2 * len(design)):
        return _combine_wide(prior, design, response)
    return _combine_dense(prior, design, response)


def unconstrained(data: Summary, noise_sd: float = 1.0) -> Solution:
    """Least squares: the solution under a flat prior. The columns must be independent."""
    flat = GaussianPrior(np.zeros((data.columns, data.responses)), np.zeros(data.columns))
    return combine(flat, data, noise_sd)


def _combine_dense(prior: GaussianPrior, design: Array, response: Array) -> Solution:
    # The prior is D more rows:  [X  y   ]     [R  Rμ]
    #                            [P  Pm₀] = Q [0  S ]
    # Heavy rows go first, or Householder reflections would round the light ones away.
    root, columns = prior.matrix(), design.shape[1]
    stacked = np.vstack([np.hstack([design, response]), np.hstack([root, root @ prior.mean])])
    weight = np.abs(stacked[:, :columns]).max(axis=1, initial=0)
    factor = triangle(stacked[np.argsort(-weight, kind="stable")])
    upper = np.asfortranarray(factor[:columns, :columns])
    mean = solve(upper, factor[:columns, columns:].T).T
    return Solution(mean, factor[columns:, columns:], prior.log_det() - log_det(upper), upper)


def _combine_wide(prior: GaussianPrior, design: Array, response: Array) -> WideSolution:
    flat, held = np.flatnonzero(prior.flat), np.flatnonzero(~prior.flat)
    units = 1 / np.where(prior.flat, 1.0, prior.root)
    scaled = design * units
    held = held[np.argsort(-np.abs(scaled[:, held]).max(axis=0, initial=0))]
    basis = np.zeros((len(units), len(flat) + len(design)))
    basis[flat, np.arange(len(flat))] = 1
    basis[held, len(flat) :] = _orthonormal(scaled[:, held].T)
    standard = np.repeat([0.0, 1.0], [len(flat), len(design)])
    inner = _combine_dense(
        GaussianPrior(np.zeros((len(standard), response.shape[1])), standard),
        scaled @ basis,
        response - design @ prior.mean,
    )
    mean = prior.mean + units[:, None] * (basis @ inner.mean)
    return WideSolution(
        mean, inner.residual, inner.log_shrinkage, inner.upper, basis, units, design, prior
    )


def _orthonormal(tall: Array) -> Array:
    """The Q of a thin QR factorisation."""
    identity = np.eye(len(tall), tall.shape[1], order="F")
    if not tall.size:
        return identity
    reflectors, blocks, _ = lapack.dgeqrt(min(32, *tall.shape), tall)
    return lapack.dgemqrt(reflectors, blocks, identity, overwrite_c=True)[0]
