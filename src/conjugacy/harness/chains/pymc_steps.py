"""PyMC's own step methods, compiled once for a model and then run as `pm.sample` runs them.

`pm.sample` compiles on every call, starts discrete variables where they may be impossible, and
returns half a trace after Ctrl-C.
"""

import warnings
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
from pymc.sampling.mcmc import assign_step_methods

from conjugacy.harness.chains.draws import Draws
from conjugacy.harness.chains.starts import CannotStart
from conjugacy.harness.density import Points, count
from conjugacy.harness.density.pymc import PyMCDensity, cause
from conjugacy.progress import progress

METROPOLIS_THINNING = 5

_compound: "weakref.WeakKeyDictionary[PyMCDensity, dict[float, StepMethod]]"
_compound = weakref.WeakKeyDictionary()


class StepMethod:
    """Samples its model with whatever data that holds, one chain after another."""

    def __init__(self, model: pm.Model, step: Any, name: str, thinning: int = 1) -> None:
        self.step, self.name, self.thinning = step, name, thinning
        self.names = [model.rvs_to_values[rv].name for rv in model.free_RVs]
        self.untuned = step.sampling_state

    @staticmethod
    def nuts(model: pm.Model, target_accept: float) -> "StepMethod":
        with model:
            return StepMethod(model, pm.NUTS(target_accept=target_accept), "NUTS (PyMC)")

    @staticmethod
    def metropolis(model: pm.Model) -> "StepMethod":
        with model:
            return StepMethod(model, pm.Metropolis(), "Metropolis", METROPOLIS_THINNING)

    @staticmethod
    def compound(model: pm.Model, target_accept: float, start: dict[str, Any]) -> "StepMethod":
        """Each variable gets the method that PyMC would choose for it."""
        options = {pm.NUTS: {"target_accept": target_accept}}
        with model:
            steps = [
                kind(variables, initial_point=start, **options.get(kind, {}))
                for kind, variables in assign_step_methods(model)[1].items()
            ]
        return StepMethod(model, pm.CompoundStep(steps), "PyMC's compound step")

    def sample(
        self,
        density: PyMCDensity,
        starts: Points,
        rng: np.random.Generator,
        *,
        chains: int,
        tune: int,
        draws: int,
    ) -> Draws:
        """Chain i starts at the i-th of `starts`."""
        first, kept = density.unconstrain(starts), []
        tune, draws = tune * self.thinning, draws * self.thinning
        quietly = warnings.catch_warnings(action="ignore")
        with (
            quietly,
            np.errstate(all="ignore"),
            progress("Sampling", chains * (tune + draws)) as bar,
        ):
            for chain, stream in enumerate(rng.spawn(chains)):
                values = (np.array(v[chain % count(starts)]) for v in first)
                point = dict(zip(self.names, values, strict=True))
                before = chain * (tune + draws)
                kept += self._chain(point, stream, tune, draws, lambda i, n=before: bar(n + i))
        points = density.constrain([np.stack([point[n] for point, _ in kept]) for n in self.names])
        diverging = np.reshape([diverged for _, diverged in kept], (chains, -1))
        return Draws.of(points, chains, self.name, diverging)

    def _chain(
        self, point: Any, rng: np.random.Generator, tune: int, draws: int, tick: Callable[..., None]
    ) -> list[tuple[Any, bool]]:
        step, kept = self.step, []
        step.sampling_state = self.untuned
        step.setup_chain(rng, tune, draws)
        step.tune = True
        for i in range(tune + draws):
            if i == tune:
                step.stop_tuning()
            point, stats = step.step(point)
            if i >= tune and (i - tune) % self.thinning == 0:
                kept.append((point, any(s.get("diverging", False) for s in stats)))
            tick(i)
        return kept


def compound_sample(
    density: PyMCDensity, starts: Points, rng: np.random.Generator, accept: float, **size: int
) -> Draws:
    """Samples a private copy of the model, which holds the density's data."""
    if names := density.held.out_of_reach:
        raise CannotStart(
            f"PyMC's samplers cannot be given other values of '{names[0]}', since a logp function "
            "closes over it. Pass it to that distribution as a parameter."
        )
    try:
        made = _compound.setdefault(density, {})
        if accept not in made:
            model = density.private_model()
            names = [model.rvs_to_values[rv].name for rv in model.free_RVs]
            first = dict(zip(names, map(np.array, density.start), strict=True))
            with warnings.catch_warnings(action="ignore"):
                made[accept] = StepMethod.compound(model, accept, first)
        return made[accept].sample(density, starts, rng, **size)
    except MemoryError:
        raise
    except Exception as error:
        raise CannotStart(f"PyMC's compound step could not run ({cause(error)}).") from error
