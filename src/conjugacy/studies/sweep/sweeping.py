"""`sweep`: one derivation, tried on many problems."""

import numbers
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm

from conjugacy.errors import InputError, require_at_most
from conjugacy.harness import EXIT_CODES, Result, Verdict, check, chosen_seed, require_known
from conjugacy.harness.chains import Sampler
from conjugacy.harness.claims import blaming, data_for, is_users_fault
from conjugacy.harness.density.pymc import PyMCDensity
from conjugacy.harness.entries import WholeClaim
from conjugacy.printing import printable
from conjugacy.records import plain
from conjugacy.studies.parallel import Crash, map_tasks
from conjugacy.studies.sweep.problems import Problems, described

MAX_PROBLEMS = 100_000

_ROWS = (1, 2, 3, 7, 30, 300, 2000)
_DECADES = {"ordinary": 0.5, "extreme": 3.0}


@dataclass(frozen=True)
class Trial:
    """One problem, and what came of it."""

    rows: int
    scales: str  # "ordinary" or "extreme"
    verdict: Verdict
    summary: str


@dataclass(frozen=True, repr=False)
class Sweep:
    """Every trial, smallest first; and the smallest that did not pass, in full."""

    verdict: Verdict
    summary: str
    trials: tuple[Trial, ...]
    data: Mapping[str, Any] | None  # that problem, ready for pm.set_data
    result: Result | None  # its check; None if all passed, or if the derivation raised
    seed: int

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    @property
    def problem(self) -> list[str]:
        """`data`, a line for each name."""
        return described(self.data or {})

    def to_dict(self) -> dict[str, Any]:
        keys = ("verdict", "summary", "trials", "data", "seed")
        return {key: plain(getattr(self, key)) for key in keys} | {
            "result": self.result and self.result.to_dict()
        }

    def __str__(self) -> str:
        lines = [f"{self.verdict.upper()}: {self.summary}", *(f"  {x}" for x in self.problem)]
        return "\n".join(map(printable, [*lines, f"Replay with seed={self.seed}."]))

    __repr__ = __str__


def sweep(
    model: pm.Model,
    derivation: Callable[..., Mapping[str, Any] | WholeClaim],
    *,
    predictive: Callable[..., Mapping[str, Any]] | None = None,
    log_evidence: Callable[..., float] | None = None,
    problems: int = 56,
    rows: Sequence[int] | None = None,
    fixed: Collection[str] = (),
    generate: Callable[[np.random.Generator, int], Mapping[str, Any]] | None = None,
    sampler: Sampler | None = None,
    executor: Executor | None = None,
    seed: int | None = None,
) -> Sweep:
    """Check a derivation on many lopsided problems, and find the smallest on which it fails.

    Args:
        model: A PyMC model whose data and hyperparameters are `pm.Data`.
        derivation: Returns the claim, in any form that `check` takes. Each of its parameters that
            has no default receives the `pm.Data` or observed variable of that name.
        predictive: Returns what `check` takes as `predictive`, from arguments of the same kind.
        log_evidence: Returns the claimed log p(y), from arguments of the same kind.
        problems: How many problems to try.
        rows: The sizes to try; by default from 1 to 2,000.
        fixed: The `pm.Data` to leave as they are.
        generate: `generate(rng, rows)` returns values for the `pm.Data`, in place of ours.
        sampler: The chains for a problem that the exact check cannot settle.
        executor: Shares out the problems. The verdict is the same with or without one.
        seed: Replays a run. By default one is drawn, and reported.

    Example:
        >>> import pymc as pm
        >>> from scipy import stats
        >>> with pm.Model() as model:
        ...     rate = pm.Gamma("rate", 2, pm.Data("b", 1.0))
        ...     y = pm.Poisson("y", rate, observed=pm.Data("seen", [4, 6, 11]))
        >>> def derivation(y, b):  # right only where b = 1
        ...     return {"rate": stats.gamma(2 + y.sum(), scale=1 / (1 / b + len(y)))}
        >>> found = conjugacy.sweep(model, derivation, problems=6, seed=1)
        >>> found.verdict, len(found.data["seen"])
        ('fail', 1)
    """
    if not isinstance(problems, numbers.Integral) or problems < 1:
        raise InputError(f"problems must be a whole number, 1 or more; got {problems!r}.")
    require_at_most(problems, MAX_PROBLEMS, "problems", "Ask for fewer.")
    functions = {"claim": derivation, "predictive": predictive, "log_evidence": log_evidence}
    sweeper = _Sweeper(model, functions, tuple(fixed), generate, sampler, chosen_seed(seed))
    own = PyMCDensity(model)
    # On the model's own data, a derivation that raises is an error in the call and not a finding.
    check(own, **sweeper.arguments(own), sample=False, seed=sweeper.seed)

    kinds = [(n, s) for s in _DECADES for n in _sizes(rows, own)]
    tasks = sorted(
        ((*kinds[i % len(kinds)], i) for i in range(problems)),
        key=lambda task: (task[0], _DECADES[task[1]]),
    )
    outcomes = map_tasks(sweeper, tasks, executor=executor, label="Sweeping")
    trials = [t for t in outcomes if not isinstance(t, Crash)]
    if crash := next((t for t in outcomes if isinstance(t, Crash)), None):
        raise crash.error("The sweep stopped.")

    for verdict in ("fail", "inconclusive"):
        if found := [i for i, t in enumerate(trials) if t.verdict == verdict]:
            smallest, data, result = sweeper.run(tasks[found[0]])
            summary = (
                f"{len(found)} of {problems} problems {'fail' if verdict == 'fail' else 'are open'}"
                f". The smallest has N = {smallest.rows}, at {smallest.scales} scales. "
                f"{smallest.summary}"
            )
            return Sweep(verdict, summary, tuple(trials), data, result, sweeper.seed)
    summary = (
        f"The derivation holds on all {problems} problems, "
        f"with N from {trials[0].rows:,} to {trials[-1].rows:,}."
    )
    return Sweep("pass", summary, tuple(trials), None, None, sweeper.seed)


