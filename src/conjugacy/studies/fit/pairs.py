"""Any conjugate pair of the catalog on a table, for the whole of it or for each group."""

import inspect
import math
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from conjugacy import catalog
from conjugacy.arrays import Array
from conjugacy.catalog import Pair
from conjugacy.errors import InputError, require_at_most
from conjugacy.records import plain
from conjugacy.studies.fit.contrasts import (
    FINE,
    ScalarPosterior,
    chances_largest,
    difference_interval,
)
from conjugacy.studies.fit.displayed import Displayed
from conjugacy.studies.fit.draws import pair_draws
from conjugacy.studies.fit.estimates import Predictions, notes_on
from conjugacy.studies.fit.pair_likelihood import with_log_likelihood
from conjugacy.studies.fit.pair_priors import Averages, prior_for, require_known, settings
from conjugacy.tables import Data, GroupRows, NewRows, Observations

if TYPE_CHECKING:
    import xarray

_ALL_PAIRS_UP_TO = 5  # groups. Of more, each is set against the first.
_MOST_SCALARS = 2_500  # in all the groups together
_SERVES_AS = {"trials": "draws"}  # an option that also fills this argument of `update`


@dataclass(frozen=True)
class GroupEstimate:
    """One group's posterior of one scalar. A moment that does not exist is None."""

    mean: float | None
    sd: float | None
    lower: float
    upper: float
    largest: float | None  # the probability that it exceeds every other group's


@dataclass(frozen=True)
class GroupDifference:
    """The posterior of one group's scalar, less that of the group `minus`."""

    group: str
    minus: str
    mean: float | None
    sd: float | None
    lower: float
    upper: float
    positive: float  # its probability of being above 0


@dataclass(frozen=True)
class Contrast:
    """One scalar across the groups."""

    groups: Mapping[str, GroupEstimate]
    differences: Sequence[GroupDifference]


