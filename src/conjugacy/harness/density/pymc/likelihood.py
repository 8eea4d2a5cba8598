"""The model's likelihood of new values of an observed variable, row by row."""

from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.custom import CustomSymbolicDistRV
from pymc.distributions.moments.means import mean as mean_of
from pymc.distributions.shape_utils import change_dist_size
from pytensor.graph import Variable
from pytensor.tensor.random.op import RandomVariable

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.harness.density.points import Points
from conjugacy.harness.density.protocol import Likelihood
from conjugacy.harness.density.pymc.graph import ModelGraph
from conjugacy.harness.density.pymc.programs import Program
from conjugacy.harness.density.pymc.refusals import naming
from conjugacy.harness.density.pymc.terms import stabilised
from conjugacy.harness.names import by_name, require_known

_SERIES = (pm.AR, pm.GARCH11, pm.EulerMaruyama, pm.RandomWalk)

# The variance of a new value given the parameters. PyMC itself has only the means.
_VARIANCES: Mapping[type, Callable[..., Any]] = {
    pm.Normal: lambda mu, sigma: sigma**2,
    pm.StudentT: lambda nu, mu, sigma: pt.switch(nu > 2, sigma**2 * nu / (nu - 2), np.nan),
    pm.Poisson: lambda mu: mu,
    pm.Bernoulli: lambda p: p * (1 - p),
    pm.Binomial: lambda n, p: n * p * (1 - p),
    pm.Exponential: lambda scale: scale**2,
    pm.Gamma: lambda shape, scale: shape * scale**2,
}


def checked_new_data(known: Mapping[str, Any], new_data: Any) -> dict[str, Any]:
    """New values for some of the model's `pm.Data`, as arrays that fit them."""
    checked = {}
    for name, value in by_name(new_data, "new_data").items():
        require_known(name, known, "new_data names", "pm.Data")
        variable = known[name]
        try:
            numbers = np.array(value, float)
        except (TypeError, ValueError) as error:
            raise InputError(f"new_data['{name}'] is not an array of numbers.") from error
        if numbers.ndim != variable.ndim:
            raise InputError(
                f"new_data['{name}'] has shape {numbers.shape}, but the model's has "
                f"{variable.ndim} axes: {variable.shape}."
            )
        if np.isnan(numbers).any() or not numbers.size:
            raise InputError(f"new_data['{name}'] is empty, or holds NaN.")
        if variable.dtype.kind != "f" and (numbers.astype(variable.dtype) != numbers).any():
            raise InputError(
                f"new_data['{name}'] holds fractions, but the model's is {variable.dtype}. "
                "Give pm.Data floats."
            )
        checked[name] = numbers
    return checked


def _unsized(rv: Variable, named: Container[Variable]) -> Variable:
    """Freed from the size of the observed data, it has as many rows as its parameters do."""
    op = rv.owner.op
    if isinstance(op, RandomVariable):
        parameters = list(op.dist_params(rv.owner))
        if isinstance(op, pm.Binomial):  # NumPy draws nothing for trials held as floats
            parameters[0] = parameters[0].astype("int64")
        return op(*parameters, rng=rv.owner.inputs[0], return_next_rng=True)[1]
    if not isinstance(op, pm.SymbolicRandomVariable) or not op.extended_signature:
        return rv
    if isinstance(op, CustomSymbolicDistRV):
        return _custom_unsized(rv)
    parameters = [  # such as the distribution that pm.Censored wraps
        _unsized(p, named) if p.owner and p not in named else p for p in op.dist_params(rv.owner)
    ]
    return op.rebuild_rv(*parameters) if op.rv_op else rv


def _custom_unsized(rv: Variable) -> Variable:
    """A CustomDist has no rule to rebuild it by, so it is given the size of its parameters."""
    op = rv.owner.op
    parameters = zip(op.dist_params(rv.owner), op.ndims_params, strict=True)
    rows = [pt.zeros(tuple(p.shape)[: p.ndim - core]) for p, core in parameters]
    axes = rv.ndim - op.ndim_supp
    return _resized(rv, pt.add(pt.zeros((1,) * axes), *rows).shape) if axes else rv


