"""The plots of a check. Each draws one record on the matplotlib Axes that it is given."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugacy.reports import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from conjugacy.harness import Contour, Curve, Gaps, Trace
    from conjugacy.studies.compare import Band, Bands

type Look = Mapping[str, Any]

_LABEL_LENGTH = 22
_SQUEEZED = 5  # the axis, in widths of the histogram
_CHAIN_SHADES = (style.ORANGE, "#8A5F00", "#F5CD73", "#B88000")


def short(label: str, length: int = _LABEL_LENGTH, among: Sequence[str] = ()) -> str:
    """A name that fits on an axis, and still differs from the others that it stands `among`."""
    if len(label) <= length:
        return label
    head = (length - 1) // 3
    tail = length - 1 - head
    alike = [
        other
        for other in among
        if other != label and (other[:head], other[-tail:]) == (label[:head], label[-tail:])
    ]
    if not alike:
        return f"{label[:head]}…{label[-tail:]}"
    differs = max(
        next(i for i in range(len(label) + 1) if label[i : i + 1] != other[i : i + 1])
        for other in alike
    )
    start = max(head, differs - tail // 2)
    return f"{label[:head]}…{label[start : start + tail - 1]}…"


def density(ax: "Axes", curve: "Curve", claim: Look | None = None) -> None:
    """Draw a claim over its draws, and what it should have been if that is known.

    Args:
        ax: The matplotlib axes to draw on.
        curve: One of `result.detail.curves`.
        claim: The look of the claim's line. By default it is `style.WRONG` if the claim was
            refuted, and `style.CLAIM` otherwise.
    """
    claim = claim or (style.WRONG if curve.refuted else style.CLAIM)
    lines = [(curve.claimed, claim), (curve.repaired, style.REPAIRED)]
    marks = {"marker": "o", "markersize": 3.5, "linewidth": 0.8} if curve.discrete else {}
    for heights, look in lines:
        if heights is not None:
            ax.plot(curve.x, heights, **{**look, **marks})
    if curve.edges is not None and curve.heights is not None:
        ax.stairs(curve.heights, curve.edges, fill=True, **style.fill(style.SAMPLED, 0.45))
    if curve.discrete:
        ax.locator_params(axis="x", integer=True)
    else:
        ax.set_yticks([])
    ax.set_ylim(bottom=0)
    ax.set(xlabel=short(curve.label), ylabel="probability" if curve.discrete else "density")


def close_up(curve: "Curve") -> "Curve | None":
    """The part of a curve under its draws, if a far-off claim squeezes them into a spike."""
    if curve.edges is None or np.ptp(curve.x) < _SQUEEZED * np.ptp(curve.edges):
        return None
    near = (curve.edges[0] <= curve.x) & (curve.x <= curve.edges[-1])
    repaired = None if curve.repaired is None else curve.repaired[near]
    return replace(curve, x=curve.x[near], claimed=curve.claimed[near], repaired=repaired)


def contour(ax: "Axes", joint: "Contour", claim: Look = style.CLAIM) -> None:
    """Rings that hold stated shares of the claim, over the draws or the rings it should have."""
    for rings, line in ((joint.rings, claim), (joint.repaired, style.REPAIRED)):
        for ring in rings.values():
            ax.plot(*ring.T, **{**line, "linewidth": 1.1}, zorder=3)
    if len(joint.draws):
        look: Look = {
            "color": style.SAMPLED["color"],
            "label": style.SAMPLED["label"],
            "alpha": 0.55,
        }
        ax.plot(*joint.draws.T, **{**style.DATA, **look})
    x, y = (short(label, among=joint.labels) for label in joint.labels)
    ax.set(xlabel=x, ylabel=y)


def gaps(ax: "Axes", found: "Gaps") -> None:
    """How far a refuted claim's log density is from the model's. A right claim lies at 0."""
    ax.axhline(0, **style.REPAIRED)
    look: dict[str, Any] = {**style.DATA, "markersize": 5}
    look |= {key: style.WRONG[key] for key in ("color", "label")}
    finite = np.isfinite(found.excess)
    ax.plot(found.x[finite], found.excess[finite], **look)
    for infinity, height, marker in ((np.inf, 0.97, "^"), (-np.inf, 0.03, "v")):
        if len(x := found.x[found.excess == infinity]):
            ax.update_datalim(np.column_stack([x, 0 * x]))
            edge: Look = look | {"marker": marker, "transform": ax.get_xaxis_transform()}
            ax.plot(x, np.full(len(x), height), **edge)
    ax.locator_params(axis="x", integer=bool(np.all(found.x == np.round(found.x))))
    ax.set(xlabel=short(found.label, 34), ylabel="log claim − log model")


def trace(ax: "Axes", chains: "Trace") -> None:
    """Each chain in its own shade. Healthy ones overlap."""
    for i, chain in enumerate(chains.chains):
        shade = _CHAIN_SHADES[i % len(_CHAIN_SHADES)]
        ax.plot(np.linspace(0, 100, len(chain)), chain, color=shade, linewidth=0.5, alpha=0.8)
    ax.set(xlabel="% of the chain", ylabel="value", xlim=(0, 100))
    ax.set_title(short(chains.label), loc="right")


def bands(ax: "Axes", found: "Bands") -> None:
    """The data under the exact predictive band, with the edges of the other three."""
    x, exact = found.path.x, found.exact
    ax.fill_between(x, exact.lower, exact.upper, **style.fill(style.EXACT | {"label": None}, 0.1))
    ax.plot(*found.points.T, **dots(len(found.points)))
    for band, look in _methods(found):
        for edge in (band.lower, band.centre, band.upper):
            ax.plot(x, edge, **look)
    ax.set(xlabel=short(found.path.label), ylabel=short(found.path.response, 26))


def band_widths(ax: "Axes", found: "Bands") -> None:
    """What the bands hide when they nearly coincide: only two of them widen away from the data."""
    for band, look in _methods(found):
        ax.plot(found.path.x, band.half_width, **look)
    ax.set(xlabel=short(found.path.label), ylabel="half-width of the band")


def dots(count: int) -> Look:
    """The look of that many data points: bold when few, faint when many."""
    if count < 60:
        return style.DATA | {"markersize": 4.5}
    return style.DATA | {"alpha": 0.6 if count < 400 else 0.35}


def _methods(found: "Bands") -> list[tuple["Band", Look]]:
    looks = (style.EXACT, style.SAMPLED, style.MAP, style.MLE)
    pairs = zip((found.exact, found.sampled, found.map, found.mle), looks, strict=True)
    return [(band, look) for band, look in pairs if band is not None]
