"""What a confirmed statement's scores must be independent of, beyond the variables that it names.

A list of marginals says nothing of dependence. But if the model's density shows it to be a joint
distribution too, then draws whose components move together are wrong.
"""

from collections.abc import Sequence

import numpy as np

from conjugacy.harness.claims import Statement
from conjugacy.harness.density import Density, Points, count, take

_PAIRS = 12
_ROUNDING = 1e-12  # of the magnitude of the log density's terms
_HARMLESS = 1e-6


def independent_of(
    statement: Statement, chain: Sequence[Statement], points: Points, density: Density
) -> list[str] | None:
    """The other variables; or None if not even its components are known to be independent."""
    if chain:
        later = {statement.name}
        for link in chain:
            later |= {link.name} if later.intersection(link.given) else set()
        return [link.name for link in chain if link.name not in later and link.name in points]
    if statement.name not in density.free or not set(density.free) <= set(points):
        return None
    others = [name for name in density.free if name != statement.name]
    return others if _is_full_conditional(statement, points, density) else None


def _is_full_conditional(statement: Statement, points: Points, density: Density) -> bool:
    """Whether log p − log q stays the same as the variable alone takes another draw's value."""
    name, spaced = statement.name, np.linspace(0, count(points) - 1, 2 * _PAIRS).astype(int)
    pairs = take(points, spaced[:_PAIRS].repeat(2))
    pairs[name][1::2] = points[name][spaced[_PAIRS:]]
    logp, magnitude = (a.reshape(-1, 2) for a in density.logp_and_magnitude(pairs, name))
    logq = [
        statement.at(take(pairs, i)).logpdf(pairs[name][i : i + 2]) for i in range(0, 2 * _PAIRS, 2)
    ]
    change = np.abs(np.diff(logp - np.array(logq)))[:, 0]
    usable = np.isfinite(logp).all(axis=1) & (np.diff(logp)[:, 0] != 0)
    allowed = _HARMLESS + _ROUNDING * magnitude.max(axis=1)
    return bool(usable.sum() >= _PAIRS / 3 and (change <= allowed)[usable].all())
