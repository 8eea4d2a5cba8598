"""A model's graph without its data, and the programs that have been made from it."""

import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.transforms import _default_transform
from pymc.logprob.transforms import CircularTransform
from pymc.logprob.utils import replace_rvs_by_values
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph import Constant, Variable, ancestors, clone_replace

from conjugacy.harness.density.points import Points
from conjugacy.harness.density.protocol import CELLS_AT_ONCE
from conjugacy.harness.density.pymc.copies import copied, copied_transform, shared_like
from conjugacy.harness.density.pymc.fingerprint import Fingerprint, fingerprint
from conjugacy.harness.density.pymc.programs import Program, identity
from conjugacy.harness.density.threads import LOCK

_KEPT = 64
_graphs: dict[Hashable, "ModelGraph"] = {}


class ModelGraph:
    """A private copy, shared by all models that differ only in their data.

    Each of `data` is an empty stand-in for a shared variable or a large constant of the model.
    """

    def __init__(self, model: pm.Model, found: Fingerprint) -> None:
        self.data = [shared_like(v) for v in found.data]
        swaps = dict(zip(map(identity, found.data), self.data, strict=True))
        self.free = copied(model.free_RVs, swaps)
        self.observed = copied(model.observed_RVs, swaps)
        self.potentials = copied(model.potentials, swaps)
        self.deterministics = copied(model.deterministics, swaps)
        own = dict(zip(self.free + self.observed, model.basic_RVs, strict=True))
        values = copied([model.rvs_to_values[rv] for rv in own.values()], swaps)
        self.transforms = {
            rv: copied_transform(model.rvs_to_transforms[own[rv]], own[rv], swaps) for rv in own
        }
        self.unconstrained = dict(zip(own, values, strict=True))
        self.natural = self.unconstrained | {rv: rv.type(name=rv.name) for rv in self.free}
        self.factor_names = [v.name for v in self.free + self.observed + self.potentials]
        self.initial = {rv: model.rvs_to_initial_values.get(own[rv]) for rv in self.free}
        for rv, start in self.initial.items():
            if not isinstance(start, str | None):
                self.initial[rv] = copied([pt.as_tensor(start)], swaps)[0]
        self._runs_python = found.runs_python
        self._stand_ins: Any = weakref.WeakKeyDictionary()
        self._built: dict[Hashable, Any] = {}

    def serve(self, found: Fingerprint) -> None:
        """Note which shared variable of a model each stand-in is for."""
        pairs = zip(found.data, self.data, strict=True)
        self._stand_ins.update({v.container: s for v, s in pairs if isinstance(v, SharedVariable)})

    def adopted(self, graphs: Sequence[Variable]) -> list[Variable]:
        """Graphs from a user's `logp` or transform, freed of the data that it closes over."""
        swaps = {}
        for v in ancestors(graphs):
            if isinstance(v, SharedVariable) and v.container in self._stand_ins:
                swaps[v] = self._stand_ins[v.container]
            elif isinstance(v, Constant) and self._runs_python and np.ndim(v.data):
                swaps[v] = copied([v], {})[0]
        return clone_replace(list(graphs), swaps) if swaps else list(graphs)

    def once[T](self, key: Hashable, build: Callable[[], T]) -> T:
        with LOCK:
            if key not in self._built:
                self._built[key] = build()
            return self._built[key]

    def at_values(self, graphs: Sequence[Variable]) -> list[Variable]:
        """The graphs as functions of the variables' natural values."""
        return replace_rvs_by_values(graphs, rvs_to_values=self.natural) if graphs else []

    def program(self, graphs: Sequence[Variable], *data: Variable) -> Program:
        """A program of the free variables' natural values."""
        inputs = [self.natural[rv] for rv in self.free]
        return Program(self.adopted(graphs), inputs, [*self.data, *data])

    def program_of(self, key: Hashable, quantities: Sequence[Variable]) -> Program:
        """A program of quantities that are written in terms of the model's random variables."""
        return self.once(key, lambda: self.program(self.at_values(quantities)))

    def run(self, program: Program, points: Points, data: Sequence[Any], cells: int) -> list[Any]:
        """A program of the free variables, in pieces small enough for the processor's cache."""
        inputs = [np.asarray(points[rv.name], rv.dtype) for rv in self.free]
        step = max(1, CELLS_AT_ONCE // cells)
        pieces = [
            program([x[i : i + step] for x in inputs], data)
            for i in range(0, max(1, len(inputs[0])), step)
        ]
        return [np.concatenate(outputs) for outputs in zip(*pieces, strict=True)]

    def is_circular(self, rv: Variable) -> bool:
        vonmises = isinstance(rv.owner.op, pm.VonMises)
        return vonmises or isinstance(self.transforms.get(rv), CircularTransform)

    @property
    def improper(self) -> list[str]:
        return [rv.name for rv in self.free if isinstance(rv.owner.op, pm.Flat | pm.HalfFlat)]

    @property
    def unnormalised(self) -> list[str]:
        """Whatever may leave the prior's total mass at other than 1."""

        def is_restricted(rv: Variable) -> bool:
            transform = self.transforms[rv]
            usual = transform is None or _default_transform(rv.owner.op, rv)
            return transform is not None and type(transform) is not type(usual)

        restricted = self.once("restricted", lambda: list(filter(is_restricted, self.free)))
        return [v.name for v in self.potentials + restricted]


def graph_of(model: pm.Model) -> tuple[ModelGraph, Fingerprint]:
    """The graph that the model shares with every model like it, and where its own data are."""
    with LOCK:
        found = fingerprint(model)
        graph = _graphs.pop(found.key, None)
        if graph is None:
            graph = ModelGraph(model, found)
            if not found.lasting:
                weakref.finalize(model, _graphs.pop, found.key, None)
        graph.serve(found)
        _graphs[found.key] = graph
        if len(_graphs) > _KEPT:
            _graphs.pop(next(iter(_graphs)), None)
    return graph, found
