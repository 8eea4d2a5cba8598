"""A record with its layout: the object that is saved, printed or shown in a notebook."""

import io
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from conjugacy.errors import InputError
from conjugacy.files import replacing
from conjugacy.reports.blocks import Banner, Block, Cell, Code, Facts, Notice, Page, Section, Text
from conjugacy.reports.formats import html, markdown
from conjugacy.reports.pages import layout_of

SUFFIXES = (".html", ".htm", ".md", ".json")


class Record(Protocol):
    """What a check or a study returns."""

    def to_dict(self) -> dict[str, Any]: ...


def report(
    record: Record,
    *,
    title: str | None = None,
    command: str | None = None,
    about: Mapping[str, Cell] | None = None,
    extra: Iterable[Block] = (),
) -> "Report":
    """Lay out what `check`, `compare` or another study returned, to save, print or display.

    Args:
        record: What `check`, `derive`, `fit`, `compare`, `rank`, `suite`, `calibrate` or `sweep`
            returned.
        title: Replaces the page's own title.
        command: A command line that replays the run, shown at the end.
        about: Facts to list under the verdict, such as the source of the data.
        extra: Blocks from `conjugacy.reports.blocks`, to follow the main table.

    Example:
        >>> import conjugacy
        >>> fit = conjugacy.fit({"x": [1, 2, 3, 5], "y": [1.1, 1.8, 3.3, 4.9]}, "y ~ x")
        >>> conjugacy.report(fit, title="A line").markdown().splitlines()[0]
        '# A line'
    """
    layout_of(record)
    return Report(record, title, command, about or {}, tuple(extra))


@dataclass(frozen=True, repr=False)
class Report:
    """What `report` returns. Nothing is drawn until it is saved or shown."""

    record: Record
    title: str | None = None
    command: str | None = None
    about: Mapping[str, Cell] = field(default_factory=dict)
    extra: Sequence[Block] = ()

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write HTML, Markdown or JSON, by the suffix. An old file gives way to a whole new one."""
        writers = dict(zip(SUFFIXES, (self.html, self.html, self.markdown, self.json), strict=True))
        write = writers.get(Path(path).suffix.lower())
        if write is None:
            raise InputError(f"Cannot tell the format of {path}. End it in .html, .md or .json.")
        text = write()
        with replacing(path) as scratch:
            scratch.write_text(text, encoding="utf-8")
        return Path(path)

    def html(self) -> str:
        """One file's text, with no script and nothing to fetch."""
        return html.document(self.page())

    def markdown(self) -> str:
        """GitHub's Markdown, without the figures."""
        return markdown.document(self.page())

    def json(self) -> str:
        """The record's `to_dict()`, as strict JSON."""
        return json.dumps(self.record.to_dict(), indent=2, allow_nan=False) + "\n"

    def text(self, width: int = 100) -> str:
        """What `show` prints, without colour."""
        stream = io.StringIO()
        self.show(file=stream, width=width, color_system=None, force_jupyter=False)
        return stream.getvalue()

    def show(self, **console: Any) -> None:
        """Print the verdict and the main table. Keywords go to rich's `Console`."""
        from conjugacy.reports.formats import terminal

        terminal.show(self.page(), **console)

    def page(self) -> Page:
        """The record's layout, with what the caller added."""
        page = layout_of(self.record)(self.record)
        blocks = list(page.blocks)
        end = _after_main_table(blocks)
        blocks[end:end] = self.extra
        if self.about:
            blocks.insert(_after_verdict(blocks), Facts(self.about))
        if replay := list(self._replay(page)):
            blocks.append(Section("Replay", replay))
        return replace(page, title=self.title or page.title, blocks=blocks)

    def _replay(self, page: Page) -> Iterator[Block]:
        if self.command:
            yield Code(self.command)
        elif page.seed is not None:
            yield Text(f"To run this again, repeat the call with seed={page.seed}.")
        facts = [] if page.seed is None else [f"Seed {page.seed}"]
        facts += [f"{name} {version}" for name, version in page.versions.items()]
        if facts:
            yield Text(" · ".join(facts), quiet=True)

    def _repr_html_(self) -> str:
        return html.fragment(self.page())

    def __repr__(self) -> str:
        return self.text()


def _after_verdict(blocks: Sequence[Block]) -> int:
    """Where the banner, and the notices beside it, end."""
    others = (i for i, block in enumerate(blocks) if not isinstance(block, Banner | Notice))
    return next(others, len(blocks))


def _after_main_table(blocks: Sequence[Block]) -> int:
    """Where the blocks that the terminal shows end."""
    shown = (i for i, b in enumerate(blocks, 1) if not isinstance(b, Section) or b.terminal)
    return max(shown, default=0)
