"""Kernels from text. The text is parsed and walked, never run."""

import ast
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from conjugacy.analytic.gp.algebra import CovarianceFunction
from conjugacy.analytic.gp.kernels import Constant, Linear, Matern, Periodic, SquaredExponential
from conjugacy.errors import InputError, require_at_most
from conjugacy.labels import columns_named

MAX_KERNEL_CHARACTERS = 5_000
MAX_KERNEL_PARTS = 100

_KINDS = {kind.word: kind for kind in (SquaredExponential, Matern, Periodic, Linear, Constant)}
_ALIASES = {"rbf": "se", "squaredexponential": "se", "matérn": "matern"}
_HOW = f'Join {", ".join(_KINDS)} with + and *, as in "se(length=2) + periodic(period=1)".'


def parse_kernel(text: str, names: Sequence[str] | None = None) -> CovarianceFunction:
    """Read an expression such as "se + se * periodic(period=1, columns=year)".

    `names` are the columns of X, by which `columns=` may then refer to them.

    Args:
        text: The expression.
        names: The labels of the columns of X. A factor's name stands for all of its columns.

    Example:
        >>> print(parse_kernel("se(length=2, columns=year)", names=["month", "year"]))
        se(length=2, columns=1)
    """
    shorter = "Write a shorter kernel."
    require_at_most(len(text), MAX_KERNEL_CHARACTERS, "characters in a kernel", shorter)
    require_at_most(sum(map(text.count, "+*")) + 1, MAX_KERNEL_PARTS, "parts of a kernel", shorter)
    try:
        return _kernel(ast.parse(text.strip(), mode="eval").body, list(names or ()))
    except (SyntaxError, RecursionError):
        raise InputError(f"Cannot read the kernel {text!r}. {_HOW}") from None


def _kernel(node: ast.expr, names: list[str]) -> CovarianceFunction:
    match node:
        case ast.BinOp(left, ast.Add(), right):
            return _kernel(left, names) + _kernel(right, names)
        case ast.BinOp(left, ast.Mult(), right):
            return _kernel(left, names) * _kernel(right, names)
        case ast.Name(word):
            return _basic(word, [], names)
        case ast.Call(ast.Name(word), [], keywords):
            return _basic(word, keywords, names)
        case ast.Call(ast.Name(word)):
            raise InputError(f"Name each setting of {word}, as in se(length=2, sd=1).")
    raise InputError(f"{ast.unparse(node)!r} is not a kernel. {_HOW}")


def _basic(word: str, keywords: list[ast.keyword], names: list[str]) -> CovarianceFunction:
    kind = _KINDS.get(_ALIASES.get(word.lower(), word.lower()))
    if kind is None:
        raise InputError(f"There is no kernel named {word!r}. {_HOW}")
    known = [field.name for field in reversed(fields(kind))]
    settings: dict[str, Any] = {}
    for keyword in keywords:
        if keyword.arg is None or keyword.arg not in known:
            raise InputError(f"{word} has no setting {keyword.arg!r}. It has {', '.join(known)}.")
        if keyword.arg in settings:
            raise InputError(f"{word} is given {keyword.arg} twice.")
        value = keyword.value
        items = value.elts if isinstance(value, ast.Tuple | ast.List) else [value]
        read: list[float] = []
        for item in items:
            read += _columns(item, names) if keyword.arg == "columns" else [_number(item)]
        settings[keyword.arg] = read[0] if len(read) == 1 else tuple(read)
    return kind(**settings)


def _number(node: ast.expr) -> float:
    match node:
        case ast.Constant(int(value) | float(value)) if not isinstance(value, bool):
            return float(str(value))  # by way of text, so that a huge integer is infinity
        case ast.UnaryOp(ast.USub(), operand):
            return -_number(operand)
        case ast.BinOp(top, ast.Div(), bottom) if _number(bottom) != 0:
            return _number(top) / _number(bottom)
    raise InputError(f"{ast.unparse(node)!r} in the kernel is not a number.")


def _columns(node: ast.expr, names: list[str]) -> list[int]:
    match node:
        case ast.Constant(int(position)):
            return [position]
        case ast.Name(name) | ast.Constant(str(name)) if columns_named(name, names):
            return columns_named(name, names)
    known = f"Its columns are {', '.join(names)}." if names else "Give its position, from 0."
    raise InputError(f"The kernel reads {ast.unparse(node)}, which is not a column of X. {known}")
