"""The further study that `compare` makes of a tuned, approximate or Gaussian process posterior."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from conjugacy.analytic.approximate.base import Approximation
from conjugacy.analytic.gp.process import GaussianProcess
from conjugacy.analytic.tuned.regression import TunedRegression
from conjugacy.catalog.pair import Case, Problem
from conjugacy.harness import Result
from conjugacy.harness.chains import Sampler
from conjugacy.studies.compare.approximation import ApproximationStudy, study_approximation
from conjugacy.studies.compare.fitted_function import FunctionStudy
from conjugacy.studies.compare.tuning import TuningStudy

type Study = ApproximationStudy | FunctionStudy | TuningStudy


def study_for(
    case: Case,
    result: Result,
    problem: Problem,
    names: Sequence[str],
    row_labels: NDArray[Any] | None,
    labels: Mapping[str, str],
    sampler: Sampler | None,
    level: float,
) -> Study | None:
    """None for a posterior that needs no more than its verdict. `sampler` is for a second twin."""
    posterior = case.posterior
    if isinstance(posterior, Approximation):
        return study_approximation(posterior, result, names, level)
    if isinstance(posterior, GaussianProcess):
        return FunctionStudy(posterior, names, case.exact)
    if isinstance(posterior, TunedRegression):
        assert row_labels is not None
        return TuningStudy(posterior, problem, row_labels, labels, sampler, result.seed)
    return None
