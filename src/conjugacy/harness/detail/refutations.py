"""A refuted statement beside the model, at the setting where the exact check refuted it."""

from typing import TYPE_CHECKING

import numpy as np

from conjugacy.harness.claims import laws
from conjugacy.harness.detail import curves
from conjugacy.harness.figures import Contour, Gaps
from conjugacy.harness.judgement import Explanation

if TYPE_CHECKING:
    from conjugacy.harness.exact import Gap

_FAR = 12.0  # nats below the highest probe; further out, a gap would dwarf those that matter


def gaps(entry: str, name: str, gap: "Gap") -> Gaps:
    """log q − log p at the exact check's probes, less the constant that normalises p."""
    model = gap.model - gap.level
    height, excess = np.fmax(gap.claim, model), gap.claim - model
    near = gap.both & (height > np.max(height[gap.both], initial=-np.inf) - _FAR)
    visible = near.any() and np.ptp(excess[near]) > 10 * gap.tolerance[near].max()
    shown = (near if visible else gap.both) | gap.one_sided()
    values = np.reshape(gap.probes.values, (len(height), -1))
    if values.shape[1] == 1:
        return Gaps(entry, name, values[shown, 0].astype(float), excess[shown])
    x = np.where(np.isfinite(gap.claim), gap.claim, model)
    return Gaps(entry, f"log density of {name}", x[shown], excess[shown])


def rings(entry: str, why: Explanation, labels: list[str]) -> Contour | None:
    """The claimed joint and the right one, of the pair whose correlation is furthest off."""
    pair = why.claimed, why.repaired
    if not all(isinstance(law, laws.Elliptical) and law.size == len(labels) > 1 for law in pair):
        return None
    i, j = np.triu_indices(len(labels), 1)
    claimed, right = (law.parts()[1] for law in pair)
    sd = np.sqrt(np.diag(right))
    k = np.argmax(np.abs(claimed - right)[i, j] / sd[i] / sd[j])
    return Contour(
        (labels[i[k]], labels[j[k]]),
        curves.rings(why.claimed, i[k], j[k]),
        np.empty((0, 2)),
        curves.rings(why.repaired, i[k], j[k]),
        entry,
    )
