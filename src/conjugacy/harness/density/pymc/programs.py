"""PyTensor graphs as NumPy functions of many points at once, with nothing to compile."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pytensor
import pytensor.scalar as ps
import pytensor.tensor as pt
from pymc.logprob.utils import local_check_parameter_to_ninf_switch
from pytensor.compile.mode import Mode
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph import FunctionGraph, Variable, ancestors, clone_replace, vectorize_graph
from pytensor.graph.rewriting.basic import in2out
from pytensor.graph.rewriting.utils import rewrite_graph
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import DimShuffle, Elemwise
from pytensor.tensor.math import Sum
from pytensor.tensor.random.type import RandomGeneratorType

from conjugacy.harness.density.threads import LOCK

INTERPRETED = Mode(linker="py", optimizer=None)


class Program:
    """Graphs as a function of `inputs`, which gain a leading axis, and of the model's `data`."""

    def __init__(
        self, outputs: Sequence[Variable], inputs: Sequence[Variable], data: Sequence[Variable]
    ) -> None:
        generators = [v for v in ancestors(outputs) if _is_generator(v)]
        graphs, arguments = with_arguments(outputs, [*data, *generators])
        many = {v: pt.tensor(dtype=v.dtype, shape=(None, *v.type.shape)) for v in inputs}
        graphs = vectorize_graph(graphs, many) if many else graphs
        ops = [v.owner.op for v in ancestors(graphs) if v.owner and v.ndim > 0]
        self.loops = any(isinstance(op, Blockwise) and _loops(op) for op in ops)
        self._ranks = [v.ndim for v in outputs]
        self._generators = len(generators)
        self._function = pytensor.function(
            [*many.values(), *arguments],
            graphs,
            mode=INTERPRETED,
            on_unused_input="ignore",
            accept_inplace=True,
            trust_input=True,
        )

    def __call__(
        self, inputs: Sequence[Any], data: Sequence[Any], rng: np.random.Generator | None = None
    ) -> list[Any]:
        generators = (rng or np.random.default_rng(0)).spawn(self._generators)
        with LOCK, np.errstate(all="ignore"):
            outputs = self._function(*inputs, *data, *generators)
            for cell in self._function.input_storage:
                cell.storage[0] = None  # or the function would keep the data alive
        if not len(inputs):
            return outputs
        return [
            np.broadcast_to(out, (len(inputs[0]), *np.shape(out)[np.ndim(out) - rank :]))
            for out, rank in zip(outputs, self._ranks, strict=True)
        ]


def with_arguments(
    graphs: Sequence[Variable], data: Sequence[Variable]
) -> tuple[list[Variable], list[Variable]]:
    """The graphs with a plain input in place of each shared variable, and those inputs."""

    def identity(v: Variable) -> int:  # PyMC clones shared variables, which keeps their storage
        return id(v.container.storage if isinstance(v, SharedVariable) else v)

    arguments = {identity(v): v.type() for v in data}
    swaps = {v: arguments[identity(v)] for v in ancestors(graphs) if identity(v) in arguments}
    return clone_replace(list(graphs), swaps), list(arguments.values())


def _loops(op: Blockwise) -> bool:
    """Whether NumPy has no batched form of it."""
    return op.gufunc_spec is None and getattr(op.core_op, "gufunc_spec", None) is None


def _is_generator(variable: Variable) -> bool:
    return variable.owner is None and isinstance(variable.type, RandomGeneratorType)


def stabilised(graphs: Sequence[Variable]) -> list[Variable]:
    """Log densities that are −inf for invalid parameters, and keep their digits in the tails."""
    graph = FunctionGraph(outputs=list(graphs), clone=True, copy_inputs=False)
    in2out(local_check_parameter_to_ninf_switch).rewrite(graph)
    saturating = (ps.Exp, ps.Sigmoid, ps.Erf, ps.Erfc)
    if any(
        isinstance(getattr(node.op, "scalar_op", None), saturating) or "Softmax" in str(node.op)
        for node in graph.apply_nodes
    ):
        rewrite_graph(graph, include=("canonicalize", "stabilize"))
    return list(graph.outputs)


def magnitude(x: Variable, known: dict[Variable, Variable]) -> Variable:
    """Σ|terms| of `x` with its sums and products multiplied out; rounding is about ε times it."""
    if x not in known:
        op = x.owner.op if x.owner else None
        scalar = op.scalar_op if isinstance(op, Elemwise) else None
        args = x.owner.inputs if x.owner else []
        if isinstance(scalar, ps.Add | ps.Sub):
            known[x] = pt.add(*(magnitude(a, known) for a in args))
        elif isinstance(scalar, ps.Neg):
            known[x] = magnitude(args[0], known)
        elif isinstance(scalar, ps.Switch):
            known[x] = op(args[0], *(magnitude(a, known) for a in args[1:]))  # type: ignore[misc]
        elif isinstance(scalar, ps.Mul) or isinstance(op, Sum | DimShuffle):
            known[x] = op(*(magnitude(a, known) for a in args))  # type: ignore[misc]
        else:
            known[x] = pt.abs(x)
    return known[x]


def total(terms: Sequence[Variable]) -> Variable:
    return pt.add(*(term.sum() for term in terms), pt.constant(np.float64(0)))
