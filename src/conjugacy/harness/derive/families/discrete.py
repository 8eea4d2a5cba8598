"""Families of whole numbers."""

from typing import Any

import numpy as np
from scipy import special, stats

from conjugacy.arrays import Array
from conjugacy.distributions import Categorical
from conjugacy.harness.derive.families.base import Family, Frame, Parameters, ScalarFamily, ladder
from conjugacy.harness.derive.families.frozen import StateTable


class Finite(Family):
    """Any distribution over the listed states. The coefficients are their log densities."""

    discrete = True
    gapless = False

    def __init__(self, states: Any) -> None:
        self.nodes, self.event = states, states.shape[1:]
        self.name = "Bernoulli" if states.tolist() == [0, 1] else "Categorical"
        self._flat = states.reshape(len(states), -1)

    def index(self, x: Any) -> Any:
        """The position of each unit's value in the list, which runs like an odometer."""
        low, high = self._flat[0], self._flat[-1]
        digits = np.reshape(x, (*np.shape(x)[: np.ndim(x) - len(self.event)], -1)) - low
        return np.ravel_multi_index(tuple(np.moveaxis(digits, -1, 0)), high - low + 1, mode="clip")

    def statistics(self, t: Array) -> Array:
        return np.eye(len(self.nodes))[self.index(t)]

    def trials(self, frame: Frame, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return self.nodes[rng.integers(len(self.nodes), size=(1, *shape))]

    def solve(self, values: Array, noise: Array) -> Array:
        return np.moveaxis(values, 1, -1)

    def predict(self, c: Array, t: Array) -> tuple[Array, Array]:
        chosen = np.take_along_axis(c[:, None], self.index(t)[..., None], axis=-1)[..., 0]
        return chosen - c[:, None, :, 0], np.ones(1)

    def natural(self, frame: Frame, c: Array) -> Parameters:
        return {"logits": c}

    def parameters(self, frame: Frame, c: Array) -> Parameters:
        return {"logits": c - special.logsumexp(c, axis=-1, keepdims=True)}

    def log_mass(self, frame: Frame, c: Array, p: Parameters, at_origin: Array) -> Array:
        return special.logsumexp(c, axis=-1)

    def leverage(self, frame: Frame, p: Parameters) -> Any:
        return 1.0

    def log_density(self, p: Parameters, x: Any) -> Array:
        index = self.index(x)
        listed = (self.nodes[index] == x).reshape(*index.shape, -1).all(axis=-1)
        shape = np.broadcast_shapes(index.shape, p["logits"].shape[:-1])
        logits = np.broadcast_to(p["logits"], (*shape, len(self.nodes)))
        chosen = np.take_along_axis(logits, np.broadcast_to(index, shape)[..., None], axis=-1)
        return np.where(listed, chosen[..., 0], -np.inf)

    def moments(self, p: Parameters) -> tuple[Array, Array]:
        chances = np.exp(p["logits"])
        mean = chances @ self._flat
        var = np.einsum("...k,...ki->...i", chances, (self._flat - mean[..., None, :]) ** 2)
        shape = (*chances.shape[:-1], *self.event)
        return mean.reshape(shape), var.reshape(shape)

    def covariance(self, p: Parameters) -> Array:
        chances = np.exp(p["logits"])
        centred = self._flat - (chances @ self._flat)[..., None, :]
        return (chances[..., None] * centred).mT @ centred

    def draw(self, p: Parameters, rng: np.random.Generator) -> Any:
        return self.nodes[Categorical(logits=p["logits"]).rvs(random_state=rng)]

    def shown(self, p: Parameters) -> Parameters:
        chances = np.exp(p["logits"])
        return {"p": chances[..., 1]} if self.name == "Bernoulli" else {"probs": chances}

    def frozen(self, p: Parameters, shape: tuple[int, ...]) -> Any:
        if self.name == "Bernoulli":
            return stats.bernoulli(self.shown(p)["p"].reshape(shape)[()])
        if not self.event and self.nodes[0] == 0:
            return Categorical(logits=p["logits"].reshape(*shape, -1))
        return StateTable(self.nodes, p["logits"], shape)


class Poisson(ScalarFamily):
    """x = minimum + t. Its second statistic, −log t!, must have the coefficient 1 in all."""

    name = "Poisson"
    discrete = bounded = True
    nodes = np.array([0.0, 4.0, 40.0])

    def statistics(self, t: Array) -> Array:
        return np.stack([t, -special.gammaln(t + 1)], axis=-1)

    def trials(self, frame: Frame, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return np.floor(np.minimum(8 * 10 ** ladder(shape, rng, 8.0), 1e9))

    def first_frame(self, x: Array, low: Array, high: Array) -> Frame:
        return (np.where(np.isfinite(low) & (high == np.inf), low, np.nan),)

    def place(self, frame: Frame, t: Array) -> Array:
        return np.nan_to_num(frame[0][:, None] + t).astype(int)

    def natural(self, frame: Frame, c: Array) -> Parameters:
        return {"log_rate": c[..., 0]}

    def parameters(self, frame: Frame, c: Array) -> Parameters:
        rate = np.where(np.abs(c[..., 1] - 1) < 1e-9, np.exp(c[..., 0]), np.nan)
        return {"rate": rate, "minimum": frame[0]}

    def leverage(self, frame: Frame, p: Parameters) -> Any:
        return 1 + p["rate"]

    def component(self, p: Parameters) -> tuple[Any, tuple[Any, ...]]:
        return stats.poisson, (p["rate"], p["minimum"])

    def shown(self, p: Parameters) -> Parameters:
        return p if p["minimum"].any() else {"rate": p["rate"]}
