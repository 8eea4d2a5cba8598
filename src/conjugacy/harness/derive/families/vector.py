"""Families of vectors and matrices."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import special, stats
from scipy.linalg import lapack

from conjugacy.arrays import Array
from conjugacy.distributions import DirichletRows, MultivariateNormal
from conjugacy.harness.derive.families.base import Family, Frame, Parameters, ladder
from conjugacy.harness.derive.families.frozen import NormalArray

_WORST_CONDITION = 1e4  # of a matrix in its frame; past it, another pass wins back the digits


def inverse_root(matrices: Array) -> tuple[Array, Array]:
    """C with CCᵀ = A⁻¹ for each symmetric A, and log |C|.

    Where A is not positive definite the second is NaN, and C belongs to a matrix like A that is.
    """
    try:
        lower = np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        sd = np.sqrt(np.abs(np.einsum("...ii->...i", matrices)))
        sd = np.where(sd > 0, np.nan_to_num(sd), 1e-7)[..., None]
        values, axes = np.linalg.eigh(np.nan_to_num(matrices / sd / sd.mT, posinf=0, neginf=0))
        log_det = -np.log(values).sum(axis=-1) / 2 - np.log(sd).sum(axis=(-2, -1))
        return axes / sd / np.sqrt(np.maximum(np.abs(values), 1e-16))[..., None, :], log_det
    log_det = -np.log(np.einsum("...ii->...i", lower)).sum(axis=-1)
    if lower.shape[-1] < 24:
        return np.linalg.inv(lower).mT, log_det
    each = [lapack.dtrtri(one.T)[0] for one in lower.reshape(-1, *lower.shape[-2:])]
    return np.reshape(each, lower.shape), log_det


def _squares(matrices: Array) -> Array:
    """The sum of squares of each row."""
    return np.einsum("...ij,...ij->...i", matrices, matrices)


def _listed(each: list[Any], shape: tuple[int, ...]) -> Any:
    """One distribution for each unit, as the nested lists that a claim may hold."""
    held = np.empty(len(each), object)
    held[:] = each
    return held.reshape(shape).tolist()


class NormalBlock(Family):
    """x = centre + basis·t, and log p = bᵀt − tᵀAt/2. The coefficients are b, then A by rows.

    The frame also holds log |basis| and its blur. The parameters hold a `root` C, such that CCᵀ is
    the covariance.
    """

    name = "MultivariateNormal"

    def __init__(self, size: int) -> None:
        self.size, self.event = size, (size,)

    @cached_property
    def nodes(self) -> Array:
        unit, (i, j) = np.eye(self.size), np.triu_indices(self.size, 1)
        return np.vstack([np.zeros(self.size), unit, -unit, unit[i] + unit[j]])

    def split(self, c: Array) -> tuple[Array, Array]:
        return c[..., : self.size], c[..., self.size :].reshape(*c.shape[:-1], -1, self.size)

    def joined(self, slope: Array, bend: Array) -> Array:
        return np.concatenate([slope, bend.reshape(*slope.shape[:-1], -1)], axis=-1)

    def statistics(self, t: Array) -> Array:
        return self.joined(t, -t[..., None] * t[..., None, :] / 2)

    def solve(self, values: Array, noise: Array) -> Array:
        f, (i, j) = np.moveaxis(values[:, 1:] - values[:, :1], 1, -1), np.triu_indices(self.size, 1)
        up, down, pairs = np.split(f, [self.size, 2 * self.size], axis=-1)
        bend = -(up + down)[..., None] * np.eye(self.size)
        bend[..., i, j] = bend[..., j, i] = up[..., i] + up[..., j] - pairs
        return self.joined((up - down) / 2, bend)

    def predict(self, c: Array, t: Array) -> tuple[Array, Array]:
        (slope, bend), rows = self.split(c), t.swapaxes(1, 2)
        values = ((slope[..., None, :] - rows @ bend / 2) * rows).sum(axis=-1).swapaxes(1, 2)
        length = np.linalg.norm(t, axis=-1)
        return values, length + length**2

    def trials(self, frame: Frame, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        half = rng.normal(size=(1, (shape[0] + 1) // 2, shape[1], self.size)) / np.sqrt(self.size)
        half *= 10 ** ladder(half.shape[1:3], rng, 12.0)[..., None]
        return np.stack([half, -half], axis=2).reshape(1, -1, shape[1], self.size)[:, : shape[0]]

    def first_frame(self, x: Array, low: Array, high: Array) -> Frame:
        step = np.maximum(np.abs(x), 1.0)
        return (
            x,
            step[..., None] * np.eye(self.size),
            np.log(step).sum(axis=-1),
            np.ones(x.shape[:2]),
        )

    def blur(self, frame: Frame) -> Array:
        return frame[3]

    def place(self, frame: Frame, t: Array) -> Array:
        return frame[0][:, None] + (t.swapaxes(1, 2) @ frame[1].mT).swapaxes(1, 2)

    def natural(self, frame: Frame, c: Array) -> Parameters:
        (slope, bend), back = self.split(c), np.linalg.inv(frame[1])
        precision = back.mT @ bend @ back
        shift = np.matvec(back.mT, slope) + np.matvec(precision, frame[0])
        return {"precision": precision, "shift": shift}

    def parameters(self, frame: Frame, c: Array) -> Parameters:
        slope, bend = self.split(c)
        inner, log_det = inverse_root(bend)
        root, away = frame[1] @ inner, np.matvec(inner.mT, slope)
        return {
            "mean": frame[0] + np.matvec(root, away),
            "root": root,
            "log_root": frame[2] + log_det,
            "distance": np.linalg.norm(away, axis=-1),  # of the frame's centre, in sds
            "spread": np.sqrt(_squares(inner)),  # the sds of t
        }

    def next_frame(self, frame: Frame, c: Array, p: Parameters) -> tuple[Frame, Any]:
        proper = np.isfinite(p["log_root"])
        mean = np.where(np.isfinite(p["mean"]), p["mean"], frame[0])
        widen = np.maximum(4, (np.abs(mean) / np.sqrt(_squares(p["root"]))).max(axis=-1) / 8)
        basis, log_det = p["root"] * widen[..., None, None], p["log_root"]
        log_det = log_det + self.size * np.log(widen)
        log_det[~proper] = np.linalg.slogdet(basis[~proper])[1]
        steps = np.sqrt(np.einsum("...ii->...i", self.split(c)[1]))  # in sds, the others held
        skew = np.fmax((steps * p["spread"]).max(axis=-1), 1)
        suits, blur = skew**2 < _WORST_CONDITION, frame[3] * skew
        if (large := (blur > 1e3) & (frame[3] > 1)).any():  # the product is only a bound
            rows = basis[large] / np.sqrt(_squares(basis[large]))[..., None]
            blur[large] = 1 / np.linalg.svdvals(np.nan_to_num(rows))[..., -1]
        suits &= (widen < 30 * steps.min(axis=-1)) & (steps.max(axis=-1) < 1e3 * widen)
        near = p["distance"] < 30 * np.sqrt(self.size) + 1e-10 * widen
        return (mean, basis, log_det, blur), proper & suits & near

    def log_mass(self, frame: Frame, c: Array, p: Parameters, at_origin: Array) -> Array:
        return at_origin + (p["distance"] ** 2 + self.size * np.log(2 * np.pi)) / 2 + p["log_root"]

    def leverage(self, frame: Frame, p: Parameters) -> Any:
        away = p["distance"] * p["spread"].max(axis=-1)
        return away + away**2 + (p["spread"] ** 2).sum(axis=-1)

    def log_density(self, p: Parameters, x: Any) -> Array:
        z = np.matvec(np.linalg.inv(p["root"]), x - p["mean"])
        return -((z * z).sum(axis=-1) + self.size * np.log(2 * np.pi)) / 2 - p["log_root"]

    def moments(self, p: Parameters) -> tuple[Array, Array]:
        return p["mean"], _squares(p["root"])

    def covariance(self, p: Parameters) -> Array:
        return p["root"] @ p["root"].mT

    def component(self, p: Parameters) -> tuple[Any, tuple[Any, ...]]:
        return stats.norm, (p["mean"], np.sqrt(_squares(p["root"])))

    def draw(self, p: Parameters, rng: np.random.Generator) -> Array:
        return p["mean"] + np.matvec(p["root"], rng.normal(size=p["mean"].shape))

    def shown(self, p: Parameters) -> Parameters:
        return {"mean": p["mean"], "cov": self.covariance(p)}

    def frozen(self, p: Parameters, shape: tuple[int, ...]) -> Any:
        each = [
            MultivariateNormal.from_root(mean, np.linalg.qr(np.linalg.inv(root), mode="r"))
            for mean, root in zip(p["mean"], p["root"], strict=True)
        ]
        if len(each) > 1:
            return _listed(each, shape[:-1])
        return each[0] if len(shape) == 1 else NormalArray(each[0], shape)


class Dirichlet(Family):
    name = "Dirichlet"
    offsets = {"concentration": 1.0}  # noqa: RUF012

    def __init__(self, size: int) -> None:
        self.event = (size,)
        weights = 1 + 2 * size * np.eye(size + 1, size, -1)
        self.nodes = weights / weights.sum(axis=1, keepdims=True)

    def statistics(self, t: Array) -> Array:
        return np.log(t)

    def trials(self, frame: Frame, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        width = np.minimum(10 ** ladder(shape, rng, 2.0), 9.0)[..., None]
        return special.softmax(width * rng.uniform(-1, 1, (1, *shape, *self.event)), axis=-1)

    def natural(self, frame: Frame, c: Array) -> Parameters:
        return {"concentration": c}

    def leverage(self, frame: Frame, p: Parameters) -> Any:
        return 3 + (1 / p["concentration"]).sum(axis=-1)

    def log_density(self, p: Parameters, x: Any) -> Array:
        a = p["concentration"]
        constant = special.gammaln(a.sum(axis=-1)) - special.gammaln(a).sum(axis=-1)
        return constant + ((a - 1) * np.log(x)).sum(axis=-1)

    def component(self, p: Parameters) -> tuple[Any, tuple[Any, ...]]:
        a = p["concentration"]
        return stats.beta, (a, a.sum(axis=-1, keepdims=True) - a)

    def moments(self, p: Parameters) -> tuple[Array, Array]:
        total = p["concentration"].sum(axis=-1, keepdims=True)
        mean = p["concentration"] / total
        return mean, mean * (1 - mean) / (total + 1)

    def covariance(self, p: Parameters) -> Array:
        mean, total = self.moments(p)[0][..., None], p["concentration"].sum(axis=-1)
        return (mean * np.eye(self.event[0]) - mean * mean.mT) / (total[..., None, None] + 1)

    def draw(self, p: Parameters, rng: np.random.Generator) -> Array:
        a = p["concentration"]  # Gamma(a) = Gamma(a + 1)·U^(1/a), which cannot underflow in logs
        return special.softmax(np.log(rng.gamma(a + 1)) + np.log(rng.random(a.shape)) / a, axis=-1)

    def frozen(self, p: Parameters, shape: tuple[int, ...]) -> Any:
        a = p["concentration"].reshape(shape)
        if a.ndim == 1:
            return stats.dirichlet(a)
        return _listed([DirichletRows(rows) for rows in a.reshape(-1, *shape[-2:])], shape[:-2])


class Wishart(Family):
    """X = L·t·Lᵀ. With s = 1, or s = −1 for the inverse Wishart, and W = Xˢ:

    log p = (s·df − d − 1)/2 · log|X| − tr(M·W)/2, where M is the inverse scale, or the scale.
    """

    def __init__(self, size: int, inverse: bool) -> None:
        self.size, self.event, self.sign = size, (size, size), -1 if inverse else 1
        self.name = "InverseWishart" if inverse else "Wishart"
        self._matrix = "scale" if inverse else "inverse_scale"
        self.offsets = {"df": self.sign * (size + 1.0)}
        self._upper = i, j = np.triu_indices(size)
        unit = np.eye(size)
        steps = (unit[i] + unit[j])[:, :, None] * (unit[i] + unit[j])[:, None, :]
        self.nodes = self._signed(np.concatenate([[unit, unit / 3], unit + steps]))

    def _signed(self, x: Array) -> Array:
        return x if self.sign > 0 else _symmetric(np.linalg.inv(x))

    def statistics(self, t: Array) -> Array:
        log_det = self.sign * np.linalg.slogdet(t)[1][..., None]
        return np.concatenate([log_det, -self._signed(t)[..., *self._upper]], axis=-1) / 2

    def trials(self, frame: Frame, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        axes = np.linalg.qr(rng.normal(size=(1, *shape, *self.event)))[0]
        size = 10 ** ladder(shape, rng, 10.0)[..., None]
        values = size * np.exp(rng.uniform(-2, 2, (1, *shape, self.size)))
        return _symmetric(axes * values[..., None, :] @ axes.mT)

    def first_frame(self, x: Array, low: Array, high: Array) -> Frame:
        return (np.linalg.inv(inverse_root(x)[0]).mT,)

    def place(self, frame: Frame, t: Array) -> Array:
        return _symmetric(frame[0][:, None] @ t @ frame[0][:, None].mT)

    def _inner(self, c: Array) -> Array:
        half = np.zeros((*c.shape[:-1], *self.event))
        half[..., *self._upper] = c[..., 1:]
        return _symmetric(half)

    def next_frame(self, frame: Frame, c: Array, p: Parameters) -> tuple[Frame, Any]:
        root = inverse_root(self._inner(c) / np.maximum(np.abs(c[..., :1, None]), 1))[0]
        sizes = np.linalg.svdvals(np.nan_to_num(root))
        step = root if self.sign > 0 else np.linalg.pinv(np.nan_to_num(root), rcond=0).mT
        return (frame[0] @ step,), (sizes[..., 0] < 4) & (sizes[..., -1] > 1 / 4)

    def natural(self, frame: Frame, c: Array) -> Parameters:
        outer = np.linalg.inv(frame[0]).mT if self.sign > 0 else frame[0]
        return {"df": c[..., 0], self._matrix: _symmetric(outer @ self._inner(c) @ outer.mT)}

    def parameters(self, frame: Frame, c: Array) -> Parameters:
        found = self.totals(frame, c)
        root, log_det = inverse_root(found[self._matrix])
        df = np.where((found["df"] > self.size - 1) & np.isfinite(log_det), found["df"], np.nan)
        return {"df": df, "scale": root @ root.mT if self.sign > 0 else found["scale"]}

    def log_density(self, p: Parameters, x: Any) -> Array:
        df, d = p["df"], self.size
        ratio = np.linalg.solve(*((p["scale"], x) if self.sign > 0 else (x, p["scale"])))
        gammas = special.gammaln((df[..., None] - np.arange(d)) / 2).sum(axis=-1)
        constant = gammas + d * (d - 1) / 4 * np.log(np.pi) + df * d / 2 * np.log(2)
        kernel = df * np.linalg.slogdet(ratio)[1] - np.einsum("...ii", ratio)
        return (kernel - (d + 1) * np.linalg.slogdet(x)[1]) / 2 - constant

    def typical(self, p: Parameters, power: int) -> Array | None:
        if abs(power) != 1:
            return None
        df = p["df"][..., None, None]
        count = (
            df if power == self.sign else np.where(df > self.size + 1, df - self.size - 1, np.nan)
        )
        return p["scale"] * count**self.sign

    def moments(self, p: Parameters) -> tuple[Array, Array]:
        var = np.einsum("...ii->...i", self.covariance(p)).reshape(p["scale"].shape)
        return self.typical(p, 1), var  # type: ignore[return-value]

    def covariance(self, p: Parameters) -> Array:
        s, df = p["scale"], p["df"][..., None, None, None, None]
        crossed = np.einsum("...ik,...jl->...ijkl", s, s) + np.einsum("...il,...jk->...ijkl", s, s)
        cov = df * crossed
        if self.sign < 0:
            m = np.where(df > self.size + 3, df - self.size, np.nan)
            plain = np.einsum("...ij,...kl->...ijkl", s, s)
            cov = (2 * plain + (m - 1) * crossed) / (m * (m - 1) ** 2 * (m - 3))
        return cov.reshape(*s.shape[:-2], self.size**2, -1)

    def draw(self, p: Parameters, rng: np.random.Generator) -> Array:
        squares = rng.chisquare(p["df"][..., None] - np.arange(self.size))
        bartlett = np.tril(rng.normal(size=p["scale"].shape), -1)
        bartlett += np.sqrt(squares)[..., None] * np.eye(self.size)
        half = np.linalg.cholesky(self._signed(p["scale"])) @ bartlett
        return self._signed(_symmetric(half @ half.mT))

    def frozen(self, p: Parameters, shape: tuple[int, ...]) -> Any:
        family = stats.wishart if self.sign > 0 else stats.invwishart
        each = [family(float(df), scale) for df, scale in zip(p["df"], p["scale"], strict=True)]
        return _listed(each, shape[:-2])


def _symmetric(x: Array) -> Array:
    return (x + x.mT) / 2
