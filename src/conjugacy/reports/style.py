"""How each thing looks in every report and lesson: `ax.plot(x, y, **style.EXACT)`.

Each colour has one meaning:

| Colour | Meaning | Looks |
|---|---|---|
| blue | the exact answer | `EXACT`, and `REPAIRED` for what a wrong claim should have been |
| vermilion | a claim that is wrong | `WRONG` |
| sky blue | an approximation | `APPROXIMATE` |
| orange | a sampler's draws | `SAMPLED` |
| green | the truth behind simulated data | `TRUTH` |
| purple | the most probable value | `MAP` |
| black and grey | no verdict | `CLAIM` for a claim not yet judged, `MLE`, `PRIOR` and `DATA` |

The colours are Okabe and Ito's, which colour-blind readers can tell apart. Lines that share a plot
differ in their dashes too, for print in grey.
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
CLAIM = _line("claim", INK, "-", 1.5)
WRONG = _line("wrong claim", VERMILION, "-", 1.7)
APPROXIMATE = _line("approximate", SKY, "-", 1.9)
SAMPLED = _line("sampled", ORANGE, "--", 1.7)
REPAIRED = _line("should have been", BLUE, "--", 1.9)
MLE = _line("MLE", INK, ":", 1.3)
MAP = _line("MAP", PURPLE, "-.", 1.3)
PRIOR = _line("prior", GREY, "--", 1.3)
TRUTH = _line("truth", GREEN, "-", 1.0)
DATA = MappingProxyType(
    _line("data", GREY, "none", 0) | {"marker": "o", "markersize": 3, "markeredgewidth": 0}
)

RC: Mapping[Any, Any] = MappingProxyType(
    {
        "font.size": 10,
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
