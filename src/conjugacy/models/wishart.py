"""PyMC's Wishart density and transform, for any degrees of freedom: `pm.Wishart` truncates them."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.transforms import CholeskyCovTransform, _default_transform
from pytensor.tensor.random.op import RandomVariable
from scipy import stats


class RealWishartRV(RandomVariable):
    name = "real_wishart"
    signature = "(),(k,k)->(k,k)"
    dtype = "floatX"
    _print_name = ("Wishart", r"\operatorname{Wishart}")

    @classmethod
    def rng_fn(cls, rng: np.random.Generator, df: Any, scale: Any, size: Any) -> np.ndarray:
        shape = scale.shape[-2:]
        draws = stats.wishart.rvs(df.item(), scale.reshape(shape), size or 1, random_state=rng)
        return np.reshape(draws, (*(size or ()), *shape))


class RealWishart(pm.Continuous):
    """One positive definite matrix, whose mean is df · scale."""

    rv_op = RealWishartRV()

    @classmethod
    def dist(cls, df: Any, scale: Any, **keywords: Any) -> Any:
        return super().dist([df, scale], **keywords)

    def support_point(rv: Any, size: Any, df: Any, scale: Any) -> Any:
        return df * scale

    def logp(value: Any, df: Any, scale: Any) -> Any:
        return pm.Wishart.logp(value, df, pt.linalg.cholesky(scale))


@_default_transform.register(RealWishartRV)
def _transform(op: RealWishartRV, rv: Any) -> CholeskyCovTransform:
    return CholeskyCovTransform(rv.type.shape[-1])
