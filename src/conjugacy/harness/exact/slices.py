"""The model's log density along one variable, with everything else held still."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.harness.claims import Law, Site, Statement
from conjugacy.harness.density import Density, Points, count, join, repeated, take
from conjugacy.harness.exact.tolerance import with_tolerance

_VALUES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Slice:
    """Along one `site` of the variable `name`, with the `divided` statements integrated out."""

    density: Density
    name: str
    setting: Mapping[str, Any]
    divided: Sequence[Statement]  # in the order in which they were confirmed
    rng: np.random.Generator
    site: Site = ()

    def __call__(self, values: Any) -> tuple[Array, Array]:
        """The log density at each value, and its tolerance."""
        return along_each([(self, values)])[0]

    @property
    def current(self) -> Any:
        """The value that the site has in the setting."""
        return np.asarray(self.setting[self.name])[self.site]

    @property
    def labels(self) -> list[str]:
        """Of the components along which it runs."""
        every = np.reshape(self.density.labels(self.name), self.density.shapes[self.name])
        return [str(label) for label in np.ravel(every[self.site])]

    @property
    def label(self) -> str:
        if np.ndim(self.current) == 0:
            return self.labels[0]
        return f"{self.name}[{', '.join(map(str, self.site))}]" if self.site else self.name

    def points(self, values: Any) -> tuple[Points, Array]:
        """Where to evaluate the model, and the log density to take off it there.

        p(v, y) = p(v, u, y) / q(u | v) at any u, so each divided variable u is given a draw.
        """
        points, logq = self.completed(values, lambda law: law.draw(1, self.rng))
        return points, sum(logq.values(), np.zeros(len(values)))

    def completed(self, values: Any, pick: Callable[[Law], Any]) -> tuple[Points, dict[str, Array]]:
        """With each divided variable at the value that `pick` takes from its law; and its log q."""
        if self.site:
            whole: Any = np.repeat(np.asarray(self.setting[self.name])[None], len(values), axis=0)
            whole[(slice(None), *self.site)] = values
            values = whole
        free = {name: self.setting[name] for name in self.density.free}
        points = repeated(free, len(values)) | {self.name: values}
        logq = {}
        for statement in moving(self.name, self.divided):
            drawn = points[statement.name] = np.array(points[statement.name])
            terms = logq[statement.name] = np.full(len(values), np.nan)
            for i in range(len(values)):
                try:
                    with statement.blamed():
                        law = statement.at(take(points, i))
                        value = pick(law)
                        term = law.logpdf(value)[0]
                except InputError:  # a probe can lie where the function is not meant to go
                    term = np.nan
                if np.isfinite(term):
                    drawn[i], terms[i] = value[0], term
        return points, logq


def moving(name: str, divided: Sequence[Statement]) -> list[Statement]:
    """Those divided statements that are not constant along `name`, in the order of drawing."""
    found: list[Statement] = []
    for statement in reversed(divided):
        if {name, *(s.name for s in found)} & statement.depends:
            found.append(statement)
    return found


def along_each(asked: Sequence[tuple[Slice, Any]], nudge: bool = True) -> list[tuple[Array, Array]]:
    """Many slices of one density, each at its own values, in as few evaluations as fit."""
    answers: list[tuple[Array, Array]] = []
    for batch in _batches(asked):
        parts = [along.points(values) for along, values in batch]
        logp, tolerance = with_tolerance(batch[0][0].density, join([p for p, _ in parts]), nudge)
        logp = np.where(logp == -np.inf, logp, logp - np.concatenate([q for _, q in parts]))
        ends = np.cumsum([count(points) for points, _ in parts])[:-1]
        answers += zip(np.split(logp, ends), np.split(tolerance, ends), strict=True)
    return answers


def _batches(asked: Sequence[tuple[Slice, Any]]) -> Iterator[Sequence[tuple[Slice, Any]]]:
    start, held = 0, 0
    for i, (along, values) in enumerate(asked, 1):
        held += len(values) * sum(np.size(value) for value in along.setting.values())
        if held > _VALUES_AT_ONCE or i == len(asked):
            yield asked[start:i]
            start, held = i, 0
