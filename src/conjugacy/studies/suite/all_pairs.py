"""Every pair of the catalog against its twin, and samplers against the pairs."""

import time
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from conjugacy import catalog
from conjugacy.catalog import Pair
from conjugacy.errors import InputError
from conjugacy.harness import (
    EXIT_CODES,
    Blame,
    Outcome,
    Result,
    Verdict,
    check,
    chosen_seed,
    overall,
    versions,
)
from conjugacy.harness.chains import Method, Sampler, methods_of, require_settings
from conjugacy.harness.density import LOCK
from conjugacy.harness.detail import Detached
from conjugacy.printing import printable
from conjugacy.records import plain
from conjugacy.studies.calibrate import ROWS, require_rows
from conjugacy.studies.parallel import Crash, map_tasks
from conjugacy.studies.suite.sampler_trials import SamplerTrial, Standing, standings, trial

type Contender = str | Sampler | Callable[..., object]

CRASH_EXIT_CODE = 4
_MOST_NAMED = 5


@dataclass(frozen=True, kw_only=True)
class PairCheck:
    """One pair's `result`, or else its `crash`, which is inconclusive."""

    name: str
    title: str
    group: str
    formulas: Mapping[str, str]
    result: Result | None = None  # with its tables and curves, but without its draws
    crash: Crash | None = None
    trials: tuple[SamplerTrial, ...] = ()
    seconds: float | None = None

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict if self.result else "inconclusive"

    @property
    def checks(self) -> Mapping[str, Outcome]:
        return self.result.checks if self.result else {"exact": "skipped", "sampled": "skipped"}

    @property
    def summary(self) -> str:
        return self.result.summary if self.result else f"It crashed: {self.crash}"

    def to_dict(self) -> dict[str, Any]:
        keys = "name title group verdict checks summary crash seconds"
        result = self.result.to_dict() if self.result else {}
        result.pop("versions", None)
        trials = [
            plain(t) | plain({"error": t.error, "draws_per_second": t.speed}) for t in self.trials
        ]
        own = {key: plain(getattr(self, key)) for key in keys.split()}
        return own | result | ({"samplers": trials} if trials else {})


@dataclass(frozen=True, kw_only=True, repr=False)
class Suite:
    """The verdicts on some pairs, and on any samplers that were tried on them."""

    pairs: tuple[PairCheck, ...]
    rows: int
    seed: int
    versions: Mapping[str, str]

    @property
    def trials(self) -> list[SamplerTrial]:
        return [t for pair in self.pairs for t in pair.trials]

    @property
    def samplers(self) -> tuple[Standing, ...]:
        """Best first."""
        return standings(self.trials)

    @property
    def verdict(self) -> Outcome:
        return overall([*(p.verdict for p in self.pairs), *(t.verdict for t in self.trials)])

    @property
    def blame(self) -> Blame:
        if self.verdict != "fail":
            return None
        return "claim" if any(pair.verdict == "fail" for pair in self.pairs) else "sampler"

    @property
    def exit_code(self) -> int:
        """A crash is no failure, and does not hide one."""
        crashed = any(p.crash for p in self.pairs) or any(t.crash for t in self.trials)
        return CRASH_EXIT_CODE if crashed and self.verdict != "fail" else EXIT_CODES[self.verdict]

    @property
    def summary(self) -> str:
        pairs, trials = self.pairs, [(p.name, t) for p in self.pairs for t in p.trials]
        passed = sum(pair.verdict == "pass" for pair in pairs)
        said = [f"{passed} of {len(pairs)} closed forms pass{'es' * (passed == 1)}."]
        for word in ("fail", "inconclusive", "crashed"):
            if names := [pair.name for pair in pairs if state(pair) == word]:
                said.append(f"{_PAIR_WORDS[word]}: {_some(names)}.")
        for word, sentence in _TRIAL_WORDS.items():
            for sampler in dict.fromkeys(t.sampler for _, t in trials):
                if names := [n for n, t in trials if t.sampler == sampler and state(t) == word]:
                    said.append(sentence.format(sampler, _some(names)))
        return " ".join(said)

    def to_dict(self) -> dict[str, Any]:
        keys = ("verdict", "blame", "summary", "rows", "seed", "versions", "samplers")
        pairs = [pair.to_dict() for pair in self.pairs]
        return {key: plain(getattr(self, key)) for key in keys} | {"pairs": pairs}

    def __str__(self) -> str:
        lines = [f"{self.verdict.upper()}: {self.summary}"]
        lines += [f"  {p.name}: {p.summary}" for p in self.pairs if p.verdict != "pass"]
        lines += [
            f"  {place}. {s.sampler}: error {s.error:.2g}, "
            f"{s.draws_per_second:,.0f} effective draws a second"
            for place, s in enumerate(self.samplers, 1)
        ]
        return "\n".join(map(printable, [*lines, f"Replay with seed={self.seed}."]))

    __repr__ = __str__


