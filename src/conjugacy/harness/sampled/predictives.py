"""Is a claimed predictive the model's likelihood, averaged over the posterior?

Simulating y* would bury a small error in noise. Instead the claim's density at chosen values of
each row is held against the average of the likelihood there.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.chains import Draws, Tests, Worst, widening, worst
from conjugacy.harness.claims import Predictive, Statement, ancestral, laws, number
from conjugacy.harness.density import Points, count, take
from conjugacy.harness.findings import Finding, Resolution
from conjugacy.harness.judgement import Explanation, Judgement
from conjugacy.harness.sampled.trial_values import TrialValue, central_values, outer_values

_FEWEST_EFFECTIVE = 200  # of the draws that carry an average of densities
_SAMPLED_CELLS = 4_000_000  # draws × rows
_OWN_CELLS = 400_000
_OWN_VALUES = 10_000_000  # draws × parameters
_OWN_ALPHA = 1e-6
_OUTER_CELLS = 2_000_000  # draws × rows × values
_OUTER_DRAWS = 4096  # the fewest for an outer value, if there are so many
_MOST_OUTER = 400
_ROUNDING = 1e-8
_WORTH_COUNTING = 1e-12


@dataclass(frozen=True)
class _Sample:
    """Draws of the parameters: `chains` end to end, or else weighted groups."""

    points: Points
    weights: Array
    chains: int | None

    def fewer(self, draws: int) -> "_Sample":
        if self.chains is not None:
            return self
        groups = np.arange(len(self.weights)).reshape(ancestral.GROUPS, -1)
        kept = groups[:, : draws // ancestral.GROUPS].ravel()
        return _Sample(take(self.points, kept), self.weights[kept], None)


class PredictiveCheck:
    """Averages the likelihood over draws. `explain` words a miss."""

    def __init__(
        self, claim: Predictive, slack: float, explain: Callable[..., Explanation]
    ) -> None:
        self.claim, self._slack, self._explain = claim, slack, explain

    def judge_draws(
        self, draws: Draws, alpha: float, rng: np.random.Generator, settled: bool = False
    ) -> Judgement:
        """Average over a sampler's draws. What is `settled` already is tried only at its centre."""
        draws = draws.thinned(max(800, _SAMPLED_CELLS // math.prod(self.claim.rows)))
        sample = _Sample(draws.points, np.ones(count(draws.points)), draws.shape[0])
        return self._judge(sample, alpha, rng, thorough=not settled)

    def judge_chain(
        self, chain: Sequence[Statement], lost: float, rng: np.random.Generator
    ) -> Judgement:
        """Average over the confirmed posterior's own draws, twice before failing."""
        self._slack = max(self._slack, 4 * lost)
        most = 8 if self.claim.likelihood.is_slow else 400
        size = sum(statement.example.size for statement in chain)
        draws = min(_OWN_CELLS // math.prod(self.claim.rows), _OWN_VALUES // size)
        each = int(np.clip(draws // ancestral.GROUPS, 8, most))
        for more in (1, 2):
            sample = _Sample(*ancestral.grouped_draws(chain, more * each, rng), None)
            judgement = self._judge(sample, _OWN_ALPHA, rng)
            if judgement.outcome == "pass":
                break
        return judgement

    def _judge(
        self, sample: _Sample, alpha: float, rng: np.random.Generator, thorough: bool = True
    ) -> Judgement:
        claim, size = self.claim, math.prod((*self.claim.rows, *self.claim.event))
        cells = min(count(sample.points), _OUTER_DRAWS) * size
        most = 4 if claim.likelihood.is_slow else np.clip(_OUTER_CELLS // cells, 6, _MOST_OUTER)
        with claim.blamed():
            central = central_values(claim, rng)
            outer = outer_values(claim, sample.points, int(most), rng) if thorough else []
        few = sample.fewer(max(_OUTER_DRAWS, _OUTER_CELLS // (size * max(1, len(outer)))))
        if missing := next(filter(None, (self._omitted(few, value) for value in outer)), None):
            return Judgement("fail", explain=lambda: Explanation((missing,)))
        averages = [self._average(sample, value, central=True) for value in central]
        unusable = [thin for _, thin in averages]
        averages += [self._average(few, value, central=False) for value in outer]
        families = [tests for tests, _ in averages]
        found = worst(families, sample.chains, alpha)
        blind = np.all(unusable, axis=0) | (np.any(unusable, axis=0) & claim.law.separate)
        if blind.any() and not found.disagrees:
            note = (
                f"too few draws give any likelihood to the claim's central values of "
                f"{claim.labels[int(blind.argmax())]}: it is far off, or far from the data"
            )
            return Judgement("inconclusive", found.distance, found.limit, note=note)
        return Judgement(
            "fail" if found.disagrees else "pass",
            found.distance,
            found.limit,
            rules_out=lambda: self._resolution(central + outer, averages, sample.chains, found),
            explain=lambda: self._explain(claim, sample.points, sample.weights, found, families),
        )

    def _omitted(self, sample: _Sample, value: TrialValue) -> Finding | None:
        """A value that the claim rules out, although the model gives it a fair likelihood."""
        if not (zero := (value.logq == -np.inf).ravel()).any():
            return None
        logp = self.claim.likelihood.logpdf(sample.points, value.y)
        mean = np.exp(logp).reshape(len(logp), -1).mean(axis=0)
        # A tiny probability may underflow in the claim, and a density is infinite on some bounds.
        least = _WORTH_COUNTING if self.claim.law.discrete else 0.0
        if not (rows := np.flatnonzero(zero & (least < mean) & (mean < np.inf))).size:
            return None
        y = np.broadcast_to(value.y, (*self.claim.rows, *self.claim.event)).reshape(len(zero), -1)
        shown = ", ".join(map(number, y[rows[0]][:6]))
        text = (
            f"wrong support: it rules out {self.claim.labels[rows[0]]} = {shown}, which can occur"
        )
        return Finding("support", text)

    def _average(self, sample: _Sample, value: TrialValue, central: bool) -> tuple[Tests, Any]:
        """The relative error of the claim's density, and the rows in which it cannot be told."""
        claim, n = self.claim, count(sample.points)
        terms = np.exp(claim.likelihood.logpdf(sample.points, value.y) - value.logq).reshape(n, -1)
        thin = self._too_few_carry(terms)
        terms -= 1
        if thin.any() and isinstance(claim.law, laws.Univariate) and claim.law.mapped:
            # Far from the data a few draws carry the density's average, but all carry the CDF's.
            # An error in the mean or sd moves it a fifth as much.
            cdf = claim.likelihood.cdf(sample.points, value.y) if central else None
            if cdf is not None:
                terms[:, thin] = 5 * (cdf - claim.law.cdf(value.y)).reshape(n, -1)[:, thin]
                thin = np.isnan(terms).any(axis=0)
        terms[:, thin] = 0
        if sample.chains is None:
            terms = terms.reshape(ancestral.GROUPS, -1, terms.shape[1]).mean(axis=1)
            terms *= sample.weights.reshape(ancestral.GROUPS, -1)[:, :1]
        tests = Tests.means(terms, claim.labels.__getitem__)
        # Strata are credited only at the centre: in a tail, the outermost one can hold most of it.
        floor = (
            ancestral.standard_error(terms) if sample.chains is None and central else tests.floor
        )
        return replace(tests, floor=np.maximum(floor, max(_ROUNDING, self._slack / 4))), thin

    def _too_few_carry(self, ratio: Array) -> Any:
        """By Kish's effective number. With too few, the average's own error cannot be estimated."""
        n = len(ratio)
        effective = ratio.sum(axis=0) ** 2 / np.einsum("ij,ij->j", ratio, ratio)
        share = 0.03 * (not self.claim.likelihood.event_ndim)
        return ~(effective >= max(_FEWEST_EFFECTIVE, share * n))

    def _resolution(
        self,
        values: Sequence[TrialValue],
        averages: Sequence[tuple[Tests, Any]],
        chains: int | None,
        found: Worst,
    ) -> Resolution:
        """An sd off by δ moves the central density by δ; a shift of δ sd moves the next two more.

        A discrete row may have no such values. There, a mean off by δ sd moves the probability of a
        value r sds from the mean by δ·r of itself, and an sd off by δ moves it by δ·(r² − 1).
        """

        def caught(tests: Tests) -> Array:
            widened = widening(tests.series(int(tests.floor.argmax())), chains)
            return 1.3 * (found.limit + 2.5) * widened * tests.floor

        law = self.claim.law
        if not (law.discrete and isinstance(law, laws.Univariate)):
            centre, *sides = (caught(tests).max() for tests, _ in averages[:3])
            return Resolution(float(max(sides)), float(centre))
        mean, var = law.moments()
        r = np.array([(np.ravel(value.y) - mean) / np.sqrt(var) for value in values])
        errors = np.array([np.where(thin, np.inf, caught(tests)) for tests, thin in averages])
        best = [np.fmin.reduce(errors / np.abs(moved), axis=0) for moved in (r, r * r - 1)]
        return Resolution(*(float(np.fmax.reduce(sizes)) for sizes in best))
