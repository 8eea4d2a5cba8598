"""A closed form of the catalog against its PyMC twin."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from conjugacy import catalog
from conjugacy.analytic.design_checks import checked_weights
from conjugacy.catalog import Pair, Problem
from conjugacy.errors import InputError
from conjugacy.harness import Result, Sampler, check
from conjugacy.printing import printable
from conjugacy.records import plain
from conjugacy.studies.compare.further_study import Compared, Study, study_for
from conjugacy.studies.compare.row_labels import readable_labels
from conjugacy.studies.fit import add_log_likelihood, coefficients
from conjugacy.studies.goodness_of_fit import FittedRows, GoodnessOfFit, judge_fit
from conjugacy.studies.paths import Path

if TYPE_CHECKING:
    from conjugacy.analytic import Regression
    from conjugacy.analytic.closed_form import ClosedForm
    from conjugacy.studies.compare.bands import Bands

_CHECK_OPTIONS = ("seed", "sampler", "sample", "exact", "tolerance", "idata")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison(Result):
    """The verdict on a closed form, with the closed form itself. `compare` returns one.

    Attributes:
        posterior: The closed form that was checked.
        warnings: Why it may mislead, such as a prior that the data contradict.
        study: What more was found of a tuned, approximate or Gaussian process posterior.

    Example:
        >>> import conjugacy
        >>> prior = conjugacy.analytic.KnownNoiseRegression(noise_sd=1, prior_sd=1)
        >>> comparison = conjugacy.compare(prior, [[1.0], [1.0], [1.0]], [1, 2, 5], sample=False)
        >>> comparison.verdict, round(comparison.coefficients["x0"]["mean"], 6)
        ('pass', 2.0)
    """

    title: str
    formulas: Mapping[str, str]  # a heading → LaTeX
    problem: Problem
    posterior: Any
    approximate: bool  # the closed form is declared an approximation
    rows: int | None  # of a regression's design
    names: Sequence[str]  # and of its columns
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    study: Study | None  # of the tuning, the approximation or the fitted function
    path: Path | Callable[[], Path | None] | None
    level: float = 0.95  # of the coefficients' intervals
    row_labels: NDArray[Any] | None = None  # of a regression's data
    labels: Mapping[str, str] = field(default_factory=dict)  # "y[0]" → "row 85", for reports

    @property
    def prior(self) -> Any:
        return self.problem.prior

    @property
    def facts(self) -> Mapping[str, float | str]:
        """What a tuned or approximate posterior says of itself, such as its hyperparameters."""
        return (
            {} if self.rows is None or self.posterior.has_exact_scores else self.posterior.facts()
        )

    @property
    def coefficients(self) -> dict[str, dict[str, Any]]:
        """A regression's closed-form means, sds and intervals, by name."""
        if self.rows is None:
            return {}
        responses = self.problem.options.get("responses", ())
        found = coefficients(self.posterior, self.names, responses, self.level)
        return {entry.name: entry.to_dict() for entry in found}

    @property
    def idata(self) -> Any:
        """The draws as ArviZ's `DataTree`; a regression's have each row's log likelihood."""
        tree = super().idata
        if tree is not None and self.rows is not None:
            X, y = self.problem.data
            add_log_likelihood(tree, self.posterior, X, y, self.problem.options.get("weights"))
        return tree

    @cached_property
    def bands(self) -> "Bands | None":
        """Predictive intervals by MLE, MAP, closed form and draws, for a linear regression."""
        from conjugacy.studies.compare.bands import predictive_bands

        if self.rows is None or not self.posterior.has_plug_ins:
            return None
        path = self.path() if callable(self.path) else self.path
        return predictive_bands(self.posterior, self.problem, self.samples, self.names, path)

    def goodness_of_fit(self) -> tuple[GoodnessOfFit, ...]:
        """A regression's residuals, leave-one-out PIT values and most surprising rows."""
        if self.row_labels is None:
            return ()
        (X, y), options = self.problem.data, self.problem.options
        weights = options.get("weights")
        weights = None if weights is None else checked_weights(weights, len(X))
        rows = FittedRows(X, y, weights, self.row_labels, len(X))
        return judge_fit(self.posterior, rows, options.get("responses", ()))

    def to_dict(self) -> dict[str, Any]:
        keys: dict[str, Any] = {"model": self.title, "warnings": self.warnings, "notes": self.notes}
        if self.rows is not None:
            keys |= {"rows": self.rows, "coefficients": self.coefficients}
        if self.facts:
            keys["facts"] = self.facts
        if self.study:
            keys["study"] = self.study.to_dict()
        return super().to_dict() | plain(keys)

    def __str__(self) -> str:
        warnings = (f"Warning: {text}" for text in self.warnings)
        return "\n".join([super().__str__(), *map(printable, [*warnings, *self.notes])])

    __repr__ = __str__


