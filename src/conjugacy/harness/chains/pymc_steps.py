"""PyMC's own samplers, compiled once for a model and then run on any of its data.

`pm.sample` and `pm.fit` compile on every call, which would swamp what they are timed on.
"""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pymc as pm
import pytensor
from pymc.pytensorf import reseed_rngs

from conjugacy.harness.chains import nutpie_model as native
from conjugacy.harness.chains.draws import Draws
from conjugacy.harness.chains.methods import Draw
from conjugacy.harness.chains.sampler import CannotStart, Sampler, starting_points
from conjugacy.harness.density.pymc import PyMCDensity

METROPOLIS_THINNING = 5
# Adam's step falls geometrically through these, and the last few fits are averaged. PyMC's default
# optimiser often stops short, which would hide what the mean-field family itself gets wrong.
ADVI_RATES, ADVI_STEPS_AT_EACH, ADVI_AVERAGED = np.geomspace(0.1, 0.001, 100), 100, 25


class _Chains:
    """Runs a step method as `pm.sample` does, one chain after another."""

    def __init__(self, step: Any, name: str, settings: Sampler, thinning: int = 1) -> None:
        self.step, self.name, self.settings, self.thinning = step, name, settings, thinning
        self.untuned = step.sampling_state

    def __call__(self, density: PyMCDensity, rng: np.random.Generator) -> Draws:
        starts = _possible_starts(density, self.settings.chains, rng)
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            kept = [draw for start in starts for draw in self._chain(start, rng.spawn(1)[0])]
        coordinates = [np.stack([point[name] for point, _ in kept]) for name in starts[0]]
        diverging = [any(s.get("diverging", False) for s in stats) for _, stats in kept]
        return _in_chains(density, coordinates, self.name, self.settings, diverging)

    def _chain(self, point: Any, rng: np.random.Generator) -> list[Any]:
        step, kept = self.step, []
        tune, draws = self.settings.tune * self.thinning, self.settings.draws * self.thinning
        step.sampling_state = self.untuned
        step.setup_chain(rng, tune, draws)
        step.tune = True
        for i in range(tune + draws):
            if i == tune:
                step.stop_tuning()
            point, stats = step.step(point)
            if i >= tune and (i - tune) % self.thinning == 0:
                kept.append((point, stats))
        return kept

    def warmed(self, density: PyMCDensity) -> Draw:
        """Numba compiles on the first call."""
        rng = np.random.default_rng(0)
        with np.errstate(all="ignore"):
            self.step.step(_possible_starts(density, 1, rng)[0])
        return self


def _nuts(density: PyMCDensity, settings: Sampler) -> Draw:
    with density.model:
        step = pm.NUTS(target_accept=settings.target_accept)
    return _Chains(step, "NUTS (PyMC)", settings).warmed(density)


def _metropolis(density: PyMCDensity, settings: Sampler) -> Draw:
    with density.model:
        step = pm.Metropolis()
    return _Chains(step, "Metropolis", settings, METROPOLIS_THINNING).warmed(density)


class _MeanField:
    """ADVI: independent normals in the sampler's coordinates."""

    def __init__(self, density: PyMCDensity, settings: Sampler) -> None:
        self.settings, self.rate = settings, pytensor.shared(0.0)
        inference = pm.ADVI(model=density.model, random_seed=0)
        self.group = inference.approx.groups[0]
        self.step = inference.objective.step_function(
            obj_optimizer=pm.adam(learning_rate=self.rate, beta2=0.99),
            score=True,  # with no output, PyMC never advances the generator
        )
        updated = [i.variable for i in self.step.maker.inputs if i.update is not None]
        self.generators = [v for v in updated if isinstance(v.get_value(), np.random.Generator)]
        self.unfitted = {v: v.get_value() for v in updated if v not in self.generators}
        self.step()  # Numba compiles on the first call

    def __call__(self, density: PyMCDensity, rng: np.random.Generator) -> Draws:
        mean, sd = self._fit(rng)
        flat = rng.normal(mean, sd, (self.settings.chains * self.settings.draws, len(mean)))
        places = (self.group.ordering[name][1] for name in _coordinate_names(density))
        flat = np.hstack([flat[:, place] for place in places])
        return _in_chains(density, native.split(flat, density.start), "ADVI", self.settings)

    def _fit(self, rng: np.random.Generator) -> tuple[Any, Any]:
        for variable, value in self.unfitted.items():
            variable.set_value(value)
        reseed_rngs(self.generators, int(rng.integers(2**63)))
        fits = []
        for rate in ADVI_RATES:
            self.rate.set_value(rate)
            for _ in range(ADVI_STEPS_AT_EACH):
                self.step()
            fits.append([self.group.params_dict[name].get_value() for name in ("mu", "rho")])
        mean, rho = np.mean(fits[-ADVI_AVERAGED:], axis=0)
        if not np.isfinite([mean, rho]).all():
            raise FloatingPointError("ADVI's fit is NaN")
        return mean, np.logaddexp(0, rho)


def _coordinate_names(density: PyMCDensity) -> list[str]:
    return [density.model.rvs_to_values[rv].name for rv in density.model.free_RVs]


def _possible_starts(
    density: PyMCDensity, count: int, rng: np.random.Generator
) -> list[dict[str, Any]]:
    parts = native.split(starting_points(density, rng), density.start)
    parts = [part.astype(v.dtype) for part, v in zip(parts, density.start, strict=True)]
    possible = np.flatnonzero(np.isfinite(density.logp(density.constrain(parts))))
    if not len(possible):
        raise CannotStart(f"Sampling cannot start: {density.why_impossible()}.")
    names = _coordinate_names(density)
    return [
        {name: np.array(part[i]) for name, part in zip(names, parts, strict=True)}
        for i in np.resize(possible, count)
    ]


def _in_chains(
    density: PyMCDensity,
    coordinates: list[Any],
    name: str,
    settings: Sampler,
    diverging: Any = None,
) -> Draws:
    shape = settings.chains, settings.draws
    values = {n: v.reshape(*shape, *v.shape[1:]) for n, v in density.constrain(coordinates).items()}
    return Draws(values, name, None if diverging is None else np.reshape(diverging, shape))


SAMPLERS: Mapping[str, Callable[[PyMCDensity, Sampler], Draw]] = {
    "pymc": _nuts,
    "metropolis": _metropolis,
    "advi": _MeanField,
}
