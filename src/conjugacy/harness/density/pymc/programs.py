"""PyTensor graphs as NumPy functions of many points at once, with nothing to compile."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph import Variable, ancestors, clone_replace, vectorize_graph
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.random.type import RandomGeneratorType
from pytensor.tensor.shape import Shape, Shape_i

from conjugacy.harness.density.pymc.interpreter import Interpreter
from conjugacy.harness.density.threads import LOCK


class Program:
    """Graphs as a function of `inputs`, which gain a leading axis, and of the model's `data`."""

    def __init__(
        self, outputs: Sequence[Variable], inputs: Sequence[Variable], data: Sequence[Variable]
    ) -> None:
        generators = [v for v in ancestors(outputs) if is_generator(v)]
        graphs, arguments = with_arguments(outputs, [*data, *generators])
        many = {v: pt.tensor(dtype=v.dtype, shape=(None, *v.type.shape)) for v in inputs}
        try:
            graphs, self._batched = vectorize_graph(graphs, many) if many else graphs, True
        except (ValueError, TypeError, IndexError, NotImplementedError, AssertionError):
            # PyTensor cannot give every operation a leading axis: not those of pm.CAR, for one.
            many, self._batched = {v: v for v in inputs}, False
        ops = [v.owner.op for v in ancestors(graphs) if v.owner and v.ndim > 0]
        self.loops = not self._batched or any(
            isinstance(op, Blockwise) and _loops(op) for op in ops
        )
        self.ranks = [v.ndim for v in outputs]
        self._generators = len(arguments) - len(data)
        self._function = Interpreter([*many.values(), *arguments], graphs)

    def __call__(
        self, inputs: Sequence[Any], data: Sequence[Any], rng: np.random.Generator | None = None
    ) -> list[Any]:
        n = self._generators
        generators = (rng or np.random.default_rng(0)).spawn(n) if n else []
        with LOCK, np.errstate(all="ignore"):
            if not self._batched:
                points = (map(np.asarray, point) for point in zip(*inputs, strict=True))
                each = [self._function(*point, *data, *generators) for point in points]
                return [np.stack(values) for values in zip(*each, strict=True)]
            outputs = self._function(*inputs, *data, *generators)
        if not len(inputs):
            return outputs
        return [
            np.broadcast_to(out, (len(inputs[0]), *np.shape(out)[np.ndim(out) - rank :]))
            for out, rank in zip(outputs, self.ranks, strict=True)
        ]


def with_arguments(
    graphs: Sequence[Variable], data: Sequence[Variable]
) -> tuple[list[Variable], list[Variable]]:
    """The graphs with a plain input in place of each of `data`, and those inputs."""
    arguments = {identity(v): v.type() for v in data}
    swaps = {v: arguments[identity(v)] for v in ancestors(graphs) if identity(v) in arguments}
    return clone_replace(list(graphs), swaps), list(arguments.values())


def identity(v: Variable) -> Any:
    """PyMC clones shared variables, and the clones keep their container."""
    return v.container if isinstance(v, SharedVariable) else v


def is_generator(v: Variable) -> bool:
    return v.owner is None and isinstance(v.type, RandomGeneratorType)


def is_random(v: Variable) -> bool:
    """Whether it reads the value of a random variable, and not only the shape."""
    shapes = [a for a in ancestors([v]) if a.owner and isinstance(a.owner.op, Shape | Shape_i)]
    return any(map(is_generator, ancestors([v], blockers=shapes)))


def _loops(op: Blockwise) -> bool:
    """Whether NumPy has no batched form of it."""
    return op.gufunc_spec is None and getattr(op.core_op, "gufunc_spec", None) is None
