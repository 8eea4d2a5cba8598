"""What `Step` and `Metropolis` share: each updates one variable, given the others."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness.claims import BoundFunction, number
from conjugacy.harness.density import take
from conjugacy.harness.derive import OutOfReach, collapsed
from conjugacy.harness.entries.inquiry import Inquiry
from conjugacy.harness.entries.protocol import Place
from conjugacy.harness.exact import Slice, listed, neighbours, tied_to
from conjugacy.harness.findings import Finding
from conjugacy.harness.judgement import Explanation, Judgement

_MOST_SHOWN = 3


def bind(
    function: Callable[..., Any], place: Place, what: str, first: str | None = None
) -> BoundFunction:
    """`first` describes a leading parameter that is no variable of the model."""
    density, who = place.density, f"The {what} for '{place.name}'"
    if place.name not in density.free or place.kind != "posterior":
        raise InputError(f"{who} cannot be checked: only a free variable of the claim is updated.")
    if first and callable(function):
        leading = next(iter(inspect.signature(function).parameters), None)
        if leading is None or leading in {*density.shapes, *density.observed, *density.inputs}:
            raise InputError(f"{who} must take {first} as its first argument.")
    return BoundFunction(function, density, who, own="", skip=1 if first else 0)


def others(place: Place, *functions: BoundFunction) -> tuple[str, ...]:
    """The other variables that these functions name."""
    return tuple(dict.fromkeys(n for f in functions for n in f.given if n != place.name))


def at(point: Any, names: Collection[str]) -> str:
    """Such as "at s2 = 1.3, ", to open a finding."""
    shown = [f"{n} = {number(point[n], 4)}" for n in names if n in point][:_MOST_SHOWN]
    return f"at {', '.join(shown)}, " if shown else ""


def minding_the_unnamed(
    judge: Callable[[Place, Inquiry], Judgement],
    place: Place,
    given: Collection[str],
    inquiry: Inquiry,
) -> Judgement:
    """Judge an update against the full conditional, and a failure by what it does not name.

    In a `Gibbs`, leaving out a tied variable is the fault. In a plain dict, the update may be
    meant for a marginal, so it fails only if it does not fit that either.
    """
    judgement, pool = judge(place, inquiry), inquiry.pool
    if judgement.outcome != "fail":
        return judgement
    density, name = place.density, place.name
    beside = neighbours(density, name)
    known = {name, *given}.union(*(density.parents.get(n, ()) for n in given))
    unnamed = [n for n in density.free if n in beside - known]
    if unnamed and not place.full:
        try:
            marginal = collapsed(density, [n for n in density.free if n not in known])
            other = judge(
                replace(place, density=marginal), replace(inquiry, density=marginal, statements=[])
            )
        except (InputError, OutOfReach):
            note = (
                "it does not fit the full conditional, but it may be meant for a marginal over "
                f"{listed(unnamed)}. If it is a full conditional, say so with conjugacy.Gibbs"
            )
            return replace(judgement, outcome="inconclusive", note=note)
        return replace(other, note=other.note or f"it is read as a marginal over {listed(unnamed)}")
    along = Slice(density, name, take(pool.typical, 0), (), np.random.default_rng(0))
    values = np.concatenate([pool.typical[name][:4], pool.scattered[name][:4]])
    tied = tied_to(along, values, unnamed, pool) if unnamed else []
    if not tied:
        return judgement
    forgot = Finding("dependence", f"{name} also depends on {listed(tied)}")
    return replace(judgement, explain=lambda: Explanation((forgot, *judgement.explain().findings)))
