"""The simple relation, if there is one, between a claimed number and the right one."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from conjugacy.harness.claims import number, told_apart
from conjugacy.harness.findings import Finding

_CHANCE = 0.025  # the most that the uncertainty may be of the distance between the two numbers
_RECIPROCALS = {
    "scale": "a rate passed as a scale",
    "variance": "a precision passed as a variance",
    "sd": "its reciprocal",
}


@dataclass(frozen=True)
class Relation:
    text: str
    kind: str  # relations of one kind that both fit are the same, as "1" and "D/2, which is 1"
    is_plain: bool = True  # False for one that says nothing of a cause, and may be an accident
    value: str = ""  # of the landmark that it names, which differs from one setting to the next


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
    "scale" for a parameter that is one; `about` says that `right` was estimated from draws.
    """
    relation = only_relation(relations(claimed, right, landmarks, error, role, about))
    return worded(parameter, claimed, right, relation, about)


def worded(
    parameter: str, claimed: float, right: float, relation: str | None, about: bool = False
) -> Finding:
    is_, should = told_apart(claimed, right, 4 if about else 6)
    text = f"{parameter} is {is_}, should be {'about ' * about}{should}"
    text += f": {relation}" if relation else f" ({_size(claimed, right)})" if right else ""
    return Finding("parameter", text, parameter, float(claimed), float(right), relation)


def relations(
    claimed: float,
    right: float,
    landmarks: Mapping[str, float],
    error: float,
    role: str = "",
    about: bool = False,
) -> list[Relation]:
    """All that fit, the commonest first; none if the numbers are too blurred to exclude chance."""
    alike = claimed * right > 0
    distance = abs(right * math.log(claimed / right)) if alike else abs(claimed - right)
    if not error <= _CHANCE * distance:
        return []
    # Estimates and small whole numbers are often squares or opposites of one another by accident.
    tidy = about or all(abs(2 * v - round(2 * v)) < 1e-9 and abs(v) < 1e3 for v in (claimed, right))
    fitting = [
        r for v, r in _candidates(claimed, landmarks, role, about) if abs(v - right) <= error
    ]
    return [r if tidy else replace(r, is_plain=True) for r in fitting]


def only_relation(here: Sequence[Relation], *elsewhere: Sequence[Relation]) -> str | None:
    """The one relation that holds at every setting, if it has no rival."""
    held = [r for r in here if all(r.text in {o.text for o in other} for other in elsewhere)]
    if len({r.kind for r in held}) != 1 or not held[0].is_plain:
        return None
    first = held[0]
    rivals = [r.text.split()[-1] for r in held[1:] if r.value and first.value]
    return " or ".join([first.text, *rivals]) + first.value


def _candidates(
    claimed: float, landmarks: Mapping[str, float], role: str, simple: bool
) -> Iterator[tuple[float, Relation]]:
    """What the right value would be under each slip."""
    if claimed > 0:
        roots = {"sd": "a square root taken twice", "variance": "an sd passed as a variance"}
        powers = {
            -1.0: (_RECIPROCALS.get(role), "its reciprocal"),
            0.5: ("a variance passed as an sd" if role == "sd" else None, "its square"),
            2.0: (roots.get(role), "its square root"),
        }
        for power, (cause, bare) in powers.items():
            yield claimed**power, Relation(cause or bare, bare, bool(cause))
        if role == "sd":
            yield claimed**-0.5, Relation("a precision passed as an sd", "precision")
    yield -claimed, Relation("the wrong sign", "sign", is_plain=False)
    for side, sign in (("large", 1), ("small", -1)):
        if role not in ("sd", "variance"):
            yield claimed - sign / 2, Relation(f"½ too {side}", "step")
            yield claimed - sign, Relation(f"1 too {side}", "step")
            whole = {n: v for n, v in landmarks.items() if float(v).is_integer() and not simple}
            for name, step in ({f"{n}/2": v / 2 for n, v in whole.items()} | whole).items():
                yield claimed - sign * step, _named(f"too {side} by {name}", "step", step)
        factors = {"2": 2.0} | {name: value for name, value in landmarks.items() if value > 0}
        if role == "sd":
            factors |= {f"√{name}": np.sqrt(value) for name, value in factors.items()}
        for name, factor in factors.items():
            if name in ("2", "√2"):
                relation = Relation(f"too {side} by a factor of {name}", "factor")
            else:  # it may be under 1, so "too large" could be false
                verb = "divided" if sign > 0 else "multiplied"
                relation = _named(f"it should be {verb} by a factor of {name}", "factor", factor)
            yield claimed / factor**sign, relation


def _named(text: str, kind: str, value: float) -> Relation:
    return Relation(text, kind, value=f", which is {number(value)}")


def _size(claimed: float, right: float) -> str:
    ratio, side = claimed / right, "large" if claimed > right else "small"
    if ratio > 2 or 0 < ratio < 0.5:
        side = side if right > 0 else "far below zero" if ratio > 1 else "close to zero"
        return f"too {side} by a factor of {max(ratio, 1 / ratio):.3g}"
    if claimed > 0 and right > 0:
        return f"{100 * abs(ratio - 1):.2g}% too {side}"
    return f"{abs(claimed - right):.3g} too {side}"


def landmarks_of(density: Any, given: Mapping[str, Any] | None = None) -> dict[str, float]:
    """N, the number of rows; D, the length of the longest vector; and the scalars given."""
    rows = [len(values) for values in density.observed.values() if np.ndim(values)]
    vectors = [density.shapes[name] for name in density.free if name not in density.discrete]
    lengths = [shape[0] for shape in vectors if shape]
    marks = {name: float(max(sizes)) for name, sizes in (("D", lengths), ("N", rows)) if sizes}
    marks |= {name: float(v) for name, v in (given or {}).items() if np.ndim(v) == 0}
    return {name: value for name, value in marks.items() if value != 1}
