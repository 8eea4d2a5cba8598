"""Which version of a lesson a copy is, and carrying a reader's cells over to a newer one."""

import ast
import copy
import re
import symtable
from dataclasses import dataclass
from itertools import pairwise

_STAMP = re.compile(rb"# Version (\d+) of this lesson")


def version_of(notebook: bytes) -> int:
    """The number in a notebook's opening comment. The first release wrote none, and is 1."""
    stamp = _STAMP.search(notebook.partition(b"import marimo")[0])
    return int(stamp[1]) if stamp else 1


@dataclass(frozen=True)
class _Part:
    """A top-level statement of a notebook file, with the comments that follow it."""

    node: ast.stmt
    text: str

    @property
    def is_setup(self) -> bool:
        return isinstance(self.node, ast.With)

    @property
    def is_cell(self) -> bool:
        """marimo saves a cell that does not parse as a call, which holds its code as a string."""
        return self.text.startswith(("@app.", "app._unparsable_cell"))

    @property
    def is_hidden(self) -> bool:
        marker = (getattr(self.node, "decorator_list", None) or [self.node])[0]
        return "hide_code=True" in ast.unparse(marker)

    @property
    def functions(self) -> set[str]:
        return set(re.findall(r"(?:^ *|\"\"\")def ([a-zA-Z]\w*)\(", self.text, re.MULTILINE))

    def names(self) -> tuple[set[str], set[str]]:
        """The notebook's names that this cell defines, and those that it reads."""
        node, body = self.node, [self.node]
        if isinstance(node, ast.With) or (
            isinstance(node, ast.FunctionDef) and self.text.startswith("@app.cell")
        ):
            body = [each for each in node.body if not isinstance(each, ast.Return)]
        tables = [symtable.symtable(ast.unparse(ast.Module(body, [])), "<cell>", "exec")]
        defined = {s.get_name() for s in tables[0].get_symbols() if s.is_local()}
        for table in tables:
            tables.extend(table.get_children())
        read = {s.get_name() for t in tables for s in t.get_symbols() if s.is_global()}
        return {name for name in defined if not name.startswith("_")}, read - defined


def carry_over(old: str, new: str) -> str:
    """The lesson `new`, with the reader's work from their copy `old`.

    Their answers replace the starting attempts. The cells that they added follow the answer that
    they followed before, and the imports that they added join the setup cell.

    Raises:
        SyntaxError: `old` is not Python.
        ValueError: Some of their work would stop running in the new lesson. The message says why.
    """
    theirs, parts = _parts(old), _parts(new)
    if not any(part.is_cell for part in theirs):
        raise ValueError("it is not a marimo notebook")
    starts = {
        name: place
        for place, part in enumerate(parts)
        if part.is_cell and not part.is_hidden
        for name in part.functions
    }
    carried: dict[int, list[_Part]] = {}
    answered: set[int] = set()
    place = min(starts.values())
    for part in filter(lambda part: part.is_cell, theirs):
        if places := {starts[name] for name in part.functions & starts.keys()}:
            place, answered = min(places), answered | places
        if places or not part.is_hidden:
            carried.setdefault(place, []).append(part)
    merged = []
    for place, part in enumerate(parts):
        merged += [] if place in answered else [_with_imports(part, theirs)]
        merged += carried.get(place, [])
    _require_running([part for group in carried.values() for part in group], theirs, merged)
    return "".join(part.text for part in merged).rstrip() + "\n"


def _parts(source: str) -> list[_Part]:
    """The file cut at its top-level statements. The first part has the opening comment."""
    nodes, lines = ast.parse(source).body, source.split("\n")
    firsts = [min([n, *getattr(n, "decorator_list", [])], key=_line).lineno - 1 for n in nodes]
    spans = pairwise([0, *firsts[1:], len(lines)])
    texts = ["\n".join(lines[start:end]).rstrip() + "\n\n\n" for start, end in spans]
    return [_Part(node, text) for node, text in zip(nodes, texts, strict=False)]


def _line(node: ast.stmt | ast.expr) -> int:
    return node.lineno


def _with_imports(part: _Part, theirs: list[_Part]) -> _Part:
    """The setup cell, with each import that only the old one has and a visible cell reads."""
    if not part.is_setup:
        return part
    shown = [each for each in theirs if each.is_cell and not each.is_hidden]
    wanted = set().union(*(each.names()[1] for each in shown)) - part.names()[0]
    added = []
    for node in (node for each in theirs if each.is_setup for node in ast.walk(each.node)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            kept = copy.copy(node)
            kept.names = [a for a in node.names if (a.asname or a.name).split(".")[0] in wanted]
            added += [f"    {ast.unparse(kept)}"] if kept.names else []
    return _parts("\n".join([part.text.rstrip(), *added]))[0]


def _require_running(carried: list[_Part], before: list[_Part], after: list[_Part]) -> None:
    def defined(parts: list[_Part]) -> set[str]:
        return set().union(*(p.names()[0] | p.functions for p in parts if p.is_cell or p.is_setup))

    read = set().union(*(part.names()[1] for part in carried))
    if gone := sorted(read & defined(before) - defined(after)):
        raise ValueError(f"your cells use {', '.join(gone)}, which the new version does not have")
    lessons = [part for part in after if part not in carried and (part.is_cell or part.is_setup)]
    own = [set().union(*(part.names()[0] for part in parts)) for parts in (carried, lessons)]
    if twice := sorted(own[0] & own[1]):
        raise ValueError(f"your cells define {', '.join(twice)}, and so does the new version")