def _sizes(rows: Sequence[int] | None, own: PyMCDensity) -> list[int]:
    if rows is not None:
        if not len(rows) or not all(isinstance(n, numbers.Integral) and n > 0 for n in rows):
            raise InputError(f"rows must hold whole numbers, 1 or more; got {rows!r}.")
        return list(rows)
    # Under an improper prior, too few rows leave no posterior to be right about.
    least = sum(v.size for v in own.start) + 2 if own.improper else 1
    return sorted({max(n, least) for n in _ROWS})


@dataclass(frozen=True)
class _Sweeper:
    """Runs any one trial from its number alone, so that it matters not which worker does."""

    model: Any
    functions: Mapping[str, Callable[..., Any] | None]
    fixed: tuple[str, ...]
    generate: Callable[[np.random.Generator, int], Mapping[str, Any]] | None
    sampler: Sampler | None
    seed: int

    @cached_property
    def _problems(self) -> Problems:
        return Problems(self.model, self.fixed)

    def __call__(self, task: tuple[int, str, int]) -> Trial:
        return self.run(task)[0]

    def run(self, task: tuple[int, str, int]) -> tuple[Trial, Mapping[str, Any], Result | None]:
        rows, scales, number = task
        rng = np.random.default_rng([self.seed, number])
        if self.generate is None:
            data: Mapping[str, Any] = self._problems.make(rows, _DECADES[scales], rng)
        else:
            data, scales = self.generate(rng, rows), "your"
            for name in data:
                known = (v.name for v in self.model.data_vars)
                require_known(name, known, "generate returns", "pm.Data")
        density, seed = PyMCDensity(self.model, data), int(rng.integers(10**6))
        try:
            arguments = self.arguments(density)
            result = check(density, **arguments, sample=False, seed=seed)
            if result.verdict == "inconclusive":
                result = check(density, **arguments, sampler=self.sampler, seed=seed)
        except InputError as error:
            verdict: Verdict = "fail" if is_users_fault(error) else "inconclusive"
            return Trial(rows, scales, verdict, str(error)), data, None
        return Trial(rows, scales, result.verdict, result.summary), data, result

    def arguments(self, density: PyMCDensity) -> dict[str, Any]:
        """What the user's functions make of this problem, as keywords for `check`."""
        made = {}
        for keyword, function in self.functions.items():
            if function is None and keyword != "claim":
                continue
            who = "The derivation" if keyword == "claim" else keyword
            if not callable(function):
                raise InputError(f"{who} must be a function of the model's pm.Data.")
            data = data_for(function, density, who)
            with blaming(who):
                made[keyword] = function(**data)
                if keyword == "log_evidence" and not np.isfinite(made[keyword]).all():
                    raise InputError(f"is {made[keyword]}")
        return made
