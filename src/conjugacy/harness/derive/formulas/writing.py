"""A conditional's terms, laid out as equations."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.harness.claims import number
from conjugacy.harness.density import Density
from conjugacy.harness.derive.conditionals import Conditional
from conjugacy.harness.derive.formulas.terms import TermWriter, Written
from conjugacy.harness.symbols import (
    LATEX,
    TEXT,
    ConditionalFormula,
    Equation,
    Expr,
    Lettering,
    Summand,
    algebra,
    matrices,
)

# The usual parameters, from the natural ones.
_CENTRE_AND_WIDTH = (lambda p: p("shift") / p("precision"), lambda p: p("precision") ** -0.5)
_USUAL: dict[str, Sequence[Callable[[Callable[..., Expr]], Expr] | None]] = {
    "Normal": _CENTRE_AND_WIDTH,
    "TruncatedNormal": _CENTRE_AND_WIDTH,
    "LogNormal": _CENTRE_AND_WIDTH,
    "MultivariateNormal": (
        lambda p: matrices.matmul(p("cov", 2, 2), p("shift", 2)),
        lambda p: matrices.inverse(p("precision", 2, 2)),
    ),
    "Wishart": (None, lambda p: matrices.inverse(p("inverse_scale", 2, 2))),
    "VonMises": (
        lambda p: algebra.call("atan2", p("sin"), p("cos")),
        lambda p: (p("cos") ** 2 + p("sin") ** 2) ** 0.5,
    ),
    "Poisson": (lambda p: algebra.call("exp", p("log_rate")),),
}
_BOUNDS = ("lower", "upper", "minimum")
_LEGEND = {
    "count(": "count(z) is how often z picks each component",
    " by ": "Σ(x by z) adds up x over the places where z picks each component",
    "tailsum(": "tailsum(x) adds up x from each place to the end",
    " at [": "(x at [i]) is x in that place, and 0 elsewhere",
}


def formula_of(
    density: Density,
    found: Conditional,
    point: Mapping[str, Any] | None = None,
    site: tuple[int, ...] = (),
) -> ConditionalFormula:
    """The conditional in the model's names, with numbers for each term that cannot be written.

    Args:
        density: The model.
        found: The numbers that each formula must reproduce.
        point: The values of all the variables at which they hold, if not `found.at`.
        site: The component that `found` describes, if not the whole variable.
    """
    subject = found.name + "²" * (found.power == 2)
    subject += f" | {', '.join(found.given)}" if found.given else ""
    if found.family is None:
        return ConditionalFormula(found.name, f"{subject} has no known family: {found.why_not}")
    point = found.at if point is None else point
    with np.errstate(all="ignore"):
        writer = TermWriter(density, found, point, site)
        sums = {
            parameter: list(filter(None, (writer.term(parameter, f) for f in found.terms)))
            for parameter in found.natural
        }
        bounds = {name: writer.bound(name) for name in _BOUNDS if name in found.parameters}
    terms = [*(t for each in sums.values() for t in each), *(end for end, _ in bounds.values())]
    names = {part.name for term in terms for part in term.expression.walk()}
    layout = _Equations(found, frozenset(names))
    equations = (
        *(layout.equation(parameter, each, each) for parameter, each in sums.items()),
        *layout.usual(),
        *(layout.equation(parameter, [end], ends) for parameter, (end, ends) in bounds.items()),
    )
    heading = f"{subject} ~ {found.family}"
    if "logits" not in sums:
        heading += f"({', '.join(layout.symbol(name, TEXT) for name in found.parameters)})"
    if found.units:
        unit = "component" if found.units == density.shapes[found.name] else "row"
        heading += f", each {unit} independently"
    notes = _notes(density, found, point, terms, equations)
    return ConditionalFormula(found.name, heading, equations, tuple(dict.fromkeys(notes)))


def _notes(
    density: Density,
    found: Conditional,
    point: Mapping[str, Any],
    terms: Sequence[Written],
    equations: Sequence[Equation],
) -> Iterator[str]:
    yield from (f"where {text}" for term in terms for text in TEXT.definitions(term.expression))
    for sign, meaning in _LEGEND.items():
        if any(sign in equation.text for equation in equations):
            yield f"where {meaning}"
    scopes = [density.scopes.get(t.factor, found.given) for t in terms if not t.is_symbolic]
    if read := [name for name in found.given if any(name in scope for scope in scopes)]:
        values = ", ".join(f"{name} = {number(point[name], 4)}" for name in read)
        yield f"where the numbers in ⟨ ⟩ hold at {values}"


@dataclass(frozen=True)
class _Equations:
    found: Conditional
    taken: frozenset[str | None]  # the model's names, from which a prime sets a parameter apart

    def symbol(self, parameter: str, notation: Lettering) -> str:
        if parameter == "logits":
            return notation.applied("log P", notation.name(self.found.name))
        word = notation.word(parameter)
        return notation.primed(word) if parameter in self.taken else word

    def usual(self) -> Iterator[Equation]:
        def named(parameter: str, *shape: int) -> Expr:
            return algebra.word(parameter, shape, primed=parameter in self.taken)

        rules = _USUAL.get(str(self.found.family), ())
        for parameter, rule in zip(self.found.parameters, rules, strict=False):
            if rule:
                yield self.equation(parameter, [Written("", rule(named))], [])

    def equation(
        self, parameter: str, terms: Sequence[Written], sources: Sequence[Written]
    ) -> Equation:
        def pieces(notation: Lettering) -> list[str]:
            shown = [piece for term in terms for piece in _pieces(term, notation)] or ["0"]
            shown += [notation.word("constant")] * (parameter == "logits")
            return [
                f"{self.symbol(parameter, notation)} = {shown[0]}",
                *map(notation.onward, shown[1:]),
            ]

        latex = None
        with suppress(ValueError):
            latex = tuple(pieces(LATEX))
        return Equation(parameter, " ".join(pieces(TEXT)), latex, tuple(map(_summand, sources)))


def _pieces(term: Written, notation: Lettering) -> list[str]:
    if term.is_symbolic:
        return [notation(part) for part in algebra.terms(term.expression)]
    return [notation.bracketed(notation(term.expression), "⟨⟩")]


def _summand(term: Written) -> Summand:
    latex = None
    with suppress(ValueError):
        latex = LATEX.added(_pieces(term, LATEX))
    return Summand(term.factor, TEXT.added(_pieces(term, TEXT)), latex, term.is_symbolic)
