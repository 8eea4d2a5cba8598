"""Why a factor is not the optimum, and whether more iterations could make it so."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from conjugacy.arrays import Array
from conjugacy.harness.claims import Law, Statement, is_frozen, number
from conjugacy.harness.density import Density, Points, count
from conjugacy.harness.entries.distribution import DistributionEntry
from conjugacy.harness.entries.inquiry import Inquiry
from conjugacy.harness.entries.mean_field.factor import Factor
from conjugacy.harness.entries.mean_field.optimum import FactorAndOptimum
from conjugacy.harness.exact import with_tolerance
from conjugacy.harness.findings import Finding
from conjugacy.harness.judgement import Explanation, Judgement, explained

_MOST_CELLS = 1_000_000  # in one evaluation of a site's optimum
_WRONG_FORM = "The update has the wrong form, which no more iterations would mend"
_PERHAPS_EARLY = (
    "Perhaps it has not converged yet: if more iterations leave this gap, the update is wrong"
)


def is_beyond_iteration(
    found: FactorAndOptimum, site: int, field: Mapping[str, Factor], rng: np.random.Generator
) -> bool:
    """Whether no other factors whatever would make this one the optimum.

    Every iterate of a right update is an average of log p over some distribution of the others.
    So it differs from the optimum by a combination of the ways in which log p varies with them.
    """
    if np.isinf(found.gaps[:, site]).any():
        return not found.factor.law.discrete
    factor, usable = found.factor, np.isfinite((found.claimed - found.optimum)[:, site])
    probes, n = found.probes[usable], 2 * int(usable.sum()) + 8
    points = {k: np.repeat(f.varied(n, rng), len(probes), axis=0) for k, f in field.items()}
    here = factor.site_of == site
    points[factor.name] = np.where(here, np.concatenate([probes] * n), points[factor.name])
    logp, rounding = (v.reshape(n, -1) for v in with_tolerance(factor.density, points))
    if not np.isfinite(logp).all():
        return False
    logp = logp - logp.mean(axis=1, keepdims=True)
    _, sizes, ways = np.linalg.svd(logp - logp.mean(axis=0), full_matrices=False)
    real = sizes > (noise := np.linalg.norm(rounding))
    if (sizes[real] < 1000 * noise).any():  # they tail off, so there may be more below rounding
        return False
    gap = (found.claimed - found.optimum)[usable, site]
    gap = gap - gap.mean()
    left = np.abs(gap - gap @ ways[real].T @ ways[real]).max()
    return bool(left > 1e-3 * np.abs(gap).max() + 3 * found.error[usable, site].max())


def explain(
    found: FactorAndOptimum, site: int, beyond: bool, rng: np.random.Generator
) -> Explanation:
    factor = found.factor
    label = factor.name
    if factor.sites > 1:
        whole = factor.is_elementwise
        label = factor.density.labels(label)[site] if whole else f"{label}[{site}]"
    prefix = f"{label}: " if factor.sites > 1 else ""
    findings = _by_parameters(found, site, label, rng) or (_plainly(found, site),)
    text = f"{prefix}{findings[0].text}. {_WRONG_FORM if beyond else _PERHAPS_EARLY}"
    return Explanation((replace(findings[0], text=text), *findings[1:]))


def _plainly(found: FactorAndOptimum, site: int) -> Finding:
    claimed, optimum = found.claimed[:, site], found.optimum[:, site]
    i = int(found.gaps[:, site].argmax())
    if found.factor.states is not None and len(claimed) <= 4:
        is_, should = special.softmax(claimed), special.softmax(optimum)
        digits = int(np.clip(2 - np.log10(found.gaps[i, site]), 3, 12))
        if number(is_, digits) != number(should, digits):
            text = f"probabilities are {number(is_, digits)}, should be {number(should, digits)}"
            return Finding("parameter", text, "probs", is_, should)
    here = found.factor.site_of == site
    value, best = (number(np.squeeze(found.probes[k][here])) for k in (i, claimed.argmax()))
    if np.isinf(excess := claimed[i] - optimum[i]):
        sides = ("the factor", "the model") if excess > 0 else ("the model", "the factor")
        return Finding(
            "support", f"wrong support: {sides[0]} allows {value}, and {sides[1]} does not"
        )
    side = "high" if excess > 0 else "low"
    return Finding(
        "density", f"its log is {abs(excess):.3g} too {side} at {value} compared with {best}"
    )


def _by_parameters(
    found: FactorAndOptimum, site: int, label: str, rng: np.random.Generator
) -> tuple[Finding, ...]:
    """The optimum is a density like any other, so the usual repair of a claim applies to it."""
    factor, law = found.factor, found.factor.law
    if factor.sites > 1 and factor.is_elementwise:
        index = np.unravel_index(site, law.shape)
        law = law.component(index) if is_frozen(law.dist) else None  # type: ignore[assignment]
    elif law.separate and not factor.is_elementwise:
        law = law.dist[site]
    if law is None or law.discrete or not found.exact:
        return ()
    optimum = _SiteOptimum(found, site, label, law)
    if optimum.cells > _MOST_CELLS:
        return ()
    entry = DistributionEntry(Statement(label, law.dist, optimum, "posterior"), optimum)
    judgement = entry.judge_exactly(Inquiry(optimum, [entry.statement], None, 0.0, rng))
    return (explained(judgement, Judgement()) or Explanation()).findings


class _SiteOptimum(Density):
    """The averaged log density, as a model whose one variable is this site."""

    def __init__(self, found: FactorAndOptimum, site: int, label: str, law: Law) -> None:
        self._found, self._law, self._label = found, law, label
        self._here, self._model = found.factor.site_of == site, found.factor.density
        self.free, self.shapes, self.discrete = (label,), {label: law.shape}, set()
        self.circular = {label} if law.circular else set()
        self.centre = {label: law.draw(1, np.random.default_rng(0))[0]}

    @property
    def scopes(self) -> dict[str, frozenset[str]]:
        return dict.fromkeys(self._found.estimates, frozenset(self.free))

    @property
    def observed(self) -> Mapping[str, Any]:
        return self._model.observed

    @property
    def epsilon(self) -> float:
        return self._model.epsilon

    @property
    def cells(self) -> int:
        return (
            max(count(e.cubature.points) for e in self._found.estimates.values())
            * self._model.cells
        )

    def _terms(self, points: Points) -> dict[str, list[Array]]:
        own, name = points[self._label], self._found.factor.name
        values = np.repeat(self._found.probes[:1], len(own), axis=0)
        values[:, self._here] = own.reshape(len(own), -1)
        return {
            term: [part.sum(axis=1) for part in estimate.cubature(name, values, self._here)]
            for term, estimate in self._found.estimates.items()
        }

    def factors(self, points: Points, only: Collection[str] | None = None) -> dict[str, Array]:
        terms = self._terms(points).items()
        return {term: _possible(mean) for term, (mean, _) in terms if only is None or term in only}

    def logp(self, points: Points) -> Array:
        return self.logp_and_magnitude(points)[0]

    def logp_and_magnitude(self, points: Points, along: str | None = None) -> list[Array]:
        logp, size = np.sum(list(self._terms(points).values()), axis=0)
        return [_possible(logp), size]

    def near_start(self, n: int, rng: np.random.Generator, width: float = 1.0) -> dict[str, Any]:
        return {self._label: self._law.draw(n, rng)}

    def scattered(self, n: int, rng: np.random.Generator) -> dict[str, Any]:
        return self.near_start(n, rng)

    def likelihood(self, name: str, new_data: Mapping[Any, Any] | None = None) -> Any:
        return self._model.likelihood(name, new_data)

    def why_impossible(self) -> str:
        return self._model.why_impossible()


def _possible(logp: Array) -> Array:
    return np.where(np.isfinite(logp), logp, -np.inf)
