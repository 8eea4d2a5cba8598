"""Linear regression with λ and β set by the evidence."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.design_checks import Names, column_name
from conjugacy.analytic.linear import (
    GaussianPrior,
    KnownNoise,
    KnownNoiseRegression,
    LeaveOneOut,
    Solution,
    Summary,
)
from conjugacy.analytic.regression import FactValues, Options, TableOutline
from conjugacy.analytic.tuned.columns import Columns, shrunk_columns
from conjugacy.analytic.tuned.relevance import relevance
from conjugacy.analytic.tuned.spectrum import Optimum, Spectrum
from conjugacy.analytic.tuned.surface import EvidenceSurface, surface
from conjugacy.arrays import Array
from conjugacy.errors import InputError

_BOUNDARIES = {
    "no signal": "The optimum is on the boundary, at λ = ∞: the evidence is highest with every "
    "slope at zero. Their sds are then near zero too, which the data do not justify.",
    "no noise": "The optimum is on the boundary, at β = ∞: the evidence is highest with no noise, "
    "so the fit passes through every row and its noise sd means nothing.",
}
_NAMED = 8  # pruned columns that a note lists


class TunedRegression(KnownNoiseRegression):
    """w ~ N(0, I/λ) and yᵢ ~ N(xᵢᵀw, 1/β), at the λ and β that maximise p(y | λ, β).

    By default λ acts on standardised columns, and the coefficient of X's constant column is flat,
    so nothing depends on units. Coefficients are always those of the raw columns. `ard=True`
    tunes one λ for each column. Every update retunes on all the rows so far.

    Args:
        ard: Whether each column has its own λ (automatic relevance determination).
        standardise: Whether λ acts on columns that are scaled to sd 1.
        flat_intercept: Whether the coefficient of X's constant column has a flat prior.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> post = TunedRegression().update(X, y)
        >>> print(post.mean.round(2), round(post.noise_sd, 2))
        [1.1  1.94] 0.2
    """

    words = "a tuned prior"
    has_exact_scores = False
    implied_by = ("tune", "ard")
    options = (*implied_by, "raw_columns")

    ard: bool
    standardise: bool
    flat_intercept: bool

    def __init__(
        self, *, ard: bool = False, standardise: bool = True, flat_intercept: bool = True
    ) -> None:
        flat = GaussianPrior(np.array(0.0), np.array(0.0))
        vars(self).update(prior=flat, noise=KnownNoise(1.0), _tuning=None)
        vars(self).update(ard=ard, standardise=standardise, flat_intercept=flat_intercept)

    @classmethod
    def from_options(cls, options: Options, table: TableOutline) -> Self:
        scaled = "raw_columns" not in options
        return cls(ard="ard" in options, standardise=scaled, flat_intercept=scaled)

    @property
    def hyperparameters(self) -> dict[str, Array | float | str | None]:
        """The current values, for display. Before any rows they are yet to be tuned."""
        if not self.rows:
            return {"noise_sd": "tuned", "prior_mean": 0.0, "prior_sd": "tuned"}
        return super().hyperparameters

    def fixed_by(self, data: Summary, names: Names) -> Self:
        columns = shrunk_columns(
            data, standardise=self.standardise, flat_intercept=self.flat_intercept
        )
        best = Spectrum(columns).optimum()
        if self.ard and columns.held.any():
            best = relevance(columns, best)
        root = np.zeros(data.columns)
        root[columns.held] = columns.scales * np.sqrt(best.noise_precision / best.ratio)
        return self._with(
            prior=GaussianPrior(np.array(0.0), root),
            noise=KnownNoise(best.noise_precision**-0.5),
            _tuning=(columns, best),
        )

    def held(self) -> KnownNoiseRegression:
        """The prior with its precisions fixed at their tuned values, before any rows."""
        held = KnownNoiseRegression(noise_sd=self.noise_sd, prior_precision=self.prior.root**2)
        return held._with(_inputs=self._inputs)

    def leave_one_out(
        self, X: ArrayLike, y: ArrayLike, *, weights: ArrayLike | None = None
    ) -> LeaveOneOut:
        """Each row's predictive given the others, at the λ and β that all the rows chose."""
        held = self.update(X, y, weights=weights).held()
        earlier = held if self.data is None else held.absorb(self.data)
        return earlier.leave_one_out(X, y, weights=weights)

    @property
    def _tuned(self) -> tuple[Columns, Optimum]:
        if vars(self)["_tuning"] is None:
            raise InputError("λ and β come from the data. Call update(X, y) first.")
        return vars(self)["_tuning"]

    def _solve(self, data: Summary) -> Solution:
        assert self._tuned
        return super()._solve(data)

    @property
    def noise_precision(self) -> float:
        """β."""
        return self._tuned[1].noise_precision

    @property
    def noise_sd(self) -> float:
        return self.noise_precision**-0.5

    @property
    def prior_precision(self) -> Array | float:
        """λ, on standardised columns if they are. Under ARD, one a column: 0 is flat, ∞ pruned."""
        columns, best = self._tuned
        if not self.ard:
            return np.inf if best.boundary == "no signal" else best.noise_precision / best.ratio
        precisions = np.zeros(len(columns.held))
        precisions[columns.held] = best.noise_precision / best.ratio
        precisions[list(self.pruned)] = np.inf
        return precisions

    @property
    def pruned(self) -> tuple[int, ...]:
        """The columns that ARD switched off."""
        columns, best = self._tuned
        return tuple(np.flatnonzero(columns.held)[list(best.pruned)].tolist())

    @property
    def effective_parameters(self) -> float:
        """γ = Σⱼ (1 − λⱼ Σⱼⱼ), in which a flat intercept counts as one."""
        return max(0.0, float(np.sum(1 - self.solution.variances() * self.prior.root**2)))

    @property
    def converged(self) -> bool:
        return self._tuned[1].converged

    @property
    def on_boundary(self) -> bool:
        """Whether any tuned precision is infinite."""
        return bool(self._tuned[1].boundary or self.pruned)

    def evidence_surface(self) -> EvidenceSurface | None:
        """The log evidence over a grid of λ and β; None if there is no λ to vary."""
        columns, best = self._tuned
        if len(best.pruned) == columns.held.sum() or not columns.Z.any():
            return None
        if not self.ard:
            return surface(Spectrum(columns), best, self.log_evidence)
        spectrum = Spectrum(columns, np.sqrt(best.ratio / best.noise_precision))
        return surface(spectrum, replace(best, ratio=best.noise_precision), self.log_evidence)

    def conflict(self, names: Names = None) -> None:
        """A prior that was fitted to the data cannot be tested against them."""

    def facts(self) -> FactValues:
        """The tuned values and the evidence, labelled for printing."""
        held = np.flatnonzero(self._tuned[0].held).tolist()
        lam = "prior precision λ" + " (standardised)" * self.standardise
        if self.ard:
            values = np.asarray(self.prior_precision)
            lams = {f"{lam} of {column_name(j, self._named())}": float(values[j]) for j in held}
        else:
            lams = {lam: float(self.prior_precision)} if len(held) else {}
        return {
            **{label: "∞" if np.isinf(value) else value for label, value in lams.items()},
            "noise precision β": self.noise_precision,
            "noise sd": self.noise_sd,
            "effective parameters": self.effective_parameters,
            "log evidence" + ("" if self.is_proper else " (flat intercept)"): self.log_evidence,
        }

    def notes(self) -> tuple[str, ...]:
        """What a reader must know about the tuning."""
        boundary, pruned = self._tuned[1].boundary, self.pruned
        notes = [_BOUNDARIES[boundary]] if boundary else []
        if pruned:
            listed = ", ".join(column_name(j, self._named()) for j in pruned[:_NAMED])
            more = f" and {len(pruned) - _NAMED:,} more" if len(pruned) > _NAMED else ""
            notes.append(
                f"The optimum is on the boundary, at λ = ∞, for {listed}{more}. Such a coefficient "
                "is held at zero, with an sd near zero that the data do not justify."
            )
        if not self.converged:
            notes.append("Tuning did not converge, so a higher evidence may lie nearby.")
        return tuple(notes)
