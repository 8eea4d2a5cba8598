import numpy as np
import pymc as pm

from conjugacy.harness.density import density_of


def test_a_models_constants_are_shown():
    with pm.Model() as model:
        rate = pm.Gamma("rate", 2, 3)
        w = pm.Normal("w", np.array([1.5, -2]), pm.Data("sds", np.array([1.0, 2])))
        pm.Normal("long", np.arange(100), rate)
        pm.MvNormal("y", w, cov=np.array([[2, 0.5], [0.5, 1]]), observed=[0, 1])
    assert density_of(model).story() == (
        "rate ~ Gamma(2, 1/3)",
        "w ~ Normal([1.5, -2], sds)",
        "long ~ Normal([0, 1, ..., 98, 99], rate)",
        "y ~ MultivariateNormal(f(w), [[2, 0.5], [0.5, 1]])",
    )
