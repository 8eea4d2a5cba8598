"""Runs a PyTensor graph as a list of NumPy calls.

PyTensor's own Python mode is several times slower on small arrays, refuses sums of more than 32
terms, and keeps the last arguments alive. Nothing here outlives a call.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import pytensor
import pytensor.scalar as ps
from pytensor.compile.mode import Mode
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph import Apply, Constant, Variable
from pytensor.graph.op import HasInnerGraph
from pytensor.graph.traversal import toposort
from pytensor.tensor.elemwise import DimShuffle, Elemwise
from pytensor.tensor.linalg import SolveTriangular
from pytensor.tensor.math import Sum
from pytensor.tensor.random.op import RandomVariable
from pytensor.tensor.utils import import_func_from_string
from scipy import special

from conjugacy.harness.density.pymc.triangular import solve_triangular

type Kernel = Callable[..., Sequence[Any]]

# PyTensor would call these once for each element.
_ELEMENTWISE: dict[type, Callable[..., Any]] = {
    ps.Add: lambda *terms: reduce(np.add, terms),
    ps.Mul: lambda *terms: reduce(np.multiply, terms),
    ps.Cast: lambda x: x,
    ps.Identity: lambda x: x,
    ps.Clip: lambda x, low, high: np.where(x < low, low, np.where(x > high, high, x)),
    ps.Second: lambda shape, x: np.broadcast_arrays(shape, x)[1].copy(),
    ps.Softplus: lambda x: np.logaddexp(0, x),
    ps.Log1mexp: lambda x: np.where(x < -np.log(2), np.log1p(-np.exp(x)), np.log(-np.expm1(x))),
    ps.TriGamma: partial(special.polygamma, 1),
}


class Interpreter:
    """`outputs` as a function of `inputs`. Work that the graph repeats is done once."""

    def __init__(self, inputs: Sequence[Variable], outputs: Sequence[Variable]) -> None:
        self._inputs = len(inputs)
        self._slots: list[Any] = [None] * len(inputs)  # a constant's value; the rest are empty
        slot_of = {v: i for i, v in enumerate(inputs)}
        made: dict[Hashable, list[int]] = {}
        steps: list[tuple[Kernel, tuple[int, ...], list[int]]] = []

        def fresh(value: Any = None) -> int:
            self._slots.append(value)
            return len(self._slots) - 1

        def slot(v: Variable) -> int:
            if v in slot_of:
                return slot_of[v]
            if isinstance(v, SharedVariable):
                steps.append((lambda: [v.get_value(borrow=True)], (), [fresh()]))
                return slot_of.setdefault(v, len(self._slots) - 1)
            if not isinstance(v, Constant):
                raise ValueError(f"{v} has no value")
            scalar = isinstance(v.data, np.ndarray) and v.data.size == 1
            key = (v.type, v.data.tobytes()) if scalar else id(v)
            if key not in made:
                made[key] = [fresh(v.data)]
            return made[key][0]

        for node in toposort(outputs, blockers=inputs):
            reads = tuple(map(slot, node.inputs))
            key = (node.op, reads, tuple(v.type for v in node.outputs))
            if key not in made:
                made[key] = [fresh() for _ in node.outputs]
                steps.append((_kernel(node), reads, made[key]))
            slot_of.update(zip(node.outputs, made[key], strict=True))
        self._outputs = [slot(v) for v in outputs]

        last_read = {i: step for step, (_, reads, _) in enumerate(steps) for i in reads}
        self._steps = [
            (kernel, reads, writes, {i for i in reads if last_read[i] == n} - {*self._outputs})
            for n, (kernel, reads, writes) in enumerate(steps)
        ]

    def __call__(self, *values: Any) -> list[Any]:
        slots = [*values, *self._slots[self._inputs :]]
        for kernel, reads, writes, spent in self._steps:
            for i, value in zip(writes, kernel(*[slots[i] for i in reads]), strict=False):
                slots[i] = value
            for i in spent:
                slots[i] = None
        return [slots[i] for i in self._outputs]


def _kernel(node: Apply) -> Kernel:
    op = node.op
    if isinstance(op, Elemwise) and (function := _elementwise(op.scalar_op, len(node.inputs))):
        return _broadcasting(function, node)
    if isinstance(op, DimShuffle):
        order = [*op.shuffle, *op.drop]
        index: tuple[Any, ...] = (
            *(None if axis == "x" else slice(None) for axis in op.new_order),
            ...,
        )
        index += (0,) * len(op.drop)
        return lambda x: [x.transpose(order)[index]]
    if isinstance(op, Sum):
        axis, within, dtype = op.axis, op.acc_dtype, node.outputs[0].dtype
        axis = axis if node.inputs[0].ndim else None  # pm.CAR sums a scalar along its first axis
        return lambda x: [np.asarray(np.add.reduce(x, axis, within), dtype)]
    if isinstance(op, RandomVariable) and type(op).perform is RandomVariable.perform:
        # Each call has generators of its own, so none needs to be copied.
        return lambda rng, size, *parameters: [
            rng,
            np.asarray(
                op.rng_fn(rng, *parameters, None if size is None else tuple(size)), op.dtype
            ),
        ]
    if isinstance(getattr(op, "core_op", None), SolveTriangular):
        return partial(solve_triangular, op.core_op)
    if isinstance(getattr(op, "core_op", op), HasInnerGraph) or op.destroy_map:
        return _by_pytensor(node)
    return _performed(node)


def _elementwise(scalar: Any, inputs: int) -> Callable[..., Any] | None:
    name, takes, gives = getattr(scalar, "nfunc_spec", None) or (None, None, None)
    known = _ELEMENTWISE.get(type(scalar))
    return known or (import_func_from_string(name) if (takes, gives) == (inputs, 1) else None)


def _broadcasting(function: Callable[..., Any], node: Apply) -> Kernel:
    """As in PyTensor, only an axis that is declared to have length 1 may be stretched."""
    dtype = np.dtype(node.outputs[0].dtype)
    # NumPy would take the log of a small integer in half precision.
    widened = [i for i, v in enumerate(node.inputs) if dtype.kind == "f" and v.dtype != dtype]
    if isinstance(node.op.scalar_op, ps.Switch):
        widened = []
    rigid = []
    for axis, stretches in enumerate(zip(*(v.broadcastable for v in node.inputs), strict=True)):
        full = [i for i, stretchy in enumerate(stretches) if not stretchy]
        rigid += [(full[0], i, axis) for i in full[1:]]

    def kernel(*args: Any) -> Sequence[Any]:
        for i, j, axis in rigid:
            if args[i].shape[axis] != args[j].shape[axis]:
                raise ValueError(f"the shapes {args[i].shape} and {args[j].shape} do not match")
        if widened:
            args = tuple(a.astype(dtype) if i in widened else a for i, a in enumerate(args))
        return [np.asarray(function(*args), dtype)]

    return kernel


def _performed(node: Apply) -> Kernel:
    node.op.prepare_node(node, None, None, "py")

    def kernel(*args: Any) -> Sequence[Any]:
        cells: list[list[Any]] = [[None] for _ in node.outputs]
        node.op.perform(node, list(args), cells)
        return [cell[0] for cell in cells]

    return kernel


def _by_pytensor(node: Apply) -> Kernel:
    """A loop or a nested graph, which only PyTensor can prepare."""
    inputs = [v if isinstance(v, Constant) else v.type() for v in node.inputs]
    passed = [i for i, v in enumerate(inputs) if not isinstance(v, Constant)]
    function = pytensor.function(
        [inputs[i] for i in passed],
        Apply(node.op, inputs, [v.type() for v in node.outputs]).outputs,
        mode=Mode(linker="py", optimizer=None),
        on_unused_input="ignore",
        accept_inplace=True,
        trust_input=True,
    )

    def kernel(*args: Any) -> Sequence[Any]:
        try:
            return function(*(args[i] for i in passed))
        finally:
            for cell in function.input_storage[: len(passed)]:
                cell.storage[0] = None

    return kernel
