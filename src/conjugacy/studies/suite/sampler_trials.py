"""Samplers against the truth: each one's draws of a posterior that is known exactly."""

import math
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from conjugacy.catalog import Case
from conjugacy.harness import Blame, Outcome, Row, check
from conjugacy.harness.chains import Method
from conjugacy.harness.density import LOCK, wrap
from conjugacy.harness.density.pymc import PyMCDensity
from conjugacy.studies.parallel import Crash


@dataclass(frozen=True)
class SamplerTrial:
    """One sampler on one pair."""

    sampler: str
    verdict: Outcome
    summary: str
    blame: Blame = None
    mean_error: float = math.nan  # the largest |sampled − exact mean|, in exact sds
    narrowest: float = math.nan  # the smallest sampled sd / exact sd
    widest: float = math.nan
    effective_draws: float = math.nan  # the smallest ESS, bulk or tail
    seconds: float = math.nan  # of tuning and sampling; compiling is left out where it can be
    crash: Crash | None = None

    @property
    def error(self) -> float:
        """The furthest that a mean or an sd is from the exact one, in exact sds."""
        return float(np.fmax.reduce([self.mean_error, 1 - self.narrowest, self.widest - 1]))

    @property
    def speed(self) -> float:
        """Effective draws per second."""
        return self.effective_draws / self.seconds


@dataclass(frozen=True)
class Standing:
    """One sampler over all the pairs that it ran on. Error and speed are medians over them."""

    sampler: str
    passed: int
    failed: int
    inconclusive: int
    crashed: int
    error: float
    narrowest: float
    widest: float
    draws_per_second: float  # effective ones
    error_rank: int = 0
    speed_rank: int = 0


def trial(method: Method, case: Case, seed: int) -> SamplerTrial:
    """The sampler gets the twin as its story tells it, not the form that is easier to sample."""
    try:
        with LOCK:
            return _trial(method, case, seed)
    except (Exception, SystemExit) as error:
        crash = Crash.of(error)
        return SamplerTrial(method.name, "inconclusive", f"It crashed: {crash}", crash=crash)


def _trial(method: Method, case: Case, seed: int) -> SamplerTrial:
    density = PyMCDensity(case.model)
    if not method.suits(density):
        return SamplerTrial(
            method.name, "skipped", "It needs gradients, and the parameter is discrete."
        )
    draw = method.prepared(density)
    start = time.perf_counter()
    draws = draw(density, np.random.default_rng([seed, 1]))
    seconds = time.perf_counter() - start
    stats = {} if draws.diverging is None else {"diverging": draws.diverging}
    posterior = replace(case, predictive=None, new_data=None, log_evidence=None, sample_from=None)
    result = check(
        **posterior.arguments(),
        idata={"posterior": draws.values, "sample_stats": stats},
        seed=seed,
    )
    assert result.health is not None
    rows = [row for row in result.detail.rows if row.label not in density.circular]
    for name in density.circular:
        rows += _angle_rows(name, draws.points[name], case.claim[name], seed)
    return SamplerTrial(
        method.name,
        result.verdict,
        result.summary,
        result.blame,
        *_errors(rows),
        min(result.health.ess_bulk, result.health.ess_tail),
        seconds,
    )


def _angle_rows(name: str, drawn: Any, dist: Any, seed: int) -> list[Row]:
    """Moments on the turn around the posterior's centre. Across the cut at ±π they are noise."""
    exact = dist.rvs(size=200_000, random_state=np.random.default_rng(seed))
    low = np.angle(np.exp(1j * exact).mean()) - np.pi
    exact, drawn = wrap(exact, low), wrap(drawn, low)
    return [
        Row(name, "mean", name, exact.mean(), drawn.mean(), math.nan),
        Row(name, "sd", name, exact.std(), drawn.std(), math.nan),
    ]


def _errors(rows: Sequence[Row]) -> tuple[float, float, float]:
    sds = {row.label: row for row in rows if row.quantity == "sd" and row.claimed > 0}
    means = [row for row in rows if row.quantity == "mean" and row.label in sds]
    shifts = [abs(row.sampled - row.claimed) / sds[row.label].claimed for row in means]
    ratios = [row.sampled / row.claimed for row in sds.values()] or [math.nan]
    return max(shifts, default=math.nan), min(ratios), max(ratios)


def standings(trials: Sequence[SamplerTrial]) -> tuple[Standing, ...]:
    """Best first.

    Among samplers that were never wrong, the error is Monte Carlo noise, so speed decides. The rest
    follow, by error.
    """
    names = dict.fromkeys(t.sampler for t in trials)
    every = [_standing(name, [t for t in trials if t.sampler == name]) for name in names]

    def error(s: Standing) -> float:
        return math.inf if math.isnan(s.error) else s.error

    def slowness(s: Standing) -> float:
        return 0.0 if math.isnan(s.draws_per_second) else -s.draws_per_second

    def merit(s: Standing) -> tuple[int, float]:
        sound = s.passed and not s.failed and not s.crashed
        return (0, slowness(s)) if sound else (1, error(s))

    by_error, by_speed = ([s.sampler for s in sorted(every, key=k)] for k in (error, slowness))
    return tuple(
        replace(
            s, error_rank=by_error.index(s.sampler) + 1, speed_rank=by_speed.index(s.sampler) + 1
        )
        for s in sorted(every, key=merit)
    )


def _standing(name: str, trials: Sequence[SamplerTrial]) -> Standing:
    verdicts = ["crashed" if t.crash else t.verdict for t in trials]

    def over_pairs(figure: str) -> list[float]:
        values = [getattr(t, figure) for t in trials]
        return [value for value in values if not math.isnan(value)] or [math.nan]

    return Standing(
        name,
        passed=verdicts.count("pass"),
        failed=verdicts.count("fail"),
        inconclusive=verdicts.count("inconclusive"),
        crashed=verdicts.count("crashed"),
        error=statistics.median(over_pairs("error")),
        narrowest=min(over_pairs("narrowest")),
        widest=max(over_pairs("widest")),
        draws_per_second=statistics.median(over_pairs("speed")),
    )
