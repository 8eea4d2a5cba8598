"""Families of one real number."""

from typing import Any

import numpy as np
from scipy import special, stats

from conjugacy.arrays import Array
from conjugacy.harness.derive.families.base import (
    Frame,
    Parameters,
    ScalarFamily,
    both_sides,
    ladder,
)
from conjugacy.harness.derive.families.frozen import log_bessel_k, root_gig

_LARGEST_MOVE = 1e7  # of a frame's scale in one pass, where a coefficient is lost in rounding


def signed_ladder(shape: tuple[int, int], rng: np.random.Generator, reach: float) -> Array:
    return both_sides(10 ** ladder(((shape[0] + 1) // 2, shape[1]), rng, reach))[:, : shape[0]]


def _log_ladder(shape: tuple[int, int], rng: np.random.Generator, farthest: float) -> Array:
    """Values of log t, from tiny to ±farthest."""
    steps = signed_ladder(shape, rng, 3.0)
    return farthest * np.tanh(steps / farthest)


class Normal(ScalarFamily):
    """x = centre + step·t. Steps are wide, since a parabola is best measured from far apart."""

    name = "Normal"
    nodes = np.array([0.0, 1.0, -1.0])

    def statistics(self, t: Array) -> Array:
        return np.stack([t, -t * t / 2], axis=-1)

    def trials(self, frame: Frame, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return signed_ladder(shape, rng, 12.0)

    def first_frame(self, x: Array, low: Array, high: Array) -> Frame:
        return x, np.maximum(np.abs(x), 1.0)

    def place(self, frame: Frame, t: Array) -> Array:
        return frame[0][:, None] + frame[1][:, None] * t

    def next_frame(self, frame: Frame, c: Array, p: Parameters) -> tuple[Frame, Any]:
        centre, step = frame[:2]
        bend = np.maximum(np.abs(c[..., 1]), _LARGEST_MOVE**-2)
        mean, sd = centre + step * c[..., 0] / bend * (c[..., 1] > 0), step / np.sqrt(bend)
        wanted = np.maximum(4 * sd, np.abs(mean) / 8)
        near = np.abs(mean - centre) <= 30 * sd + 1e-14 * np.abs(mean)
        return (mean, wanted), near & (wanted < 30 * step) & (step < 1e3 * wanted)

    def natural(self, frame: Frame, c: Array) -> Parameters:
        precision = c[..., 1] / frame[1] ** 2
        return {"precision": precision, "shift": c[..., 0] / frame[1] + precision * frame[0]}

    def parameters(self, frame: Frame, c: Array) -> Parameters:
        bend = np.where(c[..., 1] > 0, c[..., 1], np.nan)
        return {"mean": frame[0] + frame[1] * c[..., 0] / bend, "sd": frame[1] / np.sqrt(bend)}

    def leverage(self, frame: Frame, p: Parameters) -> Any:
        away = np.abs(p["mean"] - frame[0]) / frame[1]
        return away + away**2 + (p["sd"] / frame[1]) ** 2

    def component(self, p: Parameters) -> tuple[Any, tuple[Any, ...]]:
        return stats.norm, (p["mean"], p["sd"])

    def log_density(self, p: Parameters, x: Any) -> Array:
        return -(((x - p["mean"]) / p["sd"]) ** 2 + np.log(2 * np.pi)) / 2 - np.log(p["sd"])


class TruncatedNormal(Normal):
    """The frame also holds the bounds, and keeps its nodes between them."""

    name = "TruncatedNormal"
    bounded = True

    def _within(self, x: Array, step: Array, low: Array, high: Array) -> Frame:
        x = np.clip(x, low, high)
        a, b = np.maximum(low, x - step), np.minimum(high, x + step)
        return (a + b) / 2, 0.45 * (b - a), low, high

    def first_frame(self, x: Array, low: Array, high: Array) -> Frame:
        return self._within(*super().first_frame(x, low, high), low, high)  # type: ignore[call-arg]

    def next_frame(self, frame: Frame, c: Array, p: Parameters) -> tuple[Frame, Any]:
        (mean, step), _ = super().next_frame(frame, c, p)
        new = self._within(mean, step, frame[2], frame[3])
        near = np.abs(new[0] - frame[0]) < 3 * new[1]
        return new, near & (new[1] < 3 * frame[1]) & (frame[1] < 3 * new[1])

    def trials(self, frame: Frame, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        centre, step, low, high = (part[:, None] for part in frame)
        t = super().trials(frame, shape, rng)
        room = np.where(t > 0, high - centre, centre - low) / step * (1 - 1e-9)
        return t / (1 + np.abs(t) / room)

    def parameters(self, frame: Frame, c: Array) -> Parameters:
        return super().parameters(frame, c) | {"lower": frame[2], "upper": frame[3]}

    def component(self, p: Parameters) -> tuple[Any, tuple[Any, ...]]:
        a, b = ((p[end] - p["mean"]) / p["sd"] for end in ("lower", "upper"))
        return stats.truncnorm, (a, b, p["mean"], p["sd"])

    def moments(self, p: Parameters) -> tuple[Array, Array]:
        """By quadrature about the mode m, as SciPy's formulas cancel in a tail or a narrow window.

        At x = m + sd·t the log density is −t (t + 2d) / 2, where d = (m − mean) / sd.
        """
        mode = np.clip(p["mean"], p["lower"], p["upper"])
        d = (mode - p["mean"]) / p["sd"]
        reach = 90 / (np.sqrt(d * d + 90) + np.abs(d))  # where it has fallen by 45
        low, high = (np.clip((p[e] - mode) / p["sd"], -reach, reach) for e in ("lower", "upper"))
        nodes, weights = special.roots_legendre(64)
        t = low[..., None] + (high - low)[..., None] * (nodes + 1) / 2
        mass = weights * np.exp(-t * (t + 2 * d[..., None]) / 2)
        mean = np.average(t, axis=-1, weights=mass)
        var = np.average((t - mean[..., None]) ** 2, axis=-1, weights=mass)
        return mode + p["sd"] * mean, p["sd"] ** 2 * var

    log_density = ScalarFamily.log_density


class _Positive(ScalarFamily):
    """xᵖ = scale·t, with the statistics log t and some of t and 1/t."""

    exponents: tuple[int, ...]
    outside = (-1.0, -1e-3)

    def __init__(self, power: int = 1) -> None:
        self.power = power
        self.nodes = np.array([1.0, 3.0, 1 / 3, 9.0])[: 2 + len(self.exponents)]

    def statistics(self, t: Array) -> Array:
        return np.stack([np.log(t), *(-(t**e) for e in self.exponents)], axis=-1)

    def trials(self, frame: Frame, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return np.exp(_log_ladder(shape, rng, 35.0))

    def first_frame(self, x: Array, low: Array, high: Array) -> Frame:
        return (np.where(x > 0, x, np.nan) ** self.power,)

    def place(self, frame: Frame, t: Array) -> Array:
        return np.sign(t) * (frame[0][:, None] * np.abs(t)) ** (1 / self.power)

    def _peak(self, c: Array) -> Array:
        """About where t lies, even if rounding has spoiled one of the coefficients."""
        ratio = np.maximum(np.abs(c[..., 0]), 1) / np.abs(c[..., 1])
        return np.minimum(ratio, _LARGEST_MOVE**2) ** self.exponents[0]

    def next_frame(self, frame: Frame, c: Array, p: Parameters) -> tuple[Frame, Any]:
        peak = self._peak(c)
        return (frame[0] * peak,), (peak < 8) & (peak > 1 / 8)

    def leverage(self, frame: Frame, p: Parameters) -> Any:
        return 10 + 1 / p.get("shape", 1.0)


class Gamma(_Positive):
    name = "Gamma"
    exponents = (1,)

    def __init__(self, power: int = 1) -> None:
        super().__init__(power)
        self.offsets = {"shape": self.exponents[0] / power}

    def natural(self, frame: Frame, c: Array) -> Parameters:
        return {"shape": c[..., 0], "rate": c[..., 1] / frame[0]}

    def _scale(self, p: Parameters) -> Array:
        return 1 / p["rate"]

    def component(self, p: Parameters) -> tuple[Any, tuple[Any, ...]]:
        sign, scale = self.exponents[0], self._scale(p)
        if self.power == 1:
            return stats.gamma if sign > 0 else stats.invgamma, (p["shape"], 0, scale)
        return stats.gengamma, (p["shape"], sign * self.power, 0, scale ** (1 / self.power))

    def _raw_moment(self, p: Parameters, k: int) -> Array:
        # E xᵏ = scaleʳ Γ(a ± r)/Γ(a), with r = k/power
        r, a = k / self.power, p["shape"]
        step = self.exponents[0] * r
        return np.where(a + step > 0, self._scale(p) ** r * special.poch(a, step), np.inf)

    def moments(self, p: Parameters) -> tuple[Array, Array]:
        if self.power == 1:
            return super().moments(p)
        mean, square = self._raw_moment(p, 1), self._raw_moment(p, 2)
        return mean, np.where(square < np.inf, square - mean**2, np.inf)

    def typical(self, p: Parameters, power: int) -> Array:
        return self._raw_moment(p, power) ** (1 / power)


class InverseGamma(Gamma):
    name = "InverseGamma"
    exponents = (-1,)

    def natural(self, frame: Frame, c: Array) -> Parameters:
        return {"shape": -c[..., 0], "scale": c[..., 1] * frame[0]}

    def _scale(self, p: Parameters) -> Array:
        return p["scale"]


class GeneralisedInverseGaussian(_Positive):
    """The density x^(p − 1) exp(−(a·x + b/x)/2)."""

    name = "GeneralisedInverseGaussian"
    exponents = (1, -1)

    def __init__(self, power: int = 1) -> None:
        super().__init__(power)
        self.offsets = {"p": 1 / power}

    def _peak(self, c: Array) -> Array:
        # The positive root of a·t² − p·t − b, in whichever form does not subtract.
        p = c[..., 0] + self.offsets["p"]
        a, b = (np.maximum(np.abs(c[..., i]), _LARGEST_MOVE**-2) for i in (1, 2))
        root = np.abs(p) + np.sqrt(p * p + 4 * a * b)
        return np.where(p > 0, root / (2 * a), 2 * b / root)

    def natural(self, frame: Frame, c: Array) -> Parameters:
        return {"p": c[..., 0], "a": 2 * c[..., 1] / frame[0], "b": 2 * c[..., 2] * frame[0]}

    def parameters(self, frame: Frame, c: Array) -> Parameters:
        return super().parameters(frame, c) | {"p": self.totals(frame, c)["p"]}

    def component(self, p: Parameters) -> tuple[Any, tuple[Any, ...]]:
        scale = (p["b"] / p["a"]) ** (0.5 / self.power)
        return root_gig, (p["p"], np.sqrt(p["a"] * p["b"]), self.power, 0, scale)

    def leverage(self, frame: Frame, p: Parameters) -> Any:
        # E t + E 1/t, which are large where the distribution spans many orders of magnitude
        width, scale = np.sqrt(p["a"] * p["b"]), np.sqrt(p["b"] / p["a"]) / frame[0]
        up, here, down = (log_bessel_k(p["p"] + k, width) for k in (1, 0, -1))
        return 10 + scale * np.exp(up - here) + np.exp(down - here) / scale


class LogNormalFamily(Normal):
    """log x = centre + step·t. The natural parameters are those of log x."""

    name = "LogNormal"
    offsets = {"shift": 1.0}  # noqa: RUF012
    outside = (np.inf,)

    def first_frame(self, x: Array, low: Array, high: Array) -> Frame:
        return np.log(x), np.ones_like(x)

    def next_frame(self, frame: Frame, c: Array, p: Parameters) -> tuple[Frame, Any]:
        (mean, _), _ = super().next_frame(frame, c, p)
        mean = np.clip(mean, -200, 200)
        return (mean, frame[1]), np.abs(mean - frame[0]) <= 30 / np.sqrt(np.abs(c[..., 1]))

    def trials(self, frame: Frame, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return _log_ladder(shape, rng, 35.0)

    def place(self, frame: Frame, t: Array) -> Array:
        return np.where(t == np.inf, -1.0, np.exp(super().place(frame, t)))

    def parameters(self, frame: Frame, c: Array) -> Parameters:
        p = super().parameters(frame, c)
        return {"mu": p["mean"] + p["sd"] ** 2, "sigma": p["sd"]}

    def leverage(self, frame: Frame, p: Parameters) -> Any:
        return super().leverage(frame, {"mean": p["mu"], "sd": p["sigma"]})

    def component(self, p: Parameters) -> tuple[Any, tuple[Any, ...]]:
        return stats.lognorm, (p["sigma"], 0, np.exp(p["mu"]))

    log_density = ScalarFamily.log_density


class Beta(ScalarFamily):
    name = "Beta"
    nodes = np.array([0.5, 0.125, 0.875])
    offsets = {"a": 1.0, "b": 1.0}  # noqa: RUF012
    outside = (-0.25, -1e-6, 1 + 1e-6, 1.25)

    def statistics(self, t: Array) -> Array:
        return np.stack([np.log(t), np.log1p(-t)], axis=-1)

    def trials(self, frame: Frame, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return special.expit(_log_ladder(shape, rng, 21.0))

    def natural(self, frame: Frame, c: Array) -> Parameters:
        return {"a": c[..., 0], "b": c[..., 1]}

    def leverage(self, frame: Frame, p: Parameters) -> Any:
        return 1 + 1 / p["a"] + 1 / p["b"] + np.abs(np.log(p["a"] / p["b"]))

    def component(self, p: Parameters) -> tuple[Any, tuple[Any, ...]]:
        return stats.beta, (p["a"], p["b"])


class Pareto(ScalarFamily):
    """x = minimum·t."""

    name = "Pareto"
    bounded = True
    nodes = np.array([1.5, 12.0])
    offsets = {"shape": -1.0}  # noqa: RUF012

    def statistics(self, t: Array) -> Array:
        return -np.log(t)[..., None]

    def trials(self, frame: Frame, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return 1 + 10 ** ladder(shape, rng, 12.0)

    def first_frame(self, x: Array, low: Array, high: Array) -> Frame:
        return (np.where((low > 0) & (high == np.inf), low, np.nan),)

    def place(self, frame: Frame, t: Array) -> Array:
        return frame[0][:, None] * t

    def natural(self, frame: Frame, c: Array) -> Parameters:
        return {"shape": c[..., 0]}

    def parameters(self, frame: Frame, c: Array) -> Parameters:
        return super().parameters(frame, c) | {"minimum": frame[0]}

    def component(self, p: Parameters) -> tuple[Any, tuple[Any, ...]]:
        return stats.pareto, (p["shape"], 0, p["minimum"])


class VonMises(ScalarFamily):
    """The natural parameters are κ·cos μ and κ·sin μ."""

    name = "VonMises"
    nodes = np.array([0.0, 2.0, -2.0])

    def statistics(self, t: Array) -> Array:
        return np.stack([np.cos(t), np.sin(t)], axis=-1)

    def trials(self, frame: Frame, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        turns = (np.arange(shape[0])[:, None] + rng.random((1, *shape))) / shape[0]
        return np.pi * (2 * turns - 1)

    def natural(self, frame: Frame, c: Array) -> Parameters:
        return {"cos": c[..., 0], "sin": c[..., 1]}

    def parameters(self, frame: Frame, c: Array) -> Parameters:
        return {"mean": np.arctan2(c[..., 1], c[..., 0]), "kappa": np.hypot(c[..., 0], c[..., 1])}

    def component(self, p: Parameters) -> tuple[Any, tuple[Any, ...]]:
        return stats.vonmises, (np.maximum(p["kappa"], 1e-300), p["mean"])

    def moments(self, p: Parameters) -> tuple[Array, Array]:
        """Of the angle as a number in [−π, π], as draws have it, from the Fourier series."""
        j = np.arange(1.0, 30 + 9 * np.sqrt(min(np.nanmax(p["kappa"]), 1e9)))
        kappa, turn = p["kappa"][..., None], j * p["mean"][..., None]
        signed = (-1) ** j * special.ive(j, kappa) / special.i0e(kappa)
        mean = -2 * (signed / j * np.sin(turn)).sum(axis=-1)
        return mean, np.pi**2 / 3 + 4 * (signed / j**2 * np.cos(turn)).sum(axis=-1) - mean**2


# Where two families hold the same distribution, the first is reported.
SCALAR_FAMILIES = (
    Normal(),
    Beta(),
    Gamma(),
    InverseGamma(),
    GeneralisedInverseGaussian(),
    InverseGamma(2),
    LogNormalFamily(),
    TruncatedNormal(),
    Pareto(),
    Gamma(2),
    GeneralisedInverseGaussian(2),
)
