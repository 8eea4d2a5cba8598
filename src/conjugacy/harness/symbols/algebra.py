"""Expressions, and arithmetic on them component by component.

Expressions are built by the functions here, which simplify as they go: sums and products are flat,
like terms are merged, and powers are multiplied out. Some of those rules assume positive values, so
a formula is shown only once its value has been compared with numbers from elsewhere.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

import numpy as np
from scipy import special

type Shape = tuple[int, ...]
type Operand = Expr | float

# What building or evaluating an expression raises where the model is beyond these rules.
UNREADABLE = (ValueError, LookupError, TypeError, ArithmeticError, RecursionError)


@dataclass(frozen=True)
class Expr:
    """An operation on `args`. `detail` holds whatever else defines it, such as a name or axes."""

    op: str
    args: tuple["Expr", ...]
    shape: Shape
    compute: Callable[..., Any] = field(compare=False, repr=False)  # from the values of `args`
    detail: Any = None

    def value(self, point: Mapping[str, Any]) -> Any:
        """Its value, where the model's variables have these values."""
        if self.op == "variable":
            return np.asarray(point[self.detail[0]])
        return self.compute(*(arg.value(point) for arg in self.args))

    @property
    def name(self) -> str | None:
        """Its name in the model, if it is a variable or data."""
        return self.detail[0] if self.op in ("variable", "data") else None

    @cached_property
    def reads(self) -> frozenset[str]:
        """The free variables that it depends on."""
        if self.op == "variable":
            return frozenset(self.detail[1])
        return frozenset().union(*(arg.reads for arg in self.args))

    @cached_property
    def length(self) -> int:
        """The number of operations and operands that printing it would show."""
        return 1 + sum(arg.length for arg in self.args)

    def walk(self) -> Iterator["Expr"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def __add__(self, other: Operand) -> "Expr":
        return add(self, other)

    def __radd__(self, other: float) -> "Expr":
        return add(other, self)

    def __sub__(self, other: Operand) -> "Expr":
        return add(self, multiply(-1, other))

    def __rsub__(self, other: float) -> "Expr":
        return add(other, -self)

    def __neg__(self) -> "Expr":
        return multiply(-1, self)

    def __mul__(self, other: Operand) -> "Expr":
        return multiply(self, other)

    def __rmul__(self, other: float) -> "Expr":
        return multiply(other, self)

    def __truediv__(self, other: Operand) -> "Expr":
        return multiply(self, power(other, -1))

    def __rtruediv__(self, other: float) -> "Expr":
        return multiply(other, power(self, -1))

    def __pow__(self, exponent: Operand) -> "Expr":
        return power(self, exponent)


def number(value: Operand) -> Expr:
    if isinstance(value, Expr):
        return value
    short = float(f"{value:.12g}")
    rounded = short if math.isclose(value, short, rel_tol=1e-14) else float(value)  # (√2)² is 2
    return Expr("number", (), (), lambda: rounded, rounded)


ZERO, ONE = number(0), number(1)


def count(n: int) -> Expr:
    """A number of components. It is kept apart from other numbers, so that 200/2 is not 100."""
    return Expr("count", (), (), lambda: n, n) if n > 1 else number(n)


def variable(name: str, shape: Shape, reads: frozenset[str] | None = None) -> Expr:
    """A free variable, or a named quantity that `reads` some."""
    return Expr("variable", (), shape, np.asarray, (name, (name,) if reads is None else reads))


def data(name: str, value: Any) -> Expr:
    return Expr("data", (), np.shape(value), lambda: value, (name,))


def word(text: str, shape: Shape = (), primed: bool = False) -> Expr:
    """A name that is not the model's, such as a parameter's. It has no value."""
    return Expr("word", (), shape, np.asarray, (text, primed))


def elementwise(op: str, args: tuple[Expr, ...], compute: Any, detail: Hashable = None) -> Expr:
    return Expr(op, args, np.broadcast_shapes(*(arg.shape for arg in args)), compute, detail)


def terms(e: Expr) -> tuple[Expr, ...]:
    """What `e` is the sum of."""
    if e.op == "product" and e.detail == -1 and [arg.op for arg in e.args] == ["add"]:
        return tuple(-term for term in e.args[0].args)
    return e.args if e.op == "add" else (e,)


def factors(e: Expr) -> tuple[float, tuple[Expr, ...]]:
    """The number and the other factors that `e` is the product of."""
    if e.op in ("number", "product"):
        return e.detail, e.args
    return 1.0, (e,)


def base_and_exponent(e: Expr) -> tuple[Expr, Expr]:
    return (e.args[0], e.args[1]) if e.op == "power" else (e, ONE)


def split(e: Expr, chosen: Callable[[Expr], Any]) -> tuple[Expr, Expr]:
    """`e` as the product of its chosen factors, and of the others with its number."""
    coefficient, parts = factors(e)
    rest = multiply(coefficient, *(part for part in parts if not chosen(part)))
    return multiply(*filter(chosen, parts)), rest


def add(*operands: Operand) -> Expr:
    merged: dict[tuple[Expr, ...], float] = {}
    for term in (term for operand in operands for term in terms(number(operand))):
        coefficient, parts = factors(term)
        merged[parts] = merged.get(parts, 0.0) + coefficient
    kept = tuple(multiply(c, *parts) for parts, c in merged.items() if c)
    if len(kept) < 2:
        return kept[0] if kept else ZERO
    return elementwise("add", kept, lambda *values: reduce(np.add, values, 0.0))


def multiply(*operands: Operand) -> Expr:
    scale, exponents = 1.0, dict[Expr, Expr]()
    for coefficient, parts in (factors(number(operand)) for operand in operands):
        scale *= coefficient
        for base, exponent in map(base_and_exponent, parts):
            exponents[base] = exponents[base] + exponent if base in exponents else exponent
    kept = [_raised(base, exponent) for base, exponent in exponents.items() if exponent != ZERO]
    for i, part in enumerate(kept):
        if scale < 0 and part.op == "add" and factors(part.args[0])[0] < 0:
            scale, kept[i] = -scale, add(*(-term for term in part.args))
    scale = number(scale).detail
    if not kept or not scale:
        return number(scale)
    if len(kept) == 1 and scale == 1:
        return kept[0]
    return elementwise("product", tuple(kept), lambda *v: reduce(np.multiply, v, scale), scale)


def power(base: Operand, exponent: Operand) -> Expr:
    base, exponent = number(base), number(exponent)
    coefficient, parts = factors(base)
    whole = exponent.op == "number" and exponent.detail.is_integer()
    if coefficient <= 0 and not (whole and coefficient):
        return _raised(base, exponent)
    raised = [_raised(b, e * exponent) for b, e in map(base_and_exponent, parts)]
    if exponent.op == "number":
        return multiply(float(np.float_power(coefficient, exponent.detail)), *raised)
    return multiply(ONE if coefficient == 1 else _raised(number(coefficient), exponent), *raised)


def _raised(base: Expr, exponent: Expr) -> Expr:
    return base if exponent == ONE else elementwise("power", (base, exponent), np.float_power)


def _log_choose(n: Any, k: Any) -> Any:
    return special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "log": lambda x: np.log(np.asarray(x, float)),
    "exp": np.exp,
    "abs": np.abs,
    "sign": np.sign,
    "cos": np.cos,
    "sin": np.sin,
    "atan2": np.arctan2,
    "tanh": np.tanh,
    "floor": np.floor,
    "erf": special.erf,
    "erfc": special.erfc,
    "logistic": special.expit,
    "log Γ": special.gammaln,
    "log C": _log_choose,
    "max": np.maximum,
    "min": np.minimum,
    "where": np.where,
}
COMPARISONS: dict[str, Callable[..., Any]] = {
    "<": np.less,
    "≤": np.less_equal,
    ">": np.greater,
    "≥": np.greater_equal,
    "=": np.equal,
    "≠": np.not_equal,
}
_OPPOSITES = dict(zip(COMPARISONS, "≥>≤<≠=", strict=True))


