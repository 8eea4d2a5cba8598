"""The lowest and highest value of a discrete variable, whatever the other variables are."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pymc as pm
import pytensor.scalar as ps
import pytensor.tensor as pt
from pytensor.graph import Variable
from pytensor.tensor.elemwise import DimShuffle

from conjugacy.harness.density.pymc.graph import ModelGraph
from conjugacy.harness.density.pymc.programs import Program, is_random

type Ends = tuple[Any, Any]

_UNBOUNDED = (-np.inf, np.inf)


def _truncated(op: Any, *inputs: Variable) -> Ends:
    *parameters, lower, upper = inputs
    low, high = _support(op.base_rv_op.make_node(*parameters).default_output())
    return pt.maximum(low, _ends(lower)[0]), pt.minimum(high, _ends(upper)[1])


def _censored(op: Any, dist: Variable, lower: Variable, upper: Variable) -> Ends:
    low, high = map(pt.clip, _support(dist), _ends(lower), _ends(upper))
    return low, high


def _mixture(op: Any, rng: Variable, weights: Variable, *components: Variable) -> Ends:
    lows, highs = zip(*map(_support, components), strict=True)
    return pt.min(pt.stack(lows)), pt.max(pt.stack(highs))


# From a family's parameters, and from all the inputs of one that wraps others.
_FAMILIES: Mapping[type, Callable[..., Ends]] = {
    pm.Bernoulli: lambda p: (0, 1),
    pm.Categorical: lambda p: (0, p.shape[-1] - 1),
    pm.Binomial: lambda n, p: (0, _ends(n)[1]),
    pm.BetaBinomial: lambda n, a, b: (0, _ends(n)[1]),
    pm.Multinomial: lambda n, p: (0, _ends(n)[1]),
    pm.DirichletMultinomial: lambda n, a: (0, _ends(n)[1]),
    pm.HyperGeometric: lambda good, bad, n: (0, pt.minimum(_ends(good)[1], _ends(n)[1])),
    pm.DiscreteUniform: lambda low, high: (_ends(low)[0], _ends(high)[1]),
    pm.DiracDelta: lambda value: _ends(value),
    pm.Poisson: lambda *_: (0, np.inf),
    pm.NegativeBinomial: lambda *_: (0, np.inf),
    pm.DiscreteWeibull: lambda *_: (0, np.inf),
    pm.Geometric: lambda *_: (1, np.inf),
}
_WRAPPERS: Mapping[type, Callable[..., Ends]] = {
    pm.Truncated: _truncated,
    pm.Censored: _censored,
    pm.Mixture: _mixture,
}


def ranges(graph: ModelGraph) -> Program:
    """→ the two ends of each discrete variable in turn; infinite where none is known."""

    def build() -> Program:
        ends = [end for rv in graph.free if "float" not in rv.dtype for end in _support(rv)]
        return graph.program(graph.at_values(ends))

    return graph.once("ranges", build)


def _support(rv: Variable) -> Ends:
    op, found = rv.owner.op, _UNBOUNDED
    for family, rule in _FAMILIES.items():
        if isinstance(op, family):
            found = rule(*rv.owner.op.dist_params(rv.owner))
    for family, rule in _WRAPPERS.items():
        if isinstance(op, family):
            found = rule(op, *rv.owner.inputs)
    low, high = (pt.as_tensor(end).astype("float64") for end in found)
    return low, high


def _ends(parameter: Variable) -> Ends:
    """Of a parameter: its own if it is fixed, and a variable's support if it is that variable."""
    node = parameter.owner
    if not is_random(parameter):
        return parameter.min().astype("float64"), parameter.max().astype("float64")
    is_cast = isinstance(getattr(node.op, "scalar_op", None), ps.Cast)
    if is_cast or isinstance(node.op, DimShuffle):
        return _ends(node.inputs[0])
    return _support(parameter)
