"""The twin of uniform data with an unknown upper end, "theta"."""

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike

from conjugacy.models.inputs import given, rows_of


def pareto_uniform(
    y: ArrayLike, *, shape: float, minimum: float, above_data: bool = False
) -> pm.Model:
    """Each y is uniform between 0 and "theta".

    The likelihood drops to zero below the largest y, and NUTS diverges at that cliff. To sample,
    set `above_data`: it cuts the prior off there, which changes the evidence but not the posterior.

    Args:
        y: Values from 0 up.
        shape: The shape of the Pareto prior.
        minimum: The least value that the upper end can take.
        above_data: Whether to cut the prior off at the largest y.

    Example:
        >>> model = pareto_uniform([0.4, 3], shape=2, minimum=1)
        >>> model.free_RVs
        [theta]
    """
    largest = np.append(y, minimum).max()
    with pm.Model(model=None) as model:
        # A Pareto that is cut off from below is a Pareto of the same shape.
        lowest = largest if above_data else minimum
        prior = given("prior_shape", shape), given("prior_minimum", lowest)
        # Far enough above the data that PyMC's jitter, a factor of e, stays above them too.
        start = None if above_data else given("start", 4 * largest)
        theta = pm.Pareto("theta", *prior, initval=start)
        pm.Uniform("y", lower=0.0, upper=theta, **rows_of(y))
    return model
