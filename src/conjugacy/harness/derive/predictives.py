"""The posterior predictive of an observed variable."""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import stats

from conjugacy.arrays import Array
from conjugacy.harness.density import Likelihood, Points, count, take
from conjugacy.harness.derive.effort import OutOfReach
from conjugacy.harness.derive.integration import Integration
from conjugacy.harness.derive.linear import NotLinear, Pushed
from conjugacy.harness.derive.marginals import without_closed_forms
from conjugacy.harness.derive.mixtures import Estimate, Mixture
from conjugacy.harness.derive.reduced import Reduced
from conjugacy.harness.derive.sections import pieces

_CASE = "(case)"
_NEW = "(new)"


def predictive_of(
    whole: Integration, name: str, likelihood: Likelihood, rows: tuple[int, ...] | None = None
) -> Mixture:
    """Of new values with the shape `rows`; by default, as many as the likelihood's inputs have."""
    seen = np.asarray(whole.model.observed[name])
    event = seen.shape[seen.ndim - likelihood.event_ndim :]
    if rows is None:
        one = seen.reshape(-1, *event)[0] if seen.size else np.ones(event)
        rows = likelihood.logpdf(take(whole.settings, slice(1)), one).shape[1:]
        rows = rows if math.prod(rows) > 1 or rows == seen.shape else ()
    general = EvidenceRatio(whole, name, likelihood, rows, event)
    if general.is_normal:
        try:
            return general.of_moments(whole)
        except NotLinear:
            pass
    return general


