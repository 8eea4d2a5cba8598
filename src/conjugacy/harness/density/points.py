"""Arrays of points: the values of several variables, many at a time."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from conjugacy.arrays import Array

type Points = Mapping[str, Any]
"""Values of variables by name, each with a leading axis that runs over the points."""


def count(points: Points) -> int:
    return len(next(iter(points.values())))


def take(points: Points, index: Any) -> dict[str, Any]:
    return {name: values[index] for name, values in points.items()}


def join(parts: Sequence[Points]) -> dict[str, Any]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def repeated(point: Mapping[str, Any], times: int) -> dict[str, Any]:
    return {name: np.broadcast_to(v, (times, *np.shape(v))) for name, v in point.items()}


def indexed(name: str, axes: Sequence[Any]) -> list[str]:
    """ "w[a, 0]" and so on, in the order of a flattened array."""
    return [f"{name}[{', '.join(map(str, i))}]" if i else name for i in itertools.product(*axes)]


def wrap(angle: Any, low: Any) -> Array:
    """The same angle in [low, low + 2π); one that is there already keeps every digit."""
    return angle - 2 * np.pi * np.floor((angle - low) / (2 * np.pi))
