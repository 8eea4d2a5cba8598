"""What joins a closed form to its twin."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from conjugacy.analytic.regression import Regression


@dataclass(frozen=True)
class Problem:
    """A prior with data for it: `prior.update(*data, **options)` is the posterior."""

    prior: Any
    data: tuple[Any, ...]
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Case:
    """A posterior and its twin. The fields after `posterior` are the arguments of `check`."""

    posterior: Any
    model: Any
    claim: Mapping[str, Any]
    marginals: Mapping[str, Any] | None = None
    predictive: Mapping[str, Any] | None = None
    new_data: Mapping[str, Any] | None = None
    log_evidence: float | None = None
    sample_from: Any = None
    approximate: bool = False
    tolerance: float = 0.0  # rounding in the twin's own inputs, which its log density cannot show
    exact: bool = True  # False where that rounding leaves the exact check too few digits

    def arguments(self) -> dict[str, Any]:
        """The keywords for `check`. The last two are left out unless set, for a caller to give."""
        unset = {"tolerance": not self.tolerance, "exact": self.exact, "posterior": True}
        return {name: value for name, value in vars(self).items() if not unset.get(name)}


def with_response(problem: Problem, observed: Mapping[str, Any]) -> Problem:
    """The same problem with a draw of the twin's "y" as its response, which ends its `data`."""
    return replace(problem, data=(*problem.data[:-1], observed["y"]))


@dataclass(frozen=True, kw_only=True)
class Pair:
    """One row of the catalog."""

    name: str  # as typed after `conjugacy suite`
    title: str
    group: str
    prior: type  # the closed form's class, by which `compare` finds this row
    formulas: Mapping[str, str]  # a heading → LaTeX
    problem: Callable[[np.random.Generator, int], Problem]  # a lopsided one with that many rows
    case: Callable[..., Case]  # case(prior, *data, **options); imports PyMC only when called
    # The problem whose data are one draw of the twin's observed variables, given by name.
    simulated: Callable[[Problem, Mapping[str, Any]], Problem] = with_response

    @property
    def is_regression(self) -> bool:
        """Whether its prior is a `Regression`, whose data are X and y."""
        return issubclass(self.prior, Regression)


def formulas(*, model: str, posterior: str, predictive: str, evidence: str) -> dict[str, str]:
    """The four headings that a pair's `formulas` have."""
    return {"Model": model, "Posterior": posterior, "Predictive": predictive, "Evidence": evidence}
