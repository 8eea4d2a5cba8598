"""Draws from a model. Nothing here ever sees a claim."""

import numbers
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugacy.arrays import Seed
from conjugacy.errors import InputError, require_at_most
from conjugacy.harness.chains.draws import Draws
from conjugacy.harness.chains.starts import CannotStart, near_the_start
from conjugacy.harness.density import (
    Density,
    Points,
    density_of,
    every_state,
    sparing_threads,
    take,
)

if TYPE_CHECKING:
    import pymc as pm

    from conjugacy.harness.density.pymc import PyMCDensity

MAX_DRAWS = 1_000_000  # over all chains
MAX_DRAWN_VALUES = 200_000_000  # draws × parameters
MAX_STATES = 1_000_000  # of a model whose variables are all finite and discrete

_SPARE_STARTS = 4


@dataclass(frozen=True, kw_only=True)
class Sampler:
    """Settings for the chains behind the sampled check.

    A model of continuous variables gets NUTS. One whose variables are all discrete, with few enough
    states, is enumerated. Any other gets PyMC's compound step. Compiled models are kept by their
    structure, so a model that differs from an earlier one only in its data compiles nothing.

    Args:
        draws: The draws kept from each chain.
        tune: The steps with which each chain adapts first.
        chains: The number of chains.
        target_accept: The acceptance rate at which NUTS aims. A higher one makes its steps shorter.
        low_rank: Adapt to the correlations between parameters, and not only to their scales.

    Example:
        >>> import pymc as pm
        >>> with pm.Model() as model:
        ...     y = pm.Poisson("y", pm.Gamma("rate", 2, 3), observed=[4, 6, 11])
        >>> conjugacy.Sampler(draws=500, chains=2).draw(model, seed=1).values["rate"].shape
        (2, 500)
    """

    draws: int = 1000
    tune: int = 400
    chains: int = 4
    target_accept: float = 0.8
    low_rank: bool = False

    def __post_init__(self) -> None:
        for name, least in (("draws", 20), ("tune", 20), ("chains", 1)):
            value = getattr(self, name)
            if not isinstance(value, numbers.Integral) or value < least:
                raise InputError(f"{name} must be a whole number, {least} or more; got {value!r}.")
        if not 0 < self.target_accept < 1:
            raise InputError(f"target_accept must lie between 0 and 1; got {self.target_accept}.")
        for what, n in (("draws", self.draws), ("tuning steps", self.tune)):
            require_at_most(n * self.chains, MAX_DRAWS, f"{what} over all chains", "Ask for fewer.")

    def draw(self, model: "pm.Model", seed: Seed = None) -> Draws:
        """Sample a PyMC model's free variables and Deterministics.

        Args:
            model: The model, which is left as it is.
            seed: Replays a run.

        Returns:
            Draws whose `values` map each name to an array shaped (chain, draw, ...).
        """
        density = density_of(model)
        with sparing_threads(density):
            draws = self.run(density.for_sampler, np.random.default_rng(seed))
        return draws.holding(density.with_deterministics(draws.points))

    def run(
        self,
        density: "PyMCDensity",
        rng: np.random.Generator,
        starts: Points | None = None,
        **options: Any,
    ) -> Draws:
        """Sample the free variables, from `starts` or near the model's own. NUTS gets `options`."""
        values = self.draws * self.chains * sum(v.size for v in density.start)
        require_at_most(values, MAX_DRAWN_VALUES, "values (draws × parameters)", "Draw fewer.")
        if states := every_state(density, density.free, MAX_STATES):
            return self._enumerate(density, states, rng)
        starts = starts or near_the_start(density, self.chains + _SPARE_STARTS, rng)
        size: dict[str, Any] = {"chains": self.chains, "tune": self.tune, "draws": self.draws}
        if suits_nuts(density):
            from conjugacy.harness.chains import nuts

            options |= {"target_accept": self.target_accept, "low_rank": self.low_rank}
            return nuts.sample(density, starts, rng, **size, **options)
        from conjugacy.harness.chains.pymc_steps import compound_sample

        return compound_sample(density, starts, rng, self.target_accept, **size)

    def _enumerate(self, density: Density, states: Points, rng: np.random.Generator) -> Draws:
        """Independent draws from the table of every state's probability."""
        logp = np.nan_to_num(density.logp(states), nan=-np.inf, neginf=-np.inf)
        if not np.isfinite(logp.max()):
            raise CannotStart(f"Every state is impossible: {density.why_impossible()}.")
        weights = np.exp(logp - logp.max())
        chosen = rng.choice(len(logp), self.chains * self.draws, p=weights / weights.sum())
        return Draws.of(take(states, chosen), self.chains, "enumeration")


def suits_nuts(density: "PyMCDensity") -> bool:
    """NUTS follows a gradient, which neither a discrete variable nor a black box has."""
    return not density.discrete and density.has_gradient
