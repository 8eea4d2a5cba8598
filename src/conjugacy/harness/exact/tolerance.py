"""How far two right log densities can differ in floating point. The model alone decides."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.density import Density, Points, count, join, repeated, take

EPSILON = float(np.finfo(float).eps)
_MARGIN = 100
_ULPS = 2


def with_tolerance(density: Density, points: Points) -> tuple[Array, Array]:
    """log p at each point, and 100 × (ε·Σ|terms| + its change when θ moves a few ulps)."""
    n = count(points)
    moves = [
        {name: _nudged(points[name], name in density.discrete, bit) for name in density.free}
        for bit in ((33,) if density.is_large else (33, 47))
    ]
    logp, size = density.logp_and_magnitude(join([{k: points[k] for k in density.free}, *moves]))
    change = np.nan_to_num(np.abs(logp[n:].reshape(-1, n) - logp[:n]), nan=0.0, posinf=0.0)
    return logp[:n], _MARGIN * (density.epsilon * (1 + size[:n]) + change.max(axis=0))


def _nudged(values: Any, discrete: bool, bit: int) -> Any:
    """Each number's own bits choose its direction, so that a symmetric matrix stays symmetric."""
    if discrete:
        return values
    values = np.array(values, float)
    up = (values.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(bit)) & np.uint64(1)
    return values + np.where(up, _ULPS, -_ULPS) * np.spacing(values)


@dataclass(frozen=True)
class Conditioning:
    """What the Hessian H of log p says of the digits that a textbook formula loses."""

    first: float  # κ₁ and κ₂, the largest eigenvalues of H⁻¹ once H is scaled to a unit diagonal
    second: float
    heights: Mapping[str, float]  # θᵀHθ for each variable: its squared distance from 0, in sds
    matrices: float  # ΣKᵢᵢ(K⁻¹)ᵢᵢ over each matrix K that the model factorises

    def excuse(self, name: str) -> float:
        """Inverting H costs εκ₁√(θᵀHθ) in the mean, and εκ₁κ₂ in the covariance.

        Integrating another variable out, by subtracting squares, costs εκ₁ times its θᵀHθ. And
        rounding a covariance K of the model's moves its log density by εΣKᵢᵢ(K⁻¹)ᵢᵢ.
        """
        others = sum(height for other, height in self.heights.items() if other != name)
        lost = 30 * (np.sqrt(self.heights.get(name, 0.0)) + self.second) + 5 * others
        return float(EPSILON * (self.first * lost + 30 * self.matrices))


def conditioning(density: Density, typical: Points, rng: np.random.Generator) -> Conditioning:
    """From second differences of log p, so that no claim can make it larger than it is.

    Steps v between typical points, each scaled to vᵀHv = D, have the covariance H⁻¹.
    """
    smooth = [name for name in density.free if name not in density.discrete]
    if not smooth:
        return Conditioning(1.0, 1.0, {}, 0.0)
    flat = np.hstack([typical[name].reshape(count(typical), -1) for name in smooth])
    owner = np.repeat(smooth, [typical[name][0].size for name in smooth])
    # Around their mean, short steps stay clear of any bound that a single point may hug.
    steps, centre, size = 0.02 * (flat[1:] - flat[0]), flat.mean(axis=0), len(owner)
    some = rng.permutation(size)[: 8 if density.is_large else 100]
    reach = np.abs(steps).max(axis=0)
    axes = (some[:, None] == np.arange(size)) * reach
    outward = [1e-3 * centre * (owner == name) for name in smooth]
    moves = np.vstack([steps, axes, outward])

    moved = centre + np.vstack([np.zeros(size), moves, -moves])
    points = repeated(take(typical, 0), len(moved)) | {
        name: moved[:, owner == name].reshape(len(moved), *density.shapes[name]) for name in smooth
    }
    logp = density.logp(points)
    bends = np.abs(logp[1:].reshape(2, -1).sum(axis=0) - 2 * logp[0])
    along, diagonal, heights = np.split(
        np.nan_to_num(bends, nan=0.0, posinf=0.0), [len(steps), len(steps) + len(some)]
    )
    scaled = (steps / reach)[:, some] * np.sqrt(diagonal * size**2 / len(some) / along.sum())
    values = np.linalg.svd(np.nan_to_num(scaled, nan=0.0, posinf=0.0, neginf=0.0), compute_uv=False)
    first, second = np.maximum(np.append(values, 0)[:2] ** 2, 1).tolist()
    by_name = dict(zip(smooth, 1e6 * heights, strict=True))
    return Conditioning(first, second, by_name, _inflation(density, take(typical, slice(1))))


def _inflation(density: Density, point: Points) -> float:
    inflation = 0.0
    for matrix in density.covariances(point):
        sd = np.sqrt(np.einsum("...ii->...i", matrix))
        correlation = matrix / sd[..., None] / sd[..., None, :]
        inflation += np.einsum("...ii", np.linalg.inv(correlation)).max()
    return float(np.nan_to_num(abs(inflation)))


def roughness(density: Density, typical: Points) -> float:
    """Rounding inside the model that moving θ by ulps cannot show, as in 1e9 + θ.

    The fourth difference over very short steps is that noise and nothing else.
    """
    offsets, noise = 0.5 + 1e-3 * np.arange(5.0), []
    for i in range(min(count(typical), 1 if density.is_large else 5)):
        here, there = take(typical, i), take(typical, i - 1)
        line = repeated(here, len(offsets)) | {
            name: here[name] + np.multiply.outer(offsets, there[name] - here[name])
            for name in density.free
            if name not in density.discrete
        }
        noise.append(abs(np.diff(density.logp(line), 4)[0]))
    return float(10 * np.median(np.nan_to_num(noise, nan=0.0, posinf=0.0)))
