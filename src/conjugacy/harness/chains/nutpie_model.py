"""A model's gradient as machine code that nutpie calls.

`nutpie.compile_pymc_model` compiles its wrappers anew in every process, which takes seconds. The
wrapper here goes into PyTensor's disk cache with the gradient, and reads the data and the shapes
of the parameters through a table of addresses, so that neither is compiled in.
"""

import functools
import hashlib
import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.logprob.basic import transformed_conditional_logp
from pymc.logprob.utils import replace_rvs_by_values
from pymc.pytensorf import rewrite_pregrad
from pytensor.graph import Variable, clone_replace
from pytensor.link.numba.cache import CACHED_SRC_FUNCTIONS, compile_numba_function_src

from conjugacy.arrays import Array
from conjugacy.harness.chains.deferred_import import deferring
from conjugacy.harness.density.pymc import ModelGraph, PyMCDensity, total, with_arguments

# `arviz` brings matplotlib, a quarter of a verdict's time, for traces that we never ask nutpie for.
with deferring("arviz"):
    from nutpie import sample as sample
    from nutpie.compile_pymc import CompiledPyMCModel, address_as_void_pointer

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


def for_nutpie(density: PyMCDensity, initial: Callable[[int], Array]) -> CompiledPyMCModel:
    """The density as nutpie's model, whose one variable "x" holds the sampler's coordinates."""
    gradient = density.graph.once("gradient", lambda: _compile(density.graph))
    shapes = np.array([n for v in density.start for n in v.shape], np.int64)
    arrays = [np.array(a, order="C", copy=None) for a in [shapes, *density.data]]
    table = np.array([n for a in arrays for n in (a.ctypes.data, *a.shape)], np.int64)
    size = sum(v.size for v in density.start)
    return CompiledPyMCModel(
        compiled_logp_func=gradient,
        compiled_expand_func=_copy(),
        initial_point_func=initial,
        user_data=table,
        shared_data=dict(enumerate(arrays)),  # keeps them alive while the table points at them
        shared_var_keys={},
        n_expanded=size,
        shape_info=(["x"], None, [(size,)]),
        logp_func=None,
        expand_func=None,
        dims={},
        _n_dim=size,
        _shapes={"x": (size,)},
        _coords={},
    )


def split(flat: Array, like: Sequence[Array]) -> list[Array]:
    """Rows of the sampler's coordinates, as one array for each variable."""
    parts = np.split(flat, np.cumsum([v.size for v in like])[:-1], axis=1)
    return [part.reshape(len(flat), *v.shape) for part, v in zip(parts, like, strict=True)]


def _compile(s: ModelGraph) -> Any:
    spaces = {"rvs_to_values": s.unconstrained, "rvs_to_transforms": s.transforms}
    terms = transformed_conditional_logp(s.free + s.observed, **spaces)
    if s.potentials:
        terms += replace_rvs_by_values(s.potentials, **spaces)
    values = [s.unconstrained[rv] for rv in s.free]
    logp = rewrite_pregrad(total(terms))
    parts = pytensor.grad(logp, values, disconnected_inputs="ignore")
    gradient = pt.concatenate([part.ravel() for part in parts])

    x, shapes = pt.dvector(), pt.lvector()
    outputs, data = with_arguments([logp, gradient], s.data)
    outputs = clone_replace(outputs, _slices(values, x, shapes))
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
    return _c_function(source, signature, CACHED_SRC_FUNCTIONS.get(inner.py_func), inner)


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


@functools.cache
def _copy() -> Any:
    signature = numba.int64(numba.uint64, numba.uint64, _DOUBLES, _DOUBLES, numba.types.voidptr)
    return _c_function(_COPY, signature, "copy")


def _c_function(source: str, signature: Any, key: str | None, inner: Any = None) -> Any:
    """`key` identifies `inner` in PyTensor's cache, and is None for a graph it cannot cache."""
    if key is not None:
        key = hashlib.sha256((key + source).encode()).hexdigest()
    names = {"np": np, "numba": numba, "pointer": address_as_void_pointer, "inner": inner}
    function = compile_numba_function_src(source, "call", globals() | names, cache_key=key)
    with warnings.catch_warnings(action="ignore", category=numba.NumbaWarning):
        return numba.cfunc(signature, cache=key is not None and pytensor.config.numba__cache)(
            function
        )
