"""A refuted statement beside the model, at the setting where the exact check refuted it."""

from typing import TYPE_CHECKING

import numpy as np

from conjugacy.harness.claims import laws
from conjugacy.harness.detail import curves
from conjugacy.harness.figures import Contour, Curve, Gaps
from conjugacy.harness.judgement import Explanation

if TYPE_CHECKING:
    from conjugacy.harness.exact import Miss

_MOST_TRIED = 8
_VISIBLE = 0.01  # of a density's peak
_FAR = 12.0  # nats below the highest probe; further out, a gap would dwarf those that matter


def worst_curves(entry: str, why: Explanation, most: int, rng: np.random.Generator) -> list[Curve]:
    """The components whose claimed densities are visibly furthest from the right ones."""
    labels, off = why.miss.along.labels, {}
    tried = sorted(range(len(labels)), key=lambda i: labels[i] != why.where)[:_MOST_TRIED]
    found = {i: curves.curve_at_the_miss(entry, why, i, rng) for i in tried}
    for i, curve in found.items():
        if curve and curve.repaired is not None:
            off[i] = np.abs(curve.claimed - curve.repaired).max() / curve.repaired.max()
    worst = sorted((i for i in off if off[i] > _VISIBLE), key=lambda i: -off[i])[:most]
    return [curve for i in sorted(worst) if (curve := found[i])]


def gaps(entry: str, miss: "Miss") -> Gaps:
    """log q − log p at the exact check's probes, less the constant that normalises p."""
    gap, name = miss.gap, miss.along.label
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


def rings(entry: str, why: Explanation) -> Contour | None:
    """The claimed joint and the right one, of the pair whose correlation is furthest off."""
    pair, labels = (why.claimed, why.repaired), why.miss.along.labels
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
