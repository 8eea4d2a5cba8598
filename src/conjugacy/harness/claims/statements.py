"""A claim, read against its model."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness.claims import laws
from conjugacy.harness.claims.blame import blaming
from conjugacy.harness.claims.laws import Law
from conjugacy.harness.claims.naming import in_words
from conjugacy.harness.claims.recognition import NotADistribution, is_distribution, recognise
from conjugacy.harness.density import Density, generic_points
from conjugacy.harness.names import by_name, require_known
from conjugacy.harness.result import Kind, Scope


class Statement:
    """One variable's distribution, given the data and the variables in `given`."""

    def __init__(self, name: str, held: Any, density: Density, kind: Kind) -> None:
        self.name, self.kind, self._held = name, kind, held
        self.given: tuple[str, ...] = ()
        self.invalid: str | None = None  # why it is no distribution, if it is none
        self._data: dict[str, Any] = {}
        self._arguments: dict[str, str] = {}  # the variable that each one names
        self._function = callable(held) and not is_distribution(held)
        if self._function:
            self._read_signature(density)
        discrete = np.asarray(density.centre[name]).dtype.kind in "iub"
        self._variable = density.shapes[name], discrete, name in density.circular
        try:
            self._look_over(density)
        except NotADistribution as error:
            if self.given:
                raise
            self.invalid = str(error.__cause__)
        self.words = in_words(self._first, family_only=bool(self.given))

    def _look_over(self, density: Density) -> None:
        """A function may rightly break down at special values, such as 0, so it has a few tries."""
        errors = []
        for point in generic_points(density, self.given) if self.given else [{}]:
            try:
                self._first = self._call(point)
                with self.blamed(point):
                    self.example = recognise(self._first, *self._variable)
                return
            except InputError as error:
                errors.append(error)
        raise errors[0]

    def _read_signature(self, density: Density) -> None:
        data = {**density.observed, **density.inputs}
        parameters = inspect.signature(self._held).parameters.values()
        names = [
            p.name
            for p in parameters
            if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        ]
        if any(p.kind is p.VAR_KEYWORD for p in parameters):
            names += [n for n in density.free if n != self.name and n not in names]
        known = [*data, *density.shapes]
        for argument in names:
            # No argument can be named "inner::x", as a nested model's variables are.
            nested = [name for name in known if name.endswith(f"::{argument}")]
            name = nested[0] if len(nested) == 1 and argument not in known else argument
            if name == self.name:
                raise InputError(f"The claim for '{name}' takes '{name}' itself as an argument.")
            if name in data:
                self._data[argument] = np.array(data[name])[()]
            else:
                require_known(name, density.shapes, f"The claim for '{self.name}' takes")
                self._arguments[argument] = name
        self.given = tuple(self._arguments.values())

    def _call(self, point: Mapping[str, Any]) -> Any:
        if not self._function:
            return self._held
        with self.blamed(point):
            values = {key: np.array(point[name])[()] for key, name in self._arguments.items()}
            return self._held(**self._data, **values)

    @contextmanager
    def blamed(self, point: Mapping[str, Any] | None = None) -> Iterator[None]:
        """Name this statement, and where it was evaluated, in whatever the block raises."""
        with blaming(
            f"The claim for '{self.name}'", {n: point[n] for n in self.given} if point else {}
        ):
            yield

    def at(self, point: Mapping[str, Any]) -> Law:
        """The distribution at these values of the given variables."""
        if not self.given:
            return self.example
        dist = self._call(point)
        plain = type(dist) is type(self._first) and self.example.dist is self._first
        if plain:
            return self.example.like(dist)
        with self.blamed(point):
            return recognise(dist, *self._variable)

    @property
    def is_joint(self) -> bool:
        """Whether it states the variable's whole distribution, and not marginals or moments."""
        return self.has_density and not (self.example.separate and self.example.size > 1)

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
    while ready := [s for s in left if not {t.name for t in left} & set(s.given)]:
        ordered += ready
        left = [s for s in left if s not in ready]
    return ordered + left, not left


def scope_of(claimed: Sequence[Statement], density: Density) -> Scope:
    """Only a chain in which each link names all those before it promises the joint."""
    ordered, acyclic = in_order([s for s in claimed if s.name in density.free])
    links = all(
        {t.name for t in ordered[:i]} <= set(s.given) and (s.invalid or s.is_joint)
        for i, s in enumerate(ordered)
    )
    if acyclic and links and len(ordered) == len(density.free):
        return "joint"
    return "conditionals only" if any(s.given for s in claimed) else "marginals only"
