"""A pair that was fitted to the groups of a table, with each group checked against its twin."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugacy.errors import require_at_most
from conjugacy.harness import Sampler, chosen_seed
from conjugacy.progress import progress
from conjugacy.studies.compare.comparison import Comparison, compare
from conjugacy.studies.fit import PairFit, by_group

if TYPE_CHECKING:
    import xarray

MAX_GROUPS = 50
_WORST_FIRST = ("fail", "inconclusive", "approximate", "pass")


@dataclass(frozen=True, eq=False, repr=False)
class GroupComparison:
    """The verdict on all the groups is that on the worst of them."""

    fit: PairFit
    comparisons: Mapping[str, Comparison]
    seed: int

    @property
    def worst(self) -> str:
        """The group with the worst verdict, or with the least sharp pass."""

        def rank(group: str) -> tuple[int, float]:
            own = self.comparisons[group]
            return _WORST_FIRST.index(own.verdict), -own.rules_out.shift if own.rules_out else 0

        return min(self.comparisons, key=rank)

    @property
    def exit_code(self) -> int:
        return self.comparisons[self.worst].exit_code

    @property
    def summary(self) -> str:
        worst, count = self.comparisons[self.worst], len(self.comparisons)
        if count == 1:
            return worst.summary
        if len({own.summary for own in self.comparisons.values()}) == 1:
            return f"{worst.summary.removesuffix('.')}, in each of the {count} groups."
        every = f"All {count} groups pass. " * (worst.verdict == "pass")
        return f"{every}In the group {self.worst!r}: {worst.summary}"

    @property
    def sampled_largest(self) -> dict[str, float]:
        """How often each group's draw of the first scalar is the largest, if that was sampled."""
        name, contrast = next(iter(self.fit.parameters.items()))
        each = self.comparisons.values()
        draws = [own.samples[name] for own in each if own.draws and name in own.samples]
        if not contrast.differences or len(draws) < len(each):
            return {}
        size = min(map(np.size, draws))
        values = np.array([np.ravel(own)[:size] for own in draws])
        top = values == values.max(axis=0)
        return dict(
            zip(self.comparisons, (top / top.sum(axis=0)).mean(axis=1).tolist(), strict=True)
        )

    @property
    def idata(self) -> "xarray.DataTree | None":
        """The twins' draws, with an axis for the group; None if any group has none."""
        drawn = {group: own.samples for group, own in self.comparisons.items()}
        labels = self.fit.rows.categories or self.fit.rows.responses
        return self.fit.with_likelihood(by_group(drawn, labels)) if all(drawn.values()) else None

    def to_dict(self) -> dict[str, Any]:
        """The worst group's verdict with the fit's keys, and every group's own verdict."""
        each = {group: own.to_dict() for group, own in self.comparisons.items()}
        whole = {"summary": self.summary, "seed": self.seed, "comparisons": each}
        return (
            each[self.worst]
            | self.fit.to_dict()
            | whole
            | {"sampled_largest": self.sampled_largest}
        )


def compare_groups(
    fit: PairFit, *, sampler: Sampler | None = None, seed: int | None = None
) -> GroupComparison:
    """Check each group's posterior. Each has a seed of its own, so the chains are independent."""
    groups, seed = fit.rows.groups, chosen_seed(seed)
    require_at_most(len(groups), MAX_GROUPS, "groups to check", "`fit` takes more.")
    comparisons = {}
    with progress("Checking the groups", len(groups)) as show:
        for place, group in enumerate(groups):
            parts = [part for part in fit.rows if part.group == place]
            y = np.concatenate([part.y for part in parts])
            by_row = {
                role: np.concatenate([p.columns[role] for p in parts]) for role in parts[0].columns
            }
            options: dict[str, Any] = {
                **fit.columns,
                **by_row,
                "sampler": sampler,
                "seed": seed + place,
            }
            comparisons[group] = compare(fit.prior, y, **options)
            show(place + 1)
    return GroupComparison(fit, comparisons, seed)
