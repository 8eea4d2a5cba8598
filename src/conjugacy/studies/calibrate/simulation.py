"""Parameters and data drawn from a PyMC model, which is then conditioned on those data."""

import copy
from collections.abc import Mapping
from typing import Any

import cloudpickle
import numpy as np
import pytensor
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph import Variable, ancestors
from pytensor.scalar import Cast
from pytensor.tensor.shape import Shape, Shape_i

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.harness.density import Points, repeated
from conjugacy.harness.density.pymc import ModelData, Program, PyMCDensity
from conjugacy.harness.exact import with_tolerance

IMPROPER = "Calibration draws the parameters from their prior, so it needs a proper one"
_COARSEST = 10.0  # a hundred times the change in log p from one float to the next
_VAGUE = f"The prior may be improper, or too vague for floating point. {IMPROPER}."


class Simulator:
    """A private copy of a model, whose observed values are replaced by each simulation's."""

    def __init__(self, model: Any) -> None:
        _require_generative(PyMCDensity(model))
        model = cloudpickle.loads(cloudpickle.dumps(model))
        sources = _sources(model)
        self._holders = {rv.name: _holder(model, rv) for rv in model.observed_RVs}
        # The names under which a function can ask for the simulated data.
        self.simulated = {*self._holders, *(v.name for v in self._holders.values())}
        # pm.Data from which observed values were computed, and which no simulation changes.
        self.stale = {v.name for v in sources} - self.simulated
        self.density = PyMCDensity(model)
        self._restricted = self.density.unnormalised

    def simulate(self, rng: np.random.Generator) -> tuple[dict[str, Any], PyMCDensity]:
        """The true parameters, and the model given their data, until the next simulation."""
        graph = self.density.graph
        program = graph.once("joint", lambda: Program(graph.free + graph.observed, [], graph.data))
        try:
            values = program([], self.density.data, rng)
        except Exception as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            raise InputError(f"PyMC cannot draw from the model ({cause}). {_VAGUE}") from error
        drawn = {
            rv.name: np.array(v) for rv, v in zip(graph.free + graph.observed, values, strict=True)
        }
        for name, value in drawn.items():
            if not np.isfinite(value).all():
                raise InputError(f"A draw of '{name}' from the model is not finite. {_VAGUE}")
        truth = {name: drawn.pop(name) for name in self.density.free}
        density = self._given(drawn)
        if self._restricted and not density.logp(repeated(truth, 1))[0] > -np.inf:
            raise InputError(
                f"The transform of {_listed(self._restricted)} restricts its values, which draws "
                "from the prior ignore. Build the restriction into the distribution."
            )
        return truth, density

    def _given(self, observed: Mapping[str, Any]) -> PyMCDensity:
        for name, holder in self._holders.items():
            value = observed[name].astype(holder.dtype)
            if (value != observed[name]).any():
                raise InputError(
                    f"pm.Data '{holder.name}' is {holder.dtype}, which cannot hold the simulated "
                    f"values of '{name}'. Give it an array of floats."
                )
            holder.set_value(value)
        density = copy.copy(self.density)
        density.held = ModelData.of(density.model, density.held.found)
        density.observed = dict(observed)
        return density


def log_likelihood(density: PyMCDensity, points: Points) -> Array:
    """log p(y | θ) at each point; −inf where θ is impossible."""
    factors = density.factors(points, density.observed).values()
    values = sum(factor.reshape(len(factor), -1).sum(axis=1) for factor in factors)
    return np.where(np.isnan(values), -np.inf, values)


def short_of_digits(truth: Mapping[str, Any], density: PyMCDensity) -> bool:
    """Whether the truth rounded onto an edge, or its posterior is only some floats wide."""
    logp, tolerance = with_tolerance(density, repeated(truth, 1))
    return not (np.isfinite(logp[0]) and tolerance[0] < _COARSEST)


def _require_generative(density: PyMCDensity) -> None:
    graph = density.graph
    if graph.improper:
        raise InputError(
            f"The prior of {_listed(graph.improper)} is improper (flat). {IMPROPER}. "
            "The check of one posterior does not: use check."
        )
    if potentials := [v.name for v in graph.potentials]:
        raise InputError(
            f"The Potential {_listed(potentials)} may make the prior improper, "
            "and draws from the model would ignore it. Write it as a distribution, or use check."
        )
    if not graph.observed:
        raise InputError("The model has no observed variable, so there are no data to simulate.")


def _sources(model: Any) -> list[Variable]:
    """The `pm.Data` behind the observed values. The rest of the model may use only their shapes."""
    observed = [model.rvs_to_values[rv] for rv in model.observed_RVs]
    sources = [v for v in ancestors(observed) if isinstance(v, SharedVariable)]
    shapes = [
        v for v in ancestors(model.basic_RVs) if v.owner and isinstance(v.owner.op, Shape | Shape_i)
    ]
    used = set(ancestors(model.basic_RVs, blockers=shapes))
    if both := [v.name for v in sources if v in used]:
        raise InputError(
            f"pm.Data {_listed(both)} is both observed and an input of the model, so nothing "
            "says how to simulate it. Keep the inputs in a pm.Data of their own."
        )
    return sources


def _holder(model: Any, rv: Variable) -> Any:
    """The shared variable that holds a variable's observed values, added if there is none."""
    value = model.rvs_to_values[rv]
    cast = value.owner and isinstance(getattr(value.owner.op, "scalar_op", None), Cast)
    holder = value.owner.inputs[0] if cast else value
    if isinstance(holder, SharedVariable):
        return holder
    numbers = np.asarray(value.data if hasattr(value, "data") else value.eval(), rv.dtype)
    holder = pytensor.shared(numbers, name=f"{rv.name}_simulated", shape=value.type.shape)
    model.rvs_to_values[rv] = holder
    model.values_to_rvs[holder] = model.values_to_rvs.pop(value, rv)
    return holder


def _listed(names: list[str]) -> str:
    return ", ".join(f"'{name}'" for name in names)
