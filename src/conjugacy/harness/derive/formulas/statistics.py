"""A factor's log density, collected by the sufficient statistics of one variable.

The log density is Σ w·f(e) with w = 1 and f the identity. Each rule rewrites such a sum as others
over the operands of e, until e is the variable itself. Then f is a statistic, and w is its
coefficient. What no rule covers is dropped, so the result counts only once it has been checked.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from conjugacy.harness.symbols import Expr, algebra, arrays, matrices

# A number p stands for xᵖ. The words are "log", "log(1 − x)", "log²", "cos", "sin", "log det",
# "inverse" (its entries), "xᵀMx" (whose coefficient is M), and the bounds "lower" and "upper".
type Statistic = float | str

_LARGEST_MATRIX = 4_000_000  # entries

bare, spread = arrays.bare, arrays.spread


def coefficients(parts: Sequence[Expr], x: Expr, factor: str) -> dict[Statistic, list[Expr]]:
    """For each statistic of `x`, the terms of its coefficient in the sum of all the `parts`."""
    collector = _Collector(x, factor)
    for part in parts:
        collector.pull(part, 1, algebra.ONE)
    return collector.found


def _along_last(weight: Expr, axes: int) -> Expr:
    """The same weight for all the entries of a row, or of a matrix."""
    return arrays.reshape(weight, (*weight.shape, *[1] * axes)) if weight.shape else weight


class _Collector:
    def __init__(self, x: Expr, factor: str) -> None:
        self.x, self.factor = x, factor
        self.found: dict[Statistic, list[Expr]] = defaultdict(list)

    def varies(self, e: Expr) -> bool:
        return bool(self.x.reads & e.reads)

    def pull(self, e: Expr, f: Statistic, w: Expr, shape: tuple[int, ...] = ()) -> None:
        """Collect Σ w·f(e), over the shape to which all three broadcast."""
        if not self.varies(e):
            return
        w = arrays.reduced(w, np.broadcast_shapes(shape, e.shape, w.shape), e.shape)
        if w == algebra.ZERO:
            return
        if e == self.x:
            self.found[f].append(w)
            return
        match e.op:
            case "spread":
                self.pull(e.args[0], f, w, e.shape)
            case "index" | "reshape" | "transpose" | "join":
                self._moved(e, f, w)
            case "add":
                self._sum(e, f, w)
            case "product" | "power":
                self._product(e, f, w)
            case "call":
                self._function(e, f, w)
            case "cumprod" if f == "log":
                self.pull(e.args[0], f, arrays.running("tailsum", spread(w, e.shape)))
            case "ordered" if self.x in e.args:
                low, high = e.args
                side, end = ("upper", high) if low == self.x else ("lower", low)
                widest = "min" if side == "upper" else "max"
                self.found[side].append(
                    end if e.shape == self.x.shape else arrays.extreme(widest, end)
                )
            case _ if f == 1:
                self._linear(e, w)
            case _ if f == 2:
                self._squared(e, w)

    def _moved(self, e: Expr, f: Statistic, w: Expr) -> None:
        """The weights go back to where their components came from."""
        inner = e.args[0]
        if e.op == "index" and not any(map(self.varies, e.args[1:])):
            self.pull(inner, f, arrays.scatter(w, e))
        elif e.op == "reshape":
            self.pull(inner, f, arrays.reshape(spread(w, e.shape), inner.shape))
        elif e.op == "transpose":
            self.pull(inner, f, matrices.transpose(spread(w, e.shape)))
        elif e.op == "join":
            ends = np.cumsum([0, *(part.shape[e.detail] for part in e.args)]).tolist()
            for part, start, stop in zip(e.args, ends, ends[1:], strict=False):
                within = (start or None, None if stop == ends[-1] else stop, None)
                pattern = (*[arrays.WHOLE_AXIS] * e.detail, within)
                self.pull(part, f, arrays.index(spread(w, e.shape), pattern, []))

    def _apart(self, e: Expr) -> tuple[Expr, Expr]:
        """A sum's terms that do not vary, and those that do."""
        terms = algebra.terms(bare(e))
        return (
            algebra.add(*(term for term in terms if not self.varies(term))),
            algebra.add(*filter(self.varies, terms)),
        )

    def _sum(self, e: Expr, f: Statistic, w: Expr) -> None:
        still, moving = self._apart(e)
        if f == 1:
            for term in e.args:
                self.pull(term, 1, w, e.shape)
        elif f in ("log", "log(1 − x)") and still == algebra.ONE:
            self.pull(-moving, "log(1 − x)" if f == "log" else "log", w, e.shape)
        elif f == 2 and still == algebra.ZERO:
            self._squared(e, w)
        elif f == 2:  # (a + u)² = u² + 2au + constant
            self.pull(moving, 2, w, e.shape)
            self.pull(moving, 1, 2 * w * still, e.shape)

    def _product(self, e: Expr, f: Statistic, w: Expr) -> None:
        moving, still = algebra.split(e, self.varies)
        powers = [algebra.base_and_exponent(part) for part in algebra.factors(moving)[1]]
        base, exponent = powers[0]
        if f == "log":
            for base, exponent in powers:
                if self.varies(exponent):
                    self.pull(exponent, 1, w * algebra.log(base), e.shape)
                else:
                    self.pull(base, f, w * exponent, e.shape)
        elif isinstance(f, str) or exponent.op != "number":
            return
        elif len(powers) == 1:
            self.pull(base, f * exponent.detail, w * still**f, e.shape)
        elif f == 1 and (sums := [base for base, _ in powers if base.op == "add"]):
            self.pull(_multiplied_out(moving, sums[0]), 1, w * still, e.shape)

    def _function(self, e: Expr, f: Statistic, w: Expr) -> None:
        first = e.args[0]
        match e.detail, f:
            case "where", _ if not self.varies(first):
                self.pull(e.args[1], f, w * first, e.shape)
                self.pull(e.args[2], f, w * algebra.opposite(first), e.shape)
            case "log", 1 | 2:
                self.pull(first, "log" if f == 1 else "log²", w)
            case "exp", "log":
                self.pull(first, 1, w)
            case "abs", _:
                self.pull(first, f, w)
            case "cos", 1:  # cos(u − a) = cos u cos a + sin u sin a
                still, moving = self._apart(first)
                if algebra.factors(moving)[0] < 0:
                    still, moving = -still, -moving
                for wave in ("cos", "sin"):
                    self.pull(moving, wave, w * algebra.call(wave, -still), e.shape)

    def _linear(self, e: Expr, w: Expr) -> None:
        first, last = e.args[0] if e.args else e, e.args[-1] if e.args else e
        match e.op:
            case "sum":
                kept = tuple(1 if i in e.detail else n for i, n in enumerate(first.shape))
                self.pull(first, 1, arrays.reshape(spread(w, e.shape), kept), first.shape)
            case "cumsum":
                self.pull(first, 1, arrays.running("tailsum", spread(w, e.shape)))
            case "matmul" if not self.varies(first):
                self.pull(last, 1, matrices.matmul(matrices.transpose(first), spread(w, e.shape)))
            case "matmul" if not self.varies(last) and len(last.shape) == 1:
                self.pull(first, 1, _along_last(w, 1) * last)
            case "matmul" if not self.varies(last):
                self.pull(first, 1, matrices.matmul(spread(w, e.shape), matrices.transpose(last)))
            case "inverse":
                self.pull(first, "inverse", w)
            case "logdet" if first == self.x:
                self.found["log det"].append(w)
            case "logdet" if first.op == "index" and first.args[0] == self.x:
                self.found["log det"].append(arrays.scatter(w, first, self.x.shape[:-2]))
            case "quadratic" if not self.varies(first):
                self.pull(last, 1, _along_last(w, 2) * matrices.outer(first), (*e.shape, 1, 1))
            case "quadratic":
                self._quadratic(first, last, w, e.shape)
            case "trace" if not self.varies(first):
                self.pull(last, 1, _along_last(w, 2) * first)
            case "trace" if first.op == "matmul" and first.args[0].op == "transpose":
                # tr(DᵀPD Q) = vec(D)ᵀ (P ⊗ Q) vec(D)
                deviation, rest = first.args[0].args[0], first.args[1]
                rows = matrices.identity(rest.shape[0]) if rest == deviation else rest.args[0]
                still, moving = self._apart(deviation)
                pulled = matrices.matmul(matrices.matmul(rows, spread(still, rest.shape)), last)
                self.pull(moving, 1, 2 * w * pulled)
                self._between_rows(moving, w * rows, last)

    def _squared(self, e: Expr, w: Expr) -> None:
        """Σ w e², for an e that is linear in the variable."""
        if e.op == "matmul" and e.args[1] == self.x and len(self.x.shape) == 1:
            self.found["xᵀMx"].append(matrices.gram(e.args[0], w))
            return
        if e.op == "sum" and e.detail == (len(e.shape),) and len(self.x.shape) == 2:
            rows, design = algebra.split(e.args[0], self.varies)
            if self._each_row(rows, _along_last(w, 2) * matrices.outer(design), e.shape):
                return
        if matrix := self._jacobian(e):
            flat = arrays.reshape(spread(w, e.shape), matrix.shape[:1])
            self.found["xᵀMx"].append(matrices.gram(matrix, flat))

    def _quadratic(self, r: Expr, matrix: Expr, w: Expr, rows: tuple[int, ...]) -> None:
        """Σ w rᵀMr over the rows, for an r that is affine in the variable."""
        still, moving = self._apart(r)
        shape, weighted = (*rows, r.shape[-1]), 2 * _along_last(w, 1) * still
        if len(matrix.shape) == 2:
            within = np.broadcast_shapes(moving.shape, shape[-1:])
            weighted, shape = arrays.reduced(weighted, shape, within), within
        self.pull(moving, 1, matrices.each_times(matrix, spread(weighted, shape)), shape)
        scalar, moving = arrays.scalars_apart(moving)
        w = w * scalar**2
        if self._each_row(moving, _along_last(w, 2) * matrix, rows):
            return
        if len(moving.shape) == 2:
            self._between_rows(moving, matrices.diagonal(spread(w, rows)), matrix)
        elif design := self._jacobian(moving):
            inner = matrices.matmul(matrices.transpose(design), matrices.matmul(matrix, design))
            self.found["xᵀMx"].append(arrays.reduced(w, rows, ()) * inner)

    def _each_row(self, e: Expr, each: Expr, rows: tuple[int, ...]) -> bool:
        """If `e` is made of the variable's own rows, give each row the sum of its matrices."""
        whole = (*self.x.shape, *self.x.shape[-1:])
        if e == self.x:
            self.found["xᵀMx"].append(arrays.reduced(each, (*rows, *whole[-2:]), whole))
        elif e.op == "index" and e.args[0] == self.x and len(e.detail) < len(self.x.shape):
            self.found["xᵀMx"].append(arrays.scatter(each, e, whole))
        else:
            return False
        return True

    def _between_rows(self, e: Expr, rows: Expr, columns: Expr) -> None:
        """vec(e)ᵀ (rows ⊗ columns) vec(e), for e = A X with X the variable as a matrix."""
        scalar, e = arrays.scalars_apart(e)
        if e.op == "matmul" and not self.varies(design := e.args[0]):
            size, core = arrays.scalars_apart(rows)
            if core.op == "diag":
                rows = size * matrices.gram(design, core.args[0])
            else:
                rows = matrices.matmul(matrices.transpose(design), matrices.matmul(rows, design))
            e = e.args[1]
        if self.x == (e.args[0] if e.op == "reshape" else e):
            self.found["xᵀMx"].append(scalar**2 * matrices.kron(rows, columns))

    def _jacobian(self, e: Expr) -> Expr | None:
        if e.op == "matmul" and e.args[1] == self.x and len(self.x.shape) == 1:
            return e.args[0]
        if math.prod(e.shape) * math.prod(self.x.shape) > _LARGEST_MATRIX:
            return None
        if algebra.factors(algebra.terms(e)[0])[0] < 0:  # its sign drops out of a square
            e = arrays.spread(-e, e.shape)
        return matrices.jacobian(e, self.x, self.factor)


def _multiplied_out(product: Expr, bracket: Expr) -> Expr:
    """The product with one power of this sum multiplied in, term by term."""
    exponents = dict(map(algebra.base_and_exponent, algebra.factors(product)[1]))
    if exponents[bracket] not in (algebra.ONE, algebra.number(2)):
        return algebra.ZERO
    return algebra.add(*(product / bracket * term for term in bracket.args))
