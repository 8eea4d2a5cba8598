"""The smallest error that the sampled check of a statement would catch 9 times in 10."""

import numpy as np
from scipy import special

from conjugacy.arrays import Array
from conjugacy.harness.chains import Worst, mcse
from conjugacy.harness.claims import Statement
from conjugacy.harness.density import Points, count, take
from conjugacy.harness.findings import Resolution

_MOST_COLUMNS = 200
_OWN_DRAWS = 1000
_SETTINGS = 3
_LEAST_RESPONSE = 0.05


def resolution(
    statement: Statement, points: Points, parts: list[Array | None], chains: int, found: Worst
) -> Resolution:
    """An error 2.5 standard errors past the limit, which leaves room for the errors' own noise.

    `parts` are the terms whose means test the centre and the spread. For a normal, a mean off by
    δ sd moves the first by δ, and an sd too large by δ moves the second by 1 − (1 + δ)⁻².
    """
    responses = _responses(statement, points) if statement.has_density else (1.0, 1.0)
    sizes = []
    for terms, sd, response in zip(parts, (1.0, np.sqrt(2)), responses, strict=True):
        if terms is None:
            sizes.append(np.nan)
            continue
        error = max(mcse(_some(terms), chains).max(), 1.05 * sd / np.sqrt(len(terms)))
        sizes.append(1.2 * (found.limit + 2.5) * error / response)
    shift, square = sizes
    return Resolution(float(shift), float(1 / np.sqrt(1 - min(square, 0.99)) - 1))


def _responses(statement: Statement, points: Points) -> tuple[float, float]:
    """How far the scores z move, beside a normal's, in the least responsive component.

    With r the standardised value, tilting the density by r or r² moves z by Cov(r, z) for each sd
    that the mean moves, and z² by Cov(r², z²) / Var(r²). Both are small for a rare state or a heavy
    tail, where much of a moment rests on few draws.
    """
    rng, least = np.random.default_rng(0), np.ones(2)
    grid = special.ndtri((np.arange(_OWN_DRAWS) + 0.5) / _OWN_DRAWS)[:, None]
    for i in np.linspace(0, count(points) - 1, _SETTINGS if statement.given else 1).astype(int):
        x = statement.at(take(points, i)).draw(_OWN_DRAWS, rng).reshape(_OWN_DRAWS, -1)
        x = np.sort(_some(x).astype(float), axis=0)
        x = x[:, x.std(axis=0) > 1e-12 * np.abs(x).max(axis=0)]
        r = (x - x.mean(axis=0)) / x.std(axis=0)
        square = r * r - 1
        centre = (r * grid).mean(axis=0)
        spread = (square * grid**2).mean(axis=0) / square.var(axis=0)
        least = np.fmin(least, [np.nanmin(np.abs(v), initial=1) for v in (centre, spread)])
    centre, spread = np.maximum(least, _LEAST_RESPONSE)
    return centre, spread


def _some(columns: Array) -> Array:
    return columns[:, :: -(-columns.shape[1] // _MOST_COLUMNS)]
