"""The parameters in which two members of a family differ, in words."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.claims import number
from conjugacy.harness.explain.relations import Relation, only_relation, relations, worded
from conjugacy.harness.findings import Finding

_CLOSE = 1e-6


@dataclass(frozen=True)
class Pairing:
    """The claim's parameters and the right ones, at one setting."""

    claimed: Mapping[str, Any]
    right: Mapping[str, Any]
    roles: Mapping[str, str]
    landmarks: Mapping[str, float]
    is_refitted: bool = False  # whether they are only those that had to change

    def size(self, name: str) -> Any:
        return np.abs(self.claimed[name] - self.right[name]) / _unit(name, self.right)

    def relations(self, name: str) -> list[Relation]:
        if name not in self.right:
            return []
        claimed, right, role = self.claimed[name], self.right[name], self.roles.get(name, "")
        if np.ndim(right):
            found = _between_arrays(claimed, right, self.size(name) > 1e-9, self.landmarks, role)
            return [Relation(found, found)] if isinstance(found, str) else found
        precision = np.clip(1e-4 * self.size(name), 1e-12, _CLOSE)
        return relations(claimed, right, self.landmarks, precision * _unit(name, self.right), role)

    def are_swapped(self, a: str, b: str) -> bool:
        if not {a, b} <= self.right.keys() or np.ndim(self.right[a]) or np.ndim(self.right[b]):
            return False
        return np.allclose(
            [self.claimed[a], self.claimed[b]], [self.right[b], self.right[a]], _CLOSE, 0
        )


def differences(
    here: Pairing, labels: list[str], there: Pairing | None, can_vary: bool
) -> list[Finding]:
    """If the claim `can_vary`, a relation is named only if it holds `there` as well."""
    claimed, right = here.claimed, here.right
    sizes = {name: here.size(name) for name in right}
    largest = max(np.max(size) for size in sizes.values())
    noise = float(np.clip(1e-3 * largest, 1e-12, _CLOSE))
    names = [name for name in right if np.max(sizes[name]) > noise]
    settings = [here, there] if can_vary else [here]
    if len(names) == 2 and all(each and each.are_swapped(*names) for each in settings):
        a, b = names
        text = f"{a} is {number(claimed[a])} and {b} is {number(claimed[b])}: they are swapped"
        return [Finding("parameter", text, a, float(claimed[a]), float(right[a]), "swapped")]
    findings = []
    for name in names:
        relation = only_relation(*(each.relations(name) if each else [] for each in settings))
        if np.ndim(right[name]) == 0:
            findings.append(worded(name, claimed[name], right[name], relation))
        else:
            findings.append(_array(name, here, sizes[name] > noise, labels, relation))
    return findings


def _unit(name: str, right: Mapping[str, Any]) -> Any:
    """What a difference in this parameter is large or small against."""
    if name == "mean":
        return np.sqrt(np.einsum("...ii->...i", right["cov"]))
    if name == "loc":
        return right.get("scale", 1.0)
    if np.ndim(right[name]) > 1 and name != "alpha":
        sd = np.sqrt(np.abs(np.einsum("...ii->...i", right[name])))
        return sd[..., None] * sd[..., None, :]
    return np.maximum(np.abs(right[name]), 1e-300)


def _part(name: str, index: tuple[Any, ...], labels: list[str]) -> str:
    if len(labels) > max(index) and (name, len(index)) in (("mean", 1), ("cov", 2)):
        return f"{name} of {' and '.join(dict.fromkeys(labels[i] for i in index))}"
    return f"{name}[{', '.join(map(str, index))}]"


def _array(
    name: str, pairing: Pairing, off: Any, labels: list[str], relation: str | None
) -> Finding:
    claimed, right = pairing.claimed[name], pairing.right[name]
    at = np.unravel_index(np.argmax(pairing.size(name)), off.shape)
    tidied = [np.where(np.abs(a) < 1e-12 * np.abs(a).max(), 0, a) for a in (claimed, right)]
    pair = [a[at] for a in tidied]  # without the round-off that stands for a zero
    if pair[0] == pair[1]:
        pair = [claimed[at], right[at]]
    worst = worded(_part(name, at, labels), pair[0], pair[1], None)
    if claimed.size <= 4:
        digits = int(
            np.clip(2 - np.log10(np.abs(claimed - right).max() / np.abs(right).max()), 6, 15)
        )
        shown = [number(a, digits) for a in tidied]
        text = f"{name} is {shown[0]}, should be {shown[1]}"
    else:
        text = f"{name} is off in {off.sum()} of {off.size} places; the worst: {worst.text}"
    text += f": {relation}" if relation else ""
    return replace(
        worst, text=text, parameter=name, claimed=claimed, right=right, relation=relation
    )


def _between_arrays(
    claimed: Array, right: Array, off: Any, landmarks: Mapping[str, float], role: str
) -> str | list[Relation]:
    def close(a: Any, b: Any) -> bool:
        return bool(np.abs(a - b).max() <= _CLOSE * np.abs(b).max())

    square = right.ndim == 2 and len(right) == right.shape[1]
    if square and close(claimed @ right, np.eye(len(right))):
        return "a precision matrix passed as a covariance" if role else "its inverse"
    factor = float(np.vdot(claimed, right) / np.vdot(right, right))
    if (
        np.abs(claimed - factor * right).max()
        <= _CLOSE * min(1, 1e3 * abs(factor - 1)) * np.abs(claimed).max()
    ):
        error = _CLOSE * min(1, 1e3 * abs(factor - 1))
        named = relations(factor, 1.0, landmarks, error, "variance")
        return named or f"all of it multiplied by {number(factor, 9)}"
    step = (claimed - right)[off]
    if right.ndim == 1 and len(step) and close(step, np.full_like(step, step[0])):
        side = "large" if step[0] > 0 else "small"
        return f"{'each ' * (len(step) > 1)}{number(abs(step[0]))} too {side}"
    if square and role:
        if close(claimed, np.diag(np.diag(right))):
            return "the covariances are left out"
        extra = np.linalg.inv(claimed) - np.linalg.inv(right)
        if np.abs(extra - extra[0, 0] * np.eye(len(extra))).max() <= 1e-4 * abs(extra[0, 0]):
            side = "large" if extra[0, 0] > 0 else "small"
            by = number(abs(extra[0, 0]), 4)
            return f"its inverse is {by} too {side} on the diagonal; look at the prior's precision"
    return []
