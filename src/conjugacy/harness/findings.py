"""The plain records of which a result is made: one for each entry, and one for the chains."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from conjugacy.harness.symbols import ConditionalFormula

type Verdict = Literal["pass", "fail", "inconclusive", "approximate"]
type Outcome = Verdict | Literal["skipped"]
type Kind = Literal["posterior", "marginal", "predictive", "evidence"]
type Scope = Literal["joint", "marginals only", "conditionals only", "mean field"]
type Blame = Literal["claim", "sampler"] | None

EXIT_CODES: Mapping[str, int] = {"pass": 0, "approximate": 0, "fail": 1, "inconclusive": 3}


@dataclass(frozen=True)
class Resolution:
    """The smallest error that a pass rules out: one this large is caught 9 times in 10.

    NaN stands for a moment that the claim does not state.
    """

    shift: float  # of a mean, in the distribution's own sds
    spread: float  # of an sd, as a fraction of it

    def __str__(self) -> str:
        spread = (
            f"{self.spread:.2g} of itself" if self.spread < 1e-4 else f"{100 * self.spread:.2g}%"
        )
        sizes = {
            f"a mean off by {self.shift:.2g} sd": self.shift,
            f"an sd off by {spread}": self.spread,
        }
        return ", or ".join(text for text, size in sizes.items() if not math.isnan(size))


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong with an entry. `text` says it; the other fields are for programs."""

    kind: Literal[
        "parameter",
        "family",
        "support",
        "dropped term",
        "moment",
        "density",
        "dependence",
        "factor",
    ]
    text: str
    parameter: str | None = None
    claimed: Any = None
    right: Any = None
    relation: str | None = None
    factor: str | None = None  # for the kind "factor": the variable or Potential whose term is off
    formula: ConditionalFormula | None = None  # the right conditional, on the first finding


@dataclass(frozen=True)
class Entry:
    """One statement of a claim, and how each check judged it."""

    name: str
    kind: Kind
    claim: str  # in words, such as "gamma(shape=23, scale=6)"
    given: tuple[str, ...] = ()
    exact: Outcome = "skipped"
    sampled: Outcome = "skipped"
    gap: float | None = None  # exact check: the spread of log p − log q
    tolerance: float | None = None  # and what rounding explains
    distance: float | None = None  # sampled check: the worst statistic, in MCSE
    limit: float | None = None  # and how far it may go
    rules_out: Resolution | None = None
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()  # why a check could not settle it, digits lost, and the like
    own_draws: bool = False  # its sampled check made draws of its own, and used no chains

    @property
    def label(self) -> str:
        """The entry as people write it: "w | s2", "predictive of y"."""
        if self.kind in ("predictive", "marginal"):
            return f"{self.kind} of {self.name}"
        return f"{self.name} | {', '.join(self.given)}" if self.given else self.name

    @property
    def settled_by(self) -> Literal["exact", "sampled"] | None:
        """The check that confirmed or refuted this entry."""
        if self.exact in ("pass", "fail"):
            return "exact"
        return "sampled" if self.sampled in ("pass", "fail") else None


@dataclass(frozen=True)
class Health:
    """Whether the chains can be believed. Each figure is the worst over all variables."""

    sampler: str
    chains: int
    draws: int  # over all chains
    rhat: float
    ess_bulk: float
    ess_tail: float
    divergences: int
    problems: tuple[str, ...]  # empty when healthy

    @property
    def healthy(self) -> bool:
        return not self.problems
