"""The gap log p(θ, y) − log q(θ) along one variable, with everything else held still."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.harness.claims import Statement
from conjugacy.harness.graphs import repeated, take
from conjugacy.harness.probes import Probes
from conjugacy.harness.rounding import with_tolerance
from conjugacy.harness.target import Target

_NEGLIGIBLE = 36.0  # nats below the claim's own draws: less than ε of their density
_FAR_SLACK = 1e-3  # out there only gross errors count, as densities lose digits in their tails


@dataclass(frozen=True)
class Slice:
    """The model's log density in one variable, with the `divided` statements integrated out."""

    target: Target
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
        logp, tolerance = with_tolerance(self.target, points)
        return np.where(logp == -np.inf, logp, logp - logq), tolerance


@dataclass(frozen=True)
class Gap:
    """The model's and the claim's log densities at the same probes."""

    probes: Probes
    model: Array
    claim: Array
    tolerance: Array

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

    def _depth(self) -> tuple[Array, Any]:
        """Nats below the claim's own draws, by the higher density; and where that is negligible."""
        own = self.claim[: self.probes.own]
        own = own[np.isfinite(own)] if np.isfinite(own).any() else np.zeros(1)
        height = np.fmax(self.claim, self.model - self.level)
        return np.abs(np.median(own) - height), height < own.min() - _NEGLIGIBLE

    def slack(self, extra: float) -> Array:
        """Rounding, plus `extra`, which grows with depth as an error in a parameter does."""
        depth, far = self._depth()
        floor = np.median(self.tolerance[self.near]) if self.near.any() else 0.0
        return np.fmax(self.tolerance, floor) + (extra + _FAR_SLACK * far) * (1 + depth)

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
        lacks = (self.claim == -np.inf) & np.isfinite(self.model) & (matters | outside) & ~inside
        return spills | lacks

    @property
    def spread(self) -> float:
        where = self.near if self.near.sum() > 1 else self.both
        return float(np.ptp((self.model - self.claim)[where])) if where.any() else np.inf


def overlap(values: Array, slack: Array) -> bool:
    """Whether one constant lies within each value's slack."""
    return not len(values) or bool(np.max(values - slack) <= np.min(values + slack))
