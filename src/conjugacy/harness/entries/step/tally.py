"""How far a step moved the average of each feature, against what chance allows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from conjugacy.arrays import Array
from conjugacy.harness.entries.step.features import Features
from conjugacy.harness.entries.step.references import Pairs

# The chance that a right step is suspected in a first round: by its means over all settings, by
# its spreads likewise, by any other feature, and by any feature at one setting alone.
_ALPHA = {"centre": 0.03, "spread": 0.03}
_ALPHA_OTHERS = 0.04
_ALPHA_ONE_SETTING = 0.02


@dataclass(frozen=True)
class StepTally:
    """Sums over the pairs of d = f(after) − f(before), for each feature f of one family."""

    total: Array  # Σd
    variance: Array  # of that sum
    largest: Array  # max |d|
    response: Array  # Σd²/2: what an error of one sd in the step would add to the total
    spread: Array  # n Var f
    pairs: int

    @property
    def distance(self) -> Array:
        """In standard errors, less Bernstein's allowance for a sum that a few terms dominate."""
        allowance = self.largest * np.abs(self.total) / 3
        return self.total / np.sqrt(self.variance + allowance + 1e-12)

    def __add__(self, other: "StepTally") -> "StepTally":
        return StepTally(
            self.total + other.total,
            self.variance + other.variance,
            np.maximum(self.largest, other.largest),
            self.response + other.response,
            self.spread + other.spread,
            self.pairs + other.pairs,
        )


def tally(features: Features, pairs: Pairs) -> dict[str, StepTally]:
    copies, n = pairs.before.shape[:2]
    earlier = features(pairs.before.reshape(copies * n, *pairs.after.shape[1:]))
    tallies = {}
    for family, after in features(pairs.after).items():
        before, spread = earlier[family].reshape(copies, n, -1), n * earlier[family].var(axis=0)
        d = after - before.mean(axis=0)
        variance = (d * d).sum(axis=0)
        response = spread if copies > 1 else variance / 2
        if copies > 1:  # the sum is then lopsided, and a step that skips a rare state looks steady
            variance = np.maximum(variance, spread * (1 + 1 / copies))
        tallies[family] = StepTally(
            d.sum(axis=0), variance, np.abs(d).max(axis=0), response, spread, n
        )
    return tallies


@dataclass(frozen=True)
class Suspect:
    """One statistic: a feature, at one setting or (if that is None) summed over all."""

    family: str
    setting: int | None
    column: int
    distance: float
    limit: float


class Round:
    """The tallies of one batch of draws at every setting."""

    def __init__(self, each: Sequence[Mapping[str, StepTally]]) -> None:
        self.each = each
        self.pooled = {f: sum((one[f] for one in each[1:]), each[0][f]) for f in each[0]}

    def of(self, family: str, setting: int | None) -> StepTally:
        return (self.pooled if setting is None else self.each[setting])[family]

    def limit(self, family: str, setting: int | None = None) -> float:
        columns = len(self.pooled[family].total)
        alpha = _ALPHA.get(family, _ALPHA_OTHERS / (len(self.pooled) - len(_ALPHA)))
        if setting is not None:
            alpha = _ALPHA_ONE_SETTING / (len(self.pooled) * len(self.each))
        return float(-special.ndtri(alpha / columns / 2))

    def worst(self) -> Iterator[Suspect]:
        """Each family's farthest statistic, over all settings and at each."""
        for setting in [None, *range(len(self.each))]:
            for family in self.pooled:
                distance = self.of(family, setting).distance
                column = int(np.abs(distance).argmax())
                limit = self.limit(family, setting)
                yield Suspect(family, setting, column, float(distance[column]), limit)

    def again(self, suspect: Suspect) -> float:
        """The same statistic in this round; positive if it is off to the same side."""
        distance = self.of(suspect.family, suspect.setting).distance[suspect.column]
        return float(distance * np.sign(suspect.distance))

    def resolution(self, family: str) -> Array:
        """For each component, the error in its feature's sds that is caught 19 times in 20."""
        t, limit = self.pooled[family], self.limit(family)
        needed = (limit + 1.65) * np.sqrt(t.variance) + limit**2 * t.largest / 6
        return np.where(t.response > 0, needed / t.response, np.inf)
