"""PyMC's ADVI, compiled once for a model and then run on whatever data the model holds."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor
from pymc.pytensorf import reseed_rngs

from conjugacy.harness.chains.draws import Draws
from conjugacy.harness.density.pymc import PyMCDensity, split

# Adam's step falls geometrically through these, and the last few fits are averaged. PyMC's default
# optimiser often stops short, which would hide what the mean-field family itself gets wrong.
_RATES, _STEPS_AT_EACH, _AVERAGED = np.geomspace(0.1, 0.001, 100), 100, 25


class Advi:
    """ADVI: independent normals in the sampler's coordinates."""

    def __init__(self, model: pm.Model) -> None:
        self.rate = pytensor.shared(0.0)
        self.names = [model.rvs_to_values[rv].name for rv in model.free_RVs]
        inference = pm.ADVI(model=model, random_seed=0)
        self.group = inference.approx.groups[0]
        self.step = inference.objective.step_function(
            obj_optimizer=pm.adam(learning_rate=self.rate, beta2=0.99),
            score=True,  # with no output, PyMC never advances the generator
        )
        updated = [i.variable for i in self.step.maker.inputs if i.update is not None]
        self.generators = [v for v in updated if isinstance(v.get_value(), np.random.Generator)]
        self.unfitted = {v: v.get_value() for v in updated if v not in self.generators}
        self.step()  # Numba compiles on the first call

    def sample(
        self, density: PyMCDensity, rng: np.random.Generator, *, chains: int, draws: int
    ) -> Draws:
        mean, sd = self._fit(rng)
        flat = rng.normal(mean, sd, (chains * draws, len(mean)))
        flat = np.hstack([flat[:, self.group.ordering[name][1]] for name in self.names])
        return Draws.of(density.constrain(split(flat, density.start)), chains, "ADVI")

    def _fit(self, rng: np.random.Generator) -> tuple[Any, Any]:
        for variable, value in self.unfitted.items():
            variable.set_value(value)
        reseed_rngs(self.generators, int(rng.integers(2**63)))
        fits = []
        for rate in _RATES:
            self.rate.set_value(rate)
            for _ in range(_STEPS_AT_EACH):
                self.step()
            fits.append([self.group.params_dict[name].get_value() for name in ("mu", "rho")])
        mean, rho = np.mean(fits[-_AVERAGED:], axis=0)
        if not np.isfinite([mean, rho]).all():
            raise FloatingPointError("ADVI's fit is NaN")
        return mean, np.logaddexp(0, rho)
