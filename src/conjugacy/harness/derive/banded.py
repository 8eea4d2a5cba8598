"""Normal densities whose precision is a narrow band with a dense border.

A state-space model's is a band. In a hierarchical model the groups are the band, and what they
share is the border. Both then cost time in proportion to their size, and not its cube.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from conjugacy.arrays import Array
from conjugacy.harness.derive.families import inverse_root

_WIDEST = 30  # the band's half-width, and the border's width


@dataclass(frozen=True)
class Solved:
    """Of exp(bᵀt − tᵀAt/2) at each setting; NaN where A is not positive definite."""

    log_det: Array
    distance: Array  # √(bᵀA⁻¹b)
    mean: Array
    var: Array  # NaN unless asked for
    pivots: Array  # each component's precision, with those before it integrated out


def band_of(slopes: Array, bends: Array) -> "BandedPrecision | None":
    """For the combinations of these forms; None if no order of the components is narrow."""
    linked = (bends != 0).any(axis=0)
    busy = linked.sum(axis=1) > 2 * _WIDEST + 1 if len(linked) > 130 else linked.mean(axis=1) > 0.45
    core = np.flatnonzero(~busy)
    if busy.sum() > _WIDEST or not len(core):
        return None
    graph = sparse.csr_array(linked[np.ix_(core, core)])
    core = core[sparse.csgraph.reverse_cuthill_mckee(graph, symmetric_mode=True)]
    width = int(np.max(np.subtract(*np.nonzero(linked[np.ix_(core, core)])), initial=0))
    return (
        BandedPrecision(slopes, bends, core, np.flatnonzero(busy), width)
        if width <= _WIDEST
        else None
    )


class BandedPrecision:
    """A = [[B, C], [Cᵀ, E]], where B is the band. Its Schur complement is S = E − CᵀB⁻¹C."""

    def __init__(self, slopes: Array, bends: Array, core: Any, border: Any, width: int) -> None:
        self._n, self._width, self._back = len(core), width, np.argsort(np.r_[core, border])
        below = np.arange(len(core))[:, None] + np.arange(width + 1)
        entries = bends[:, core[:, None], core[np.minimum(below, len(core) - 1)]]
        self._band = entries * (below < len(core))  # entry (j, k) is B[j + k, j]
        self._sides = np.dstack([bends[:, core[:, None], border], slopes[:, core]])
        self._corner = np.dstack([bends[:, border[:, None], border], slopes[:, border]])
        self.footprint = len(self._back) * (width + len(border) + 2)

    def solve(self, weights: Array, variances: bool) -> Solved:
        band, sides, corner = (
            np.tensordot(weights, a, 1) for a in (self._band, self._sides, self._corner)
        )
        lower, failed = self._factorised(band)
        sides[failed] = 0
        flat = lower.reshape(-1, self._width + 1).T
        solved = lapack.dpbtrs(flat, sides.reshape(flat.shape[1], -1), lower=1)[0].reshape(
            sides.shape
        )
        links, own = solved[..., :-1], solved[..., -1]
        schur = np.nan_to_num(corner - sides[..., :-1].mT @ solved)
        schur[failed, :, :-1] = np.eye(schur.shape[1])
        root, log_root = inverse_root(schur[..., :-1])
        away = np.matvec(root.mT, schur[..., -1])
        border_mean, border_var = np.matvec(root, away), (root**2).sum(axis=-1)
        var = (
            self._inverse_diagonal(lower) + ((links @ root) ** 2).sum(axis=-1)
            if variances
            else own * np.nan
        )
        pivots = lower[..., 0] ** 2
        return Solved(
            np.where(failed, np.nan, np.log(pivots).sum(axis=1) - 2 * log_root),
            np.sqrt(np.vecdot(sides[..., -1], own) + np.vecdot(away, away)),
            np.hstack([own - np.matvec(links, border_mean), border_mean])[:, self._back],
            np.hstack([var, border_var])[:, self._back],
            np.hstack([pivots, 1 / border_var])[:, self._back],
        )

    def _factorised(self, band: Array) -> tuple[Array, Any]:
        """Each setting's Cholesky factor; the identity for those that have none."""
        failed = ~np.isfinite(band).all(axis=(1, 2))
        for i in np.flatnonzero(~failed):
            lower, failed[i] = lapack.dpbtrf(band[i].T, lower=1)
            band[i] = lower.T
        band[failed] = np.arange(self._width + 1) == 0
        return band, failed

    def _inverse_diagonal(self, lower: Array) -> Array:
        """Takahashi's recursion: Σᵢⱼ = δᵢⱼ/Lⱼⱼ² − Σₖ Σᵢₖ Lₖⱼ/Lⱼⱼ, from the last column back."""
        diagonal, w = lower[..., 0] ** -2.0, self._width
        ratios, window = lower[..., 1:] / lower[..., :1], np.zeros((len(lower), w, w))
        for j in range(self._n - 1, -1, -1) if w else ():
            column = -np.matvec(window, ratios[:, j])
            diagonal[:, j] -= np.vecdot(column, ratios[:, j])
            window[:, 1:, 1:] = window[:, :-1, :-1]
            window[:, 0, 1:] = window[:, 1:, 0] = column[:, :-1]
            window[:, 0, 0] = diagonal[:, j]
        return diagonal
