"""Where the draws that a step is compared with come from: the sharpest source that applies."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import special

from conjugacy.harness.claims import recognise
from conjugacy.harness.density import every_state
from conjugacy.harness.derive import conditional_of
from conjugacy.harness.entries.step.conditional import Along
from conjugacy.harness.entries.step.quadrature import Draw, by_quadrature
from conjugacy.harness.entries.step.walk import Walk

_MOST_STATES = 4096
_MOST_CELLS = 20_000_000  # states × the size of the data
_LARGEST_COUNT = 2.0**53
_FEWEST_WALKERS = 400
_MOST_TIMES = 3  # steps in a row from each value, which spares our sampler


@dataclass(frozen=True)
class Pairs:
    """If the step is right, `before` and `after` have the same distribution."""

    before: Any  # (copies, n, ...); spare copies make the comparison sharper
    after: Any  # (n, ...)


class Reference(Protocol):
    along: Along
    pilot: Any  # a few hundred values from about the conditional, which set the tests' scales
    is_exact: bool = False
    copies: int = 1
    reach: Any = 1.0  # for each component, the share of a step's error that shows in the pairs

    def pairs(self, calls: int, rng: np.random.Generator) -> Pairs:
        """At the cost of about this many calls of the step."""

    def undone(self, pairs: Pairs, rng: np.random.Generator) -> Pairs | None:
        """If `before` may itself be off: `after`, and then `after` moved on by a right sampler."""
        return None


class Exact(Reference):
    """Independent draws from the conditional, each then handed to the step."""

    is_exact = True

    def __init__(self, along: Along, draw: Draw, rng: np.random.Generator) -> None:
        self.along, self._draw = along, draw
        self.pilot = draw(_pilot_size(along), rng)
        self.copies = 1 if along.remembers or along.start.size > 16 else 4

    def pairs(self, calls: int, rng: np.random.Generator) -> Pairs:
        before = np.stack([self._draw(calls, rng) for _ in range(self.copies)])
        return Pairs(before, self.along.stepped(before[0], rng))


class Walked(Reference):
    """The step's own output, moved on by a Metropolis sampler of ours.

    If the step is right, its output already follows the conditional, and however slowly our
    sampler mixes, it keeps that so. Slow mixing only costs power, which `reach` measures.
    """

    def __init__(self, along: Along, rng: np.random.Generator) -> None:
        self.along = along
        size = _pilot_size(along) // 2
        self._walk = Walk(along, along.chain(along.start, size, rng), rng)
        self.pilot = self._walk.pilot

    def pairs(self, calls: int, rng: np.random.Generator) -> Pairs:
        along = self.along
        if not along.remembers:
            after = along.chain(along.start, calls, rng)
            return Pairs(self._walk(after, rng)[None], after)
        times = int(np.clip(calls // _FEWEST_WALKERS, 1, _MOST_TIMES))
        n = calls // times
        seeds = along.chain(self.pilot[rng.integers(len(self.pilot))], n * times, rng)[::times]
        before = self._walk(seeds, rng)
        # The error left after the walk is the autocorrelation times the error before it.
        spread = 2 * self.pilot.var(axis=0)
        moved = ((before - seeds) ** 2).mean(axis=0) / np.where(spread > 0, spread, np.inf)
        self.reach = np.minimum(moved, 1).ravel()
        return Pairs(before[None], along.stepped(before, rng, times))

    def undone(self, pairs: Pairs, rng: np.random.Generator) -> Pairs | None:
        if not self.along.remembers:
            return None
        return Pairs(pairs.after[None], self._walk(pairs.after, rng))


def reference_for(along: Along, rng: np.random.Generator) -> Reference:
    if along.is_dear:  # fitting a family takes far fewer evaluations than quadrature does
        draw = _enumerated(along) or _derived(along) or _integrated(along, rng)
    else:
        draw = _enumerated(along) or _integrated(along, rng) or _derived(along)
    return Exact(along, draw, rng) if draw else Walked(along, rng)


def _pilot_size(along: Along) -> int:
    return 1000 if along.start.size <= 100 else 200


def _enumerated(along: Along) -> Draw | None:
    most = max(64, min(_MOST_STATES, _MOST_CELLS // along.density.cells))
    if not (every := every_state(along.density, [along.name], most)):
        return None
    states = every[along.name]
    chances = special.softmax(along.logp(states))
    return lambda n, rng: states[rng.choice(len(states), n, p=chances)]


def _integrated(along: Along, rng: np.random.Generator) -> Draw | None:
    """A count is treated as a number whose density is level from k − ½ to k + ½."""
    if along.start.size > 1:
        return None

    def values(x: Any) -> Any:
        x = x.reshape(-1, *along.start.shape)
        return np.round(x).astype(int) if along.discrete else x

    hints = np.append(along.chain(along.start, 50, rng), along.start).astype(float)
    ends = (-np.pi, np.pi) if along.name in along.density.circular else (-np.inf, np.inf)
    if along.discrete:
        low, high = along.density.ranges.get(along.name, (-_LARGEST_COUNT, _LARGEST_COUNT))
        hints, ends = np.append(hints, hints[0] + np.arange(-300, 301)), (low - 0.499, high + 0.499)
    draw = by_quadrature(lambda x: along.logp(values(x)), hints, ends)
    return draw and (lambda n, rng: values(draw(n, rng)))


def _derived(along: Along) -> Draw | None:
    found = conditional_of(along.density, along.name, along.setting).distribution
    if found is None:
        return None
    return recognise(
        found, along.start.shape, along.discrete, along.name in along.density.circular
    ).draw
