"""The one rule by which a user's function receives a model's data and variables.

A parameter without a default receives the value of that name. A parameter with a default is left
alone, and `**others` receives whatever else the caller has to offer.
"""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness.claims.blame import blaming
from conjugacy.harness.density import Density
from conjugacy.harness.names import require_known


def names_taken(
    function: Callable[..., Any],
    known: Collection[str],
    who: str,
    *,
    kind: str = "variable",
    rest: Iterable[str] = (),
    skip: int = 0,
) -> dict[str, str]:
    """For each argument to pass, the name among `known` that it stands for.

    The first `skip` parameters are the caller's to fill. `rest` is what `**others` receives.
    """
    if not callable(function):
        raise InputError(f"{who} must be a function, not a {type(function).__name__}.")
    parameters = list(inspect.signature(function).parameters.values())
    plain = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    taken = {}
    for argument in (p.name for p in plain[skip:] if p.default is p.empty):
        # No argument can be named "inner::x", as a nested model's variables are.
        nested = [name for name in known if name.endswith(f"::{argument}")]
        taken[argument] = nested[0] if len(nested) == 1 and argument not in known else argument
        require_known(taken[argument], known, f"{who} takes", kind)
    if any(p.kind is p.VAR_KEYWORD for p in parameters):
        spoken_for = {*taken.values(), *(p.name for p in plain)}
        taken |= {name: name for name in rest if name not in spoken_for}
    return taken


def own_copy(value: Any) -> Any:
    """What a user's function is handed, so that changing it in place harms nothing."""
    return np.array(value)[()]


def data_for(
    function: Callable[..., Any], density: Density, who: str, skip: int = 0
) -> dict[str, Any]:
    """The arguments of a function of the model's data alone. `**others` receives them all."""
    data, kind = {**density.observed, **density.inputs}, "observed variable or pm.Data"
    taken = names_taken(function, data, who, kind=kind, rest=data, skip=skip)
    return {key: own_copy(data[name]) for key, name in taken.items()}


class BoundFunction:
    """A user's function of a model's data and variables, to be called at a point.

    `**others` receives the free variables except `own`. A function that names a Deterministic
    gets its value at the point.
    """

    def __init__(
        self, function: Callable[..., Any], density: Density, who: str, own: str, skip: int = 0
    ) -> None:
        self._function, self._density, self.who = function, density, who
        data = {**density.observed, **density.inputs}
        rest = [name for name in density.free if name != own]
        taken = names_taken(function, [*density.shapes, *data], who, rest=rest, skip=skip)
        self._data = {key: own_copy(data[name]) for key, name in taken.items() if name in data}
        self._variables = {key: name for key, name in taken.items() if name not in data}
        self.given = tuple(self._variables.values())

    def __call__(self, point: Mapping[str, Any], *leading: Any) -> Any:
        """`leading` fills the skipped parameters. Whatever it raises becomes an `InputError`."""
        if missing := [name for name in self.given if name not in point]:
            free = {name: np.asarray(point[name])[None] for name in self._density.free}
            found = self._density.with_deterministics(free, missing)
            point = {**point, **{name: found[name][0] for name in missing}}
        values = {key: own_copy(point[name]) for key, name in self._variables.items()}
        with blaming(self.who, {name: point[name] for name in self.given}):
            return self._function(*leading, **self._data, **values)
