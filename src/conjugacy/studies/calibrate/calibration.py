"""Simulation-based calibration: is a posterior right for all the data that its model can give?

Talts et al. (2018), with the log likelihood among the ranked quantities (Modrák et al., 2023).
"""

import math
import numbers
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.errors import InputError, require_at_most
from conjugacy.harness import EXIT_CODES, Blame, Resolution, Verdict, chosen_seed, versions
from conjugacy.harness.chains import Method, Sampler, method_of, require_settings
from conjugacy.harness.density import LOCK
from conjugacy.harness.density.pymc import PyMCDensity
from conjugacy.printing import printable
from conjugacy.records import plain
from conjugacy.studies.calibrate import uniformity, whole_sweep
from conjugacy.studies.calibrate.replicates import Replicates
from conjugacy.studies.calibrate.simulation import Simulator
from conjugacy.studies.calibrate.truth_ranks import Ranks, labels_of
from conjugacy.studies.calibrate.under_test import Subject, subject_of
from conjugacy.studies.calibrate.uniformity import Quantity
from conjugacy.studies.calibrate.verdict import decided, worst_first
from conjugacy.studies.parallel import Crash

SETTINGS = Sampler(draws=500, chains=2)  # ample for the few draws that thinning leaves

FEWEST_SIMULATIONS = 20
MAX_SIMULATIONS = 1_000_000
MAX_RANKS = 50_000_000  # simulations × parameters


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Calibration:
    """The verdict on a posterior over many simulated data sets."""

    title: str
    tested: str  # "the claim", or a sampler's name
    verdict: Verdict
    blame: Blame
    summary: str
    simulations: int  # that were ranked
    failures: tuple[Crash, ...]  # one for each that was not
    draws: int  # among which the truth was ranked, typically
    joint: bool  # or else each entry of the claim was ranked alone
    alpha: float  # a right posterior is rejected at no more than this rate
    quantities: tuple[Quantity, ...]
    ranks: Array  # (simulations, quantities), as fractions
    band: tuple[Array, Array]  # for each quantity's `ecdf`
    rules_out: Resolution | None
    seed: int
    versions: Mapping[str, str]

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    @property
    def p_value(self) -> float:
        """Over all the quantities."""
        return min(quantity.p_value for quantity in self.quantities)

    @property
    def worst_first(self) -> list[Quantity]:
        return worst_first(self.quantities)

    @property
    def idata(self) -> Any:
        """The ranks as the group "prior_sbc", which `arviz.plot_ecdf_pit` draws."""
        import xarray

        labels = [quantity.label for quantity in self.quantities]
        ranks = xarray.Dataset(
            {"rank": (("chain", "draw", "quantity"), self.ranks[None])}, {"quantity": labels}
        )
        return xarray.DataTree.from_dict({"prior_sbc": ranks})

    def to_dict(self) -> dict[str, Any]:
        keys = (
            "verdict blame summary title tested simulations draws joint alpha p_value rules_out "
            "seed versions"
        )
        fields = ("label", "p_value", "fault", "coverage")
        return {key: plain(getattr(self, key)) for key in keys.split()} | {
            "failures": [str(crash) for crash in self.failures],
            "quantities": [{key: getattr(q, key) for key in fields} for q in self.quantities],
        }

    def __str__(self) -> str:
        lines = [f"{self.verdict.upper()}: {self.summary}"]
        lines += [f"This pass rules out {self.rules_out}."] if self.rules_out else []
        lines += [f"Replay with seed={self.seed}."]
        return "\n".join(map(printable, lines))

    __repr__ = __str__


def calibrate(
    subject: Any,
    *data: Any,
    sampler: Any = None,
    settings: Sampler | None = None,
    simulations: int = 1000,
    rows: int | None = None,
    alpha: float = 0.01,
    executor: Executor | None = None,
    seed: int | None = None,
    **options: Any,
) -> Calibration:
    """Draw parameters and data from a PyMC model, and rank each truth within its posterior.

        calibrate("poisson")                    # a pair of the catalog
        calibrate(prior, X, y)                  # a closed form, with arguments as for `compare`
        calibrate(model, lambda y: {...})       # your claim, as a function of the data
        calibrate(model, Gibbs({...}))          # a whole sweep of your updates
        calibrate(model, sampler="advi")        # a sampler, on a model or on any pair's twin

    Of the observed values only the shape is used.

    Args:
        subject: A pair's name, a prior from `conjugacy.analytic`, or a PyMC model.
        *data: After a prior, data as for `compare`. After a model, the claim: a function whose
            parameters without defaults name observed variables and `pm.Data`.
        sampler: Is tested in place of the closed form: "nutpie", "pymc", "metropolis", "advi", a
            `Sampler`, or a function of (model, seed). A model with no claim gets nutpie.
        settings: The length and number of chains, for a sampler given by name.
        simulations: How many data sets to simulate.
        rows: The size of the catalog's problem, where no data are given.
        alpha: A right posterior is rejected at no more than this rate.
        executor: Shares out the simulations. The verdict is the same with or without one.
        seed: Replays a run. By default one is drawn, and reported.
        **options: After a prior, the keywords of its `update`.

    Example:
        >>> import pymc as pm
        >>> from scipy import stats
        >>> with pm.Model() as model:
        ...     y = pm.Poisson("y", pm.Gamma("rate", 2, 3), observed=[4, 6, 11])
        >>> def claim(y):
        ...     return {"rate": stats.gamma(2 + y.sum(), scale=1 / (3 + len(y)))}
        >>> conjugacy.calibrate(model, claim, simulations=100, seed=1).verdict
        'pass'
    """
    _require_sound(simulations, alpha)
    seed, settings = chosen_seed(seed), settings or SETTINGS
    require_settings(settings)
    method = None if sampler is None else method_of(sampler, settings)
    with LOCK:
        under_test = subject_of(subject, data, options, rows, seed)
        if under_test.model is subject and under_test.claim and method:
            raise InputError("Calibrate a claim or a sampler; give one of them.")
        method = method or (None if under_test.claim else method_of("nutpie", settings))
        density = _checked_density(under_test, method, simulations)
    done = Replicates(under_test, method, seed).run(simulations, executor)
    return _judged(done, density, under_test, method, alpha, seed)


