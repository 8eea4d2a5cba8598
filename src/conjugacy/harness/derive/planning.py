"""What to integrate out in closed form, and what to leave to enumeration and quadrature."""

import math
from collections.abc import Collection, Sequence

from conjugacy.harness.density import Density, Points
from conjugacy.harness.derive.collapsing import Collapsed, normal_blocks
from conjugacy.harness.derive.effort import MOST_SCALARS, MOST_STATES, Effort, OutOfReach
from conjugacy.harness.derive.recognition import Obstacle, is_covariance, is_simplex

_FEW_STATES = 1_000


class Diverges(OutOfReach):
    """The posterior's integral is infinite, so there is no posterior."""


def plan(
    density: Density, settings: Points, effort: Effort, keep: Collection[str] = ()
) -> Collapsed:
    """A density of finitely many states and at most two scalars, among which are those in `keep`.

    Large variables are tried first, so that a model out of reach is given up on early.
    """
    sizes = {name: math.prod(density.shapes[name]) for name in density.free}
    order = [name for name in reversed(density.free) if name not in keep]
    order.sort(key=lambda name: -sizes[name])
    smooth = [name for name in density.free if name not in density.discrete]
    result, stuck = Collapsed(density), dict.fromkeys(set(keep) & set(smooth), "")

    def remove(names: Sequence[str]) -> Obstacle | None:
        nonlocal result
        found = result.without(names, settings, effort)
        if isinstance(found, Collapsed):
            result = found
            return None
        if found.diverges:
            raise Diverges(f"the integral over {', '.join(names)} is infinite")
        return found

    def leave(name: str, why: str) -> None:
        stuck[name] = f"{name} has no known family, as {why}"
        x = settings[name]
        if sum(map(sizes.__getitem__, stuck)) > MOST_SCALARS or is_simplex(x) or is_covariance(x):
            reasons = "; ".join(filter(None, stuck.values()))
            raise OutOfReach(f"more is left than {MOST_SCALARS} scalars for quadrature ({reasons})")

    for name in (n for n in density.ranges if _log_states(density, [n]) > math.log(MOST_STATES)):
        near = {n for scope in density.scopes.values() if name in scope for n in scope}
        if sum(sizes[n] for n in smooth if n in near) > MOST_SCALARS:
            raise OutOfReach(
                f"{name} has more than {MOST_STATES:,} states, and shares its factors with more "
                f"than {MOST_SCALARS} scalars"
            )

    # Labels that are too many to list have to be summed before anything ties them together.
    most = _FEW_STATES if sum(sizes[n] for n in smooth) <= MOST_SCALARS and smooth else MOST_STATES
    for name in (n for n in order if n in density.discrete):
        obstacle = remove([name]) if _log_states(result) > math.log(most) else None
        if obstacle and _log_states(density, [name]) > math.log(MOST_STATES):
            raise OutOfReach(f"{name} has more than {MOST_STATES:,} states, and {obstacle.text}")
    if _log_states(result) > math.log(MOST_STATES):
        raise OutOfReach(f"its discrete variables have more than {MOST_STATES:,} states")

    untouched = [
        name for name in order if name in smooth and not _is_nested(result, name, settings)
    ]
    normal = normal_blocks(density, untouched, settings, effort)
    others = [[n] for n in order if n in smooth and not any(n in block for block in normal)]
    if normal and sum(sizes[n] for (n,) in others) > MOST_SCALARS:  # a large block is dear to fit
        for (name,) in others:
            if isinstance(found := result.without([name], settings, effort), Obstacle):
                leave(name, found.text)
    for names in normal + [names for names in others if names[0] not in stuck]:
        # Quadrature over a parent is what gives its children's marginals, so it is preferred.
        left = sum(sizes[n] for n in result.free if n in smooth)
        few = left <= MOST_SCALARS and not is_simplex(settings[names[0]])
        if few and any(_is_nested(result, name, settings) for name in names):
            continue
        if obstacle := remove(names):
            for name in names:
                leave(name, obstacle.text)
    if sum(sizes[n] for n in result.free if n in smooth) > MOST_SCALARS:
        raise OutOfReach(f"more is left than {MOST_SCALARS} scalars for quadrature")
    return result


def _is_nested(density: Collapsed, name: str, settings: Points) -> bool:
    return any(stage.depends_on([name], settings, settings) for stage in density.stages)


def _log_states(density: Density, names: Collection[str] | None = None) -> float:
    ends = {n: density.ranges.get(n, (0, math.inf)) for n in names or density.discrete}
    return sum(math.prod(density.shapes[n]) * math.log(b - a + 1) for n, (a, b) in ends.items())
