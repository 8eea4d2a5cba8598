"""A model's whole posterior, as a finite mixture of known distributions."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.density import Density, Points, count, join, repeated, take
from conjugacy.harness.derive.effort import VALUES_AT_ONCE, Effort, OutOfReach
from conjugacy.harness.derive.families import Parameters
from conjugacy.harness.derive.nodes import Integral
from conjugacy.harness.derive.planning import plan
from conjugacy.harness.derive.recognition import generic_settings
from conjugacy.harness.derive.sections import pieces
from conjugacy.harness.derive.stages import Stage

_WEIGHTLESS = 1e-9
_MOST_KEPT = 3e7  # numbers, of one stage's parameters at all the nodes


class Integration:
    """Weighted nodes for the variables that are left, and a conditional for each stage.

    Raises:
        OutOfReach: If too much is left. `Diverges`, a kind of it, if there is no posterior.
    """

    def __init__(
        self,
        model: Density,
        effort: Effort,
        hints: Points | None = None,
        keep: Collection[str] = (),
    ) -> None:
        self.model, self.effort, self.hints = model, effort, hints
        self.settings = generic_settings(model)
        self.rest = plan(model, self.settings, effort, keep)
        self.integral = Integral(self.rest, self.settings, effort)
        self.nodes = self.integral.nodes(hints)
        self.stage_of = {name: s for s in self.rest.stages for name in s.section.names}
        self._kept: dict[Stage, list[tuple[slice, Parameters]]] = {}
        self._parents: dict[Stage, list[Stage]] = {}
        self._moments: dict[Stage, tuple[Array, Array] | None] = {}

    @property
    def size(self) -> int:
        return len(self.nodes.logp)

    @cached_property
    def heaviest(self) -> int:
        return int(self.nodes.weights[0].argmax())

    def parents(self, stage: Stage) -> list[Stage]:
        """The later stages whose variables this one is conditional on."""
        if stage not in self._parents:
            self._parents[stage] = [
                other
                for other in self.rest.stages
                if stage.depends_on(other.section.names, self.nodes.points, self.settings)
            ]
        return self._parents[stage]

    def parameters(self, stage: Stage) -> Iterator[tuple[slice, Parameters]]:
        """Of the stage's conditional, for a run of nodes at a time.

        If it has a parent, they are those of a distribution with the right mean and covariance.
        """
        if stage in self._kept:
            yield from self._kept[stage]
            return
        keep, found = self.size * stage.fitter.footprint <= _MOST_KEPT, []
        for rows in pieces(self.size, VALUES_AT_ONCE // stage.fitter.footprint):
            points = take(self.nodes.points, rows)
            for parent in self.parents(stage):
                points |= self._standing_in(stage, parent, points)
            p = self._fitted(stage, points, self.nodes.weights[0, rows])
            found += [(rows, p)] * keep
            yield rows, p
        if keep:
            self._kept[stage] = found

    def sparse_moments(self, stage: Stage) -> tuple[Array, Array] | None:
        """A large normal block's means and variances at each node, if its precision is sparse."""
        if stage not in self._moments:
            found = None if self.parents(stage) else stage.banded(self.nodes.points, variances=True)
            if found is not None:
                known = np.isfinite(found[0])
                rows = np.where(known, np.arange(self.size), self.heaviest)
                moments = found[2][rows], found[3][rows]
            usable = found is not None and self.nodes.weights[0, ~known].sum() < _WEIGHTLESS
            self._moments[stage] = moments if usable else None
        return self._moments[stage]

    def _fitted(self, stage: Stage, points: Points, weights: Any) -> Parameters:
        """At the rim of the lattice a fit may run out of digits. Those nodes weigh nothing."""
        fit = stage.fit(points)
        if fit.proper.all():
            return fit.parameters
        if weights[~fit.proper].sum() > _WEIGHTLESS or self.parents(stage):
            raise OutOfReach(f"The moments of {stage.section.names[0]} cannot be computed.")
        spare = stage.fit(take(self.nodes.points, [self.heaviest])).parameters
        return take(
            join([spare, fit.parameters]), np.where(fit.proper, 1 + np.arange(len(weights)), 0)
        )

    def parameters_at(self, stage: Stage, nodes: Any) -> Parameters:
        """The same at some of the nodes, in rising order, for a stage with no parent."""
        if self.size * stage.fitter.footprint > _MOST_KEPT:
            return self._fitted(stage, take(self.nodes.points, nodes), self.nodes.weights[0, nodes])
        runs = list(self.parameters(stage))
        return join(
            [take(p, nodes[(r.start <= nodes) & (nodes < r.stop)] - r.start) for r, p in runs]
        )

    def _standing_in(self, stage: Stage, parent: Stage, points: Points) -> dict[str, Any]:
        """A value of the parent at which the child has the moments that it has on average.

        If the child's mean does not depend on the parent v, and its covariance is affine in vᵏ,
        that value is (E vᵏ)^(1/k).
        """
        family, section = parent.fitter.family, parent.section
        if len(self.parents(stage)) == 1 and not self.parents(parent) and count(self.settings) > 1:
            p, ends = parent.fit(points).parameters, section.pack(self.settings)[:2]
            for k in (1, -1, 2, -2):
                if (typical := family.typical(p, k)) is None:
                    continue
                raised = np.linalg.matrix_power(ends, k) if family.event else ends**k
                middle = raised.mean(axis=0, keepdims=True)
                middle = np.linalg.matrix_power(middle, k) if family.event else middle ** (1 / k)
                three = repeated(take(points, 0), 3) | section.unpack(np.vstack([ends, middle]))
                if _is_affine(stage, three):
                    return section.unpack(typical)
        raise OutOfReach(
            f"{stage.section.names[0]} depends on {section.names[0]} in a way that has no "
            "closed-form average"
        )

    def draws(self, n: int, rng: np.random.Generator) -> dict[str, Any]:
        """Of the free variables. Scalars that went to quadrature take only the nodes' values."""
        chosen = rng.choice(self.size, n, p=self.nodes.weights[0])
        points = take(self.nodes.points, chosen)
        for stage in self.rest.stages[::-1]:
            family, values = stage.fitter.family, []
            if self.parents(stage):
                for rows in pieces(n, VALUES_AT_ONCE // stage.fitter.footprint):
                    values.append(family.draw(stage.fit(take(points, rows)).parameters, rng))
                order = np.arange(n)
            else:
                order = np.argsort(chosen, kind="stable")
                for rows, p in self.parameters(stage):
                    own = chosen[order][(rows.start <= chosen[order]) & (chosen[order] < rows.stop)]
                    for some in pieces(len(own), VALUES_AT_ONCE // stage.fitter.footprint):
                        values.append(family.draw(take(p, own[some] - rows.start), rng))
            points |= stage.section.unpack(np.concatenate(values)[np.argsort(order)])
        return {name: points[name] for name in self.model.free}


def _is_affine(stage: Stage, three: Points) -> bool:
    """Whether the mean is the same at three points, and the third's covariance is midway."""
    family, p = stage.fitter.family, stage.fit(three).parameters
    (mean, var), cov = family.moments(p), family.covariance(p)
    sd = np.sqrt(np.einsum("...ii->...i", cov[2]))
    level = np.ptp(mean, axis=0) <= 1e-9 * np.sqrt(var[2]) + 1e-13 * np.abs(mean[2])
    midway = np.abs(cov[:2].mean(axis=0) - cov[2]) <= 1e-9 * sd[..., None] * sd[..., None, :]
    return bool(level.all() and midway.all())
