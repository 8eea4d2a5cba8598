"""The noise of a regression: known, or with an inverse-Wishart prior.

With one response the inverse Wishart (ν, Ψ) is the inverse gamma (ν/2, Ψ/2), so one set of
formulas serves both. `spare` is the number of rows less the number of flat coefficients.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from conjugacy.analytic.linear.propriety import require_residual, require_rows
from conjugacy.analytic.linear.solution import Solution
from conjugacy.analytic.linear.summary import Summary, triangle
from conjugacy.arrays import Array
from conjugacy.distributions.normal import log_det, solve
from conjugacy.distributions.student import log_gamma_ratio
from conjugacy.errors import InputError, keyword


@dataclass(frozen=True)
class KnownNoise:
    """Noise of sd `unit`. The rows are divided by it, which leaves noise of variance 1."""

    unit: float
    is_proper = True
    improper_form = None
    responses = 1
    root = None

    def stated(self, responses: int) -> tuple[float, Array]:
        """(∞, σ²), the limit of an unknown noise's `stated`."""
        return np.inf, np.array([self.unit**2])

    def held_out(self, z: Array, residual: Array, df: float) -> tuple[Array, Array]:
        """As for an unknown noise, but the predictive is normal and no scale shrinks."""
        return -(z[:, 0] ** 2 + np.log(2)) / 2, np.ones(len(z))

    def require_proper(self, data: Summary, flat: int, solution: Solution) -> None:
        """Known noise asks nothing of the rows."""

    def t_df(self, spare: int, responses: int) -> float:
        return np.inf

    def t_shape(self, spare: int, residual: Array) -> Array:
        return np.ones((1, 1))

    def likeliest_sd(self, data: Summary, fit: Solution) -> Array | float:
        return self.unit

    def log_evidence(self, rows: int, flat: int, residual: Array) -> float:
        # (2π)^(−(N − flat)/2) σ^(−N) exp(−S²/2)
        squares = (rows - flat) * np.log(2 * np.pi) + residual[0, 0] ** 2
        return float(-squares / 2 - rows * np.log(self.unit))


@dataclass(frozen=True, eq=False)
class UnknownNoise:
    """p(Σ) ∝ |Σ|^(−(df + K + 1)/2) exp(−tr(ΨΣ⁻¹)/2), with Ψ = rootᵀroot, or 0 without a root."""

    df: float
    root: Array | None
    keywords: tuple[str, str]  # that make it proper
    unit = 1.0

    @property
    def is_proper(self) -> bool:
        return self.root is not None

    @property
    def improper_form(self) -> float | None:
        return None if self.is_proper else self.df

    @property
    def responses(self) -> int:
        return 1 if self.root is None else len(self.root)

    def stated(self, responses: int) -> tuple[float, Array]:
        """(ν, s) such that each response's σ² ~ s/χ²_ν, under a proper prior."""
        squares = np.zeros(responses) if self.root is None else np.square(self.root).sum(axis=0)
        return self.t_df(0, responses), squares

    def held_out(self, z: Array, residual: Array, df: float) -> tuple[Array, Array]:
        """For scaled held-out errors z: log densities less their volume, and what is left of |Ψₙ|.

        Ψ₋ᵢ = Ψₙ − zzᵀ, so the predictive t has kernel (1 − zᵀΨₙ⁻¹z)^((νₙ − 1)/2).
        """
        root, df, responses = self.scale_root(residual), df - 1, z.shape[1]
        share = np.square(solve(root, z, transposed=True)).sum(axis=1)
        constant = log_gamma_ratio(df / 2, responses / 2) - log_det(root)
        return constant + (df + responses - 1) / 2 * np.log1p(-share), (1 - share) * (df > 0)

    def require_proper(self, data: Summary, flat: int, solution: Solution) -> None:
        if self.root is None:
            remedy = (
                f"give the noise a proper prior with {' and '.join(map(keyword, self.keywords))}"
            )
            needed = flat + data.responses - int(self.df)
            purpose = "estimating the noise" + (f" beside {flat:,} coefficients" if flat else "")
            require_rows(data.rows, needed, purpose, remedy)
            require_residual(data, solution.mean, solution.residual, remedy)
        elif data.responses != self.responses:
            raise InputError(
                f"noise_scale is for {self.responses} responses, but y has {data.responses}."
            )

    def scale_root(self, residual: Array) -> Array:
        """The root of Ψₙ = Ψ₀ + SᵀS: a sum of squares, in which no large terms cancel."""
        return residual if self.root is None else triangle(np.vstack([self.root, residual]))

    def t_df(self, spare: int, responses: int) -> float:
        # νₙ − K + 1, with νₙ = ν₀ + spare
        return self.df + (spare - responses + 1)

    def t_shape(self, spare: int, residual: Array) -> Array:
        root = self.scale_root(residual)
        return root.T @ root / self.t_df(spare, len(root))

    def likeliest_sd(self, data: Summary, fit: Solution) -> Array | float:
        require_residual(data, fit.mean, fit.residual, "use the MAP")
        return np.linalg.norm(fit.residual, axis=0) / np.sqrt(data.rows)

    def log_evidence(self, rows: int, flat: int, residual: Array) -> float:
        # (2π)^(−K·spare/2) Z(νₙ, Ψₙ) / Z(ν₀, Ψ₀), with Z₀ = 1 for an improper prior
        spare = rows - flat
        before = 0.0 if self.root is None else _log_normaliser(self.df, self.root)
        after = _log_normaliser(self.df + spare, self.scale_root(residual))
        return float(after - before - len(residual) * spare / 2 * np.log(2 * np.pi))


type Noise = KnownNoise | UnknownNoise


def _log_normaliser(df: float, root: Array) -> float:
    # Z(ν, Ψ) = 2^(νK/2) Γ_K(ν/2) |Ψ|^(−ν/2)
    size = len(root)
    return special.multigammaln(df / 2, size) + df * (size * np.log(2) / 2 - log_det(root))
