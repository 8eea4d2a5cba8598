"""How a model's Deterministics depend on its free variables."""

import pytensor
from pytensor.graph import Variable, ancestors

from conjugacy.harness.density.pymc.graph import ModelGraph
from conjugacy.harness.density.pymc.programs import Program


def parents_of(graph: ModelGraph) -> dict[str, frozenset[str]]:
    def read(variable: Variable) -> frozenset[str]:
        above = set(ancestors([variable], blockers=graph.free + graph.observed))
        return frozenset(rv.name for rv in graph.free if rv in above)

    return graph.once("parents", lambda: {v.name: read(v) for v in graph.deterministics})


def slope_of(graph: ModelGraph, name: str) -> Program | None:
    """→ the derivative of a Deterministic's sum in the one variable that it reads."""

    def build() -> Program | None:
        (value,) = graph.at_values([v for v in graph.deterministics if v.name == name])
        (source,) = (graph.natural[rv] for rv in graph.free if rv.name in parents_of(graph)[name])
        try:
            return graph.program([pytensor.grad(value.sum(), source, disconnected_inputs="ignore")])
        except (NotImplementedError, pytensor.gradient.NullTypeGradError):
            return None

    return graph.once(("slope", name), build)
