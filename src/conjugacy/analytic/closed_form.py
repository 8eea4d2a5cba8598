"""What the conjugate pairs share: an immutable prior that `update` turns into the next one."""

import copy
import dataclasses
from collections.abc import Callable
from typing import Any, Self, dataclass_transform

import numpy as np

from conjugacy.errors import InputError


@dataclass_transform(frozen_default=True, kw_only_default=True, eq_default=False)
class ClosedForm:
    """A subclass is a frozen, keyword-only dataclass whose fields are its hyperparameters.

    `log_evidence` is the log probability of all the data seen since the prior was built.
    """

    log_evidence = 0.0

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, kw_only=True, eq=False)(cls)

    def __eq__(self, other: Any) -> bool:
        return type(self) is type(other) and all(
            np.array_equal(getattr(self, name), getattr(other, name))
            for name in (*self.hyperparameters, "log_evidence")
        )

    @property
    def hyperparameters(self) -> dict[str, Any]:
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
