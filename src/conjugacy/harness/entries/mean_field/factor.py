"""One factor q of a mean field: its sites, and rules that average over it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special, stats

from conjugacy.arrays import Array
from conjugacy.harness.claims import Law, is_frozen, laws
from conjugacy.harness.density import Density

_REACH = 7.5  # sds; the mass beyond is 6e-14
_WIDE = 5.5  # sds
_MOST_STATES = 200
_PROBES = np.array([-3.5, -2, -0.8, 0.1, 1, 2, 3.5])
_JOINT_PROBES = 12


@dataclass(frozen=True)
class Rule:
    """Values, and weights whose sum against a function gives its average."""

    nodes: Any  # (nodes, *shape)
    weights: Array  # (nodes, sites), or (nodes, 1) for a rule that is not site by site


@dataclass(frozen=True, eq=False)
class Factor:
    """An array of separate distributions is a factor for each site: each component, or each row."""

    name: str
    law: Law
    density: Density

    @cached_property
    def site_of(self) -> Any:
        """Each component's site."""
        law = self.law
        axes = len(law.shape) if self.is_elementwise else 1 if law.separate else 0
        numbers = np.arange(np.prod(law.shape[:axes], dtype=int))
        return np.broadcast_to(
            numbers.reshape(law.shape[:axes] + (1,) * len(law.shape[axes:])), law.shape
        )

    @property
    def sites(self) -> int:
        return int(self.site_of.max()) + 1

    @property
    def is_elementwise(self) -> bool:
        return isinstance(self.law, laws.Univariate)

    @cached_property
    def states(self) -> Any:
        """Every state, at all sites at once; None unless each site has only a few."""
        low, high = self.density.ranges.get(self.name, (0, _MOST_STATES))
        if high - low >= _MOST_STATES or not self.is_elementwise:
            return None
        return np.multiply.outer(np.arange(low, high + 1), np.ones(self.law.shape, int))

    def logq(self, values: Any) -> Array:
        """Shaped (values, sites)."""
        if self.is_elementwise:
            return self.law.pointwise(values).reshape(len(values), -1)
        if self.law.separate:
            return np.column_stack([q.logpdf(values[:, i]) for i, q in enumerate(self.law.dist)])
        return self.law.logpdf(values)[:, None]

    def probes(self, rng: np.random.Generator) -> Any:
        """Values at which to compare it with the optimum."""
        if self.states is not None:
            return self.states
        if self.has_quantiles:
            return self.at_levels(np.multiply.outer(special.ndtr(_PROBES), np.ones(self.law.size)))
        return self.law.draw(_JOINT_PROBES, rng)

    def varied(self, n: int, rng: np.random.Generator) -> Any:
        """Values in which rare states and far tails are common, so that no kink there is missed."""
        if self.states is not None:
            return rng.integers(self.states.min(), self.states.max() + 1, (n, *self.law.shape))
        if self.has_quantiles or self.is_normal:
            return self.at_levels(special.ndtr(rng.uniform(-_WIDE, _WIDE, (n, self.law.size))))
        return self.law.draw(n, rng)

    @property
    def has_quantiles(self) -> bool:
        return self.is_elementwise and hasattr(self.law.dist, "ppf")

    def at_levels(self, levels: Array) -> Any:
        """From uniform numbers shaped (n, size) to values."""
        if isinstance(self.law, laws.Elliptical):
            mean, cov = self.law.parts()
            x = mean + special.ndtri(levels) @ np.linalg.cholesky(cov).T
            return x.reshape(-1, *self.law.shape)
        x = self.law.dist.ppf(levels.reshape(-1, *self.law.shape))
        return np.asarray(x, int if self.law.discrete else float)

    @property
    def is_normal(self) -> bool:
        law = self.law
        if isinstance(law, laws.Elliptical):
            return law.df == np.inf
        return self.is_elementwise and is_frozen(law.dist) and law.dist.dist.name == "norm"

    def site_rule(self, rng: np.random.Generator, step: float = 0.5) -> Rule | None:
        """A sum over states, or the trapezoid rule on a normal scale, shifted at random.

        It averages any function of one site at a time.
        """
        if self.states is not None:
            return Rule(self.states, np.exp(self.logq(self.states)))
        if self.law.discrete or not self.is_elementwise:
            return None
        ones = np.ones(self.law.size)
        if self.has_quantiles:
            z = np.arange(-_REACH - step * rng.random(), _REACH, step)
            nodes = self.at_levels(np.outer(special.ndtr(z), ones))
            return Rule(nodes, np.outer(step * stats.norm.pdf(z), ones))
        edges = self.law.edges()
        if not edges or edges[0].any():
            return None
        mean, var = self.law.moments()
        z = np.arange(-14 - step * rng.random(), 14, step / 2)
        x = mean * np.exp(np.outer(z, np.sqrt(np.log1p(var / mean**2))))
        weights = special.softmax(self.logq(nodes := x.reshape(-1, *self.law.shape)) + np.log(x), 0)
        return Rule(nodes, weights) if weights[[0, -1]].max() < 1e-12 else None

    def sphere_rule(self, rng: np.random.Generator) -> Rule:
        """For a normal: its mean, and far points along random axes. It is exact for cubics."""
        size, (mean, var), cov = self.law.size, self.law.moments(), self.law.cov()
        square = size * rng.uniform(_WIDE - 1, _WIDE) ** 2
        steps = np.sqrt(square) * np.linalg.qr(rng.normal(size=(size, size)))[0]
        steps = steps * np.sqrt(var) if cov is None else steps @ np.linalg.cholesky(cov).T
        nodes = mean + np.vstack([np.zeros(size), steps, -steps])
        weights = np.append(1 - size / square, np.full(2 * size, 0.5 / square))
        return Rule(nodes.reshape(-1, *self.law.shape), weights[:, None])
