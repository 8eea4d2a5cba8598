"""The posterior marginal of one variable, by the part that it played in the integration."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import interpolate, special

from conjugacy.arrays import Array
from conjugacy.harness.density import count, take
from conjugacy.harness.derive.collapsing import Collapsed, integrated_out
from conjugacy.harness.derive.effort import MOST_SCALARS, VALUES_AT_ONCE, OutOfReach
from conjugacy.harness.derive.families import Parameters
from conjugacy.harness.derive.integration import Integration
from conjugacy.harness.derive.linear import NotLinear, Pushed
from conjugacy.harness.derive.mixtures import Estimate, Mixture
from conjugacy.harness.derive.sections import pieces


def marginal_of(whole: Integration, name: str) -> Mixture:
    model = whole.model
    if name not in model.free:
        return _of_deterministic(whole, name)
    if name in whole.stage_of:
        return Conjugate(whole, name)
    return Listed(whole, name) if name in model.discrete else Scalars(whole, name)


def _of_deterministic(whole: Integration, name: str) -> Mixture:
    def values(points: Any) -> Array:
        return whole.model.with_deterministics(points, [name])[name]

    shape, reads = whole.model.shapes[name], whole.model.parents.get(name, whole.model.free)
    try:
        return Pushed(whole, name, shape, reads, values)
    except NotLinear:
        return Pushed(without_closed_forms(whole, name), name, shape, reads, values)


def without_closed_forms(whole: Integration, name: str) -> Integration:
    """The integration with every variable on the nodes, where any function can be averaged."""
    model = whole.model
    if sum(np.size(model.centre[n]) for n in model.free if n not in model.ranges) > MOST_SCALARS:
        raise OutOfReach(f"{name} is not linear in the variables that were integrated out.")
    return Integration(model, whole.effort, whole.hints, keep=model.free)


class _OfVariable(Mixture):
    def __init__(self, whole: Integration, name: str) -> None:
        super().__init__(whole, name, whole.model.shapes[name], name in whole.model.discrete)

    def _drawn(self, n: int, rng: np.random.Generator) -> Any:
        return self.whole.draws(n, rng)[self.name]


class _OnNodes(_OfVariable):
    @property
    def _at_nodes(self) -> Any:
        return self.whole.nodes.points[self.name].reshape(-1, self.size)

    def _moments_by_node(self) -> Iterator[tuple[slice, Array, Array]]:
        yield slice(None), self._at_nodes, np.zeros(self._at_nodes.shape)

    def _average_covariance(self) -> Array:
        return np.zeros(1)


class Listed(_OnNodes):
    """A discrete variable whose states were enumerated."""

    def _chances(self, keys: Any, wanted: Any) -> Array:
        known, index = np.unique(np.concatenate([keys, wanted]), return_inverse=True)
        own, asked = index[: len(keys)], index[len(keys) :]
        return np.array([np.bincount(own, w, len(known))[asked] for w in self.weights])

    def _logged(self, chances: Array) -> Estimate:
        found = Estimate.of(np.log(chances))  # states with a chance below e⁻²⁰⁰ were not kept
        return Estimate(found.value, np.where(found.value < -170, np.inf, found.error))

    def log_density(self, x: Any) -> Estimate:
        low, high = self.whole.model.ranges[self.name]
        places, x = (high - low + 1) ** np.arange(self.size), np.reshape(x, (len(x), -1))
        listed = ((low <= x) & (x <= high) & (x == np.round(x))).all(axis=1)
        wanted = np.where(listed, (x - low) @ places, -1)
        return self._logged(self._chances((self._at_nodes - low) @ places, wanted))

    def component_log_density(self, x: Any) -> Estimate:
        columns = zip(self._at_nodes.T, np.reshape(x, (len(x), -1)).T, strict=True)
        return self._logged(np.dstack([self._chances(*pair) for pair in columns]))

    def _cdf(self, x: Any) -> Array:
        return np.array([self.weights[0] @ (self._at_nodes <= np.ravel(one)) for one in x])

    def _drawn(self, n: int, rng: np.random.Generator) -> Any:
        return self._at_nodes[rng.choice(self.whole.size, n, p=self.weights[0])]


class Scalars(_OnNodes):
    """One or two numbers that went to quadrature. Their density is evaluated afresh."""

    @cached_property
    def _axes(self) -> list[int]:
        return [i for i, axis in enumerate(self.whole.integral.axes) if axis.name == self.name]

    @cached_property
    def _coordinates(self) -> Array:
        axes, points = self.whole.integral.axes, self.whole.nodes.points
        return np.stack([axis.coordinate(axis.of(points)) for axis in axes], axis=1)

    def _log_of_coordinate(self, i: int, u: Array) -> Estimate:
        """The log density of one coordinate, with any other integrated along a line."""
        integral, nodes = self.whole.integral, self.whole.nodes
        if len(integral.axes) == 1:
            return Estimate(integral(u[:, None]) - nodes.log_mass, np.full(len(u), nodes.error))
        mean = self.weights[0] @ self._coordinates
        cov = np.cov(self._coordinates.T, aweights=self.weights[0], ddof=0)
        j, t = 1 - i, np.arange(-40, 41) / 4
        slope = cov[i, j] / cov[i, i]
        sd = np.sqrt(cov[j, j] - slope * cov[i, j])
        lines = np.empty((len(u), len(t), 2))
        lines[..., i] = u[:, None]
        lines[..., j] = (mean[j] + slope * (u - mean[i]))[:, None] + sd * 2 * np.sinh(t / 2)
        heights = integral(lines.reshape(-1, 2)).reshape(len(u), -1) + np.log(
            sd * np.cosh(t / 2) / 4
        )
        known = ~np.isnan(heights)
        edge = ~(np.roll(known, 1, axis=1) & np.roll(known, -1, axis=1)) | (np.abs(t) == t[-1])
        rules = np.broadcast_arrays(1, 2 * (np.arange(len(t)) % 2), 1 + 30 * edge)
        found = Estimate.of(
            special.logsumexp(np.where(known, heights, -np.inf), 2, np.array(rules))
        )
        return Estimate(found.value - nodes.log_mass, found.error + nodes.error)

    def _inside(self, axes: list[int], x: Any) -> tuple[Array, Array, Any]:
        """The coordinates of values (n, axes), their log Jacobian, and which are within bounds."""
        own = [self.whole.integral.axes[i] for i in axes]
        u = np.stack([a.coordinate(column) for a, column in zip(own, x.T, strict=True)], axis=1)
        inside = np.isfinite(u).all(axis=1)
        u = np.where(inside[:, None], u, self._coordinates[self.whole.heaviest, axes])
        return u, sum(a.value(column)[1] for a, column in zip(own, u.T, strict=True)), inside  # type: ignore[return-value]

    def component_log_density(self, x: Any) -> Estimate:
        values, errors = [], []
        for i, column in zip(self._axes, np.reshape(x, (len(x), -1)).T, strict=True):
            u, slope, inside = self._inside([i], column[:, None])
            found = self._log_of_coordinate(i, u[:, 0])
            values.append(np.where(inside, found.value - slope, -np.inf))
            errors.append(np.where(inside, found.error, 0.0))
        return Estimate(np.stack(values, axis=1), np.stack(errors, axis=1))

    def log_density(self, x: Any) -> Estimate:
        if self.size == 1:
            each = self.component_log_density(x)
            return Estimate(each.value[:, 0], each.error[:, 0])
        u, slope, inside = self._inside(self._axes, np.reshape(x, (len(x), -1)))
        values = self.whole.integral(u) - slope - self.whole.nodes.log_mass
        return Estimate(np.where(inside, values, -np.inf), np.full(len(x), self.whole.nodes.error))

    @cached_property
    def _tables(self) -> list[tuple[Array, Array]]:
        """For each component, fine values of its coordinate and the probability below each."""
        tables = []
        for i in self._axes:
            u, w = self._coordinates[:, i], self.weights[0]
            mean, seen = w @ u, u[(w > 1e-13) & np.isfinite(u)]
            sd = np.sqrt(w @ (u - mean) ** 2)
            first, last = np.arcsinh((np.array([seen.min(), seen.max()]) - mean) / sd)
            t = np.linspace(first, last, 161)
            heights = self._log_of_coordinate(i, mean + sd * np.sinh(t)).value + np.log(np.cosh(t))
            curve = interpolate.make_interp_spline(t, np.nan_to_num(np.exp(heights)), k=5)
            fine = np.linspace(t[0], t[-1], 20_001)
            below = np.maximum.accumulate(curve.antiderivative()(fine))
            tables.append((mean + sd * np.sinh(fine), (below - below[0]) / (below[-1] - below[0])))
        return tables

    def _cdf(self, x: Any) -> Array:
        axes, found = [self.whole.integral.axes[i] for i in self._axes], []
        for axis, table, column in zip(
            axes, self._tables, np.reshape(x, (len(x), -1)).T, strict=True
        ):
            found.append(np.interp(axis.coordinate(np.clip(column, axis.low, axis.high)), *table))
        return np.stack(found, axis=1)

    def _drawn(self, n: int, rng: np.random.Generator) -> Any:
        if self.size > 1:
            raise self.lacks("joint draws")
        u, below = self._tables[0]
        return self.whole.integral.axes[self._axes[0]].value(np.interp(rng.random(n), below, u))[0]


class Conjugate(_OfVariable):
    """A variable that was integrated out: its conditional, averaged over the nodes."""

    def __init__(self, whole: Integration, name: str) -> None:
        super().__init__(whole, name)
        self.stage = whole.stage_of[name]
        self.family, section = self.stage.fitter.family, self.stage.section
        self._columns = section.unpack(np.arange(section.size)[None])[name].ravel()
        self._nested, self._alone = bool(whole.parents(self.stage)), len(section.names) == 1

    def _own(self, values: Array) -> Array:
        return np.reshape(values, (len(values), -1))[:, self._columns]

    def _parameters(self, width: int = 0) -> Iterator[tuple[slice, Parameters]]:
        """In runs so short that `width` numbers for each node fit in one array."""
        for rows, p in self.whole.parameters(self.stage):
            for some in pieces(count(p), VALUES_AT_ONCE // max(width, 1)):
                yield (
                    slice(rows.start + some.start, min(rows.start + some.stop, rows.stop)),
                    take(p, some),
                )

    def _moments_by_node(self) -> Iterator[tuple[slice, Array, Array]]:
        if (sparse := self.whole.sparse_moments(self.stage)) is not None:
            yield slice(None), self._own(sparse[0]), self._own(sparse[1])
            return
        for rows, p in self._parameters():
            yield rows, *map(self._own, self.family.moments(p))  # type: ignore[misc]

    def _average_covariance(self) -> Array:
        blocks: Any = sum(
            np.tensordot(self.weights[:, rows], self.family.covariance(p), 1)
            for rows, p in self._parameters()
        )
        unit, within = np.divmod(self._columns, blocks.shape[-1])
        return blocks[:, unit[:, None], within[:, None], within] * (unit[:, None] == unit)

    def log_density(self, x: Any) -> Estimate:
        if self._nested:
            return self._in_another_order(x)
        if not self._alone:
            own = Pushed(self.whole, self.name, self.shape, [self.name], lambda at: at[self.name])
            return own.log_density(x)
        units = np.reshape(x, (len(x), 1, self.stage.section.units, *self.family.event))
        return self.averaged(
            (rows, self.family.log_density(p, units).sum(axis=-1).T)
            for rows, p in self._parameters(np.size(x))
        )

    @cached_property
    def _others_gone(self) -> Collapsed:
        whole = self.whole
        others = set(whole.stage_of) - {self.name}
        found, stuck = integrated_out(Collapsed(whole.model), others, whole.settings, whole.effort)
        if stuck:
            raise self.lacks("joint density")
        return found

    def _in_another_order(self, x: Any) -> Estimate:
        """p(x | node) = p(x, node)/p(node), with everything else integrated out first."""
        nodes, logs = self.whole.nodes, []
        for rows in pieces(self.whole.size, 4096 // len(x)):
            at = np.arange(self.whole.size)[rows]
            points = take(nodes.points, np.repeat(at, len(x)))
            points[self.name] = np.concatenate([x] * len(at))
            logp = self._others_gone.logp(points).reshape(len(at), -1)
            logs.append((rows, logp - nodes.logp[rows, None]))
        return self.averaged(logs)

    def _components(self, x: Any, method: str) -> Iterator[tuple[slice, Array]]:
        for rows, p in self._parameters(np.size(x) + self.stage.section.size):
            each = None if self._nested else self.family.component(p)
            if each is None:
                raise self.lacks("distribution for each component")
            arguments = [self._own(a)[:, None] for a in np.broadcast_arrays(*each[1])]
            yield rows, getattr(each[0], method)(np.reshape(x, (len(x), -1)), *arguments)

    def component_log_density(self, x: Any) -> Estimate:
        if self.size == 1 and self._alone:
            return super().component_log_density(x)
        if self.discrete and not self.family.event:
            units = np.reshape(x, (len(x), 1, -1))
            return self.averaged(
                (rows, self.family.log_density(p, units).swapaxes(0, 1))
                for rows, p in self._parameters(np.size(x))
            )
        return self.averaged(self._components(x, "logpdf"))

    def _cdf(self, x: Any) -> Array:
        parts = self._components(x, "cdf")
        return sum(np.tensordot(self.weights[0, rows], each, 1) for rows, each in parts)  # type: ignore[return-value]

    def frozen(self) -> Any:
        if self._nested or not self._alone or (self.stage.section.given and self.whole.size > 1):
            return self
        return self.family.frozen(take(next(self._parameters())[1], 0), self.shape)
