"""Expressions that move an array's components about, or add them up."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from conjugacy.harness.symbols.algebra import (
    ONE,
    ZERO,
    Expr,
    Shape,
    count,
    factors,
    multiply,
    number,
    split,
)

# One entry for each axis: a slice's start, stop and step, or None for the next index argument.
type Pattern = tuple[tuple[int | None, ...] | None, ...]

WHOLE_AXIS = (None, None, None)


def constant(value: Any) -> Expr:
    """An array that the model gives no name."""
    value = np.asarray(value)
    if value.size and (value == value.flat[0]).all():
        return spread(number(float(value.flat[0])), value.shape)
    first = tuple(map(float, value.flat[:4]))
    return Expr("constant", (), value.shape, lambda: value, (first, hash(value.tobytes())))


def spread(e: Expr, shape: Shape) -> Expr:
    """`e` broadcast to a shape. This does not show in print."""
    e = bare(e)
    if e.shape == shape:
        return e
    np.broadcast_to(np.broadcast_to(0, e.shape), shape)  # it raises if they do not fit
    return Expr("spread", (e,), shape, lambda x: np.broadcast_to(x, shape))


def bare(e: Expr) -> Expr:
    return e.args[0] if e.op == "spread" else e


def scalars_apart(e: Expr) -> tuple[Expr, Expr]:
    """`e` as a single number times an array of its own shape."""
    array, scalar = split(bare(e), lambda part: part.shape)
    return scalar, spread(array, e.shape)


def reshape(e: Expr, shape: Shape) -> Expr:
    scalar, e = scalars_apart(e)
    e = e.args[0] if e.op == "reshape" else e
    if bare(e) == ONE or shape == (1,) * (len(shape) - len(e.shape)) + e.shape:
        return spread(scalar * bare(e), shape)
    return scalar * Expr("reshape", (e,), shape, lambda x: np.reshape(x, shape))


def _key(pattern: Pattern, values: Sequence[Any]) -> tuple[Any, ...]:
    indices = (np.asarray(value).astype(int) for value in values)
    return tuple(next(indices) if entry is None else slice(*entry) for entry in pattern)


def index(e: Expr, pattern: Pattern, indices: Sequence[Expr]) -> Expr:
    while pattern and pattern[-1] == WHOLE_AXIS:
        pattern = pattern[:-1]
    if not pattern:
        return e
    dummies = [np.broadcast_to(0, i.shape) for i in indices]
    shape = np.broadcast_to(False, e.shape)[_key(pattern, dummies)].shape
    scalar, e = scalars_apart(e)
    if bare(e) == ONE:
        return spread(scalar, shape)
    if e.op == "power" and not e.args[1].shape:
        return scalar * index(e.args[0], pattern, indices) ** e.args[1]
    if e.op == "constant" and all(i.op == "number" for i in indices):
        return scalar * constant(e.value({})[_key(pattern, [i.detail for i in indices])])
    return scalar * Expr("index", (e, *indices), shape, lambda x, *i: x[_key(pattern, i)], pattern)


def pick(rows: Expr, chosen: Expr) -> Expr:
    """The chosen entry of each row."""
    rows = bare(rows)
    if len(rows.shape) == 1:
        return index(rows, (None,), [chosen])
    if rows.op == "index" and rows.detail == (None,) * (len(rows.args[0].shape) - 1):
        return index(rows.args[0], (*rows.detail, None), [*rows.args[1:], chosen])
    grids = np.indices(rows.shape[:-1], sparse=True)
    each = [Expr("row", (), g.shape, g.copy, axis) for axis, g in enumerate(grids)]
    return index(rows, (None,) * len(rows.shape), [*each, chosen])


def scatter(weight: Expr, like: Expr, shape: Shape | None = None) -> Expr:
    """Each weight added to the place that the index expression `like` read at its position."""
    source, *indices = like.args
    target, pattern = shape or source.shape, like.detail

    def is_alike(part: Expr) -> bool:
        return part.op == "index" and (part.detail, part.args[1:]) == (pattern, like.args[1:])

    # What is the same for all that go to one place comes out in front.
    coefficient, parts = factors(bare(weight))
    kept = len(target) - len(pattern)  # the last axes, which the index leaves alone
    outside, inside = [number(coefficient)], list[Expr]()
    for part in parts:
        base = part.args[0] if part.op == "power" and not part.args[1].shape else part
        if is_alike(base) and base.args[0].shape == target:
            outside.append(base.args[0] if base is part else base.args[0] ** part.args[1])
        else:
            (inside if len(part.shape) > kept else outside).append(part)

    def compute(values: Any, *at: Any) -> Any:
        sums = np.zeros(target)
        key = _key(pattern, at)
        np.add.at(sums, key, np.broadcast_to(values, sums[key].shape))
        return sums

    sums = Expr("scatter", (multiply(*inside), *indices), target, compute, pattern)
    return multiply(*outside, sums)


def summed(e: Expr, axes: Sequence[int]) -> Expr:
    """The sum along these axes, as it stands."""
    along = tuple(sorted(axis % len(e.shape) for axis in axes))
    shape = tuple(n for axis, n in enumerate(e.shape) if axis not in along)
    return Expr("sum", (e,), shape, lambda x: np.sum(x, along, float), along) if along else e


def reduced(e: Expr, shape: Shape, target: Shape) -> Expr:
    """`e`, broadcast to `shape`, summed along the axes that `target` would be stretched along.

    The result broadcasts to `target`. Factors that are constant along those axes come out in front.
    """
    padded = (1,) * (len(shape) - len(target)) + target
    axes = [
        i - len(shape) for i, (n, kept) in enumerate(zip(shape, padded, strict=True)) if n != kept
    ]

    def varies(part: Expr, among: Sequence[int] = axes) -> bool:
        return any(part.shape[axis] != 1 for axis in among if -axis <= len(part.shape))

    inside, outside = split(bare(e), varies)
    if outside == ZERO or 0 in shape:
        return ZERO
    along = [axis for axis in axes if varies(inside, [axis])]
    copies = count(math.prod(shape[axis] for axis in axes if axis not in along))
    if along:
        kept = tuple(1 if i in along else inside.shape[i] for i in range(-len(inside.shape), 0))
        inside = bare(reshape(summed(inside, along), kept))
    result = multiply(copies, outside, inside)
    extra = len(result.shape) - len(target)
    return bare(reshape(result, result.shape[extra:])) if extra > 0 else result


def total(e: Expr) -> Expr:
    return reduced(e, e.shape, ())


def joined(parts: Sequence[Expr], axis: int) -> Expr:
    shape = np.concatenate([np.broadcast_to(False, part.shape) for part in parts], axis).shape
    return Expr("join", tuple(parts), shape, lambda *v: np.concatenate(v, axis), axis % len(shape))


_WHOLE_ARRAY = {
    "cumsum": lambda x: np.cumsum(x, -1),
    "cumprod": lambda x: np.cumprod(x, -1),
    "tailsum": lambda x: np.flip(np.cumsum(np.flip(x, -1), -1), -1),
}


def running(name: str, e: Expr) -> Expr:
    """Sums or products along the last axis: up to each place, or for "tailsum" from it onward."""
    return Expr(name, (e,), e.shape, _WHOLE_ARRAY[name])


def extreme(name: str, e: Expr) -> Expr:
    """The "max" or the "min" of all the components."""
    e = bare(e)
    return Expr(name, (e,), (), {"max": np.max, "min": np.min}[name]) if e.shape else e
