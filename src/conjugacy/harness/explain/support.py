"""Where the support of a scalar's posterior ends, beside where the claim says it does."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.claims import Law
from conjugacy.harness.explain.relations import slip
from conjugacy.harness.findings import Finding

type Density = Callable[[Any], tuple[Array, Array]]


def support_findings(
    law: Law, model: Density, x: Any, f: Array, logq: Array, landmarks: Mapping[str, float]
) -> list[Finding]:
    """`f` and `logq` are the model's and the claim's log densities at `x`."""
    edges, possible = law.edges(), np.isfinite(f)
    differ = ((f == -np.inf) & np.isfinite(logq)) | (possible & (logq == -np.inf))
    if edges is None or law.shape or not possible.any() or not differ.any():
        return []
    findings = []
    for side, outward, claimed in zip(("lower", "upper"), (-1, 1), map(float, edges), strict=True):
        right = _edge(model, outward * np.max(outward * x[possible]), outward, law.discrete)
        if np.isclose(claimed, right, rtol=1e-9, atol=1e-12 * np.abs(np.median(x))):
            continue
        name = f"{side} bound"
        if np.isinf(claimed) or np.isinf(right):
            has = [f"no {name}" if np.isinf(v) else f"the {name} {v:.6g}" for v in (claimed, right)]
            found = Finding(
                "support", f"it has {has[0]}, but the posterior has {has[1]}", name, claimed, right
            )
        else:
            found = slip(f"the {name}", claimed, right, landmarks, 1e-8 * abs(right))
        findings.append(
            replace(found, kind="support", parameter=name, text=f"wrong support: {found.text}")
        )
    return findings


def _edge(model: Density, inside: Any, outward: int, discrete: bool) -> float:
    """Walk outward from a possible value to an impossible one, then close in on the last."""
    reach = (1 if discrete else abs(inside) or 1.0) * 4 ** np.arange(16)
    grid, unit = inside + outward * np.append(0, reach), abs(inside)
    for attempt in range(12):
        beyond = model(grid)[0] == -np.inf
        if not beyond.any() and not attempt:
            return outward * np.inf
        first = int(beyond.argmax()) if beyond.any() else len(grid) - 1
        inside, outside = grid[max(first - 1, 0)], grid[first]
        grid = np.linspace(inside, outside, 17)
        grid = np.round(grid).astype(int) if discrete else grid
    return 0.0 if abs(inside) < 1e-12 * unit else float(inside)
