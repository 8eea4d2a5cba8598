"""An entry that states the distribution of new observations."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np

from conjugacy.harness.chains import Draws
from conjugacy.harness.claims import Predictive
from conjugacy.harness.entries.inquiry import Inquiry
from conjugacy.harness.entries.protocol import Claimed
from conjugacy.harness.explain import explain_derived, explain_predictive
from conjugacy.harness.judgement import Judgement
from conjugacy.harness.sampled import PredictiveCheck

_SETTLED = ("pass", "fail")


class PredictiveEntry(Claimed):
    kind = "predictive"
    predictive: Predictive

    def __init__(self, predictive: Predictive, slack: float) -> None:
        self.predictive = predictive
        self.name, self.words, self.invalid = predictive.name, predictive.words, predictive.invalid
        self._check = PredictiveCheck(predictive, slack, explain_predictive)

    @property
    def reads(self) -> Collection[str]:
        return self.predictive.density.free

    def judge_exactly(self, inquiry: Inquiry) -> Judgement:
        if inquiry.density is not self.predictive.density:
            return Judgement()
        found = inquiry.derived.of_predictive(self.predictive)
        if found and found.miss:
            why = partial(explain_derived, found.miss, {}, self.predictive)
            return replace(found.judgement, explain=why)
        return found.judgement if found else Judgement()

    def judge_alone(
        self, inquiry: Inquiry, exact: Judgement, rng: np.random.Generator
    ) -> Judgement:
        """Where the posterior is confirmed, its own draws are sharper than any sampler's."""
        density = self.predictive.density
        if exact.outcome in _SETTLED or not inquiry.is_exact or inquiry.density is not density:
            return Judgement()
        chain = inquiry.exact.chain
        if not chain or any(name not in density.free for s in chain for name in s.given):
            return Judgement()
        # A predictive is a ratio of evidences, so its formula rounds as the model's does.
        found = self._check.judge_chain(chain, max(inquiry.exact.lost, inquiry.exact.rounding), rng)
        return found if found.outcome in _SETTLED else Judgement()

    def judge_draws(
        self, draws: Draws, alpha: float, exact: Judgement, rng: np.random.Generator
    ) -> Judgement:
        return self._check.judge_draws(draws, alpha, rng, exact.outcome in _SETTLED)