@dataclass(frozen=True, eq=False, repr=False)
class PairFit(Displayed):
    """A conjugate pair fitted to each group of a table. `conjugacy.fit` returns it.

    Attributes:
        pair: The catalog's entry.
        rows: The table's observations.
        columns: The columns or numbers that give the trials and the like, by their role.
        prior: The prior that every group starts from.
        words: The model and its prior in words.
        posteriors: Each group's posterior. The one group of `y ~ 1` is named "all".
        totals: Each group's number of rows, and the sums of its counts.
        log_evidence: That of all the groups together; None if the data set the prior's scale.
        level: The probability of the central intervals.
        seed: That of the draws in `idata`.
        new: The rows that `with_predictions` was given.
        predictions: The predictive at each of them.

    Example:
        >>> import conjugacy
        >>> test = {"arm": ["A", "B"], "won": [30, 45], "shown": [1000, 1000]}
        >>> result = conjugacy.fit(test, "won ~ arm", model="binomial", trials="shown")
        >>> print(round(result.groups["B"].largest, 3))
        0.961
    """

    pair: Pair
    rows: Observations
    columns: Mapping[str, str | float]
    prior: Any
    words: str
    posteriors: Mapping[str, Any]
    totals: Mapping[str, Mapping[str, float]]
    log_evidence: float | None
    level: float = 0.95
    seed: int | None = None
    new: NewRows | None = field(default=None, kw_only=True)
    predictions: Predictions | None = field(default=None, kw_only=True)

    @cached_property
    def marginals(self) -> dict[str, dict[str, ScalarPosterior]]:
        """For each scalar in the posterior, each group's distribution of it."""
        use, labels = self.pair.table, self.rows.categories or self.rows.responses
        found: dict[str, dict[str, ScalarPosterior]] = {}
        for group, posterior in self.posteriors.items():
            own = use.marginals(posterior, labels) if use.marginals else None
            for name, frozen in (own or {use.variable: posterior.distribution()}).items():
                found.setdefault(name, {})[group] = ScalarPosterior.of(frozen)
        return found

    @cached_property
    def parameters(self) -> dict[str, Contrast]:
        """For each scalar, the groups' estimates and their differences."""
        ordered = self.pair.table.ordered
        return {name: _contrast(by, self.level, ordered) for name, by in self.marginals.items()}

    @property
    def groups(self) -> Mapping[str, GroupEstimate]:
        """Each group's estimate of the first scalar, which is often the only one."""
        return next(iter(self.parameters.values())).groups

    @property
    def notes(self) -> tuple[str, ...]:
        """How the tables were read."""
        return (*self.rows.origin.notes, *notes_on(self.new))

    def summary(self) -> pd.DataFrame:
        """The estimates as a frame, indexed by the group, and by the scalar if it has several."""
        header, *rows = self._estimates()
        index = header[:2] if len(self.parameters) > 1 else "group"
        frame = pd.DataFrame(rows, columns=header).set_index(index)
        return frame.drop(columns="parameter", errors="ignore").astype(float)

    def with_predictions(self, data: Data) -> "PairFit":
        """This fit, with the predictive of a new observation at each complete row of a table.

        Args:
            data: A table with the column of groups, and the trials or exposure if the fit had them.
        """
        if self.pair.table.response not in ("number", "binary"):
            raise InputError(
                f"The {self.pair.name} model predicts no single number. Use the `predictive` of "
                "each group's posterior, in `conjugacy.fit(...).posteriors`."
            )
        takes = inspect.signature(self.prior.predictive).parameters
        given = {role: value for role, value in self.columns.items() if role in takes}
        named = [role for role, value in given.items() if isinstance(value, str)]
        new = self.rows.encode(data, named)
        distinct, index = np.unique(new.X, axis=0, return_inverse=True)
        figures = np.empty((4, len(distinct)))
        for place, posterior in enumerate(self.posteriors.values()):
            if (own := distinct[:, 0] == place).any():
                by_row = dict(zip(named, distinct[own, 1:].T, strict=True))
                predictive = posterior.predictive(**given | by_row)
                found = (predictive.mean(), predictive.std(), *predictive.interval(self.level))
                figures[:, own] = np.reshape(found, (4, -1))
        names = ("mean", "sd", "lower", "upper")[: 2 if self.pair.table.response == "binary" else 4]
        columns = dict(zip(names, figures[:, index], strict=False))
        return replace(self, new=new, predictions=Predictions(columns))

    def predict(self, data: Data) -> pd.DataFrame:
        """The table's complete rows, with the predictive of a new observation beside each.

        Args:
            data: As for `with_predictions`.
        """
        fit = self.with_predictions(data)
        assert fit.new and fit.predictions
        return fit.predictions.frame(fit.new, self.rows.responses, data)

    @cached_property
    def idata(self) -> "xarray.DataTree":
        """Independent draws from each group's posterior, laid out as chains for ArviZ."""
        labels = self.rows.categories or self.rows.responses
        return self.with_likelihood(pair_draws(self.pair, self.posteriors, labels, self.seed))

    def with_likelihood(self, tree: "xarray.DataTree") -> "xarray.DataTree":
        """Draws of this pair's variables, with each row's log likelihood where it can be had.

        Args:
            tree: Its `posterior` has an axis named `group`.
        """
        return with_log_likelihood(tree, self.pair.table, self.posteriors, self.rows, self.columns)

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON values."""
        origin, (name, first) = self.rows.origin, next(iter(self.parameters.items()))
        keys = {
            "source": origin.source,
            "formula": origin.formula,
            "rows": origin.rows,
            "dropped": origin.dropped,
            "model": self.pair.name,
            "prior": self.words,
            "hyperparameters": self.prior.hyperparameters,
            "level": self.level,
            "parameter": name,
            "groups": first.groups,
            "differences": first.differences,
            "parameters": self.parameters,
            "posteriors": {group: p.hyperparameters for group, p in self.posteriors.items()},
            "totals": self.totals,
            "log_evidence": self.log_evidence,
            "warnings": (),
            "notes": self.notes,
            "credit": origin.credit,
        }
        if self.new and self.predictions:
            keys["predictions"] = list(self.predictions.entries(self.new, self.rows.responses))
            keys["predictions_dropped"] = self.new.origin.dropped
        return plain(keys)

    def to_rows(self) -> Iterator[list[Any]]:
        """A header and its rows: the predictions if there are any, or else the estimates."""
        if self.new and self.predictions:
            return self.predictions.rows(self.new, self.rows.responses)
        return self._estimates()

    def _estimates(self) -> Iterator[list[Any]]:
        yield ["parameter", "group", "mean", "sd", "lower", "upper", "largest"]
        for name, contrast in self.parameters.items():
            for group, estimate in contrast.groups.items():
                yield [name, group, *vars(estimate).values()]


def fit_pair(
    data: Data,
    formula: str,
    pair: Pair,
    prior: Any,
    columns: Mapping[str, str | float | None],
    *,
    level: float = 0.95,
    every_row: bool = False,
    seed: int | None = None,
) -> PairFit:
    """Fit each group from `prior`, which is a closed form, or a mapping of hyperparameters."""
    by_role = _arguments(
        pair, {role: given for role, given in columns.items() if given is not None}
    )
    if isinstance(prior, Mapping):
        require_known(pair, prior)
    named = {role: given for role, given in by_role.items() if isinstance(given, str)}
    constants = {role: given for role, given in by_role.items() if not isinstance(given, str)}
    rows = Observations(data, formula, named, response=pair.table.response, every_row=every_row)
    _require_fitting(pair, rows)
    averages = Averages(rows, constants)
    if isinstance(prior, Mapping):
        prior, words = prior_for(pair, prior, averages)
    else:
        words = settings(prior)
    posteriors, totals = _updated(prior, rows, by_role, counts=pair.table.response == "binary")
    for group, posterior in posteriors.items():
        if not posterior.is_proper:
            raise InputError(
                f"The group {group!r} has too few different values for the default prior, which "
                f"is improper. Drop it, or give --prior with {', '.join(prior.hyperparameters)}."
            )
    evidence = sum(posterior.log_evidence - prior.log_evidence for posterior in posteriors.values())
    evidence = None if averages.used or math.isnan(evidence) else evidence
    words = f"{pair.title}; the prior is {words}"
    return PairFit(pair, rows, by_role, prior, words, posteriors, totals, evidence, level, seed)


def _arguments(pair: Pair, columns: Mapping[str, str | float]) -> dict[str, str | float]:
    """The columns under the names of `update`'s arguments."""

    def takes(pair: Pair) -> list[inspect.Parameter]:
        return list(inspect.signature(pair.prior.update).parameters.values())[2:]  # type: ignore[attr-defined]

    def argument(pair: Pair, role: str) -> str | None:
        return next((p.name for p in takes(pair) if p.name in (role, _SERVES_AS.get(role))), None)

    found = {}
    for role, given in columns.items():
        if (name := argument(pair, role)) is None:
            able = " or ".join(p.name for p in catalog.PAIRS.values() if argument(p, role))
            raise InputError(f"--{role} does not apply to the {pair.name} model, only to {able}.")
        found[name] = given
    for needed in takes(pair):
        if needed.default is needed.empty and needed.name not in found:
            role = {name: role for role, name in _SERVES_AS.items()}.get(needed.name, needed.name)
            raise InputError(
                f"The {pair.name} model needs each row's {needed.name}. Give --{role} a column, or "
                "one number for all the rows."
            )
    return found


