"""Sliders: marimo's own under marimo, and plain settings anywhere else."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from conjugacy.lessons.views import View
from conjugacy.reports.formats import escape


@dataclass(frozen=True)
class Setting:
    """Stands for a slider where there is no marimo server."""

    label: str
    steps: tuple[float, ...]
    value: float

    def _repr_html_(self) -> str:
        said = f"{escape(self.label)}: <b>{self.value:g}</b>"
        how = "To move this slider, change its <code>value</code> and run the next cell again."
        return View(f'<p class="setting">{said}. {how}</p>')._repr_html_()


def slider(label: str, steps: Sequence[float], *, value: float) -> Any:
    """A slider over `steps`. Only the cell after it may read it, which static pages rely on."""
    marimo = sys.modules.get("marimo")
    if marimo is None or not marimo.running_in_notebook():
        return Setting(label, tuple(steps), value)
    return marimo.ui.slider(
        steps=list(steps), value=value, label=label, show_value=True, full_width=True
    )
