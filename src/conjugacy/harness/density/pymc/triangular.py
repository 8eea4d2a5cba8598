"""Many triangular systems at once. PyTensor solves one for each row of data at each point."""

from typing import Any

import numpy as np
from scipy import linalg

_SMALL = 12  # rows, up to which substitution across the whole batch is the faster way


def solve_triangular(op: Any, matrices: Any, right: Any) -> list[Any]:
    """`op` is PyTensor's `SolveTriangular`. As there, a singular matrix gives NaN."""
    b = right[..., None] if op.b_ndim == 1 else right
    size = matrices.shape[-1]
    if matrices.shape[-2] != size or b.shape[-2] != size:
        raise ValueError(f"the shapes {matrices.shape} and {right.shape} do not match")
    batch = np.broadcast_shapes(matrices.shape[:-2], b.shape[:-2])
    x = np.array(np.broadcast_to(b, batch + b.shape[-2:]), np.result_type(matrices, b, "float32"))
    diagonal = np.ones(size) if op.unit_diagonal else np.einsum("...ii->...i", matrices)
    diagonal = np.where((diagonal == 0).any(axis=-1, keepdims=True), np.nan, diagonal)
    if size <= _SMALL:
        rows = list(range(size) if op.lower else reversed(range(size)))
        for done, i in enumerate(rows):
            for j in rows[:done]:
                x[..., i, :] -= matrices[..., i, j, None] * x[..., j, :]
            x[..., i, :] /= diagonal[..., i, None]
    else:
        _by_matrix(op, matrices, x)
    return [x[..., 0] if op.b_ndim == 1 else x]


def _by_matrix(op: Any, matrices: Any, x: Any) -> None:
    """In place. All the right-hand sides that share a matrix go to LAPACK together."""
    for index in np.ndindex(matrices.shape[:-2]):
        own = tuple(
            i if n > 1 else slice(None) for i, n in zip(index, matrices.shape, strict=False)
        )
        sides = np.moveaxis(x[own], -2, 0)
        try:
            sides[...] = linalg.solve_triangular(
                matrices[index],
                sides.reshape(len(sides), -1),
                lower=op.lower,
                unit_diagonal=op.unit_diagonal,
                check_finite=False,
            ).reshape(sides.shape)
        except np.linalg.LinAlgError:
            sides[...] = np.nan
