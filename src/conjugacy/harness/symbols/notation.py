"""Expressions as plain text and as LaTeX."""

import math
import re
from collections.abc import Sequence
from enum import IntEnum

from conjugacy.harness.symbols.algebra import ONE, Expr, base_and_exponent, factors, multiply, terms
from conjugacy.harness.symbols.arrays import bare


class Binding(IntEnum):
    """How tightly a printed expression holds together. A looser one needs brackets."""

    SUM = 0
    PRODUCT = 1
    PREFIX = 2  # Σ x or log x, which would swallow whatever followed
    MATMUL = 3
    POWER = 4
    ATOM = 5


type Printed = tuple[str, Binding]


class Lettering:
    """Plain text. `LATEX` differs only in the symbols below and in its few short methods."""

    minus, times, space, at, dots = "−", "·", " ", " @ ", "…"
    sum, transposed, inverted, kron, by = "Σ", "ᵀ", "⁻¹", " ⊗ ", " by "

    def __call__(self, e: Expr) -> str:
        return self._printed(e)[0]

    def name(self, name: str) -> str:
        """A name of the user's."""
        return name

    def word(self, word: str) -> str:
        """A word of our own."""
        return word

    def number(self, value: float) -> str:
        return f"{value:.6g}".replace("inf", "∞").replace("-", self.minus, value < 0)

    def bracketed(self, text: str, ends: str = "()") -> str:
        return f"{ends[0]}{text}{ends[1]}"

    def subscript(self, text: str, below: str) -> str:
        return f"{text}_{below}"

    def raised(self, base: str, exponent: Printed) -> str:
        short = {"2": "²", "3": "³"}.get(exponent[0])
        return base + (short or "^" + self._within(exponent, Binding.ATOM))

    def root(self, inner: Printed) -> str:
        return "√" + self._within(inner, Binding.ATOM)

    def fraction(self, above: str, below: Printed) -> str:
        return f"{above}/{self._within(below, Binding.POWER)}"

    def sign(self, comparison: str) -> str:
        return comparison

    def primed(self, text: str) -> str:
        return text + "′"

    def added(self, parts: Sequence[str]) -> str:
        """Printed terms as a sum, in which a leading minus becomes a subtraction."""
        return " ".join([parts[0], *map(self.onward, parts[1:])])

    def onward(self, term: str) -> str:
        """A term that follows another."""
        return f"{self.minus} {term[1:]}" if term.startswith(self.minus) else f"+ {term}"

    def applied(self, function: str, *arguments: str) -> str:
        return self.word(function) + self.bracketed(", ".join(arguments))

    def definitions(self, e: Expr) -> list[str]:
        """What each J in the expression stands for."""
        maps = dict.fromkeys(part for part in e.walk() if part.op == "jacobian")
        return [f"{self(j)}{self.at}{self(j.args[1])} = {self(j.args[0])}" for j in maps]

    def _within(self, printed: Printed, binding: Binding) -> str:
        return printed[0] if printed[1] >= binding else self.bracketed(printed[0])

    def _operand(self, e: Expr, binding: Binding = Binding.ATOM) -> str:
        return self._within(self._printed(e), binding)

    def _printed(self, e: Expr) -> Printed:
        match e.op:
            case "spread":
                return self._printed(e.args[0])
            case "add":
                return self.added([self(term) for term in terms(e)]), Binding.SUM
            case "number" | "product" | "power" | "sum":
                return self._product(e)
            case "call" if e.detail == "log" and self._printed(e.args[0])[1] == Binding.ATOM:
                return self.word("log") + self.space + self(e.args[0]), Binding.PREFIX
            case "transpose" | "inverse":
                mark = self.transposed if e.op == "transpose" else self.inverted
                return self._operand(e.args[0]) + mark, Binding.POWER
            case "kron":
                return self.kron.join(self._operand(a, Binding.POWER) for a in e.args), Binding.SUM
            case "matmul" | "gram" | "quadratic" | "outer":
                return self._matrix_product(e), Binding.MATMUL
            case "logdet":
                inner = self.bracketed(self(e.args[0]), "||")
                return self.word("log") + self.space + inner, Binding.PREFIX
            case "reshape" if [n for n in e.shape if n > 1] == [
                n for n in e.args[0].shape if n > 1
            ]:
                return self._printed(e.args[0])
        return self._atom(e), Binding.ATOM

    def _atom(self, e: Expr) -> str:
        match e.op:
            case "variable" | "data":
                return self.name(str(e.name))
            case "word":
                return (
                    self.primed(self.word(e.detail[0])) if e.detail[1] else self.word(e.detail[0])
                )
            case "count":
                return str(e.detail)
            case "row":
                return "ijklmn"[e.detail]
            case "constant":
                return self.array(e.shape, e.detail[0])
            case "jacobian":
                return self.subscript("J", self.name(e.detail))
            case "diag" if bare(e.args[0]) == ONE:
                return "I"
            case "compare" | "ordered":
                sign = self.sign(e.detail or "≤")
                return self.bracketed(f"{self(e.args[0])} {sign} {self(e.args[1])}", "[]")
            case "index":
                return self._operand(e.args[0]) + self.bracketed(self._places(e), "[]")
            case "scatter":
                return self._scatter(e)
            case "join":
                return self.bracketed(", ".join(map(self, e.args)), "[]")
            case "reshape":
                return self.applied("vec" if len(e.shape) == 1 else "reshape", self(e.args[0]))
            case "trace":
                return self.applied("tr", self._chain(e.args))
            case "call" if e.detail == "abs":
                return self.bracketed(self(e.args[0]), "||")
        return self.applied(e.detail if e.op == "call" else e.op, *map(self, e.args))

    def array(self, shape: tuple[int, ...], first: Sequence[float]) -> str:
        """A vector by its first entries, and a larger array by its shape."""
        if sum(n > 1 for n in shape) > 1:
            size = self.sign("×").join(map(str, shape))
            return self.bracketed(size + self.space + self.word("array"), "[]")
        shown = [self.number(float(f"{value:.4g}")) for value in first]
        return self.bracketed(
            ", ".join(shown if math.prod(shape) <= 4 else [*shown[:2], self.dots]), "[]"
        )

    def _places(self, e: Expr) -> str:
        indices = iter(e.args[1:])

        def sliced(ends: Sequence[int | None]) -> str:
            shown = ["" if end is None else self.number(end) for end in ends]
            return ":".join(shown if shown[2] else shown[:2])

        return ", ".join(self(next(indices)) if at is None else sliced(at) for at in e.detail)

    def _scatter(self, e: Expr) -> str:
        weight, places = e.args[0], self._places(e)
        if not any(index.shape for index in e.args[1:]):  # each place is read once at most
            words = [self(weight), self.word("at"), self.bracketed(places, "[]")]
            return self.bracketed(self.space.join(words))
        if weight == ONE:
            return self.applied("count", places)
        return self.sum + self.bracketed(self._operand(weight, Binding.PRODUCT) + self.by + places)

    def _chain(self, parts: Sequence[Expr]) -> str:
        return self.at.join(self._operand(part, Binding.MATMUL) for part in parts)

    def _matrix_product(self, e: Expr) -> str:
        if e.op == "matmul":
            return self._chain(e.args)
        side = self._operand(e.args[0])
        if e.op == "outer":
            return side + self.space + side + self.transposed
        middle = self._operand(e.args[1], Binding.MATMUL)
        middle = self.applied("diag", self(e.args[1])) if e.op == "gram" else middle
        return self.at.join([side + self.transposed, middle, side])

    def _product(self, e: Expr) -> Printed:
        """Such as −2 a Σ x²/(3 b). What a last Σ adds up runs on to the end of the term."""
        coefficient, parts = factors(e)
        sums = [part for part in parts if part.op == "sum"][-1:]
        above, below = self._sides(abs(coefficient), [p for p in parts if p not in sums], not parts)
        lead = ""
        if sums:
            inner = bare(sums[0].args[0])
            scale, inside = factors(inner)
            sigma = self.sum
            if sums[0].shape:
                sigma = self.subscript(sigma, self._axes(sums[0]))
            lead = (
                (self._side_by_side([*above, ("", Binding.ATOM)])[0] if above else "")
                + sigma
                + self.space
            )
            above, more = self._sides(abs(scale), inside, False)
            below, coefficient = below + more, coefficient * scale
        text, binding = self._side_by_side(above or [("1", Binding.ATOM)])
        if below:
            text, binding = (
                self.fraction(self._numerator((text, binding)), self._side_by_side(below)),
                Binding.PRODUCT,
            )
        elif lead or coefficient < 0:
            text = self._within((text, binding), Binding.PRODUCT)
        if coefficient < 0:
            return self.minus + lead + text, Binding.SUM
        return lead + text, Binding.PRODUCT if lead else binding

    def _numerator(self, above: Printed) -> str:
        return self._within(
            above, Binding.MATMUL if above[1] == Binding.PREFIX else Binding.PRODUCT
        )

    def _axes(self, e: Expr) -> str:
        if len(e.args[0].shape) == 2 or e.detail == (0,):
            return self.word("rows" if e.detail == (0,) else "columns")
        return self.bracketed(", ".join(map(str, e.detail)))

    def _sides(
        self, size: float, parts: Sequence[Expr], alone: bool
    ) -> tuple[list[Printed], list[Printed]]:
        """The factors above and below the line. A number that is `alone` stays a decimal."""
        above: list[Printed] = []
        below: list[Printed] = []
        if size != 1:
            reciprocal = 1 / size if 0 < size < math.inf else math.pi
            tidy = _is_short(reciprocal) and (not _is_short(size) or size == 0.5)
            divides = tidy or (not alone and size < 1 and _is_short(reciprocal, 3))
            (below if divides else above).append(
                (self.number(reciprocal if divides else size), Binding.ATOM)
            )
        order = {"count": 0, "power": 2, "add": 2, "compare": 3, "call": 4, "scatter": 5}
        for part in sorted(parts, key=lambda p: (order.get(p.op, 1), len(p.shape))):
            base, exponent = base_and_exponent(part)
            scale, rest = factors(exponent)
            (above if scale > 0 else below).append(self._power(base, multiply(abs(scale), *rest)))
        return above, below

    def _power(self, base: Expr, exponent: Expr) -> Printed:
        if exponent == ONE:
            return self._printed(base)
        if exponent.op == "number" and exponent.detail == 0.5:
            return self.root(self._printed(base)), Binding.POWER
        return self.raised(self._operand(base), self._printed(exponent)), Binding.POWER

    def _side_by_side(self, parts: Sequence[Printed]) -> Printed:
        if len(parts) == 1:
            return parts[0]
        text = self._within(parts[0], Binding.MATMUL)
        for i, part in enumerate(parts[1:], 2):
            shown = self._within(part, Binding.PREFIX if i == len(parts) else Binding.MATMUL)
            text += (self.times if shown[:1].isdigit() else self.space) + shown
        return text, Binding.PRODUCT


