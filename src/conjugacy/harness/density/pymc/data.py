"""A copy of a model's data and labels, as they were when it was checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pymc as pm
from pytensor.graph import Variable

from conjugacy.harness.density.pymc.fingerprint import Fingerprint
from conjugacy.harness.density.pymc.programs import identity


@dataclass(frozen=True)
class ModelData:
    found: Fingerprint
    values: Sequence[Any]  # one for each of `found.data`
    named: Mapping[str, Any]  # every `pm.Data`, whether or not the graph reads it
    dims: Mapping[str, Sequence[Any]]
    coords: Mapping[Any, Sequence[Any] | None]
    _variables: Mapping[str, Variable]
    _lengths: Mapping[Any, Variable]

    @staticmethod
    def of(model: pm.Model, found: Fingerprint) -> "ModelData":
        values = found.values()
        used = dict(zip(map(identity, found.data), values, strict=True))
        variables = {v.name: v for v in model.data_vars}
        named = {
            name: used[identity(v)] if identity(v) in used else v.get_value()
            for name, v in variables.items()
        }
        labels = dict(model.named_vars_to_dims), dict(model.coords)
        return ModelData(found, values, named, *labels, variables, dict(model.dim_lengths))

    def replaced(self, changes: Mapping[str, Any]) -> "ModelData":
        """With other values for some `pm.Data`, and their dimensions resized to fit."""
        named = {n: np.array(value, self._variables[n].dtype) for n, value in changes.items()}
        new = {identity(self._variables[name]): value for name, value in named.items()}
        for name, value in named.items():
            for dim, length in zip(self.dims.get(name) or (), value.shape, strict=False):
                if dim in self._lengths:
                    new.setdefault(identity(self._lengths[dim]), length)
        values = [
            np.asarray(new[identity(v)], v.dtype) if identity(v) in new else old
            for v, old in zip(self.found.data, self.values, strict=True)
        ]
        return replace(self, values=values, named={**self.named, **named})

    @property
    def out_of_reach(self) -> list[str]:
        """The `pm.Data` that a user's `logp` closes over, and that now hold other values than ours.

        PyMC's own samplers would call that function, and so see the model's values.
        """
        hidden = [(self.found.data[i], self.values[i]) for i in sorted(self.found.hidden)]
        return [str(v.name) for v, ours in hidden if not np.array_equal(v.get_value(), ours)]
