"""A model's gradient as machine code that nutpie calls.

`nutpie.compile_pymc_model` compiles its wrappers anew in every process, which takes seconds. The
wrapper here goes into PyTensor's disk cache with the gradient, and reads the data and the shapes
of the parameters through a table of addresses, so that neither is compiled in.
"""

import ctypes
import functools
import hashlib
import math
import warnings
from collections.abc import Sequence
from typing import Any

import numba
import numba.extending
import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.logprob.basic import transformed_conditional_logp
from pymc.logprob.utils import replace_rvs_by_values
from pymc.pytensorf import rewrite_pregrad
from pytensor.graph import Constant, Variable, clone_replace
from pytensor.graph.traversal import toposort
from pytensor.link.numba.cache import CACHED_SRC_FUNCTIONS, compile_numba_function_src
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import Elemwise
from pytensor.tensor.math import Dot

from conjugacy.arrays import Array
from conjugacy.harness.density.pymc import ModelGraph, Program, PyMCDensity, total, with_arguments

_DOUBLES = numba.types.CPointer(numba.types.double)

# nutpie's convention: 0 is success, and a positive code is a point to step back from.
_GRADIENT = """
def call(dim, x, gradient_out, logp_out, address):
    table = numba.carray(address, {entries}, np.int64)
    try:
        logp, gradient = inner(numba.carray(x, np.int64(dim)), {arguments})
    except Exception:
        return 1
    logp_out[0] = logp.item()
    finite = np.isfinite(logp_out[0])
    for i in range(np.int64(dim)):
        gradient_out[i] = gradient[i]
        finite &= np.isfinite(gradient[i])
    return 0 if finite else 3
"""

_COPY = """
def call(dim, size, x, out, address):
    for i in range(np.int64(dim)):
        out[i] = x[i]
    return 0
"""


class MachineCode:
    """The log density and its gradient as a C function, with a table of where the data are."""

    def __init__(self, density: PyMCDensity) -> None:
        self.gradient, prepare = density.graph.once("gradient", lambda: _compile(density.graph))
        self.copy = _copy()
        self.size = sum(v.size for v in density.start)
        shapes = np.array([n for v in density.start for n in v.shape], np.int64)
        arrays = [shapes, *density.data, *prepare([], density.data)]
        self._arrays = [np.array(a, order="C", copy=None) for a in arrays]  # the table's targets
        self.table = np.array(
            [n for a in self._arrays for n in (a.ctypes.data, *a.shape)], np.int64
        )

    def can_start_at(self, x: Array) -> bool:
        """nutpie wants every slope finite and other than zero, and panics if it finds no start."""
        x, slopes, logp = np.array(x, float), np.zeros(self.size), np.zeros(1)
        pointers = (a.ctypes.data_as(ctypes.POINTER(ctypes.c_double)) for a in (x, slopes, logp))
        failed = self.gradient.ctypes(self.size, *pointers, self.table.ctypes.data)
        return not failed and bool(slopes.all())


def _compile(graph: ModelGraph) -> tuple[Any, Program]:
    """Also returns the program that computes, once for each run, what depends on the data alone."""
    spaces = {"rvs_to_values": graph.unconstrained, "rvs_to_transforms": graph.transforms}
    terms = transformed_conditional_logp(graph.free + graph.observed, **spaces)
    if graph.potentials:
        terms += replace_rvs_by_values(graph.potentials, **spaces)
    values = [graph.unconstrained[rv] for rv in graph.free]
    logp = rewrite_pregrad(total(graph.adopted(terms)))
    parts = pytensor.grad(logp, values, disconnected_inputs="ignore")
    gradient = pt.concatenate([part.ravel() for part in parts])

    x, shapes = pt.dvector(), pt.lvector()
    outputs, data = with_arguments([logp, gradient], graph.data)
    fixed = _worth_hoisting(outputs, values)
    prepare, hoisted = Program(fixed, [], data), {v: v.type() for v in fixed}
    outputs = clone_replace(outputs, hoisted | _slices(values, x, shapes))
    data += hoisted.values()
    inner = pm.compile(
        [x, shapes, *data], outputs, mode="NUMBA", on_unused_input="ignore"
    ).vm.jit_fn

    arguments, entries = [], 0
    for v in [shapes, *data]:
        shape = "".join(f"table[{entries + 1 + axis}], " for axis in range(v.ndim))
        dtype = "bool_" if v.dtype == "bool" else v.dtype
        arguments.append(f"numba.carray(pointer(table[{entries}]), ({shape}), np.{dtype})")
        entries += 1 + v.ndim
    source = _GRADIENT.format(entries=entries, arguments=", ".join(arguments))
    signature = numba.int64(numba.uint64, _DOUBLES, _DOUBLES, _DOUBLES, numba.types.voidptr)
    return _c_function(source, signature, CACHED_SRC_FUNCTIONS.get(inner.py_func), inner), prepare


def _worth_hoisting(outputs: Sequence[Variable], values: Sequence[Variable]) -> list[Variable]:
    """Arrays computed from the data alone, such as log y! or the Cholesky factor of a kernel."""
    varies, costly, found = set(values), set[Variable](), dict[Variable, None]()
    for node in toposort(outputs):
        if varies.intersection(node.inputs):
            varies.update(node.outputs)
            found.update({v: None for v in node.inputs if v in costly})
        elif costly.intersection(node.inputs) or (
            isinstance(node.op, Elemwise | Blockwise | Dot)
            and not all(isinstance(v, Constant) for v in node.inputs)
            and node.outputs[0].dtype.startswith("float")
        ):
            costly.update(node.outputs)
    return [v for v in found if isinstance(v, pt.TensorVariable) and v.dtype.startswith("float")]


def _slices(values: Sequence[Variable], x: Variable, shapes: Variable) -> dict[Variable, Variable]:
    """Each variable as a piece of `x`; `shapes` holds all their lengths, one after another."""
    slices, offset, axis = {}, 0, 0
    for v in values:
        shape = [shapes[axis + i] if n is None else n for i, n in enumerate(v.type.shape)]
        size = math.prod(shape)
        piece = x[offset : offset + size].reshape(shape) if shape else x[offset]
        slices[v] = v.type.filter_variable(piece.astype(v.dtype), allow_convert=True)
        offset, axis = offset + size, axis + v.ndim
    return slices


@numba.extending.intrinsic
def _pointer(context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(numba.types.voidptr))

    return numba.types.voidptr(address), generate


@functools.cache
def _copy() -> Any:
    signature = numba.int64(numba.uint64, numba.uint64, _DOUBLES, _DOUBLES, numba.types.voidptr)
    return _c_function(_COPY, signature, "copy")


def _c_function(source: str, signature: Any, key: str | None, inner: Any = None) -> Any:
    """`key` identifies `inner` in PyTensor's cache, and is None for a graph it cannot cache."""
    if key is not None:
        # What Numba caches refers to this module by name.
        key = hashlib.sha256((key + source + __name__).encode()).hexdigest()
    names = {"np": np, "numba": numba, "pointer": _pointer, "inner": inner}
    function = compile_numba_function_src(source, "call", globals() | names, cache_key=key)
    with warnings.catch_warnings(action="ignore", category=numba.NumbaWarning):
        return numba.cfunc(signature, cache=key is not None and pytensor.config.numba__cache)(
            function
        )
