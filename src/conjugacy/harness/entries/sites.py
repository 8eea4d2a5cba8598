"""Which site of a variable each of a factor's terms reads, found by moving half of them at a time.

A site is one component or one row. If no term reads two sites, then one evaluation of the density
tries a new value at every site at once.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from conjugacy.arrays import Array
from conjugacy.harness.density import Density, Points, count, repeated, take


@dataclass(frozen=True)
class Owners:
    """For each term of one factor, flattened, the site that it reads; −1 if it reads none."""

    site: Any
    sites: int

    def totals(self, terms: Array) -> Array:
        """From (points, terms) to (points, sites)."""
        read = np.flatnonzero(self.site >= 0)
        shape = (self.sites, len(self.site))
        return (sparse.csr_array((np.ones(len(read)), (self.site[read], read)), shape) @ terms.T).T


def terms_of(density: Density, factor: str, points: Points) -> Array:
    """One factor's log density, shaped (points, terms)."""
    return density.factors(points, [factor])[factor].reshape(count(points), -1)


def owners(
    density: Density, factor: str, name: str, site_of: Any, points: Points, rng: np.random.Generator
) -> Owners | None:
    """None if a term reads two sites, or not always the same one.

    `site_of` numbers each component's site. Every site must vary among the few dozen `points`.
    """
    values, base, sites = points[name], take(points, 0), int(np.max(site_of)) + 1

    def terms(values: Any) -> Array:
        return terms_of(density, factor, repeated(base, len(values)) | {name: values})

    bits = 1 << np.arange(max(sites - 1, 1).bit_length())
    halves = np.stack([site_of & bit > 0 for bit in bits])
    whole = terms(values)
    site = np.full(whole.shape[1], -1)
    for value, changed in zip(values, ~_same(whole, whole[0]), strict=True):
        if (new := changed & (site < 0)).any():
            site[new] = bits @ ~_same(terms(np.where(halves, value, values[0])), whole[0])[:, new]
    if site.max() >= sites:
        return None

    chosen, other = rng.random((len(values), sites)) < 0.5, np.roll(values, 1, axis=0)
    mixed = np.where(chosen[:, site_of], values, other)
    a, b, both = (terms_of(density, factor, {**points, name: v}) for v in (values, other, mixed))
    separate = _same(both, np.where(chosen[:, site], a, b)) & ((site >= 0) | _same(a, b))
    return Owners(site, sites) if separate.all() else None


def _same(a: Array, b: Array) -> Any:
    return np.isclose(a, b, rtol=1e-13, atol=1e-15, equal_nan=True)
