"""What the Python inside a formula reads, and whether it treats each row on its own."""

import ast
import builtins
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from conjugacy.tables.formulas.aliases import CONTRASTS, as_label
from conjugacy.tables.formulas.functions import ADDED, CONSTANTS, FUNCTIONS, MAKE_LEVELS

# These remember what they learned from the data, such as a mean or knots.
_LEARNERS = frozenset(["scale", "center", "standardize", "poly", "bs", "cr", "cs", "cc"])
_BY_ROW = frozenset(["I", "C", "abs", "pow", "log", "log2", "log10", "exp", "exp2", "exp10"])
_NUMPY_BY_ROW = frozenset(["where", "clip", "round", "isin", "sinc"])
_METHODS_BY_ROW = frozenset(["astype", "clip", "round", "isin", "between", "abs"])


@dataclass(frozen=True)
class Expression:
    """One factor of a formula, such as `x`, `log(x)` or `C(g, Sum)`."""

    text: str  # with aliases
    columns: tuple[str, ...]
    levels_of: str | None = None  # the column, if this is C(column, ...)
    by_row: bool = True  # once it has learned, a row's value depends on that row alone
    learns: bool = False
    makes_levels: bool = False  # other than those of a column
    has_caret: bool = False


def expression(text: str, table: Collection[str] = ()) -> Expression:
    """Analyse a piece of Python, whose columns are under their aliases.

    `table` has the names of the table's columns, which tell whether `pi` is one of them.
    """
    tree = ast.parse(text.strip(), mode="eval").body
    nodes = list(ast.walk(tree))
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    constants = CONSTANTS.keys() - {name.lower() for name in table}
    columns = [as_label(name) for name in _variables(nodes, calls) if name not in constants]
    marked = isinstance(tree, ast.Call) and _name(tree) in MAKE_LEVELS
    of_column = marked and bool(calls[0].args) and isinstance(calls[0].args[0], ast.Name)
    wheres = [
        call
        for call in calls
        if _name(call) in ("np.where", *MAKE_LEVELS) or "astype" in _name(call)
    ]
    return Expression(
        text,
        tuple(dict.fromkeys(columns)),
        levels_of=columns[0] if of_column and len(columns) == 1 else None,
        by_row=all(map(_by_row, calls)) and not any(map(_spans_rows, nodes)),
        learns=any(_name(call) in _LEARNERS for call in calls),
        makes_levels=bool(wheres) and not of_column and (marked or "'" in text or "str" in text),
        has_caret=any(isinstance(node, ast.BitXor) for node in nodes),
    )


def _name(call: ast.Call) -> str:
    return ast.unparse(call.func)


def _variables(nodes: list[ast.AST], calls: list[ast.Call]) -> list[str]:
    """Names that are neither called, nor bound in the expression, nor part of the language."""
    called = {id(call.func) for call in calls}
    # A column may be named like a function, as in I(max - min).
    settings = {id(arg) for call in calls if _name(call) in MAKE_LEVELS for arg in call.args[1:]}
    settings |= {id(arg) for call in calls if _name(call).endswith("astype") for arg in call.args}
    settings |= {id(keyword.value) for call in calls for keyword in call.keywords}
    names = [node for node in nodes if isinstance(node, ast.Name) and id(node) not in called]
    bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)} | {"np", "contr"}
    return [
        name.id
        for name in names
        if name.id not in bound
        and not (id(name) in settings and (name.id in FUNCTIONS or hasattr(builtins, name.id)))
    ]


def _by_row(call: ast.Call) -> bool:
    owner, _, name = _name(call).rpartition(".")
    if owner == "np":
        return name in _NUMPY_BY_ROW or isinstance(getattr(np, name, None), np.ufunc)
    if owner:
        return owner == "contr" or name in _METHODS_BY_ROW
    return name in ADDED or name in _BY_ROW | _LEARNERS | CONTRASTS


def _spans_rows(node: ast.AST) -> bool:
    """Indexing and attributes, as in x[0] or x.size, look beyond the row."""
    if isinstance(node, ast.Attribute):
        return ast.unparse(node.value) not in ("np", "contr") and node.attr not in _METHODS_BY_ROW
    return isinstance(node, ast.Subscript | ast.MatMult)
