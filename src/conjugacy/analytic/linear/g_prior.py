"""Zellner's g-prior."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.by_name import ForColumns
from conjugacy.analytic.conflict import Conflict
from conjugacy.analytic.design_checks import Names, require_columns
from conjugacy.analytic.linear.prior import GaussianPrior
from conjugacy.analytic.linear.propriety import require_independent
from conjugacy.analytic.linear.summary import Summary, summarise, triangle
from conjugacy.analytic.linear.unknown_noise import UnknownNoiseRegression
from conjugacy.analytic.regression import Options, TableOutline
from conjugacy.analytic.validation import finite_array, positive
from conjugacy.arrays import Array
from conjugacy.errors import InputError, keyword
from conjugacy.labels import column_labels


class GPriorRegression(UnknownNoiseRegression):
    """The Normal-Inverse-Gamma prior with V₀ = g (XᵀX)⁻¹, which is free of the columns' units.

    By default g = N, p(σ²) ∝ 1/σ², and the prior is on the centred columns, with a flat prior
    on the coefficient of X's constant column. With `centred=False` it is on all the columns as
    they are. Either way the coefficients are those of the raw columns.

    g, the centring and XᵀX come from `design`, or else from the first update, with its weights.
    They then stay fixed through later batches and leave-one-out.

    Args:
        g: The factor on (XᵀX)⁻¹; by default, the number of rows.
        centred: Whether the prior is on centred columns, with a flat intercept.
        design: The X that fixes the prior; by default, that of the first update.
        prior_mean: m₀: one number, one for each column, or a dict or Series by name.
        noise_shape: a₀, the shape of the inverse-gamma prior on σ².
        noise_scale: b₀, its scale.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> print(GPriorRegression(g=9).update(X, y).mean.round(2))
        [1.38 1.75]
    """

    words = "the g-prior"
    implied_by = ("g_prior", "g")
    options = (*implied_by, "raw_columns", "prior_mean", "noise_shape", "noise_scale")

    g: float | None
    design: Array | None

    def __init__(
        self,
        *,
        g: float | None = None,
        centred: bool = True,
        design: ArrayLike | None = None,
        prior_mean: ForColumns = 0.0,
        noise_shape: float | None = None,
        noise_scale: float | None = None,
    ) -> None:
        super().__init__(prior_mean=prior_mean, noise_shape=noise_shape, noise_scale=noise_scale)
        g = None if g is None else positive(g, "g")
        vars(self).update(g=g, centred=centred, design=None)
        if design is not None:
            known = self.for_columns(column_labels(design))
            design = np.atleast_1d(finite_array(design, "design")).copy()
            fixed = known.fixed_by(summarise(design, np.zeros(len(design))), known._named())
            vars(self).update(vars(fixed), design=design.reshape(len(design), -1))

    @classmethod
    def from_options(cls, options: Options, table: TableOutline) -> Self:
        keywords = {name: options[name] for name in options.keys() - {"g_prior", "raw_columns"}}
        return cls(centred="raw_columns" not in options, **keywords)

    def g_for(self, rows: int) -> float:
        return self.g or float(rows)

    def in_words(self, rows: int) -> str:
        where = "with a flat intercept" if self.centred else "on all columns"
        return f"the g-prior with g = {self.g_for(rows):,.12g}, {where}"

    def conflict(self, names: Names = None) -> Conflict | None:
        found = super().conflict(names)
        if found is None or found.about != "coefficients":
            return found
        return replace(found, message=f"{found.message} A larger g widens the prior.")

    @property
    def is_proper(self) -> bool:
        return self.noise.is_proper and not self.centred

    @property
    def hyperparameters(self) -> dict[str, Array | float | str | None]:
        shared = super().hyperparameters
        if not self.is_fixed:
            shared["relative_sd"] = "from the design"
        return {"g": self.g or "the number of rows", "centred": self.centred} | shared

    def fixed_by(self, data: Summary, names: Names) -> Self:
        if self.is_fixed:
            return self
        require_columns((data.rows, data.columns), self.columns, "X")
        remedy = f"give {keyword('relative_sd=')} to a prior that does not invert XᵀX"
        require_independent(data, np.ones(data.columns, bool), names, remedy)
        g = self.g_for(data.rows)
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
            f"Add an intercept, or put the prior on all columns with {keyword('centred=False')}."
        )
    return int(constant[0])
