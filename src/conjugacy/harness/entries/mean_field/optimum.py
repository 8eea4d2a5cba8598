"""One factor beside the optimum of coordinate ascent: log q = E[log p] + constant, at each site.

The expectation is over all the other factors, and over this one's other sites.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.entries.mean_field.averaging import Averager, Cubature, Expectation
from conjugacy.harness.entries.mean_field.factor import Factor
from conjugacy.harness.entries.sites import Owners

_NEGLIGIBLE = 30.0  # nats below a site's best probe


@dataclass(frozen=True)
class FactorAndOptimum:
    """Arrays are shaped (probes, sites), and each site's is 0 at its likeliest probe."""

    factor: Factor
    probes: Any
    claimed: Array
    estimates: Mapping[str, Expectation]  # of each of the model's terms that reads the variable

    @cached_property
    def optimum(self) -> Array:
        return np.sum([estimate.value for estimate in self.estimates.values()], axis=0)

    @property
    def exact(self) -> bool:
        return all(estimate.exact for estimate in self.estimates.values())

    @cached_property
    def depth(self) -> Array:
        """How far into a tail a probe lies, by whichever density puts it nearer."""
        return np.abs(np.maximum(self.claimed, self.optimum))

    @cached_property
    def error(self) -> Array:
        """Of the averages, and of a probability that is known only to ε, as 1 − p is."""
        rare = 1e-14 * np.exp(np.minimum(-np.fmax(self.claimed, self.optimum), 700))
        errors = np.sum([estimate.error for estimate in self.estimates.values()], axis=0)
        return np.nan_to_num(errors, nan=0, posinf=0) + rare * self.factor.law.discrete

    @cached_property
    def telling(self) -> Any:
        """Where both sides have digits, away from the probe at which both are set to 0."""
        agree = np.abs(self.claimed - self.optimum) < 1e-7 * (1 + self.depth)  # as logits can
        both = np.isfinite(self.claimed + self.optimum) & ((self.error < 1) | agree)
        return both & ((self.claimed != 0) | (self.optimum != 0) | (self.claimed == 0).all(axis=0))

    @cached_property
    def gaps(self) -> Array:
        """Beyond the error, and relative to the depth: about the mistake's size in sds."""
        excess = (np.abs(self.claimed - self.optimum) - self.error) / (1 + self.depth)
        one_sided = np.isinf(self.claimed - self.optimum) & (self.depth < _NEGLIGIBLE)
        one_sided |= self.optimum == np.inf  # the factor's likeliest value is impossible
        return np.where(one_sided, np.inf, np.where(np.isfinite(excess), np.maximum(excess, 0), 0))


def compare(field: Mapping[str, Factor], name: str, rng: np.random.Generator) -> FactorAndOptimum:
    factor = field[name]
    probes = factor.probes(rng)
    logq = factor.logq(probes)
    best = np.where(np.isfinite(logq), logq, -np.inf).argmax(axis=0), np.arange(factor.sites)
    estimates = {}
    for term, scope in factor.density.scopes.items():
        if name not in scope:
            continue
        averager = Averager(field, term, [n for n in field if n in scope and n != name], rng)
        found = averager.owners_of(factor) if factor.sites > 1 else None
        tied = factor.sites > 1 and not found
        if tied:
            averager = Averager(field, term, [n for n in field if n in scope], rng)
        quantity = partial(_at_sites, factor, probes, best, found)
        estimates[term] = averager.estimate(quantity, len(probes) * (factor.sites if tied else 1))
    return FactorAndOptimum(factor, probes, logq - logq[best], estimates)


def _at_sites(
    factor: Factor, probes: Any, best: Any, owners: Owners | None, cubature: Cubature
) -> tuple[Array, Array]:
    if owners:
        means, sizes = map(owners.totals, cubature(factor.name, probes))
    else:
        each = (cubature(factor.name, probes, factor.site_of == s) for s in range(factor.sites))
        means, sizes = np.stack([[part.sum(axis=1) for part in pair] for pair in each], axis=-1)
    return means - means[best], sizes + sizes[best]