def compare(
    prior: "ClosedForm | Regression",
    *data: ArrayLike,
    level: float = 0.95,
    path: Path | Callable[[], Path | None] | None = None,
    row_labels: ArrayLike | None = None,
    new_row_labels: ArrayLike | None = None,
    full_bayes: bool = True,
    **options: object,
) -> Comparison:
    """Check `prior.update(*data)` against its PyMC twin, for any prior of the catalog.

    Args:
        prior: A closed form from `conjugacy.analytic`.
        *data: What its `update` takes; for a regression, X and y.
        level: The probability of the intervals of a regression's coefficients.
        path: Where a report draws a linear regression's predictive bands. A function that gives
            one is called only then.
        row_labels: What a report calls each row of a regression's X. By default it is a data
            frame's index, or else the row's position from 0.
        new_row_labels: Likewise for each row of `X_new`.
        full_bayes: Whether a tuned regression is also compared with a second twin, which has
            priors on the tuned values. It takes a second run of the sampler.
        **options: `seed`, `sampler`, `sample`, `exact`, `tolerance` and `idata` are as for `check`.
            Other keywords are the pair's own. A regression takes `weights`, `names` for the columns
            of X, and `X_new`, the rows at which to check the predictive.

    Example:
        >>> import conjugacy
        >>> prior = conjugacy.analytic.GammaPoisson(shape=2, rate=3)
        >>> conjugacy.compare(prior, [4, 6, 11], sample=False).verdict
        'pass'
    """
    pair = catalog.pair_for(prior)
    checking: dict[str, Any] = {key: options.pop(key) for key in _CHECK_OPTIONS if key in options}
    X, X_new = next(iter(data), options.get("X")), options.get("X_new")
    problem = problem_of(pair, prior, data, options)
    case = pair.case(problem.prior, *problem.data, **problem.options)
    posterior = case.posterior
    names: tuple[str, ...] = ()
    rows, own, labels = None, None, {}
    if pair.is_regression:
        posterior.estimates(level)  # refuses a bad level before any sampling
        rows, names = _design(problem)
        own = _labels(row_labels, X, rows, "row_labels")
        fresh = len(posterior.new_rows(problem.options["X_new"])) if X_new is not None else 0
        new = _labels(new_row_labels, X_new, fresh, "new_row_labels")
        labels = readable_labels(posterior, problem, names, own, new)
    checking["tolerance"] = checking.get("tolerance") or case.tolerance
    checking["exact"] = checking.get("exact", True) and case.exact
    result = check(**case.arguments() | checking)
    sampler = (checking.get("sampler") or Sampler()) if full_bayes and result.health else None
    return Comparison(
        **{f.name: getattr(result, f.name) for f in fields(result)},
        title=pair.title,
        formulas=pair.formulas,
        problem=problem,
        posterior=posterior,
        approximate=case.approximate,
        rows=rows,
        names=names,
        warnings=posterior.warnings(names) if pair.is_regression else (),
        notes=posterior.notes() if pair.is_regression else (),
        study=study_for(
            case.posterior, Compared(case, result, problem, names, own, labels, sampler, level)
        ),
        path=path,
        level=level,
        row_labels=own,
        labels=labels,
    )


def _labels(given: ArrayLike | None, table: object, rows: int, keyword: str) -> NDArray[Any]:
    if given is None:
        return table.index.to_numpy() if isinstance(table, pd.DataFrame) else np.arange(rows)
    if np.shape(given) != (rows,):
        raise InputError(f"{keyword} needs one for each row ({rows}), got shape {np.shape(given)}.")
    return np.asarray(given)


def problem_of(
    pair: Pair, prior: Any, data: tuple[Any, ...], options: dict[str, Any], caller: str = "compare"
) -> Problem:
    """Refuse arguments that the pair does not take, and name those that it does."""
    signature = inspect.signature(partial(pair.case, prior) if pair.is_regression else prior.update)
    try:
        bound = signature.bind(*data, **options)
    except TypeError as error:
        own = f"; and for the check, {', '.join(_CHECK_OPTIONS)}" if caller == "compare" else ""
        raise InputError(
            f"{caller}: {error}. After a {type(prior).__name__} it takes "
            f"{', '.join(signature.parameters)}{own}."
        ) from None
    if not pair.is_regression:
        return Problem(prior, data, options)
    options = bound.kwargs
    X_new = options.pop("X_new", None)
    prior, X, y = prior.matched(*bound.args, **options)
    if X_new is not None:
        options["X_new"] = prior.new_rows(X_new) if prior.names else X_new
    labels = {"names": prior.names, "responses": prior.responses}
    return Problem(prior, (X, y), options | {key: value for key, value in labels.items() if value})


def _design(problem: Problem) -> tuple[int, tuple[str, ...]]:
    """The number of a regression's rows, and the names of its columns."""
    rows, columns = problem.data[0].shape
    names = problem.options.get("names")
    return rows, tuple(map(str, [f"x{j}" for j in range(columns)] if names is None else names))
