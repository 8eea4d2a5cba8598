"""What `check` returns, and `reports` draws."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.figures import Detail
from conjugacy.harness.findings import (
    EXIT_CODES,
    Blame,
    Entry,
    Health,
    Outcome,
    Resolution,
    Scope,
    Verdict,
)
from conjugacy.harness.wording import describe
from conjugacy.records import plain


class Exhibits(Protocol):
    """Makes the parts of a result that no verdict needs, when they are first asked for."""

    @property
    def detail(self) -> Detail: ...

    @property
    def idata(self) -> Any: ...


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """The verdict on a claim, with its reasons. It pickles, with `detail` but without `idata`.

    Attributes:
        verdict: "pass", "fail", "inconclusive" or "approximate".
        blame: "claim" or "sampler", if a disagreement could be traced to one of them.
        summary: The verdict's reason, in a sentence.
        checks: The outcome of the "exact" and of the "sampled" check.
        scope: Whether the claim states the joint posterior, or only marginals or conditionals.
        unclaimed: The free variables that the claim has no entry for.
        entries: How each check judged each entry, with the findings of a failure.
        health: Whether the chains can be believed; None if nothing was sampled.
        log_evidence: The model's own log p(y). It needs normalised priors, and a complete chain or
            a claimed evidence on a posterior that can be derived.
        log_normaliser: The log of the density's integral, whether or not the priors are normalised.
        seed: Pass it to `check` to replay the run.
        versions: Of the packages on which the result depends.
        samples: The draws of each variable, shaped (chain, draw, ...).
        exhibits: Makes `detail` and `idata` when they are first asked for.

    Example:
        >>> with pm.Model() as model:
        ...     y = pm.Binomial("y", 10, pm.Beta("p", 1, 1), observed=7)
        >>> result = conjugacy.check(model, {"p": stats.beta(8, 4)}, sample=False, seed=1)
        >>> result.verdict, result.exit_code, round(result.log_evidence, 4)
        ('pass', 0, -2.3979)
    """

    verdict: Verdict
    blame: Blame
    summary: str
    checks: Mapping[str, Outcome]
    scope: Scope
    unclaimed: tuple[str, ...]
    entries: tuple[Entry, ...]
    health: Health | None
    log_evidence: float | None
    log_normaliser: float | None
    seed: int
    versions: Mapping[str, str]
    samples: Mapping[str, Array] = field(default_factory=dict)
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
        return describe(self)

    __repr__ = __str__
