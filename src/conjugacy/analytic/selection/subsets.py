"""Every subset of a regression's terms, each as probable as the next before the data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from conjugacy.analytic.linear import (
    ImproperPosterior,
    LinearRegression,
    Summary,
    require_independent,
    round_off,
    triangle,
)
from conjugacy.analytic.selection.averaging import Average, Component, Spread
from conjugacy.analytic.selection.batched_algebra import log_dets
from conjugacy.analytic.selection.branches import Branches
from conjugacy.analytic.selection.priors import require_rankable, restricted, settled
from conjugacy.analytic.selection.subset_tree import Branching, Nodes, walk
from conjugacy.analytic.selection.tally import REPRESENTATIVES, Tally
from conjugacy.arrays import Array
from conjugacy.distributions.normal import log_det
from conjugacy.errors import InputError, keyword, require_at_most
from conjugacy.progress import progress

MAX_TERMS = 25
MAX_OPERATIONS = 10**12  # which only many wide terms reach

type Columns = Sequence[int]


@dataclass(frozen=True, eq=False)
class Subsets:
    """A subset is a mask, whose bit j says whether it has term j.

    Attributes:
        masks: The subsets that were kept, best first.
        log_evidence: The log evidence of each.
        probability: Its probability among all subsets, kept or not.
        count: The number of subsets in all.
        collinear: How many were left out because they have no g-prior.
        inclusion: The posterior probability of each term.
        prior_inclusion: Its prior probability.
        sizes: The probability of each number of terms.
        average: The predictive, averaged over the subsets.
        layout: Which columns each mask stands for.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> print(all_subsets(GPriorRegression(), summarise(X, y), terms=[[1]]).masks)
        [1 0]
    """

    masks: np.ndarray
    log_evidence: Array
    probability: Array
    count: int
    collinear: int
    inclusion: Array
    prior_inclusion: Array
    sizes: Array
    average: Average
    layout: "Layout"


@dataclass(frozen=True)
class Layout:
    """The columns that every subset has, and those of each term."""

    common: Columns
    terms: Sequence[Columns]

    def columns(self, mask: int) -> list[int]:
        chosen = (term for bit, term in enumerate(self.terms) if mask >> bit & 1)
        return sorted(column for term in (self.common, *chosen) for column in term)


def require_few_terms(count: int) -> None:
    remedy = "Each term doubles the number of subsets. Use fewer, or rank chosen formulas."
    require_at_most(count, MAX_TERMS, "terms", remedy)


def require_enumerable(terms: Sequence[Columns]) -> None:
    require_few_terms(len(terms))
    left = np.cumsum(sorted(map(len, terms)))[::-1].tolist()
    operations = sum(2**level * 10 * width**3 for level, width in enumerate(left))
    require_at_most(operations, MAX_OPERATIONS, "operations", "Use fewer terms or levels.")


def all_subsets(
    prior: LinearRegression,
    data: Summary,
    terms: Sequence[Columns],
    *,
    needs: Sequence[int] = (),
    keep: int = 2**16,
) -> Subsets:
    """Rank the subsets of `terms`, each a list of columns. Other columns are in every subset.

    `needs[j]` is the mask of the terms without which term j may not enter. The best `keep` subsets
    are listed, and the rest only counted and averaged over.

    Args:
        prior: A conjugate linear prior that has seen no rows.
        data: The result of `summarise`.
        terms: The positions of each term's columns.
        needs: For each term, the mask of those without which it may not enter.
        keep: How many subsets to list.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> print(all_subsets(GPriorRegression(), summarise(X, y), [[1]]).inclusion.round(2))
        [0.83]
    """
    require_rankable(prior)
    require_enumerable(terms)
    prior = prior.for_columns(data.names)
    layout = Layout(sorted(set(range(data.columns)).difference(*terms)), terms)

    def component(mask: int) -> Component:
        columns = layout.columns(mask)
        own = data.select(columns)
        return settled(restricted(prior, columns), own).absorb(own), columns

    order, steps = _steps(prior, data, layout)
    leaves = _Leaves(component(0)[0], needs, Tally(len(terms), keep))
    with progress("Subsets", 2 ** len(terms)) as update:

        def visit(nodes: Nodes) -> Branches:
            update(leaves.seen)
            return leaves.visit(nodes)

        whole = walk(_trunk(prior, data, order), steps, visit)
    tally, back = leaves.tally, np.argsort(order)
    count, total = tally.by_size.sum(axis=1)
    _, masks, log_evidence = tally.best.sorted()
    drawn, weights = tally.representatives()
    spread = Spread(whole.mean[..., 0][back], whole.root[..., 0][:, back], whole.noise[:, 0])
    return Subsets(
        masks,
        log_evidence,
        np.exp(log_evidence - tally.peak) / total,
        int(count),
        leaves.collinear,
        np.minimum(tally.by_term[1] / total, 1.0),
        tally.by_term[0] / count,
        tally.by_size[1] / total,
        Average(component, drawn.tolist(), weights, spread, thinned=count > REPRESENTATIVES),
        layout,
    )


def _steps(
    prior: LinearRegression, data: Summary, layout: Layout
) -> tuple[list[int], list[Branching]]:
    """The order of the columns, and the tree's levels. Wide terms go first, among few nodes."""
    bits = sorted(range(len(layout.terms)), key=lambda bit: -len(layout.terms[bit]))
    levels = [(0, layout.common), *((1 << bit, layout.terms[bit]) for bit in bits)]
    g, centred = prior.g_for(data.rows), prior.centred
    if not layout.common or (centred and len(layout.common) > 1):
        raise InputError("Every subset keeps the intercept, and any other column is in a term.")
    if prior.columns not in (None, data.columns):
        raise InputError(f"The prior has {prior.columns} coefficients, and X {data.columns}.")
    if g and prior.prior.mean.any():
        raise InputError(
            f"Over subsets, the g-prior's mean is 0. Leave out {keyword('prior_mean')}."
        )
    steps = []
    for bit, columns in levels:
        own = restricted(prior, columns).prior.sized(len(columns), data.responses)
        if bit and not g and own.flat.any():
            raise InputError(
                "These evidences cannot be compared: a flat prior on a term that only some "
                "subsets have leaves a constant that does not cancel. Use the g-prior, or give "
                f"a proper prior with {keyword('prior_sd=')} or {keyword('relative_sd=')}."
            )
        steps.append(Branching(bit, own.diagonal, own.mean, None if centred and not bit else g))
    return [column for _, columns in levels for column in columns], steps


