"""The models to rank, from a list of formulas or from the subsets of one, with their evidences."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import accumulate, compress
from typing import Any

import numpy as np
from scipy import special

from conjugacy.analytic import (
    ImproperPosterior,
    LinearRegression,
    all_subsets,
    evidence_mismatch,
    summarise,
)
from conjugacy.analytic.selection import Average, members, require_enumerable, restricted, settled
from conjugacy.arrays import Array
from conjugacy.catalog import Problem
from conjugacy.errors import InputError, keyword
from conjugacy.progress import progress
from conjugacy.tables import Design, NewRows
from conjugacy.tables import terms as formula_terms

MAX_LISTED = 2**16  # subsets; the others still count in every probability and average


@dataclass(frozen=True, eq=False)
class Candidates:
    """Models, best first."""

    formulas: Sequence[str]
    log_evidence: Array
    probability: Array
    count: int  # listed or not
    problem: Callable[[int], Problem]  # the prior and rows of the model at that place
    average: Average
    encode: Callable[[Any], NewRows]  # a table as the X that `average` takes
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    inclusion: Mapping[str, float] = field(default_factory=dict)
    prior_inclusion: Mapping[str, float] = field(default_factory=dict)
    sizes: Sequence[float] = ()


def listed(prior: LinearRegression, designs: Sequence[Design]) -> Candidates:
    """One model for each design."""
    _require_one_response(designs)
    if prior.centred:
        _require_intercepts(designs)
    if prior.named_columns:
        prior = prior.for_columns(
            list(dict.fromkeys(n for design in designs for n in design.names))
        )
    priors, posteriors = [], []
    with progress("Fitting", len(designs)) as update:
        for design in designs:
            with _about(design):
                data = summarise(design.X, design.y, design.weights)
                priors.append(settled(_own(prior, design, widest(designs)), data, design.names))
                posteriors.append(priors[-1].absorb(data, names=design.names))
            if reason := evidence_mismatch(posteriors[0], posteriors[-1]):
                raise _incomparable(designs[0], design, reason)
            update(len(posteriors))
    log_evidence = np.array([posterior.log_evidence for posterior in posteriors])
    probability = special.softmax(log_evidence)
    order = np.argsort(-log_evidence, kind="stable").tolist()
    edges = [0, *accumulate(len(design.names) for design in designs)]
    return Candidates(
        [designs[i].formula for i in order],
        log_evidence[order],
        probability[order],
        len(designs),
        lambda place: _problem(priors[order[place]], designs[order[place]], slice(None)),
        Average(lambda i: (posteriors[i], range(*edges[i : i + 2])), order, probability[order]),
        lambda table: _side_by_side(designs, table),
        warnings=tuple(_repeats(designs)),
    )


def subsets(prior: LinearRegression, design: Design) -> Candidates:
    """One model for each subset of the design's terms."""
    if "1" not in design.terms:
        raise InputError(f"Every subset keeps the intercept, but {design.formula!r} has none.")
    terms = formula_terms.terms(design)
    texts, columns = [term.text for term in terms], [term.columns for term in terms]
    require_enumerable(columns)
    needs = [sum(1 << texts.index(text) for text in term.needs) for term in terms]
    data = summarise(design.X, design.y, design.weights)
    prior = prior.for_columns(design.names)
    found = all_subsets(prior, data, columns, needs=needs, keep=MAX_LISTED)
    left, chosen = formula_terms.response(design), members(found.masks, len(terms)).tolist()

    def problem(place: int) -> Problem:
        own = found.layout.columns(int(found.masks[place]))
        return _problem(settled(restricted(prior, own), data.select(own)), design, own)

    return Candidates(
        [f"{left} ~ {' + '.join(compress(texts, has)) or 1}" for has in chosen],
        found.log_evidence,
        found.probability,
        found.count,
        problem,
        found.average,
        design.encode,
        notes=tuple(_left_out(terms, found.collinear)),
        inclusion=dict(zip(texts, found.inclusion.tolist(), strict=True)),
        prior_inclusion=dict(zip(texts, found.prior_inclusion.tolist(), strict=True)),
        sizes=found.sizes.tolist(),
    )


def widest(designs: Sequence[Design]) -> Design:
    """The design whose coefficients a prior's lists refer to."""
    return max(designs, key=lambda design: len(design.names))


