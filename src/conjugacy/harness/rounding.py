"""How far two right log densities can differ in floating point. The model alone decides."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.graphs import Points, count, join, repeated, take
from conjugacy.harness.target import Target

EPSILON = float(np.finfo(float).eps)
_MARGIN = 100
_ULPS = 2
_MOST_EXCUSED = 0.05  # a larger gap changes the answer, whatever its cause


def with_tolerance(target: Target, points: Points) -> tuple[Array, Array]:
    """log p at each point, and 100 × (ε·Σ|terms| + its change when θ moves a few ulps)."""
    n = count(points)
    moves = [
        {name: _nudged(points[name], name in target.discrete, bit) for name in target.free}
        for bit in ((33,) if target.is_large else (33, 47))
    ]
    logp, size = target.logp_and_magnitude(join([{k: points[k] for k in target.free}, *moves]))
    change = np.nan_to_num(np.abs(logp[n:].reshape(-1, n) - logp[:n]), nan=0.0, posinf=0.0)
    return logp[:n], _MARGIN * (target.epsilon * (1 + size[:n]) + change.max(axis=0))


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

    inflation: float  # the mean of Hᵢᵢ(H⁻¹)ᵢᵢ: 1 when the components are uncorrelated
    heights: Mapping[str, float]  # θᵀHθ for each variable: its squared distance from 0, in sds

    def excuse(self, name: str) -> float:
        """Inverting H costs ε·κ·√(θᵀHθ); integrating θ out by subtracting squares, ε·κ·θᵀHθ."""
        others = sum(height for other, height in self.heights.items() if other != name)
        lost = _MARGIN * (1 + np.sqrt(self.heights.get(name, 0.0))) + 10 * others
        return float(min(EPSILON * self.inflation * lost, _MOST_EXCUSED))


def conditioning(target: Target, typical: Points, rng: np.random.Generator) -> Conditioning:
    """From second differences of log p, so no claim can make it larger than it is.

    A step v between two typical points has vᵀHv ≈ 2D. Scrambling its signs gives ΣHᵢᵢvᵢ².
    """
    here, there = take(typical, 0), take(typical, 1)
    smooth = [name for name in target.free if name not in target.discrete]
    step = {name: 0.1 * (there[name] - here[name]) for name in smooth}
    scrambled = [
        {name: v * rng.normal(size=np.shape(v)) for name, v in step.items()}
        for _ in range(3 if target.is_large else 12)
    ]
    outward = [{name: 1e-3 * here[name]} for name in smooth]
    steps = [step, *scrambled, *outward]
    points = {
        name: np.stack(
            [here[name]] + [here[name] + s * v.get(name, 0) for v in steps for s in (1, -1)]
        )
        for name in target.free
    }
    logp = target.logp(points)
    bends = np.nan_to_num(np.abs(logp[1::2] + logp[2::2] - 2 * logp[0]), nan=0.0, posinf=0.0)
    inflation = bends[1 : 1 + len(scrambled)].mean() / bends[0] if bends[0] > 0 else 1.0
    heights = dict(zip(smooth, 1e6 * bends[1 + len(scrambled) :], strict=True))
    return Conditioning(max(1.0, float(inflation)), heights)


def roughness(target: Target, typical: Points) -> float:
    """Rounding inside the model that moving θ by ulps cannot show, as in 1e9 + θ.

    The fourth difference over very short steps is that noise and nothing else.
    """
    offsets, noise = 1e-3 * np.arange(5.0), []
    for i in range(min(count(typical), 1 if target.is_large else 5)):
        here, there = take(typical, i), take(typical, i - 1)
        line = repeated(here, len(offsets)) | {
            name: here[name] + np.multiply.outer(offsets, there[name] - here[name])
            for name in target.free
            if name not in target.discrete
        }
        noise.append(abs(np.diff(target.logp(line), 4)[0]))
    return float(min(10 * np.median(np.nan_to_num(noise, nan=0.0, posinf=0.0)), _MOST_EXCUSED))
