"""A pair's prior for a table: what the user states, and weak defaults for the rest."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.catalog import Pair
from conjugacy.errors import InputError
from conjugacy.tables import GroupRows, Observations


class Averages:
    """The catalog's `GroupAverages`, each from one pass over the rows."""

    def __init__(self, rows: Observations, constants: Mapping[str, float]) -> None:
        self._rows, self._constants = rows, constants
        self.size = len(rows.categories or rows.responses)
        self.used = False

    def of(self, statistic: Callable[..., Array]) -> Array:
        return self._means(lambda part: statistic(part.y, **part.columns, **self._constants))

    def variances(self) -> Array:
        means = self._means(lambda part: part.y)
        return self._means(lambda part: (part.y - means[part.group]) ** 2)

    def _means(self, statistic: Callable[[GroupRows], Array]) -> Array:
        self.used = True
        sums: list[Any] = [0.0] * len(self._rows.groups)
        counts = [0] * len(sums)
        with np.errstate(all="ignore"):  # `update` will name a row that makes no sense
            for part in self._rows:
                sums[part.group] += np.broadcast_to(statistic(part), part.y.shape).sum(axis=0)
                counts[part.group] += len(part.y)
        return np.array([total / count for total, count in zip(sums, counts, strict=True)])


def require_known(pair: Pair, given: Mapping[str, Any]) -> None:
    """Refuse, before the table is read, a name that the pair lacks or a constant that it needs."""
    names = inspect.signature(pair.prior).parameters
    if stray := [name for name in given if name not in names]:
        raise InputError(
            f"The {pair.name} model has no hyperparameter {stray[0]!r}, only {', '.join(names)}."
        )
    _require(pair, [name for name in pair.table.known if name not in given], "takes as known")


def prior_for(pair: Pair, given: Mapping[str, Any], averages: Averages) -> tuple[Any, str]:
    """The prior that every group starts from, and that prior in words."""
    use = pair.table
    if use.reference and not given:
        return use.reference(), f"by default {use.words}"
    patterns = (np.ones(()), np.ones(averages.size), np.eye(averages.size))
    known = {name: _shaped(name, given[name], patterns[ndim]) for name, ndim in use.known.items()}
    defaults = use.default(averages, **known)
    values = {**defaults, **given, **known}
    for name in defaults.keys() & given.keys():
        default = np.asarray(defaults[name])
        values[name] = _shaped(name, given[name], (default != 0) | (default.ndim < 2))
    fields = inspect.signature(pair.prior).parameters.values()
    _require(
        pair,
        [f.name for f in fields if f.default is f.empty and f.name not in values],
        "has no default for",
    )
    prior = pair.prior(**values)
    unstated = [name for name in defaults if name not in given]
    averages.used &= bool(unstated)
    if not unstated:
        return prior, settings(prior)
    which = "" if len(unstated) == len(defaults) else f" in {' and '.join(unstated)}"
    return prior, f"by default {use.words}{which} ({settings(prior)})"


def settings(prior: Any) -> str:
    """The hyperparameters, as `--prior` would take them."""
    fields = inspect.signature(type(prior)).parameters
    values = {k: v for k, v in prior.hyperparameters.items() if v is not fields[k].default}
    return ", ".join(f"{name}={_typed(value)}" for name, value in values.items())


def _typed(value: Any) -> str:
    if np.ndim(value) and np.ptp(value):
        return f"[{','.join(map(_typed, value))}]"
    return f"{np.ravel(value)[0]:.6g}"


def _require(pair: Pair, missing: list[str], verb: str) -> None:
    if missing:
        example = ",".join(f"{name}=..." for name in missing)
        raise InputError(
            f"The {pair.name} model {verb} its {', '.join(missing)}. Give --prior {example} "
            "(in Python, prior={...})."
        )


def _shaped(name: str, value: Any, pattern: Array) -> Any:
    """One number stands for every entry of a vector, or for the diagonal of a covariance."""
    try:
        array = np.asarray(value, dtype=float)
        if array.shape == pattern.shape:
            return value
        if array.shape in ((), pattern.shape[1:]):
            return array * pattern
    except (TypeError, ValueError):
        pass
    shape = f", or an array of shape {pattern.shape}" if pattern.ndim else ""
    raise InputError(f"{name} must be one number{shape}, not {value!r}.")
