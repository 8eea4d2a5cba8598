"""What the conjugate pairs share: an immutable prior that `update` turns into the next one."""

import copy
import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.analytic.by_name import ByName
from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.labels import ColumnLabels, Labels, require_same_rows


@dataclass_transform(frozen_default=True, kw_only_default=True, eq_default=False)
class ClosedForm:
    """A subclass is a frozen, keyword-only dataclass whose fields are its hyperparameters.

    `log_evidence` is the log probability of all the data seen since the prior was built.
    """

    log_evidence = 0.0
    # Where each row of y is a vector: the fields that have an entry for each of its columns.
    by_column: ClassVar[tuple[str, ...]] = ()
    _labels = ColumnLabels()

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, kw_only=True, eq=False)(cls)
        if "update" in vars(cls):
            cls.update = _honouring_labels(vars(cls)["update"])  # type: ignore[attr-defined]

    @property
    def is_proper(self) -> bool:
        """Whether this is a distribution that integrates to 1."""
        return True

    @property
    def names(self) -> Labels:
        """The labels of y's columns, if its rows are vectors and the prior or the data had any."""
        return self._labels.names

    def in_order(self, y: ArrayLike) -> ArrayLike:
        """The data, with labelled columns put in the order of this prior's entries."""
        return self._labels.ordered(y, "y")

    def _match_labels(self) -> None:
        """Put the `by_column` fields in the order of the first that is labelled."""
        given = [ByName.of(getattr(self, name), name) for name in self.by_column]
        if names := next((part.names or part.across for part in given if part.is_named), ()):
            self._set(
                _labels=ColumnLabels(names), **{part.what: part.square(names) for part in given}
            )

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and all(
            np.array_equal(getattr(self, name), getattr(other, name))
            for name in (*self.hyperparameters, "log_evidence")
        )

    @property
    def hyperparameters(self) -> dict[str, Array | float]:
        """The keywords that build this distribution afresh, and that its twin takes."""
        return {f.name: getattr(self, f.name) for f in dataclasses.fields(self)}  # type: ignore[arg-type]

    def _set(self, **values: Any) -> None:
        """Store values while building. Arrays become read-only copies."""
        for name, value in values.items():
            if isinstance(value, np.ndarray | np.generic):
                value = np.array(value) if value.ndim else value.item()
            if isinstance(value, np.ndarray):
                value.setflags(write=False)
            object.__setattr__(self, name, value)

    def _check(self, rule: Callable[[Any, str], Any], *names: str) -> None:
        """Pass the named fields through one of the input checks."""
        self._set(**{name: rule(getattr(self, name), name) for name in names})

    def _posterior(self, log_evidence: Any, /, **changes: Any) -> Self:
        """This prior with some hyperparameters changed, and a batch's log evidence added."""
        if not all(np.isfinite(value).all() for value in changes.values()):
            raise InputError("The data overflow floating point. Give them in larger units.")
        posterior = copy.copy(self)
        posterior._set(log_evidence=self.log_evidence + float(log_evidence), **changes)
        return posterior


def _honouring_labels(update: Callable[..., ClosedForm]) -> Callable[..., ClosedForm]:
    """`update`, once the columns of y are in the prior's order and its rows agree with the rest."""
    by_row = list(inspect.signature(update).parameters)[2:]

    @functools.wraps(update)
    def labelled(self: ClosedForm, y: ArrayLike, *data: Any, **options: Any) -> ClosedForm:
        require_same_rows(y=y, **dict(zip(by_row, data, strict=False)) | options)
        if self.by_column:
            labels, y = self._labels.joined(y, "y", one_row=True)
            self = copy.copy(self)
            self._set(_labels=labels)
        return update(self, y, *data, **options)

    return labelled