class EvidenceRatio(Mixture):
    """p(y* | y) = p(y*, y)/p(y), where y* is one more factor for the same stages to integrate."""

    def __init__(
        self,
        whole: Integration,
        name: str,
        likelihood: Likelihood,
        rows: tuple[int, ...],
        event: tuple[int, ...],
    ) -> None:
        super().__init__(whole, name, rows + event, likelihood.discrete)
        self.likelihood, self.rows, self.event = likelihood, rows, event
        self.reads = whole.model.scopes.get(name, frozenset(whole.model.free))

    @cached_property
    def is_normal(self) -> bool:
        """Whether the likelihood is the normal density with its own mean and variance."""
        points = self.whole.settings
        moments = (
            None if self.discrete or self.event else self.likelihood.moments(points, self.size)
        )
        if moments is None:
            return False
        mean, var = np.broadcast_arrays(*moments)
        for y in (mean[0] + z * np.sqrt(var[0]) for z in (-1e3, 0.5)):
            found = self.likelihood.logpdf(points, y)
            if not np.allclose(found, stats.norm.logpdf(y, mean, np.sqrt(var)), 1e-6, 1e-6):
                return False
        return True

    def of_moments(self, whole: Integration) -> Pushed:
        def moment(i: int, points: Points) -> Array:
            found = self.likelihood.moments(points, self.size)
            if found is None:
                raise self.lacks("mean or variance")
            return found[i] if self.shape else found[i].reshape(count(points))

        return Pushed(
            whole, self.name, self.shape, self.reads, partial(moment, 0), partial(moment, 1)
        )

    @cached_property
    def _normal_alike(self) -> Pushed:
        """A distribution with the same mean and covariance."""
        try:
            return self.of_moments(self.whole)
        except NotLinear:
            return self.of_moments(without_closed_forms(self.whole, f"The mean of {self.name}"))

    @cached_property
    def moments(self) -> Any:
        return self._normal_alike.moments

    @cached_property
    def covariance(self) -> Estimate:
        return self._normal_alike.covariance

    @property
    def noise(self) -> Array:
        return self._normal_alike.noise

    def _moments_by_node(self) -> Iterator[tuple[slice, Array, Array]]:
        raise self.lacks("mean at each node")

    def log_density(self, x: Any) -> Estimate:
        found = self._ratio(x, joint=True)
        return Estimate(found.value[:, 0], found.error[:, 0])

    def component_log_density(self, x: Any) -> Estimate:
        """Of each row: (n, rows)."""
        return self._ratio(x, joint=False)

    @np.errstate(all="ignore")
    def component_logpdf(self, x: Any) -> Any:
        values, lead = self._values(x)
        return self.component_log_density(values).value.reshape((*lead, *self.rows))[()]

    def _ratio(self, x: Any, joint: bool) -> Estimate:
        whole, nodes = self.whole, self.whole.nodes
        model = _WithNewValues(self, x, joint)
        density, cases = whole.rest.of_another(model), len(x) * model.width
        whole.effort.require(whole.size * cases * model.cells)
        logs, noise = [], np.zeros(cases)
        for rows in pieces(whole.size, 20_000 // cases):
            at = np.arange(whole.size)[rows]
            points = take(nodes.points, np.repeat(at, cases))
            logp, size = density.logp_and_magnitude(
                points | {_CASE: np.arange(count(points)) % cases}
            )
            logs.append((rows, logp.reshape(len(at), -1) - nodes.logp[rows, None]))
            noise += self.weights[0, rows] @ np.nan_to_num(size, posinf=0.0).reshape(len(at), -1)
        found = self.averaged(logs)
        if np.isnan(found.value).all():
            raise OutOfReach(f"A new value of {self.name} is not conjugate to the posterior.")
        error = found.error + density.epsilon * noise + nodes.rounding
        return Estimate(found.value.reshape(len(x), -1), error.reshape(len(x), -1))

    def _drawn(self, n: int, rng: np.random.Generator) -> Any:
        return self.likelihood.simulate(self.whole.draws(n, rng), self.rows or (1,), rng)


class _WithNewValues(Reduced):
    """The model with one more factor. An extra variable says which value and row it is for."""

    def __init__(self, of: EvidenceRatio, values: Any, joint: bool) -> None:
        super().__init__(model := of.whole.model, {})
        self._of, self._values = of, values
        self.width = 1 if joint else math.prod(of.rows)
        self.free = (*model.free, _CASE)
        self.shapes = {**model.shapes, _CASE: ()}
        self.centre = {**model.centre, _CASE: np.array(0)}
        self.discrete = model.discrete | {_CASE}

    @property
    def scopes(self) -> Mapping[str, frozenset[str]]:
        return {**self.model.scopes, _NEW: self._of.reads | {_CASE}}

    @property
    def cells(self) -> int:
        return self._of.size

    def logp_and_magnitude(self, points: Points, along: str | None = None) -> list[Array]:
        return self.model.logp_and_magnitude({name: points[name] for name in self.model.free})

    def factors(self, points: Points, only: Collection[str] | None = None) -> dict[str, Array]:
        old = [f for f in self.model.scopes if only is None or f in only]
        found = self._once_each(points, old) if old else {}
        return found | ({_NEW: self._new(points)} if only is None or _NEW in only else {})

    def _once_each(self, points: Points, factors: list[str]) -> dict[str, Array]:
        """The model's own factors, added up; points that differ only in their case share them."""
        first, back = _distinct(points, self.model.free)
        found = self.model.factors({name: points[name][first] for name in self.model.free}, factors)
        if all(stage.section.units == 1 for stage in self._of.whole.rest.stages):
            found = {f: e.reshape(len(e), -1).sum(axis=1) for f, e in found.items()}
        return {f: e[back] for f, e in found.items()}

    def _new(self, points: Points) -> Array:
        value, row = np.divmod(points[_CASE], self.width)
        found = np.empty(len(value))
        first, like = _distinct(points, self.model.free)
        for i in np.unique(value):
            own, back = np.unique(like[value == i], return_inverse=True)
            logp = self._of.likelihood.logpdf(take(points, first[own]), self._values[i])
            logp = logp.reshape(len(own), -1)
            found[value == i] = (
                logp[back, row[value == i]] if self.width > 1 else logp.sum(axis=1)[back]
            )
        return found


def _distinct(points: Points, names: Collection[str]) -> tuple[Any, Any]:
    """The first of each distinct point, and for every point the position of its like."""
    flat = np.hstack([np.reshape(points[n], (count(points), -1)).astype(float) for n in names])
    keys = np.ascontiguousarray(flat).view(f"V{flat.shape[1] * 8}").ravel()
    return np.unique(keys, return_index=True, return_inverse=True)[1:]
