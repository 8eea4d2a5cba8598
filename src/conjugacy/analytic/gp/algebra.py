"""What every kernel shares: sums, products, and hyperparameters that may be left out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.labels import entry_labels

type Value = float | tuple[float, ...]
type Key = tuple[int, str]  # a basic kernel's place in the expression, and a hyperparameter's name
# For weights W shaped like K: Σ W ∘ ∂K/∂log θ for each θ by name, one dict for each basic kernel.
type Slopes = Callable[[Array], list[dict[str, Any]]]

_BLOCK_ENTRIES = 2**15  # so that the temporaries of one block of a matrix stay in cache


def row_blocks(rows: int, width: int) -> Iterator[slice]:
    """Cut the rows of a matrix into blocks that are quick to work on."""
    step = max(1, _BLOCK_ENTRIES // max(width, 1))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


class CovarianceFunction(ABC):
    """A covariance function. Kernels are joined with + and *.

    Example:
        >>> print(SquaredExponential(length=2, sd=1) + Constant(sd=3))
        se(length=2, sd=1) + constant(sd=3)
    """

    @abstractmethod
    def evaluate(self, a: Array, b: Array) -> tuple[Array, Slopes]:
        """k(a, b) and its slopes, for points along the last axis; other axes broadcast."""

    @abstractmethod
    def basics(self) -> tuple["Basic", ...]:
        """The basic kernels in the expression, from left to right."""

    @abstractmethod
    def rebuild(self, basics: Iterator["Basic"]) -> Self:
        """The same expression on other basic kernels."""

    @abstractmethod
    def describe(self) -> dict[str, object]:
        """The kernel as plain values, which is how a twin receives it."""

    @abstractmethod
    def expression(self, names: Sequence[str] | None = None) -> str:
        """The kernel as `parse_kernel` reads it."""

    def __call__(self, X: Array, Z: Array | None = None) -> Array:
        """The matrix of k(x, z) for the rows of X and Z; Z is X unless given."""
        if None in self.values().values():
            raise InputError(f"Give every hyperparameter of {self} before evaluating it.")
        Z = X if Z is None else Z
        K = np.empty((len(X), len(Z)))
        for rows in row_blocks(*K.shape):
            K[rows] = self.evaluate(X[rows, None], Z[None])[0]
        return K

    def diagonal(self, X: Array) -> Array:
        """k(x, x) for each row."""
        return self.evaluate(X, X)[0]

    def values(self) -> dict[Key, Value | None]:
        """Every hyperparameter; None for one that was left out."""
        return {
            (place, name): getattr(basic, name)
            for place, basic in enumerate(self.basics())
            for name in basic.hyperparameters
        }

    def assign(self, values: Mapping[Key, Any]) -> Self:
        """A copy with these hyperparameters changed."""
        return self.rebuild(
            replace(basic, **{name: value for (at, name), value in values.items() if at == place})
            for place, basic in enumerate(self.basics())
        )

    def __add__(self, other: "CovarianceFunction") -> "CovarianceFunction":
        return Sum(self, other) if isinstance(other, CovarianceFunction) else NotImplemented

    def __mul__(self, other: "CovarianceFunction") -> "CovarianceFunction":
        """A product needs one sd only, so a second that is left out is 1 instead of tuned."""
        if not isinstance(other, CovarianceFunction):
            return NotImplemented
        if isinstance(other, Basic) and other.sd is None:
            return Product(self, replace(other, sd=1.0))
        if isinstance(self, Basic) and self.sd is None:
            return Product(replace(self, sd=1.0), other)
        return Product(self, other)

    def __str__(self) -> str:
        return self.expression()


@dataclass(frozen=True, kw_only=True)
class Basic(CovarianceFunction):
    """sd² times a shape, on some of the columns of X or on all of them."""

    word: ClassVar[str]  # its name in an expression
    hyperparameters: ClassVar[tuple[str, ...]] = ("sd",)

    sd: float | None = None
    columns: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        for name in self.hyperparameters:
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, self._positive(name, value))
        if self.columns is not None:
            columns = np.atleast_1d(self.columns)
            if columns.ndim > 1 or columns.dtype.kind not in "iu" or columns.min() < 0:
                raise InputError(f"columns must be positions in X from 0, got {self.columns!r}.")
            object.__setattr__(self, "columns", tuple(columns.tolist()))

    def _positive(self, name: str, value: Any) -> Value:
        if entry_labels(value):
            raise InputError(
                f"The {name} of {self.word} cannot be given by name. Give a list in the order of "
                "the kernel's columns."
            )
        numbers = np.asarray(value)
        shaped = numbers.ndim == 0 or (name != "sd" and numbers.ndim == 1 and numbers.size > 0)
        if shaped and numbers.dtype.kind in "iuf" and np.all((numbers > 0) & (numbers < np.inf)):
            return float(numbers.item()) if numbers.size == 1 else tuple(map(float, numbers))
        raise InputError(f"The {name} of {self.word} must be a positive number, got {value!r}.")

    @abstractmethod
    def shape(self, a: Array, b: Array) -> tuple[Array, Callable[[Array], dict[str, Any]]]:
        """The kernel at sd = 1, and the slopes of its other hyperparameters."""

    def select(self, X: Array) -> Array:
        """The columns that this kernel reads."""
        if self.columns and max(self.columns) >= X.shape[-1]:
            raise InputError(
                f"{self.word} reads column {max(self.columns)}, counting from 0, "
                f"but X has only {X.shape[-1]}."
            )
        return X if self.columns is None else X[..., list(self.columns)]

    def per_column(self, name: str, count: int) -> Array:
        """A hyperparameter that is one number, or one for each column."""
        value = getattr(self, name)
        if np.size(value) not in (1, count):
            raise InputError(
                f"{self.word} has {np.size(value)} values of {name} for {count} columns. "
                "Give one value, or one for each column."
            )
        return np.full(count, value, dtype=float)

    def evaluate(self, a: Array, b: Array) -> tuple[Array, Slopes]:
        assert self.sd is not None
        variance = self.sd**2
        shape, shape_slopes = self.shape(self.select(a), self.select(b))

        def slopes(weights: Array) -> list[dict[str, Any]]:
            found = {"sd": 2 * inner(weights, shape)} | shape_slopes(weights)
            return [{name: variance * slope for name, slope in found.items()}]

        return variance * shape, slopes

    def basics(self) -> tuple["Basic", ...]:
        return (self,)

    def rebuild(self, basics: Iterator["Basic"]) -> Any:
        return next(basics)

    def describe(self) -> dict[str, object]:
        return {"kind": self.word} | {f.name: getattr(self, f.name) for f in fields(self)}

    def expression(self, names: Sequence[str] | None = None) -> str:
        given = {f.name: getattr(self, f.name) for f in reversed(fields(self))}
        if names is not None and self.columns is not None:
            given["columns"] = tuple(names[column] for column in self.columns)
        words = [f"{name}={_text(value)}" for name, value in given.items() if value is not None]
        return f"{self.word}({', '.join(words)})"


def inner(a: Array, b: Array) -> float:
    """Σ a ∘ b. BLAS would wake its threads for this, which costs more than the sum."""
    return float(np.einsum("i,i", a.ravel(), b.ravel()))


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return _text(value[0]) if len(value) == 1 else f"({', '.join(map(_text, value))})"
    return repr(value) if isinstance(value, str) else f"{value:.6g}"


@dataclass(frozen=True)
class _Joined(CovarianceFunction):
    left: CovarianceFunction
    right: CovarianceFunction

    def basics(self) -> tuple[Basic, ...]:
        return self.left.basics() + self.right.basics()

    def rebuild(self, basics: Iterator[Basic]) -> Self:
        return type(self)(self.left.rebuild(basics), self.right.rebuild(basics))

    def describe(self) -> dict[str, object]:
        kind = type(self).__name__.lower()
        return {"kind": kind, "parts": [self.left.describe(), self.right.describe()]}


class Sum(_Joined):
    """k₁ + k₂: the sum of two independent functions."""

    def evaluate(self, a: Array, b: Array) -> tuple[Array, Slopes]:
        (left, of_left), (right, of_right) = self.left.evaluate(a, b), self.right.evaluate(a, b)
        return left + right, lambda weights: of_left(weights) + of_right(weights)

    def expression(self, names: Sequence[str] | None = None) -> str:
        return f"{self.left.expression(names)} + {self.right.expression(names)}"


class Product(_Joined):
    """k₁ k₂: points are alike only where both kernels say so."""

    def evaluate(self, a: Array, b: Array) -> tuple[Array, Slopes]:
        (left, of_left), (right, of_right) = self.left.evaluate(a, b), self.right.evaluate(a, b)
        return left * right, lambda weights: of_left(weights * right) + of_right(weights * left)

    def expression(self, names: Sequence[str] | None = None) -> str:
        return " * ".join(
            f"({part.expression(names)})" if isinstance(part, Sum) else part.expression(names)
            for part in (self.left, self.right)
        )
