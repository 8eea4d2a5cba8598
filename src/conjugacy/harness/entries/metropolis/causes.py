"""Which term of a Metropolis-Hastings ratio is missing, doubled or upside down.

A cause is named only if it accounts for the gap at every move, to within rounding.
"""

import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.claims import number, told_apart
from conjugacy.harness.density import take
from conjugacy.harness.entries import updates
from conjugacy.harness.entries.metropolis.moves import Moves
from conjugacy.harness.entries.protocol import Place
from conjugacy.harness.findings import Finding
from conjugacy.harness.judgement import Explanation

_SLIPS = {-1: ("leaves out {}", "missing {}"), 1: ("counts {} twice", "{} counted twice")}
_SLIPS[-2] = ("has {} upside down", "{} upside down")
_FEWEST_DISTINCT = 3


@dataclass(frozen=True)
class RatioTerm:
    words: str
    short: str
    values: Array  # at each move
    factor: str | None = None


def explain(moves: Moves, wrong: Any, place: Place, given: Collection[str]) -> Explanation:
    shown = wrong & moves.near if (wrong & moves.near).any() else wrong
    shown = shown & moves.telling if (shown & moves.telling).any() else shown
    example = _example(moves, int(shown.argmax()), place.name, given)
    terms = list(_terms(moves, place))
    slips = [(term, times) for term in terms for times in _SLIPS]
    if _accounts_for(moves, -2 * moves.right):
        return Explanation((Finding("density", "the ratio is upside down"), example))
    single = [[slip] for slip in slips]
    double = [[a, b] for a, b in itertools.combinations(slips, 2) if a[0] is not b[0]]
    for candidates in (single, double):
        found = [c for c in candidates if _accounts_for(moves, sum(t.values * k for t, k in c))]
        if found and (candidates is single or len(found) <= 2):
            return Explanation((_cause(found), example))
    return Explanation((example,))


def _accounts_for(moves: Moves, gap: Any) -> bool:
    """Two terms can agree by chance at one or two values, as a binary variable's do."""
    where = moves.telling & np.isfinite(gap)
    sharp = where & (np.abs(gap) > 100 * moves.tolerance)
    distinct = len(np.unique(np.abs(gap[sharp]).round(9)))
    fits = np.abs(moves.gaps - gap)[where] <= moves.tolerance[where]
    return distinct >= _FEWEST_DISTINCT and bool(fits.all())


def _cause(found: list[list[tuple[RatioTerm, int]]]) -> Finding:
    """Several causes may give the same numbers; the likeliest comes first."""
    said = [" and ".join(_SLIPS[k][0].format(term.words) for term, k in c) for c in found[:3]]
    text = f"the ratio {said[0]}"
    if said[1:]:
        text += f" or, which gives the same numbers, {' or '.join(said[1:])}"
    relation = " and ".join(_SLIPS[k][1].format(term.short) for term, k in found[0])
    return Finding("dropped term", text, found[0][0][0].factor, relation=relation)


def _terms(moves: Moves, place: Place) -> Iterator[RatioTerm]:
    density, name = place.density, place.name

    def change(before: Any, after: Any) -> Array:
        return (after - before).reshape(len(after), -1).sum(axis=1)

    yield RatioTerm(
        "the Hastings term q(current | proposed) / q(proposed | current)",
        "Hastings term",
        moves.hastings,
    )
    reading = [factor for factor, scope in density.scopes.items() if name in scope]
    before, after = (density.factors(p, reading) for p in (moves.current, moves.proposed))
    for factor in sorted(before, key=lambda factor: factor != name):
        short = (
            "prior" if factor == name else "likelihood" if factor in density.observed else "term"
        )
        words = (
            f"the {short} of {factor}"
            if factor in density.shapes or short != "term"
            else f"the term '{factor}'"
        )
        yield RatioTerm(words, short, change(before[factor], after[factor]), factor)
    if name in density.discrete:
        return
    x, new = moves.current[name], moves.proposed[name]
    scales: dict[str, Any] = {"log": np.log, "logit": lambda p: np.log(p) + np.log1p(-p)}
    for scale, log_slope in scales.items():
        if np.isfinite(log_slope(x)).all():
            values = change(log_slope(x), log_slope(new))
            yield RatioTerm(f"the Jacobian of a move on the {scale} scale", "Jacobian", values)
    if (x < 0).any() or name.startswith("log"):
        yield RatioTerm(f"the Jacobian exp({name})", "Jacobian", change(x, new))


def _example(moves: Moves, i: int, name: str, given: Collection[str]) -> Finding:
    old, new = (number(points[name][i], 4) for points in (moves.current, moves.proposed))
    if not moves.current[name][i].ndim:
        old, new = told_apart(float(moves.current[name][i]), float(moves.proposed[name][i]), 4)
    move = f"{updates.at(take(moves.current, i), given)}the move from {old} to {new}"
    if moves.forbidden[i]:
        why = "the model rules it out" if moves.change[i] == -np.inf else "no proposal leads back"
        return Finding("support", f"{move} can be accepted, though {why}")
    claimed, right = float(moves.forth[i] - moves.back[i]), float(moves.right[i])
    is_, should = told_apart(claimed, right) if np.isfinite(claimed) else (claimed, number(right))
    text = f"{move} has in effect a log ratio of {is_}, which should be {should}"
    return Finding("density", text, "log_ratio", claimed, right)
