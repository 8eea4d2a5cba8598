"""Claimed densities over the draws, each in the colour of its verdict."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from conjugacy.harness import Curve, Result
from conjugacy.reports import plots, style
from conjugacy.reports.blocks import Figure, Gallery


def look_of(result: Result, label: str, word: str) -> plots.Look:
    """How to draw the entry with this label. `word` is "claimed", "exact" or "approximate"."""
    outcomes = next(((e.exact, e.sampled) for e in result.entries if e.label == label), ())
    settled = next((outcome for outcome in outcomes if outcome in ("pass", "fail")), None)
    mean_field = result.scope == "mean field" and settled == "pass"  # right, but not the posterior
    if mean_field or "approximate" in (word, result.verdict):
        return style.APPROXIMATE
    if settled == "pass":
        return style.EXACT | ({} if word == "exact" else {"label": "right claim"})
    return style.WRONG if settled else style.CLAIM


def density_gallery(
    result: Result, curves: Sequence[Curve], word: str, large: bool = True
) -> Gallery:
    """A panel for each curve, and a close-up where a far-off claim hides the draws.

    One or two panels are drawn large, if `large` allows.
    """
    shown = [c for whole in curves for c in (whole, plots.close_up(whole)) if c]
    labels = [curve.label for curve in curves]
    panels = [
        Figure(
            partial(
                plots.density,
                curve=replace(c, label=plots.short(c.label, among=labels)),
                claim=style.WRONG if c.refuted else look_of(result, c.entry, word),
            ),
            f"The density of {c.label}",
        )
        for c in shown
    ]
    caption = f"The {word} densities"
    if any(curve.conditional for curve in curves):
        caption += ", given the values at which the exact check failed"
    if any(curve.edges is not None for curve in curves):
        caption += ", over histograms of the draws"
    if any(curve.repaired is not None for curve in curves):
        caption += ". The dashed line is what the claim should have been"
    if len(shown) > len(curves):
        caption += ". A second panel of the same name is a close-up of the draws"
    return Gallery(panels, f"{caption}.", large=large and len(panels) <= 2)
