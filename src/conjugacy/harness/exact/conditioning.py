"""The digits that a textbook formula loses on an ill-conditioned model, and in which directions."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from conjugacy.harness.density import Density, Points, count, repeated, take

_POINTS = 8


@dataclass(frozen=True)
class Conditioning:
    """What the Hessian H of log p says of the digits lost. H is scaled to a unit diagonal.

    Each loss is in units of the floats' precision ε.
    """

    inflations: Mapping[str, float]  # κ: the largest eigenvalue of each variable's block of H⁻¹
    second: float  # κ₂: the second largest of the whole of H⁻¹
    heights: Mapping[str, float]  # θᵀHθ for each variable: its squared distance from 0, in sds
    matrices: float  # ΣKᵢᵢ(K⁻¹)ᵢᵢ over each matrix K that the model factorises

    def of_mean(self, name: str) -> float:
        """Inverting H costs κ√(θᵀHθ) in the mean."""
        return 30 * self.inflations.get(name, 1.0) * np.sqrt(self.heights.get(name, 0.0))

    def of_spread(self, name: str) -> float:
        """It costs κκ₂ in the covariance, and rounding the model's own K costs ΣKᵢᵢ(K⁻¹)ᵢᵢ."""
        kappa = self.inflations.get(name, 1.0)
        return 30 * (kappa * min(kappa, self.second) + self.matrices)

    def through(self, other: str) -> float:
        """Subtracting squares of another variable costs its own κ·θᵀHθ."""
        return 5 * self.inflations[other] * self.heights[other]

    def of(self, name: str) -> float:
        others = sum(self.through(other) for other in self.heights if other != name)
        return float(self.of_mean(name) + self.of_spread(name) + others)


def conditioning(density: Density, typical: Points, rng: np.random.Generator) -> Conditioning:
    """From second differences of log p, so that no claim can make it larger than it is.

    Steps v between typical points, each scaled to vᵀHv = D, have the covariance H⁻¹.
    """
    smooth = [name for name in density.free if name not in density.discrete]
    if not smooth:
        return Conditioning({}, 1.0, {}, 0.0)
    typical = take(typical, slice(_POINTS))
    flat = np.hstack([typical[name].reshape(count(typical), -1) for name in smooth])
    owner = np.repeat(smooth, [typical[name][0].size for name in smooth])
    # Around their mean, short steps stay clear of any bound that a single point may hug.
    steps, centre, size = 0.02 * (flat[1:] - flat[0]), flat.mean(axis=0), len(owner)
    most = max(1, (8 if density.is_large else 100) // len(smooth))
    some = np.concatenate([rng.permutation(np.flatnonzero(owner == v))[:most] for v in smooth])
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
    scaled = np.nan_to_num(scaled, nan=0.0, posinf=0.0, neginf=0.0)
    values = np.maximum(np.append(np.linalg.svd(scaled, compute_uv=False), 0) ** 2, 1)
    inflations = {v: max(1.0, np.linalg.norm(scaled[:, owner[some] == v], 2) ** 2) for v in smooth}
    by_name = dict(zip(smooth, 1e6 * heights, strict=True))
    matrices = _inflation(density, take(typical, slice(1)))
    return Conditioning(inflations, float(values[1]), by_name, matrices)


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
