"""The model's log odds between the states of each site of a discrete variable."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.density import join, repeated, take
from conjugacy.harness.exact.gaps import overlap
from conjugacy.harness.exact.question import Question
from conjugacy.harness.exact.settings import Setting
from conjugacy.harness.exact.slices import along_each, moving

_FIRST_CELLS = 200_000_000  # evaluations × the size of the data, at the first setting
_LATER_CELLS = 100_000  # and at each of the others
_VALUES_AT_ONCE = 2_000_000


class SiteOdds:
    """Where the factors have a term for each site, one evaluation for each state reads them all.

    Otherwise each site is moved in turn: all of them at the first setting, and some at the others.
    """

    def __init__(self, question: Question, states: Any) -> None:
        self.question, self.states, self.density = question, states, question.density
        self.name = question.statement.name
        self.shape = self.density.shapes[self.name]
        self._dear = bool(moving(self.name, question.divided))
        self._first = True

    def read(self, asked: Sequence[tuple[Setting, Any]]) -> list[tuple[Array, Array]]:
        """For each setting and its flat sites, log p and its tolerance, as (sites, states)."""
        if asked and len(asked[0][1]) > 4 and self._elementwise:
            settings = [setting for setting, _ in asked]
            step = max(1, _VALUES_AT_ONCE // (len(self.states) * self.density.cells))
            batches = (settings[i : i + step] for i in range(0, len(settings), step))
            return [table for batch in batches for table in self._from_terms(batch)]
        return self._one_by_one(asked)

    def _one_by_one(self, asked: Sequence[tuple[Setting, Any]]) -> list[tuple[Array, Array]]:
        k, size = len(self.states), int(np.prod(self.shape))
        tables = [np.full((2, len(sites), k), np.nan) for _, sites in asked]
        slices, places = [], []
        for table, (setting, sites) in zip(tables, asked, strict=True):
            most = (_FIRST_CELLS if self._first else _LATER_CELLS) // self.density.cells
            most = min(most, 1000 if self._first else 8) if self._dear else most
            rows, self._first = (
                self.question.rng.permutation(len(sites))[: max(2, most // k)],
                False,
            )
            for some in np.array_split(rows, -(-len(rows) * k * size // _VALUES_AT_ONCE)):
                values = np.tile(np.ravel(setting.point[self.name]), (len(some), k, 1))
                values[np.arange(len(some)), :, sites[some]] = self.states
                slices.append((self.question.along(setting), values.reshape(-1, *self.shape)))
                places.append((table, some))
        for (table, some), read in zip(places, along_each(slices, nudge=False), strict=True):
            table[:, some] = np.reshape(read, (2, len(some), k))
        return [(table[0], table[1]) for table in tables]

    def _terms(self, settings: Sequence[Setting]) -> list[Array]:
        """Of each factor that reads the variable, with all its sites in each state in turn."""
        uniform = {self.name: np.multiply.outer(self.states, np.ones(self.shape, int))}
        each = ({name: s.point[name] for name in self.density.free} for s in settings)
        points = join([repeated(point, len(self.states)) | uniform for point in each])
        reading = [f for f, scope in self.density.scopes.items() if self.name in scope]
        return list(self.density.factors(points, reading).values())

    def _from_terms(self, settings: Sequence[Setting]) -> list[tuple[Array, Array]]:
        shape = len(settings), len(self.states), int(np.prod(self.shape)), -1
        terms = np.concatenate([t.reshape(shape) for t in self._terms(settings)], axis=3)
        tolerance = 1e3 * self.density.epsilon * (1 + np.abs(terms).sum(axis=3))
        return [(f.T, t.T) for f, t in zip(terms.sum(axis=3), tolerance, strict=True)]

    @cached_property
    def _elementwise(self) -> bool:
        """Whether the terms, so read, add up to the density at values that are mixed at random."""
        question = self.question
        for points in () if self._dear else (question.pool.typical, question.pool.scattered):
            setting = Setting(take(points, 0))
            if any(t.shape[1 : 1 + len(self.shape)] != self.shape for t in self._terms([setting])):
                return False
            ((f, _),) = self._from_terms([setting])
            if points is question.pool.scattered and not np.isfinite(f).any(axis=1).all():
                continue
            chosen = (np.isfinite(f) * question.rng.random((6, *f.shape))).argmax(axis=2)
            whole, tolerance = question.along(setting)(self.states[chosen].reshape(-1, *self.shape))
            gap = whole - f[np.arange(len(f)), chosen].sum(axis=1)
            possible = np.isfinite(gap).all()
            if not (overlap(gap, tolerance) if possible else points is question.pool.scattered):
                return False
        return not self._dear
