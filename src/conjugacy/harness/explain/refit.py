"""A SciPy distribution's own parameters, changed until it matches the model."""

import itertools
from typing import Any

import numpy as np
from scipy import optimize

from conjugacy.arrays import Array
from conjugacy.harness.claims import Law, parameters


def refit(law: Law, x: Array, f: Array, tolerance: Array) -> dict[str, float] | None:
    """New values for the fewest parameters whose change makes the gap to `f` constant."""
    family, claimed = law.dist.dist, {k: float(v) for k, v in parameters(law.dist).items()}
    density = family.logpmf if law.discrete else family.logpdf
    # With no more values than unknowns, any parameters would fit.
    most = min(3, len(np.unique(x)) - (1 if law.discrete else 3))
    for names in (s for n in range(1, most + 1) for s in itertools.combinations(claimed, n)):

        def values(steps: Array, names: tuple[str, ...] = names) -> dict[str, Any]:
            moved = {}
            for name, step in zip(names, steps, strict=True):
                additive = name == "loc" or claimed[name] <= 0
                unit = claimed.get("scale", 1.0)
                moved[name] = (
                    claimed[name] + step * unit if additive else claimed[name] * np.exp(step)
                )
            return moved

        def residuals(steps: Array) -> Array:
            gap = f - density(x, **claimed | values(steps))
            gap = (gap - np.average(gap, weights=tolerance**-2.0)) / tolerance
            return np.nan_to_num(gap * tolerance.min(), nan=1e6, posinf=1e6, neginf=-1e6)

        tight = dict.fromkeys(("xtol", "ftol", "gtol"), 1e-15)
        steps = optimize.least_squares(residuals, np.zeros(len(names)), max_nfev=60, **tight).x
        if np.abs(residuals(steps)).max() <= 10 * tolerance.min():
            return values(steps)
    return None
