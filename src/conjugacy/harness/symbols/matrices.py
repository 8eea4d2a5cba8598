"""Expressions of linear algebra. Single numbers always come out in front."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.harness.symbols.algebra import ONE, Expr, count, log
from conjugacy.harness.symbols.arrays import bare, reshape, scalars_apart, spread, summed, total


def diagonal(e: Expr) -> Expr:
    """The matrix with this vector on its diagonal, or one for each row of an array."""
    (scalar, e), n = scalars_apart(e), e.shape[-1]
    return scalar * Expr("diag", (e,), (*e.shape, n), lambda x: x[..., None] * np.eye(n))


def identity(n: int) -> Expr:
    return diagonal(spread(ONE, (n,)))


def transpose(e: Expr) -> Expr:
    scalar, e = scalars_apart(e)
    if e.op in ("transpose", "diag") or len(e.shape) < 2:
        return scalar * (e.args[0] if e.op == "transpose" else e)
    shape = (*e.shape[:-2], e.shape[-1], e.shape[-2])
    return scalar * Expr("transpose", (e,), shape, np.matrix_transpose)


def inverse(e: Expr) -> Expr:
    scalar, e = scalars_apart(bare(e))
    if e.op == "diag":
        return diagonal(spread(1 / bare(e.args[0]), e.shape[:-1])) / scalar
    matrix = e.args[0] if e.op == "inverse" else Expr("inverse", (e,), e.shape, np.linalg.inv)
    return matrix / scalar


def cholesky(e: Expr) -> Expr:
    scalar, e = scalars_apart(bare(e))
    if e.op == "diag":
        return scalar**0.5 * diagonal(spread(bare(e.args[0]) ** 0.5, e.shape[:-1]))
    return scalar**0.5 * Expr("chol", (e,), e.shape, np.linalg.cholesky)


def log_det(e: Expr) -> Expr:
    scalar, e = scalars_apart(bare(e))
    if e.op == "inverse":
        own = -log_det(e.args[0])
    elif e.op == "diag":
        own = summed(spread(log(bare(e.args[0])), e.shape[:-1]), [-1])
    else:
        own = Expr("logdet", (e,), e.shape[:-2], lambda x: np.linalg.slogdet(x)[1])
    return count(e.shape[-1]) * log(scalar) + own


def matmul(a: Expr, b: Expr) -> Expr:
    (left, a), (right, b) = scalars_apart(a), scalars_apart(b)
    shape = _product_shape(a, b)
    if b.op == "reshape" and b.shape == (*b.args[0].shape, 1) and len(b.shape) == 2:
        product = reshape(matmul(a, b.args[0]), shape)  # how PyTensor multiplies by a vector
    elif len(b.shape) == 2 and a.shape == (1, *bare(a).shape) and len(a.shape) == 2:
        product = spread(matmul(bare(a), b), shape)
    elif a.op == "chol" and b == transpose(a):
        product = a.args[0]
    elif a.op == "diag" and (b.op == "diag" or len(b.shape) == 1):
        vector = spread(bare(a.args[0]) * bare(b.args[0] if b.op == "diag" else b), a.shape[:-1])
        product = diagonal(vector) if b.op == "diag" else vector
    elif identity(a.shape[-1]) in (a, b):
        product = a if b.op == "diag" and bare(b.args[0]) == ONE else b
    elif len(a.shape) == len(b.shape) == 1:
        product = total(spread(bare(a) * bare(b), a.shape))
    else:
        product = Expr("matmul", (a, b), shape, np.matmul)
    return spread(left * right * bare(product), shape)


def _product_shape(a: Expr, b: Expr) -> tuple[int, ...]:
    columns = b.shape[-1:] if len(b.shape) > 1 else ()
    return (*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), *a.shape[-2:-1], *columns)


def gram(design: Expr, weight: Expr) -> Expr:
    """Aᵀ diag(weight) A."""
    scalar, weight = scalars_apart(spread(weight, design.shape[:1]))
    if bare(weight) == ONE:
        return scalar * matmul(transpose(design), design)
    return scalar * Expr(
        "gram",
        (design, weight),
        design.shape[1:] * 2,
        lambda a, w: (a.T * w) @ a,
    )


def outer(rows: Expr) -> Expr:
    """r rᵀ for each row r."""
    scalar, rows = scalars_apart(rows)
    shape = (*rows.shape, rows.shape[-1])
    return scalar**2 * Expr("outer", (rows,), shape, lambda r: r[..., None] * r[..., None, :])


def kron(a: Expr, b: Expr) -> Expr:
    (left, a), (right, b) = scalars_apart(a), scalars_apart(b)
    return left * right * Expr("kron", (a, b), (a.shape[0] * b.shape[0],) * 2, np.kron)


def quadratic(rows: Expr, matrix: Expr) -> Expr:
    """rᵀ M r for each row r."""
    scalar, matrix = scalars_apart(bare(matrix))
    if matrix.op == "diag":
        squares = bare(rows) ** 2 * bare(matrix.args[0])
        return scalar * summed(
            spread(squares, np.broadcast_shapes(squares.shape, rows.shape)), [-1]
        )
    shape = np.broadcast_shapes(rows.shape[:-1], matrix.shape[:-2])
    return scalar * Expr(
        "quadratic", (rows, matrix), shape, lambda r, m: np.vecdot(r, np.matvec(m, r))
    )


def trace(a: Expr, b: Expr) -> Expr:
    """tr(AB), for symmetric matrices."""
    (left, a), (right, b) = scalars_apart(bare(a)), scalars_apart(bare(b))
    shape = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    return left * right * Expr("trace", (a, b), shape, lambda x, y: np.sum(x * y, (-2, -1)))


@dataclass(frozen=True)
class _Jacobian(Expr):
    def value(self, point: Mapping[str, Any]) -> Any:
        linear, of = self.args
        matrix, name = np.empty(self.shape), of.detail[0]
        for i in range(self.shape[1]):
            unit = np.eye(1, self.shape[1], i).reshape(of.shape)
            matrix[:, i] = np.ravel(linear.value({**point, name: unit}))
        return matrix


def jacobian(linear: Expr, of: Expr, label: str) -> Expr:
    """The matrix of a linear map of the variable `of`. It prints as J, with the label below."""
    shape = (math.prod(linear.shape), math.prod(of.shape))
    return _Jacobian("jacobian", (linear, of), shape, np.asarray, label)


def each_times(matrices: Expr, rows: Expr) -> Expr:
    """M r for each row r, with a symmetric M that may differ from row to row."""
    if len(matrices.shape) == 2:
        return matmul(matrices, rows) if len(rows.shape) == 1 else matmul(rows, matrices)
    shape = np.broadcast_shapes(matrices.shape[:-1], rows.shape)
    return Expr("matmul", (matrices, rows), shape, np.matvec, "row by row")
