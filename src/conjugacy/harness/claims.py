"""A claim, read against its model."""

import difflib
import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness import laws
from conjugacy.harness.laws import Law
from conjugacy.harness.naming import in_words
from conjugacy.harness.recognition import NotADistribution, is_distribution, recognise
from conjugacy.harness.result import Scope
from conjugacy.harness.target import Target


class Statement:
    """One variable's distribution, given the data and the variables in `given`."""

    def __init__(
        self, name: str, held: Any, target: Target, kind: Literal["posterior", "marginal"]
    ) -> None:
        self.name, self.kind, self._held = name, kind, held
        self.given: tuple[str, ...] = ()
        self.invalid: str | None = None  # why it is no distribution, if it is none
        self._data: dict[str, Any] = {}
        self._arguments: dict[str, str] = {}  # the variable that each one names
        self._function = callable(held) and not is_distribution(held)
        if self._function:
            self._read_signature(target)
        discrete = np.asarray(target.centre[name]).dtype.kind in "iub"
        self._variable = target.shapes[name], discrete, name in target.circular
        try:
            self._look_over(target)
        except NotADistribution as error:
            if self.given:
                raise
            self.invalid = str(error.__cause__)
        self.words = in_words(self._first, family_only=bool(self.given))

    def _look_over(self, target: Target) -> None:
        """A function may rightly break down at special values, such as 0, so it has a few tries."""
        errors = []
        for point in target.generic_points(self.given) if self.given else [{}]:
            try:
                self._first = self._call(point)
                with self.blamed(point):
                    self.example = recognise(self._first, *self._variable)
                return
            except InputError as error:
                errors.append(error)
        raise errors[0]

    def _read_signature(self, target: Target) -> None:
        data = target.observed | target.inputs
        parameters = inspect.signature(self._held).parameters.values()
        names = [
            p.name
            for p in parameters
            if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        ]
        if any(p.kind is p.VAR_KEYWORD for p in parameters):
            names += [n for n in target.free if n != self.name and n not in names]
        known = [*data, *target.shapes]
        for argument in names:
            # No argument can be named "inner::x", as a nested model's variables are.
            nested = [name for name in known if name.endswith(f"::{argument}")]
            name = nested[0] if len(nested) == 1 and argument not in known else argument
            if name == self.name:
                raise InputError(f"The claim for '{name}' takes '{name}' itself as an argument.")
            if name in data:
                self._data[argument] = np.array(data[name])[()]
            else:
                require_known(name, target.shapes, f"The claim for '{self.name}' takes")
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


@contextmanager
def blaming(who: str, where: Mapping[str, Any] | None = None) -> Iterator[None]:
    """Turn whatever the user's code raises into an error that names it."""
    try:
        yield
    except Exception as error:
        if getattr(error, "named", False):
            raise
        with np.printoptions(precision=4, threshold=8):
            values = ", ".join(f"{n} = {np.asarray(v)}" for n, v in (where or {}).items())
        ours = isinstance(error, InputError) and str(error)[:1].islower()
        what = str(error) if ours else f"raises {type(error).__name__}: {error}"
        kind = NotADistribution if isinstance(error, NotADistribution) else InputError
        if kind is NotADistribution:
            what = f"is no distribution: {what}"
        named = kind(f"{who}{f' at {values}' if values else ''} {what.rstrip('.')}.")
        named.named = True  # type: ignore[attr-defined]
        raise named from error


def by_name(entries: Any, what: str) -> dict[str, Any]:
    """Keys may be names, or the model's variables themselves."""
    if entries is None:
        return {}
    if not isinstance(entries, Mapping):
        raise InputError(
            f"{what} must be a dict by variable name, such as {{'w': ...}}, "
            f"not a {type(entries).__name__}."
        )
    return {str(getattr(key, "name", key)): value for key, value in entries.items()}


def require_known(name: str, known: Iterable[str], subject: str, kind: str = "variable") -> None:
    known = list(known)
    if name not in known:
        close = difflib.get_close_matches(name, known, 1)
        hint = f" Did you mean '{close[0]}'?" if close else ""
        listed = ", ".join(known[:20]) or "none"
        raise InputError(f"{subject} '{name}', which is no {kind} of the model ({listed}).{hint}")


def statements(
    claim: Any, target: Target, kind: Literal["posterior", "marginal"] = "posterior"
) -> list[Statement]:
    read = []
    for name, held in by_name(claim, "The claim").items():
        if name in target.observed:
            raise InputError(f"'{name}' is observed; a claim about new values goes in predictive=.")
        require_known(name, target.shapes, "The claim names")
        read.append(Statement(name, held, target, kind))
    return read


def in_order(claimed: Sequence[Statement]) -> tuple[list[Statement], bool]:
    """Each statement after those that it names, as far as can be; and whether that was possible."""
    ordered: list[Statement] = []
    left = list(claimed)
    while ready := [s for s in left if not {t.name for t in left} & set(s.given)]:
        ordered += ready
        left = [s for s in left if s not in ready]
    return ordered + left, not left


def scope_of(claimed: Sequence[Statement], target: Target) -> Scope:
    """Only a chain in which each link names all those before it promises the joint."""
    ordered, acyclic = in_order([s for s in claimed if s.name in target.free])
    links = all(
        {t.name for t in ordered[:i]} <= set(s.given) and (s.invalid or s.is_joint)
        for i, s in enumerate(ordered)
    )
    if acyclic and links and len(ordered) == len(target.free):
        return "joint"
    return "conditionals only" if any(s.given for s in claimed) else "marginals only"
