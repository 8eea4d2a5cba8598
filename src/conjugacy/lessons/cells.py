"""A notebook's cells, read from its source and run from top to bottom without marimo."""

import ast
import re
import textwrap
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Cell:
    code: str
    hidden: bool
    path: Path

    @property
    def prose(self) -> str | None:
        """The Markdown, if the cell is one `mo.md(...)`."""
        match ast.parse(self.code).body:
            case [ast.Expr(ast.Call(ast.Attribute(attr="md"), [ast.Constant(str(text))]))]:
                return textwrap.dedent(text).strip()
        return None

    def run(self, namespace: dict[str, Any]) -> Any:
        """The value of the cell's last expression, which is what a notebook shows."""
        tree = ast.parse(self.code)
        last = tree.body[-1]
        if isinstance(last, ast.Expr):
            tree.body.pop()
        name = f"<a cell of {self.path.name}>"
        exec(compile(tree, name, "exec"), namespace)
        if isinstance(last, ast.Expr):
            return eval(compile(ast.Expression(last.value), name, "eval"), namespace)
        return None


def read_cells(path: Path) -> list[Cell]:
    source = path.read_text(encoding="utf-8")
    lines = source.replace("    import marimo as mo\n", "\n").splitlines()
    cells = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.With):
            marker, first, last = node.items[0].context_expr, node.lineno + 1, node.end_lineno
        elif isinstance(node, ast.FunctionDef):
            marker, first, last = node.decorator_list[0], node.lineno, node.end_lineno
            if "app.cell" in ast.unparse(marker):  # its signature and its return are marimo's
                body = [each for each in node.body if not isinstance(each, ast.Return)]
                first, last = body[0].lineno, body[-1].end_lineno
        else:
            continue
        code = textwrap.dedent("\n".join(lines[first - 1 : last])).strip()
        cells.append(Cell(code, "hide_code=True" in ast.unparse(marker), path))
    return cells


def relinked(prose: str, suffix: str, exported: Collection[str]) -> str:
    """With marimo's links to other lessons turned into links to exported files.

    A link to a lesson whose stem is not among `exported` becomes its bare title.
    """

    def link(found: re.Match[str]) -> str:
        title, stem = found.groups()
        return f"[{title}]({stem}{suffix})" if stem in exported else title

    return re.sub(r"\[([^]]+)\]\(\?file=(\w+)\.py\)", link, prose)
