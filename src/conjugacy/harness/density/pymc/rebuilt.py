"""A PyMC model of our own, for the PyMC functions that need one. The user's is never handed on."""

from collections.abc import Sequence
from typing import Any

import pymc as pm
from pytensor.graph import Constant, Variable
from pytensor.tensor.variable import TensorConstant

from conjugacy.harness.density.pymc.copies import copied, copied_transform, shared_like
from conjugacy.harness.density.pymc.graph import ModelGraph
from conjugacy.harness.density.pymc.programs import identity


def rebuilt(graph: ModelGraph, originals: Sequence[Variable], data: Sequence[Any]) -> pm.Model:
    """The graph with these data, each held as it is in the user's model."""
    swaps: dict[Any, Variable] = {
        identity(v): TensorConstant(v.type, value, v.name)
        if isinstance(original, Constant)
        else shared_like(v, value)
        for v, original, value in zip(graph.data, originals, data, strict=True)
    }
    model = pm.Model(model=None)
    named = {v.name: v for v in swaps.values() if v.name}
    for variables, role in ((graph.free, model.free_RVs), (graph.observed, model.observed_RVs)):
        for rv in variables:
            twin, value = copied([rv, graph.unconstrained[rv]], swaps)
            role.append(twin)
            transform = copied_transform(graph.transforms[rv], rv, swaps)
            model.create_value_var(
                twin, transform=transform, default_transform=None, value_var=value
            )
    model.rvs_to_initial_values.update(dict.fromkeys(model.free_RVs))
    model.potentials.extend(copied(graph.potentials, swaps))
    model.deterministics.extend(copied(graph.deterministics, swaps))
    model.data_vars.extend(named.values())
    for v in model.basic_RVs + model.potentials + model.deterministics:
        named[v.name] = v
    model.named_vars.update(named)
    return model
