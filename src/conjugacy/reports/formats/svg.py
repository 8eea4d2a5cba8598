"""One plot as SVG, whatever the user's own matplotlib settings."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from conjugacy.arrays import Array
from conjugacy.reports import style
from conjugacy.reports.text import printable_lines

# A phone 360 px wide shows a panel at 332 px, or two of a gallery at 162 px each. No panel is more
# points wide than that, so its 10-point text is at least 10 px. A phone gets "single" for "wide".
_INCHES = {"gallery": (2.2, 1.75), "pair": (4.1, 3.1), "single": (4.3, 3.1), "wide": (6.6, 3.2)}
# Text stays text, for the browser to set in any alphabet; a fixed salt makes the bytes repeat.
_SVG = {"svg.fonttype": "none", "svg.hashsalt": "conjugacy", "axes.titley": 1.0}
_GAP, _TICK = 4, 7  # in points: between two texts, and from an axis to its tick labels
_TITLES: tuple[Any, ...] = ("left", "center", "right")
_MARKERS = {
    "s": 'path d="M9 2h6v6h-6"',
    "^": 'path d="M8 9h8l-4-8"',
    "D": 'path d="M8 5l4 4 4-4-4-4"',
}
_DASHES = {"--": "6 3", ":": "1.5 2.5", "-.": "7 2 1.5 2"}


@dataclass(frozen=True)
class Panel:
    svg: bytes
    legend: dict[str, str]  # a label → a sample of its line or fill, as inline SVG


def panel(draw: Callable[[Any], object], size: str) -> Panel:
    with matplotlib.rc_context(_changes()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=_INCHES[size], dpi=72)
        canvas, ax = FigureCanvasSVG(figure), figure.add_subplot()
        ax.locator_params(nbins=3 if size == "gallery" else 5)
        draw(ax)
        _spell_out_control_characters(ax)
        _set_margins(figure, ax)
        stream = io.BytesIO()
        canvas.print_svg(stream, metadata={"Date": None})
    handles, labels = ax.get_legend_handles_labels()
    keys = {} if ax.get_legend() else dict(zip(labels, map(_key, handles), strict=True))
    return Panel(stream.getvalue(), keys)


def _changes() -> dict[Any, Any]:
    """Our settings, and the default for each one that the user has changed."""
    now, default = matplotlib.rcParams, matplotlib.rcParamsDefault
    changed = [key for key in now if not key.startswith("backend") and now[key] != default[key]]
    return {key: default[key] for key in changed} | dict(style.RC) | _SVG


def _set_margins(figure: Figure, ax: Axes) -> None:
    """Fit the labels by measuring each once. matplotlib's layouts take longer than the drawing."""
    width, height = figure.bbox.size  # in points, as the figure has 72 dots to the inch
    renderer = RendererSVG(width, height, io.StringIO())

    def size(*texts: Text) -> Array:
        boxes = (t.get_window_extent(renderer) for t in texts if t.get_text() and t.get_visible())
        return np.array([(0, 0), *(box.size for box in boxes)], float).max(axis=0)

    x_ticks, y_ticks = size(*ax.get_xticklabels()), size(*ax.get_yticklabels())
    x_label, y_label = size(ax.xaxis.label), size(ax.yaxis.label)
    x_gap, y_gap = y_ticks[0] + _TICK * y_ticks.any() + _GAP, x_ticks[1] + _TICK + _GAP
    above = ax.yaxis.get_major_formatter().get_offset() or any(map(ax.get_title, _TITLES))
    # A factor such as "1e8" stands under the axis's right end, where a long label would meet it.
    y_gap += x_ticks[1] * (
        bool(ax.xaxis.get_major_formatter().get_offset()) and x_label[0] > width / 3
    )
    left, bottom = x_gap + y_label[0] + _GAP, y_gap + x_label[1] + _GAP
    right, top = max(x_ticks[0] / 2, _GAP), 5 * _GAP if above else 2 * _GAP
    inner = max(width - left - right, width / 4), max(height - bottom - top, height / 4)
    ax.set_position((left / width, bottom / height, inner[0] / width, inner[1] / height))
    _thin_x_ticks(ax, x_ticks[0] + _GAP)
    # A label that is wider than the axis moves towards the figure's centre.
    centre = min(left + inner[0] / 2, width - x_label[0] / 2)
    ax.xaxis.set_label_coords((centre - left) / inner[0], -y_gap / inner[1])
    ax.yaxis.set_label_coords(-x_gap / inner[0], 0.5)


def _thin_x_ticks(ax: Axes, needed: float) -> None:
    """Drop every other tick if their labels, each `needed` points wide, would run together."""
    low, high = sorted(ax.get_xlim())
    ticks = [tick for tick in ax.get_xticks() if low <= tick <= high]
    places = [ax.transData.transform((tick, 1))[0] for tick in ticks]
    automatic = isinstance(ax.xaxis.get_major_locator(), MaxNLocator)
    if automatic and len(ticks) > 2 and np.abs(np.diff(places)).min() < needed:
        ax.set_xticks(ticks[::2])


def _spell_out_control_characters(ax: Axes) -> None:
    """They would make the SVG invalid. Whoever sets tick labels makes those printable."""
    legend = ax.get_legend()
    inside = [child for child in ax.get_children() if isinstance(child, Text)]
    for text in [ax.xaxis.label, ax.yaxis.label, *inside, *(legend.get_texts() if legend else [])]:
        text.set_text(printable_lines(text.get_text()))


def _key(artist: Any) -> str:
    """The legend is part of the page, where it covers no data and wraps on a phone."""
    if isinstance(artist, tuple):  # bars or error bars
        artist = artist[0]
    if not isinstance(artist, Line2D):
        colour = to_hex(np.ravel(artist.get_facecolor())[:4].tolist(), keep_alpha=True)
        shape = f'<rect width="24" height="10" fill="{colour}"/>'
    elif artist.get_linestyle() == "None":
        outline = _MARKERS.get(str(artist.get_marker()), 'circle cx="12" cy="5" r="3"')
        shape = f'<{outline} fill="{to_hex(artist.get_color())}"/>'
    else:
        dashes = _DASHES.get(str(artist.get_linestyle()), "none")
        stroke = f'stroke="{to_hex(artist.get_color())}" stroke-dasharray="{dashes}"'
        shape = f'<path d="M0 5h24" stroke-width="2" {stroke}/>'
    return f'<svg width="24" height="10" aria-hidden="true">{shape}</svg>'
