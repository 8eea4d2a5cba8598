"""Zellner's g-prior."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.design_checks import Names, require_columns
from conjugacy.analytic.linear.prior import GaussianPrior
from conjugacy.analytic.linear.propriety import require_independent
from conjugacy.analytic.linear.summary import Summary, summarise, triangle
from conjugacy.analytic.linear.unknown_noise import UnknownNoiseRegression
from conjugacy.analytic.validation import finite_array, positive
from conjugacy.arrays import Array
from conjugacy.errors import InputError


class GPriorRegression(UnknownNoiseRegression):
    """The Normal-Inverse-Gamma prior with V₀ = g (XᵀX)⁻¹, which is free of the columns' units.

    By default g = N, p(σ²) ∝ 1/σ², and the prior is on the centred columns, with a flat prior
    on the coefficient of X's constant column. With `centred=False` it is on all the columns as
    they are. Either way the coefficients are those of the raw columns.

    g, the centring and XᵀX come from `design`, or else from the first update, with its weights.
    They then stay fixed through later batches and leave-one-out.
    """

    _prior_remedy = "use UnknownNoiseRegression(relative_sd=...), since a g-prior inverts XᵀX"

    g: float | None
    centred: bool
    design: Array | None
    is_fixed: bool

    def __init__(
        self,
        *,
        g: float | None = None,
        centred: bool = True,
        design: ArrayLike | None = None,
        prior_mean: ArrayLike = 0.0,
        noise_shape: float | None = None,
        noise_scale: float | None = None,
    ) -> None:
        super().__init__(prior_mean=prior_mean, noise_shape=noise_shape, noise_scale=noise_scale)
        g = None if g is None else positive(g, "g")
        vars(self).update(g=g, centred=centred, design=None, is_fixed=False)
        if design is not None:
            design = np.atleast_1d(finite_array(design, "design")).copy()
            fixed = self.fixed_by(summarise(design, np.zeros(len(design))), None)
            vars(self).update(vars(fixed), design=design.reshape(len(design), -1))

    @property
    def is_proper(self) -> bool:
        return self.noise.is_proper and not self.centred

    @property
    def hyperparameters(self) -> dict[str, Any]:
        shared = super().hyperparameters
        if not self.is_fixed:
            shared["relative_sd"] = "from the design"
        return {"g": self.g or "the number of rows", "centred": self.centred} | shared

    def fixed_by(self, data: Summary, names: Names) -> Self:
        if self.is_fixed:
            return self
        require_columns((data.rows, data.columns), self.columns, "X")
        require_independent(data, np.ones(data.columns, bool), names, self._prior_remedy)
        g = self.g or float(data.rows)
        flat = [_intercept(data)] if self.centred else []
        held = np.setdiff1d(np.arange(data.columns), flat)
        # Past the constant column, the R factor is that of the other columns, centred.
        upper = triangle(data.design[:, [*flat, *held]])[len(flat) :, len(flat) :]
        root = np.zeros((data.columns, data.columns))
        root[np.ix_(held, held)] = upper / np.sqrt(g)
        return self._with(g=g, prior=GaussianPrior(self.prior.mean, root), is_fixed=True)


def _intercept(data: Summary) -> int:
    constant = np.flatnonzero(np.isfinite(data.levels))
    if not len(constant):
        raise InputError(
            "The centred g-prior leaves the intercept flat, but no column is constant. "
            "Add an intercept, or put the prior on all columns with centred=False."
        )
    return int(constant[0])
