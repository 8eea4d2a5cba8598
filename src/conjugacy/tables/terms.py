"""The terms of a design, as parts from which smaller formulas are written."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from formulaic.errors import FormulaicError
from formulaic.parser.algos.tokenize import tokenize
from formulaic.parser.types import Factor

from conjugacy.tables.formulas import as_typed, mentioned, parse
from conjugacy.tables.matrices import Design
from conjugacy.tables.quoting import quoted


@dataclass(frozen=True)
class FormulaTerm:
    """`needs` are the terms without which a formula would code this one in other columns."""

    text: str  # as it is typed in a formula
    columns: tuple[int, ...]
    needs: frozenset[str]


def count_named(formula: str) -> int:
    """How many terms a formula has before any table fills in its `.`, the intercept aside."""
    return sum(term != "1" for term in parse(formula, mentioned(formula)).right)


def response(design: Design) -> str:
    """The left side of the formula."""
    return " + ".join(map(_typed, design._encoder.formula.left))


def terms(design: Design) -> list[FormulaTerm]:
    """Those that make columns, other than the intercept.

    A term with levels gets only the columns that earlier terms leave open: `x:g` stands for x too,
    unless x is there.
    """
    spec = design._encoder.right
    levels = {factor.expr for factor in spec.factor_contrasts}
    owners: dict[frozenset[str], str] = {}
    found = []
    for term, columns in spec.term_indices.items():
        text, factors = _typed(term), {f.expr for f in term.factors if not _is_number(f)}
        if factors and columns:
            parts = [frozenset(factors - set(gone)) for gone in _subsets(factors & levels)]
            needs = {owners.setdefault(part, text) for part in parts if part} - {text}
            found.append(FormulaTerm(text, tuple(columns), frozenset(needs)))
    return found


def _subsets(names: set[str]) -> Iterable[tuple[str, ...]]:
    return (chosen for size in range(len(names) + 1) for chosen in combinations(names, size))


def _is_number(factor: Factor) -> bool:
    return factor.eval_method is Factor.EvalMethod.LITERAL


def _typed(term: Any) -> str:
    return ":".join(map(_quoted, term.factors))


def _quoted(factor: Factor) -> str:
    text = factor.expr
    if factor.eval_method is Factor.EvalMethod.LOOKUP:
        return as_typed(text) if text.isidentifier() else quoted(text)
    return as_typed(text if _is_number(factor) or _is_call(text) else f"{{{text}}}")


def _is_call(text: str) -> bool:
    try:
        return [token.token for token in tokenize(text)] == [text]
    except FormulaicError:
        return False
