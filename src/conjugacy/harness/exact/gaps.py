"""The gap log p(θ, y) − log q(θ) at some probes, and whether it is constant."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.claims import Law
from conjugacy.harness.exact.probes import WORTH_COUNTING, Probes
from conjugacy.harness.exact.tolerance import HARMLESS

_FAR = 33.0  # nats below the claim's own draws: a few ε of their density
_FAR_SLACK = 1e-3  # out there only gross errors count, as densities lose digits in their tails
_DEEPEST_OWN = 10.0  # a spike can set the claim's own draws far apart, which excuses nothing
_EXPLAINED = 64


@dataclass(frozen=True)
class Gap:
    """The model's and the claim's log densities at the same probes."""

    probes: Probes
    model: Array
    claim: Array
    tolerance: Array
    rarity: Any = 0.0

    @staticmethod
    def between(model: Any, law: Law, probes: Probes) -> "Gap":
        """`model` maps values to their log density and its tolerance."""
        (f, tolerance), x = model(probes.values), probes.values
        return Gap(probes, f, law.logpdf(x), tolerance, law.rarity(x))

    @cached_property
    def both(self) -> Any:
        """Where both are finite."""
        return np.isfinite(self.model) & np.isfinite(self.claim) & np.isfinite(self.tolerance)

    @cached_property
    def near(self) -> Any:
        """Those of the claim's own draws at which both are finite."""
        return self.both & (np.arange(len(self.model)) < self.probes.own)

    @cached_property
    def level(self) -> float:
        """The constant, if there is one."""
        where = self.near if self.near.any() else self.both
        return _middle((self.model - self.claim)[where]) if where.any() else 0.0

    @cached_property
    def _own(self) -> Array:
        own = self.claim[: self.probes.own]
        return own[np.isfinite(own)] if np.isfinite(own).any() else np.zeros(1)

    @cached_property
    def _height(self) -> Array:
        """The higher of the two densities, on the claim's scale."""
        return np.fmax(self.claim, self.model - self.level)

    @cached_property
    def depth(self) -> Array:
        """Nats from the claim's own draws. An error in a parameter makes a gap that grows so."""
        depth = np.abs(_middle(self._own) - self._height)
        return np.where(self.near, np.minimum(depth, _DEEPEST_OWN), depth)

    @cached_property
    def far(self) -> Any:
        return self._height < self._own.min() - _FAR

    def slack(self, extra: float) -> Array:
        """Rounding, what a harmless error would add, and `extra`, which grows with depth."""
        floor = _middle(self.tolerance[self.near]) if self.near.any() else 0.0
        # A probability is known to ε only, as in 1 − p. So its log is the less exact the rarer it
        # is, if the model agrees that it is rare.
        rare = np.clip(np.minimum(self.rarity, self._own.max() - self._height), 0, _FAR)
        rounding = np.fmax(self.tolerance, floor) * np.exp(np.nan_to_num(rare))
        harmless = HARMLESS * (np.sqrt(self.probes.values[0].size) + self.depth)
        return rounding + harmless + (extra + _FAR_SLACK * self.far) * (1 + self.depth)

    def typical_slack(self, extra: float) -> float:
        return _middle(self.slack(extra)[self.near]) if self.near.any() else np.inf

    def holds(self, extra: float) -> bool:
        """Whether the supports match, and the gap is constant to within rounding and `extra`."""
        constant = overlap((self.model - self.claim)[self.both], self.slack(extra)[self.both])
        return constant and not self.one_sided().any()

    def one_sided(self) -> Any:
        """Where one density is zero, and the other has mass worth counting."""
        spills = (self.model == -np.inf) & np.isfinite(self.claim)
        lacks = (self.claim == -np.inf) & np.isfinite(self.model)
        if not (spills | lacks).any():
            return spills
        # A thin density counts the more the further out it lies, as a heavy tail does.
        weight = self._height + np.log1p(self.probes.distances())
        counts = weight > self._own.min() - WORTH_COUNTING
        return (spills & (counts | self.probes.likely)) | (lacks & counts)

    @property
    def has_digits(self) -> bool:
        """Whether two different values were compared, without which nothing is confirmed."""
        values = self.probes.values[self.both]
        return len(values) > 1 and bool((values != values[0]).any())

    @property
    def spread(self) -> float:
        """Among the claim's own draws; or, if those are all one value, wherever it matters."""
        own = self.probes.values[self.near]
        where = self.near if (own != own[:1]).any() else self.both & ~self.far
        if self.one_sided().any() or not where.any():
            return np.inf
        return float(np.ptp((self.model - self.claim)[where]))

    def telling(self) -> Any:
        """A few of the probes, among which a gap that does not hold still fails to."""
        return self.probes.values[self._telling()]

    def shortened(self) -> "Gap":
        """Those, and the first few dozen: enough to explain a miss by."""
        return self._only(np.union1d(np.arange(min(len(self.model), _EXPLAINED)), self._telling()))

    def among_its_draws(self) -> "Gap":
        return self._only(np.arange(self.probes.own))

    def _only(self, kept: Any) -> "Gap":
        n = len(self.model)
        likely, rarity = (np.broadcast_to(v, n)[kept] for v in (self.probes.likely, self.rarity))
        probes = Probes(self.probes.values[kept], self.probes.own, likely)
        return Gap(probes, self.model[kept], self.claim[kept], self.tolerance[kept], rarity)

    def _telling(self) -> Any:
        gap, slack = np.where(self.both, self.model - self.claim, np.nan), self.slack(0.0)
        chosen = [*np.flatnonzero(self.near)[:3], *np.flatnonzero(self.one_sided())[:2]]
        if self.both.any():
            chosen += [np.nanargmax(gap - slack), np.nanargmin(gap + slack)]
        return np.unique(chosen).astype(int)


def overlap(values: Array, slack: Array) -> bool:
    """Whether one constant lies within each value's slack."""
    return not len(values) or bool(np.max(values - slack) <= np.min(values + slack))


def _middle(values: Array) -> float:
    """A median, at a tenth of NumPy's cost on a handful of numbers."""
    return float(np.sort(values)[len(values) // 2])
