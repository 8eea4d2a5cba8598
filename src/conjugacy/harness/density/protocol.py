"""All that claims, both checks and `derive` may know of a model."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.density.points import Points, indexed
from conjugacy.harness.symbols import Expr

CELLS_AT_ONCE = 1_000_000  # about what the processor's cache holds


class Likelihood(Protocol):
    """p(y* | θ) for new values y* of one observed variable, row by row."""

    discrete: bool
    event_ndim: int  # the number of axes of one row
    is_slow: bool  # whether it has turned out to go through the points one by one

    def logpdf(self, points: Points, value: Any) -> Array:
        """The log density of one value of y*, shaped (points, *rows)."""

    def cdf(self, points: Points, value: Any) -> Array | None:
        """Likewise its CDF; None if the model has none."""

    def simulate(self, points: Points, rows: tuple[int, ...], rng: np.random.Generator) -> Any:
        """One y* for each point."""

    def moments(self, points: Points, rows: int) -> list[Array] | None:
        """E[y* | θ] and Var[y* | θ], which broadcast to (points, *rows); None if unknown."""


class Density(Protocol):
    """A joint density p(θ, y) over the variables' natural values, with the data held still.

    The log density is a sum of factors, one for each variable and Potential. Methods that take
    `points` evaluate them all at once.
    """

    free: Sequence[str]
    shapes: Mapping[str, tuple[int, ...]]  # of the free variables and the Deterministics
    centre: Mapping[str, Any]  # their values at the model's own starting point
    discrete: set[str]
    circular: set[str]  # angles

    @property
    def ranges(self) -> Mapping[str, tuple[int, int]]:
        """The lowest and highest value of each finite discrete variable."""
        return {}

    @property
    def observed(self) -> Mapping[str, Any]:
        """The values of the observed variables."""
        return {}

    @property
    def inputs(self) -> Mapping[str, Any]:
        """The values of the model's other named data."""
        return {}

    @property
    def scopes(self) -> Mapping[str, frozenset[str]]:
        """For each factor, the free variables that it reads. It cannot vary with any other."""

    @property
    def improper(self) -> Sequence[str]:
        """The variables whose priors have no finite integral."""
        return ()

    @property
    def unnormalised(self) -> Sequence[str]:
        """Whatever else may leave the prior's total mass at other than 1."""
        return ()

    @property
    def epsilon(self) -> float:
        """The precision of the floats in which the density is computed."""
        return float(np.finfo(float).eps)

    @property
    def data_epsilon(self) -> float:
        """The precision of the coarsest floats among the data, in which a claim may well work."""
        return self.epsilon

    @property
    def cells(self) -> int:
        """Roughly the cost of one evaluation: the size of the largest array that it reads."""

    @property
    def is_large(self) -> bool:
        """Whether each evaluation is dear enough to ration."""
        return self.cells > CELLS_AT_ONCE

    @property
    def for_sampler(self) -> Any:
        """What `chains` draws from; None if the model can only be given draws."""
        return None

    def logp(self, points: Points) -> Array:
        """log p(θ, y) at each point; NaN where it cannot be evaluated."""

    def logp_and_magnitude(self, points: Points, along: str | None = None) -> list[Array]:
        """log p(θ, y), and Σ|terms| within it: its rounding error is about ε times that.

        With `along`, the factors that do not read that variable may be left out.
        """

    def factors(self, points: Points, only: Collection[str] | None = None) -> dict[str, Array]:
        """Each factor's log density, not summed over its components: (points, ...)."""

    def gradient(
        self, points: Points, names: Sequence[str], factor: str | None = None
    ) -> dict[str, Array] | None:
        """∂ log p / ∂ each of these variables, or one factor's part; None if there is none."""
        return None

    def covariances(self, points: Points) -> list[Array]:
        """The matrices that the log density factorises, whose conditioning costs it digits."""
        return []

    def near_start(self, n: int, rng: np.random.Generator, width: float = 1.0) -> dict[str, Any]:
        """Points within `width` of the start, on a log scale for what is positive."""

    def scattered(self, n: int, rng: np.random.Generator) -> dict[str, Any]:
        """Points that owe nothing to the data: mostly draws from the prior, where it has any."""

    def with_deterministics(
        self, points: Points, only: Collection[str] | None = None
    ) -> dict[str, Any]:
        """The points with their Deterministics, or those of them that are in `only`."""
        return dict(points)

    @property
    def parents(self) -> Mapping[str, frozenset[str]]:
        """For each Deterministic, the free variables that it reads."""
        return {}

    def slope(self, name: str, points: Points) -> Array | None:
        """The derivative of a Deterministic's sum in its one parent; None if it has none."""
        return None

    def likelihood(self, name: str, new_data: Mapping[Any, Any] | None = None) -> Likelihood:
        """Of new values of an observed variable, with some of the `inputs` replaced."""

    def axes(self, name: str) -> Mapping[str, Sequence[Any] | None]:
        """The names of a variable's axes, if it has any, each with its labels."""
        return {}

    def labels(self, name: str) -> list[str]:
        """A label for each component of a variable, in the order of a flattened array."""
        return indexed(name, [range(n) for n in self.shapes[name]])

    def written(self, factor: str) -> Sequence[Expr] | None:
        """Formulas whose entries add up to a factor's log density; None if it cannot be written.

        They serve only to word results, and may leave out constants and bounds.
        """
        return None

    def story(self) -> tuple[str, ...]:
        """The model in plain text, a line for each variable."""
        return ()

    def why_impossible(self) -> str:
        """Why the density is not finite at the starting point."""
