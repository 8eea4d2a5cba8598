"""Is a claimed predictive the model's likelihood, averaged over the posterior?

Simulating y* would bury a small error in noise. Instead the claim's density at three central values
of each row is held against the average of the likelihood there.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.chains import Draws, Tests, Worst, widening, worst
from conjugacy.harness.claims import Predictive, Statement, ancestral, laws
from conjugacy.harness.density import Points, count
from conjugacy.harness.judgement import Explanation, Judgement
from conjugacy.harness.result import Resolution

_LEVELS = (0.5, 0.1, 0.9)
_FEWEST_EFFECTIVE = 200  # of the draws that carry an average of densities
_SAMPLED_CELLS = 4_000_000  # draws × rows
_OWN_CELLS = 400_000
_OWN_VALUES = 10_000_000  # draws × parameters
_OWN_ALPHA = 1e-6
_ROUNDING = 1e-8


class PredictiveCheck:
    """Averages the likelihood over draws. `explain` words a miss."""

    def __init__(
        self, claim: Predictive, slack: float, explain: Callable[..., Explanation]
    ) -> None:
        self.claim, self._slack, self._explain = claim, slack, explain

    def _values(self, rng: np.random.Generator) -> list[tuple[Any, Array]]:
        """Central values of y*, each with the claim's log density for every row."""
        law = self.claim.law
        if isinstance(law, laws.Univariate):
            values = law.quantile(np.array(_LEVELS))
            return [(v, np.broadcast_to(law.pointwise(v), self.claim.rows)) for v in values]
        draws = law.draw(12, rng)
        logq = np.array([np.broadcast_to(law.pointwise(v), self.claim.rows) for v in draws])
        draws = np.array([np.broadcast_to(v, (*self.claim.rows, *self.claim.event)) for v in draws])
        best = np.argsort(-logq, axis=0)[[0, 2, 4]]
        values = np.take_along_axis(
            draws, best.reshape(best.shape + (1,) * len(self.claim.event)), 0
        )
        return list(zip(values, np.take_along_axis(logq, best, 0), strict=True))

    def _terms(self, points: Points, value: Any, logq: Array) -> tuple[Array, Any]:
        """Terms whose mean should be zero, (draws, rows), and which rows have no usable ones."""
        n = count(points)
        ratio = np.exp(self.claim.likelihood.logpdf(points, value) - logq).reshape(n, -1)
        effective = ratio.sum(axis=0) ** 2 / np.einsum("ij,ij->j", ratio, ratio)  # Kish
        thin = ~(
            effective >= max(_FEWEST_EFFECTIVE, 0.03 * n * (not self.claim.likelihood.event_ndim))
        )
        ratio -= 1
        if thin.any() and isinstance(self.claim.law, laws.Univariate) and self.claim.law.mapped:
            # Far from the data a few draws carry the density's average, but all carry the CDF's.
            # An error in the mean or sd moves it a fifth as much.
            cdf = self.claim.likelihood.cdf(points, value)
            if cdf is not None:
                ratio[:, thin] = 5 * (cdf - self.claim.law.cdf(value)).reshape(n, -1)[:, thin]
                thin = np.isnan(ratio).any(axis=0)
        ratio[:, thin] = 0
        return ratio, thin

    def judge_draws(self, draws: Draws, alpha: float, rng: np.random.Generator) -> Judgement:
        """The sampled check: average over the sampler's draws."""
        draws = draws.thinned(max(800, _SAMPLED_CELLS // math.prod(self.claim.rows)))
        weights = np.ones(count(draws.points))
        return self._judge(draws.points, weights, draws.shape[0], alpha, rng)

    def judge_chain(
        self, chain: Sequence[Statement], lost: float, rng: np.random.Generator
    ) -> Judgement:
        """The exact check: average over the confirmed posterior's draws, twice before failing."""
        self._slack = max(self._slack, 4 * lost)
        most = 8 if self.claim.likelihood.is_slow else 400
        size = sum(statement.example.size for statement in chain)
        draws = min(_OWN_CELLS // math.prod(self.claim.rows), _OWN_VALUES // size)
        each = int(np.clip(draws // ancestral.GROUPS, 8, most))
        for more in (1, 2):
            points, weights = ancestral.grouped_draws(chain, more * each, rng)
            judgement = self._judge(points, weights, None, _OWN_ALPHA, rng)
            if judgement.outcome == "pass":
                break
        return judgement

    def _judge(
        self,
        points: Points,
        weights: Array,
        chains: int | None,
        alpha: float,
        rng: np.random.Generator,
    ) -> Judgement:
        families, unusable = [], []
        with self.claim.blamed():
            values = self._values(rng)
        for value, logq in values:
            terms, thin = self._terms(points, value, logq)
            if chains is None:
                terms = terms.reshape(ancestral.GROUPS, -1, terms.shape[1]).mean(axis=1)
                terms *= weights.reshape(ancestral.GROUPS, -1)[:, :1]
            families.append(self._tests(terms, chains))
            unusable.append(thin)
        found = worst(families, chains, alpha)
        blind = np.all(unusable, axis=0) | (np.any(unusable, axis=0) & self.claim.law.separate)
        if blind.any() and not found.disagrees:
            note = (
                f"too few draws give any likelihood to the claim's central values of "
                f"{self.claim.labels[int(blind.argmax())]}: it is far off, or far from the data"
            )
            return Judgement("inconclusive", found.distance, found.limit, note=note)
        return Judgement(
            "fail" if found.disagrees else "pass",
            found.distance,
            found.limit,
            rules_out=lambda: _resolution(families, chains, found),
            explain=lambda: self._explain(self.claim, points, weights, found, families),
        )

    def _tests(self, terms: Array, chains: int | None) -> Tests:
        tests = Tests.means(terms, self.claim.labels.__getitem__)
        floor = ancestral.standard_error(terms) if chains is None else tests.floor
        floor = np.maximum(floor, max(_ROUNDING, self._slack / 4))
        return Tests(tests.error, floor, tests.series, tests.label)


def _resolution(families: Sequence[Tests], chains: int | None, found: Worst) -> Resolution:
    """An sd off by δ moves the central density by δ; a shift of δ sd moves the outer ones more."""
    errors = [t.floor.max() * widening(t.series(int(t.floor.argmax())), chains) for t in families]
    centre, *sides = (1.3 * (found.limit + 2.5) * error for error in errors)
    return Resolution(float(max(sides)), float(centre))
