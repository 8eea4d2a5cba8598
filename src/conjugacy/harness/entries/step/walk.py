"""A Metropolis sampler for one conditional, which moves many values at once.

It is tuned on a pilot population and then frozen, so that it leaves the conditional exactly
invariant.
"""

from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.entries.sites import owners, terms_of
from conjugacy.harness.entries.step.conditional import Along

_CELLS = 40_000  # what one value's walk may cost: evaluations × the size of the data
_FEWEST_MOVES, _MOST_MOVES = 20, 200
_TUNING_ROUNDS = 6
_FEW_STATES = 12
_LARGEST_DENSE = 60


class Walk:
    def __init__(self, along: Along, population: Any, rng: np.random.Generator) -> None:
        self._along, self._stride = along, np.full(along.start.size, 0.7)
        self._owners = self._separate(population, rng)
        most = int(np.clip(_CELLS // along.density.cells, _FEWEST_MOVES, _MOST_MOVES))
        for _ in range(0 if along.discrete else _TUNING_ROUNDS):
            self._fit(population)
            for _ in range(5):
                moved = self._run(population, 1, rng)
                accepted = (moved != population).reshape(len(moved), -1).mean(axis=0)
                population, self._stride = (
                    moved,
                    np.minimum(self._stride * (0.6 + 1.4 * accepted), 1),
                )
        # Walk for as long as it takes nearly every component to forget where it began.
        self.pilot, self._moves = population, 0
        batch = along.start.size if along.discrete and not self._owners else 4
        enough = 0.85 if along.remembers else 0.6
        while self._moves < most:
            self.pilot = self._run(self.pilot, min(batch, most), rng)
            self._moves += min(batch, most)
            spread = population.var(axis=0) + self.pilot.var(axis=0)
            moved = ((self.pilot - population) ** 2).mean(axis=0)[spread > 0] / spread[spread > 0]
            if not moved.size or np.quantile(moved, 0.1) > enough:
                break

    def __call__(self, values: Any, rng: np.random.Generator) -> Any:
        return self._run(values, self._moves, rng)

    def _separate(self, population: Any, rng: np.random.Generator) -> dict[str, Any]:
        """Each factor's owners, if the components can be accepted one by one."""
        along = self._along
        density, name, shape = along.density, along.name, along.start.shape
        values = population[rng.integers(len(population), size=48)]
        if name in density.ranges:
            values = rng.integers(
                density.ranges[name][0], density.ranges[name][1] + 1, values.shape
            )
        if not np.ptp(values, axis=0).all() or _is_constrained(values):
            return {}
        if not along.discrete:  # a term that only bounds a component shows beyond the bound
            values[1:5] += np.multiply.outer([-100, -3, 3, 100], np.abs(values).max(axis=0))
        each, points = np.arange(along.start.size).reshape(shape), along.points(values)
        found = {
            factor: owners(density, factor, name, each, points, rng)
            for factor, scope in density.scopes.items()
            if name in scope
        }
        if not all(found.values()):
            return {}
        self._steady = {f: terms_of(density, f, along.points(along.start[None])) for f in found}
        return found

    def _fit(self, population: Any) -> None:
        """A normal approximation, on the log scale where that keeps the variable's constraints."""
        x = population.reshape(len(population), -1)
        self._logged = (x > 0).all(axis=0) & (not _is_constrained(population))
        y = self._coordinates(x)
        self._mean, sd = y.mean(axis=0), y.std(axis=0)
        self._sd = np.where(sd > 1e-13 * np.abs(self._mean), sd, 1e-3 * np.abs(self._mean) + 1e-9)
        self._axes = None
        if not self._owners and x.shape[1] <= _LARGEST_DENSE and sd.any():
            variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(((y - self._mean) / self._sd).T)))
            kept = variances > 1e-13 * variances[-1]  # a simplex has fewer directions than parts
            self._axes = axes[:, kept].T, np.sqrt(variances[kept])

    def _coordinates(self, x: Array) -> Array:
        return np.where(self._logged, np.log(x), x)

    def _run(self, values: Any, moves: int, rng: np.random.Generator) -> Any:
        x = values.reshape(len(values), -1)
        logp, order = self._logp(x), rng.permutation(x.shape[1])
        for move in range(moves):
            if self._along.discrete:
                new, correction = self._hop(x, order[move % len(order)], rng), np.zeros(1)
            else:
                new, correction = self._glide(x, rng)
            proposed = self._logp(new)
            # Barker's rule for states, as Metropolis's would flip two equal ones back and forth.
            bar = (
                rng.logistic(size=logp.shape)
                if self._along.discrete
                else np.log(rng.random(logp.shape))
            )
            accept = (bar < proposed - logp + correction) & np.isfinite(proposed)
            x, logp = np.where(accept, new, x), np.where(accept, proposed, logp)
        return x.reshape(values.shape)

    def _logp(self, x: Any) -> Array:
        """One column, or one for each component if they are separate."""
        along = self._along
        values = x.reshape(len(x), *along.start.shape)
        if not self._owners:
            return along.logp(values)[:, None]
        logp = np.zeros(x.shape)
        for factor, own in self._owners.items():
            terms = terms_of(along.density, factor, along.points(values))
            # If a term that seemed to read no component changes after all, nothing is accepted.
            strays = ~np.isclose(terms, self._steady[factor])[:, own.site < 0].all(axis=1)
            logp += np.where(strays[:, None], np.nan, own.totals(terms))
        return logp

    def _hop(self, x: Any, site: int, rng: np.random.Generator) -> Any:
        """Other states for one component, or for all if they are separate."""
        along, new = self._along, x.copy()
        some = slice(None) if self._owners else slice(site, site + 1)
        shape = x[:, some].shape
        low, high = along.density.ranges.get(along.name, (-np.inf, np.inf))
        if 0 < high - low < _FEW_STATES:
            states = int(high - low + 1)
            new[:, some] = low + (x[:, some] - low + rng.integers(1, states, shape)) % states
            return new
        lengths = np.ceil(np.sqrt(1 + np.abs(along.start).max()) ** rng.uniform(-1, 1.3, shape))
        new[:, some] += rng.choice([-1, 1], shape) * lengths.astype(int)
        return np.where((low <= new) & (new <= high), new, x)

    def _glide(self, x: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """z′ = √(1 − β²) z + βξ leaves the fitted normal invariant (Cotter and others, 2013).

        Some moves drop the √(1 − β²), since a plain random walk gets out of a long tail.
        """
        y = self._coordinates(x)
        z, stride = (y - self._mean) / self._sd, self._stride
        if self._axes:
            z = z @ self._axes[0].T / self._axes[1]
        plain = rng.random((len(x), 1)) < 0.25
        if not self._owners:
            stride = np.where(plain, min(stride[0], 1.5 / np.sqrt(z.shape[1])), stride[0])
        step = (np.where(plain, 1, np.sqrt(1 - stride**2)) - 1) * z + stride * rng.normal(
            size=z.shape
        )
        correction = np.where(plain, 0, step * (2 * z + step) / 2)
        shift = self._sd * ((step * self._axes[1]) @ self._axes[0] if self._axes else step)
        jacobian = np.where(self._logged, shift, 0)
        new = np.where(self._logged, np.exp(y + shift), y + shift)
        if self._owners:
            return new, correction + jacobian
        return new, (correction.sum(axis=1) + jacobian.sum(axis=1))[:, None]


def _is_constrained(values: Any) -> bool:
    """Whether the values are symmetric matrices, or have rows of a fixed sum."""
    square = values.ndim > 2 and values.shape[-1] == values.shape[-2]
    if square and np.allclose(values, values.swapaxes(-1, -2)):
        return True
    return values.ndim > 1 and np.allclose(values.sum(-1), values[0].sum(-1), rtol=1e-9)
