"""The gap log p(θ, y) − log q(θ) along one variable, with everything else held still."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.harness.claims import Law, Statement
from conjugacy.harness.density import Density, repeated, take
from conjugacy.harness.exact.probes import Probes
from conjugacy.harness.exact.tolerance import with_tolerance

_NEGLIGIBLE = 33.0  # nats below the claim's own draws: a few ε of their density
_DEEPEST_OWN = 10.0  # a spike can set the claim's own draws far apart, which excuses nothing
_FAR_SLACK = 1e-3  # out there only gross errors count, as densities lose digits in their tails


@dataclass(frozen=True)
class Slice:
    """The model's log density in one variable, with the `divided` statements integrated out."""

    density: Density
    name: str
    setting: Mapping[str, Any]
    divided: Sequence[Statement]  # in the order in which they were confirmed
    rng: np.random.Generator

    def __call__(self, values: Any) -> tuple[Array, Array]:
        """The log density at each value, and its tolerance."""
        points = repeated(self.setting, len(values)) | {self.name: values}
        logq, moved = np.zeros(len(values)), {self.name}
        for statement in reversed(self.divided):
            if not moved & set(statement.given):
                continue  # a constant along this slice
            moved.add(statement.name)
            drawn = points[statement.name] = np.array(points[statement.name])
            for i in range(len(values)):
                try:
                    with statement.blamed():
                        law = statement.at(take(points, i))
                        value = law.draw(1, self.rng)
                        term = law.logpdf(value)[0]
                except InputError:  # a probe can lie where the function is not meant to go
                    term = np.nan
                if np.isfinite(term):
                    drawn[i] = value[0]
                logq[i] += term if np.isfinite(term) else np.nan
        logp, tolerance = with_tolerance(self.density, points)
        return np.where(logp == -np.inf, logp, logp - logq), tolerance


@dataclass(frozen=True)
class Gap:
    """The model's and the claim's log densities at the same probes."""

    probes: Probes
    model: Array
    claim: Array
    tolerance: Array
    rarity: Any = 0.0

    @property
    def both(self) -> Any:
        """Where both are finite."""
        return np.isfinite(self.model) & np.isfinite(self.claim) & np.isfinite(self.tolerance)

    @property
    def near(self) -> Any:
        """Those of the claim's own draws at which both are finite."""
        return self.both & (np.arange(len(self.model)) < self.probes.own)

    @property
    def level(self) -> float:
        """The constant, if there is one."""
        where = self.near if self.near.any() else self.both
        return float(np.median((self.model - self.claim)[where])) if where.any() else 0.0

    @property
    def _own(self) -> Array:
        own = self.claim[: self.probes.own]
        return own[np.isfinite(own)] if np.isfinite(own).any() else np.zeros(1)

    def _depth(self) -> tuple[Array, Any]:
        """Nats below the claim's own draws, by the higher density; and where that is negligible."""
        height = np.fmax(self.claim, self.model - self.level)
        return np.abs(np.median(self._own) - height), height < self._own.min() - _NEGLIGIBLE

    @staticmethod
    def between(model: Any, law: Law, probes: Probes) -> "Gap":
        """`model` maps values to their log density and its tolerance."""
        (f, tolerance), x = model(probes.values), probes.values
        return Gap(probes, f, law.logpdf(x), tolerance, law.rarity(x))

    def slack(self, extra: float) -> Array:
        """Rounding, plus `extra`, which grows with depth as an error in a parameter does."""
        depth, far = self._depth()
        floor = np.median(self.tolerance[self.near]) if self.near.any() else 0.0
        # A probability is known to ε only, as in 1 − p. So its log is the less exact the rarer it
        # is, if the model agrees that it is rare.
        height = np.fmax(self.claim, self.model - self.level)
        rare = np.clip(np.minimum(self.rarity, self._own.max() - height), 0, _NEGLIGIBLE)
        depth = np.where(self.near, np.minimum(depth, _DEEPEST_OWN), depth)
        rounding = np.fmax(self.tolerance, floor) * np.exp(np.nan_to_num(rare))
        return rounding + (extra + _FAR_SLACK * far) * (1 + depth)

    def holds(self, extra: float) -> bool:
        """Whether the supports match, and the gap is constant to within rounding and `extra`."""
        constant = overlap((self.model - self.claim)[self.both], self.slack(extra)[self.both])
        return constant and not self.one_sided().any()

    def one_sided(self) -> Any:
        """Where one density is zero and the other is not."""
        index = np.arange(len(self.model)) - (len(self.model) - self.probes.edges)
        inside, outside = (index >= 0) & (index % 2 == 0), (index >= 0) & (index % 2 == 1)
        matters = ~self._depth()[1]
        spills = (self.model == -np.inf) & np.isfinite(self.claim) & (matters | inside)
        lacks = (self.claim == -np.inf) & np.isfinite(self.model) & (matters | outside)
        return spills | lacks

    @property
    def spread(self) -> float:
        """Among the claim's own draws; or, if those are all one value, wherever it matters."""
        varied = self.near.any() and np.ptp(self.probes.values[self.near], axis=0).any()
        where = self.near if varied else self.both & ~self._depth()[1]
        if self.one_sided().any() or not where.any():
            return np.inf
        return float(np.ptp((self.model - self.claim)[where]))


def overlap(values: Array, slack: Array) -> bool:
    """Whether one constant lies within each value's slack."""
    return not len(values) or bool(np.max(values - slack) <= np.min(values + slack))
