"""From whatever was passed as a model to its `Density`."""

from typing import Any

from conjugacy.harness.density.protocol import Density


def density_of(model: Any) -> Density:
    """A `Density` stands for itself, and anything else must be a PyMC model."""
    if Density in type(model).__mro__:
        return model
    from conjugacy.harness.density.pymc import PyMCDensity

    return PyMCDensity(model)
