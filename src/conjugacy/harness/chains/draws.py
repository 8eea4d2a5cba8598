"""Chains of draws, from our sampler or from somebody else's."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness.density import Density, Points

_FEWEST_DRAWS = 20


@dataclass(frozen=True)
class Draws:
    """`values` maps each variable to an array shaped (chain, draw, ...)."""

    values: Mapping[str, Any]
    sampler: str
    diverging: Any = None  # (chain, draw), where the sampler says
    steps: float = 0.0  # gradients per draw, on average

    @staticmethod
    def of(
        points: Points, chains: int, sampler: str, diverging: Any = None, steps: float = 0.0
    ) -> "Draws":
        """From values whose chains are laid end to end."""
        values = {n: v.reshape(chains, len(v) // chains, *v.shape[1:]) for n, v in points.items()}
        return Draws(values, sampler, diverging, steps)

    @property
    def are_supplied(self) -> bool:
        return self.sampler == "supplied"

    @property
    def shape(self) -> tuple[int, int]:
        chains, draws = next(iter(self.values.values())).shape[:2]
        return chains, draws

    @property
    def points(self) -> dict[str, Any]:
        """The same values with the chains laid end to end."""
        return {n: v.reshape(-1, *v.shape[2:]) for n, v in self.values.items()}

    def thinned(self, most: int) -> "Draws":
        """At most about `most` draws in all, evenly spaced."""
        chains, draws = self.shape
        step = max(1, min(-(-chains * draws // most), draws // _FEWEST_DRAWS))
        return Draws({n: v[:, ::step] for n, v in self.values.items()}, self.sampler)

    def holding(self, points: Mapping[str, Any]) -> "Draws":
        """These chains with other values, given end to end."""
        return Draws.of(points, self.shape[0], self.sampler, self.diverging, self.steps)


def supplied(idata: Any, density: Density, needed: Iterable[str]) -> Draws:
    """Read `idata=`: ArviZ's tree, its posterior group, or a dict of arrays."""
    if not hasattr(idata, "keys"):
        raise InputError(
            f"idata must be an ArviZ DataTree or a dict of arrays, not a {type(idata).__name__}."
        )
    group = idata["posterior"] if "posterior" in idata else idata  # noqa: SIM401
    values = {n: _chains(n, group[n], density) for n in density.shapes if n in group}
    missing = set(needed) - set(values)
    if set(density.free) <= set(values):
        missing &= set(density.free)
    if missing:
        raise InputError(f"idata has no draws of {', '.join(map(repr, sorted(missing)))}.")
    if len({v.shape[:2] for v in values.values()}) > 1:
        sizes = ", ".join(f"{n}: {v.shape[0]} × {v.shape[1]}" for n, v in values.items())
        raise InputError(f"The variables in idata differ in chains × draws ({sizes}).")
    stats = idata["sample_stats"] if "sample_stats" in idata else {}  # noqa: SIM401
    diverging = np.array(stats["diverging"]) if "diverging" in stats else None
    draws = Draws(values, "supplied", diverging)
    if density.for_sampler is not None:
        draws = draws.holding(density.for_sampler.snapped(draws.points))
    return draws.holding(density.with_deterministics(draws.points, only=set(needed) - set(values)))


def _chains(name: str, array: Any, density: Density) -> Any:
    if {"chain", "draw"} <= set(getattr(array, "dims", ())):
        array = _in_model_order(array.transpose("chain", "draw", ...), name, density)
    values, shape = np.array(array, float), density.shapes[name]
    if values.ndim == len(shape) + 1:
        values = values[None]
    if values.ndim < 2 or values.shape[2:] != shape:
        wanted = ", ".join(["chain", "draw", *map(str, shape)])
        raise InputError(f"The draws of '{name}' have shape {np.shape(array)}, not ({wanted}).")
    if values.shape[1] < _FEWEST_DRAWS:
        raise InputError(
            f"The draws of '{name}' read as {values.shape[0]} chains of {values.shape[1]} draws, "
            "which is too short. The first axis is the chain, and the second the draw."
        )
    if not np.isfinite(values).all():
        raise InputError(f"The draws of '{name}' hold NaN or infinity. Was sampling interrupted?")
    return values


def _in_model_order(array: Any, name: str, density: Density) -> Any:
    """Labelled draws, with their axes and labels ordered as the model's are."""
    dims = density.axes(name)
    if not dims or set(dims) != set(array.dims[2:]):
        return array
    for dim, labels in dims.items():
        if labels is not None and dim in array.coords and set(labels) == set(array[dim].values):
            array = array.sel({dim: list(labels)}) if len(set(labels)) == len(labels) else array
    return array.transpose("chain", "draw", *dims)
