"""Records that show their own report, in a notebook and in a terminal."""

from abc import ABC, abstractmethod
from typing import Any

import conjugacy


class Displayed(ABC):
    """`reports` lies above the studies, so it is reached only when a record is shown."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The record as strict JSON values."""

    def _repr_html_(self) -> str:
        return conjugacy.report(self)._repr_html_()

    def __repr__(self) -> str:
        return conjugacy.report(self).text()
