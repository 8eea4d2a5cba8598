"""Sliders and switches: marimo's own under marimo, and plain settings anywhere else."""

import itertools
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from conjugacy.lessons.views import View
from conjugacy.reports.formats import escape


class Control(ABC):
    """Stands for a marimo control where there is no server."""

    @abstractmethod
    def states(self) -> list[Self]:
        """The control in each of its states, in the order in which pages.js counts them."""

    @property
    @abstractmethod
    def said(self) -> str:
        """Its state, in a few characters."""

    @property
    @abstractmethod
    def inputs(self) -> str:
        """The HTML that works it on a static page."""


@dataclass(frozen=True)
class FixedSlider(Control):
    """Stands for a slider."""

    label: str
    steps: tuple[float, ...]
    value: float

    def states(self) -> list[Self]:
        return [replace(self, value=step) for step in self.steps]

    @property
    def said(self) -> str:
        return f"{self.value:g}"

    @property
    def inputs(self) -> str:
        at, last = self.steps.index(self.value), len(self.steps) - 1
        return (
            f"<label><span>{escape(self.label)}: <output>{self.said}</output></span>"
            f'<input type="range" max="{last}" value="{at}" autocomplete="off"></label>'
        )

    def _repr_html_(self) -> str:
        return _in_jupyter(f"{escape(self.label)}: <b>{self.said}</b>", "move this slider")


@dataclass(frozen=True)
class Switches(Control):
    """Stands for a row of tick boxes."""

    value: Mapping[str, bool]

    def states(self) -> list[Self]:
        ticks = itertools.product([False, True], repeat=len(self.value))
        return [replace(self, value=dict(zip(self.value, each, strict=True))) for each in ticks]

    @property
    def said(self) -> str:
        return ", ".join(name for name, on in self.value.items() if on) or "none"

    @property
    def inputs(self) -> str:
        boxes = (
            f'<label><input type="checkbox" autocomplete="off"{" checked" * on}> {escape(name)}'
            "</label>"
            for name, on in self.value.items()
        )
        return f'<div class="switches">{"".join(boxes)}</div>'

    def _repr_html_(self) -> str:
        return _in_jupyter(f"Switched on: <b>{escape(self.said)}</b>", "work these switches")


def slider(label: str, steps: Sequence[float], *, value: float) -> Any:
    """A slider over `steps`. Only the cell after it may read it, which static pages rely on."""
    if (marimo := _running_marimo()) is None:
        return FixedSlider(label, tuple(steps), value)
    return marimo.ui.slider(
        steps=list(steps), value=value, label=label, show_value=True, full_width=True
    )


def switches(*, value: Mapping[str, bool]) -> Any:
    """A tick box for each name in `value`. Only the cell after them may read them."""
    if (marimo := _running_marimo()) is None:
        return Switches(dict(value))
    boxes = {name: marimo.ui.checkbox(on, label=name) for name, on in value.items()}
    row = " ".join(f"{{{name}}}" for name in boxes)
    return marimo.Html(f'<div style="display: flex; gap: 2em">{row}</div>').batch(**boxes)


def _running_marimo() -> Any:
    marimo = sys.modules.get("marimo")
    return marimo if marimo is not None and marimo.running_in_notebook() else None


def _in_jupyter(state: str, action: str) -> str:
    how = f"To {action}, change <code>value</code> and run the next cell again."
    return View(f'<p class="setting">{state}. {how}</p>')._repr_html_()
