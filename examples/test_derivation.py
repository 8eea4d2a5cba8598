"""A derivation under test.

pytest examples/test_derivation.py
"""

import numpy as np
import pymc as pm
import pytest
from scipy import stats

from conjugacy.testing import assert_posterior


def posterior(flips, a, b):
    """The code under test."""
    return stats.beta(a + sum(flips), b + len(flips) - sum(flips))


@pytest.mark.parametrize("flips", [[1], [0, 0, 1], [1, 0, 1, 1] * 500])
def test_beta_bernoulli(flips):
    # With the data in pm.Data, the model compiles once for all three cases.
    with pm.Model() as model:
        pm.Bernoulli("flips", pm.Beta("p", 2.5, 1.5), observed=pm.Data("seen", np.array(flips)))

    assert_posterior(model, {"p": posterior(flips, 2.5, 1.5)}, seed=1)
