"""The simple relation, if there is one, between a claimed number and the right one."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from conjugacy.harness.claims import number, told_apart
from conjugacy.harness.result import Finding

_RECIPROCALS = {
    "scale": "a rate passed as a scale",
    "variance": "a precision passed as a variance",
    "sd": "its reciprocal",
}


def slip(
    parameter: str,
    claimed: float,
    right: float,
    landmarks: Mapping[str, float],
    error: float,
    role: str = "",
    about: bool = False,
) -> Finding:
    """ "shape is 8, should be 7.5: ½ too large". `error` is the uncertainty of `right`.

    `landmarks` are the numbers that slips are made of, such as N; `role` is "sd", "variance" or
    "scale" for a parameter that is one.
    """
    relation = None
    if error < 0.1 * abs(claimed - right):  # or anything would fit
        matches = (
            (abs(value - right), text)
            for value, text in _candidates(claimed, landmarks, role, simple=about)
        )
        relation = next((text for miss, text in matches if miss <= error), None)
    is_, should = told_apart(claimed, right, 4 if about else 6)
    text = f"{parameter} is {is_}, should be {'about ' * about}{should}"
    text += f": {relation}" if relation else f" ({_size(claimed, right)})" if right else ""
    return Finding("parameter", text, parameter, float(claimed), float(right), relation)


def _candidates(
    claimed: float, landmarks: Mapping[str, float], role: str, simple: bool
) -> Iterator[tuple[float, str]]:
    """What the right value would be under each slip, the commonest first."""
    if claimed > 0:
        yield 1 / claimed, _RECIPROCALS.get(role, "its reciprocal")
        yield np.sqrt(claimed), "a variance passed as an sd" if role == "sd" else "its square"
        roots = {"sd": "a square root taken twice", "variance": "an sd passed as a variance"}
        yield claimed**2, roots.get(role, "its square root")
        if role == "sd":
            yield claimed**-0.5, "a precision passed as an sd"
    yield -claimed, "the wrong sign"
    steps = {"½": 0.5, "1": 1.0}
    for name, value in landmarks.items():
        if float(value).is_integer() and not simple:
            steps |= {
                f"{name}/2 = {number(value / 2)}": value / 2,
                f"{name} = {number(value)}": value,
            }
    for name, step in steps.items() if role not in ("sd", "variance") else ():
        yield claimed - step, f"{name} too large"
        yield claimed + step, f"{name} too small"
    factors = {"2": 2.0} | {f"{n} = {number(v)}": v for n, v in landmarks.items() if v > 0}
    if role == "sd":
        factors |= {f"√{name}": np.sqrt(value) for name, value in factors.items()}
    for name, factor in factors.items():
        yield claimed / factor, f"too large by a factor of {name}"
        yield claimed * factor, f"too small by a factor of {name}"


def _size(claimed: float, right: float) -> str:
    ratio, side = claimed / right, "large" if claimed > right else "small"
    if ratio > 2 or 0 < ratio < 0.5:
        return f"too {side} by a factor of {max(ratio, 1 / ratio):.3g}"
    if claimed > 0 and right > 0:
        return f"{100 * abs(ratio - 1):.2g}% too {side}"
    return f"{abs(claimed - right):.3g} too {side}"


def landmarks_of(density: Any, given: Mapping[str, Any] | None = None) -> dict[str, float]:
    """N, the number of rows; D, the length of the longest vector; and the scalars given."""
    rows = [len(values) for values in density.observed.values() if np.ndim(values)]
    lengths = [density.shapes[name][0] for name in density.free if density.shapes[name]]
    marks = {name: float(max(sizes)) for name, sizes in (("D", lengths), ("N", rows)) if sizes}
    marks |= {name: float(v) for name, v in (given or {}).items() if np.ndim(v) == 0}
    return {name: value for name, value in marks.items() if value != 1}
