"""One plot as SVG, whatever the user's own matplotlib settings."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.text import Text

from conjugacy.reports import style
from conjugacy.reports.text import printable_lines

# A phone 360 px wide shows a panel at 332 px, or two of a gallery at 162 px each. No panel is more
# points wide than that, so its 10-point text is at least 10 px. A phone gets "single" for "wide".
_INCHES = {"gallery": (2.2, 1.75), "pair": (4.1, 3.1), "single": (4.3, 3.1), "wide": (6.6, 3.2)}
# Text stays text, for the browser to set in any alphabet; a fixed salt makes the bytes repeat.
_SVG = {"svg.fonttype": "none", "svg.hashsalt": "conjugacy"}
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
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Tight layout not applied")
        figure = Figure(figsize=_INCHES[size], dpi=72)
        canvas, ax = FigureCanvasSVG(figure), figure.add_subplot()
        ax.locator_params(nbins=3 if size == "gallery" else 5)
        draw(ax)
        _spell_out_control_characters(ax)
        TightLayoutEngine(pad=0.4).execute(figure)  # one pass, where a constrained layout takes two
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
