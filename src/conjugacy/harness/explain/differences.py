"""The parameters in which two members of a family differ, in words."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.claims import number
from conjugacy.harness.explain.families import Family
from conjugacy.harness.explain.relations import slip
from conjugacy.harness.result import Finding

_CLOSE = 1e-6


def differences(
    family: Family,
    claimed: Mapping[str, Any],
    right: Mapping[str, Any],
    labels: list[str],
    landmarks: Mapping[str, float],
) -> list[Finding]:
    sizes = {name: np.abs(claimed[name] - right[name]) / _unit(name, right) for name in right}
    noise = float(np.clip(1e-3 * max(np.max(size) for size in sizes.values()), 1e-10, _CLOSE))
    names = [name for name in right if np.max(sizes[name]) > noise]
    if len(names) == 2 and all(np.ndim(right[name]) == 0 for name in names):
        a, b = names
        if np.allclose([claimed[a], claimed[b]], [right[b], right[a]], rtol=_CLOSE, atol=0):
            text = f"{a} is {number(claimed[a])} and {b} is {number(claimed[b])}: they are swapped"
            return [Finding("parameter", text, a, float(claimed[a]), float(right[a]), "swapped")]
    findings = []
    for name in names:
        role, off = family.roles.get(name, ""), sizes[name] > noise
        if np.ndim(right[name]) == 0:
            error = min(_CLOSE, 0.01 * sizes[name]) * _unit(name, right)
            findings.append(slip(name, claimed[name], right[name], landmarks, error, role))
        else:
            worst = np.unravel_index(np.argmax(sizes[name]), off.shape)
            one = slip(
                _part(name, worst, labels), claimed[name][worst], right[name][worst], {}, np.inf
            )
            findings.append(_array(name, claimed[name], right[name], off, one, landmarks, role))
    return findings


def _unit(name: str, right: Mapping[str, Any]) -> Any:
    """What a difference in this parameter is large or small against."""
    if name == "mean":
        return np.sqrt(np.diag(right["cov"]))
    if name == "loc":
        return right.get("scale", 1.0)
    if np.ndim(right[name]) == 2:
        return np.sqrt(np.outer(np.diag(right[name]), np.diag(right[name])))
    return np.abs(right[name])


def _part(name: str, index: tuple[Any, ...], labels: list[str]) -> str:
    if len(labels) > max(index) and name in ("mean", "cov"):
        return f"{name} of {' and '.join(dict.fromkeys(labels[i] for i in index))}"
    return f"{name}[{', '.join(map(str, index))}]"


def _array(
    name: str,
    claimed: Array,
    right: Array,
    off: Any,
    worst: Finding,
    landmarks: Mapping[str, float],
    role: str,
) -> Finding:
    relation = _relation(claimed, right, off, landmarks, role)
    if claimed.size <= 4:
        digits = int(
            np.clip(2 - np.log10(np.abs(claimed - right).max() / np.abs(right).max()), 6, 15)
        )
        shown = [
            number(np.where(np.abs(a) < 1e-12 * np.abs(a).max(), 0, a), digits)
            for a in (claimed, right)
        ]
        text = f"{name} is {shown[0]}, should be {shown[1]}"
    else:
        text = f"{name} is off in {off.sum()} of {off.size} places; the worst: {worst.text}"
    text += f": {relation}" if relation else ""
    return replace(
        worst, text=text, parameter=name, claimed=claimed, right=right, relation=relation
    )


def _relation(
    claimed: Array, right: Array, off: Any, landmarks: Mapping[str, float], role: str
) -> str | None:
    def close(a: Any, b: Any) -> bool:
        return bool(np.abs(a - b).max() <= _CLOSE * np.abs(b).max())

    if right.ndim == 2 and close(claimed @ right, np.eye(len(right))):
        return "a precision matrix passed as a covariance" if role else "its inverse"
    factor = float(np.vdot(claimed, right) / np.vdot(right, right))
    if (
        np.abs(claimed - factor * right).max()
        <= _CLOSE * min(1, 1e3 * abs(factor - 1)) * np.abs(claimed).max()
    ):
        named = slip("", factor, 1.0, landmarks, _CLOSE * min(1, 1e3 * abs(factor - 1)), "variance")
        return named.relation or f"all of it multiplied by {number(factor, 9)}"
    step = (claimed - right)[off]
    if right.ndim == 1 and close(step, np.full_like(step, step[0])):
        side = "large" if step[0] > 0 else "small"
        return f"{'each ' * (len(step) > 1)}{number(abs(step[0]))} too {side}"
    if right.ndim == 2 and role:
        if close(claimed, np.diag(np.diag(right))):
            return "the covariances are left out"
        extra = np.linalg.inv(claimed) - np.linalg.inv(right)
        if np.abs(extra - extra[0, 0] * np.eye(len(extra))).max() <= 1e-4 * abs(extra[0, 0]):
            side = "large" if extra[0, 0] > 0 else "small"
            by = number(abs(extra[0, 0]), 4)
            return f"its inverse is {by} too {side} on the diagonal; look at the prior's precision"
    return None