def _is_short(value: float, digits: int = 6) -> bool:
    return math.isclose(value, float(f"{value:.{digits}g}"), rel_tol=1e-12)


class _Latex(Lettering):
    minus, times, space, at, dots = "-", r" \cdot ", r"\;", r"\;", r"\ldots"
    sum, transposed, inverted = r"\Sigma", r"^{\top}", "^{-1}"
    kron, by = r" \otimes ", r"\;\mathrm{by}\;"

    def name(self, name: str) -> str:
        """It refuses a name that LaTeX would read as anything but letters."""
        if not re.fullmatch(r"[\w.:]+", name):
            raise ValueError(f"{name!r} cannot be typeset")
        escaped = name.replace("_", r"\_")
        return name if len(name) == 1 and name.isalpha() else rf"\mathrm{{{escaped}}}"

    def word(self, word: str) -> str:
        return r"\,".join(rf"\mathrm{{{part}}}" for part in word.replace("_", r"\_").split())

    def number(self, value: float) -> str:
        text = re.sub(r"e\+?(-?)0*(\d+)", r"{\\times}{10^{\1\2}}", f"{value:.6g}")
        text = text.replace("inf", r"\infty ")
        return f"{{{text}}}" if value < 0 else text

    def bracketed(self, text: str, ends: str = "()") -> str:
        left, right = (r"\langle ", r"\rangle ") if ends == "⟨⟩" else (ends[0], ends[1])
        if r"\frac" in text:
            return rf"{{\left{left}{text}\right{right}}}"
        return f"{{{left}{text}{right}}}"

    def subscript(self, text: str, below: str) -> str:
        return f"{{{text}_{{{below}}}}}"

    def raised(self, base: str, exponent: Printed) -> str:
        return f"{{{base}}}^{{{exponent[0]}}}"

    def root(self, inner: Printed) -> str:
        return rf"\sqrt{{{inner[0]}}}"

    def fraction(self, above: str, below: Printed) -> str:
        return rf"\frac{{{above}}}{{{below[0]}}}"

    def sign(self, comparison: str) -> str:
        signs = {"<": "lt", ">": "gt", "≤": "le", "≥": "ge", "≠": "ne", "×": "times"}
        return f"\\{signs[comparison]} " if comparison in signs else comparison

    def onward(self, term: str) -> str:
        return "{}" + super().onward(term)  # so that the sign is spaced as a binary one

    def primed(self, text: str) -> str:
        return rf"{{{text}^{{\prime}}}}"

    def _numerator(self, above: Printed) -> str:
        return above[0]


TEXT, LATEX = Lettering(), _Latex()
