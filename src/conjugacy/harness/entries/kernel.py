"""`Kernel`: a conditional that is known only up to a constant."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.harness.claims import Site, Statement, laws
from conjugacy.harness.density import Density, generic_points
from conjugacy.harness.entries.distribution import DistributionEntry
from conjugacy.harness.entries.protocol import Claimed, Form, Place


@dataclass(frozen=True, eq=False)
class Kernel(Form):
    """A variable's conditional log density, up to a constant, as a slice sampler would use it.

    It is compared wherever the model allows the variable, so it need not know the support. With no
    constant it is never divided out of a chain, and draws do not test it.

    Args:
        function: Its arguments name the variable itself, and the variables and data that it is
            given. It returns the log density; the entries of an array are added up.

    Example:
        >>> import numpy as np
        >>> import pymc as pm
        >>> import conjugacy
        >>> with pm.Model() as model:
        ...     y = pm.Poisson("y", pm.Exponential("rate", 2), observed=[4, 6])
        >>> kernel = conjugacy.Kernel(lambda rate: 10 * np.log(rate) - 4 * rate)
        >>> conjugacy.check(model, {"rate": kernel}, sample=False, seed=1).verdict
        'pass'
    """

    function: Callable[..., Any]

    def entry(self, place: Place) -> Claimed:
        return KernelEntry(KernelStatement(self.function, place), place.density)


class KernelStatement(Statement):
    is_distribution = False

    def __init__(self, function: Callable[..., Any], place: Place) -> None:
        super().__init__(place.name, function, place.density, place.kind, place.full)
        self.words = "a kernel"

    def _look_over(self) -> None:
        if self.name not in self.takes:
            raise InputError(f"The Kernel for '{self.name}' must be a function that names it.")
        point = next(generic_points(self._density, ()))
        self._first = self._call(point, ())
        self.example = self._recognised(self._first)
        with self.blamed(point):
            self.example.pointwise(point[self.name])

    def _call(self, point: Mapping[str, Any], site: Site) -> "KernelAt":
        assert self._function is not None
        free = {name: point[name] for name in self._density.free}
        return KernelAt(self._function, self.name, free, self._density)

    def _recognised(self, dist: Any) -> laws.Law:
        return KernelLaw(dist, self._density.shapes[self.name], self._discrete)


@dataclass(frozen=True)
class KernelAt:
    """The user's function along its own variable, at one setting of the others."""

    function: Callable[[Mapping[str, Any]], Any]
    name: str
    point: Mapping[str, Any]
    density: Density

    @cached_property
    def steps(self) -> Array:
        """Differences between possible values, which keep a sum of one or a symmetry."""
        values = self.density.near_start(16, np.random.default_rng(0))[self.name]
        return values[:8] - values[8:]


class KernelLaw(laws.Law):
    """It cannot be drawn from, so its "draws" are values around the variable's current one."""

    normalised = False
    dist: KernelAt

    def pointwise(self, x: Any) -> Array:
        value = self.dist.function({**self.dist.point, self.dist.name: x})
        try:
            return np.asarray(value, float)
        except TypeError:
            raise InputError(f"returns a {type(value).__name__}, not a log density") from None

    def draw(self, n: int, rng: np.random.Generator) -> Any:
        here = np.asarray(self.dist.point[self.dist.name])
        column = (n,) + (1,) * here.ndim
        if self.discrete:
            moved = rng.random((n, *here.shape)) < 2 / self.size
            return here + moved * rng.integers(-2, 3, (n, *here.shape))
        steps = self.dist.steps[rng.integers(8, size=n)]
        # Short enough that no component changes its sign, which keeps to most supports.
        room = np.abs(here) / np.abs(steps)
        room = np.where(room > 0, room, np.inf).reshape(n, -1).min(axis=1).reshape(column)
        return here + np.where(room < np.inf, room, 1.0) * rng.uniform(0.05, 0.5, column) * steps


class KernelEntry(DistributionEntry):
    @property
    def reads(self) -> Collection[str]:
        return ()
