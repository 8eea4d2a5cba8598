"""The twin of uniform data with an unknown upper end, "theta"."""

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike
from pymc.distributions.transforms import Interval

from conjugacy.models.inputs import given, rows_of


def pareto_uniform(
    y: ArrayLike, *, shape: float, minimum: float, above_data: bool = True
) -> pm.Model:
    """Each y is uniform between 0 and "theta".

    The likelihood drops to zero below the largest y, and NUTS diverges at that cliff. So with
    `above_data` the sampler's coordinates start there; the density is the same.
    """
    with pm.Model() as model:
        a, m = given("prior_shape", shape), given("prior_minimum", minimum)
        if above_data:
            floor = given("floor", np.max(y, initial=minimum))
            above = Interval(bounds_fn=lambda *_: (floor, None))
            start = floor * (1 + 1 / a)
            theta = pm.Pareto("theta", alpha=a, m=m, default_transform=above, initval=start)
        else:
            theta = pm.Pareto("theta", alpha=a, m=m)
        pm.Uniform("y", lower=0.0, upper=theta, **rows_of(y))
    return model
