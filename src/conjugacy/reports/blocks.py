"""What a report is made of. Every string is plain text, which the renderers escape."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

MAX_TABLE_ROWS = 2_000


@dataclass(frozen=True)
class Number:
    """A table cell with its own precision: significant digits, or a format such as "+.1f"."""

    value: float | None
    digits: int = 4
    spec: str | None = None


@dataclass(frozen=True)
class Badge:
    """A coloured word. `tone` is a verdict or "warning"; `link` is a section's anchor."""

    text: str
    tone: str | None = None
    link: str | None = None


type Cell = str | int | float | Number | Badge | None


@dataclass(frozen=True)
class Banner:
    verdict: str
    sentence: str
    detail: str = ""


@dataclass(frozen=True)
class Text:
    text: str
    quiet: bool = False


@dataclass(frozen=True)
class Notice:
    text: str
    tone: str = "warning"


@dataclass(frozen=True)
class Facts:
    items: Mapping[str, Cell]


@dataclass(frozen=True)
class Table:
    """Rows past `fold` are tucked away, so a long table lists what matters most first."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    note: str = ""
    fold: int | None = None

    @property
    def shown(self) -> Sequence[Sequence[Cell]]:
        return self.rows[:MAX_TABLE_ROWS][: self.fold]

    @property
    def folded(self) -> Sequence[Sequence[Cell]]:
        return self.rows[len(self.shown) : MAX_TABLE_ROWS]

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers."""
        rows = self.rows[:MAX_TABLE_ROWS]
        return [
            any(not isinstance(row[i], str | Badge) for row in rows)
            for i in range(len(self.columns))
        ]

    @property
    def footnote(self) -> str:
        """The note, and the number of rows too many to write."""
        left_out = len(self.rows) - MAX_TABLE_ROWS
        return f"{left_out:,} more rows are left out. {self.note}" if left_out > 0 else self.note


@dataclass(frozen=True)
class Formula:
    """LaTeX of our own, never a user's text. A narrow screen may break it at each `\\qquad`."""

    latex: str
    heading: str = ""


@dataclass(frozen=True)
class EquationRow:
    """`latex` is in pieces, between which a line may break; without it, `text` is shown."""

    text: str
    latex: Sequence[str] | None
    source: str = ""


@dataclass(frozen=True)
class Equations:
    """Typeset in HTML. The other formats show `text`, which holds all of it."""

    heading: str
    rows: Sequence[EquationRow]
    notes: Sequence[str]
    text: str


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Figure:
    """`draw` is given one matplotlib Axes, and only when HTML is written."""

    draw: Callable[[Any], object]
    caption: str
    wide: bool = False


@dataclass(frozen=True)
class Gallery:
    """Small figures that wrap to the width of the screen, under one legend and caption."""

    figures: Sequence[Figure]
    caption: str = ""
    large: bool = False  # two to a line, not three


@dataclass(frozen=True)
class Section:
    """The terminal skips a section unless `terminal` is set; a generator is then never run."""

    title: str
    blocks: Iterable["Block"]
    folded: bool = False
    terminal: bool = False
    anchor: str | None = None
    badge: Badge | None = None


type Block = (
    Banner | Text | Notice | Facts | Table | Formula | Equations | Code | Figure | Gallery | Section
)


@dataclass(frozen=True)
class Page:
    title: str
    blocks: Iterable[Block]
    subtitle: str = ""
    seed: int | None = None
    versions: Mapping[str, str] = field(default_factory=dict)
