"""Copies of graphs that share no memory with their originals."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from pymc.logprob.transforms import IntervalTransform, Transform
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph import Apply, Constant, Variable, ancestors
from pytensor.graph.traversal import toposort
from pytensor.link.basic import Container
from pytensor.tensor.sharedvar import TensorSharedVariable

from conjugacy.harness.density.pymc.programs import identity, is_generator


def copied(graphs: Sequence[Variable], swaps: dict[Any, Variable]) -> list[Variable]:
    """`swaps` maps the `identity` of a variable to its stand-in, and gains those that are made.

    Unlike PyTensor's `clone`, this drops each variable's `tag`, where PyMC keeps observed data.
    """

    def twin(v: Variable) -> Variable:
        if identity(v) not in swaps:
            if isinstance(v, Constant):
                swaps[v] = type(v)(v.type, copy.copy(v.data), v.name) if v.data is not None else v
            elif isinstance(v, SharedVariable) and is_generator(v):
                swaps[identity(v)] = shared_like(v, np.random.default_rng(0))
            else:
                swaps[identity(v)] = v if isinstance(v, SharedVariable) else v.type(name=v.name)
        return swaps[identity(v)]

    for node in toposort(graphs, blockers=[v for v in swaps if isinstance(v, Variable)]):
        Apply(node.op, list(map(twin, node.inputs)), list(map(twin, node.outputs)))
    return list(map(twin, graphs))


def copied_transform(transform: Any, rv: Variable, swaps: dict[Any, Variable]) -> Any:
    """A transform can hold variables of its model: a matrix's size, or bounds in a closure."""

    def twin(held: Any) -> Any:
        if isinstance(held, Variable):
            return copied([held], swaps)[0]
        if type(held) in (list, tuple):
            return type(held)(map(twin, held))
        if not isinstance(held, Transform):
            return held
        new = copy.copy(held)
        vars(new).update({name: twin(value) for name, value in vars(held).items()})
        if isinstance(held, IntervalTransform) and _closes_over_variables(held, rv):
            bounds = twin(tuple(held.args_fn(*rv.owner.inputs)))
            new.args_fn = lambda *_: bounds
        return new

    return twin(transform)


def _closes_over_variables(transform: IntervalTransform, rv: Variable) -> bool:
    bounds = [b for b in transform.args_fn(*rv.owner.inputs) if isinstance(b, Variable)]
    roots = {v for v in ancestors(bounds, blockers=rv.owner.inputs) if v.owner is None}
    return any(not isinstance(v, Constant) for v in roots - set(rv.owner.inputs))


def shared_like(v: Variable, value: Any = None) -> Variable:
    """A new shared variable of this one's type and name, which holds `value` itself."""
    kind = type(v) if isinstance(v, SharedVariable) else TensorSharedVariable
    return kind(v.type, None, None, container=Container(v.type, [value]), name=v.name)
