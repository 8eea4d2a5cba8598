"""One statement on trial: what both ways of comparing it need, and what they find."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness.claims import Law, NotADistribution, Site, Statement, number
from conjugacy.harness.density import Density, repeated, take
from conjugacy.harness.exact.excuses import Excuses
from conjugacy.harness.exact.gaps import Gap
from conjugacy.harness.exact.pool import Pool
from conjugacy.harness.exact.settings import Setting, settings_for
from conjugacy.harness.exact.slices import Slice
from conjugacy.harness.exact.ties import every_state_is_tried, neighbours, tied_to
from conjugacy.harness.findings import Finding
from conjugacy.harness.judgement import Explanation, Judgement

REMOTE_SLACK = 1e-5  # far from the posterior, a formula's rounding is not measured


@dataclass(frozen=True)
class Miss:
    """Where a statement was refuted."""

    along: Slice
    law: Law
    gap: Gap


@dataclass(frozen=True)
class Answer:
    judgement: Judgement
    miss: Miss | None = None  # given if the failure is still to be explained
    tied: tuple[str, ...] = ()  # the unnamed variables that put it out of reach
    lost: float | None = None  # if it holds: the gap that was put down to conditioning, or 0
    rounding: float = 0.0  # and what the model's own rounding allowed


def failed(*findings: Finding, miss: Miss | None = None, size: Any = (None, None)) -> Answer:
    """A failure that needs no further explaining."""
    why = Explanation(findings, None, miss.law if miss else None, miss=miss)
    return Answer(Judgement("fail", size[0], size[1], explain=lambda: why))


@dataclass
class Question:
    statement: Statement
    divided: Sequence[Statement]
    density: Density
    pool: Pool
    excuses: Excuses
    slack: float
    rng: np.random.Generator
    _tried: int = 0
    _broken: list[tuple[Setting, Site, InputError]] = field(default_factory=list)

    @cached_property
    def suspects(self) -> frozenset[str]:
        """The variables that the model's graph ties to this one, and that it is not told."""
        s = self.statement
        known = s.depends if s.full else s.conditioned_on
        return neighbours(self.density, s.name, self.divided) - known

    def settings(self, own: bool = False) -> list[Setting]:
        """With `own`, the variable's other components vary too."""
        s = self.statement
        varied = s.depends | self.suspects | ({s.name} if own or len(s.sites) > 1 else set())
        return settings_for(s, varied, self.pool, self.density, self.rng)

    def visits(self, settings: Sequence[Setting]) -> Iterator[tuple[Setting, Site]]:
        """Every setting, and every site at two settings near the posterior or more."""
        order = self.statement.sites
        near = [setting for setting in settings if not setting.remote]
        for i in range(max(len(near), 2 * len(order) if len(order) > 1 else 0)):
            yield near[(i + i // len(near) * (len(order) > 1)) % len(near)], order[i % len(order)]
        for setting in (s for s in settings if s.remote):
            yield setting, order[int(self.rng.integers(len(order)))]

    def along(self, setting: Setting, site: Site = ()) -> Slice:
        point = setting.point
        if derived := [name for name in self.statement.given if name not in point]:
            point = take(self.density.with_deterministics(repeated(point, 1), derived), 0)
        return Slice(self.density, self.statement.name, point, self.divided, self.rng, site)

    def attempt[T](self, setting: Setting, site: Site, work: Callable[[Law], T]) -> T | None:
        """`work` on the claim at a setting; None, and a note of it, if the claim breaks there."""
        self._tried += not setting.remote
        try:
            with self.statement.blamed(setting.point):
                return work(setting.law or self.statement.at(setting.point, site))
        except InputError as error:
            self._broken.append((setting, site, error))
            return None

    def breakdown(self) -> Answer | None:
        """A function must give a distribution wherever the posterior goes."""
        singular = 0
        for setting, site, error in filter(lambda broken: self._matters(broken[0]), self._broken):
            try:
                self.statement.examine(setting.point, site)
            except InputError as clearer:
                error = clearer
            invalid = isinstance(error, NotADistribution)
            if invalid or "has NaN" in str(error):
                why = str(error.__cause__) if invalid else "it has NaN among its parameters"
                self.statement.invalid = why  # so that nothing tries to draw it
                text = f"{self.where(setting)}it is no distribution, as {why}"
                return failed(Finding("parameter", text))
            singular += not setting.remote
            if not setting.remote and singular > _refusals_allowed(error) * self._tried:
                raise error
        return None

    def _matters(self, setting: Setting) -> bool:
        """A remote setting does only if it is about as probable as the posterior's own draws."""
        point = {name: setting.point[name] for name in self.density.free}
        logp = self.density.logp(repeated(point, 1))[0]
        return not self.statement.takes or bool(logp > (self._least if setting.remote else -np.inf))

    @cached_property
    def _least(self) -> float:
        return float(np.nanmin(self.density.logp(take(self.pool.typical, slice(8)))))

    def where(self, setting: Setting) -> str:
        """Such as "at s2 = 1.5, "."""
        given = [name for name in self.statement.takes if name in setting.point]
        values = ", ".join(f"{name} = {number(setting.point[name])}" for name in given)
        return f"at {values}, " if values else ""

    def through_a_tie(self, miss: Miss) -> Answer | None:
        """What a miss means if the slice varies with something that the entry is not told."""
        name, suspects = self.statement.name, self.suspects
        tied = tied_to(miss.along, miss.gap.telling(), suspects, self.pool) if suspects else []
        if self.statement.full:
            finding = Finding("dependence", f"{name} also depends on {listed(tied)}", right=tied)
            return failed(finding, miss=miss) if tied else None
        if tied:
            note = f"it is a marginal over {listed(tied)}, to which it is tied"
            return Answer(Judgement(note=note), tied=tuple(tied))
        if not every_state_is_tried(miss.along, suspects):
            note = f"it is a marginal over {listed(sorted(suspects))}, to which it may be tied"
            return Answer(Judgement(note=note))
        return None

    def with_tied_components(self, miss: Miss) -> Answer:
        if not self.statement.full:
            note = "it states the marginals of components that are tied to one another"
            return Answer(Judgement(note=note))
        text = (
            f"the components of {miss.along.label.partition('[')[0]} depend on one another, so "
            "they cannot be drawn side by side; give their joint distribution, or use Each"
        )
        return failed(Finding("dependence", text), miss=miss)


def _refusals_allowed(error: BaseException | None) -> float:
    """The share of settings at which a right matrix may be too near singular to factorise."""
    if "allow_singular" in str(error):  # SciPy refuses a sound covariance for its scales alone
        return 0.5
    while error and not isinstance(error, np.linalg.LinAlgError):
        if "positive definite" in str(error):
            break
        error = error.__cause__
    return 0.1 if error else 0.0


def listed(names: Collection[str]) -> str:
    *first, last = names or [""]
    return f"{', '.join(first)} and {last}" if first else last
