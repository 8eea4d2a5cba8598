"""PyMC distributions that the regression twins need and PyMC lacks.

PyMC's `MvNormal` multiplies a root out and factorises it again, which squares its condition
number. It has no inverse Wishart, and its Wishart truncates the degrees of freedom.
"""

from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.dist_math import check_parameters
from pymc.distributions.distribution import Continuous, SymbolicRandomVariable
from pymc.distributions.transforms import CholeskyCovTransform, _default_transform
from pymc.pytensorf import normalize_rng_param
from pytensor.tensor.random.utils import normalize_size_param

LOG_2PI = np.log(2 * np.pi)


class _Drawn(SymbolicRandomVariable):
    """A variable that `draw(rng, *parameters)` simulates; the parameters alone fix its shape."""

    @classmethod
    def rv_op(cls, *parameters: Any, size: Any = None, rng: Any = None) -> Any:
        inputs = [normalize_rng_param(rng), normalize_size_param(size), *parameters]
        return cls(inputs=inputs, outputs=list(cls.draw(inputs[0], *parameters)))(*inputs)

    def update(self, node: Any) -> dict[Any, Any]:
        return {node.inputs[0]: node.outputs[0]}


class _Positional(Continuous):
    @classmethod
    def dist(cls, *parameters: Any, **options: Any) -> Any:
        return super().dist([pt.as_tensor(value) for value in parameters], **options)


def _normals(rng: Any, like: Any) -> tuple[Any, Any]:
    return pt.random.normal(size=like.shape, rng=rng, return_next_rng=True)


def _log_det(triangle: Any) -> Any:
    return pt.log(abs(pt.diagonal(triangle))).sum()


def _whitener(cov: Any) -> tuple[Any, Any]:
    """C with CCᵀ = cov⁻¹, and log |C|."""
    lower = pt.linalg.cholesky(cov, on_error="nan")
    return pt.linalg.solve_triangular(lower, pt.eye(cov.shape[0]), lower=True).T, -_log_det(lower)


def root_normal_logp(deviation: Any, root: Any, cov: Any = None) -> Any:
    """The log density of `RootNormal`, or of `RootMatrixNormal` with a `cov`, at mean + deviation.

    Zero rows of the root, which belong to flat coefficients, add nothing.
    """
    diagonal, z = abs(pt.diagonal(root)), root @ deviation
    held = pt.gt(diagonal, 0)
    constant = pt.log(pt.switch(held, diagonal, 1)).sum() - held.sum() * LOG_2PI / 2
    if cov is not None:
        whitener, log_det = _whitener(cov)
        z, constant = z @ whitener, deviation.shape[1] * constant + held.sum() * log_det
    return constant - pt.sqr(z).sum() / 2


class RootNormalRV(_Drawn):
    name = "root_normal"
    extended_signature = "[rng],[size],(d),(d,d)->[rng],(d)"
    _print_name = ("RootNormal", r"\operatorname{RootNormal}")

    @staticmethod
    def draw(rng: Any, mean: Any, root: Any) -> tuple[Any, Any]:
        rng, z = _normals(rng, mean)
        return rng, mean + pt.linalg.solve_triangular(root, z, lower=False, b_ndim=1)


class RootNormal(_Positional):
    """N(mean, (rootᵀroot)⁻¹), for an upper-triangular root."""

    rv_type = RootNormalRV
    rv_op = RootNormalRV.rv_op

    def support_point(rv: Any, size: Any, mean: Any, root: Any) -> Any:
        return mean

    def logp(value: Any, mean: Any, root: Any) -> Any:
        return root_normal_logp(value - mean, root)


class RootMatrixNormalRV(_Drawn):
    name = "root_matrix_normal"
    extended_signature = "[rng],[size],(d,k),(d,d),(k,k)->[rng],(d,k)"
    _print_name = ("RootMatrixNormal", r"\operatorname{RootMatrixNormal}")

    @staticmethod
    def draw(rng: Any, mean: Any, root: Any, cov: Any) -> tuple[Any, Any]:
        rng, z = _normals(rng, mean)
        rows = pt.linalg.solve_triangular(root, z, lower=False)
        return rng, mean + rows @ pt.linalg.cholesky(cov).T


