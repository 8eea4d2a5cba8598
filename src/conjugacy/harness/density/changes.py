"""Deterministics that are one-to-one maps g of one variable, such as σ of τ or Σ of its inverse."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.density.points import join, repeated
from conjugacy.harness.density.protocol import Density

_WIDTHS = (1.0, 5.0, 30.0, 300.0, 1e5, 1e9, 1e15)  # at which a map must be seen to be monotone
_LARGEST_AFFINE = 1000


@dataclass(frozen=True)
class Forward:
    """g itself, for an array of values of its source."""

    density: Density
    name: str
    source: str

    def points(self, x: Any) -> dict[str, Any]:
        centre = {name: self.density.centre[name] for name in self.density.free}
        return repeated(centre, len(x)) | {self.source: x}

    def __call__(self, x: Any) -> Array:
        return self.density.with_deterministics(self.points(x), [self.name])[self.name]


class Change(Protocol):
    g: Forward

    def inverse(self, y: Any) -> Array:
        """NaN for a value that g never takes."""

    def log_jacobian(self, x: Any) -> Array:
        """log |det g′(x)|, as a term for each component where there is one."""


@dataclass(frozen=True)
class Monotone(Change):
    """Component by component. `x` and `y` tabulate it, with y rising down each column."""

    g: Forward
    x: Array
    y: Array

    def inverse(self, y: Any) -> Array:
        """Newton's method, within the table's bracket."""
        wanted = np.reshape(y, (len(y), -1))
        above = np.array(
            [np.searchsorted(*pair) for pair in zip(self.y.T, wanted.T, strict=True)]
        ).T
        inside = (above > 0) & (above < len(self.y))
        above = np.clip(above, 1, len(self.y) - 1)
        under, over = (
            np.take_along_axis(self.x, i, 0).reshape(y.shape) for i in (above - 1, above)
        )
        x, open_ = (under + over) / 2, inside.reshape(y.shape).copy()
        for _ in range(200):
            error = self.g(x) - y
            under, over = np.where(error < 0, x, under), np.where(error < 0, over, x)
            new = x - error / self._slope(x)
            new = np.where((new - under) * (new - over) <= 0, new, (under + over) / 2)
            step, x = np.abs(new - x), np.where(open_, new, x)
            if not (open_ := open_ & (step > 1e-13 * np.abs(x))).any():
                break
        return np.where(inside.reshape(y.shape), x, np.nan)

    def log_jacobian(self, x: Any) -> Array:
        return np.log(np.abs(self._slope(x)))

    def _slope(self, x: Any) -> Any:
        return self.g.density.slope(self.g.name, self.g.points(x))


@dataclass(frozen=True)
class MatrixInverse(Change):
    """Of a symmetric d × d matrix X, over whose triangle |det g′| = |X|^−(d + 1)."""

    g: Forward

    def inverse(self, y: Any) -> Array:
        usable = np.abs(np.linalg.slogdet(y)[1])[:, None, None] < np.inf
        x = np.linalg.inv(np.where(usable, y, np.eye(y.shape[-1])))
        return np.where(usable, (x + x.swapaxes(1, 2)) / 2, np.nan)

    def log_jacobian(self, x: Any) -> Array:
        return -(x.shape[-1] + 1) * np.linalg.slogdet(x)[1]


@dataclass(frozen=True)
class Affine(Change):
    """y = x A + b."""

    g: Forward
    matrix: Array
    offset: Array

    def inverse(self, y: Any) -> Array:
        x = np.linalg.solve(self.matrix.T, (y.reshape(len(y), -1) - self.offset).T).T
        return x.reshape(len(y), *self.g.density.shapes[self.g.source])

    def log_jacobian(self, x: Any) -> Array:
        return np.full(len(x), np.linalg.slogdet(self.matrix)[1])


def change_of(density: Density, name: str) -> Change | None:
    """The Deterministic as a change of one continuous variable, if it is one."""
    sources = density.parents.get(name, frozenset())
    if len(sources) != 1 or sources & (density.discrete | density.circular):
        return None
    g, rng = Forward(density, name, min(sources)), np.random.default_rng(0)
    x = density.near_start(32, rng)[g.source]
    y = g(x)
    if y.dtype.kind != "f" or y.size != x.size or not np.isfinite(y).all():
        return None
    if x.ndim == 3 and np.allclose(x, x.swapaxes(1, 2) if x.shape[1] == x.shape[2] else np.nan):
        inverts = x.shape == y.shape and np.allclose(x @ y, np.eye(x.shape[1]), rtol=0, atol=1e-9)
        return MatrixInverse(g) if inverts else None
    if x.ndim > 1 and (np.ptp(x.sum(axis=-1), axis=0) < 1e-9 * np.ptp(x)).any():
        return None  # values with a fixed sum fill no volume, so the Jacobian is another
    return _monotone(g, x, y, rng) or _affine(g, x, y)


def _monotone(g: Forward, x: Array, y: Array, rng: np.random.Generator) -> Change | None:
    kept = rng.random(x.shape) < 0.5
    mixed = (g(np.where(k, x, x[::-1]))[k] == y[k] for k in (kept, ~kept))
    separate = x.shape == y.shape and all(same.all() for same in mixed)
    if not separate or g.density.slope(g.name, g.points(x)) is None:
        return None
    x = join([g.density.near_start(64, rng, width) for width in _WIDTHS])[g.source]
    x = np.sort(np.where(np.isfinite(x), x, x[0]), axis=0)
    x, y = x.reshape(len(x), -1), g(x).reshape(len(x), -1)
    rises, falls = y[1:] > y[:-1], y[1:] < y[:-1]
    # Far out a map such as exp or a logistic is flat in floats. Anywhere else it loses values.
    flat = (y[1:] == y[:-1]) & (np.diff(x, axis=0) > 1e-3) & (np.abs(x[1:]) + np.abs(x[:-1]) < 20)
    if np.isnan(y).any() or flat.any() or (rises.any(axis=0) == falls.any(axis=0)).any():
        return None
    return Monotone(g, *(np.where(rises.any(axis=0), table, table[::-1]) for table in (x, y)))


def _affine(g: Forward, x: Array, y: Array) -> Change | None:
    if (size := x[0].size) > _LARGEST_AFFINE:
        return None
    images = g(np.eye(size + 1, size, -1).reshape(-1, *x.shape[1:])).reshape(size + 1, size)
    matrix, flat = images[1:] - images[0], x.reshape(len(x), -1)
    far = g(-1e3 * x).reshape(flat.shape)
    fits = np.isfinite(matrix).all() and all(
        np.abs(k * flat @ matrix + images[0] - image).max() <= 1e-10 * np.abs(image).max()
        for k, image in ((1, y.reshape(flat.shape)), (-1e3, far))
    )
    return Affine(g, matrix, images[0]) if fits and np.linalg.cond(matrix) < 1e10 else None
