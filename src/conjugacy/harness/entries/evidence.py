"""A claimed log evidence, against the exact check's constant."""

import math
from typing import Any

from conjugacy.errors import InputError
from conjugacy.harness.claims import number, told_apart
from conjugacy.harness.entries.inquiry import Inquiry
from conjugacy.harness.entries.protocol import Claimed
from conjugacy.harness.explain import landmarks_of
from conjugacy.harness.findings import Finding
from conjugacy.harness.judgement import Explanation, Judgement

_LEAST_TOLERANCE = 1e-6  # formulas with N × N matrices lose digits
_MOST_LOST = 1e-3  # past this the number is wrong, whatever the cause


class EvidenceEntry(Claimed):
    name = "log evidence"
    kind = "evidence"

    def __init__(self, value: Any) -> None:
        try:
            self.value = float(value.item() if hasattr(value, "item") else value)
        except (TypeError, ValueError) as error:
            raise InputError(f"log_evidence must be one number, not {value!r}.") from error
        if not math.isfinite(self.value):
            raise InputError(f"log_evidence must be finite, not {self.value}.")
        self.words = number(self.value, 10)

    def judge_exactly(self, inquiry: Inquiry) -> Judgement:
        exact, density = inquiry.exact, inquiry.density
        if improper := density.improper:
            return Judgement(
                note=f"the prior of {improper[0]} is improper, so there is no evidence"
            )
        constant = exact.constant or inquiry.derived.log_normaliser
        if constant is None:
            return Judgement(note="it needs the whole posterior, derived or confirmed as a chain")
        right, rounding = constant
        gap, tolerance = abs(self.value - right), max(rounding, _LEAST_TOLERANCE)
        if gap <= tolerance:
            return Judgement("pass", gap, tolerance)
        if unsure := density.unnormalised:
            note = (
                f"the model's density integrates to exp({number(right, 10)}), but {unsure[0]} may "
                "leave its prior unnormalised"
            )
            return Judgement("inconclusive", gap, tolerance, note=note)
        if gap <= min(sum(map(exact.excuses.size, density.free)), _MOST_LOST):
            note = f"digits lost: it is {gap:.1g} off, which the model's conditioning explains"
            return Judgement("inconclusive", gap, tolerance, note=note)
        found = _finding(self.value, right, tolerance, landmarks_of(density))
        return Judgement("fail", gap, tolerance, explain=lambda: Explanation((found,)))


def _finding(claimed: float, right: float, tolerance: float, marks: dict[str, float]) -> Finding:
    excess, half_log = claimed - right, math.log(2 * math.pi) / 2
    slips = {"the wrong sign": claimed + right}
    terms = {"½·log 2π": half_log} | {f"{n}/2·log 2π": v * half_log for n, v in marks.items()}
    side = "large" if excess > 0 else "small"
    slips |= {f"{term} too {side}": abs(excess) - value for term, value in terms.items()}
    relation = next((text for text, miss in slips.items() if abs(miss) <= tolerance), None)
    is_, should = told_apart(claimed, right, 7)
    text = f"it is {is_}, should be {should}: {relation or f'{number(abs(excess))} too {side}'}"
    return Finding("parameter", text, "log_evidence", claimed, right, relation)
