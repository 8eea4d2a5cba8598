"""Programs between natural values and the sampler's unconstrained coordinates."""

from collections.abc import Sequence

import numpy as np
from pymc.initial_point import make_initial_point_expression
from pymc.logprob.utils import replace_rvs_by_values

from conjugacy.arrays import Array
from conjugacy.harness.density.pymc.graph import ModelGraph
from conjugacy.harness.density.pymc.programs import Program


def constrain(graph: ModelGraph) -> Program:
    """The sampler's coordinates → natural values."""

    def build() -> Program:
        values = replace_rvs_by_values(
            graph.free, rvs_to_values=graph.unconstrained, rvs_to_transforms=graph.transforms
        )
        inputs = [graph.unconstrained[rv] for rv in graph.free]
        return Program(graph.adopted(values), inputs, graph.data)

    return graph.once("constrain", build)


def unconstrain(graph: ModelGraph) -> Program:
    """Natural values → the sampler's coordinates."""

    def build() -> Program:
        images = [
            rv if (t := graph.transforms[rv]) is None else t.forward(rv, *rv.owner.inputs)
            for rv in graph.free
        ]
        return graph.program(graph.at_values(images))

    return graph.once("unconstrain", build)


def start(graph: ModelGraph) -> Program:
    """→ PyMC's initial point, in the sampler's coordinates."""

    def build() -> Program:
        values = make_initial_point_expression(
            free_rvs=graph.free,
            rvs_to_transforms=graph.transforms,
            initval_strategies=graph.initial,
            return_transformed=True,
        )
        return Program(graph.adopted(values), [], graph.data)

    return graph.once("start", build)


def flattened(parts: Sequence[Array]) -> Array:
    """An array for each variable, as one row of coordinates for each point."""
    return np.hstack([part.reshape(len(part), -1) for part in parts])


def split(flat: Array, like: Sequence[Array]) -> list[Array]:
    """Rows of coordinates, as one array for each variable."""
    parts = np.split(flat, np.cumsum([v.size for v in like])[:-1], axis=1)
    return [
        part.reshape(len(flat), *v.shape).astype(v.dtype, copy=False)
        for part, v in zip(parts, like, strict=True)
    ]
