"""Marks that several lessons draw, in the look of the reports."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.distributions.normal import MultivariateNormal, solve
from conjugacy.reports import style

type Look = Mapping[str, Any]
type Window = tuple[float, float] | None

_DOTS = 600


def points(ax: Any, x: Array, y: Array) -> None:
    """Data, on axes called x and y."""
    ax.plot(x, y, **style.DATA | {"markersize": 5, "color": style.INK}, zorder=4)
    ax.set(xlabel="x", ylabel="y")


def mark(ax: Any, point: Any, look: Look, above: bool = True) -> None:
    """One point in weight space, with its name beside it."""
    ax.plot(*point, "o", color=look["color"], markersize=7, markeredgecolor="white", zorder=6)
    ax.annotate(
        look["label"],
        point,
        xytext=(0, 8 if above else -15),
        textcoords="offset points",
        ha="center",
        bbox={"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1},
        zorder=5,
    )


def pointer(ax: Any, x: float) -> None:
    """Where the slider stands."""
    ax.axvline(x, color=style.GREY, linewidth=0.8, marker="v", markevery=[1], clip_on=False)


def band(ax: Any, x: Array, interval: tuple[Array, Array], look: Look = style.EXACT) -> None:
    """A shaded interval with its edges."""
    ax.fill_between(x, *interval, **style.fill(look, 0.12) | {"label": None})
    edges(ax, x, interval, look)


def edges(ax: Any, x: Array, interval: tuple[Array, Array], look: Look) -> None:
    for edge in interval:
        ax.plot(x, edge, **look)


def histogram(
    ax: Any,
    draws: Array,
    label: str,
    window: Window = None,
    bins: int = 40,
    look: Look = style.SAMPLED,
) -> None:
    """Draws, as a density. Those outside `window` are counted but not shown."""
    draws = np.ravel(draws)
    counts, cuts = np.histogram(draws, bins, window or tuple(np.quantile(draws, [0.001, 0.999])))
    ax.stairs(counts / len(draws) / np.diff(cuts), cuts, fill=True, **style.fill(look, 0.45))
    ax.set(xlabel=label, ylabel="density")


def outline(ax: Any, draws: Array, window: Window, bins: int, look: Look) -> None:
    """A histogram that leaves the one beneath it visible."""
    counts, cuts = np.histogram(draws, bins, window)
    heights = counts / np.size(draws) / np.diff(cuts)
    ax.plot(cuts, [*heights, heights[-1]], drawstyle="steps-post", **look)


def density(ax: Any, distribution: Any, look: Look = style.EXACT, window: Window = None) -> None:
    """A SciPy distribution, by default over all but its far tails."""
    low, high = np.ravel(window or distribution.interval(0.999))
    x = np.linspace(low, high, 200)
    ax.plot(x, distribution.pdf(x), **look)


def plain_ticks(axis: Any, ticks: Sequence[float]) -> None:
    """Ordinary numbers on a log axis."""
    axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])
    axis.set_ticks([], minor=True)


def rings(ax: Any, normal: MultivariateNormal, look: Look = style.EXACT) -> None:
    """The ellipses that hold 50%, 90% and 99% of a normal over an intercept and a slope."""
    angle = np.linspace(0, 2 * np.pi, 121)
    ring = solve(normal.root, np.column_stack([np.cos(angle), np.sin(angle)])) * normal.spread
    for share in (0.5, 0.9, 0.99):
        # In two dimensions, exp(−r²/2) of a standard normal lies beyond radius r.
        ax.plot(*(normal.mean + np.sqrt(-2 * np.log1p(-share)) * ring).T, **look, zorder=3)
    ax.set(xlabel="intercept w₀", ylabel="slope w₁")


def contours(ax: Any, x: Array, y: Array, heights: Array, look: Look) -> None:
    """The rings that hold 50% and 90% of a density, which is given on an even grid."""
    falling = np.sort(heights, axis=None)[::-1]
    mass = falling.cumsum() * (x[0, 1] - x[0, 0]) * (y[1, 0] - y[0, 0])
    found = ax.contour(x, y, heights, np.interp([0.9, 0.5], mass, falling))
    found.remove()  # as plain lines, the rings take the look and enter the legend
    for line in itertools.chain(*found.allsegs):
        ax.plot(*line.T, **look)


def dots(ax: Any, draws: Array, look: Look = style.SAMPLED) -> None:
    """Some of the draws of two weights."""
    pairs = np.reshape(draws, (-1, 2))
    look = style.DATA | {key: look[key] for key in ("color", "label")}
    ax.plot(*pairs[:: -(-len(pairs) // _DOTS)].T, **look, alpha=0.55)
