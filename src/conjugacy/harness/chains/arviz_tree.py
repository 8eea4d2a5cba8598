"""Draws as ArviZ's tree, with the posterior predictive and the data as they were checked."""

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugacy.harness.chains.draws import Draws
from conjugacy.harness.density import Density

if TYPE_CHECKING:
    import xarray as xr

_MOST_SIMULATED_VALUES = 20_000_000  # past this, the posterior predictive is of thinned draws


def as_tree(
    density: Density, draws: Draws, predictions: Mapping[str, Any], seed: int
) -> "xr.DataTree":
    import xarray as xr

    whole = set(density.free) <= set(draws.values)
    points = density.with_deterministics(draws.points) if whole else draws.points
    groups = {"posterior": _dataset(draws.holding(points).values, density)}
    if draws.diverging is not None:
        groups["sample_stats"] = _dataset({"diverging": draws.diverging}, density)
    if whole and (predictive := _posterior_predictive(density, draws, seed)) is not None:
        groups["posterior_predictive"] = predictive
        groups["observed_data"] = _dataset(density.observed, density, drawn=False)
        if density.inputs:
            groups["constant_data"] = _dataset(density.inputs, density, drawn=False)
    if predictions:
        groups["predictions"] = _dataset(predictions, None)
    return xr.DataTree.from_dict(groups)


def _posterior_predictive(density: Density, draws: Draws, seed: int) -> "xr.Dataset | None":
    if not density.observed or density.for_sampler is None:
        return None
    values = np.prod(draws.shape) * sum(np.size(y) for y in density.observed.values())
    step = int(-(-values // _MOST_SIMULATED_VALUES)) or 1
    some = Draws({name: v[:, ::step] for name, v in draws.values.items()}, draws.sampler)
    try:
        drawn = density.for_sampler.replicated(some.points, np.random.default_rng(seed))
    except (NotImplementedError, TypeError, ValueError):  # PyMC scores what it cannot always draw
        return None
    if ignored := density.for_sampler.potentials_on_observed:
        warnings.warn(
            f"The posterior predictive ignores the Potential '{ignored[0]}'.", stacklevel=2
        )
    labels = np.arange(draws.shape[1])[::step]
    return _dataset(some.holding(drawn).values, density).assign_coords(draw=labels)


def _dataset(
    values: Mapping[str, Any], density: Density | None, drawn: bool = True
) -> "xr.Dataset":
    """Copies of the values, with the names and labels of the model's axes where they fit."""
    import arviz as az

    dims, coords = {}, {}
    for name, value in values.items():
        axes = density.axes(name) if density else {}
        shape = np.shape(value)[2 * drawn :]
        if len(axes) == len(shape) and None not in axes:
            dims[name] = list(axes)
            for (dim, labels), length in zip(axes.items(), shape, strict=True):
                if labels is not None and len(labels) == length:
                    coords[dim] = _index(labels)
    copies = {name: np.array(value) for name, value in values.items()}
    sample_dims = ["chain", "draw"] if drawn else []
    return az.dict_to_dataset(copies, coords=coords, dims=dims, sample_dims=sample_dims)


def _index(labels: Any) -> Any:
    """PyMC holds labels as a tuple, which xarray would read as (dims, values)."""
    return np.array(labels) if np.ndim(labels) == 1 else np.fromiter(labels, object)