def _trunk(prior: LinearRegression, data: Summary, order: list[int]) -> Nodes:
    """The factor of all columns, with the noise's prior scale as further rows of residuals."""
    rows = data.select(order).factor / prior.noise.unit
    if (scale := prior.noise.root) is not None:
        rows = np.vstack([rows, np.pad(scale, [(0, 0), (data.columns, 0)])])
    error = np.empty(0)
    if prior.g_for(data.rows):
        try:
            require_independent(data, np.ones(data.columns, bool), None, "")
        except ImproperPosterior:
            error = round_off(data.rows) * np.linalg.norm(rows, axis=0)
    return Nodes(np.zeros(1, np.int64), np.zeros(1), triangle(rows)[..., None], error[:, None])


class _Leaves:
    """Turns residuals into evidences, with the constants of the smallest subset's posterior."""

    def __init__(self, smallest: LinearRegression, needs: Sequence[int], tally: Tally) -> None:
        assert smallest.data is not None
        self.needs = {1 << bit: needed for bit, needed in enumerate(needs) if needed}
        self.tally, self.seen, self.collinear = tally, 0, 0
        noise, data, self.df = smallest.noise, smallest.data, smallest.df
        flat = int(smallest.prior.sized(data.columns, data.responses).flat.sum())
        identity = np.eye(data.responses)
        self.constant = data.responses * data.log_weight / 2
        if np.isinf(self.df):
            self.constant += noise.log_evidence(data.rows, flat, 0 * identity)
        else:
            scale = identity if noise.root is None else triangle(np.vstack([noise.root, identity]))
            self.constant += noise.log_evidence(data.rows, flat, identity)
            self.constant += (self.df + data.responses - 1) * log_det(scale)

    def visit(self, nodes: Nodes) -> Branches:
        # Known noise: p(y) ∝ |P||V|^½ exp(−S²/2). Unknown: (|P||V|^½)^K |Ψₙ|^(−νₙ/2).
        squares = np.square(nodes.factor).sum(axis=0)
        log_evidence = self.constant + len(squares) * nodes.log_shrinkage
        if np.isinf(self.df):
            log_evidence, noise = log_evidence - squares[0] / 2, np.ones_like(squares)
        else:
            log_evidence -= (self.df + len(squares) - 1) * log_dets(nodes.factor)
            noise = squares / (self.df - 2 if self.df > 2 else np.inf)
        allowed = np.ones(len(log_evidence), bool)
        for bit, needed in self.needs.items():
            allowed &= (nodes.masks & bit == 0) | (nodes.masks & needed == needed)
        proper = allowed & (nodes.log_shrinkage > -np.inf)
        self.seen += len(allowed)
        self.collinear += int(allowed.sum() - proper.sum())
        self.tally.add(nodes.masks[proper], log_evidence[proper])
        return Branches.leaves(np.where(proper, log_evidence, -np.inf), noise)
