"""Readings at many settings that differ only in a vector of labels, from one table.

In a mixture or a topic model each element of a factor depends on one label. Setting all the labels
to each state in turn then shows what every label adds in every state, and the reading at any
labelling is a sum of those entries.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from conjugacy.harness.density import Points, count, repeated, take
from conjugacy.harness.derive.sections import DensitySection, Reading, Tied

_FEWEST_LABELS = 16
_LARGEST_TABLE = 2e7
_KEPT = 64


@dataclass(frozen=True)
class _Table:
    """Row (label, state) holds what that label adds to each (probe, unit). The last is unowned."""

    values: Any
    sizes: Any


class LabelTables:
    def __init__(self, section: DensitySection) -> None:
        self.section = section
        density = section.density
        sizes = {n: math.prod(density.shapes[n]) for n in section.given if n in density.ranges}
        self.name = max(sizes, key=sizes.__getitem__, default="")
        self.labels = sizes.get(self.name, 0)
        self._kept: dict[Hashable, dict[str, _Table] | None] = {}

    @cached_property
    def _states(self) -> Any:
        low, high = self.section.density.ranges[self.name]
        return np.arange(low, high + 1)

    def read(self, settings: Points, x: Any, anchor: Any) -> dict[str, Reading]:
        """The same as the section's `read`."""
        section, n = self.section, count(settings)
        if self.labels < _FEWEST_LABELS or len(x) > 1 or anchor is not None:
            return section.read(settings, x, anchor)
        others = [np.reshape(settings[g], (n, -1)) for g in section.given if g != self.name]
        groups: dict[bytes, list[int]] = {}
        for i, row in enumerate(np.hstack([np.zeros((n, 0)), *others])):
            groups.setdefault(row.tobytes(), []).append(i)
        parts, direct = [], []
        for key, rows in groups.items():
            tables = self._tables((key, x.tobytes()), settings, rows, x)
            if tables:
                parts.append((rows, self._looked_up(tables, settings[self.name][rows], x)))
            else:
                direct += rows
        if direct:
            parts.append((direct, section.read(take(settings, direct), x)))
        order = np.argsort(np.concatenate([rows for rows, _ in parts]))
        return {
            f: Reading(
                np.concatenate([part[f].values for _, part in parts])[order],
                np.concatenate([part[f].sizes for _, part in parts])[order],
            )
            for f in section.factors
        }

    def _tables(self, key: Hashable, settings: Points, rows: list[int], x: Any) -> Any:
        if key not in self._kept:
            cells = len(self._states) * x.shape[1] * self.section.density.cells
            if len(rows) < 4 * len(self._states) or cells > _LARGEST_TABLE:
                return None
            if len(self._kept) >= _KEPT:
                del self._kept[next(iter(self._kept))]
            self._kept[key] = self._confirmed(take(settings, rows[-1:]), x)
        return self._kept[key]

    def _confirmed(self, setting: Points, x: Any) -> dict[str, _Table] | None:
        """The tables, if they give what the density itself does at two labellings."""
        try:
            tables = self._built(setting, x)
        except Tied:
            return None
        if tables is None:
            return None
        own = setting[self.name]
        labels = np.concatenate([own, np.random.default_rng(0).choice(self._states, own.shape)])
        right = self.section.read(repeated(take(setting, 0), 2) | {self.name: labels}, x)
        for f, found in self._looked_up(tables, labels, x).items():
            # An element that one state hides from its unit may be counted as unowned.
            gap = np.abs(found.values - right[f].values)
            if not (gap <= self.section.precision * (1 + found.sizes)).all():
                return None
        return tables

    def _built(self, setting: Points, x: Any) -> dict[str, _Table] | None:
        section, states, labels = self.section, self._states, self.labels
        x = np.broadcast_to(x, (len(states), x.shape[1], section.units, *section.event))
        uniform = np.repeat(states[:, None], labels, axis=1)
        along = DensitySection(section.density, [self.name], (), section.effort, section.factors)
        generic = dict(setting) | section.unpack(x[:1, -1])
        by_label = along.owners(generic, uniform[:1], uniform[None, 1:])
        each = repeated(take(setting, 0), len(states)) | along.unpack(uniform)
        by_unit = section.owners(each, x[:, 0], x[:, -2:]) if section.units > 1 else {}
        tables = {}
        for f, e in section.elements(each, x, section.factors).items():
            label, unit = by_label.get(f, np.array([[labels]])), by_unit.get(f, np.array([[0]]))
            if label is None or unit is None or not np.isfinite(e).all():
                return None
            row = label[:, None] * len(states) + np.arange(len(states))[:, None, None]
            column = np.arange(x.shape[1])[:, None] * (section.units + 1) + unit[:, None]
            where = tuple(np.broadcast_to(index, e.shape).ravel() for index in (row, column))
            shape = (labels + 1) * len(states), x.shape[1] * (section.units + 1)
            values, sizes = (sparse.csr_array((a.ravel(), where), shape) for a in (e, np.abs(e)))
            tables[f] = _Table(values, sizes)
        return tables

    def _looked_up(self, tables: dict[str, _Table], labels: Any, x: Any) -> dict[str, Reading]:
        """The first labelling's entries, and then what each of the others changes."""
        n, states = len(labels), len(self._states)
        rows = labels.reshape(n, -1) - self._states[0] + states * np.arange(self.labels)
        first = np.zeros((self.labels + 1) * states)
        first[[*rows[0], self.labels * states]] = 1
        point, label = np.nonzero(rows != rows[0])
        gained, lost = (
            sparse.csr_array((np.ones(len(point)), (point, at)), (n, len(first)))
            for at in (rows[point, label], rows[0, label])
        )
        shape = n, x.shape[1], -1
        return {
            f: Reading(
                (first @ table.values + ((gained - lost) @ table.values).toarray()).reshape(shape),
                (first @ table.sizes + (gained @ table.sizes).toarray()).reshape(shape),
            )
            for f, table in tables.items()
        }
