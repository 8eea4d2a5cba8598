"""The plots of a check. Each draws one record on the matplotlib Axes that it is given."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from conjugacy.harness.detail import Contour, Curve, Trace
from conjugacy.reports import style

_LABEL_LENGTH = 34


def short(label: str, length: int = _LABEL_LENGTH) -> str:
    """A name that fits on an axis. Both ends stay, since levels of a factor differ at the end."""
    half = (length - 1) // 2
    return label if len(label) <= length else f"{label[:half]}…{label[-half:]}"


def density(ax: Any, curve: Curve, claim: Mapping[str, Any] = style.CLAIM) -> None:
    """The claim over its draws, and the repaired claim if there is one."""
    lines = [(curve.claimed, claim), (curve.repaired, style.REPAIRED)]
    marks = {"marker": "o", "markersize": 3.5, "linewidth": 0.8} if curve.discrete else {}
    for heights, look in lines:
        if heights is not None:
            ax.plot(curve.x, heights, **{**look, **marks})
    if curve.edges is not None:
        ax.stairs(curve.heights, curve.edges, fill=True, **style.fill(style.SAMPLED, 0.45))
    if curve.discrete:
        ax.locator_params(axis="x", integer=True)
    ax.set_ylim(bottom=0)
    ax.set(xlabel=short(curve.label), ylabel="probability" if curve.discrete else "density")


def contour(ax: Any, joint: Contour, claim: Mapping[str, Any] = style.CLAIM) -> None:
    """Rings that hold stated shares of the claim, over the draws."""
    for ring in joint.rings.values():
        ax.plot(*ring.T, **{**claim, "linewidth": 1.3}, zorder=3)
    if len(joint.draws):
        dots = {"color": style.SAMPLED["color"], "label": style.SAMPLED["label"], "alpha": 0.55}
        ax.plot(*joint.draws.T, **(style.DATA | dots))
    ax.set(xlabel=short(joint.labels[0]), ylabel=short(joint.labels[1]))


def trace(ax: Any, chains: Trace) -> None:
    """Each chain in its own colour. Healthy ones overlap."""
    for chain in chains.chains:
        ax.plot(np.linspace(0, 100, len(chain)), chain, linewidth=0.5, alpha=0.8)
    ax.set(xlabel="% of the chain", ylabel=short(chains.label, 22), xlim=(0, 100))
