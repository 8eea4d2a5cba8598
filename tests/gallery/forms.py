"""Stand-ins for `conjugacy`'s forms of claim, which share no code with `check`.

Each can `draw` a new value of its variable. Each also makes a `ruler` at one setting of the other
variables: a function that gives another entry's distance from this one, in sds, or NaN if the
other is no distribution there.
"""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

POINTS = 12  # at which two densities are compared


def call(function, values, **more):
    values = values | more
    return function(**{name: values[name] for name in inspect.signature(function).parameters})


def log_density(dist, x):
    if isinstance(dist, list):
        return np.array([log_density(row, value) for row, value in zip(dist, x, strict=True)])
    return dist.logpmf(x) if hasattr(dist, "logpmf") else dist.logpdf(x)


def draw(dist, rng):
    if isinstance(dist, list):
        return np.array([draw(row, rng) for row in dist])
    return np.squeeze(dist.rvs(random_state=rng))[()]


def ruler(right, rng):
    """The root mean square of log q − log p under p, in the worst component.

    For a normal whose mean is off by a small δ sds, that is δ. Finitely many states are summed
    over instead, as twice the distance between √p and √q, which agrees for small errors.
    """
    if hasattr(right, "probs"):
        root = np.sqrt(right.probs)
        return lambda other: (
            2 * np.linalg.norm(_like(np.sqrt(other.probs), root) - root, axis=-1).max()
        )
    points = [draw(right, rng) for _ in range(POINTS)]
    logp = np.array([log_density(right, x) for x in points])

    def distance(other):
        logq = _like(np.array([log_density(other, x) for x in points]), logp)
        return np.sqrt(np.mean((logq - logp) ** 2, axis=0)).max()

    return distance


def _like(values, right):
    if values.shape != right.shape:
        raise ValueError(f"Got shape {values.shape}, not {right.shape}.")
    return values


@dataclass
class Conditional:
    function: Any

    def draw(self, name, values, rng):
        return draw(call(self.function, values), rng)

    def ruler(self, name, values, rng):
        distance = ruler(call(self.function, values), rng)
        return lambda other: distance(call(other.function, values))


@dataclass
class Each:
    function: Any

    def draw(self, name, values, rng):
        vector = values[name].copy()
        for i in range(len(vector)):
            vector[i] = draw(call(self.function, values, i=i, **{name: vector}), rng)
        return vector

    def ruler(self, name, values, rng):
        size = len(values[name])
        sites = {0, size - 1, *rng.integers(size, size=6).tolist()}
        rulers = {i: ruler(call(self.function, values, i=i), rng) for i in sites}
        return lambda other: np.max([rulers[i](call(other.function, values, i=i)) for i in sites])


@dataclass
class Kernel:
    """Of a positive scalar, which is drawn from a fine grid."""

    function: Any

    def at(self, name, values, points):
        return call(self.function, values, **{name: points})

    def draw(self, name, values, rng, size=None):
        grid = np.geomspace(1e-3, 1e3, 4000)
        return rng.choice(grid, size, p=special.softmax(self.at(name, values, grid) + np.log(grid)))

    def ruler(self, name, values, rng):
        points = self.draw(name, values, rng, POINTS)
        right = self.at(name, values, points)
        return lambda other: np.std([other.at(name, values, x) for x in points] - right)


@dataclass
class Metropolis:
    proposal: Any
    log_ratio: Any

    def implied(self, name, values, proposed):
        """log p(proposed) − log p(current), for the p that this step leaves invariant."""
        there = call(self.proposal, values).logpdf(proposed)
        back = call(self.proposal, values, **{name: proposed}).logpdf(values[name])
        return call(self.log_ratio, values, proposed=proposed) - (back - there)

    def draw(self, name, values, rng):
        proposed = draw(call(self.proposal, values), rng)
        accept = -rng.exponential() < call(self.log_ratio, values, proposed=proposed)
        return proposed if accept else values[name]

    def ruler(self, name, values, rng):
        """Moves are weighted by how often they are accepted, so that they stay typical."""
        moves = call(self.proposal, values).rvs(20 * POINTS, random_state=rng)
        accepted = np.minimum(call(self.log_ratio, values, proposed=moves), 0)
        points = rng.choice(moves, 3, p=special.softmax(accepted))
        right = self.implied(name, values, points)
        return lambda other: np.sqrt(
            np.mean(([other.implied(name, values, x) for x in points] - right) ** 2)
        )


@dataclass
class Step:
    function: Any

    def draw(self, name, values, rng):
        return call(self.function, values, rng=rng)

    def ruler(self, name, values, rng):
        """Steps are never mutated."""
        return lambda other: 0.0


@dataclass
class Factor:
    """One of a mean field's factors. It is right if the file's `update_NAME` would keep it."""

    factors: dict

    def draw(self, name, values, rng):
        return draw(self.factors[name], rng)

    def ruler(self, name, values, rng):
        def distance(other):
            given = {f"q_{key}": q for key, q in other.factors.items()}
            right = call(values[f"update_{name}"], values | given)
            return ruler(right, np.random.default_rng(0))(other.factors[name])

        return distance


def Gibbs(entries, collapsed=()):
    return {name: Conditional(e) if callable(e) else e for name, e in entries.items()}


def MeanField(factors):
    return {name: Factor(factors) for name in factors}
