"""Draws from a model. Nothing here ever sees a claim."""

import numbers
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugacy.arrays import Array, Seed
from conjugacy.errors import InputError, require_at_most
from conjugacy.harness.chains.draws import Draws
from conjugacy.harness.density import every_state, sparing_threads
from conjugacy.progress import progress

if TYPE_CHECKING:
    from conjugacy.harness.density.pymc import PyMCDensity

MAX_DRAWS = 1_000_000  # over all chains
MAX_DRAWN_VALUES = 200_000_000  # draws × parameters
MAX_STATES = 1_000_000  # of a model whose variables are all finite and discrete


class CannotStart(InputError):
    """No starting point has a finite density and gradient."""


@dataclass(frozen=True, kw_only=True)
class Sampler:
    """Settings for NUTS. `draws` and `tune` count per chain.

    Compiled models are kept for the life of the process, by their structure: a model that differs
    from an earlier one only in its `pm.Data` compiles nothing.
    """

    draws: int = 1000
    tune: int = 400
    chains: int = 4
    target_accept: float = 0.8
    low_rank: bool = False  # adapt to correlations too, not only to scales

    def __post_init__(self) -> None:
        for name, least in (("draws", 20), ("tune", 20), ("chains", 1)):
            value = getattr(self, name)
            if not isinstance(value, numbers.Integral) or value < least:
                raise InputError(f"{name} must be a whole number, {least} or more; got {value!r}.")
        if not 0 < self.target_accept < 1:
            raise InputError(f"target_accept must lie between 0 and 1; got {self.target_accept}.")
        for what, n in (("draws", self.draws), ("tuning steps", self.tune)):
            require_at_most(n * self.chains, MAX_DRAWS, f"{what} over all chains", "Ask for fewer.")

    def draw(self, model: Any, seed: Seed = None) -> Draws:
        """Sample a PyMC model's free variables and Deterministics."""
        from conjugacy.harness.density.pymc import PyMCDensity

        density = PyMCDensity(model)
        with sparing_threads(density):
            draws = self.run(density, np.random.default_rng(seed))
        return draws.holding(density.with_deterministics(draws.points))

    def run(self, density: "PyMCDensity", rng: np.random.Generator) -> Draws:
        """Sample the free variables."""
        values = self.draws * self.chains * sum(v.size for v in density.start)
        require_at_most(values, MAX_DRAWN_VALUES, "values (draws × parameters)", "Draw fewer.")
        if not density.discrete:
            return self._nuts(density, rng)
        states = every_state(density, list(density.free), MAX_STATES)
        return self._enumerate(density, states, rng) if states else self._compound(density, rng)

    def longer(self, density: "PyMCDensity") -> "Sampler":
        """Four times the draws, as far as the limits allow."""
        most = min(MAX_DRAWS, MAX_DRAWN_VALUES // sum(v.size for v in density.start))
        return replace(self, draws=min(4 * self.draws, most // self.chains))

    def more_careful(self, after: Draws) -> "Sampler":
        """Shorter steps and longer tuning; and correlations learnt, if paths were long."""
        return replace(
            self,
            tune=max(self.tune, min(1500, MAX_DRAWS // self.chains)),
            target_accept=1 - (1 - self.target_accept) / 4,
            low_rank=self.low_rank or after.steps > 30,
        )

    def _nuts(self, density: "PyMCDensity", rng: np.random.Generator) -> Draws:
        from conjugacy.harness.chains import nutpie_model as native

        starts, done = starting_points(density, rng), [0]

        def note(chains: list[Any]) -> None:
            done[0] = sum(chain.finished_draws for chain in chains)

        running = native.sample(
            native.for_nutpie(density, lambda seed: starts[seed % len(starts)]),
            draws=self.draws,
            tune=self.tune,
            chains=self.chains,
            target_accept=self.target_accept,
            adaptation="low_rank" if self.low_rank else "diag",
            seed=int(rng.integers(2**63)),
            progress_bar=False,
            progress_callback=note,
            return_raw_trace=True,
            blocking=False,  # a blocking call swallows Ctrl-C and returns half a trace
        )
        with progress("Sampling", self.chains * (self.tune + self.draws)) as update:
            values, stats = _wait(running, lambda: update(done[0])).get_arrow_trace()

        def column(batches: Any, name: str) -> Any:
            import pyarrow

            kept = [pyarrow.record_batch(b)[name].slice(self.tune) for b in batches]
            flat = [c.flatten() if name == "x" else c for c in kept]
            return np.stack([c.to_numpy(zero_copy_only=False) for c in flat])

        flat = column(values, "x").reshape(self.chains * self.draws, -1)
        points = density.constrain(native.split(flat, density.start))
        return Draws(
            self._in_chains(points),
            "NUTS (nutpie)",
            column(stats, "diverging"),
            float(column(stats, "n_steps").mean()),
        )

    def _enumerate(self, density: "PyMCDensity", states: Any, rng: np.random.Generator) -> Draws:
        """Independent draws from the table of every state's probability."""
        logp = np.nan_to_num(density.logp(states), nan=-np.inf, neginf=-np.inf)
        if not np.isfinite(logp.max()):
            raise CannotStart(f"Every state is impossible: {density.why_impossible()}.")
        weights = np.exp(logp - logp.max())
        chosen = rng.choice(len(logp), self.chains * self.draws, p=weights / weights.sum())
        return Draws(self._in_chains({n: v[chosen] for n, v in states.items()}), "enumeration")

    def _compound(self, density: "PyMCDensity", rng: np.random.Generator) -> Draws:
        """NUTS has no gradient for a discrete variable; PyMC gives those their own steps."""
        import pymc as pm

        done = iter(range(1, MAX_DRAWS * 2 + 1))
        smooth = {"nuts": {"target_accept": self.target_accept}}
        with progress("Sampling", self.chains * (self.tune + self.draws)) as update:
            try:
                idata = pm.sample(
                    self.draws,
                    tune=self.tune,
                    chains=self.chains,
                    cores=1,
                    model=density.model,
                    var_names=list(density.free),
                    random_seed=rng,
                    quiet=True,
                    compute_convergence_checks=False,
                    callback=lambda **_: update(next(done)),
                    **(smooth if len(density.discrete) < len(density.free) else {}),
                )
            except pm.exceptions.SamplingError as error:
                raise CannotStart(f"Sampling cannot start: {density.why_impossible()}.") from error
        diverging = idata.sample_stats.get("diverging")
        draws = Draws(
            {name: idata.posterior[name].values for name in density.free},
            "PyMC's compound step",
            None if diverging is None else diverging.values,
        )
        if draws.shape != (self.chains, self.draws):  # PyMC returns what it has after Ctrl-C
            raise KeyboardInterrupt
        return draws

    def _in_chains(self, points: Any) -> dict[str, Any]:
        return {n: v.reshape(self.chains, self.draws, *v.shape[1:]) for n, v in points.items()}


def starting_points(density: "PyMCDensity", rng: np.random.Generator) -> Array:
    """Candidate starting points. nutpie tries them at random until one has a finite density."""
    tries = 64
    parts = density.jittered(tries, rng)
    if not np.isfinite(density.logp(density.constrain([p[:4] for p in parts]))).any():
        prior = density.run(density.graph.unconstrain(), density.scattered(tries, rng))
        far = density.jittered(tries, rng, width=10.0)
        parts = [np.concatenate(three) for three in zip(parts, prior, far, strict=True)]
        possible = np.isfinite(density.logp(density.constrain(parts)))
        if not possible.any():
            raise CannotStart(f"NUTS cannot start: {density.why_impossible()}.")
        parts = [part[possible] for part in parts]
    return np.hstack([part.reshape(len(part), -1) for part in parts])


def _wait(running: Any, tick: Any) -> Any:
    while True:
        try:
            return running.wait(timeout=0.2)
        except TimeoutError:
            tick()
        except RuntimeError as error:
            raise CannotStart(f"NUTS cannot start: {str(error).splitlines()[0]}") from error
        except BaseException:
            running.cancel()
            raise
