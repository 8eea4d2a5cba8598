"""A PyMC model with its present data, as a density over natural values."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
from pymc.logprob.utils import replace_rvs_by_values
from pytensor.graph import Constant, ancestors

from conjugacy.arrays import Array
from conjugacy.harness.density.points import Points, count, indexed, join, take, wrap
from conjugacy.harness.density.protocol import Density, Likelihood
from conjugacy.harness.density.pymc import coordinates, refusals, terms
from conjugacy.harness.density.pymc.data import ModelData
from conjugacy.harness.density.pymc.deterministics import parents_of, slope_of
from conjugacy.harness.density.pymc.graph import graph_of
from conjugacy.harness.density.pymc.likelihood import PyMCLikelihood, checked_new_data
from conjugacy.harness.density.pymc.precision import coarsest_epsilon
from conjugacy.harness.density.pymc.programs import Program
from conjugacy.harness.density.pymc.ranges import ranges
from conjugacy.harness.density.pymc.rebuilt import rebuilt
from conjugacy.harness.density.pymc.story import story_of
from conjugacy.harness.density.pymc.translation import Translator
from conjugacy.harness.density.pymc.written import written
from conjugacy.harness.density.threads import LOCK
from conjugacy.harness.names import require_known
from conjugacy.harness.symbols import Expr

_NEAR = 3.0  # within this width of the start, discrete variables keep their values


class PyMCDensity(Density):
    """The posterior that a claim is about. `data` stands in for some of the model's `pm.Data`.

    It copies what it needs, so it never changes the model, and later changes do not reach it.
    """

    def __init__(self, model: pm.Model, data: Mapping[str, Any] | None = None) -> None:
        refusals.require_model(model)
        self.model = model
        self.graph, found = graph_of(model)
        self.graph.once("checkable", lambda: refusals.require_density(self.graph))
        self.held = ModelData.of(model, found).replaced(data or {})
        self.rvs = {rv.name: rv for rv in self.graph.free}
        self.free = tuple(self.rvs)
        self.discrete = {name for name, rv in self.rvs.items() if "float" not in rv.dtype}
        self.circular = {n for n, rv in self.rvs.items() if self.graph.is_circular(rv)}
        with refusals.starting(self.graph, self.data):
            self.start = [np.asarray(v) for v in coordinates.start(self.graph)([], self.data)]
            first = self.constrain([v[None] for v in self.start])
            self.centre = take(first | self._derived(first, None, self.run), 0)
        self.shapes = {name: np.shape(value) for name, value in self.centre.items()}

    # The model's data.

    @property
    def data(self) -> Sequence[Any]:
        """A value for each of the graph's stand-ins."""
        return self.held.values

    @property
    def inputs(self) -> Mapping[str, Any]:
        return self.held.named

    @cached_property
    def observed(self) -> dict[str, Any]:
        g = self.graph
        values = g.once(
            "observed", lambda: Program([g.natural[rv] for rv in g.observed], [], g.data)
        )
        return dict(zip((rv.name for rv in g.observed), values([], self.data), strict=True))

    @cached_property
    def cells(self) -> int:
        arrays = [*self.data, *self.start, *self.observed.values(), *self._constants]
        return max(1, *(np.size(a) for a in arrays))

    @property
    def epsilon(self) -> float:
        types = [rv.dtype for name, rv in self.rvs.items() if name not in self.discrete]
        return float(max(np.finfo(dtype).eps for dtype in ["float64", *types]))

    @cached_property
    def data_epsilon(self) -> float:
        arrays = [*self._constants, *self.observed.values(), *self.data]
        return max(self.epsilon, coarsest_epsilon(arrays))

    @property
    def _constants(self) -> list[Any]:
        g = self.graph
        roots = ancestors([*g.free, *g.observed, *g.potentials])
        return g.once("constants", lambda: [v.data for v in roots if isinstance(v, Constant)])

    def likelihood(self, name: str, new_data: Mapping[Any, Any] | None = None) -> Likelihood:
        require_known(name, self.observed, "predictive= names", "observed variable")
        held = self.held.replaced(checked_new_data(self.inputs, new_data))
        return PyMCLikelihood(self.graph, name, held.values)

    # Its structure.

    @property
    def for_sampler(self) -> "PyMCDensity":
        return self

    @property
    def improper(self) -> list[str]:
        return self.graph.improper

    @property
    def unnormalised(self) -> list[str]:
        return self.graph.unnormalised

    @property
    def potentials_on_observed(self) -> list[str]:
        g = self.graph
        return [v.name for v in g.potentials if set(ancestors([v])) & set(g.observed)]

    @property
    def scopes(self) -> Mapping[str, frozenset[str]]:
        return terms.scopes(self.graph)

    @cached_property
    def ranges(self) -> dict[str, tuple[int, int]]:
        if not self.discrete:
            return {}
        ends = np.reshape(self._tolerantly(ranges(self.graph), self._centre), (-1, 2))
        names = [name for name in self.free if name in self.discrete]
        return {
            name: (int(np.ceil(low)), int(high))
            for name, (low, high) in zip(names, ends, strict=True)
            if np.isfinite([low, high]).all()
        }

    def private_model(self) -> pm.Model:
        """A new PyMC model with the data as they were checked."""
        with LOCK:
            return rebuilt(self.graph, self.held.found.data, self.data)

    def written(self, factor: str) -> Sequence[Expr] | None:
        with LOCK:
            return written(self.graph, self._translator, factor)

    @cached_property
    def _translator(self) -> Translator:
        return Translator(self.graph, self.data, {**self.centre, **self.observed})

    def story(self) -> tuple[str, ...]:
        return tuple(story_of(self.private_model()))

    def axes(self, name: str) -> Mapping[str, Sequence[Any] | None]:
        return {dim: self.held.coords.get(dim) for dim in self.held.dims.get(name) or ()}

    def labels(self, name: str) -> list[str]:
        """A label for each component, from the model's coordinates where they fit."""
        shape = self.shapes[name]
        coords = [self.held.coords.get(dim) for dim in self.held.dims.get(name) or shape]
        axes = [
            labels if labels is not None and len(labels) == n else range(n)
            for labels, n in zip(coords, shape, strict=False)
        ]
        return indexed(name, axes)

    # Its log density.

    def run(self, program: Program, points: Points) -> list[Any]:
        """A program of the free variables, at these points."""
        return self.graph.run(program, points, self.data, self.cells)

    def logp(self, points: Points) -> Array:
        return self._density(points, rounding=False)[0]

    def logp_and_magnitude(self, points: Points, along: str | None = None) -> list[Array]:
        return self._density(points, rounding=True, along=along)

    def factors(self, points: Points, only: Collection[str] | None = None) -> dict[str, Array]:
        names = tuple(name for name in self.graph.factor_names if only is None or name in only)
        found = self._tolerantly(terms.factors(self.graph, names), self._wrapped(points))
        return dict(zip(names, found, strict=True))

    def gradient(
        self, points: Points, names: Sequence[str], factor: str | None = None
    ) -> dict[str, Array] | None:
        if (program := terms.gradient(self.graph, tuple(names), factor)) is None:
            return None
        return dict(zip(names, self._tolerantly(program, self._wrapped(points)), strict=True))

    @property
    def has_gradient(self) -> bool:
        return terms.has_gradient(self.graph)

    def covariances(self, points: Points) -> list[Array]:
        program = terms.factorised(self.graph)
        return self._tolerantly(program, points) if program else []

    def why_impossible(self) -> str:
        bad = []
        for name in self.graph.factor_names:
            try:
                (term,) = self.run(terms.factors(self.graph, (name,)), self._centre)
            except Exception as error:
                return f"evaluating '{name}' raises {refusals.cause(error)}"
            bad += [] if np.isfinite(term).all() else [f"'{name}'"]
        return f"look at the data and parameters of {', '.join(bad) or 'each variable'}"

    def _density(self, points: Points, rounding: bool, along: str | None = None) -> list[Array]:
        points, possible = self._wrapped(points), np.ones(count(points), bool)
        for name, (low, high) in self.ranges.items():
            inside = (low <= points[name]) & (points[name] <= high)
            possible &= inside.all(axis=tuple(range(1, inside.ndim)))
            points[name] = np.clip(points[name], low, high)
        logp, *rest = self._tolerantly(terms.density(self.graph, rounding, along), points)
        return [np.where(possible, logp, -np.inf), *rest]

    def _wrapped(self, points: Points) -> dict[str, Any]:
        return dict(points) | {name: wrap(points[name], -np.pi) for name in self.circular}

    @property
    def _centre(self) -> dict[str, Any]:
        return {name: self.centre[name][None] for name in self.free}

    def _tolerantly(self, program: Program, points: Points) -> list[Array]:
        """A point that raises (a bad index, the user's own code) gets NaN, and costs no others."""
        points = {name: points[name] for name in self.free}
        n, spans, done = count(points), [slice(0, count(points))], []
        while spans:
            span = spans.pop()
            try:
                done.append((span, self.run(program, take(points, span))))
            except MemoryError:
                raise
            except Exception:
                middle = (span.start + span.stop) // 2
                if middle > span.start:
                    spans += [slice(span.start, middle), slice(middle, span.stop)]
                continue
            if span == slice(0, n):
                return done[0][1]
        try:
            shapes = [
                v.shape[1:] for v in (done[0][1] if done else self.run(program, self._centre))
            ]
        except Exception:
            shapes = [(1,) * rank for rank in program.ranks]
        outputs = [np.full((n, *shape), np.nan) for shape in shapes]
        for span, parts in done:
            for output, part in zip(outputs, parts, strict=True):
                output[span] = part
        return outputs

    # Its points.

    def constrain(self, values: Sequence[Any]) -> dict[str, Any]:
        """The sampler's coordinates as natural values."""
        natural = coordinates.constrain(self.graph)(values, self.data)
        return dict(zip(self.free, natural, strict=True))

    def unconstrain(self, points: Points) -> list[Any]:
        return self.run(coordinates.unconstrain(self.graph), points)

    @property
    def parents(self) -> Mapping[str, frozenset[str]]:
        return parents_of(self.graph)

    def slope(self, name: str, points: Points) -> Array | None:
        program = slope_of(self.graph, name)
        return self.run(program, points)[0] if program else None

    def snapped(self, points: Points) -> dict[str, Any]:
        """Values that rounding has moved off a constraint, such as a sum of 1, put back on it."""
        transforms = {name: self.graph.transforms[rv] for name, rv in self.rvs.items()}
        joint = [
            name for name, transform in transforms.items() if transform and transform.ndim_supp
        ]
        if not joint or not set(self.free) <= set(points):
            return dict(points)
        back, snapped = self.constrain(self.unconstrain(points)), dict(points)
        for name in joint:
            x, axes = points[name], tuple(range(1, points[name].ndim))
            moved, size = (np.abs(v).max(axes, keepdims=True) for v in (back[name] - x, x))
            snapped[name] = np.where((moved > 1e-13 * size) & (moved < 1e-3 * size), back[name], x)
        return snapped

    def with_deterministics(
        self, points: Points, only: Collection[str] | None = None
    ) -> dict[str, Any]:
        return dict(points) | self._derived(points, only, self._tolerantly)

    def _derived(self, points: Points, only: Collection[str] | None, run: Any) -> dict[str, Any]:
        wanted = [v for v in self.graph.deterministics if only is None or v.name in only]
        names = tuple(v.name for v in wanted)
        values = run(self.graph.program_of(("derived", names), wanted), points) if wanted else []
        whole = [v.astype(int) if v.dtype == bool else v for v in values]
        return dict(zip(names, whole, strict=True))

    def near_start(self, n: int, rng: np.random.Generator, width: float = 1.0) -> dict[str, Any]:
        values = []
        for name, v in zip(self.free, self.start, strict=True):
            if name not in self.discrete:
                moved = v + rng.uniform(-width, width, (n, *v.shape))
            elif width <= _NEAR:
                moved = np.broadcast_to(v, (n, *v.shape))
            else:  # the data can put a count far beyond where its prior would
                jumps = np.exp(rng.uniform(0, width, n)).round() * rng.choice([-1, 0, 1, 1], n)
                ends = self.ranges.get(name, (-np.inf, np.inf))
                moved = np.clip(np.add.outer(jumps, v), *ends)
            values.append(moved.astype(v.dtype))
        return self.constrain(values)

    def scattered(self, n: int, rng: np.random.Generator) -> dict[str, Any]:
        near, g = self.near_start(n, rng, width=_NEAR), self.graph
        try:
            with warnings.catch_warnings(action="ignore"):
                prior = g.once("prior", lambda: Program(g.free, [], g.data))
                draws = [prior([], self.data, rng) for _ in range(n - n // 4)]
            drawn = dict(zip(self.free, map(np.stack, zip(*draws, strict=True)), strict=True))
            return join([drawn, take(near, slice(n // 4))])
        except MemoryError:
            raise
        except Exception:  # it is improper, too vague, or has no way to draw
            return near | {
                name: rng.integers(low, high + 1, (n, *self.shapes[name]))
                for name, (low, high) in self.ranges.items()
            }

    def replicated(self, points: Points, rng: np.random.Generator) -> dict[str, Any]:
        """New values of all the observed variables, for each point."""
        g = self.graph

        def build() -> Program:
            given = {rv: g.natural[rv] for rv in g.free}
            drawn = replace_rvs_by_values(g.observed, rvs_to_values=given)
            return Program(drawn, [], [*g.data, *given.values()])

        program = g.once("replicated", build)
        values = [np.asarray(points[rv.name], rv.dtype) for rv in g.free]
        draws = [
            program([], [*self.data, *map(np.asarray, point)], rng)
            for point in zip(*values, strict=True)
        ]
        return dict(zip(self.observed, map(np.stack, zip(*draws, strict=True)), strict=True))
