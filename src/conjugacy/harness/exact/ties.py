"""Whether a variable's distribution changes with others that its entry leaves unnamed.

If it does, the entry is a marginal, and need not look like the model's density at any one setting.
The test is f(a, b) − f(a′, b) − f(a, b′) + f(a′, b′) = 0. Probes can show that it fails somewhere.
That it holds everywhere is known only from the model's graph, or from trying every state.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from conjugacy.harness.claims import Statement
from conjugacy.harness.density import Density, count, every_state, take
from conjugacy.harness.exact.gaps import overlap
from conjugacy.harness.exact.pool import Pool
from conjugacy.harness.exact.slices import Slice, along_each, moving
from conjugacy.harness.exact.tolerance import HARMLESS

_MOST_CELLS = 20_000_000  # states × the size of the data
_MOST_STATES = 4096


def neighbours(density: Density, name: str, divided: Sequence[Statement] = ()) -> frozenset[str]:
    """The variables that share a factor with this one, once the divided ones are integrated out."""
    scopes = dict(density.scopes)
    for gone in (statement.name for statement in divided):
        joined = {factor: scopes.pop(factor) for factor in list(scopes) if gone in scopes[factor]}
        # A proper prior that nothing else reads integrates to 1, whatever its parameters.
        if list(joined) != [gone] or gone in (*density.improper, *density.unnormalised):
            scopes[f"∫ d{gone}"] = frozenset().union(*joined.values()) - {gone}
    return frozenset().union(*(scope for scope in scopes.values() if name in scope)) - {name}


def tied_to(along: Slice, values: Any, suspects: Collection[str], pool: Pool) -> list[str]:
    """Those of the suspects with which the slice is seen to change at these values."""
    density, here = along.density, along(values)

    def changes(moves: Iterator[dict[str, Any]]) -> bool:
        asked = [(replace(along, setting={**along.setting, **move}), values) for move in moves]
        return any(
            _interact(here, there) for part in (asked[:2], asked[2:]) for there in along_each(part)
        )

    names = [name for name in density.free if name in suspects]
    alone = [name for name in names if changes(_moves(along, [name], pool))]
    return alone or (names if len(names) > 1 and changes(_moves(along, names, pool)) else [])


def every_state_is_tried(along: Slice, suspects: Collection[str]) -> bool:
    """Whether `tied_to`, in finding no tie, has proved that there is none."""
    return not suspects or _states(along, list(suspects)) is not None


def _states(along: Slice, names: list[str]) -> dict[str, Any] | None:
    slow = 64 if moving(along.name, along.divided) else _MOST_STATES
    return every_state(along.density, names, min(slow, max(8, _MOST_CELLS // along.density.cells)))


def _moves(along: Slice, names: list[str], pool: Pool) -> Iterator[dict[str, Any]]:
    if states := _states(along, names):
        yield from (take(states, i) for i in range(count(states)))
        return
    discrete = set(names) & along.density.discrete
    for points, n in ((pool.typical, 3), (pool.scattered, 16 if discrete else 3)):
        yield from ({name: points[name][i] for name in names} for i in range(min(n, count(points))))
    for name in names:  # a state that neither kind of draw visits
        low, high = along.density.ranges.get(name, (0, -1))
        for state in range(low, min(high, low + 15) + 1):
            yield {name: np.full(along.density.shapes[name], state)}


def _interact(here: tuple[Any, Any], there: tuple[Any, Any]) -> bool:
    (f, g), tolerance = (here[0], there[0]), here[1] + there[1] + HARMLESS / 10
    if not np.isfinite(g).any():
        return False  # the other setting is itself impossible
    known = ~np.isnan(f) & ~np.isnan(g)
    both = np.isfinite(f) & np.isfinite(g) & np.isfinite(tolerance)
    supports_differ = np.any(known & ((f == -np.inf) != (g == -np.inf)))
    return bool(supports_differ) or not overlap((f - g)[both], tolerance[both])


def components_are_tied(along: Slice, values: Any, axes: int) -> bool:
    """Swap some components between two possible values; if they are separate, the sum stays.

    The first `axes` of a value run over the components.
    """
    if len(values) < 2:
        return True
    a, b = (values[along.rng.integers(len(values), size=24)] for _ in range(2))
    mask = along.rng.random(a.shape[: 1 + axes]) < 0.5
    mask = mask.reshape(mask.shape + (1,) * (a.ndim - mask.ndim))
    f, tolerance = along(np.concatenate([a, b, np.where(mask, a, b), np.where(mask, b, a)]))
    f, tolerance = f.reshape(4, -1), tolerance.reshape(4, -1).sum(axis=0)
    change = np.abs(f[0] + f[1] - f[2] - f[3])
    return bool(np.any((change == np.inf) | (change > tolerance + HARMLESS / 10)))
