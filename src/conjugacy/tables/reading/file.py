"""A path, with whatever its contents cannot say about how to read it."""

import os
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class File:
    """A file of text, a workbook, or a Parquet, Feather or Stata file.

    Most files need none of these options, and their path can be passed alone.

    Args:
        path: Where the file is. "-" is standard input.
        decimal: The decimal mark. Given one, the other mark is read as separating thousands.
        sheet: The sheet of a workbook. By default, the first visible one that has the columns.
        encoding: The encoding of text that is neither Unicode nor Windows-1252.
        day_first: Whether 01/02/2024 is in February, where no date in its column shows that.

    Example:
        >>> from conjugacy import tables
        >>> file = tables.File(tables.PENGUINS.path, decimal=".")
        >>> tables.design(file, "body_mass_g ~ 1").rows
        342
    """

    path: str | os.PathLike[str]
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    encoding: str | None = None
    day_first: bool | None = None
