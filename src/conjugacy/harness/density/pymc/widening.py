"""Graphs computed in float64 throughout.

PyTensor holds a constant such as 400 in the narrowest type that fits it, and then takes its log in
float32. That is the graph's rounding and not the model's, and a right claim would differ from it.
"""

from collections.abc import Sequence

import pytensor.scalar as ps
import pytensor.tensor as pt
from pytensor.graph import Apply, Variable
from pytensor.graph.op import HasInnerGraph
from pytensor.graph.traversal import toposort
from pytensor.tensor.elemwise import Elemwise
from pytensor.tensor.math import Sum


def widened(graphs: Sequence[Variable]) -> list[Variable]:
    new: dict[Variable, Variable] = {}
    for node in toposort(graphs):
        inputs = [new.get(v, v) for v in node.inputs]
        rounds = isinstance(node.op, Elemwise | Sum) and _is_narrow(node.outputs[0])
        if rounds or any(v in new for v in node.inputs):
            new.update(zip(node.outputs, _rebuilt(node, inputs), strict=True))
    for old, wide in new.items():
        wide.name = wide.name or old.name
    return [new.get(graph, graph) for graph in graphs]


def _is_narrow(v: Variable) -> bool:
    return getattr(v.type, "dtype", None) in ("float16", "float32")


def _rebuilt(node: Apply, inputs: list[Variable]) -> list[Variable]:
    op, scalar = node.op, getattr(node.op, "scalar_op", None)
    if _is_narrow(node.outputs[0]):
        if isinstance(scalar, ps.Cast):
            return [inputs[0].astype("float64")]
        if isinstance(op, Sum):
            return [inputs[0].astype("float64").sum(op.axis)]
        if isinstance(op, Elemwise):
            kept = int(isinstance(scalar, ps.Switch))  # its condition
            inputs[kept:] = [v.astype("float64") for v in inputs[kept:]]
    if not isinstance(getattr(op, "core_op", op), HasInnerGraph):
        try:
            return list(op.make_node(*inputs).outputs)
        except (TypeError, ValueError, NotImplementedError, AssertionError):
            pass
    # It takes only the types that it was made for.
    pairs = zip(inputs, node.inputs, strict=True)
    narrow = [
        pt.cast(v, old.dtype) if v.type != old.type and hasattr(old, "dtype") else v
        for v, old in pairs
    ]
    return list(node.clone_with_new_inputs(narrow, strict=False).outputs)
