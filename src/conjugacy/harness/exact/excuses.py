"""Whether rounding can account for a gap. It excuses only the directions that it blurs."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness.claims import Law, Statement
from conjugacy.harness.density import Density, Points, count, take
from conjugacy.harness.exact.conditioning import Conditioning, conditioning, roughness
from conjugacy.harness.exact.gaps import Gap
from conjugacy.harness.exact.slices import Slice, along_each
from conjugacy.harness.exact.tolerance import COARSEST, HARMLESS

EPSILON = float(np.finfo(float).eps)
MOST_EXCUSED = 0.05  # a larger gap changes the answer, whatever its cause

_SHORT_STEPS = (1e-8, 1e-4)
_RAY = 2 ** np.linspace(-2, 2, 13)


class Excuses:
    """All that is here is measured on the model, and only when a gap calls for it."""

    def __init__(self, density: Density, typical: Points, rng: np.random.Generator) -> None:
        self.density, self._typical, self._rng = density, typical, rng
        self.lost = 0.0  # the widest gap that was put down to conditioning so far

    @cached_property
    def conditioning(self) -> Conditioning:
        return conditioning(self.density, self._typical, self._rng)

    @cached_property
    def _roughness(self) -> float:
        return roughness(self.density, self._typical)

    def for_data(self, name: str) -> float:
        """The slack for a claim that works in the float32 of its data; else none."""
        epsilon = self.density.data_epsilon
        if epsilon <= self.density.epsilon:
            return 0.0
        c = self.conditioning
        squares = sum(c.heights[other] for other in c.heights if other != name)
        # A sum of N squares is good to ε of itself, which is √N of the sds that it decides.
        lost = (c.of_mean(name) + c.of_spread(name)) / 5 + 5 * squares / np.sqrt(self._rows)
        return min(COARSEST, epsilon * (30 + lost))

    @property
    def _rows(self) -> int:
        return max([1, *(np.size(values) for values in self.density.observed.values())])

    def size(self, name: str) -> float:
        """The widest gap that the model's conditioning could leave in this variable's density."""
        epsilon = max(EPSILON, self.density.data_epsilon)
        return epsilon * self.conditioning.of(name) + self._roughness + 10 * self.lost

    def cover(self, along: Slice, law: Law, gap: Gap, allowed: float, slack: float) -> bool:
        """Whether conditioning explains both the size of the gap and its form.

        `allowed` is the slack that the gap has already, and `slack` the user's own part of it.
        """
        small = gap.holds(allowed + min(self.size(along.name), MOST_EXCUSED))
        return (
            small
            and not _is_a_power(law, gap, slack)
            and self.has_a_blurred_form(along, law, gap, slack)
        )

    def has_a_blurred_form(self, along: Slice, law: Law, gap: Gap, slack: float) -> bool:
        """Along a ray t·x, is the gap what blurring a mean or another variable would leave?

        An error in the mean of w adds a multiple of 1/σ² to the log density of σ², as moving w
        does. It cannot add a multiple of log σ², so it does not excuse a wrong shape.
        """
        if law.discrete or not gap.near.any():
            return True
        c, epsilon = self.conditioning, max(EPSILON, self.density.data_epsilon)
        x = np.multiply.outer(_RAY, gap.probes.values[gap.near][0])
        blurring = [v for v in c.heights if v != along.name and epsilon * c.through(v) > HARMLESS]
        points = [take(self._typical, i) for i in range(min(4, count(self._typical)))]
        moved = [{**along.setting, **{v: point[v] for v in blurring}} for point in points]
        asked = [replace(along, setting=setting, divided=()) for setting in moved if blurring]
        (f, tolerance), (again, _), *others = along_each([(a, x) for a in [along, along, *asked]])
        logq = law.logpdf(x)
        shifted = law.logpdf(x + 1e-5 * x[len(x) // 2]) - logq
        directions = [np.ones(len(x)), shifted, *(g - others[0][0] for g, _ in others[1:])]
        known = np.isfinite(np.column_stack([f, again, logq, tolerance, *directions])).all(axis=1)
        if known.sum() < len(_RAY) - 2:
            return True
        depth = np.abs(logq - logq[known].max())
        allowed = tolerance + 10 * np.abs(f - again) + 4 * (self._roughness + 10 * self.lost)
        spread = c.of_spread(along.name) * max(EPSILON, epsilon / 5)
        allowed += (slack + HARMLESS + spread) * (1 + depth)
        design = (np.column_stack(directions) / allowed[:, None])[known]
        design /= np.linalg.norm(design, axis=0) + 1e-300
        response = ((f - logq - gap.level) / allowed)[known]
        fitted = design @ np.linalg.lstsq(design, response, rcond=1e-9)[0]
        return bool(np.abs(response - fitted).max() <= 3)


def _is_a_power(law: Law, gap: Gap, slack: float) -> bool:
    """Whether the gap is a multiple of log q, as when a whole covariance is too large.

    Rounding never stretches several directions by the very same factor.
    """
    where = gap.both & ~gap.far
    if law.discrete or law.size == 1 or slack or where.sum() < 10:
        return False
    logq, excess = (v[where] - v[where].mean() for v in (gap.claim, gap.model - gap.claim))
    left = excess - logq * (logq @ excess) / (logq @ logq)
    return bool(np.abs(left).max() < 1e-4 * np.abs(excess).max())


def instability(statement: Statement, along: Slice, gap: Gap, toward: Mapping[str, Any]) -> float:
    """The gap's second difference over short steps of the arguments.

    A mistake is smooth in the arguments, and a formula that has run out of digits is not. One step
    is in proportion to each number. The other goes `toward` a point, which keeps a sum of one.
    """
    smooth, x = statement.depends - along.density.discrete, gap.probes.values
    here = {name: along.setting[name] for name in along.density.free}
    directions = (
        {name: here[name] * np.sin(1e3 * np.log(np.abs(here[name]) + 1e-300)) for name in smooth},
        {name: toward[name] - here[name] for name in smooth},
    )
    jumps = [0.0]
    for step, direction in itertools.product(_SHORT_STEPS, directions) if smooth else ():
        second = -2 * (gap.model - gap.claim)
        for t in (-step, step):
            moved = here | {name: here[name] + t * direction[name] for name in smooth}
            try:
                with statement.blamed():
                    logq = statement.at(moved, along.site).logpdf(x)
            except InputError:
                logq = np.full(len(x), np.nan)
            second = second + replace(along, setting=moved)(x)[0] - logq
        if (gap.near & (where := gap.both & np.isfinite(second))).any():
            change = second[where] - np.median(second[where & gap.near])
            jumps.append(np.max(np.abs(change) / (1 + gap.depth[where])))
    return float(max(jumps))