def _own(prior: LinearRegression, design: Design, whole: Design) -> LinearRegression:
    if prior.names:
        return restricted(prior, [prior.names.index(name) for name in design.names])
    if prior.columns is None:
        return prior
    if prior.columns != len(whole.names) or not set(design.names) <= set(whole.names):
        raise InputError(
            "A prior with one entry for each coefficient follows the largest formula, "
            f"{whole.formula!r}, which has {len(whole.names)} and must hold every other one. "
            "Give single numbers, which suit any model."
        )
    return restricted(prior, [whole.names.index(name) for name in design.names])


def _problem(prior: LinearRegression, design: Design, columns: Any) -> Problem:
    names = np.array(design.names, object)[columns].tolist()
    options = {"weights": design.weights, "names": names}
    return Problem(prior, (design.X[:, columns], design.y), options)


def _require_one_response(designs: Sequence[Design]) -> None:
    for design in designs[1:]:
        if not np.array_equal(design.y, designs[0].y):
            raise InputError(
                f"{designs[0].formula!r} and {design.formula!r} have different responses. An "
                "evidence is the probability of the response, so only models of the same one can "
                "be compared. Rank each response on its own."
            )


def _require_intercepts(designs: Sequence[Design]) -> None:
    by_kind = {"1" in design.terms: design for design in reversed(designs)}
    if len(by_kind) > 1:
        raise InputError(
            f"The evidences of {by_kind[True].formula!r} and {by_kind[False].formula!r} cannot be "
            "compared: only the first has an intercept, whose flat prior is improper, so its "
            "constant does not cancel. Give every model an intercept, or put the g-prior on all "
            f"columns with {keyword('centred=False')}."
        )


def _incomparable(first: Design, second: Design, reason: str) -> InputError:
    return InputError(
        f"The evidences of {first.formula!r} and {second.formula!r} cannot be compared under an "
        f"improper prior: {reason}. Use the default g-prior, or give a proper prior with "
        f"{keyword('prior_sd=')} or {keyword('relative_sd=')}."
    )


@contextmanager
def _about(design: Design) -> Iterator[None]:
    try:
        yield
    except ImproperPosterior as error:
        cause = f"In {design.formula!r}: {error.cause}"
        raise ImproperPosterior(error.kind, cause, error.remedy) from None


def _repeats(designs: Sequence[Design]) -> Iterator[str]:
    seen: dict[frozenset[str], Design] = {}
    for design in designs:
        if (first := seen.setdefault(frozenset(design.names), design)) is not design:
            yield (
                f"{first.formula!r} and {design.formula!r} are one model, which so gets more than "
                "its share of the probability."
            )


def _left_out(terms: Sequence[formula_terms.FormulaTerm], collinear: int) -> Iterator[str]:
    if collinear:
        yield f"Subsets with collinear columns have no g-prior, which leaves out {collinear:,}."
    for term in terms:
        if term.needs:
            yield (
                f"{term.text} enters only beside {' and '.join(sorted(term.needs))}, since "
                "otherwise a formula would give it other columns."
            )


def _side_by_side(designs: Sequence[Design], table: Any) -> NewRows:
    """Each design's columns in turn, on the rows that are complete for all of them."""
    reading = [design for design in designs if list(design.terms) != ["1"]] or designs[:1]
    encoded = {design: design.encode(table) for design in reading}
    first = encoded[reading[0]]
    shared = np.logical_and.reduce([np.isin(first.numbers, e.numbers) for e in encoded.values()])
    if not shared.any():
        raise InputError(f"No row of {first.origin.source} is complete for all the models.")
    numbers, blocks = first.numbers[shared], []
    inputs: dict[str, list[Any]] = {}
    for design in designs:
        if (new := encoded.get(design)) is None:
            blocks.append(np.ones((len(numbers), 1)))
            continue
        kept = np.isin(new.numbers, numbers)
        blocks.append(new.X[kept])
        inputs |= {name: list(compress(values, kept)) for name, values in new.inputs.items()}
    dropped = first.origin.dropped + int((~shared).sum())
    origin = replace(first.origin, rows=len(numbers), dropped=dropped)
    weights = None if first.weights is None else first.weights[shared]
    return replace(
        first, X=np.hstack(blocks), weights=weights, numbers=numbers, inputs=inputs, origin=origin
    )
