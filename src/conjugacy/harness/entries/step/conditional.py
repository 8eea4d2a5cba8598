"""The model and the user's step, each along one variable with the others held still."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.harness.claims import BoundFunction
from conjugacy.harness.density import Density, repeated, wrap

_DEAR_CELLS = 20_000
_MOST_EXTREMES = 50


class Impossible(Exception):
    """The step returned a value that the model rules out."""

    def __init__(self, along: "Along", value: Any) -> None:
        self.along, self.value = along, value


@dataclass(frozen=True, eq=False)
class Along:
    density: Density
    name: str
    setting: Mapping[str, Any]  # of all the free variables, this one included
    function: BoundFunction
    on_call: Callable[[], None] = lambda: None

    @property
    def start(self) -> Any:
        return np.asarray(self.setting[self.name])

    @property
    def discrete(self) -> bool:
        return self.name in self.density.discrete

    @property
    def remembers(self) -> bool:
        """Whether the step may read the current value, as a slice or Metropolis step does."""
        return any(self.name in self.density.parents.get(n, [n]) for n in self.function.given)

    @property
    def is_dear(self) -> bool:
        """Whether the data are too many for the density to be evaluated at every draw."""
        return self.density.cells > _DEAR_CELLS

    def points(self, values: Any) -> dict[str, Any]:
        return repeated(self.setting, len(values)) | {self.name: values}

    def logp(self, values: Any) -> Array:
        """Up to a constant; −inf where it cannot be evaluated."""
        logp = self.density.logp_and_magnitude(self.points(values), self.name)[0]
        return np.where(np.isnan(logp), -np.inf, logp)

    def stepped(self, values: Any, rng: np.random.Generator, times: int = 1) -> Any:
        """Each value after the step."""
        for _ in range(times):
            values = self._possible(np.array([self.step(value, rng) for value in values]))
        return values

    def chain(self, start: Any, length: int, rng: np.random.Generator) -> Any:
        """The step, run from `start` again and again."""
        values = [start]
        for _ in range(length):
            values.append(self.step(values[-1], rng))
        return self._possible(np.array(values[1:]))

    def step(self, value: Any, rng: np.random.Generator) -> Any:
        self.on_call()
        returned = self.function({**self.setting, self.name: value}, rng)
        try:
            new = np.array(returned)  # a copy, since the step may use its array again
        except ValueError:
            new = np.array(None)
        if new.dtype.kind not in "fiub":
            got = type(returned).__name__
            raise InputError(f"{self.function.who} must return the new value, not a {got}.")
        shape = self.density.shapes[self.name]
        if new.shape != shape and new.squeeze().shape != tuple(n for n in shape if n != 1):
            raise InputError(
                f"{self.function.who} returns shape {new.shape}, but the variable has {shape}."
            )
        if not np.isfinite(new).all() or (self.discrete and (new % 1).any()):
            raise Impossible(self, new)
        return new.reshape(shape).astype(int if self.discrete else float, copy=False)

    def _possible(self, values: Any) -> Any:
        """A right draw can round onto a bound, so it gets a second chance just inside."""
        if self.name in self.density.circular:
            values = wrap(values, -np.pi)
        tried = values
        if self.is_dear:
            flat = values.reshape(len(values), -1)
            tried = values[np.unique([flat.argmin(axis=0), flat.argmax(axis=0)])[:_MOST_EXTREMES]]
        if len(out := tried[self.logp(tried) == -np.inf]):
            nudged = out if self.discrete else out + 1e-9 * (self.start - out)
            if (still := self.logp(nudged) == -np.inf).any():
                raise Impossible(self, out[still.argmax()])
        return values
