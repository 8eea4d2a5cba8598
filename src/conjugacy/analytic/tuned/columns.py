"""The regression that is left to tune, once the intercept is integrated out."""

from dataclasses import dataclass

import numpy as np

from conjugacy.analytic.linear import Summary
from conjugacy.arrays import Array
from conjugacy.errors import InputError

ROUNDING = 1e-14  # of a vector's length: a smaller part of it is rounding error


@dataclass(frozen=True, eq=False)
class Columns:
    """A factor [Z y] of the centred and scaled rows, of which `rows` are independent."""

    Z: Array
    y: Array
    rows: int
    held: np.ndarray  # which columns of X are in Z; the other is the flat intercept
    scales: Array  # what each was divided by
    floor: float  # a sum of squares of y that is no more than rounding


def shrunk_columns(data: Summary, *, standardise: bool, flat_intercept: bool) -> Columns:
    """Centre the columns and y if the intercept is flat, and scale the columns if asked."""
    factor, held, total = data.factor, np.ones(data.columns, bool), float(data.rows)
    floor = ROUNDING**2 * float(np.sum(data.response**2))
    constant = np.flatnonzero((np.abs(data.levels) > 0) & flat_intercept)
    if len(constant):
        held[constant[0]] = False
        ones = factor[:, constant[0]] / data.levels[constant[0]]
        factor, total = _without(ones, factor), float(ones @ ones)
        factor[:, constant] = 0
    Z, y, rows = factor[:, :-1][:, held], factor[:, -1], data.rows - bool(len(constant))
    if rows < 2:
        least = data.rows - rows + 2
        raise InputError(f"Tuning needs at least {least} rows, but there are {data.rows}.")
    if y @ y <= floor:
        raise InputError("y does not vary, so the evidence has no maximum to tune to.")
    scales = np.sqrt(np.einsum("ij,ij->j", Z, Z) / total) if standardise else np.ones(Z.shape[1])
    scales[scales == 0] = 1
    return Columns(Z / scales, y, rows, held, scales, floor)


def _without(direction: Array, factor: Array) -> Array:
    """Reflect `direction` onto the first row, and drop that row."""
    v = direction.copy()
    v[0] += np.copysign(np.linalg.norm(direction), v[0])
    return factor[1:] - np.outer(v[1:], 2 / (v @ v) * np.einsum("i,ij", v, factor))
