"""A line through the space of inputs, along which to draw a regression's predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from conjugacy.arrays import Array

_POINTS = 48
_OVERSHOOT = 0.15  # of the data's range, on each side: the bands fan out beyond the data
_HIGHEST_POWER = 20


@dataclass(frozen=True)
class Path:
    """Positions `x` (m,) on an axis called `label`, and the design's rows `X` (m, D) there.

    `observed` (N,) is the position of each row of the data. `note` says what is held fixed.
    """

    label: str
    x: Array
    X: Array
    observed: Array
    response: str = "y"
    note: str = ""


def strongest_path(X: Array, coefficients: Array, names: Sequence[str]) -> Path | None:
    """Vary the column that moves the prediction most, and hold the others at their means.

    Powers of that column move with it. An indicator is chosen only if nothing else varies.
    """
    varying = np.flatnonzero(np.ptp(X, axis=0) > 0)
    if not len(varying):
        return None
    families = _families(X, varying)
    column = max(
        families,
        key=lambda j: (
            len(np.unique(X[:, j])) > 2,
            np.std(X[:, list(families[j])] @ coefficients[list(families[j])]),
        ),
    )
    observed = X[:, column]
    margin = _OVERSHOOT * np.ptp(observed)
    x = np.linspace(observed.min() - margin, observed.max() + margin, _POINTS)
    rows = np.tile(X.mean(axis=0), (_POINTS, 1))
    for member, power in families[column].items():
        rows[:, member] = x**power
    held = len(families[column]) < len(varying)
    note = "The other columns are held at their means." if held else ""
    return Path(names[column], x, rows, observed, note=note)


def _families(X: Array, varying: np.ndarray) -> dict[int, dict[int, int]]:
    """Each column that is no power of an earlier one → {a column: the power of it that that is}."""
    families: dict[int, dict[int, int]] = {}
    remaining = varying
    while len(remaining):
        base, remaining = int(remaining[0]), remaining[1:]
        families[base] = {base: 1}
        for power in range(2, _HIGHEST_POWER + 1):
            with np.errstate(over="ignore"):
                raised = X[:, base] ** power
            row = np.argmax(np.abs(raised))
            likely = remaining[np.isclose(X[row, remaining], raised[row], rtol=1e-9, atol=0)]
            found = [int(j) for j in likely if np.allclose(X[:, j], raised, rtol=1e-9, atol=0)]
            if not found:
                break
            families[base] |= dict.fromkeys(found, power)
            remaining = np.setdiff1d(remaining, found)
    return families
