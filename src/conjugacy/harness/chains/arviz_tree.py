"""Draws as ArviZ's tree, with PyMC's posterior predictive."""

import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pymc as pm
import xarray as xr
from pytensor.graph import ancestors

from conjugacy.harness.chains.draws import Draws
from conjugacy.harness.density import LOCK
from conjugacy.harness.density.pymc import INTERPRETED, PyMCDensity

_MOST_SIMULATED_VALUES = 20_000_000  # past this, the posterior predictive is of thinned draws


def as_tree(
    density: PyMCDensity, draws: Draws, predictions: Mapping[str, Any], seed: int
) -> xr.DataTree:
    import arviz as az

    groups = {
        "posterior": density.with_deterministics(draws.points)
        if _whole(density, draws)
        else draws.points
    }
    groups["posterior"] = dict(draws.holding(groups["posterior"]).values)
    if draws.diverging is not None:
        groups["sample_stats"] = {"diverging": draws.diverging}
    with LOCK, _data_as_checked(density):
        coords, dims = pm.backends.arviz.coords_and_dims_for_inferencedata(density.model)
        tree = az.from_dict(groups, coords=coords, dims=dims)
        if density.observed and _whole(density, draws):
            values = np.prod(draws.shape) * sum(np.size(y) for y in density.observed.values())
            step = int(-(-values // _MOST_SIMULATED_VALUES)) or 1
            posterior = tree["posterior"].to_dataset().isel(draw=slice(None, None, step))
            # PyMC can score some likelihoods that it cannot draw from; the draws are still wanted.
            with suppress(NotImplementedError, TypeError):
                tree.update(_posterior_predictive(density, posterior, seed).children)
    if predictions:
        tree["predictions"] = az.dict_to_dataset(dict(predictions))
    return tree


def _posterior_predictive(density: PyMCDensity, posterior: xr.Dataset, seed: int) -> xr.DataTree:
    s = density.graph
    with warnings.catch_warnings():
        if not set(ancestors(s.potentials)) & set(s.observed):  # then they are in the draws already
            warnings.filterwarnings("ignore", "The effect of Potentials")
        return pm.sample_posterior_predictive(
            posterior,
            model=density.model,
            freeze_vars=list(density.free),
            random_seed=seed,
            progressbar=False,
            compile_kwargs={"mode": INTERPRETED},
        )


def _whole(density: PyMCDensity, draws: Draws) -> bool:
    return set(density.free) <= set(draws.values)


@contextmanager
def _data_as_checked(density: PyMCDensity) -> Iterator[None]:
    """The user may have called `pm.set_data` since. PyMC's log line is silenced meanwhile."""
    now = [v.get_value(borrow=True) for v in density.shared]
    logger = logging.getLogger("pymc.sampling.forward")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        for variable, value in zip(density.shared, density.data, strict=True):
            variable.set_value(value, borrow=True)
        yield
    finally:
        logger.disabled = was_disabled
        for variable, value in zip(density.shared, now, strict=True):
            variable.set_value(value, borrow=True)
