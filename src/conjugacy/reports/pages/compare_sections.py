"""The sections of `compare` on tuning, approximations and Gaussian processes."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from conjugacy.analytic.tuned import EvidenceSurface
from conjugacy.reports import style
from conjugacy.reports.blocks import (
    Block,
    Cell,
    Figure,
    Gallery,
    Notice,
    Number,
    Section,
    Table,
    Text,
)
from conjugacy.reports.pages.fit import facts, interval_ends
from conjugacy.reports.pages.moment_tables import FOLD
from conjugacy.reports.text import estimate, number
from conjugacy.studies.compare import (
    LEVEL,
    ApproximationStudy,
    Comparison,
    Distance,
    FullBayes,
    FunctionSlice,
    FunctionStudy,
    TuningStudy,
)

_DROPS = (8, 4, 2, 0.5)  # below the highest log evidence, for the contours
_DOTS = 400
_KEY = (
    "Shift is the closed form's mean minus the sampled one, in sampled sds, and coverage is the "
    f"sampled probability of the closed form's {LEVEL:.0%} interval."
)


def leading(comparison: Comparison) -> Iterator[Block]:
    """What the reader came for, which stands right under the verdict."""
    study = comparison.study
    if isinstance(study, ApproximationStudy):
        yield Section("How far off the closed form is", _approximation(study), terminal=True)
    elif isinstance(study, FunctionStudy):
        yield Section("The fitted function", _function(study, comparison.path))
    if comparison.facts:
        yield Section("Hyperparameters", [facts(comparison.facts)], terminal=True)
    if isinstance(study, FunctionStudy) and not study.enough_digits:
        yield Text(
            "The exact check was skipped: with so little noise beside the kernel or the "
            "misfit, rounding leaves it too few digits."
        )


def further(comparison: Comparison) -> Iterator[Block]:
    """What follows the predictive."""
    if isinstance(comparison.study, TuningStudy):
        yield Section("Tuning", _tuning(comparison.study))


def _figures(d: Distance) -> list[Cell]:
    return [
        Number(d.shift, spec="+.2f"),
        Number(d.sd_ratio, spec=".2f"),
        Number(d.coverage, spec=".1%"),
    ]


def _worst_first(distances: Sequence[Distance]) -> list[int]:
    """A table that fits keeps its order."""
    order = list(range(len(distances)))
    return sorted(order, key=lambda i: distances[i].coverage) if len(order) > FOLD else order


def _approximation(study: ApproximationStudy) -> Iterator[Block]:
    found, mode = study.coefficients, study.l1_map
    yield Text(study.summary)
    own = ("sampled mean", "sampled sd", *interval_ends(study.interval_level).values())
    rows: list[list[Cell]] = []
    for i in _worst_first(found):
        d = found[i]
        sampled = (d.sampled_mean, d.sampled_sd, *study.intervals[i])
        cells = [estimate(value, d.sampled_sd / 10) for value in sampled]
        rows.append([d.label, *([mode[i]] if mode else []), *cells, *_figures(d)])
    yield Table(
        ("coefficient", *["L1 mode"] * bool(mode), *own, "shift", "sd ratio", "coverage"),
        rows,
        note=f"The sampled means, sds and intervals are the model's own. {_KEY} Their Monte Carlo "
        f"errors are about {study.shift_mcse:.2f} and {study.coverage_mcse:.1%}.",
        fold=FOLD,
    )


def _tuning(study: TuningStudy) -> Iterator[Block]:
    full, ard = study.full_bayes, study.posterior.ard
    if surface := study.surface:
        caption = "The log evidence, as its fall from the highest value."
        if surface.peak is None:
            caption += " The highest lies on the boundary, where the ridge runs off the edge."
        if ard:
            caption += " The columns' tuned precisions are all multiplied by one factor."
        elif full:
            caption += " The dots are draws under priors on λ and β."
        yield Figure(partial(_draw_surface, surface=surface, ard=ard, full=full), caption)
    if full is None:
        yield Text(f"No twin with priors on λ and β was sampled: {study.why_not_sampled}.")
        return
    yield Text(
        "The verdict holds λ and β at their tuned values. A second twin puts half-Cauchy priors on "
        f"1/√λ and 1/√β, and averages over them. {full.summary}"
    )
    if full.health.problems:
        yield Notice(f"That twin's chains are unhealthy: {'; '.join(full.health.problems)}.")
    yield Table(
        ("predicted at", "tuned mean", "tuned sd", "shift", "sd ratio", "coverage"),
        [[d.label, d.mean, d.sd, *_figures(d)] for d in full.predictive],
        note=_KEY,
    )


def _draw_surface(ax: Any, surface: EvidenceSurface, ard: bool, full: FullBayes | None) -> None:
    lam, beta = np.log10([surface.prior_precision, surface.noise_precision])
    if full and full.prior_precision is not None:
        every = slice(None, None, max(1, len(full.noise_precision) // _DOTS))
        look = style.DATA | {"color": style.SAMPLED["color"], "label": "sampled", "alpha": 0.5}
        ax.plot(*np.log10([full.prior_precision[every], full.noise_precision[every]]), **look)
    ax.set(xlim=lam[[0, -1]], ylim=beta[[0, -1]])
    fall = surface.log_evidence - surface.highest
    levels, colour = [-drop for drop in _DROPS], style.EXACT["color"]
    lines = ax.contour(lam, beta, fall, levels, colors=colour, linestyles="-", linewidths=1)
    ax.clabel(lines, fmt=lambda level: f"−{-level:g}")
    if surface.peak:
        ax.plot(*np.log10(surface.peak), "+", color=style.INK, markersize=10, label="tuned")
    ax.set_xlabel("log₁₀ of the factor on every λ" if ard else "log₁₀ prior precision λ")
    ax.set_ylabel("log₁₀ noise precision β")


def _function(study: FunctionStudy, path: Any) -> Iterator[Block]:
    path = path() if callable(path) else path
    draw = partial(_draw_slice, response=path.response if path else "y")
    caption = f"The mean and {study.level:.0%} band of a new observation."
    panels = [Figure(partial(draw, along=s), f"Along {s.label}") for s in study.slices]
    if len(panels) == 1:
        yield Figure(panels[0].draw, caption, wide=True)
    elif panels:
        caption += " The other inputs are held at their medians, and the points moved there."
        yield Gallery(panels, caption, large=True)
    if not study.posterior.nugget_sd:
        yield Text(
            "To give f a density to sample, the closed form and its twin both moved a little of "
            f"the noise into a nugget on f, of sd {number(study.checked_nugget_sd)}. "
            "That changes neither the evidence nor the predictive.",
            quiet=True,
        )


def _draw_slice(ax: Any, along: FunctionSlice, response: str) -> None:
    ax.fill_between(along.x, along.lower, along.upper, **style.fill(style.EXACT) | {"label": None})
    ax.plot(*along.dots.T, **style.DATA | {"markersize": 2.2, "color": style.INK, "zorder": 3})
    ax.plot(along.x, along.mean, **style.EXACT | {"linewidth": 0.9})
    ax.set(xlabel=along.label, ylabel=response)
