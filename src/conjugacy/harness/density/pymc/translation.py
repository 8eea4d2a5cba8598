"""PyTensor graphs as expressions in the model's own names."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from pytensor.graph import Apply, Constant, Variable, ancestors
from pytensor.tensor import TensorVariable
from pytensor.tensor.elemwise import Elemwise
from pytensor.tensor.math import Sum

from conjugacy.harness.density.pymc.graph import ModelGraph
from conjugacy.harness.density.pymc.programs import Program
from conjugacy.harness.symbols import UNREADABLE, Expr, algebra, arrays, matrices

_LONGEST = 200  # operations and operands, past which nobody would read a formula


def _product(*parts: Expr) -> Expr:
    """PyMC turns a precision τ into the sd sign(τ)/√|τ|, which is read here as 1/√τ."""
    signed = [part.args[0] for part in parts if algebra.is_call(part, "sign")]
    if signed and len(parts) == 2 and algebra.call("abs", signed[0]) ** -0.5 in parts:
        return signed[0] ** -0.5
    return algebra.multiply(*parts)


def _switch(condition: Expr, yes: Expr, no: Expr) -> Expr:
    """A branch that is impossible only guards the support, and is left out."""
    if condition.op == "number":
        return yes if condition.detail else no
    possible = [branch for branch in (yes, no) if branch != algebra.number(-np.inf)]
    return possible[0] if len(possible) == 1 else algebra.call("where", condition, yes, no)


def _called(name: str) -> Callable[..., Expr]:
    return lambda *args: algebra.call(name, *args)


def _compared(sign: str) -> Callable[..., Expr]:
    return lambda *args: algebra.compare(sign, *args)


_ELEMENTWISE: dict[str, Callable[..., Expr]] = {
    "Add": algebra.add,
    "Mul": _product,
    "Sub": lambda a, b: a - b,
    "TrueDiv": lambda a, b: a / b,
    "Neg": lambda a: -a,
    "Pow": algebra.power,
    "Sqr": lambda a: a**2,
    "Sqrt": lambda a: a**0.5,
    "Reciprocal": lambda a: 1 / a,
    "Log": algebra.log,
    "Log1p": lambda a: algebra.log(1 + a),
    "Softplus": lambda a: algebra.log(1 + algebra.call("exp", a)),
    "Identity": lambda a: a,
    "Cast": lambda a: a,
    "Second": lambda _, a: a,
    "Switch": _switch,
    "AND": algebra.multiply,
    "Invert": algebra.opposite,
    "Sigmoid": _called("logistic"),
    "GammaLn": _called("log Γ"),
    "Maximum": _called("max"),
    "Minimum": _called("min"),
    **{name.title(): _called(name) for name in algebra.FUNCTIONS if name != "log"},
    **dict(zip(("LT", "LE", "GT", "GE", "EQ", "NEQ"), map(_compared, "<≤>≥=≠"), strict=True)),
}

_MATRICES: dict[str, Callable[..., Expr]] = {
    "Dot": matrices.matmul,
    "MatrixInverse": matrices.inverse,
    "Cholesky": matrices.cholesky,
    "AllocDiag": matrices.diagonal,
    "Solve": lambda a, b: matrices.matmul(matrices.inverse(a), b),
    "Det": lambda a: algebra.call("exp", matrices.log_det(a)),
}
_UNCHANGED = (
    "ViewOp",  # a Deterministic
    "SpecifyShape",
    "SpecifyAssumptions",
    "CheckParameterValue",
    "Assert",
    "CheckAndRaise",
    "TensorFromScalar",
    "ScalarFromTensor",
)


class Translator:
    """Calling it on a variable of the graph gives its expression, or raises one of `UNREADABLE`."""

    def __init__(self, graph: ModelGraph, data: Sequence[Any], values: Mapping[str, Any]) -> None:
        """`values` holds one for each free and observed variable, and for each Deterministic."""
        self._graph, self._data, self._values = graph, data, values
        self._known: dict[Variable, Expr] = {}
        self._tried: set[Variable] = set()
        for v, value in zip(graph.data, data, strict=True):
            self._known[v] = algebra.data(v.name, value) if v.name else _constant(value)
        for rv in graph.observed:
            self._known[rv] = self._known[graph.natural[rv]] = algebra.data(
                rv.name, values[rv.name]
            )
        for rv in graph.free:
            own = algebra.variable(rv.name, np.shape(values[rv.name]))
            self._known[rv] = self._known[graph.natural[rv]] = own
        self._names = {v: rv.name for rv in graph.free for v in (rv, graph.natural[rv])}

    def __call__(self, v: Variable) -> Expr:
        if v in self._tried and v not in self._known:
            raise ValueError(f"{v} cannot be written")
        if v not in self._known:
            self._tried.add(v)
            try:
                found = self._translated(v)
                if found.length > _LONGEST:
                    raise ValueError("too long to read")
            except UNREADABLE:
                found = self._opaque(v)
            self._known[v] = found
        return self._known[v]

    def _opaque(self, v: Variable) -> Expr:
        """What cannot be written out goes by its name, or by its value if that is constant."""
        reached = ancestors([v], blockers=[*self._names, *self._graph.observed])
        reads = frozenset(self._names[a] for a in reached if a in self._names)
        if reads and v in self._graph.deterministics:
            return algebra.variable(v.name, np.shape(self._values[v.name]), reads)
        if reads:
            return self._by_its_operation(v)
        (value,) = Program(self._graph.at_values([v]), [], self._graph.data)([], self._data)
        return algebra.data(v.name, value) if v.name else _constant(value)

    def _by_its_operation(self, v: Variable) -> Expr:
        """Such as sort(x), which PyTensor evaluates."""
        node, op = v.owner, getattr(v.owner.op, "core_op", v.owner.op)
        if not all(isinstance(i, TensorVariable) for i in node.inputs) or len(node.outputs) > 1:
            raise ValueError(f"{v} cannot be written")
        args, inputs = tuple(map(self, node.inputs)), [i.type() for i in node.inputs]
        if sum(arg.length for arg in args) > _LONGEST:
            raise ValueError("too long to read")
        program = Program([Apply(node.op, inputs, [v.type()]).out], [], inputs)

        def compute(*values: Any) -> Any:
            typed = [np.asarray(x, i.dtype) for x, i in zip(values, inputs, strict=True)]
            return program([], typed)[0]

        name = type(getattr(op, "scalar_op", op)).__name__.removesuffix("Op").lower()
        shape = np.shape(compute(*(arg.value(self._values) for arg in args)))
        return Expr("call", args, shape, compute, name)

    def _translated(self, v: Variable) -> Expr:
        if isinstance(v, Constant):
            return algebra.data(v.name, v.data) if v.name else _constant(v.data)
        if v.owner is None:
            raise ValueError(f"{v} has no value")
        op, inputs = getattr(v.owner.op, "core_op", v.owner.op), v.owner.inputs
        kind = type(op).__name__
        if isinstance(op, Elemwise):
            return self._elementwise(type(op.scalar_op).__name__, inputs)
        if isinstance(op, Sum):
            inner = self(inputs[0])
            return arrays.summed(inner, range(len(inner.shape)) if op.axis is None else op.axis)
        if kind in _UNCHANGED:
            return self(inputs[0])
        if kind in _MATRICES:
            found = _MATRICES[kind](*map(self, inputs))
            return arrays.spread(found, (1,) * (v.ndim - len(found.shape)) + found.shape)
        return self._rearranged(kind, op, inputs)

    def _elementwise(self, kind: str, inputs: Sequence[Variable]) -> Expr:
        if kind == "Switch":  # a guard's condition need not be readable
            branches = list(map(self, inputs[1:]))
            guarded = _switch(algebra.count(2), *map(arrays.bare, branches))
            if not algebra.is_call(guarded, "where"):
                return arrays.spread(guarded, np.broadcast_shapes(*(b.shape for b in branches)))
        args = list(map(self, inputs))
        shape = np.broadcast_shapes(*(arg.shape for arg in args))
        return arrays.spread(_ELEMENTWISE[kind](*map(arrays.bare, args)), shape)

    def _rearranged(self, kind: str, op: Any, inputs: Sequence[Variable]) -> Expr:
        first = self(inputs[0])
        match kind:
            case "DimShuffle":
                return _shuffled(first, op.new_order)
            case "Subtensor" | "AdvancedSubtensor":
                return self._indexed(first, op.idx_list, inputs[1:])
            case "Shape":
                return arrays.constant(np.array(first.shape, int))
            case "Shape_i":
                return algebra.number(first.shape[op.i])
            case "Alloc":
                return arrays.spread(first, tuple(map(self._whole, inputs[1:])))
            case "Reshape":
                shape = np.broadcast_to(False, first.shape).reshape(self._whole(inputs[1])).shape
                return arrays.reshape(first, shape)
            case "MakeVector":
                return arrays.joined([arrays.spread(self(v), (1,)) for v in inputs], 0)
            case "Join":
                return arrays.joined(list(map(self, inputs)), op.axis)
            case "CumOp" if len(first.shape) == 1:
                return arrays.running("cumsum" if op.mode == "add" else "cumprod", first)
        raise ValueError(f"{kind} cannot be written")

    def _whole(self, v: Variable) -> Any:
        """The value of a length or of a slice's end, which no free variable may affect."""
        return np.asarray(self(v).value({})).astype(int).tolist()

    def _indexed(self, array: Expr, places: Sequence[Any], inputs: Sequence[Variable]) -> Expr:
        if any(v.dtype == "bool" for v in inputs):
            raise ValueError("a mask cannot be written")
        pattern = tuple(
            tuple(
                None if i is None else self._whole(inputs[i]) for i in (at.start, at.stop, at.step)
            )
            if isinstance(at, slice)
            else None
            for at in places
        )
        indices = [self(inputs[at]) for at in places if not isinstance(at, slice)]
        return arrays.index(array, pattern, indices)


def _constant(value: Any) -> Expr:
    value = np.asarray(value)
    if value.dtype == object:
        raise ValueError("not a number")
    if value.ndim == 2 and 1 < len(value) == value.shape[1]:
        diagonal = value.diagonal()
        if np.count_nonzero(value) == np.count_nonzero(diagonal) == len(value):
            return matrices.diagonal(arrays.constant(diagonal))
    return arrays.constant(value)


def _shuffled(e: Expr, order: Sequence[Any]) -> Expr:
    shape = tuple(1 if axis == "x" else e.shape[axis] for axis in order)
    kept = [axis for axis in order if axis != "x" and e.shape[axis] > 1]
    if kept != sorted(kept):
        if kept != [*sorted(kept)[:-2], len(e.shape) - 1, len(e.shape) - 2]:
            raise ValueError("only the last two axes can be swapped")
        e = matrices.transpose(e)
    inner = arrays.bare(e)
    return arrays.reshape(inner if np.prod(inner.shape) == np.prod(shape) else e, shape)
