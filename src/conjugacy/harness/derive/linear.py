"""Quantities that are, at each node, linear in the normal variables, with or without noise.

The mean of a regression's new row is one, and so is μ + τ·z in a non-centred hierarchical model.
Such a quantity is normal at each node, and one evaluation for each normal component gives it.
"""

from collections.abc import Callable, Collection, Iterator
from typing import Any

import numpy as np
from scipy import special, stats

from conjugacy.arrays import Array
from conjugacy.harness.density import Points, count, take
from conjugacy.harness.derive.effort import VALUES_AT_ONCE, OutOfReach
from conjugacy.harness.derive.integration import Integration
from conjugacy.harness.derive.mixtures import Estimate, Mixture
from conjugacy.harness.derive.sections import pieces

type Quantity = Callable[[Points], Any]
"""From points of the model to values shaped (points, *shape), or that broadcast to it."""

_MOST_KEPT = 3e7
_TESTS = np.array([1.0, -3.0, 1e4, -1e4])


class NotLinear(OutOfReach):
    pass


class Pushed(Mixture):
    """`value(θ)`, plus independent normal noise of variance `noise(θ)` if that is given.

    `reads` are the free variables that either can vary with.
    """

    def __init__(
        self,
        whole: Integration,
        name: str,
        shape: tuple[int, ...],
        reads: Collection[str],
        value: Quantity,
        noise: Quantity | None = None,
    ) -> None:
        super().__init__(whole, name, shape, False)
        self._value, self._noise = value, noise
        self._stages = [s for s in whole.rest.stages if set(reads) & set(s.section.names)]
        for stage in self._stages:
            if stage.fitter.family.name not in ("Normal", "MultivariateNormal") or whole.parents(
                stage
            ):
                raise NotLinear(f"{name} depends on {stage.section.names[0]}, which is not normal.")
        self._width = sum(stage.section.size for stage in self._stages)
        self._kept: list[tuple[slice, Array, Array, Array]] | None = None
        self._at(np.array([whole.heaviest]))

    def _evaluated(self, points: Points) -> tuple[Array, Array]:
        """The value and the noise's variance, each (points, size)."""
        n = count(points)

        def flat(quantity: Quantity) -> Array:
            found = np.asarray(quantity(points), float)
            found = found.reshape(n, *(1,) * (1 + len(self.shape) - found.ndim), *found.shape[1:])
            return np.broadcast_to(found, (n, *self.shape)).reshape(n, -1)

        self.whole.effort.spend(n * self.size / 4)
        return flat(self._value), flat(self._noise) if self._noise else np.zeros((n, self.size))

    def _at(self, nodes: Any) -> tuple[Array, Array, Array]:
        """The mean, the change for one sd of each normal (nodes, normals, size), and the noise."""
        whole, n, width = self.whole, len(nodes), self._width
        # The mean, a step along each axis, and steps along them all, which test linearity.
        tests = np.outer(_TESTS, np.cos(1.0 + np.arange(width)))
        steps = np.vstack([np.zeros(width), np.eye(width), tests])
        steps = steps[: None if width else 1]
        at = take(whole.nodes.points, nodes)
        points = whole.rest.completed(take(at, np.repeat(np.arange(n), len(steps))))
        strides, start = np.ones((n, width)), 0
        for stage in self._stages:
            p, own = whole.parameters_at(stage, nodes), slice(start, start + stage.section.size)
            root = p["root"] if "root" in p else p["sd"][..., None, None]
            mean = p["mean"].reshape(root.shape[:-1])
            stride = 1 + (np.abs(mean) / np.linalg.norm(root, axis=-1)).max(axis=(1, 2))
            t = steps[:, own].reshape(len(steps), *root.shape[1:3]).swapaxes(0, 1)
            x = mean[:, :, None] + stride[:, None, None, None] * (t @ root.mT)
            points |= stage.section.unpack(x.swapaxes(1, 2).reshape(n * len(steps), -1))
            strides[:, own], start = stride[:, None], own.stop
        values, noise = (a.reshape(n, len(steps), -1) for a in self._evaluated(points))
        changes = values[:, 1 : 1 + width] - values[:, :1]
        if width:
            tests, sizes = steps[1 + width :], np.abs(values)
            missed = np.abs(values[:, 1 + width :] - values[:, :1] - tests @ changes)
            bound = sizes[:, 1 + width :] + np.abs(tests) @ (sizes[:, 1 : 1 + width] + sizes[:, :1])
            straight = (missed <= self._stages[0].section.precision * bound) & (bound < np.inf)
            if not straight.all() or not np.allclose(noise, noise[:, :1], 1e-12, 0):
                raise NotLinear(f"{self.name} is not linear in the normal variables.")
        return values[:, 0], changes / strides[..., None], noise[:, 0]

    def _parts(self) -> Iterator[tuple[slice, Array, Array, Array]]:
        each = (self._width + 1 + len(_TESTS)) * (self.size + self._width)
        runs = pieces(self.whole.size, VALUES_AT_ONCE // each)
        parts = ((rows, *self._at(np.arange(self.whole.size)[rows])) for rows in runs)
        if self._kept is None:
            self.whole.effort.require(each * self.whole.size / 4)
            if each * self.whole.size > _MOST_KEPT:
                return parts
            self._kept = list(parts)
        return iter(self._kept)

    def _moments_by_node(self) -> Iterator[tuple[slice, Array, Array]]:
        for rows, mean, loadings, noise in self._parts():
            yield rows, mean, noise + np.einsum("nij,nij->nj", loadings, loadings)

    @property
    def noise(self) -> Array:
        return sum(self.weights[0, rows] @ noise for rows, _, _, noise in self._parts())  # type: ignore[return-value]

    def _average_covariance(self) -> Array:
        total = np.zeros((len(self.weights), self.size, self.size))
        for rows, _, loadings, noise in self._parts():
            flat = loadings.reshape(-1, self.size)
            for cov, w in zip(total, self.weights[:, rows], strict=True):
                cov += (flat.T * np.repeat(w, self._width)) @ flat + np.diag(w @ noise)
        return total

    def _standardised(self, x: Any) -> Iterator[tuple[slice, Array, Array]]:
        mean, var = self._by_node
        if not var.all():
            raise self.lacks("density")
        for rows in pieces(len(mean), VALUES_AT_ONCE // np.size(x)):
            sd = np.sqrt(var[rows, None])
            yield rows, (np.reshape(x, (len(x), -1)) - mean[rows, None]) / sd, sd

    def component_log_density(self, x: Any) -> Estimate:
        parts = self._standardised(x)
        return self.averaged(
            (r, -z * z / 2 - np.log(sd * np.sqrt(2 * np.pi))) for r, z, sd in parts
        )

    def _cdf(self, x: Any) -> Array:
        parts = self._standardised(x)
        return sum(np.tensordot(self.weights[0, r], special.ndtr(z), 1) for r, z, _ in parts)  # type: ignore[return-value]

    def log_density(self, x: Any) -> Estimate:
        if not self._noise and self._width < self.size:
            raise self.lacks("joint density")
        self.whole.effort.spend(self.whole.size * self.size**2 * (self.size + self._width) / 100)

        def logs() -> Iterator[tuple[slice, Array]]:
            for rows, mean, loadings, noise in self._parts():
                for some in pieces(len(mean), VALUES_AT_ONCE // (self.size * (self.size + len(x)))):
                    extra = np.sqrt(noise[some])[..., None] * np.eye(self.size)
                    root = np.linalg.qr(np.hstack([loadings[some], extra]), mode="r")
                    away = np.reshape(x, (len(x), -1)) - mean[some, None]
                    log_det = np.log(np.abs(np.einsum("nii->ni", root))).sum(axis=1, keepdims=True)
                    z = np.linalg.solve(root.mT, away.mT)
                    run = slice(rows.start + some.start, rows.start + some.start + len(z))
                    yield run, stats.norm.logpdf(z).sum(axis=1) - log_det

        return self.averaged(logs())

    def _drawn(self, n: int, rng: np.random.Generator) -> Any:
        value, noise = self._evaluated(self.whole.draws(n, rng))
        return value + np.sqrt(noise) * rng.normal(size=noise.shape)
