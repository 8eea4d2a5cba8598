"""What a pair says of itself so that `fit` and `compare` can take it from a table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np

from conjugacy.arrays import Array

WEAK = 0.01  # a default prior's scale is this share of one row's, so it moves no posterior far

type Marginals = dict[str, Any]  # a scalar's name → its frozen SciPy distribution


class GroupAverages(Protocol):
    """What a default prior may learn of the table. Each array has one row for each group."""

    @property
    def size(self) -> int:
        """The number of categories, or of responses."""

    def of(self, statistic: Callable[..., Array]) -> Array:
        """The means of `statistic(y, **columns)`, which takes the arguments of `update`."""

    def variances(self) -> Array:
        """Those of y."""


@dataclass(frozen=True, kw_only=True)
class TableUse:
    """How a pair is fitted to a table.

    With the defaults, it takes one column of numbers, and every hyperparameter must be given.

    Attributes:
        variable: The twin's name for what `distribution()` describes.
        meaning: A sentence that says what the variables mean.
        response: What the formula's left side holds.
        known: The constants that the user must give, each with its number of dimensions.
        default: From the table's averages and those constants, the other hyperparameters. Its
            posterior must change with the data's units only as the parameter does.
        reference: An improper prior that serves where no hyperparameter is given.
        words: The default prior in words.
        marginals: From a posterior and the names of the categories or responses, each scalar's
            distribution. The first is the one that matters most. By default, `distribution()`.
        chain: From a posterior, the claim about all its variables, if there are several.
        ordered: Whether one group's parameter can be larger than another's. An angle cannot.
        consecutive: Whether each row depends on the one before it, so that none may be dropped.
        independent: Whether the rows are independent, given the parameters.

    Example:
        >>> from conjugacy import catalog
        >>> catalog.pair_named("binomial").table.words
        'flat'
    """

    variable: str = "θ"
    meaning: str = ""
    response: Literal["number", "binary", "category", "vector"] = "number"
    known: Mapping[str, int] = field(default_factory=dict)
    default: Callable[..., Mapping[str, Any]] = lambda averages, **known: {}
    reference: Callable[[], Any] | None = None
    words: str = "weak"
    marginals: Callable[[Any, Sequence[str]], Marginals] | None = None
    chain: Callable[[Any], Mapping[str, Any]] | None = None
    ordered: bool = True
    consecutive: bool = False
    independent: bool = True

    def links(self, posterior: Any) -> Mapping[str, Any]:
        """The distribution of each of its variables, given those before it.

        Args:
            posterior: One of this pair's closed forms.
        """
        return self.chain(posterior) if self.chain else {self.variable: posterior.distribution()}


def least(averages: Array) -> Array:
    """The smallest of the groups' averages that is above zero, or 1 if none is."""
    smallest = np.where(averages > 0, averages, np.inf).min(axis=0)
    return np.where(np.isfinite(smallest), smallest, 1.0)


def half_an_event(scale: str, statistic: Callable[..., Array]) -> Callable[..., dict[str, Any]]:
    """The default of a gamma or inverse-gamma prior, whose `scale` sums a statistic of each row.

    The shape is 1/2, as in Jeffreys' prior for a Poisson rate. The statistic gets the known
    constants as keywords, beside the arguments of `update`.
    """

    def default(averages: GroupAverages, **known: float) -> dict[str, Any]:
        typical = least(averages.of(lambda y, **columns: statistic(y, **columns, **known)))
        return {"shape": 0.5, scale: WEAK * float(typical)}

    return default


def wide_normal(averages: GroupAverages, noise_sd: Any) -> tuple[Array, Array]:
    """A mean and an sd that cover every group's mean, and the noise, a hundred times over."""
    means = averages.of(lambda y: y)
    return means.mean(axis=0), np.maximum(np.ptp(means, axis=0), noise_sd) / WEAK
