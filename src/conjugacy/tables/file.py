"""A path, with whatever its contents cannot say about how to read it."""

import os
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class File:
    """A CSV, TSV, Excel or Parquet file. Most need none of the options: pass their path alone.

    `decimal` is the decimal mark; given one, the other mark is read as separating thousands.
    """

    path: str | os.PathLike[str]
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    encoding: str | None = None
