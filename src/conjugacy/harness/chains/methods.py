"""The samplers that a study can put on trial: by name, by settings, or as a user's function."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness.chains.draws import Draws, supplied
from conjugacy.harness.chains.sampler import Sampler
from conjugacy.harness.chains.starts import near_the_start
from conjugacy.harness.claims import data_for

if TYPE_CHECKING:
    from conjugacy.harness.density.pymc import PyMCDensity

NAMED = ("nutpie", "pymc", "metropolis", "advi")

# Samples the model that it was prepared for, with whatever data the density holds now.
type Draw = Callable[["PyMCDensity", np.random.Generator], Draws]


@dataclass(frozen=True)
class Method:
    """One way to draw from a posterior: one of `NAMED`, or a user's `function`."""

    name: str
    kind: str
    settings: Sampler
    function: Callable[..., Any] | None = None

    def suits(self, density: "PyMCDensity") -> bool:
        """A discrete variable has no gradient to follow."""
        return not density.discrete or self.kind in ("metropolis", "function")

    def prepared(self, density: "PyMCDensity") -> Draw:
        """Compile what can be, so that each draw afterwards costs the sampling alone."""
        if self.kind == "function":
            return self._call
        if self.kind == "nutpie":
            Sampler(draws=20, tune=20, chains=1).run(density, np.random.default_rng(0))
            return self.settings.run
        size: dict[str, Any] = {"chains": self.settings.chains, "draws": self.settings.draws}
        if self.kind == "advi":
            from conjugacy.harness.chains.advi import Advi

            return partial(Advi(density.model).sample, **size)
        from conjugacy.harness.chains.pymc_steps import StepMethod

        accept = self.settings.target_accept
        model = density.model
        step = (
            StepMethod.nuts(model, accept) if self.kind == "pymc" else StepMethod.metropolis(model)
        )

        def draw(density: "PyMCDensity", rng: np.random.Generator, **size: int) -> Draws:
            return step.sample(density, near_the_start(density, size["chains"], rng), rng, **size)

        draw(density, np.random.default_rng(0), chains=1, draws=1, tune=0)  # Numba compiles now
        return partial(draw, **size, tune=self.settings.tune)

    def _call(self, density: "PyMCDensity", rng: np.random.Generator) -> Draws:
        assert self.function is not None
        data = data_for(self.function, density, f"The sampler {self.name}", skip=2)
        drawn = self.function(density.model, int(rng.integers(2**31)), **data)
        return supplied(drawn, density, density.free)


def require_settings(settings: Any) -> None:
    if not isinstance(settings, Sampler):
        raise InputError(f"settings must be a conjugacy.Sampler, not a {type(settings).__name__}.")


def method_of(sampler: Any, settings: Sampler, name: str | None = None) -> Method:
    """`settings` are for a sampler that is given by name."""
    if isinstance(sampler, Sampler):
        return Method(name or "nutpie", "nutpie", sampler)
    if isinstance(sampler, str) and sampler.lower() in NAMED:
        return Method(name or sampler.lower(), sampler.lower(), settings)
    if not callable(sampler):
        raise InputError(
            f"{sampler!r} is no sampler. Name one of {', '.join(NAMED)} (the first two are NUTS), "
            "or give a function of (model, seed) that returns draws."
        )
    name = name or getattr(sampler, "__name__", type(sampler).__name__).strip("<>")
    try:
        inspect.signature(sampler).bind_partial("model", "seed")
    except TypeError:
        raise InputError(f"The sampler {name} must take (model, seed).") from None
    return Method(name, "function", settings, sampler)


def methods_of(samplers: Any, settings: Sampler) -> list[Method]:
    """From one sampler, a list of them, or a dict that gives each its name."""
    if isinstance(samplers, Mapping):
        return [method_of(sampler, settings, str(name)) for name, sampler in samplers.items()]
    listed = samplers if isinstance(samplers, list | tuple) else [samplers]
    methods = [method_of(sampler, settings) for sampler in listed]
    names = [method.name for method in methods]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two samplers are named {twice[0]}. Give each its own name.")
    return methods
