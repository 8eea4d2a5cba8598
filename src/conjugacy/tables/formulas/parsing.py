"""Formulas, parsed by formulaic and refused where it would silently mean something else."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import formulaic
from formulaic.errors import FormulaicError
from formulaic.parser.algos.tokenize import tokenize
from formulaic.parser.types import Factor, Token

from conjugacy.errors import InputError
from conjugacy.tables.formulas.aliases import alias, as_label, as_typed, with_aliases
from conjugacy.tables.formulas.expressions import Expression, expression


@dataclass(frozen=True)
class ParsedFormula:
    """A formula with one `~`, its `.` spelled out."""

    text: str
    left: Any
    right: Any
    factors: tuple[Expression, ...]
    predictors: tuple[str, ...]  # the columns that the right side reads
    in_typed_order: bool  # `right` is sorted by degree, which may have moved a term

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for factor in self.factors for name in factor.columns))


def mentioned(text: str) -> list[str]:
    """The columns that a formula names, which is known before the table is opened."""
    return _columns(_tokens(text))


def parse(text: str, others: Sequence[str]) -> ParsedFormula:
    """Parse a formula. `others` are the columns that `.` may stand for."""
    tokens = _tokens(text)
    responses = _columns(tokens[: [token.token for token in tokens].index("~")])
    named = {as_label(t.token): t.token for t in tokens if t.kind is Token.Kind.NAME}
    available = [named.get(name, alias(name)) for name in others if name not in responses]
    with _explained(text):
        context = {"__formulaic_variables_available__": available}
        sides: Any = formulaic.Formula(with_aliases(text), _context=context)
        typed: Any = formulaic.Formula(with_aliases(text), _context=context, _ordering="none")
        left, right = _factors(sides.lhs, others), _factors(sides.rhs, others)
    if not left or not len(sides.rhs):
        raise InputError(f"The formula {text!r} needs a term on each side of '~', as in 'y ~ 1'.")
    predictors = tuple(dict.fromkeys(name for factor in right for name in factor.columns))
    before, after = ([term for term in side.rhs if term != "1"] for side in (typed, sides))
    return ParsedFormula(text, sides.lhs, sides.rhs, (*left, *right), predictors, before == after)


def _factors(terms: Any, table: Sequence[str]) -> list[Expression]:
    factors = dict.fromkeys(factor for term in terms for factor in term.factors)
    return [
        Expression(factor.expr, (as_label(factor.expr),))
        if factor.eval_method is Factor.EvalMethod.LOOKUP
        else expression(factor.expr, table)
        for factor in factors
        if factor.eval_method is not Factor.EvalMethod.LITERAL
    ]


def _columns(tokens: Sequence[Token]) -> list[str]:
    names: list[str] = []
    for token in tokens:
        if token.kind is Token.Kind.NAME:
            names.append(as_label(token.token))
        elif token.kind is Token.Kind.PYTHON:
            names.extend(expression(token.token).columns)
    return list(dict.fromkeys(names))


@contextmanager
def _explained(text: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (FormulaicError, SyntaxError, ValueError, IndexError) as error:
        cause = re.sub(r"\x1b\[[\d;]*m", "", getattr(error, "msg", str(error))).split("\n")[0]
        raise InputError(
            f"Cannot read the formula {text!r}: {as_typed(cause).rstrip('.')}. A column name with "
            "spaces or signs goes in backticks, and arithmetic or a comparison inside I()."
        ) from None


def _tokens(text: str) -> list[Token]:
    if not isinstance(text, str):
        raise InputError(
            f"A formula is text, as in 'y ~ x', not a {type(text).__name__}. The data come first."
        )
    with _explained(text):
        tokens = list(tokenize(with_aliases(text)))
        for index, token in enumerate(tokens):
            if token.kind is Token.Kind.PYTHON and expression(token.token).has_caret:
                term = as_typed(token.token)
                raise InputError(f"In {term}, '^' is not a power. Write '**' in its place.")
            if token.kind is Token.Kind.OPERATOR:
                _refuse_idle_power(tokens, index)
    # The tokenizer joins signs that touch, as in "~ -1".
    signs = [(i, t.token) for i, t in enumerate(tokens) if t.kind is Token.Kind.OPERATOR]
    tildes = [index for index, sign in signs if "~" in sign]
    if len(tildes) != 1 or tildes == [0]:
        raise InputError(
            f"A formula is a response, '~' and its terms, as in 'y ~ x'; got {text!r}."
        )
    if any("|" in sign for _, sign in signs):
        raise InputError(
            f"The formula {text!r} has a '|', but there are no random effects here. Add the group "
            "as a term, as in C(group); a column name that holds '|' goes in backticks."
        )
    if any(index < tildes[0] and sign != "+" for index, sign in signs):
        raise InputError(
            f"Left of '~' in {text!r}, '+' lists several responses and no other sign applies. "
            "Put arithmetic inside I(), as in 'I(after - before) ~ x'."
        )
    _refuse_numbers(tokens)
    tokens[tildes[0]] = Token("~", kind=Token.Kind.OPERATOR)
    return tokens


def _refuse_numbers(tokens: Sequence[Token]) -> None:
    """2:x would double x, and still name its coefficient x."""
    for before, token in pairwise(tokens):
        power = before.token in ("^", "**")
        if token.kind is Token.Kind.VALUE and token.token not in ("0", "1", ".") and not power:
            name = token.token.strip("'\"")
            raise InputError(
                f"In a formula, {token.token} is not a term. Put arithmetic inside I(), as in "
                f"I(x / 100), and the name of a column in backticks: `{name}`."
            )


def _refuse_idle_power(tokens: Sequence[Token], index: int) -> None:
    """x^2, x**2 and x*x all mean x. Only a sum, as in (a + b)^2, has interactions to add."""
    sign, before, after = tokens[index].token, tokens[:index], tokens[index + 1 : index + 2]
    if not (before and after):
        return
    if sign.rstrip("+-") in ("^", "**"):
        base, power = _last_operand(before), after[0].token
        terms = {t.token for t in base if t.kind in (Token.Kind.NAME, Token.Kind.PYTHON)}
        if len(terms) > 1 or any(token.token == "." for token in base):
            return
    elif sign in ("*", ":") and before[-1].token == after[0].token:
        base, power = before[-1:], "2"
    else:
        return
    written = as_typed("".join(token.token for token in base))
    raise InputError(
        f"In a formula, {written}{sign}{as_typed(after[0].token)} is not a power: it would add no "
        f"term beyond {written}. Write I({written}**{power})."
    )


def _last_operand(tokens: Sequence[Token]) -> Sequence[Token]:
    depth = 0
    for start in reversed(range(len(tokens))):
        if tokens[start].kind is Token.Kind.CONTEXT:
            depth += 1 if tokens[start].token in ")]" else -1
        if depth <= 0:
            return tokens[start:]
    return tokens
