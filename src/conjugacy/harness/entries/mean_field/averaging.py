"""The average of one term of the model's log density over some factors of a mean field.

Every scheme is random. If two tries of one agree to rounding, it is exact for this term. If none
is, quasi-random draws are used, and the spread of many tries gives the error.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special, stats

from conjugacy.arrays import Array
from conjugacy.harness.density import Density, Points, count
from conjugacy.harness.entries.mean_field.factor import Factor, Rule
from conjugacy.harness.entries.mean_field.statistics import centred
from conjugacy.harness.entries.sites import Owners, owners, terms_of

_MOST_STATISTICS = 700
_FEW_SITES = 6  # up to which statistics are cheaper than a rule
_MOST_CELLS = 300_000_000  # in all the tries of one scheme
_CELLS_AT_ONCE = 2_000_000
_TRIES = 16
_DRAWS = (1024, 512, 256, 128, 64, 32)
_SOBOL_DIMENSIONS = 100
_ALPHA = 1e-4
_UNSEEN_STATE = 0.01  # what states too rare to be drawn may add to a log density


class TooDear(Exception):
    """No scheme is affordable."""


@dataclass(frozen=True)
class Cubature:
    """Weighted draws of some factors, each crossed with every node of a rule for one more."""

    density: Density
    term: str
    points: Points  # of all the free variables
    weights: Array  # (points, 1), or (points, terms) if they go site by site

    def __call__(self, name: str, values: Any, where: Any = True) -> tuple[Array, Array]:
        """The average terms, and their sizes, with `name` at each value in the places `where`."""
        n, means, sizes = count(self.points), [], []
        at_once = max(1, _CELLS_AT_ONCE // (n * self.density.cells))
        for some in np.split(values, range(at_once, len(values), at_once)):
            points = {k: np.concatenate([v] * len(some)) for k, v in self.points.items()}
            points[name] = np.where(where, np.repeat(some, n, axis=0), points[name])
            terms = terms_of(self.density, self.term, points).reshape(len(some), n, -1)
            weighed = np.where(self.weights == 0, 0, self.weights * terms)
            impossible = ((terms == -np.inf) & (self.weights != 0)).any(axis=1)
            means.append(np.where(impossible, -np.inf, weighed.sum(axis=1)))
            sizes.append(np.abs(weighed).sum(axis=1))
        return np.concatenate(means), np.concatenate(sizes)


@dataclass(frozen=True)
class Expectation:
    value: Array
    error: Array  # it is farther off than this less than once in 10,000
    exact: bool
    cubature: Cubature  # one of the tries


type Quantity = Callable[[Cubature], tuple[Array, Array]]
"""Some sums of average terms, and the sizes of the numbers that were added to get them."""


class Averager:
    """Averages one of the model's terms over the factors in `over`."""

    def __init__(
        self, field: Mapping[str, Factor], term: str, over: Sequence[str], rng: np.random.Generator
    ) -> None:
        self.field, self.term, self.rng = field, term, rng
        self.over = sorted((field[name] for name in over), key=lambda f: -f.law.size)
        self.density = next(iter(field.values())).density

    @cached_property
    def _varied(self) -> dict[str, Any]:
        return {name: factor.varied(32, self.rng) for name, factor in self.field.items()}

    def owners_of(self, factor: Factor) -> Owners | None:
        values, probes = np.array(self._varied[factor.name]), factor.probes(self.rng)[:16]
        values[1 : 1 + len(probes)] = probes  # which reach farther than draws
        points = self._varied | {factor.name: values}
        return owners(self.density, self.term, factor.name, factor.site_of, points, self.rng)

    @cached_property
    def _cells(self) -> int:
        one = {name: values[:1] for name, values in self._varied.items()}
        return max(terms_of(self.density, self.term, one).size, self.density.cells // 20)

    @cached_property
    def _by_site(self) -> tuple[Factor, Owners] | None:
        """The largest factor whose sites can be summed over one by one."""
        for factor in self.over:
            many = factor.states is not None or factor.sites > _FEW_SITES
            if many and factor.site_rule(self.rng) and (found := self.owners_of(factor)):
                return factor, found
        return None

    def estimate(self, quantity: Quantity, values: int) -> Expectation:
        """`values` is how many the quantity hands to a cubature, which sets its cost."""
        affordable = _MOST_CELLS // (values * self._cells)
        for make in self._exact_schemes():
            if not (first := make()) or 2 * count(first.points) > affordable:
                continue
            (a, size), (b, _) = quantity(first), quantity(make() or first)
            rounding = 100 * self.density.epsilon * (1 + size)
            apart = np.where(np.isfinite(a) | np.isfinite(b), np.abs(a - b), 0)
            if (apart <= np.nan_to_num(rounding + 1e-9 * (1 + np.abs(a)), nan=0, posinf=0)).all():
                return Expectation((a + b) / 2, 5 * apart + rounding, True, first)
        nodes = count(self._cubature(self._one_point(), np.ones(1), self._site_rule()).points)
        n = next((n for n in _DRAWS if 4 * _TRIES * n * nodes <= affordable), _DRAWS[-1])
        if _TRIES * n * nodes > affordable:
            raise TooDear
        cubatures = (self._sampled(n) for _ in range(_TRIES))
        tries = np.array([quantity(last := cubature)[0] for cubature in cubatures])
        limit = -special.stdtrit(_TRIES - 1, _ALPHA / tries[0].size / 2)
        error = 1.2 * limit * tries.std(axis=0, ddof=1) / np.sqrt(_TRIES)
        unseen = any(factor.law.discrete for factor in self._drawn(self._site_rule()))
        return Expectation(
            tries.mean(axis=0), error + max(1e-9, _UNSEEN_STATE * unseen), False, last
        )

    def _exact_schemes(self) -> Iterator[Callable[[], Cubature | None]]:
        """The cheapest first."""
        normal = next((f for f in self.over if f.is_normal and f.law.size > 1), None)
        sphere = normal and not self._by_site

        def rule() -> tuple[Factor, Rule] | None:
            return (
                (normal, normal.sphere_rule(self.rng)) if normal and sphere else self._site_rule()
            )

        yield lambda: self._matched(rule(), crossed=False)
        if any(factor.law.size > 1 for factor in self._drawn(rule())):
            yield lambda: self._matched(rule(), crossed=True)

    def _site_rule(self) -> tuple[Factor, Rule] | None:
        if self._by_site and (rule := self._by_site[0].site_rule(self.rng)):
            return self._by_site[0], rule
        return None

    def _drawn(self, ruled: tuple[Factor, Rule] | None) -> list[Factor]:
        return [factor for factor in self.over if not ruled or factor is not ruled[0]]

    def _one_point(self) -> dict[str, Any]:
        return {name: values[:1] for name, values in self._varied.items()}

    def _matched(self, ruled: tuple[Factor, Rule] | None, crossed: bool) -> Cubature | None:
        """Weights that are exact for every product of one statistic from each factor."""
        drawn, rng = self._drawn(ruled), self.rng
        if any(f.law.size ** (1 + crossed) > 2 * _MOST_STATISTICS for f in drawn):
            return None
        sizes = [1 + centred(f, self._varied[f.name], crossed, rng).shape[1] for f in drawn]
        if (total := np.prod(sizes, dtype=float)) > _MOST_STATISTICS:
            return None
        n = int(1.5 * total) + 12 if drawn else 1
        values, design = {f.name: f.varied(n, rng) for f in drawn}, np.ones((n, 1))
        for factor in drawn:
            own = _basis(centred(factor, values[factor.name], crossed, rng))
            design = (design[:, :, None] * own[:, None, :]).reshape(n, -1)
        return self._cubature(values, _weights(design), ruled)

    def _sampled(self, n: int) -> Cubature:
        """Evenly spread draws, weighted so that each factor's own statistics come out right."""
        ruled, rng = self._site_rule(), self.rng
        drawn = self._drawn(ruled)
        mapped = [f for f in drawn if f.has_quantiles or f.is_normal]
        ends = np.cumsum([0, *(f.law.size for f in mapped)])
        if 0 < ends[-1] <= _SOBOL_DIMENSIONS:
            levels = stats.qmc.Sobol(int(ends[-1]), bits=52, rng=rng).random(n)
        else:
            strata = rng.permuted(np.tile(np.arange(n // 2), (ends[-1], 1)), axis=1).T
            half = (strata + rng.random(strata.shape)) / (n // 2)
            levels = np.vstack([half, 1 - half])
        values = {f.name: f.law.draw(n, rng) for f in drawn if f not in mapped}
        for factor, start, end in zip(mapped, ends, ends[1:], strict=False):
            values[factor.name] = factor.at_levels(levels[:, start:end])
        columns = [np.zeros((n, 0))]
        for factor in reversed(drawn):
            room = n // 8 - sum(c.shape[1] for c in columns)
            if not factor.law.discrete and 2 * factor.law.size <= room:
                columns.append(centred(factor, values[factor.name], False, rng))
        return self._cubature(values, _weights(_basis(np.hstack(columns))), ruled)

    def _cubature(
        self, values: Points, weights: Array, ruled: tuple[Factor, Rule] | None
    ) -> Cubature:
        n = len(weights)
        points = {k: np.repeat(v, n, axis=0) for k, v in self._one_point().items()} | dict(values)
        if not ruled:
            return Cubature(self.density, self.term, points, weights[:, None])
        factor, rule = ruled
        own = rule.weights[:, self._by_site[1].site] if self._by_site else rule.weights
        points = {name: np.repeat(v, len(own), axis=0) for name, v in points.items()}
        points[factor.name] = np.concatenate([rule.nodes] * n)
        product = (weights[:, None, None] * own).reshape(n * len(own), -1)
        return Cubature(self.density, self.term, points, product)


def _basis(columns: Array) -> Array:
    """A column of ones, and then well-scaled combinations of these, which still have mean 0."""
    scale = np.abs(columns).max(axis=0)
    usable = np.isfinite(scale) & (scale > 0)
    left, values, _ = np.linalg.svd(columns[:, usable] / scale[usable], full_matrices=False)
    return np.column_stack([np.ones(len(left)), left[:, values > 1e-10] * np.sqrt(len(left))])


def _weights(design: Array) -> Array:
    """The smallest weights that sum to 1, and average every column but the first to 0."""
    return np.linalg.lstsq(design.T, np.eye(design.shape[1])[0])[0]
