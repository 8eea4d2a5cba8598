"""A claimed predictive, read against its model."""

import math
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.errors import InputError, require_at_most
from conjugacy.harness.claims.blame import blaming
from conjugacy.harness.claims.naming import in_words
from conjugacy.harness.claims.recognition import NotADistribution, recognise
from conjugacy.harness.density import Density, Likelihood, Points, indexed

MAX_PREDICTIVE_ROWS = 10_000


class Predictive:
    """A claim about new values of the observed variable `name`: each row's, or joint."""

    kind = "predictive"
    given: tuple[str, ...] = ()

    def __init__(self, name: str, dist: Any, density: Density, new_data: Any) -> None:
        self.name, self.density, self.new_data = name, density, new_data
        self.likelihood = self.row_likelihood = density.likelihood(name, new_data)
        self.invalid: str | None = None
        try:
            with self.blamed():
                self._read(dist)
        except NotADistribution as error:
            self.invalid = str(error.__cause__)
        self.words = in_words(dist)

    def blamed(self) -> Any:
        return blaming(f"The predictive for '{self.name}'")

    def _read(self, dist: Any) -> None:
        law = recognise(dist, None, self.likelihood.discrete)
        events, seen = self.likelihood.event_ndim, np.shape(self.density.observed[self.name])
        event = seen[len(seen) - events :]
        if law.separate and events:
            raise InputError(f"is univariate, but each row of '{self.name}' is a vector")
        joint = not law.separate and not events and law.size > 1
        if events and law.shape[-events:] != event and law.size != math.prod(event):
            raise InputError(f"describes values of shape {law.shape}, but a row has shape {event}")
        one = np.ravel(law.draw(1, np.random.default_rng(0)))[: math.prod(event)].reshape(event)
        try:
            start = {name: value[None] for name, value in self.density.centre.items()}
            needed = self.likelihood.logpdf(start, one).shape[1:]
        except (ValueError, IndexError, AssertionError) as error:
            raise InputError(
                "cannot be checked, as new_data does not fit the model. It must replace every "
                f"pm.Data that has a value for each row ({str(error).splitlines()[0]})"
            ) from error
        own = law.shape[: len(law.shape) - events]
        pairs = list(zip(reversed(own), reversed(needed), strict=False))
        if len(own) > len(needed) or any(1 not in (a, b) and a != b for a, b in pairs):
            raise InputError(f"has rows of shape {own}, but the model's have shape {needed}")
        self.rows = np.broadcast_shapes(own, needed)
        remedy = "Pass new_data with fewer rows."
        require_at_most(math.prod(self.rows), MAX_PREDICTIVE_ROWS, "predictive rows", remedy)
        self.law = recognise(dist, self.rows, law.discrete) if law.separate else law
        self.event, self.new_rows = event, self.rows
        if joint:  # then all the rows together are one value
            if own != self.rows:
                raise InputError(f"is joint over {own} rows, but the model's have shape {needed}")
            self.likelihood, self.rows, self.event = _AllRows(self.likelihood, own), (), own
        self.labels = indexed(self.name, [range(n) for n in self.rows])

    def simulate(self, points: Points, seed: int) -> Any:
        """One y* for each point, shaped (points, *rows); None if the likelihood cannot draw."""
        try:
            return self.likelihood.simulate(points, self.rows, np.random.default_rng(seed))
        except NotImplementedError:
            return None


class _AllRows(Likelihood):
    """The likelihood of several rows at once."""

    def __init__(self, of_each: Likelihood, rows: tuple[int, ...]) -> None:
        self._of_each, self._rows = of_each, rows
        self.discrete, self.is_slow, self.event_ndim = of_each.discrete, of_each.is_slow, len(rows)

    def logpdf(self, points: Points, value: Any) -> Array:
        each = self._of_each.logpdf(points, value)
        return each.reshape(len(each), -1).sum(axis=1)

    def cdf(self, points: Points, value: Any) -> None:
        return None

    def simulate(self, points: Points, rows: tuple[int, ...], rng: np.random.Generator) -> Any:
        return self._of_each.simulate(points, self._rows, rng)

    def moments(self, points: Points, rows: int) -> None:
        return None
