"""What joins a closed form to its twin."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic import Regression
from conjugacy.analytic.closed_form import ClosedForm
from conjugacy.catalog.table_use import TableUse

if TYPE_CHECKING:
    import pymc as pm

type Prior = ClosedForm | Regression  # or a posterior, which is of the same class


@dataclass(frozen=True)
class Problem[P: Prior]:
    """A prior with data for it: `prior.update(*data, **options)` is the posterior.

    Args:
        prior: A prior from `conjugacy.analytic`.
        data: The positional arguments of its `update`.
        options: The keywords of its `update`.

    Example:
        >>> problem = pair_named("poisson").problem(np.random.default_rng(0), 5)
        >>> list(problem.options)
        ['exposure']
    """

    prior: P
    data: tuple[np.ndarray, ...]
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Case[P: Prior]:
    """A posterior and its twin. The fields after `posterior` are the arguments of `check`.

    Args:
        posterior: The closed form, once it has seen the data.
        model: The twin.
        claim: The closed form's distribution for each of the twin's variables.
        marginals: Marginals of variables that the claim states conditionally.
        predictive: The claimed distribution of a new observation.
        new_data: The twin's data at which that predictive holds.
        log_evidence: The claimed log p(y); None under an improper prior.
        sample_from: An equivalent model that is easier for NUTS.
        approximate: Whether the claim is only to be measured, and not judged.
        tolerance: The rounding in the twin's own inputs, which its log density cannot show.
        exact: False where that rounding leaves the exact check too few digits.

    Example:
        >>> prior = conjugacy.analytic.BetaBernoulli(a=1, b=1)
        >>> list(pair_for(prior).case(prior, [1, 0, 1]).claim)
        ['p']
    """

    posterior: P
    model: "pm.Model"
    claim: Mapping[str, object]
    marginals: Mapping[str, object] | None = None
    predictive: Mapping[str, object] | None = None
    new_data: Mapping[str, ArrayLike] | None = None
    log_evidence: float | None = None
    sample_from: "pm.Model | None" = None
    approximate: bool = False
    tolerance: float = 0.0
    exact: bool = True

    def arguments(self) -> dict[str, Any]:
        """The keywords for `check`. The last two are left out unless set, for a caller to give."""
        unset = {"tolerance": not self.tolerance, "exact": self.exact, "posterior": True}
        return {name: value for name, value in vars(self).items() if not unset.get(name)}


def with_response(problem: Problem, observed: Mapping[str, ArrayLike]) -> Problem:
    """The same problem with a draw of the twin's "y" as its response, which ends its `data`."""
    return replace(problem, data=(*problem.data[:-1], np.asarray(observed["y"])))


@dataclass(frozen=True, kw_only=True)
class Pair:
    """One row of the catalog.

    Args:
        name: As typed after `conjugacy suite`.
        title: The pair in words.
        group: The heading under which the manual lists it.
        prior: The closed form's class, by which `compare` finds this row.
        formulas: LaTeX under each heading.
        problem: A function of a generator and a number of rows, which gives a lopsided problem.
        case: A function of a prior and its data, which gives the posterior with its twin.
        simulated: A function that puts one draw of the twin's observed variables into a problem.
        table: How the commands fit it to a table, if it is not a regression.

    Example:
        >>> list(PAIRS["poisson"].formulas)
        ['Model', 'Posterior', 'Predictive', 'Evidence']
    """

    name: str
    title: str
    group: str
    prior: type
    formulas: Mapping[str, str]
    problem: Callable[[np.random.Generator, int], Problem]
    case: Callable[..., Case]
    simulated: Callable[[Problem, Mapping[str, ArrayLike]], Problem] = with_response
    table: TableUse = field(default_factory=TableUse)

    @property
    def is_regression(self) -> bool:
        """Whether its prior is a `Regression`, whose data are X and y."""
        return issubclass(self.prior, Regression)


def formulas(*, model: str, posterior: str, predictive: str, evidence: str) -> dict[str, str]:
    """The four headings that a pair's `formulas` have."""
    return {"Model": model, "Posterior": posterior, "Predictive": predictive, "Evidence": evidence}
