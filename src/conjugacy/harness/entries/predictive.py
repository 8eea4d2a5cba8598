"""An entry that states the distribution of new observations."""

from collections.abc import Collection

import numpy as np

from conjugacy.harness.chains import Draws
from conjugacy.harness.claims import Predictive
from conjugacy.harness.entries.inquiry import Inquiry
from conjugacy.harness.entries.protocol import Claimed
from conjugacy.harness.explain import explain_predictive
from conjugacy.harness.judgement import Judgement
from conjugacy.harness.sampled import PredictiveCheck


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
        exact = inquiry.exact
        if not exact.chain or inquiry.density is not self.predictive.density:
            return Judgement()
        # A predictive is a ratio of evidences, so its formula rounds as the model's does.
        return self._check.judge_chain(exact.chain, max(exact.lost, exact.rounding), inquiry.rng)

    def judge_draws(
        self, draws: Draws, alpha: float, exact: Judgement, rng: np.random.Generator
    ) -> Judgement:
        return self._check.judge_draws(draws, alpha, rng)