class RootMatrixNormal(_Positional):
    """The matrix normal with row covariance (rootᵀroot)⁻¹ and column covariance `cov`."""

    rv_type = RootMatrixNormalRV
    rv_op = RootMatrixNormalRV.rv_op

    def support_point(rv: Any, size: Any, mean: Any, root: Any, cov: Any) -> Any:
        return mean

    def logp(value: Any, mean: Any, root: Any, cov: Any) -> Any:
        return root_normal_logp(value - mean, root, cov)


class NormalRowsRV(_Drawn):
    name = "normal_rows"
    extended_signature = "[rng],[size],(k),(k,k),()->[rng],(k)"
    _print_name = ("NormalRows", r"\operatorname{NormalRows}")

    @staticmethod
    def draw(rng: Any, mean: Any, cov: Any, weights: Any) -> tuple[Any, Any]:
        rng, z = _normals(rng, mean)
        return rng, mean + z @ pt.linalg.cholesky(cov).T / pt.sqrt(weights)[..., None]


class NormalRows(_Positional):
    """Row i is N(meanᵢ, cov/weightsᵢ), with one factorisation for all the rows."""

    rv_type = NormalRowsRV
    rv_op = NormalRowsRV.rv_op

    def support_point(rv: Any, size: Any, mean: Any, cov: Any, weights: Any) -> Any:
        return mean

    def logp(value: Any, mean: Any, cov: Any, weights: Any) -> Any:
        whitener, log_det = _whitener(cov)
        squares = pt.sqr((value - mean) @ whitener).sum(axis=-1) * weights
        return log_det + (cov.shape[0] * (pt.log(weights) - LOG_2PI) - squares) / 2


class RootInverseWishartRV(_Drawn):
    name = "inverse_wishart"
    extended_signature = "[rng],[size],(),(k,k)->[rng],(k,k)"
    _print_name = ("InverseWishart", r"\operatorname{InverseWishart}")

    @staticmethod
    def draw(rng: Any, df: Any, root: Any) -> tuple[Any, Any]:
        # With Bartlett's A, for which AAᵀ ~ Wishart(df, I), the draw is rootᵀ(AAᵀ)⁻¹root.
        rng, z = _normals(rng, root)
        dfs = df - pt.arange(root.shape[0])
        rng, squares = pt.random.gamma(dfs / 2, scale=2, rng=rng, return_next_rng=True)
        half = pt.linalg.solve_triangular(
            pt.tril(z, -1) + pt.diag(pt.sqrt(squares)), root, lower=True
        )
        return rng, half.T @ half


class RootInverseWishart(_Positional):
    """The inverse Wishart with any real `df` above K − 1, and scale rootᵀroot (root upper)."""

    rv_type = RootInverseWishartRV
    rv_op = RootInverseWishartRV.rv_op

    def support_point(rv: Any, size: Any, df: Any, root: Any) -> Any:
        return root.T @ root / df

    def logp(value: Any, df: Any, root: Any) -> Any:
        size = root.shape[0]
        whitener, log_det = _whitener(value)
        log_gamma = (
            pt.gammaln((df - pt.arange(size)) / 2).sum() + size * (size - 1) * np.log(np.pi) / 4
        )
        constant = df * (_log_det(root) - size * np.log(2) / 2) - log_gamma
        density = constant + (df + size + 1) * log_det - pt.sqr(root @ whitener).sum() / 2
        density = pt.switch(pt.isnan(density), -np.inf, density)
        return check_parameters(density, df > size - 1, msg="df > K - 1")


@_default_transform.register(RootInverseWishartRV)
def _positive_definite(op: Any, rv: Any) -> Any:
    return CholeskyCovTransform(n=rv.owner.inputs[-1].shape[0])


def log_det_spd(cov: Any) -> Any:
    """log |cov|."""
    return 2 * _log_det(pt.linalg.cholesky(cov, on_error="nan"))
