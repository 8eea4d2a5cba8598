"""What a claim says of one variable, read against its model."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness.claims import laws
from conjugacy.harness.claims.arguments import BoundFunction
from conjugacy.harness.claims.blame import blaming
from conjugacy.harness.claims.laws import Law
from conjugacy.harness.claims.naming import in_words
from conjugacy.harness.claims.recognition import NotADistribution, is_distribution, recognise
from conjugacy.harness.density import Density, change_of, generic_points
from conjugacy.harness.findings import Kind, Scope
from conjugacy.harness.names import by_name, require_known

type Site = tuple[int, ...]
"""The index of one component or row of a variable; () is the whole of it."""


class Statement:
    """One variable's distribution, given the data and the variables in `given`.

    A `full` statement is given all the other variables, whichever of them its function names.
    """

    sites: Sequence[Site] = ((),)  # the parts of the variable that each get a distribution
    is_distribution = True  # of the whole variable, so that it can be drawn from and divided out
    _leading = 0  # the parameters of the function that name nothing in the model

    def __init__(
        self, name: str, held: Any, density: Density, kind: Kind, full: bool = False
    ) -> None:
        self.name, self.kind, self.full, self._held = name, kind, full, held
        self._who, self._density = f"The claim for '{name}'", density
        self._function: BoundFunction | None = None
        if callable(held) and not is_distribution(held):
            self._function = BoundFunction(held, density, self._who, name, self._leading)
        self.takes = self._function.given if self._function else ()
        if name in self.takes and self.is_distribution:
            raise InputError(
                f"{self._who} takes '{name}' itself as an argument. For one component given the "
                "others, use conjugacy.Each."
            )
        self.given = tuple(n for n in self.takes if n != name)
        # The free variables that the distribution can vary with.
        self.depends = frozenset(v for n in self.given for v in density.parents.get(n, [n]))
        self._discrete = np.asarray(density.centre[name]).dtype.kind in "iub"
        self.invalid: str | None = None  # why it is no distribution, if it is none
        try:
            self._look_over()
        except NotADistribution as error:
            if self.takes:
                raise
            self.invalid = str(error.__cause__)
        self.words = in_words(self._first, family_only=bool(self.takes))

    def _look_over(self) -> None:
        """A function may rightly break down at special values, such as 0, so it has a few tries."""
        errors = []
        for point in generic_points(self._density, self.takes) if self.takes else [{}]:
            try:
                self._first = self._call(point, self.sites[0])
                with self.blamed(point):
                    self.example = self._recognised(self._first)
                return
            except InputError as error:
                errors.append(error)
        raise errors[0]

    def _call(self, point: Mapping[str, Any], site: Site) -> Any:
        return self._function(point) if self._function else self._held

    def _recognised(self, dist: Any) -> Law:
        shape = self._density.shapes[self.name][len(self.sites[0]) :]
        return recognise(dist, shape, self._discrete, self.name in self._density.circular)

    def blamed(self, point: Mapping[str, Any] | None = None) -> AbstractContextManager[None]:
        """Name this statement, and where it was evaluated, in whatever the block raises."""
        return blaming(self._who, {n: point[n] for n in self.given if point and n in point})

    def at(self, point: Mapping[str, Any], site: Site = ()) -> Law:
        """The distribution at these values of the given variables."""
        if not self.takes and not site:
            return self.example
        dist = self._call(point, site)
        if type(dist) is type(self._first) and self.example.dist is self._first:
            return self.example.like(dist)
        with self.blamed(point):
            return self._recognised(dist)

    def examine(self, point: Mapping[str, Any], site: Site = ()) -> None:
        """Raise an `InputError` if anything is wrong with the distribution there."""
        with self.blamed(point):
            self._recognised(self._call(point, site))

    @cached_property
    def conditioned_on(self) -> frozenset[str]:
        """The free variables whose values are known to the distribution."""
        free = self._density.free
        if self.full:
            return frozenset(free) - {self.name}
        changes = (change_of(self._density, n) for n in self.given if n not in free)
        return frozenset(
            [*(n for n in self.given if n in free), *(c.g.source for c in changes if c)]
        )

    @property
    def is_joint(self) -> bool:
        """Whether it states the variable's whole distribution, and not marginals or moments."""
        whole = self.is_distribution and self.has_density
        return whole and not (self.example.separate and self.example.size > 1)

    @property
    def has_density(self) -> bool:
        return not isinstance(self.example, laws.Stated)


def require_claimable(name: str, density: Density) -> None:
    if name in density.observed:
        raise InputError(f"'{name}' is observed; a claim about new values goes in predictive=.")
    require_known(name, density.shapes, "The claim names")


def statements(claim: Any, density: Density) -> list[Statement]:
    held = by_name(claim, "The claim")
    for name in held:
        require_claimable(name, density)
    return [Statement(name, held[name], density, "posterior") for name in held]


def in_order(claimed: Sequence[Statement]) -> tuple[list[Statement], bool]:
    """Each statement after those that it names, as far as can be; and whether that was possible."""
    ordered: list[Statement] = []
    left = list(claimed)
    while ready := [s for s in left if not {t.name for t in left} & {*s.given, *s.depends}]:
        ordered += ready
        left = [s for s in left if s not in ready]
    return ordered + left, not left


def scope_of(claimed: Sequence[Statement], density: Density) -> Scope:
    """Only a chain in which each link names all those before it promises the joint."""
    ordered, acyclic = in_order([s for s in claimed if s.name in density.free])
    links = all(
        {t.name for t in ordered[:i]} <= s.depends and (s.invalid or s.is_joint)
        for i, s in enumerate(ordered)
    )
    if acyclic and links and len(ordered) == len(density.free):
        return "joint"
    return (
        "conditionals only"
        if any(s.takes or s.full or not s.is_distribution for s in claimed)
        else "marginals only"
    )
