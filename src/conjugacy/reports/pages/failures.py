"""The section that shows each failed entry of a check, in a table and in plots."""

from collections.abc import Iterator
from functools import partial
from numbers import Real

import numpy as np

from conjugacy.harness import Entry, Finding, Result
from conjugacy.reports import plots, style
from conjugacy.reports.blocks import Block, Cell, Figure, Gallery, Number, Table
from conjugacy.reports.pages.densities import density_gallery
from conjugacy.reports.pages.moment_tables import FOLD
from conjugacy.reports.text import estimate, number


def failures(result: Result, figures: bool = True) -> Iterator[Block]:
    """Nothing, unless an entry failed."""
    failed = [entry for entry in result.entries if "fail" in (entry.exact, entry.sampled)]
    if not failed:
        return
    rows = [[entry.label, *row] for entry in failed for row in _discrepancies(entry)]
    yield Table(("statement", "quantity", "is", "should be"), rows, fold=FOLD)
    if figures:
        yield from _plots(result)


def _discrepancies(entry: Entry) -> Iterator[list[Cell]]:
    """The first correction of each parameter, and what each check measured."""
    corrections = {f.parameter: row for f in entry.findings[::-1] if (row := _correction(f))}
    yield from reversed(corrections.values())
    measures = (
        ("gap in the exact check", entry.exact, entry.gap, entry.tolerance),
        ("distance of the draws, in MCSE", entry.sampled, entry.distance, entry.limit),
    )
    for name, outcome, size, limit in measures:
        if outcome == "fail" and size is not None:
            yield [name, Number(size, 2), f"< {number(limit, 2)}"]
        elif outcome == "fail" and not corrections:
            yield [entry.findings[0].kind if entry.findings else name, "refuted", None]


def _correction(finding: Finding) -> list[Cell] | None:
    """Of an array, the element that is furthest off."""
    numeric = all(isinstance(v, Real | np.ndarray | list) for v in (finding.claimed, finding.right))
    if not (finding.parameter and numeric):
        return None
    claimed, right = np.broadcast_arrays(finding.claimed, finding.right)
    at = np.unravel_index(np.argmax(np.abs(claimed - right)), claimed.shape)
    name, place = finding.parameter, ", ".join(map(str, at))
    if at:
        name += f", element {place}" if name.endswith("]") else f"[{place}]"
    should = estimate(float(right[at]), abs(float(claimed[at] - right[at])))
    return [name, Number(float(claimed[at]), should.digits), should]


def _plots(result: Result) -> Iterator[Block]:
    detail = result.detail
    yield Gallery(
        [
            Figure(partial(plots.contour, joint=joint, claim=style.WRONG), joint.entry)
            for joint in detail.wrong_joints
        ],
        "The claimed joint of two components, and the right one, where the exact check failed.",
        large=True,
    )
    wrong = [curve for curve in detail.curves if curve.refuted]
    yield density_gallery(result, [curve for curve in wrong if not curve.conditional], "claimed")
    yield density_gallery(result, [curve for curve in wrong if curve.conditional], "claimed")
    caption = (
        "Each dot is a value that the exact check tried. If the claim were right, every dot would "
        "lie on the dashed line."
    )
    if any(np.isinf(found.excess).any() for found in detail.gaps):
        caption += " A triangle is a value that only the claim (top) or the model (bottom) allows."
    panels = [Figure(partial(plots.gaps, found=g), f"The gaps of {g.entry}") for g in detail.gaps]
    yield Gallery(panels, caption, large=True)
