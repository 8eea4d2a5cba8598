"""A fitted process, in words."""

import numpy as np

from conjugacy.analytic.design_checks import Names, column_name
from conjugacy.analytic.gp.conditioning import NOISE, MeanFunction, Trend
from conjugacy.analytic.gp.search import Search


def mean_in_words(mean: MeanFunction, names: Names) -> str:
    if not isinstance(mean, Trend):
        return getattr(mean, "__name__", "a function")
    if mean.slopes is None:
        return f"{mean.level:.6g}"
    labels = names or [f"x{j}" for j in range(len(mean.slopes))]
    terms = [f"{slope:+.6g} {label}" for slope, label in zip(mean.slopes, labels, strict=True)]
    return " ".join([f"{mean.level - np.sum(mean.centre * mean.slopes):.6g}", *terms])


def tuning_notes(search: Search, names: Names) -> tuple[str, ...]:
    """An optimum on the boundary, and a search that did not converge."""
    basics, limits, notes = search.settings.kernel.basics(), [], []
    for axis, upper in search.edges:
        place, name = axis.key
        what = "the noise sd"
        if axis.key != NOISE:
            part = f" (part {place + 1})" if len(basics) > 1 else ""
            what = f"the {name} of {basics[place].word}{part}"
        if axis.column is not None:
            what += f" along {column_name(axis.column, names)}"
        limits.append(f"{what} {'very large' if upper else 'near zero'}")
    if limits:
        notes.append(
            f"The optimum is on the boundary: the evidence is as high with {', or '.join(limits)}. "
            "Such a value means little."
        )
    if not search.converged:
        notes.append(
            "Tuning did not converge, so a higher evidence may lie nearby. "
            "Give some of the hyperparameters, or use a simpler kernel."
        )
    return tuple(notes)
