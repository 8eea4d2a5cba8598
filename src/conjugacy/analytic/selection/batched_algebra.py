"""Linear algebra on many small matrices at once. The batch is along the last axes."""

import math

import numpy as np

from conjugacy.arrays import Array

# Up to this width, a loop over the columns of a large batch beats a LAPACK call for each matrix.
NARROW = 16


def triangles(*blocks: Array) -> Array:
    """The upper-triangular R of each stack of these blocks of rows, which is at least square."""
    stacked = np.concatenate(blocks)
    width, batch = stacked.shape[1], stacked.shape[2:]
    if width > NARROW or math.prod(batch) < 8 * width:
        upper = np.linalg.qr(np.moveaxis(stacked, (0, 1), (-2, -1)), mode="r")
        return np.moveaxis(upper, (-2, -1), (0, 1))
    # Modified Gram-Schmidt, whose R is as accurate as Householder's.
    upper = np.zeros((width, width, *batch))
    for j in range(width):
        column, later = stacked[:, j], stacked[:, j + 1 :]
        upper[j, j] = length = np.sqrt(np.einsum("i...,i...->...", column, column))
        if j + 1 < width:
            column /= np.where(length > 0, length, 1.0)
            upper[j, j + 1 :] = np.einsum("i...,ik...->k...", column, later)
            later -= column[:, None] * upper[j, j + 1 :]
    return upper


def solve(upper: Array, right: Array) -> Array:
    """R⁻¹B for each upper-triangular R."""
    solved = np.empty_like(right)
    for i in reversed(range(len(upper))):
        known = np.einsum("j...,jk...->k...", upper[i, i + 1 :], solved[i + 1 :])
        solved[i] = (right[i] - known) / upper[i, i]
    return solved


def log_dets(upper: Array) -> Array:
    """log |R| of the leading square of each matrix."""
    return np.log(np.abs(upper.diagonal())).sum(axis=-1)