def call(name: str, *operands: Operand) -> Expr:
    args = tuple(map(number, operands))
    if all(arg.op == "number" for arg in args):
        value = float(FUNCTIONS[name](*(arg.detail for arg in args)))
        if value.is_integer():
            return number(value)
    return elementwise("call", args, FUNCTIONS[name], name)


def is_call(e: Expr, name: str) -> bool:
    return e.op == "call" and e.detail == name


def log(e: Operand) -> Expr:
    """A root or a reciprocal comes out in front."""
    base, exponent = base_and_exponent(number(e))
    return exponent * (base.args[0] if is_call(base, "exp") else call("log", base))


def compare(sign: str, left: Operand, right: Operand) -> Expr:
    """1 where the comparison holds, and 0 elsewhere."""
    test = COMPARISONS[sign]
    return elementwise("compare", (number(left), number(right)), lambda *v: test(*v) * 1, sign)


def opposite(condition: Expr) -> Expr:
    if condition.op == "compare":
        return compare(_OPPOSITES[condition.detail], *condition.args)
    return 1 - condition


def ordered(low: Expr, high: Expr) -> Expr:
    """A term of a log density that demands low ≤ high."""
    if any(end.op == "number" and math.isinf(end.detail) for end in (low, high)):
        return ZERO
    return elementwise("ordered", (low, high), lambda a, b: np.where(a <= b, 0.0, -np.inf))