def _resized(rv: Variable, size: Variable) -> Variable:
    """PyMC resizes a CustomDist with the parameters that it was first given, not with its own."""
    if not isinstance(rv.owner.op, CustomSymbolicDistRV):
        return change_dist_size(rv, size, expand=False)
    old, *rest = rv.owner.inputs
    if not isinstance(old, pt.TensorVariable):  # it is one value, and was given no size
        return rv
    return rv.owner.op.make_node(pt.specify_shape(size, old.type.shape), *rest).outputs[rv.index]


class PyMCLikelihood(Likelihood):
    """p(y* | θ) for one observed variable."""

    def __init__(self, graph: ModelGraph, name: str, data: Sequence[Any]) -> None:
        self.graph, self.name, self.data = graph, name, data
        rv = next(rv for rv in graph.observed if rv.name == name)
        if isinstance(rv.owner.op, _SERIES):
            raise InputError(
                f"The predictive for '{name}' cannot be checked: each value of a time series "
                "depends on those before it, so it has no rows to predict one by one. Add the "
                "next value to the model as a variable, and claim that."
            )
        with naming(
            [rv], "PyMC cannot score new values of it", lambda rv: _unsized(rv, graph.natural)
        ):
            self._rv = graph.once(("unsized", name), lambda: _unsized(rv, graph.natural))
        self.discrete = "float" not in rv.dtype
        self.is_slow = False  # whether it has turned out to go through the points one by one
        self.event_ndim: int = getattr(rv.owner.op, "ndim_supp", 0) or 0

    def logpdf(self, points: Points, value: Any) -> Array:
        """(points, *rows), for one value of y*."""
        return self._evaluate(pm.logp, points, value)

    def cdf(self, points: Points, value: Any) -> Array | None:
        try:
            return np.exp(self._evaluate(pm.logcdf, points, value))
        except NotImplementedError:
            return None

    def _evaluate(self, function: Any, points: Points, value: Any) -> Array:
        graph, rv = self.graph, self._rv
        value = np.asarray(value, rv.dtype)
        value = value.reshape((1,) * (rv.ndim - value.ndim) + value.shape)
        single = tuple(1 if n == 1 else None for n in value.shape)

        def build() -> Program:
            new = pt.tensor(dtype=rv.dtype, shape=single)
            # Values go in first: deriving a density may clone the variables that it depends on.
            given = rv.owner.op.make_node(*graph.at_values(rv.owner.inputs)).outputs[rv.index]
            return graph.program(stabilised(graph.adopted([function(given, new)])), new)

        program = graph.once((function, self.name, single), build)
        self.is_slow |= program.loops
        return graph.run(program, points, [*self.data, value], cells=8 * value.size)[0]

    def simulate(self, points: Points, rows: tuple[int, ...], rng: np.random.Generator) -> Any:
        graph = self.graph

        def build() -> Program:
            size = pt.tensor(dtype="int64", shape=(len(rows),))
            resized = _resized(self._rv, size)
            return Program(
                graph.at_values([resized]),
                [],
                [*graph.data, *(graph.natural[v] for v in graph.free), size],
            )

        program = graph.once(("simulate", self.name, len(rows)), build)
        given = [np.asarray(points[rv.name], rv.dtype) for rv in graph.free]
        return np.stack(
            [
                program([], [*self.data, *map(np.asarray, point), np.array(rows, "int64")], rng)[0]
                for point in zip(*given, strict=True)
            ]
        )

    def moments(self, points: Points, rows: int) -> list[Array] | None:
        """E[y* | θ] and Var[y* | θ], which broadcast to (points, *rows); None if unknown."""
        graph, rv = self.graph, self._rv
        rule = next(
            (r for family, r in _VARIANCES.items() if isinstance(rv.owner.op, family)), None
        )
        if rule is None:
            return None

        def build() -> Program:
            parameters: list[Variable] = list(rv.owner.op.dist_params(rv.owner))
            pair = [pt.atleast_Nd(m, n=rv.ndim) for m in (mean_of(rv), rule(*parameters))]
            return graph.program(graph.at_values(pair))

        return graph.run(
            graph.once(("moments", self.name), build), points, self.data, cells=8 * rows
        )
