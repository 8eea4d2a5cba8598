"""One plot as SVG, whatever the user's own matplotlib settings."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from conjugacy.reports import style
from conjugacy.reports.text import printable_lines

_INCHES = {"gallery": (2.7, 1.95), "pair": (4.1, 3.1), "single": (4.3, 3.1), "wide": (6.6, 3.2)}
# Text stays text, for the browser to set in any alphabet; a fixed salt makes the bytes repeat.
_SVG: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "conjugacy"}
_DASHES = {"--": "6 3", ":": "1.5 2.5", "-.": "7 2 1.5 2"}


@dataclass(frozen=True)
class Panel:
    svg: bytes
    legend: dict[str, str]  # a label → a sample of its line or fill, as inline SVG


def panel(draw: Callable[[Any], object], size: str) -> Panel:
    with matplotlib.style.context(["default", dict(style.RC), _SVG]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=_INCHES[size], layout="constrained")
        ax = figure.add_subplot()
        ax.locator_params(nbins=4 if size == "gallery" else 6)
        draw(ax)
        for text in figure.findobj(Text):
            text.set_text(printable_lines(text.get_text()))
        stream = io.BytesIO()
        FigureCanvasSVG(figure).print_svg(stream, metadata={"Date": None})
    handles, labels = ax.get_legend_handles_labels()
    keys = {} if ax.get_legend() else dict(zip(labels, map(_key, handles), strict=True))
    return Panel(stream.getvalue(), keys)


def _key(artist: Any) -> str:
    """The legend is part of the page, where it covers no data and wraps on a phone."""
    if isinstance(artist, tuple):  # bars or error bars
        artist = artist[0]
    if not isinstance(artist, Line2D):
        colour = to_hex(np.ravel(artist.get_facecolor())[:4].tolist(), keep_alpha=True)
        shape = f'<rect width="24" height="10" fill="{colour}"/>'
    elif artist.get_linestyle() == "None":
        shape = f'<circle cx="12" cy="5" r="3" fill="{to_hex(artist.get_color())}"/>'
    else:
        dashes = _DASHES.get(str(artist.get_linestyle()), "none")
        stroke = f'stroke="{to_hex(artist.get_color())}" stroke-dasharray="{dashes}"'
        shape = f'<path d="M0 5h24" stroke-width="2" {stroke}/>'
    return f'<svg width="24" height="10" aria-hidden="true">{shape}</svg>'
