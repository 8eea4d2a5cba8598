"""The numbers that each exercise is marked on.

An exercise's first problem has round numbers, which a reader can follow by hand. Mistakes hide at
such numbers, so the others are lopsided: nothing is 0 or 1, no two numbers coincide, and only
counts are whole.
"""

from typing import Any

import numpy as np

from conjugacy.lessons.marking import Problem


def _points(x: list[float], y: list[float], weights: int = 2) -> dict[str, Any]:
    return {"X": np.vander(x, weights, increasing=True), "y": np.array(y)}


_LINE = _points([-0.8, 0.1, 0.4, 1.3, 2.0], [-0.3, 1.4, 1.1, 2.9, 3.2])
_FALLING = _points([-2.3, -1.1, -0.6, 0.7, 1.9, 2.6, 3.4], [4.1, 1.7, 2.8, -0.4, -1.2, -3.9, -2.7])
_SHORT = _points([0.6, 1.7, 2.9], [-5.2, -3.1, -4.4])
_CURVE = _points([-1.4, -0.9, -0.2, 0.5, 0.8, 1.6, 2.2], [2.7, 0.6, -1.3, -0.8, 0.4, 2.1, 6.3], 3)

WAITS: list[Problem] = [
    {"a": 2.0, "b": 3.0, "waits": np.array([3, 1, 4, 2, 6])},
    {"a": 3.7, "b": 1.4, "waits": np.array([2, 9, 5, 1, 1, 7, 4])},
    {"a": 0.8, "b": 6.3, "waits": np.array([11, 2, 6])},
]

RIDGES: list[Problem] = [
    _LINE | {"ratio": 4.0, "prior_mean": np.array([2.0, -1.0])},
    _FALLING | {"ratio": 0.7, "prior_mean": np.array([-1.6, 3.3])},
    _SHORT | {"ratio": 2.6, "prior_mean": np.array([0.4, 1.8])},
]

UNEVEN_POINTS: list[Problem] = [
    _LINE | {"beta": np.array([9.0, 0.5, 4.0, 0.25, 16.0]), "lam": 0.25},
    _FALLING | {"beta": np.array([0.3, 2.7, 5.1, 0.8, 1.6, 7.4, 0.2]), "lam": 1.7},
    _SHORT | {"beta": np.array([3.2, 0.6, 11.5]), "lam": 0.45},
]

AVERAGES: list[Problem] = [
    _LINE | {"x": np.array([1.0, 2.5]), "beta": 4.0, "m": 10},
    _FALLING | {"x": np.array([1.0, 0.3]), "beta": 0.7, "m": 3},
    _SHORT | {"x": np.array([1.0, 2.2]), "beta": 2.6, "m": 2},
]

_LOPSIDED_COUNTS: list[Problem] = [
    {"a": 3.7, "b": 1.4, "counts": np.array([2, 0, 5, 9, 3, 0, 7])},
    {"a": 0.8, "b": 6.3, "counts": np.array([12, 5])},
]
MANY_COUNTS = [
    {"a": 5.0, "b": 3.0, "counts": np.random.default_rng(5).poisson(40, 500)},
    *_LOPSIDED_COUNTS,
]
FEW_COUNTS = [{"a": 2.0, "b": 3.0, "counts": np.array([4, 6, 11])}, *_LOPSIDED_COUNTS]

UNKNOWN_NOISES: list[Problem] = [
    _LINE | {"lam": 0.25, "a": 2.0, "b": 0.3},
    _CURVE | {"lam": 1.7, "a": 3.4, "b": 2.6},
    _SHORT | {"lam": 0.45, "a": 1.3, "b": 5.2},
]

OUTLIERS: list[Problem] = [
    _LINE | {"y": np.array([2.7, 1.4, 1.1, 2.9, 3.2]), "sigma": 0.4, "nu": 5.0},
    _FALLING | {"sigma": 1.7, "nu": 2.6},
    _SHORT | {"sigma": 0.65, "nu": 8.3},
]

NORMAL_MEANS: list[Problem] = [
    {"y": np.array([4.0, 6.0, 11.0]), "noise_sd": 3.0, "prior_mean": 1.0, "prior_sd": 2.0},
    {"y": _FALLING["y"], "noise_sd": 1.7, "prior_mean": -2.6, "prior_sd": 0.45},
    {"y": np.array([-5.2, -3.1]), "noise_sd": 0.6, "prior_mean": 4.3, "prior_sd": 3.4},
]

KNOWN_NOISES: list[Problem] = [
    _LINE | {"noise_sd": 0.5, "prior_sd": 2.0},
    _CURVE | {"noise_sd": 1.7, "prior_sd": 0.45},
    _SHORT | {"noise_sd": 0.6, "prior_sd": 3.4},
]

# `a` is the prior's shape for σ². The t has 2a + N degrees of freedom.
NEW_POINTS: list[Problem] = [
    _LINE | {"x": np.array([1.0, 2.5]), "a": 2.0},
    _FALLING | {"x": np.array([1.0, 1.4]), "a": 0.3},
    _SHORT | {"x": np.array([1.0, 2.2]), "a": 0.85},
]

# A step is judged by its draws, which show only a mistake of a few percent of an sd. So in the
# later problems each term of the answer is large. `a` and `b` are the prior of τ².
SCHOOLS: list[Problem] = [
    {
        "y": np.array([28.0, 8, -3, 7, -1, 1, 18, 12]),
        "sd": np.array([15.0, 10, 16, 11, 9, 11, 10, 18]),
        **{"m": 0.0, "s": 10.0, "a": 3.0, "b": 80.0},
    },
    {
        "y": np.array([41.3, 48.9, 37.2]),
        "sd": np.array([1.6, 3.7, 2.4]),
        **{"m": 44.6, "s": 1.8, "a": 6.5, "b": 31.0},
    },
    {
        "y": np.array([-7.4, -6.1, -8.3, -6.8, -7.9]),
        "sd": np.array([0.35, 0.8, 0.15, 0.55, 0.25]),
        **{"m": -6.7, "s": 0.3, "a": 4.2, "b": 0.7},
    },
]

NORMAL_GAMMAS: list[Problem] = [
    {"y": np.array([4.0, 6.0, 11.0]), "m": 5.0, "k": 2.0, "a": 3.0, "b": 4.0},
    {"y": _FALLING["y"], "m": -2.6, "k": 0.45, "a": 1.7, "b": 3.4},
    {"y": np.array([-5.2, -3.1]), "m": 4.3, "k": 3.3, "a": 2.4, "b": 0.6},
]