def _require_fitting(pair: Pair, rows: Observations) -> None:
    use, count = pair.table, len(rows.responses)
    if (use.response == "vector") != (count > 1):
        needs = (
            "several responses, as in 'a + b ~ 1'" if count == 1 else f"one response, not {count}"
        )
        raise InputError(f"The {pair.name} model takes {needs}.")
    if use.response == "category" and len(rows.categories) < 2:
        raise InputError(f"Column {rows.responses[0]!r} has only one category.")
    scalars = len(rows.groups) * len(rows.categories or rows.responses) ** (1 + use.consecutive)
    require_at_most(scalars, _MOST_SCALARS, "parameters", "Merge some groups or categories.")
    if use.consecutive and rows.first_gap is not None:
        raise InputError(
            f"{rows.origin.source}, row {rows.first_gap}: a value is missing, so the rows on its "
            f"two sides are not one step apart, as the {pair.name} model needs. Fill it in."
        )


def _updated(
    prior: Any, rows: Observations, columns: Mapping[str, str | float], counts: bool
) -> tuple[dict[str, Any], dict[str, dict[str, float]]]:
    """Each group's posterior and totals. y is summed if it `counts`, or has columns beside it."""
    posteriors = dict.fromkeys(rows.groups, prior)
    totals: dict[str, dict[str, float]] = {group: {} for group in rows.groups}
    for part in rows:
        group = rows.groups[part.group]
        each = {
            role: np.broadcast_to(part.columns.get(role, columns[role]), len(part.y))
            for role in columns
        }
        part = replace(part, columns=each)
        try:
            posteriors[group] = posteriors[group].update(part.y, **each)
        except InputError:
            raise _at_its_row(posteriors[group], part, rows) from None
        summed: dict[str, Array] = {"y": part.y, **each} if counts or each else {}
        for name, total in {"rows": len(part.y), **{k: v.sum() for k, v in summed.items()}}.items():
            totals[group][name] = totals[group].get(name, 0) + total
    return posteriors, totals


def _at_its_row(prior: Any, part: GroupRows, rows: Observations) -> InputError:
    """Why `update` refuses these rows, said of the first one that it cannot take."""

    def refusal(start: int, stop: int) -> InputError | None:
        try:
            prior.update(part.y[start:stop], **{k: v[start:stop] for k, v in part.columns.items()})
        except InputError as error:
            return error
        return None

    index = bisect_left(range(len(part.y)), True, key=lambda last: bool(refusal(0, last + 1)))
    cause = re.sub(
        r"\w+\[0(, \d+)?\]", "it", str(refusal(index, index + 1) or refusal(0, index + 1))
    )
    named = f" Here y is {' and '.join(rows.responses)}." if rows.responses != ("y",) else ""
    return InputError(f"{rows.origin.source}, row {part.numbers[index]}: {cause}{named}")


def _contrast(by: Mapping[str, ScalarPosterior], level: float, ordered: bool) -> Contrast:
    largest: list[Any] = [1.0 if ordered else None] * len(by)
    if ordered and len(by) > 1:
        largest = chances_largest(list(by.values())).tolist()
    groups = {
        group: GroupEstimate(plain(own.mean), plain(own.sd), *own.interval(level), chance)
        for (group, own), chance in zip(by.items(), largest, strict=True)
    }
    pairs = list(combinations(by, 2))[: None if len(by) <= _ALL_PAIRS_UP_TO else len(by) - 1]
    points = FINE if len(pairs) <= 20 else FINE // 10
    differences = [
        GroupDifference(
            later,
            earlier,
            plain(by[later].mean - by[earlier].mean),
            plain(math.hypot(by[later].sd, by[earlier].sd)),
            *difference_interval(by[later], by[earlier], level, points),
            float(chances_largest([by[later], by[earlier]], points)[0]),
        )
        for earlier, later in (pairs if ordered else [])
    ]
    return Contrast(groups, differences)
