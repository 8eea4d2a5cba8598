"""A PyMC model with its present data, as a density over natural values."""

import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
from pytensor.graph import Constant, ancestors

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.harness.density.points import Points, count, indexed, join, take, wrap
from conjugacy.harness.density.protocol import Density, Likelihood
from conjugacy.harness.density.pymc.graph import graph_of
from conjugacy.harness.density.pymc.likelihood import PyMCLikelihood, checked_new_data
from conjugacy.harness.density.pymc.precision import coarsest_epsilon
from conjugacy.harness.density.pymc.programs import Program
from conjugacy.harness.names import require_known

# The lowest and highest value of each finite discrete family, from its parameters.
_RANGES: Mapping[type, Callable[..., tuple[Any, Any]]] = {
    pm.Bernoulli: lambda p: (0, 1),
    pm.Categorical: lambda p: (0, p.shape[-1] - 1),
    pm.Binomial: lambda n, p: (0, n.max()),
    pm.BetaBinomial: lambda n, a, b: (0, n.max()),
    pm.DiscreteUniform: lambda low, high: (low.min(), high.max()),
    pm.HyperGeometric: lambda good, bad, n: (0, n.max()),
}


class PyMCDensity(Density):
    """The posterior that a claim is about. `data` stands in for some of the model's `pm.Data`."""

    def __init__(self, model: pm.Model, data: Mapping[str, Any] | None = None) -> None:
        if not isinstance(model, pm.Model):
            raise InputError(f"The model must be a pymc.Model, not a {type(model).__name__}.")
        if not model.free_RVs:
            raise InputError("The model has no free variable, so it has no posterior.")
        for v in model.basic_RVs + model.deterministics:
            if not hasattr(v.type, "broadcastable") or hasattr(v.type, "dims"):
                raise InputError(f"'{v.name}' cannot be checked: it is not a plain tensor.")
        self.model = model
        self.graph, self.shared = graph_of(model)
        self.data = [v.get_value(borrow=True) for v in self.shared]
        self.data = self._data_with(data or {})
        self.rvs = {rv.name: rv for rv in self.graph.free}
        self.free = tuple(self.rvs)
        self.discrete = {name for name, rv in self.rvs.items() if "float" not in rv.dtype}
        self.circular = {n for n, rv in self.rvs.items() if self.graph.is_circular(rv)}
        self.start = [np.asarray(v) for v in self.graph.start()([], self.data)]
        self.centre = take(
            self.with_deterministics(self.constrain([v[None] for v in self.start])), 0
        )
        self.shapes = {name: np.shape(value) for name, value in self.centre.items()}

    def likelihood(self, name: str, new_data: Mapping[Any, Any] | None = None) -> Likelihood:
        require_known(name, self.observed, "predictive= names", "observed variable")
        data = self._data_with(checked_new_data(self.model, new_data))
        return PyMCLikelihood(self.graph, name, data)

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
    def scopes(self) -> Mapping[str, frozenset[str]]:
        return self.graph.scopes()

    @property
    def inputs(self) -> dict[str, Any]:
        """The values of the model's `pm.Data`, by name."""
        own = {v.name: v.get_value(borrow=True) for v in self.model.data_vars}
        used = zip(self.shared, self.data, strict=True)
        return own | {v.name: value for v, value in used if v.name in own}

    def _data_with(self, values: Mapping[str, Any]) -> list[Any]:
        changes = {self.model[name]: value for name, value in values.items()}
        for name, value in values.items():
            dims = self.model.named_vars_to_dims.get(name) or ()
            for dim, length in zip(dims, np.shape(value), strict=False):
                changes.setdefault(self.model.dim_lengths.get(dim), length)
        return [
            np.asarray(changes[v], v.dtype) if v in changes else old
            for v, old in zip(self.shared, self.data, strict=True)
        ]

    @cached_property
    def observed(self) -> dict[str, Any]:
        s = self.graph
        values = s.once(
            "observed", lambda: Program([s.natural[rv] for rv in s.observed], [], s.data)
        )
        return dict(zip((rv.name for rv in s.observed), values([], self.data), strict=True))

    @cached_property
    def cells(self) -> int:
        """Roughly the cost of one evaluation of the density."""
        arrays = [*self.data, *self.start, *self.observed.values()]
        return max(1, *(np.size(a) for a in arrays))

    @property
    def epsilon(self) -> float:
        """The precision of the variables' floats."""
        types = [rv.dtype for name, rv in self.rvs.items() if name not in self.discrete]
        return float(max(np.finfo(dtype).eps for dtype in ["float64", *types]))

    @cached_property
    def data_epsilon(self) -> float:
        s = self.graph
        roots = ancestors([*s.free, *s.observed, *s.potentials])
        constants = [v.data for v in roots if isinstance(v, Constant)]
        arrays = [*constants, *self.observed.values(), *self.data]
        return max(self.epsilon, coarsest_epsilon(arrays))

    def run(self, program: Program, points: Points) -> list[Any]:
        """A program of the free variables, at these points."""
        return self.graph.run(program, points, self.data, self.cells)

    def logp(self, points: Points) -> Array:
        """log p(θ, y) at each point; NaN where it cannot be evaluated."""
        return self._density(points, rounding=False)[0]

    def logp_and_magnitude(self, points: Points, along: str | None = None) -> list[Array]:
        return self._density(points, rounding=True, along=along)

    def factors(self, points: Points, only: Collection[str] | None = None) -> dict[str, Array]:
        names = tuple(name for name in self.graph.factor_names if only is None or name in only)
        return dict(zip(names, self.run(self.graph.factors(names), points), strict=True))

    def gradient(
        self, points: Points, names: Sequence[str], factor: str | None = None
    ) -> dict[str, Array] | None:
        program = self.graph.gradient(tuple(names), factor)
        return dict(zip(names, self.run(program, points), strict=True)) if program else None

    def covariances(self, points: Points) -> list[Array]:
        program = self.graph.factorised()
        return self.run(program, points) if program else []

    def _density(self, points: Points, rounding: bool, along: str | None = None) -> list[Array]:
        points = dict(points) | {n: wrap(points[n], -np.pi) for n in self.circular}
        possible = np.ones(count(points), bool)
        for name, (low, high) in self.ranges.items():
            inside = (low <= points[name]) & (points[name] <= high)
            possible &= inside.reshape(len(possible), -1).all(axis=1)
            points[name] = np.clip(points[name], low, high)
        try:
            program = self.graph.density(rounding, along)
        except NotImplementedError as error:
            raise InputError(f"PyMC cannot derive this model's log density: {error}") from error
        logp, *rest = self._tolerantly(program, points, 1 + rounding)
        return [np.where(possible, logp, -np.inf), *rest]

    def _tolerantly(self, program: Program, points: Points, outputs: int) -> list[Array]:
        """One point that raises (a failed factorisation, a bad index) must not cost the others."""
        try:
            return self.run(program, points)
        except (ValueError, IndexError, ArithmeticError, AssertionError):
            if (n := count(points)) == 1:
                return [np.array([np.nan])] * outputs
        halves = (take(points, half) for half in (slice(n // 2), slice(n // 2, n)))
        parts = [self._tolerantly(program, half, outputs) for half in halves]
        return [np.concatenate(pair) for pair in zip(*parts, strict=True)]

    def why_impossible(self) -> str:
        """Why the density is not finite at the model's initial point."""
        s = self.graph
        try:
            terms = self.run(s.program(s.terms()), {n: v[None] for n, v in self.centre.items()})
        except Exception as error:
            return f"evaluating it raises {type(error).__name__}: {str(error).splitlines()[0]}"
        names = [v.name for v in s.free + s.observed + s.potentials]
        bad = [
            f"'{n}'" for n, term in zip(names, terms, strict=True) if not np.isfinite(term).all()
        ]
        return f"look at the data and parameters of {', '.join(bad) or 'each variable'}"

    def constrain(self, coordinates: Sequence[Any]) -> dict[str, Any]:
        return dict(zip(self.free, self.graph.constrain()(coordinates, self.data), strict=True))

    def with_deterministics(self, points: Points, only: Any = None) -> dict[str, Any]:
        """The points with their Deterministics, or those of them that are in `only`."""
        s = self.graph
        wanted = [v for v in s.deterministics if only is None or v.name in only]
        if not wanted:
            return dict(points)
        names = tuple(v.name for v in wanted)
        program = s.program_of(("derived", names), wanted)
        values = [v.astype(int) if v.dtype == bool else v for v in self.run(program, points)]
        return dict(points) | dict(zip(names, values, strict=True))

    def jittered(self, n: int, rng: np.random.Generator, width: float = 1.0) -> list[Any]:
        """Points around the initial one, in the sampler's coordinates."""
        return [
            np.broadcast_to(v, (n, *v.shape))
            if name in self.discrete
            else v + rng.uniform(-width, width, (n, *v.shape))
            for name, v in zip(self.free, self.start, strict=True)
        ]

    def near_start(self, n: int, rng: np.random.Generator, width: float = 1.0) -> dict[str, Any]:
        return self.constrain(self.jittered(n, rng, width))

    def scattered(self, n: int, rng: np.random.Generator) -> dict[str, Any]:
        """Points that owe nothing to the data: draws from the prior, where it has any."""
        near = self.near_start(n, rng, width=3.0)
        try:
            with warnings.catch_warnings(action="ignore"):
                draws = [self.graph.prior()([], self.data, rng) for _ in range(n)]
        except (NotImplementedError, ValueError, ArithmeticError):  # improper, or too vague
            states = {
                name: rng.integers(low, high + 1, (n, *self.shapes[name]))
                for name, (low, high) in self.ranges.items()
            }
            return near | states
        prior = dict(zip(self.free, map(np.stack, zip(*draws, strict=True)), strict=True))
        return join([take(prior, slice(n - n // 4)), take(near, slice(n // 4))])

    @cached_property
    def ranges(self) -> dict[str, tuple[int, int]]:
        """The lowest and highest value of each finite discrete variable."""
        s, ranges = self.graph, {}
        for name, rv in self.rvs.items():
            rule = next((r for f, r in _RANGES.items() if isinstance(rv.owner.op, f)), None)
            if rule is None:
                continue
            ends = [pm.math.as_tensor(end) for end in rule(*rv.owner.op.dist_params(rv.owner))]
            if isinstance(rv.owner.op, pm.Categorical) or not set(ancestors(ends)) & set(s.free):
                program = s.program_of(("range", name), ends)
                low, high = self.run(program, {n: v[None] for n, v in self.centre.items()})
                ranges[name] = int(low[0]), int(high[0])
        return ranges

    def story(self) -> tuple[str, ...]:
        """PyMC prints the scalars that the model holds now, so nothing if others were checked."""
        held = zip(self.shared, self.data, strict=True)
        if any(np.size(x) == 1 and not np.array_equal(v.get_value(), x) for v, x in held):
            return ()
        lines = self.model.str_repr(formatting="plain").splitlines()
        return tuple(line.strip()[:200] for line in lines if line.strip() and "= Data(" not in line)

    def axes(self, name: str) -> Mapping[str, Sequence[Any] | None]:
        dims = self.model.named_vars_to_dims.get(name) or ()
        return {dim: self.model.coords.get(dim) for dim in dims}

    def labels(self, name: str) -> list[str]:
        """A label for each component, from the model's coordinates where they fit."""
        shape = self.shapes[name]
        dims = self.model.named_vars_to_dims.get(name) or [None] * len(shape)
        coords: Mapping[Any, Any] = self.model.coords
        axes = [
            coords[dim] if coords.get(dim) is not None and len(coords[dim]) == n else range(n)
            for dim, n in zip(dims, shape, strict=False)
        ]
        return indexed(name, axes)
