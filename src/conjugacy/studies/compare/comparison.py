"""A closed form of the catalog against its PyMC twin."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from conjugacy import catalog
from conjugacy.catalog.pair import Pair, Problem
from conjugacy.errors import InputError
from conjugacy.harness import Result, check
from conjugacy.printing import printable
from conjugacy.records import plain
from conjugacy.studies.compare.further_study import Study, study_for
from conjugacy.studies.fit import coefficients
from conjugacy.studies.paths import Path

if TYPE_CHECKING:
    from conjugacy.studies.compare.bands import Bands

_CHECK_OPTIONS = ("seed", "sampler", "sample", "exact", "tolerance", "idata")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison(Result):
    """The verdict on a closed form, with the closed form itself."""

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
        """A regression's closed-form means, sds and 95% intervals, by name."""
        if self.rows is None:
            return {}
        found = coefficients(self.posterior, self.names, self.problem.options.get("responses", ()))
        return {entry.name: entry.to_dict() for entry in found}

    @cached_property
    def bands(self) -> "Bands | None":
        """Predictive intervals by MLE, MAP, closed form and draws, for a linear regression."""
        from conjugacy.studies.compare.bands import predictive_bands

        if self.rows is None or not self.posterior.has_plug_ins:
            return None
        path = self.path() if callable(self.path) else self.path
        return predictive_bands(self.posterior, self.problem, self.samples, self.names, path)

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
    prior: Any, *data: Any, path: Path | Callable[[], Path | None] | None = None, **options: Any
) -> Comparison:
    """Check `prior.update(*data)` against its PyMC twin, for any prior of the catalog.

    `seed`, `sampler`, `sample`, `exact`, `tolerance` and `idata` are as for `check`. Other
    keywords are the pair's own: for a regression, `weights`, `names` for the columns of X, and
    `X_new`, the rows at which to check the predictive. `path` says where a report draws a linear
    regression's predictive bands; a function giving one is called only then.
    """
    pair = catalog.pair_for(prior)
    checking = {name: options.pop(name) for name in _CHECK_OPTIONS if name in options}
    problem = problem_of(pair, prior, data, options)
    case = pair.case(problem.prior, *problem.data, **problem.options)
    checking["tolerance"] = checking.get("tolerance") or case.tolerance
    checking["exact"] = checking.get("exact", True) and case.exact
    result = check(**case.arguments() | checking)
    posterior = case.posterior
    rows, names = _design(problem) if pair.is_regression else (None, ())
    return Comparison(
        **{field.name: getattr(result, field.name) for field in fields(result)},
        title=pair.title,
        formulas=pair.formulas,
        problem=problem,
        posterior=posterior,
        approximate=case.approximate,
        rows=rows,
        names=names,
        warnings=posterior.warnings(names) if pair.is_regression else (),
        notes=posterior.notes() if pair.is_regression else (),
        study=study_for(case, result, problem, names, checking.get("sampler")),
        path=path,
    )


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
