"""A whole Gibbs sweep, tested on simulated data (Geweke, 2004; Gandy and Scott, 2020).

The parameters that made a data set are an exact draw from its posterior. A right sweep that starts
from them ends at another exact draw, however slowly it mixes, so every function of parameters and
data has the same average before and after.
"""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.harness import Gibbs, Verdict
from conjugacy.harness.density import Density, join, repeated, wrap
from conjugacy.studies.calibrate.truth_ranks import Ranks
from conjugacy.studies.calibrate.uniformity import GRID, INTERVAL, Fault, Quantity
from conjugacy.studies.calibrate.verdict import worst_first
from conjugacy.studies.parallel import Crash

SWEEPS = 3  # from each truth; an error builds up over a few

_TESTS = 2  # of each quantity: centre and spread
_FEWEST_MOVED = 0.05  # of the simulations, for a component to count as tested


@dataclass(frozen=True, kw_only=True)
class Swept(Ranks):
    """One simulation's quantities, each shaped (2, components): before the sweeps, and after."""

    parameters: Mapping[str, Array]
    densities: Mapping[str, Array]


def arguments_of(claim: Gibbs) -> list[str]:
    """Every name that the functions of its updates take."""
    held = claim.updates.values()
    parts = [*held, *(part for form in held for part in getattr(form, "__dict__", {}).values())]
    return [
        name for f in parts if inspect.isfunction(f) for name in inspect.signature(f).parameters
    ]


def swept(
    truth: Mapping[str, Any], claim: Gibbs, model: Density, rng: np.random.Generator
) -> Swept:
    density = claim.about(model)
    entries = claim.entries(density)
    if outside := [entry.name for entry in entries if entry.name not in density.free]:
        raise InputError(f"A sweep updates free variables, and '{outside[0]}' is none.")
    start = {name: truth[name] for name in density.free}
    point = dict(start)
    for entry in entries * SWEEPS:
        point[entry.name] = entry.update(point, rng)
    both = join([repeated(start, 1), repeated(point, 1)])
    both |= {name: wrap(both[name], -np.pi) for name in density.circular}

    moving = [factor for factor, scope in density.scopes.items() if scope & {*claim.updates}]
    terms = {f: v.reshape(2, -1).sum(axis=1) for f, v in density.factors(both, moving).items()}
    densities = {f"log density of {factor}": values for factor, values in terms.items()}
    densities["log joint density"] = np.sum(list(terms.values()), axis=0)
    for name, slope in (density.gradient(both, _smooth(claim, density)) or {}).items():
        # A slope is on the posterior's scale, so it shows a spread that the prior's would hide.
        for label, values in zip(density.labels(name), slope.reshape(2, -1).T, strict=True):
            densities[f"slope of the log density in {label}"] = values
    parameters = {
        label: values
        for name in claim.updates
        for label, values in zip(density.labels(name), both[name].reshape(2, -1).T, strict=True)
    }
    return Swept({}, 1, parameters=parameters, densities=densities)


def _smooth(claim: Gibbs, density: Density) -> list[str]:
    return [name for name in claim.updates if name not in density.discrete]


def judged(
    done: Sequence[Swept], failures: Sequence[Crash], alpha: float, rng: np.random.Generator
) -> tuple[tuple[Quantity, ...], Array, Verdict, str]:
    """The quantities; each end's rank among the starts; and the verdict, with its sentence."""
    first = done[0]
    labels = [
        *first.parameters,
        *(n for n in first.densities if all(n in d.densities for d in done)),
    ]
    rows = ({**one.parameters, **one.densities} for one in done)
    values = np.array([[row[label] for label in labels] for row in rows], float).transpose(1, 0, 2)
    tested = [_tested(*pair, len(labels), alpha, rng) for pair in zip(labels, values, strict=True)]
    quantities, ranks = tuple(q for q, _ in tested), np.column_stack([r for _, r in tested])
    moved = (values[..., 0] != values[..., 1]).mean(axis=1)
    still = [n for n, share in zip(first.parameters, moved, strict=False) if share < _FEWEST_MOVED]
    return quantities, ranks, *_decided(quantities, still, done, failures)


def _tested(
    label: str, pairs: Array, quantities: int, alpha: float, rng: np.random.Generator
) -> tuple[Quantity, Array]:
    """Paired tests on the scale of ranks, whose standard errors come from the pairs themselves."""
    pairs, n = np.where(np.isnan(pairs), -np.inf, pairs), len(pairs)
    z = special.ndtri((stats.rankdata(pairs).reshape(n, 2) - 0.5) / (2 * n))
    p: dict[Fault, float] = {}
    sides: list[tuple[Array, Fault, Fault]] = [
        (z, "too high", "too low"),
        (z * z, "too wide", "too narrow"),
    ]
    for scores, up, down in sides:
        d = scores[:, 1] - scores[:, 0]
        distance = d.sum() / np.sqrt(d @ d + 1e-300)
        tail = 2 * _TESTS * quantities * special.ndtr(-abs(distance))
        p[up if distance > 0 else down] = min(1.0, float(tail))
    fault = min(p, key=p.__getitem__)
    ends = np.sort(pairs[:, 1])
    below, upto = (np.searchsorted(ends, pairs[:, 0], side) for side in ("left", "right"))
    ranks = rng.uniform(below, upto + 1) / (n + 1)
    ecdf = np.searchsorted(np.sort(ranks), GRID, side="right") / n
    coverage = float(np.mean(np.abs(ranks - 0.5) < INTERVAL / 2))
    found = fault if p[fault] < alpha else None
    return Quantity(label, False, p[fault], found, coverage, ecdf), ranks


def _decided(
    quantities: Sequence[Quantity],
    still: Sequence[str],
    done: Sequence[Swept],
    failures: Sequence[Crash],
) -> tuple[Verdict, str]:
    """A fault in a parameter comes before one in a density, as it says more."""
    faults, over = [q for q in worst_first(quantities) if q.fault], f"{len(done):,} simulations"
    if faults:
        worst = min(faults, key=lambda q: q.label not in done[0].parameters)
        subject = worst.label if worst.label in done[0].parameters else f"the {worst.label}"
        found = f"over {over}, it leaves {subject} {worst.fault}"
        if sum(one.rounded for one in done) > 0.1 * np.sqrt(len(done)):
            return "inconclusive", (
                f"Rounding may be why the sweep seems wrong: {found}. Use a less extreme prior."
            )
        return "fail", (
            f"The sweep does not keep the posterior: {found}. If `check` confirms each update, "
            "look at their order: a variable that one integrates out must be drawn again before "
            "another uses it."
        )
    if failures:
        return "inconclusive", (
            f"The sweep keeps the posterior in {over}, but {len(failures):,} more failed. "
            f"The first: {str(failures[0]).rstrip('.')}."
        )
    if still:
        return "inconclusive", f"The sweep hardly ever moves {still[0]}, so it shows nothing of it."
    return "pass", f"The sweep keeps the posterior over {over}, to within their Monte Carlo error."
