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

from conjugacy.harness.draws import Draws
from conjugacy.harness.graphs import INTERPRETED, LOCK
from conjugacy.harness.target import Target

_MOST_SIMULATED_VALUES = 20_000_000  # past this, the posterior predictive is of thinned draws


def as_tree(target: Target, draws: Draws, predictions: Mapping[str, Any], seed: int) -> xr.DataTree:
    import arviz as az

    groups = {"posterior": target.derive(draws.points) if _whole(target, draws) else draws.points}
    groups["posterior"] = dict(draws.holding(groups["posterior"]).values)
    if draws.diverging is not None:
        groups["sample_stats"] = {"diverging": draws.diverging}
    with LOCK, _data_as_checked(target):
        coords, dims = pm.backends.arviz.coords_and_dims_for_inferencedata(target.model)
        tree = az.from_dict(groups, coords=coords, dims=dims)
        if target.observed and _whole(target, draws):
            values = np.prod(draws.shape) * sum(np.size(y) for y in target.observed.values())
            step = int(-(-values // _MOST_SIMULATED_VALUES)) or 1
            posterior = tree["posterior"].to_dataset().isel(draw=slice(None, None, step))
            # PyMC can score some likelihoods that it cannot draw from; the draws are still wanted.
            with suppress(NotImplementedError, TypeError):
                tree.update(_posterior_predictive(target, posterior, seed).children)
    if predictions:
        tree["predictions"] = az.dict_to_dataset(dict(predictions))
    return tree


def _posterior_predictive(target: Target, posterior: xr.Dataset, seed: int) -> xr.DataTree:
    s = target.structure
    with warnings.catch_warnings():
        if not set(ancestors(s.potentials)) & set(s.observed):  # then they are in the draws already
            warnings.filterwarnings("ignore", "The effect of Potentials")
        return pm.sample_posterior_predictive(
            posterior,
            model=target.model,
            freeze_vars=list(target.free),
            random_seed=seed,
            progressbar=False,
            compile_kwargs={"mode": INTERPRETED},
        )


def _whole(target: Target, draws: Draws) -> bool:
    return set(target.free) <= set(draws.values)


@contextmanager
def _data_as_checked(target: Target) -> Iterator[None]:
    """The user may have called `pm.set_data` since. PyMC's log line is silenced meanwhile."""
    now = [v.get_value(borrow=True) for v in target.shared]
    logger = logging.getLogger("pymc.sampling.forward")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        for variable, value in zip(target.shared, target.data, strict=True):
            variable.set_value(value, borrow=True)
        yield
    finally:
        logger.disabled = was_disabled
        for variable, value in zip(target.shared, now, strict=True):
            variable.set_value(value, borrow=True)
