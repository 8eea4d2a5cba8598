"""Every small slip that can be made in some Python source, one at a time.

    for mutant in mutants(inspect.getsource(function)):
        exec(mutant.source, names)

Nothing here runs the source, so some mutants raise, and some compute what the original does.
A line that ends in `# from a, b` says which factor of the model each term of its sum comes from.
"""

import ast
import copy
import itertools
import re
import textwrap
from dataclasses import dataclass

WRAPPERS = {"abs", "sqrt", "log", "exp", "square", "inv"}  # calls that are easily forgotten


@dataclass(frozen=True)
class Mutant:
    kind: str
    function: str
    change: str  # the statement as it now reads
    source: str
    factor: str | None = None  # whose whole term was dropped, halved or doubled, if any

    def __str__(self):
        return f"{self.kind} in {self.function}: {self.change}"


def mutants(source, functions=None):
    """The distinct mutants of the top-level functions of `source`, or of those named."""
    source = textwrap.dedent(source)
    found = {}
    for function in ast.parse(source).body:
        if isinstance(function, ast.FunctionDef) and function.name in (
            functions or [function.name]
        ):
            for mutant in _of_function(function, source.splitlines()):
                found.setdefault(mutant.source, mutant)
    return list(found.values())


def _of_function(function, lines):
    nodes = list(ast.walk(function))
    local = {n.arg for n in nodes if isinstance(n, ast.arg)}
    local |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    for statement in nodes:
        if not isinstance(statement, ast.Assign | ast.AugAssign | ast.Return | ast.Expr):
            continue
        if statement.value is None or _is_text(statement.value):
            continue
        first, last = statement.lineno - 1, statement.end_lineno - 1
        start = lines[first].encode()[: statement.col_offset].decode()
        end = lines[last].encode()[statement.end_col_offset :].decode()
        for kind, changed, factor in _of_statement(statement, local, end):
            change = ast.unparse(changed)
            if change != ast.unparse(statement):
                text = "\n".join([*lines[:first], start + change + end, *lines[last + 1 :], ""])
                yield Mutant(kind, function.name, change, text, factor)


def _of_statement(statement, local, comment):
    """Whole terms come first, so that a mutant which can be made in two ways keeps its factor."""
    if sources := re.search(r"# from (.+)", comment):
        for (term, parent), factor in zip(
            _terms(statement.value), sources[1].split(", "), strict=True
        ):
            yield "drop a term", _replace(statement, parent, _without(parent, term)), factor
            for kind, new in _scaled(term):
                yield kind, _replace(statement, term, new), factor
    if _changes_in_place(statement):
        yield "drop a line", ast.Pass(), None
    for kind, new in _scaled(statement.value):
        yield kind, _replace(statement, statement.value, new), None
    for node in ast.walk(statement):
        for kind, old, new in _of_node(node):
            yield kind, _replace(statement, old, new), None
    used = {n.id for n in ast.walk(statement.value) if isinstance(n, ast.Name)} & local
    for a, b in itertools.combinations(sorted(used), 2):
        swapped = copy.deepcopy(statement)
        for name in ast.walk(swapped.value):
            if isinstance(name, ast.Name):
                name.id = {a: b, b: a}.get(name.id, name.id)
        yield "swap two names", swapped, None


def _of_node(node):
    """Each slip at one node, as its kind, the node to replace and what replaces it."""
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
            flipped = ast.Sub() if isinstance(sign, ast.Add) else ast.Add()
            yield "flip a sign", node, ast.BinOp(left, flipped, right)
            for term in (left, right):
                yield "drop a term", node, _without(node, term)
                yield from ((kind, term, new) for kind, new in _scaled(term))
        case ast.BinOp(left, ast.Mult() | ast.Div() as operator, right):
            yield "drop a multiplier", node, left
            if isinstance(operator, ast.Mult):
                yield "drop a multiplier", node, right
            else:
                yield "multiply for divide", node, ast.BinOp(left, ast.Mult(), right)
        case ast.BinOp(left, ast.Pow()):
            yield "drop a root or a power", node, left
        case ast.UnaryOp(ast.USub(), operand):
            yield "flip a sign", node, operand
        case ast.Attribute(value, "T"):
            yield "drop a transpose", node, value
        case ast.Call(ast.Name("len")):
            yield from (("off by one", node, new) for new in _shifted(node))
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), [inner]) if name in WRAPPERS:
            yield f"drop {name}", node, inner
        case ast.Call(_, arguments, keywords):
            for argument in [*arguments, *(k.value for k in keywords if k.arg != "axis")]:
                yield from ((kind, argument, new) for kind, new in _scaled(argument))
        case ast.Subscript(_, index):
            for part in index.elts if isinstance(index, ast.Tuple) else [index]:
                for end in [part.lower, part.upper] if isinstance(part, ast.Slice) else [part]:
                    if end is not None and ast.unparse(end) not in ("None", "..."):
                        yield from (("shift an index", end, new) for new in _shifted(end))


def _terms(node, parent=None):
    """The terms of a sum from left to right, each with the sum that holds it."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        return [*_terms(node.left, node), (node.right, node)]
    return [(node, parent)]


def _without(total, term):
    if term is total.right:
        return total.left
    return total.right if isinstance(total.op, ast.Add) else ast.UnaryOp(ast.USub(), total.right)


def _scaled(node):
    if not isinstance(node, ast.Starred | ast.List | ast.Tuple | ast.Dict) and not _is_text(node):
        yield "halve", ast.BinOp(node, ast.Div(), ast.Constant(2))
        yield "double", ast.BinOp(ast.Constant(2), ast.Mult(), node)


def _shifted(node):
    return [ast.BinOp(node, sign, ast.Constant(1)) for sign in (ast.Add(), ast.Sub())]


def _is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _changes_in_place(statement):
    if isinstance(statement, ast.Assign):
        return isinstance(statement.targets[0], ast.Subscript)
    return not isinstance(statement, ast.Return)


def _replace(statement, old, new):
    # deepcopy takes whatever its memo holds for an object in place of a copy.
    return copy.deepcopy(statement, {id(old): new})
