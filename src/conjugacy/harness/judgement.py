"""What one check makes of one entry."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from conjugacy.harness.result import Finding, Outcome, Resolution


@dataclass(frozen=True)
class Explanation:
    findings: tuple[Finding, ...] = ()
    repaired: Any = None  # the Law that the claim should have been, if one was found
    claimed: Any = None  # the Law that it stands in for
    where: str = ""  # the row that both describe, for a predictive


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome = "skipped"
    size: float | None = None  # of the disagreement, in the check's own unit
    limit: float | None = None
    rules_out: Callable[[], Resolution | None] = field(default=lambda: None)
    note: str | None = None
    explain: Callable[[], Explanation] = Explanation  # costly, so called only for a failure
