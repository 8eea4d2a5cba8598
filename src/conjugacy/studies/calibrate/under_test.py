"""What `calibrate` was given, as a model to simulate from and a posterior to rank the truth in."""

import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pymc as pm

from conjugacy import catalog
from conjugacy.catalog import Case, Pair, Problem
from conjugacy.errors import InputError, require_at_most
from conjugacy.harness import Gibbs
from conjugacy.harness.claims import blaming, data_for, is_distribution, names_taken
from conjugacy.harness.density import repeated
from conjugacy.harness.density.pymc import PyMCDensity
from conjugacy.studies.calibrate.simulation import IMPROPER, Simulator
from conjugacy.studies.calibrate.whole_sweep import arguments_of
from conjugacy.studies.compare import problem_of

ROWS = 20  # of a catalog problem
MAX_ROWS = 1_000_000


@dataclass(frozen=True)
class Subject:
    """`claim` gives the claim for the data that a density holds, and is None if there is none."""

    title: str
    model: Any
    claim: Callable[[PyMCDensity], Any] | None
    approximate: bool = False


def require_rows(rows: int) -> None:
    if not isinstance(rows, numbers.Integral) or rows < 1:
        raise InputError(f"rows must be a whole number, 1 or more; got {rows!r}.")
    require_at_most(rows, MAX_ROWS, "rows", "Ask for fewer.")


def subject_of(
    given: Any, data: tuple[Any, ...], options: dict[str, Any], rows: int | None, seed: int
) -> Subject:
    rng = np.random.default_rng(seed)
    require_rows(ROWS if rows is None else rows)
    if rows is not None and (data or isinstance(given, pm.Model)):
        raise InputError("rows sizes the catalog's own problem; here your data give the size.")
    if isinstance(given, pm.Model):
        return _from_model(given, *data, **options)
    if isinstance(given, str | Pair):
        pair = catalog.pair_named(given) if isinstance(given, str) else given
        if data or options:
            raise InputError("A pair's name takes no data. To use your own, give a prior instead.")
        return _from_pair(pair, pair.problem(rng, rows or ROWS), rng)
    pair = catalog.pair_for(given)
    if len(data) == 1 and "y" not in options and pair.is_regression:
        data += (np.arange(len(data[0])) % 2,)  # any response will do
    if data or options:
        return _from_pair(pair, problem_of(pair, given, data, options, "calibrate"), rng)
    _require_proper(pair, given)
    try:
        return _from_pair(pair, replace(pair.problem(rng, rows or ROWS), prior=given), rng)
    except InputError as error:
        raise InputError(
            f"Give data after the prior, for their shape. The catalog's own do not suit it: {error}"
        ) from error


def _from_pair(pair: Pair, problem: Problem, rng: np.random.Generator) -> Subject:
    _require_proper(pair, problem.prior)
    case = _case(pair, problem)
    # A prior fitted to the data changes with them, and so does its twin's density.
    truth, density = Simulator(case.model).simulate(rng)
    refitted = PyMCDensity(_case(pair, pair.simulated(problem, density.observed)).model)
    point = repeated(truth, 1)
    if not np.allclose(density.logp(point), refitted.logp(point), rtol=1e-9):
        raise InputError(
            "This prior is tuned to the data, so it cannot be drawn from before there are any. "
            "Give every hyperparameter a value."
        )
    return Subject(pair.title, case.model, partial(_closed_form, pair, problem), case.approximate)


def _require_proper(pair: Pair, prior: Any) -> None:
    if not (prior.is_proper or (pair.is_regression and prior.rows)):
        raise InputError(
            f"This prior is improper. {IMPROPER}: give every mean or coefficient a finite spread "
            "that is not tuned to the data, and an unknown noise a prior."
        )


def _case(pair: Pair, problem: Problem) -> Case:
    return pair.case(problem.prior, *problem.data, **problem.options)


def _closed_form(pair: Pair, problem: Problem, density: PyMCDensity) -> Any:
    return _case(pair, pair.simulated(problem, density.observed)).claim


def _from_model(model: pm.Model, *claims: Any, **options: Any) -> Subject:
    claims += (options.pop("claim"),) if "claim" in options else ()
    if options or len(claims) > 1:
        extra = f"no {next(iter(options))}=" if options else "one claim"
        raise InputError(f"After a model, calibrate takes {extra}.")
    claim = claims[0] if claims else None
    if claim is None:
        return Subject("Your model", model, None)
    simulator = Simulator(model)
    density = simulator.density
    data = [*density.observed, *density.inputs]
    if callable(claim):
        kind, offered = "observed variable or pm.Data", sorted(simulator.simulated & {*data})
        taken = names_taken(claim, data, "The claim", kind=kind, rest=offered)
        _require_simulated(list(taken.values()), simulator)
        return Subject("Your model", model, partial(_called, claim, simulator.stale))
    if isinstance(claim, Gibbs):
        _require_simulated(arguments_of(claim), simulator)
        return Subject("Your model", model, lambda density: claim)
    held = claim.values() if isinstance(claim, Mapping) else ()
    functions = [f for f in held if callable(f) and not is_distribution(f)]
    every = [names_taken(f, [*data, *density.shapes], "The claim") for f in functions]
    _require_simulated([name for taken in every for name in taken.values()], simulator)
    return Subject("Your model", model, lambda density: claim)


def _require_simulated(names: list[str], simulator: Simulator) -> None:
    observed = ", ".join(simulator.density.observed)
    if stale := simulator.stale.intersection(names):
        raise InputError(
            f"The claim takes '{stale.pop()}', from which the observed values were computed, and "
            f"which is not simulated. Take the observed variable itself: {observed}."
        )
    if not simulator.simulated.intersection(names):
        raise InputError(
            "The claim must be a function of the data, which differ in each simulation. Name the "
            f"observed variable as an argument: `def claim({observed}): return {{...}}`."
        )


def _called(function: Callable[..., Any], stale: set[str], density: PyMCDensity) -> Any:
    data = data_for(function, density, "The claim")
    with blaming("The claim"):
        return function(**{name: value for name, value in data.items() if name not in stale})
