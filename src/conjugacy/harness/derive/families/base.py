"""What fitting needs to know of an exponential family.

A variable is made of *units* that are independent given the rest: its components, its rows, or the
whole of it. Along one unit, a member of the family has log p = constant + Σ cₛ Tₛ(t). Here t is the
unit's value in a *frame*, a shift and a scale that put the distribution near t's origin. The
probes are fixed values of t, so one small matrix turns their log densities into the coefficients c.

Arrays are shaped (settings, units, ...), or (settings, probes, units, ...) where there are probes.
A *setting* is one value of all the other variables.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.arrays import Array

type Frame = tuple[Array, ...]
type Parameters = dict[str, Array]


class Family(ABC):
    name: str  # as printed, such as "InverseGamma"
    event: tuple[int, ...] = ()  # the shape of one unit
    power = 1  # the family describes the variable raised to this power
    discrete = False
    gapless = True  # whether every value within its bounds is possible
    bounded = False  # whether its support has to be found from the density
    offsets: Mapping[str, float] = {}  # the natural parameters of a flat density
    nodes: Any  # the values of t to fit at; the first is the frame's origin
    outside: tuple[float, ...] = ()  # values of t at which the density must vanish

    @abstractmethod
    def statistics(self, t: Array) -> Array:
        """T(t), along a new last axis in place of the unit's own axes."""

    @abstractmethod
    def trials(self, frame: Frame, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        """Values of t, shaped (1 or settings, *shape, *event), from near the origin to very far."""

    @abstractmethod
    def natural(self, frame: Frame, c: Array) -> Parameters:
        """What these coefficients add to the parameters that are sums over the factors."""

    @abstractmethod
    def log_density(self, p: Parameters, x: Any) -> Array:
        """Of each unit."""

    @abstractmethod
    def moments(self, p: Parameters) -> tuple[Array, Array]:
        """Each component's mean and variance."""

    @abstractmethod
    def frozen(self, p: Parameters, shape: tuple[int, ...]) -> Any:
        """The distribution of a variable of this shape, from the parameters at one setting."""

    @abstractmethod
    def draw(self, p: Parameters, rng: np.random.Generator) -> Any:
        """One value of each unit at each setting."""

    def first_frame(self, x: Array, low: Array, high: Array) -> Frame:
        """A frame around possible values x. Only a `bounded` family is told its real bounds."""
        return ()

    def next_frame(self, frame: Frame, c: Array, p: Parameters) -> tuple[Frame, Any]:
        """A frame that suits what was fitted, and whether the present one is near enough to it."""
        return frame, np.True_

    def place(self, frame: Frame, t: Array) -> Array:
        """The variable's values at t."""
        return t

    def leverage(self, frame: Frame, p: Parameters) -> Any:
        """By how much an error in the probes' log densities moves the log of the integral."""
        return 10.0

    def blur(self, frame: Frame) -> Array:
        """How many ulps of t one ulp of the variable's value may be."""
        return np.ones((1, 1))

    def parameters(self, frame: Frame, c: Array) -> Parameters:
        """Under their usual names; NaN where the coefficients have no finite integral."""
        found = self.totals(frame, c)
        return {name: np.where(value > 0, value, np.nan) for name, value in found.items()}

    def totals(self, frame: Frame, c: Array) -> Parameters:
        return {k: v + self.offsets.get(k, 0) for k, v in self.natural(frame, c).items()}

    def solve(self, values: Array, noise: Array) -> Array:
        """The coefficients, from log densities at the nodes. Those within the noise are zero."""
        c = np.moveaxis(values[:, 1:] - values[:, :1], 1, -1) @ self._inverse.T
        return np.where(np.abs(c) <= noise[..., None] * np.abs(self._inverse).max(axis=1), 0.0, c)

    def predict(self, c: Array, t: Array) -> tuple[Array, Array]:
        """log p(t) − log p(origin), and how far t is from the origin in units of the nodes."""
        change = self.statistics(t) - self.statistics(self.nodes[0])
        return np.einsum("...s,...s->...", change, c[:, None]), np.abs(change).max(axis=-1)

    def log_mass(self, frame: Frame, c: Array, p: Parameters, at_origin: Array) -> Array:
        """The log of each unit's integral, by ∫f = f(x)/q(x) at the frame's origin."""
        origin = self.place(frame, self.nodes[None, :1, None])[:, 0]
        return at_origin - self.log_density(p, origin)

    def component(self, p: Parameters) -> tuple[Any, tuple[Any, ...]] | None:
        """The SciPy family of each component's marginal, and its arguments, if there is one."""
        return None

    def covariance(self, p: Parameters) -> Array:
        """Between the components of each unit: (settings, units, size, size)."""
        return self.moments(p)[1][..., None, None]

    def typical(self, p: Parameters, power: int) -> Array | None:
        """The value whose power is the mean of the variable's, if the family knows it."""
        return None

    def shown(self, p: Parameters) -> Parameters:
        """The parameters as a reader knows them."""
        return p

    @cached_property
    def _inverse(self) -> Array:
        design = self.statistics(self.nodes)
        return np.linalg.inv(design[1:] - design[0])


class ScalarFamily(Family):
    """A family of single numbers that SciPy has."""

    @abstractmethod
    def component(self, p: Parameters) -> tuple[Any, tuple[Any, ...]]: ...

    def log_density(self, p: Parameters, x: Any) -> Array:
        family, arguments = self.component(p)
        return (family.logpmf if self.discrete else family.logpdf)(x, *arguments)

    def moments(self, p: Parameters) -> tuple[Array, Array]:
        family, arguments = self.component(p)
        return family.stats(*arguments, moments="mv")

    def draw(self, p: Parameters, rng: np.random.Generator) -> Any:
        family, arguments = self.component(p)
        shape = np.broadcast_shapes(*map(np.shape, arguments))
        return np.reshape(family.rvs(*arguments, size=shape, random_state=rng), shape)

    def frozen(self, p: Parameters, shape: tuple[int, ...]) -> Any:
        family, arguments = self.component({k: v.reshape(shape)[()] for k, v in p.items()})
        return family(*arguments)


def ladder(shape: tuple[int, int], rng: np.random.Generator, reach: float) -> Array:
    """Exponents for trials, shaped (1, *shape): the first ones moderate, the last up to ±reach."""
    n = shape[0]
    far = np.linspace(-reach, reach, n // 2) if n > 3 else np.empty(0)
    near = np.linspace(-1.0, 0.7, n - len(far)) if n > 3 else np.zeros(n)
    return np.concatenate([near, far])[None, :, None] + rng.uniform(-0.4, -0.12, (1, *shape))


def both_sides(sizes: Array) -> Array:
    """Each of these twice over, with either sign; neighbouring units go opposite ways."""
    signs = (-1.0) ** np.arange(sizes.shape[2])
    return np.stack([sizes * signs, -sizes * signs], axis=2).reshape(1, -1, sizes.shape[2])