_PAIR_WORDS = {"fail": "Wrong", "inconclusive": "Unsettled", "crashed": "Crashed"}
_TRIAL_WORDS = {
    "fail": "The draws of {} are wrong on {}.",
    "inconclusive": "The chains of {} are too poor to judge on {}.",
    "crashed": "The sampler {} crashed on {}.",
}


def state(judged: PairCheck | SamplerTrial) -> str:
    """The verdict, or "crashed"."""
    return "crashed" if judged.crash else judged.verdict


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def suite(
    pairs: str | Pair | Iterable[str | Pair] | None = None,
    *,
    samplers: Contender | Iterable[Contender] | Mapping[str, Contender] = (),
    settings: Sampler | None = None,
    rows: int = ROWS,
    executor: Executor | None = None,
    seed: int | None = None,
) -> Suite:
    """Check every pair of the catalog, or those named, each on a lopsided problem.

    Args:
        pairs: Names from the catalog, or `Pair`s of your own. The default is the whole catalog.
        samplers: Samplers to rank against the exact posteriors. Each is "nutpie", "pymc",
            "metropolis", "advi", a `Sampler`, or a function of (model, seed) that returns draws.
            A dict gives each its name.
        settings: The length and number of chains, for the check and for samplers given by name.
        rows: The size of each problem.
        executor: Shares out the pairs. The verdicts are the same with or without one.
        seed: Replays a run. A pair gets the same problem whichever others are named.

    Example:
        >>> import conjugacy
        >>> found = conjugacy.suite("poisson", seed=1)
        >>> found.verdict, [pair.name for pair in found.pairs]
        ('pass', ['poisson'])
    """
    chosen, seed, settings = _chosen(pairs), chosen_seed(seed), settings or Sampler()
    require_rows(rows)
    require_settings(settings)
    work = partial(_check_pair, methods_of(samplers, settings), settings, rows, seed)
    results = map_tasks(work, chosen, executor=executor, label="Checking pairs")
    checks = tuple(
        _headed(pair, crash=result) if isinstance(result, Crash) else result
        for pair, result in zip(chosen, results, strict=True)
    )
    return Suite(pairs=checks, rows=rows, seed=seed, versions=versions())


def _chosen(pairs: Any) -> list[Pair]:
    if pairs is None:
        return list(catalog.PAIRS.values())
    listed = [pairs] if isinstance(pairs, str) or not isinstance(pairs, Iterable) else list(pairs)
    if not listed:
        raise InputError("No pair is named, so nothing would be checked. Leave pairs out for all.")
    found = (pair if isinstance(pair, Pair) else catalog.pair_named(str(pair)) for pair in listed)
    return list({id(pair): pair for pair in found}.values())


def _check_pair(
    methods: Sequence[Method], settings: Sampler, rows: int, seed: int, pair: Pair
) -> PairCheck:
    rng = np.random.default_rng([seed, zlib.crc32(pair.name.encode())])
    own_seed = int(rng.integers(10**6))
    with LOCK:
        start = time.perf_counter()
        problem = pair.problem(rng, rows)
        case = pair.case(problem.prior, *problem.data, **problem.options)
        result = check(**case.arguments(), sampler=settings, seed=own_seed)
        result = replace(result, samples={}, exhibits=Detached(result.detail))
        seconds = time.perf_counter() - start
    # A closed form that the exact check does not confirm is no truth to hold a sampler against.
    confirmed = result.checks["exact"] == "pass"
    trials = tuple(trial(method, case, own_seed) for method in methods if confirmed)
    return _headed(pair, result=result, trials=trials, seconds=seconds)


def _headed(pair: Pair, **found: Any) -> PairCheck:
    return PairCheck(
        name=pair.name, title=pair.title, group=pair.group, formulas=pair.formulas, **found
    )
