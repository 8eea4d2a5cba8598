"""What a model is apart from its data: models that agree in this can share compiled code."""

import hashlib
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.custom import CustomDistRV, CustomSymbolicDistRV
from pymc.logprob.abstract import MeasurableOp
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph import Constant, Variable
from pytensor.graph.op import HasInnerGraph, Op
from pytensor.graph.traversal import toposort

from conjugacy.harness.density.pymc.programs import identity, is_generator

_LARGEST_BUILT_IN = 64  # values; a larger constant array counts as data


@dataclass(frozen=True)
class Fingerprint:
    key: Hashable
    data: Sequence[Variable]  # the model's shared variables and large constants
    hidden: frozenset[int]  # those of them that a Python function may reach, past the graph
    runs_python: bool  # whether some density is a Python function of the user's
    lasting: bool  # whether its graph is worth keeping once the model is gone, and holds no data

    def values(self) -> list[Any]:
        """Copies of the data as they are now."""
        return [v.data.copy() if isinstance(v, Constant) else v.get_value() for v in self.data]


def fingerprint(model: pm.Model) -> Fingerprint:
    roles = [model.free_RVs, model.observed_RVs, model.potentials, model.deterministics]
    outputs = [v for role in roles for v in role]
    for rv in model.basic_RVs:
        value, transform = model.rvs_to_values[rv], model.rvs_to_transforms[rv]
        outputs.append(value if transform is None else transform.backward(value, *rv.owner.inputs))
    starts = [model.rvs_to_initial_values.get(rv) for rv in model.free_RVs]
    outputs += [pt.as_tensor(start) for start in starts if not isinstance(start, str | None)]
    # A `logp` can close over data or read a global, and only what it returns now shows them.
    custom = [node.default_output() for node in toposort(outputs) if _runs_python(node.op)]
    derived = [graph for rv in custom for graph in _densities(rv)]

    numbers: dict[Any, int] = {}
    parts: list[Hashable] = [tuple(tuple(v.name for v in role) for role in roles)]
    parts.append(tuple(start if isinstance(start, str | None) else 0 for start in starts))
    data: list[Variable] = []
    built_in: list[Constant] = []
    started = set(outputs[len(outputs) - sum(not isinstance(s, str | None) for s in starts) :])

    def number(v: Variable) -> int:
        if identity(v) not in numbers:
            numbers[identity(v)] = len(numbers)
            digest = None
            if isinstance(v, Constant) and (custom or v in started or not _is_large_array(v.data)):
                built_in.append(v)
                digest = _digest(v.data)
            elif isinstance(v, Constant | SharedVariable) and not is_generator(v):
                data.append(v)
            parts.append((v.type, v.name, digest))
        return numbers[identity(v)]

    for node in toposort(outputs + derived):
        parts.append((node.op, tuple(map(number, [*node.inputs, *node.outputs]))))
    parts.append(tuple(map(number, outputs + derived)))

    passed = [v for rv in custom for v in rv.owner.inputs]
    reached = {identity(v) for node in toposort(derived, blockers=passed) for v in node.inputs}
    reached -= set(map(identity, passed))
    hidden = frozenset(i for i, v in enumerate(data) if identity(v) in reached)
    # Each CustomDist is a class of its own, which no other model has.
    unique = any(isinstance(rv.owner.op, CustomDistRV | CustomSymbolicDistRV) for rv in custom)
    heavy = any(getattr(v.data, "size", 0) > _LARGEST_BUILT_IN for v in built_in)
    return Fingerprint(tuple(parts), data, hidden, bool(custom), not (unique or heavy))


def _runs_python(op: Op) -> bool:
    if not isinstance(op, MeasurableOp):
        return False
    foreign = type(op).__module__.partition(".")[0] not in ("pymc", "pytensor", "conjugacy")
    inner = op.fgraph.apply_nodes if isinstance(op, HasInnerGraph) else ()
    custom = isinstance(op, CustomDistRV | CustomSymbolicDistRV)
    return custom or foreign or any(_runs_python(node.op) for node in inner)


def _densities(rv: Variable) -> Iterator[Variable]:
    for function in (pm.logp, pm.logcdf):
        with suppress(Exception):  # it is reported if the check turns out to need it
            yield function(rv, rv.type(), warn_rvs=False)


def _is_large_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.size > _LARGEST_BUILT_IN


def _digest(constant: Any) -> Hashable:
    if not isinstance(constant, np.ndarray | np.generic):
        return constant if constant is None else object()
    return constant.shape, hashlib.sha256(np.ascontiguousarray(constant)).digest()
