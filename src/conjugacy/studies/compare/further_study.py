"""The further study that `compare` makes of a tuned, approximate or Gaussian process posterior."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import Any

from numpy.typing import NDArray

from conjugacy.analytic import GaussianProcess, TunedRegression
from conjugacy.analytic.approximate import Approximation
from conjugacy.catalog import Case, Problem
from conjugacy.harness import Result
from conjugacy.harness.chains import Sampler
from conjugacy.studies.compare.approximation import ApproximationStudy, study_approximation
from conjugacy.studies.compare.fitted_function import FunctionStudy
from conjugacy.studies.compare.tuning import TuningStudy

type Study = ApproximationStudy | FunctionStudy | TuningStudy


@dataclass(frozen=True, eq=False)
class Compared:
    """What `compare` has found, from which each further study takes what it needs."""

    case: Case
    result: Result
    problem: Problem
    names: Sequence[str]
    row_labels: NDArray[Any] | None
    labels: Mapping[str, str]
    sampler: Sampler | None  # for a second twin
    level: float


@singledispatch
def study_for(posterior: object, found: Compared) -> Study | None:
    """None for a posterior that needs no more than its verdict."""
    return None


@study_for.register
def _approximation(posterior: Approximation, found: Compared) -> Study | None:
    return study_approximation(posterior, found.result, found.names, found.level)


@study_for.register
def _function(posterior: GaussianProcess, found: Compared) -> Study:
    return FunctionStudy(posterior, found.names, found.case.exact)


@study_for.register
def _tuning(posterior: TunedRegression, found: Compared) -> Study:
    assert found.row_labels is not None
    labels = found.row_labels, found.labels
    return TuningStudy(posterior, found.problem, *labels, found.sampler, found.result.seed)
