"""How each thing looks in every report and lesson: `ax.plot(x, y, **style.EXACT)`.

The colours are Okabe and Ito's, which colour-blind readers can tell apart. Each line also has
its own dashes, for print in grey.
"""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from types import MappingProxyType
from typing import Any

BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY, INK = "#CC79A7", "#56B4E9", "#767E88", "#1F2933"
CYCLE = (BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, GREY)


def _line(label: str, color: str, dashes: str, width: float) -> MappingProxyType[str, Any]:
    return MappingProxyType(
        {"label": label, "color": color, "linestyle": dashes, "linewidth": width}
    )


EXACT = _line("exact", BLUE, "-", 1.7)
CLAIM = _line("claim", BLUE, "-", 1.7)
SAMPLED = _line("sampled", ORANGE, "--", 1.7)
REPAIRED = _line("repaired", GREEN, "--", 1.9)
MLE = _line("MLE", INK, ":", 1.3)
MAP = _line("MAP", PURPLE, "-.", 1.3)
PRIOR = _line("prior", GREY, "--", 1.3)
TRUTH = _line("truth", VERMILION, "-", 1.0)
DATA = MappingProxyType(
    _line("data", GREY, "none", 0) | {"marker": "o", "markersize": 3, "markeredgewidth": 0}
)

RC: Mapping[Any, Any] = MappingProxyType(
    {
        "font.size": 9.5,
        "font.family": "sans-serif",
        "text.parse_math": False,
        "text.usetex": False,
        "text.color": INK,
        "axes.labelcolor": INK,
        "axes.edgecolor": GREY,
        "axes.linewidth": 0.7,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": "medium",
        "axes.formatter.limits": (-4, 6),
        "axes.prop_cycle": f"cycler(color={list(CYCLE)})",
        "xtick.color": GREY,
        "ytick.color": GREY,
        "xtick.labelcolor": "#52606D",
        "ytick.labelcolor": "#52606D",
        "xtick.labelsize": 8.5,
        "ytick.labelsize": 8.5,
        "legend.frameon": False,
    }
)


def fill(line: Mapping[str, Any], alpha: float = 0.3) -> dict[str, Any]:
    """The look of a band or histogram that goes with a line."""
    return {"color": line["color"], "alpha": alpha, "linewidth": 0, "label": line["label"]}


def context() -> AbstractContextManager[Any]:
    """Apply `RC` inside a `with` block, leaving matplotlib's settings as they were."""
    import matplotlib

    return matplotlib.rc_context(dict(RC))