def _require_sound(simulations: int, alpha: float) -> None:
    if not isinstance(simulations, numbers.Integral) or simulations < FEWEST_SIMULATIONS:
        raise InputError(
            f"simulations must be a whole number, {FEWEST_SIMULATIONS} or more; "
            f"got {simulations!r}."
        )
    require_at_most(simulations, MAX_SIMULATIONS, "simulations", "Ask for fewer.")
    if not (isinstance(alpha, numbers.Real) and 1e-6 <= alpha <= 0.5):
        raise InputError(f"alpha must lie between 1e-6 and 0.5; got {alpha!r}.")


def _checked_density(subject: Subject, method: Method | None, simulations: int) -> PyMCDensity:
    density = Simulator(subject.model).density
    size = sum(math.prod(density.shapes[name]) for name in density.free)
    require_at_most(size * simulations, MAX_RANKS, "ranks (simulations × parameters)", "Run fewer.")
    if method and method.kind != "nutpie" and not method.suits(density):
        raise InputError(
            f"{method.name} needs gradients, and '{min(density.discrete)}' is discrete. "
            "Try metropolis."
        )
    return density


def _judged(
    done: Sequence[Ranks | Crash],
    density: PyMCDensity,
    subject: Subject,
    method: Method | None,
    alpha: float,
    seed: int,
) -> Calibration:
    ranked = [result for result in done if isinstance(result, Ranks)]
    failures = tuple(result for result in done if isinstance(result, Crash))
    if len(ranked) < FEWEST_SIMULATIONS / 2:
        raise failures[0].error(f"{len(failures):,} of {len(done):,} simulations failed.")
    if sweeps := [result for result in ranked if isinstance(result, whole_sweep.Swept)]:
        rng = np.random.default_rng(seed)
        quantities, ranks, verdict, summary = whole_sweep.judged(sweeps, failures, alpha, rng)
        # Each truth is ranked among all the sweeps' ends, which vary as much as the truths do.
        tested, draws, size, banded = "the sweep", len(sweeps), None, len(sweeps) // 2
    else:
        quantities, ranks = _quantities(ranked, density, alpha)
        draws = int(np.median([result.draws for result in ranked]))
        rounded = sum(result.rounded for result in ranked)
        verdict, summary = decided(quantities, len(ranked), failures, draws, rounded)
        size = uniformity.resolution(len(ranked), draws, len(quantities), alpha)
        tested, banded = method.name if method else "the claim", len(ranked)
    if subject.approximate and method is None and verdict != "inconclusive":
        verdict, summary = "approximate", f"The closed form is an approximation. {summary}"
    return Calibration(
        title=subject.title,
        tested=tested,
        verdict=verdict,
        blame=("sampler" if method else "claim") if verdict == "fail" else None,
        summary=summary,
        simulations=len(ranked),
        failures=failures,
        draws=draws,
        joint=ranked[0].joint,
        alpha=alpha,
        quantities=quantities,
        ranks=ranks,
        band=uniformity.band(banded, len(quantities), alpha),
        rules_out=size if verdict == "pass" else None,
        seed=seed,
        versions=versions(),
    )


def _quantities(
    ranked: Sequence[Ranks], density: PyMCDensity, alpha: float
) -> tuple[tuple[Quantity, ...], Array]:
    keys = list(ranked[0].values)
    if any(result.values.keys() != set(keys) for result in ranked):
        raise InputError("The claim must state the same variables, whatever the data.")
    ranks = np.array([np.concatenate([result.values[key] for key in keys]) for result in ranked])
    named = [(label, key[2]) for key in keys for label in labels_of(key, density)]
    quantities = tuple(
        uniformity.judged(label, likelihood, column, len(named), alpha)
        for (label, likelihood), column in zip(named, ranks.T, strict=True)
    )
    return quantities, ranks
