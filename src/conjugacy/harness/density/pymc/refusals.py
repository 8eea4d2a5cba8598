"""Models that cannot be checked, each refused with the name of the variable at fault."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pymc as pm
from pymc.data import MinibatchOp
from pymc.distributions.distribution import support_point
from pytensor.graph import Variable
from pytensor.graph.traversal import toposort

from conjugacy.errors import InputError
from conjugacy.harness.density.pymc.graph import ModelGraph
from conjugacy.harness.density.pymc.programs import Program, is_random
from conjugacy.harness.density.pymc.terms import terms


def require_model(model: Any) -> None:
    if not isinstance(model, pm.Model):
        raise InputError(f"The model must be a pymc.Model, not a {type(model).__name__}.")
    if not model.free_RVs:
        raise InputError("The model has no free variable, so it has no posterior.")
    for v in model.basic_RVs + model.deterministics:
        if not hasattr(v.type, "broadcastable") or hasattr(v.type, "dims"):
            raise InputError(f"'{v.name}' cannot be checked: it is not a plain tensor.")


def require_density(graph: ModelGraph) -> None:
    """PyMC must be able to derive the log density, and it must be the same each time."""
    factors = graph.free + graph.observed + graph.potentials
    for v in factors:
        nodes = toposort([v, graph.natural.get(v, v)], blockers=set(factors) - {v})
        if any(isinstance(node.op, MinibatchOp) for node in nodes):
            raise InputError(
                f"'{v.name}' cannot be checked: with pm.Minibatch its density differs from one "
                "evaluation to the next. Give it all the data."
            )
    with naming(graph.free + graph.observed, "PyMC cannot derive its log density", _logp):
        derived = terms(graph)
    for name, term in derived.items():
        if is_random(term):
            raise InputError(
                f"'{name}' cannot be checked: its density is itself random. It is simulated, or "
                "depends on a `.dist()` or on a variable of another model."
            )


@contextmanager
def starting(graph: ModelGraph, data: Sequence[Any]) -> Iterator[None]:
    """Around the first evaluation of a model, where data that do not fit it come to light."""

    def evaluate(v: Variable) -> None:
        found = support_point(v) if v in graph.free else v
        Program(graph.adopted([found]), [], graph.data)([], data)

    with naming(graph.free + graph.deterministics, "it has no starting value", evaluate):
        yield


@contextmanager
def naming(
    suspects: Sequence[Variable], what: str, attempt: Callable[[Variable], Any]
) -> Iterator[None]:
    """If the block fails, refuse the model, naming the first suspect that fails on its own."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        who = "The model"
        for v in suspects:
            try:
                attempt(v)
            except Exception:
                who = f"'{v.name}'"
                break
        raise InputError(f"{who} cannot be checked: {what} ({cause(error)}).") from error


def cause(error: BaseException) -> str:
    """The first line of a library's error."""
    line = str(error).strip().partition("\n")[0].rstrip(".")
    return f"{type(error).__name__}: {line[:200]}"


def _logp(rv: Variable) -> Any:
    return pm.logp(rv, rv.type(), warn_rvs=False)
