"""The twin of angles with an unknown mean direction, "mu"."""

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike
from pymc.distributions.transforms import circular

from conjugacy.distributions.circular import wrap
from conjugacy.models.inputs import given, rows_of


def von_mises_known_concentration(
    y: ArrayLike, *, mean: float, concentration: float, known_concentration: float
) -> pm.Model:
    """Each y is "mu" plus von Mises noise. Angles are wrapped, as PyMC's lie in [−π, π].

    Args:
        y: Angles in radians.
        mean: The prior's mean direction, in radians.
        concentration: The prior's concentration, or 0 for the uniform prior.
        known_concentration: The concentration of y about μ.

    Example:
        >>> prior = dict(mean=0, concentration=0, known_concentration=2)
        >>> model = von_mises_known_concentration([0.5, 1.5], **prior)
        >>> model.free_RVs
        [mu]
    """
    with pm.Model(model=None) as model:
        if concentration == 0:  # PyMC's von Mises refuses it
            mu = pm.Uniform("mu", -np.pi, np.pi, default_transform=circular)
        else:
            kappa = given("prior_concentration", concentration)
            mu = pm.VonMises("mu", mu=given("prior_mean", wrap(mean)), kappa=kappa)
        noise = given("known_concentration", known_concentration)
        pm.VonMises("y", mu=mu, kappa=noise, **rows_of(wrap(y)))
    return model
