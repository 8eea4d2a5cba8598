"""A claimed law at one setting, beside the conditional that the model has there."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.claims import Law, Statement, laws, number
from conjugacy.harness.density import repeated, take
from conjugacy.harness.derive import (
    Conditional,
    conditional_of,
    formula_of,
    generic_settings,
)
from conjugacy.harness.exact import Slice
from conjugacy.harness.explain.relations import landmarks_of
from conjugacy.harness.explain.slice_density import SliceDensity
from conjugacy.harness.symbols import ConditionalFormula

_MOST_CELLS = 300_000_000  # evaluations × the size of the data
_LARGEST_WITH_A_CHAIN = 12  # components; each probe of a link calls the user's functions

type Natural = Mapping[str, Any]


@dataclass(frozen=True)
class Mismatch:
    statement: Statement
    along: Slice
    law: Law
    values: Any  # where it is known to be worth looking

    @cached_property
    def view(self) -> SliceDensity:
        return SliceDensity(self.along)  # type: ignore[abstract]  # `derive` needs no more of it

    @property
    def where(self) -> str:
        """Such as "at s2 = 1.5, "."""
        values = ", ".join(f"{name} = {number(value)}" for name, value in self._given.items())
        return f"at {values}, " if values else ""

    @property
    def landmarks(self) -> dict[str, float]:
        return landmarks_of(self.along.density, self._given)

    @property
    def _given(self) -> dict[str, Any]:
        return {name: self.along.setting[name] for name in self.statement.given}

    @property
    def is_affordable(self) -> bool:
        size = self.law.size
        if self.view.divided and size > _LARGEST_WITH_A_CHAIN:
            return False
        return (100 + 5 * size) * self.along.density.cells <= _MOST_CELLS

    @cached_property
    def right(self) -> Conditional | None:
        """None if it has no known family, or would take too long to find."""
        along = self.along
        if not self.is_affordable:
            return None
        if along.site or self.view.divided:
            found = conditional_of(self.view, along.name, self.view.centre)
            found = replace(found, given=self.statement.given)
        else:
            found = conditional_of(along.density, along.name, along.setting)
        return found if found.family else None

    @property
    def _is_normal_block(self) -> bool:
        """Whether both are normal, and the claim has a covariance matrix."""
        law, right = self.law, self.right
        if right is None or not isinstance(law, laws.Elliptical) or math.isfinite(law.df):
            return False
        return right.family == "Normal" or (
            right.family == "MultivariateNormal" and not right.units
        )

    @property
    def family(self) -> str | None:
        if self.right is None:
            return None
        return "MultivariateNormal" if self._is_normal_block else self.right.family

    @cached_property
    def terms(self) -> Mapping[str, Natural]:
        """What each factor adds to the natural parameters."""
        if self.right is None or self.family == self.right.family:
            return self.right.terms if self.right else {}
        return {
            factor: {"precision": np.diag(np.ravel(t["precision"])), "shift": np.ravel(t["shift"])}
            for factor, t in self.right.terms.items()
        }

    @cached_property
    def natural(self) -> Natural:
        each = list(self.terms.values())
        return {key: sum(term[key] for term in each) for key in (each[0] if each else ())}

    @cached_property
    def claimed(self) -> Natural | None:
        """The claim's natural parameters, if it is of the right family."""
        if self.right is None or "logits" in self.natural:
            return None
        if isinstance(self.law, laws.Elliptical) and self._is_normal_block:
            mean, cov = self.law.parts()
            return {"precision": np.linalg.inv(cov), "shift": np.linalg.solve(cov, np.ravel(mean))}
        return self.right.natural_of(self.law.logpdf)

    @cached_property
    def formula(self) -> ConditionalFormula | None:
        if self.right is None:
            return None
        point = take(self.view.completed(self.along.current[None])[0], 0)
        found = formula_of(self.along.density, self.right, point, self.along.site)
        means = (f"where {s.name} is its mean, as it is integrated out" for s in self.view.divided)
        return replace(found, notes=(*found.notes, *means))

    @cached_property
    def readings(self) -> tuple[dict[str, Array], Array, Array]:
        """Each factor's log density at a few values, the claim's, and the rounding in them all."""
        x = self.values[: 200 if self.law.discrete else 16]
        if not self.law.discrete:
            x = np.concatenate([self.law.draw(6, self.along.rng), x])
        factors, logq = self.view.factors({self.along.name: x}), self.law.logpdf(x)
        size = 1 + np.abs(logq) + sum(np.abs(values) for values in factors.values())
        kept = np.isfinite(size) & (size < 1e6 * np.min(size, where=size > 0, initial=np.inf))
        rounding = max(1e-10, 100 * self.along.density.data_epsilon) * size
        if self.law.discrete and self.law.mapped:  # as in 1 − p, a probability is known to ε
            rounding = rounding + 1e-15 * np.exp(np.minimum(-logq, 40))
        return {f: values[kept] for f, values in factors.items()}, logq[kept], rounding[kept]

    @property
    def can_vary(self) -> bool:
        """Whether there is more than one setting to look at."""
        return bool(self.statement.takes) and bool(self.statement.given or self.along.site)

    @cached_property
    def elsewhere(self) -> "Mismatch | None":
        """The same entry at a second setting, against which to test a cause."""
        site = self.along.site
        for setting in self._other_settings() if self.can_vary else ():
            with suppress(ValueError, ArithmeticError), self.statement.blamed():
                own = len(self.statement.sites[0])
                law = part_of(self.statement.at(setting, site[:own]), site[own:])
                other = replace(self, along=replace(self.along, setting=setting), law=law)
                if len(other.readings[1]) > 1:
                    return other
        return None

    def _other_settings(self) -> Iterator[dict[str, Any]]:
        """Part of the way to an unremarkable point, which keeps to any convex support."""
        density, here = self.along.density, self.along.setting
        there = take(generic_settings(density, 2), -1)
        turned = {
            n: low + (here[n] - low + 1) % (high - low + 1)
            for n, (low, high) in density.ranges.items()
        }
        read = self.statement.depends
        for share, relabelled in ((0.3, there), (0.3, there | turned), (0.3, here), (0.01, here)):
            point = {
                name: relabelled[name]
                if name in density.discrete
                else (1 - share) * np.asarray(here[name]) + share * there[name]
                for name in density.free
            }
            moved = not read or any(not np.array_equal(point[n], here[n]) for n in read)
            if moved and np.isfinite(density.logp(repeated(point, 1))[0]):
                named = density.with_deterministics(repeated(point, 1), self.statement.given)
                yield dict(here) | take(named, 0)


def part_of(law: Law, site: tuple[int, ...]) -> Law:
    """The law of one row or component of a variable whose parts are stated separately."""
    if site and isinstance(law, laws.Stacked):
        return part_of(law.dist[site[0]], site[1:])
    return (law.component(site) if site else None) or law
