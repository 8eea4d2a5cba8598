"""Sampling in rounds: on suspicion, draw afresh and longer before believing it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from conjugacy.harness.draws import Draws
from conjugacy.harness.health import health_of
from conjugacy.harness.judgement import Judgement
from conjugacy.harness.result import Health
from conjugacy.harness.sampler import Sampler
from conjugacy.harness.target import Target

# The chance that one round of healthy chains casts suspicion on a right claim. Ours must do so
# twice; supplied draws cannot be drawn again, so they get a stricter limit.
ALPHA = 0.005
ALPHA_SUPPLIED = 0.001

_MOST_ROUNDS = 4
_CHEAP_STEPS = 64

type Judge = Callable[[Draws, float], dict[Any, Judgement]]


@dataclass(frozen=True)
class Sampled:
    draws: Draws
    health: Health
    judgements: Mapping[Any, Judgement]  # empty if the chains are unhealthy


def judged_once(draws: Draws, target: Target, judge: Judge, alpha: float) -> Sampled:
    health = health_of(draws, target.discrete)
    return Sampled(draws, health, judge(draws, alpha) if health.healthy else {})


def judged_in_rounds(
    first: Draws,
    draw: Callable[[Sampler], Draws],
    sampler: Sampler,
    target: Target,
    judge: Judge,
    refuted: Collection[Any],
    needed: bool,
) -> Sampled:
    """`refuted` entries need no second opinion; if `needed`, the verdict rests on sampling."""
    latest = judged_once(first, target, judge, ALPHA)
    suspects, longer, retries = set(refuted), sampler.longer(target), 0
    for _ in range(_MOST_ROUNDS - 1):
        if refuted:
            break
        if not latest.health.healthy:
            if not needed and (retries or latest.draws.steps > _CHEAP_STEPS):
                break
            longer, retries = longer.more_careful(latest.draws), retries + 1
        else:
            doubts = {entry for entry, j in latest.judgements.items() if j.outcome != "pass"}
            if doubts <= suspects or any(
                latest.judgements[e].outcome == "fail" for e in doubts & suspects
            ):
                break
            suspects = doubts
        latest = judged_once(draw(longer), target, judge, ALPHA)
    note = "one round of draws disagrees, and no second one bears that out"
    once = {
        entry: replace(j, outcome="inconclusive", note=note)
        for entry, j in latest.judgements.items()
        if j.outcome == "fail" and entry not in suspects
    }
    return replace(latest, judgements={**latest.judgements, **once})


def drawing(
    target: Target, source: Target, names: Collection[str], rng: np.random.Generator
) -> Callable[[Sampler], Draws]:
    """Draws of the target's free variables and of `names`, by sampling `source`."""

    def draw(sampler: Sampler) -> Draws:
        draws = sampler.run(source, rng)
        points = source.derive(draws.points, only=target.free)
        return draws.holding(target.derive({n: points[n] for n in target.free}, only=names))

    return draw
