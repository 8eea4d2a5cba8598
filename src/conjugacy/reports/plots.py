"""The plots of a check. Each draws one record on the matplotlib Axes that it is given."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugacy.harness import Contour, Curve, Trace
from conjugacy.reports import style

if TYPE_CHECKING:
    from conjugacy.studies.compare import Band, Bands

_LABEL_LENGTH = 30
_SQUEEZED = 5  # the axis, in widths of the histogram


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
    else:
        ax.set_yticks([])
    ax.set_ylim(bottom=0)
    ax.set(xlabel=short(curve.label), ylabel="probability" if curve.discrete else "density")


def close_up(curve: Curve) -> Curve | None:
    """The part of a curve under its draws, if a far-off claim squeezes them into a spike."""
    if curve.edges is None or np.ptp(curve.x) < _SQUEEZED * np.ptp(curve.edges):
        return None
    near = (curve.edges[0] <= curve.x) & (curve.x <= curve.edges[-1])
    repaired = None if curve.repaired is None else curve.repaired[near]
    label = f"{curve.label}, close up"
    return replace(
        curve, label=label, x=curve.x[near], claimed=curve.claimed[near], repaired=repaired
    )


def contour(ax: Any, joint: Contour, claim: Mapping[str, Any] = style.CLAIM) -> None:
    """Rings that hold stated shares of the claim, over the draws."""
    for ring in joint.rings.values():
        ax.plot(*ring.T, **{**claim, "linewidth": 1.0}, zorder=3)
    if len(joint.draws):
        dots = {"color": style.SAMPLED["color"], "label": style.SAMPLED["label"], "alpha": 0.55}
        ax.plot(*joint.draws.T, **(style.DATA | dots))
    ax.set(xlabel=short(joint.labels[0]), ylabel=short(joint.labels[1]))


def trace(ax: Any, chains: Trace) -> None:
    """Each chain in its own colour. Healthy ones overlap."""
    for chain in chains.chains:
        ax.plot(np.linspace(0, 100, len(chain)), chain, linewidth=0.5, alpha=0.8)
    ax.set(xlabel="% of the chain", ylabel="value", xlim=(0, 100))
    ax.set_title(short(chains.label, 28))


def bands(ax: Any, found: "Bands") -> None:
    """The data under the exact predictive band, with the edges of the other three."""
    x, exact = found.path.x, found.exact
    ax.fill_between(x, exact.lower, exact.upper, **style.fill(style.EXACT, 0.1) | {"label": None})
    ax.plot(*found.points.T, **style.DATA | _dots(len(found.points)))
    for band, look in _methods(found):
        for edge in (band.lower, band.centre, band.upper):
            ax.plot(x, edge, **look)
    ax.set(xlabel=short(found.path.label), ylabel=short(found.path.response, 26))


def band_widths(ax: Any, found: "Bands") -> None:
    """What the bands hide when they nearly coincide: only two of them widen away from the data."""
    for band, look in _methods(found):
        ax.plot(found.path.x, band.half_width, **look)
    ax.set(xlabel=short(found.path.label), ylabel="half-width of the band")


def _dots(count: int) -> dict[str, float]:
    """Bold when few, faint when many."""
    return {"markersize": 4.5} if count < 60 else {"alpha": 0.6 if count < 400 else 0.35}


def _methods(found: "Bands") -> list[tuple["Band", Mapping[str, Any]]]:
    looks = (style.EXACT, style.SAMPLED, style.MAP, style.MLE)
    pairs = zip((found.exact, found.sampled, found.map, found.mle), looks, strict=True)
    return [(band, look) for band, look in pairs if band is not None]
