"""A Gaussian process conditioned on points, with every hyperparameter known."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack, solve_triangular

from conjugacy.analytic.gp.algebra import CovarianceFunction, Key, inner, row_blocks
from conjugacy.analytic.validation import finite_array
from conjugacy.arrays import Array
from conjugacy.errors import InputError

type MeanFunction = Callable[[Array], ArrayLike]

NOISE: Key = (-1, "noise_sd")
FITTED_MEANS = ("constant", "linear")


class Points(NamedTuple):
    """Rows of data. The noise variance of a row is divided by its weight."""

    X: Array
    y: Array
    weights: Array


class SingularCovariance(InputError):
    """Rounding has left a covariance matrix without a Cholesky factor."""


@dataclass(frozen=True, eq=False)
class Trend:
    """The mean function level + slopesᵀ(x − centre)."""

    level: float
    slopes: Array | None = None
    centre: Array | float = 0.0

    def __call__(self, X: Array) -> Array:
        if self.slopes is None:
            return np.full(len(X), self.level)
        return self.level + (X - self.centre) @ self.slopes


@dataclass(frozen=True)
class Settings:
    """All that defines a process. `mean` is a function, or one of `FITTED_MEANS`."""

    kernel: CovarianceFunction
    noise_sd: float | None
    nugget_sd: float
    mean: MeanFunction | str

    def values(self) -> dict[Key, Any]:
        """The hyperparameters that can be tuned; None for one that was left out."""
        return self.kernel.values() | {NOISE: self.noise_sd}

    def assign(self, values: dict[Key, Any]) -> "Settings":
        noise_sd = values.get(NOISE, self.noise_sd)
        return Settings(self.kernel.assign(values), noise_sd, self.nugget_sd, self.mean)


def mean_at(mean: MeanFunction, X: Array) -> Array:
    """A mean function's values, checked, since the function may be the user's."""
    values = finite_array(mean(X), "the mean function's values")
    if values.shape not in ((), (len(X),), (len(X), 1)):
        raise InputError(
            f"The mean function must give one number for each of {len(X)} rows, "
            f"but gave shape {values.shape}."
        )
    return np.full(len(X), values.ravel())


class Conditioned:
    """C = K + (nugget² + σ²/weight) I = L Lᵀ and α = C⁻¹(y − m), from which all else follows."""

    def __init__(self, settings: Settings, points: Points) -> None:
        assert settings.noise_sd is not None
        self.kernel, self.points = settings.kernel, points
        self.noise_sd, self.nugget_sd = settings.noise_sd, settings.nugget_sd
        self.noise_variances = self.noise_sd**2 / points.weights
        self._root = self._factor()
        mean = settings.mean
        self.mean_function = self._fit_trend(mean) if isinstance(mean, str) else mean
        white = self.whiten(points.y - mean_at(self.mean_function, points.X))
        self.alpha = solve_triangular(self._root, white, lower=True, trans="T", check_finite=False)
        self.misfit = float(white @ white)
        # log p(y) = −½ (y − m)ᵀC⁻¹(y − m) − ½ log|C| − (N/2) log 2π
        half_log_det = np.log(self._root.diagonal()).sum()
        self.log_evidence = float(
            -(self.misfit + len(white) * np.log(2 * np.pi)) / 2 - half_log_det
        )

    def _factor(self) -> Array:
        X = self.points.X
        C = np.zeros((len(X), len(X)))
        for rows in row_blocks(*C.shape):  # the lower triangle is all that LAPACK reads
            C[rows, : rows.stop] = self.kernel.evaluate(X[rows, None], X[None, : rows.stop])[0]
        C[np.diag_indices_from(C)] += self.nugget_sd**2 + self.noise_variances
        upper, failed = lapack.dpotrf(C.T, overwrite_a=True)
        if failed or not np.isfinite(upper.diagonal()).all():
            raise SingularCovariance(
                f"The noise (sd {self.noise_sd:.3g}) is lost in the rounding of the kernel, so the "
                "covariance of y cannot be factored. Raise the noise sd, or give a nugget."
            )
        return upper.T

    def whiten(self, values: Array) -> Array:
        """L⁻¹ values."""
        return solve_triangular(self._root, values, lower=True, check_finite=False)

    def _fit_trend(self, kind: str) -> Trend:
        """The trend of highest evidence: least squares on L⁻¹[1 X] and L⁻¹y."""
        X, y, _ = self.points
        centre, spread = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
        columns = [np.ones(len(X)), *(((X - centre) / spread).T if kind == "linear" else ())]
        white = self.whiten(np.column_stack([*columns, y - y.mean()]))
        b = np.linalg.lstsq(white[:, :-1], white[:, -1], rcond=1e-10)[
            0
        ]  # a factor's levels sum to 1
        return Trend(float(y.mean() + b[0]), b[1:] / spread if kind == "linear" else None, centre)

    def slopes(self) -> dict[Key, Any]:
        """∂ log p(y) / ∂ log θ = ½ Σ (ααᵀ − C⁻¹) ∘ ∂C/∂log θ, for every hyperparameter θ."""
        X, alpha = self.points.X, self.alpha
        inverse = lapack.dpotri(self._root.T)[0].T
        found: dict[Key, Any] = dict.fromkeys(self.kernel.values(), 0.0)
        for rows in row_blocks(*inverse.shape):
            # By symmetry, sum the lower triangle alone, with half of the diagonal.
            W = np.outer(alpha[rows], alpha[: rows.stop]) - inverse[rows, : rows.stop]
            size = len(W)
            W[:, rows] *= np.tri(size) - np.eye(size) / 2
            of = self.kernel.evaluate(X[rows, None], X[None, : rows.stop])[1]
            for place, slopes in enumerate(of(W)):
                for name, slope in slopes.items():
                    found[place, name] += slope
        return found | {NOISE: (alpha**2 - inverse.diagonal()) @ self.noise_variances}

    def signal_norm(self) -> float:
        """√tr((KC⁻¹)²), which is the Frobenius norm of I − D^½ C⁻¹ D^½."""
        lower, sds = lapack.dpotri(self._root.T)[0].T, np.sqrt(self.noise_variances)
        lower *= sds
        lower *= sds[:, None]
        diagonal = 1 - lower.diagonal()
        np.fill_diagonal(lower, 0)
        return float(np.sqrt(2 * inner(lower, lower) + diagonal @ diagonal))

    def at_points(self) -> tuple[Array, Array]:
        """The mean and variance of f at the rows: y − Dα and D − D² C⁻¹, for noise variances D.

        That cancels where the prior is far tighter than the noise; there it is k − ‖L⁻¹k‖².
        """
        X, y, _ = self.points
        D = self.noise_variances
        inverse_root = lapack.dtrtri(self._root.T)[0]
        variance = D - D**2 * np.einsum("ij,ij->i", inverse_root, inverse_root)
        for row in np.flatnonzero(self.kernel.diagonal(X) + self.nugget_sd**2 < 1e-4 * D):
            cross = self.kernel(X[[row]], X)[0]
            cross[row] += self.nugget_sd**2
            variance[row] = cross[row] - np.sum(self.whiten(cross) ** 2)
        return y - D * self.alpha, np.maximum(variance, 0.0)

    def at(self, X_new: Array) -> tuple[Array, Array]:
        """The mean and variance of f at new rows: m* + k*ᵀα and k** + nugget² − ‖L⁻¹k*‖²."""
        mean, variance = mean_at(self.mean_function, X_new), self.kernel.diagonal(X_new)
        for start in range(0, len(X_new), 1024):
            rows = slice(start, start + 1024)
            cross = self.kernel(X_new[rows], self.points.X)
            mean[rows] += cross @ self.alpha
            variance[rows] -= np.sum(self.whiten(cross.T) ** 2, axis=0)
        return mean, np.maximum(variance, 0.0) + self.nugget_sd**2

    def joint(self, X_new: Array) -> tuple[Array, Array]:
        """The mean and covariance of f at the rows and then at X_new, each with its own nugget.

        With P the prior covariance of them all, and Q its rows for the data:
        μ = m + Qᵀα      Σ = P − (L⁻¹Q)ᵀ(L⁻¹Q)
        """
        X = np.vstack([self.points.X, X_new])
        P = self.kernel(X)
        P[np.diag_indices_from(P)] += self.nugget_sd**2
        Q = P[: len(self.points.X)]
        white = self.whiten(Q)
        return mean_at(self.mean_function, X) + self.alpha @ Q, P - white.T @ white
