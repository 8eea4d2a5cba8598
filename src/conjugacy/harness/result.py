"""What a check found: plain records, which `reports` draws."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.figures import Detail
from conjugacy.harness.symbols import ConditionalFormula
from conjugacy.records import plain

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


class Exhibits(Protocol):
    """Makes the parts of a result that no verdict needs, when they are first asked for."""

    @property
    def detail(self) -> Detail: ...

    @property
    def idata(self) -> Any: ...


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """The verdict on a claim, with its reasons. It pickles, with `detail` but without `idata`."""

    verdict: Verdict
    blame: Blame
    summary: str  # one plain sentence
    checks: Mapping[str, Outcome]  # "exact" and "sampled"
    scope: Scope
    unclaimed: tuple[str, ...]
    entries: tuple[Entry, ...]
    health: Health | None  # None if nothing was sampled
    log_evidence: float | None  # from the exact check, given a complete chain and proper priors
    log_normaliser: float | None  # the same constant, whether or not the priors are proper
    seed: int
    versions: Mapping[str, str]
    samples: Mapping[str, Array] = field(default_factory=dict)  # each (chain, draw, ...)
    exhibits: Exhibits

    @property
    def draws(self) -> int:
        """The number of draws behind the verdict, over all chains."""
        return self.health.draws if self.health else 0

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    @property
    def rules_out(self) -> Resolution | None:
        """For a pass, the size of error ruled out in the least sharply checked posterior entry."""
        entries = [e for e in self.entries if e.kind == "posterior"] or self.entries
        sizes = [e.rules_out for e in entries if e.rules_out]
        if self.verdict != "pass" or not sizes:
            return None
        return Resolution(*map(float, np.fmax.reduce([(s.shift, s.spread) for s in sizes])))

    @property
    def detail(self) -> Detail:
        """Tables and curves in natural units."""
        return self.exhibits.detail

    @property
    def idata(self) -> Any:
        """The draws as ArviZ's `DataTree`, with PyMC's `posterior_predictive`; None if none."""
        return self.exhibits.idata

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON values."""
        keys = (
            "verdict blame summary checks draws scope unclaimed rules_out health log_evidence "
            "seed versions"
        )
        entries = [plain(e) | {"settled_by": e.settled_by} for e in self.entries]
        return {key: plain(getattr(self, key)) for key in keys.split()} | {"entries": entries}

    def __str__(self) -> str:
        from conjugacy.harness.wording import describe

        return describe(self)

    __repr__ = __str__
