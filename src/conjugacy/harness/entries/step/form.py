"""The form, and the settings of the other variables at which a step is tried."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.errors import InputError
from conjugacy.harness.claims import number
from conjugacy.harness.density import Density, Points, count, join, take
from conjugacy.harness.entries import updates
from conjugacy.harness.entries.inquiry import Inquiry
from conjugacy.harness.entries.protocol import Claimed, Form, Place
from conjugacy.harness.entries.step.causes import impossible
from conjugacy.harness.entries.step.conditional import Along, Impossible
from conjugacy.harness.entries.step.references import Reference, reference_for
from conjugacy.harness.entries.step.trial import StepTrial
from conjugacy.harness.judgement import Judgement
from conjugacy.progress import progress

_SETTINGS = 6
_SETTINGS_IF_LARGE = 3
_LARGE = 50  # components
_USUAL_CALLS = 10_000


@dataclass(frozen=True)
class Step(Form):
    """Code that only draws. It is right if it leaves the variable's full conditional invariant.

    So an exact draw, a slice step and a Metropolis step all qualify. It is called some thousands
    of times, and judged by its draws.

    Args:
        function: Takes a `numpy.random.Generator`, and then the current values of whichever
            variables and data its arguments name, its own variable included. It returns the
            variable's new value.

    Example:
        >>> import conjugacy
        >>> model = conjugacy.LogDensity(lambda s: -3 * s, {"s": 1.0}, {"s": (0, np.inf)})
        >>> conjugacy.check(model, {"s": Step(lambda rng: rng.exponential(3))}).verdict
        'fail'
    """

    function: Callable[..., ArrayLike]

    def entry(self, place: Place) -> Claimed:
        return StepEntry(self, place)


class StepEntry(Claimed):
    words = "a step that only draws"
    scope = "conditionals only"

    def __init__(self, form: Step, place: Place) -> None:
        self.form, self.place, self.name, self.kind = form, place, place.name, place.kind
        self.function = updates.bind(form.function, place, "step", "a random generator")
        self.given = updates.others(place, self.function)

    def update(self, point: Mapping[str, Any], rng: np.random.Generator) -> Any:
        try:
            return Along(self.place.density, self.name, point, self.function).step(
                point[self.name], rng
            )
        except Impossible as error:
            raise InputError(f"{self.function.who} returns {number(error.value)}.") from None

    def judge_alone(
        self, inquiry: Inquiry, exact: Judgement, rng: np.random.Generator
    ) -> Judgement:
        def judge(place: Place, inquiry: Inquiry) -> Judgement:
            return StepEntry(self.form, place)._judge(inquiry, rng)

        return updates.minding_the_unnamed(judge, self.place, self.given, inquiry)

    def _judge(self, inquiry: Inquiry, rng: np.random.Generator) -> Judgement:
        calls, planned = itertools.count(1), _USUAL_CALLS
        with progress(f"Trying the step for {self.name}, in percent", 100) as update:

            def on_call() -> None:
                if (done := next(calls)) % 50 == 0:
                    update(min(99, 100 * done // planned))

            try:
                trial = StepTrial(self._references(inquiry, on_call, rng), rng)
                planned = trial.planned_calls()
                return trial.judge(planned)
            except Impossible as error:
                why = impossible(error)
                return Judgement("fail", explain=lambda: why)

    def _references(
        self, inquiry: Inquiry, on_call: Callable[[], None], rng: np.random.Generator
    ) -> list[Reference]:
        """Near the posterior. Where that fixes a discrete variable, also where it is in doubt."""
        density, pool = self.place.density, inquiry.pool

        def at(setting: dict[str, Any]) -> Reference:
            return reference_for(Along(density, self.name, setting, self.function, on_call), rng)

        large = density.is_large or np.size(density.centre[self.name]) > _LARGE
        wanted = 1 if len(density.free) == 1 else _SETTINGS_IF_LARGE if large else _SETTINGS
        found = [at(take(pool.typical, i)) for i in range(min(wanted, count(pool.typical)))]
        if self.name in density.discrete and len(density.free) > 1:
            others = join([_blurred(take(pool.typical, slice(2)), density), pool.scattered])
            for i in np.flatnonzero(np.isfinite(density.logp(others))):
                if np.mean([_varies(reference) for reference in found]) >= 0.25:
                    break
                if _varies(reference := at(take(others, i))):
                    found.append(reference)
        return found


def _varies(reference: Reference) -> bool:
    return bool(np.mean(reference.pilot.var(axis=0)) > 0.05)


def _blurred(points: Points, density: Density) -> dict[str, Any]:
    """With each array's rows drawn close together, such as the means of a mixture's clusters."""
    return dict(points) | {
        name: 0.02 * values + 0.98 * values.mean(axis=1, keepdims=True)
        for name, values in points.items()
        if name not in density.discrete and values.ndim > 1
    }
