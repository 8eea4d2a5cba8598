"""The evidence of every subset, from one triangular factor of the rows.

Each level of a binary tree takes a term in or leaves it out, and either way removes its columns
from the factor. Half of all nodes are leaves, whose factors are down to the residual, so a subset
costs a few dozen operations however many rows and terms there are. Every step is orthogonal.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from conjugacy.analytic.selection.batched_algebra import log_dets, triangles
from conjugacy.analytic.selection.branches import Branches
from conjugacy.arrays import Array

# Numbers in the factors of the nodes that are walked together.
BATCH = 2**16


@dataclass(frozen=True, eq=False)
class Nodes:
    """B subsets of the terms so far, with m columns still to come, the responses among them."""

    masks: np.ndarray  # (B,): a bit for each term that is in
    log_shrinkage: Array  # (B,): log |P| + log |V| / 2 so far; −∞ for collinear columns
    factor: Array  # (m, m, B): what those terms leave of the later columns
    round_off: Array  # (m, B), or (0, B) if nothing can be collinear: a bound on each one's error

    def beside(self, other: "Nodes") -> "Nodes":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Nodes(*(np.concatenate(pair, axis=-1) for pair in pairs))


@dataclass(frozen=True, eq=False)
class Branching:
    """Columns that enter together, under the prior rows [P Pm₀] or else under the g-prior."""

    bit: int  # 0 for one that is in every subset
    root: Array  # (k,): the diagonal of P
    mean: Array  # (k, K)
    g: float | None = None

    def left_out(self, nodes: Nodes) -> Nodes:
        k = len(self.root)
        return replace(nodes, factor=triangles(nodes.factor[:, k:]), round_off=nodes.round_off[k:])

    def taken_in(self, nodes: Nodes) -> tuple[Nodes, Array]:
        """The nodes with this term, and its rows of the posterior's factor."""
        collinear, round_off = _dependence(nodes, len(self.root))
        pivot, rest, log_shrinkage = (self._zellner if self.g else self._gaussian)(nodes.factor)
        pivot[..., collinear] = np.eye(*pivot.shape[:2])[..., None]
        log_shrinkage = np.where(collinear, -np.inf, nodes.log_shrinkage + log_shrinkage)
        return Nodes(nodes.masks | self.bit, log_shrinkage, rest, round_off), pivot

    def _gaussian(self, factor: Array) -> tuple[Array, Array, Array]:
        k, responses = self.mean.shape
        rows = np.zeros((k, *factor.shape[1:]))
        rows[:, :k] = np.diag(self.root)[..., None]
        rows[:, -responses:] = (self.root[:, None] * self.mean)[..., None]
        upper = triangles(rows, factor)
        log_prior = np.log(self.root[self.root > 0]).sum()
        return upper[:k].copy(), upper[k:, k:], log_prior - log_dets(upper[:k])

    def _zellner(self, factor: Array) -> tuple[Array, Array, Array]:
        # The prior's rows are the data's own over √g. With s = g/(1 + g), the rows [R z] become
        # [R/√s z√s], and leave z/√(1 + g) to the residual.
        assert self.g is not None
        (k, responses), shrink = self.mean.shape, np.sqrt(self.g / (1 + self.g))
        y = slice(-responses, None)
        pivot, rest = factor[:k] / shrink, factor[k:, k:].copy()
        pivot[:, y] = factor[:k, y] * shrink
        rest[y, y] = triangles(rest[y, y], factor[:k, y] / np.sqrt(1 + self.g))
        return pivot, rest, np.array(-k / 2 * np.log1p(self.g))


def walk(
    nodes: Nodes, terms: Sequence[Branching], at_leaves: Callable[[Nodes], Branches]
) -> Branches:
    """Visit every subset below these nodes: level by level while that fits the cache."""
    if not terms:
        return at_leaves(nodes)
    term, later = terms[0], terms[1:]
    inside, pivot = term.taken_in(nodes)
    if not term.bit:
        return walk(inside, later, at_leaves).with_term(pivot)
    outside = term.left_out(nodes)
    if 2 * inside.factor.size <= BATCH:
        having, lacking = walk(inside.beside(outside), later, at_leaves).halves()
    else:
        having, lacking = (walk(half, later, at_leaves) for half in (inside, outside))
    return having.with_term(pivot).mixed(lacking)


def _dependence(nodes: Nodes, k: int) -> tuple[np.ndarray, Array]:
    """Where the next k columns are lost in their round-off, and that of the later ones after them.

    Taking c times one column from another adds c times its error. That finds a difference of two
    large columns, which is far from zero by the measure of its own length.
    """
    collinear, error = np.zeros(len(nodes.masks), bool), nodes.round_off.copy()
    for j in range(k if len(error) else 0):
        row = np.abs(nodes.factor[j, j:])
        collinear |= row[0] <= error[j]
        error[j + 1 :] += row[1:] * (error[j] / np.where(collinear, np.inf, row[0]))
    return collinear, error[k:]
