"""Exponential families, in which a log density is linear in a few statistics.

Least squares on those statistics therefore reads the parameters off any unnormalised log density,
the claim's or the model's, or shows that it is not of that family.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special, stats

from conjugacy.arrays import Array

LARGEST_FITTED = 40  # components; a covariance takes the square of that many points


@dataclass(frozen=True)
class Family:
    name: str
    statistics: Callable[[Array], list[Array]]  # values → columns, or blocks of columns
    parameters: Callable[[Array], dict[str, Any]]  # from the columns' coefficients
    build: Callable[..., Any]  # parameters → distribution
    roles: Mapping[str, str] = field(default_factory=dict)
    base: Callable[[Array], Any] = lambda x: 0.0

    def fit(self, x: Array, logp: Array, tolerance: Array) -> dict[str, Any] | None:
        """The parameters, if this family matches `logp` to within `tolerance` everywhere."""
        design = np.column_stack([np.ones(len(x)), *self.statistics(x)]) / tolerance[:, None]
        response = (logp - logp[np.argmin(tolerance)] - self.base(x)) / tolerance
        if not np.isfinite(design).all() or len(np.unique(x, axis=0)) < design.shape[1] + 2:
            return None
        norms = np.linalg.norm(design, axis=0) + 1e-300
        coefficients = np.linalg.lstsq(design / norms, response, rcond=1e-15)[0] / norms
        # Curvature measured near the peak reaches a far point with ten digits at best.
        rounding = 1e-13 * np.abs(design) @ np.abs(coefficients) + 1e-10 * np.abs(response)
        if not np.all(np.abs(design @ coefficients - response) <= 3 + rounding):
            return None
        try:
            found = self.parameters(coefficients[1:])
            self.build(**found).rvs(random_state=0)
        except (ValueError, ArithmeticError):  # it matches, but with impossible parameters
            return None
        return found


def families_for(own: Array, discrete: bool, circular: bool) -> Iterator[Family]:
    """The families that could describe values like these draws."""
    shape = own.shape[1:]
    if discrete:
        yield from _DISCRETE if not shape else ()
    elif circular:
        yield from (_VON_MISES,) if not shape else ()
    elif not shape:
        yield _normal(float(np.median(own)), float(np.subtract(*np.percentile(own, [75, 25]))))
        yield from _POSITIVE
    elif len(shape) == 1 and np.allclose(own.sum(axis=1), 1):
        yield _DIRICHLET
    elif len(shape) == 2 and shape[0] == shape[1] and np.allclose(own, own.swapaxes(1, 2)):
        yield from (_wishart(shape[0], inverse) for inverse in (False, True))
    elif len(shape) == 1 and shape[0] <= LARGEST_FITTED:
        yield _multivariate_normal(own)


def _normal(centre: float, unit: float) -> Family:
    # log p = a·z + b·z² with z = (x − centre)/unit, which is N(−a/2b, −1/2b)
    return Family(
        "norm",
        lambda x: [(x - centre) / unit, ((x - centre) / unit) ** 2],
        lambda c: {"loc": centre - unit * c[0] / (2 * c[1]), "scale": unit / np.sqrt(-2 * c[1])},
        stats.norm,
        {"scale": "sd"},
    )


def _multivariate_normal(own: Array) -> Family:
    centre, size = own.mean(axis=0), own.shape[1]
    root = np.linalg.qr(own - centre, mode="r") / np.sqrt(len(own))
    i, j = np.triu_indices(size)

    def statistics(x: Array) -> list[Array]:
        z = np.linalg.solve(root.T, (x - centre).T).T
        return [z, z[:, i] * z[:, j]]

    def parameters(c: Array) -> dict[str, Any]:
        # log p = aᵀz − ½ zᵀΛz, which is N(Λ⁻¹a, Λ⁻¹)
        half = _upper(c[size:], size)
        inner = np.linalg.inv(-(half + half.T))
        return {"mean": centre + c[:size] @ inner @ root, "cov": root.T @ inner @ root}

    def build(mean: Array, cov: Array) -> Any:
        from conjugacy.distributions import MultivariateNormal

        return MultivariateNormal(mean, (cov + cov.T) / 2)

    return Family("multivariate_normal", statistics, parameters, build, {"cov": "variance"})


def _wishart(size: int, inverse: bool) -> Family:
    i, j = np.triu_indices(size)

    def statistics(x: Array) -> list[Array]:
        return [np.linalg.slogdet(x)[1], (np.linalg.inv(x) if inverse else x)[:, i, j]]

    def parameters(c: Array) -> dict[str, Any]:
        # Wishart: (ν − d − 1)/2 · log|X| − ½ tr(V⁻¹X)
        # Inverse: −(ν + d + 1)/2 · log|X| − ½ tr(ΨX⁻¹)
        half = _upper(c[1:], size)
        if inverse:
            return {"df": -2 * c[0] - size - 1, "scale": -(half + half.T)}
        return {"df": 2 * c[0] + size + 1, "scale": np.linalg.inv(-(half + half.T))}

    name = "invwishart" if inverse else "wishart"
    return Family(name, statistics, parameters, getattr(stats, name))


def _upper(values: Array, size: int) -> Array:
    matrix = np.zeros((size, size))
    matrix[np.triu_indices(size)] = values
    return matrix


_POSITIVE = (
    Family(
        "gamma",
        lambda x: [np.log(x), x],
        lambda c: {"shape": c[0] + 1, "scale": -1 / c[1]},
        lambda shape, scale: stats.gamma(shape, scale=scale),
        {"scale": "scale"},
    ),
    Family(
        "invgamma",
        lambda x: [np.log(x), 1 / x],
        lambda c: {"shape": -c[0] - 1, "scale": -c[1]},
        lambda shape, scale: stats.invgamma(shape, scale=scale),
    ),
    Family(
        "beta",
        lambda x: [np.log(x), np.log1p(-x)],
        lambda c: {"a": c[0] + 1, "b": c[1] + 1},
        stats.beta,
    ),
    Family(
        "lognorm",
        lambda x: [np.log(x), np.log(x) ** 2],
        lambda c: {"s": 1 / np.sqrt(-2 * c[1]), "scale": np.exp(-(c[0] + 1) / (2 * c[1]))},
        lambda s, scale: stats.lognorm(s, scale=scale),
        {"s": "sd"},
    ),
)

_VON_MISES = Family(
    "vonmises",
    lambda x: [np.cos(x), np.sin(x)],
    lambda c: {"kappa": np.hypot(c[0], c[1]), "loc": np.arctan2(c[1], c[0])},
    stats.vonmises,
)

_DIRICHLET = Family("dirichlet", lambda x: [np.log(x)], lambda c: {"alpha": c + 1}, stats.dirichlet)

_DISCRETE = (
    Family(
        "poisson",
        lambda x: [x],
        lambda c: {"mu": np.exp(c[0])},
        stats.poisson,
        base=lambda x: -special.gammaln(x + 1),
    ),
)
