"""The test of one step: a first round of draws, and a second if that one looks suspicious."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from conjugacy.harness.entries.step.causes import explain
from conjugacy.harness.entries.step.features import Features
from conjugacy.harness.entries.step.references import Pairs, Reference
from conjugacy.harness.entries.step.tally import Round, Suspect, tally
from conjugacy.harness.findings import Resolution
from conjugacy.harness.judgement import Judgement

_ALPHA_AGAIN = 2e-4  # after the first round's 0.12; a sweep makes many checks, and none may fail
_BEYOND_DOUBT = 7.0
_SCALAR_CALLS = 7_600  # enough to resolve 0.05 sd, if each call gave an independent draw
_VECTOR_CALLS = 3_000
_MOST_VALUES = 600_000  # calls × components
_FEWEST_CALLS = 600
_LOPSIDED = 0.04
_MOST_LONGER = 5  # for a step that moves little


class StepTrial:
    def __init__(self, references: Sequence[Reference], rng: np.random.Generator) -> None:
        self.references, self.rng = references, rng
        self.along = references[0].along
        self.features = [Features(r.along, r.pilot) for r in references]

    def planned_calls(self) -> int:
        """For the first round, over all settings."""
        size, copies = self.along.start.size, self.references[0].copies
        calls = np.clip(_MOST_VALUES // size, _FEWEST_CALLS, _VECTOR_CALLS)
        calls = (_SCALAR_CALLS if size == 1 else calls) * (1 + 1 / copies)
        if not self.along.remembers:
            return int(calls)
        tries = [
            Pairs(r.pilot[None, :100], r.along.stepped(r.pilot[:100], self.rng))
            for r in self.references
        ]
        centre = self._round(tries).pooled["centre"]
        mobility = centre.response.sum() / max(centre.spread.sum(), 1e-12)
        return int(calls / np.clip(mobility, 1 / _MOST_LONGER, 1) if mobility else calls)

    def judge(self, calls: int) -> Judgement:
        pairs = self._pairs(calls)
        first = self._round(pairs)
        statistics = sorted(first.worst(), key=lambda s: s.limit - abs(s.distance))
        suspects = [s for s in statistics if abs(s.distance) > s.limit]
        guilty = [
            replace(s, limit=_BEYOND_DOUBT) for s in suspects if abs(s.distance) > _BEYOND_DOUBT
        ]
        latest, worst = first, (abs(statistics[0].distance), statistics[0].limit)
        if suspects and not guilty:
            latest = self._round(pairs := self._pairs(2 * calls))
            limit = float(-special.ndtri(_ALPHA_AGAIN / len(suspects)))
            again = [
                replace(s, distance=latest.again(s) * np.sign(s.distance), limit=limit)
                for s in suspects
            ]
            guilty = [
                s for s, was in zip(again, suspects, strict=True) if latest.again(was) > limit
            ]
            worst = max(0.0, *map(latest.again, suspects)), limit
        if not guilty:
            return self._cleared(first, *worst)
        worst = max((abs(s.distance), s.limit) for s in guilty)
        if not self._is_undone(guilty, pairs):
            note = (
                "it shifts the draws that it is given, but those may be at fault: no family fits "
                "the conditional, and our own sampler mixes too slowly on it"
            )
            return Judgement("inconclusive", *worst, note=note)
        return Judgement(
            "fail", *worst, explain=partial(explain, latest, self.references, self.features, pairs)
        )

    def _pairs(self, calls: int) -> list[Pairs]:
        return [r.pairs(calls // len(self.references), self.rng) for r in self.references]

    def _round(self, pairs: Sequence[Pairs]) -> Round:
        return Round([tally(f, p) for f, p in zip(self.features, pairs, strict=True)])

    def _is_undone(self, guilty: Sequence[Suspect], pairs: Sequence[Pairs]) -> bool:
        """If our draws were short of the conditional, a right step would carry them nearer, and
        our sampler would carry them on the same way. If the step is wrong, it carries them back."""
        undone = [r.undone(p, self.rng) for r, p in zip(self.references, pairs, strict=True)]
        if not any(undone):
            return True
        back = self._round(
            [u or Pairs(p.after[None], p.before[0]) for u, p in zip(undone, pairs, strict=True)]
        )
        return any(back.again(s) < -max(1, abs(s.distance) / 4) for s in guilty)

    def _cleared(self, first: Round, distance: float, limit: float) -> Judgement:
        """A pass, if the test could have seen an error of one sd in every component."""
        along, centre = self.along, first.pooled["centre"]
        variance = centre.spread / centre.pairs
        # A discrete component that keeps to one state has no sd to measure an error by.
        varied = variance > (0.1 if along.discrete else -1)
        if not varied.any():
            note = "its conditional all but fixes one value, which leaves the draws nothing to show"
            return Judgement("inconclusive", distance, limit, note=note)
        reach = np.mean([np.broadcast_to(r.reach, varied.shape) for r in self.references], axis=0)
        shifts = np.where(varied, 1.03 * first.resolution("centre") * np.sqrt(variance) / reach, 0)
        if "level" in first.pooled and not self.references[0].is_exact:
            shifts = np.maximum(shifts, first.resolution("level") / reach)
        shifts = np.nan_to_num(shifts, nan=np.inf)
        # An sd too large by δ moves the squared scores by about δ times their variance.
        # The scores are a little lopsided, so even a mere reflection seems to move them.
        real = np.maximum(1 - _LOPSIDED * centre.response / first.pooled["spread"].response, 0)
        squares = 1.1 * first.resolution("spread") / reach / real
        squares = np.zeros(len(varied)) if along.discrete else np.nan_to_num(squares, nan=np.inf)
        worst = int(np.maximum(shifts, squares).argmax())
        if max(shifts[worst], squares[worst]) > 1:
            label = along.density.labels(along.name)[worst]
            note = f"too little changes in {label} for the test to see an error"
            if along.remembers and not centre.response[worst]:
                note = f"it never moves {label}, and so shows nothing about it"
            return Judgement("inconclusive", distance, limit, note=note)
        spread = np.nan if along.discrete else float(np.expm1(squares.max()))
        size = Resolution(float(shifts.max()), spread)
        return Judgement("pass", distance, limit, rules_out=lambda: size)
