"""A factor's sufficient statistics, less their exact means.

A conjugate model's log density is linear in each variable's statistics. So weights that average
these and their products to zero give its expectation exactly.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from conjugacy.arrays import Array
from conjugacy.harness.claims import Law, in_words
from conjugacy.harness.entries.mean_field.factor import Factor

_ON_A_HALF_LINE: list[list[Callable[[Array], Array]]] = [
    [np.positive, np.log],
    [np.reciprocal, np.log],
    [np.log, lambda x: np.log1p(-x)],
    [np.log, lambda x: np.log(x) ** 2],
    [np.positive, np.reciprocal, np.log],
]


def centred(factor: Factor, values: Any, crossed: bool, rng: np.random.Generator) -> Array:
    """Columns of mean 0; if `crossed`, also the products of pairs of components."""
    if factor.is_elementwise:
        return _elementwise(factor, values, crossed, rng)
    if factor.law.separate:
        rows = [Factor("", law, factor.density) for law in factor.law.dist]
        return np.hstack([centred(row, values[:, i], crossed, rng) for i, row in enumerate(rows)])
    return _joint(factor.law, values, crossed)


def _elementwise(factor: Factor, values: Any, crossed: bool, rng: np.random.Generator) -> Array:
    x = values.reshape(len(values), -1)
    if (rule := factor.site_rule(rng, step=0.25)) is None:
        mean = factor.law.moments()[0]
        return x - mean if factor.law.discrete else x[:, :0]
    nodes = rule.nodes.reshape(len(rule.nodes), -1)
    if factor.states is not None:
        columns = [(x == s) - chance for s, chance in zip(nodes[1:], rule.weights[1:], strict=True)]
        linear, site = np.hstack(columns), np.tile(np.arange(x.shape[1]), len(columns))
    else:
        functions = _family(factor, x, factor.logq(values), np.median(nodes, axis=0))
        columns = [f(x) - (rule.weights * f(nodes)).sum(axis=0) for f in functions]
        linear, site = x - (rule.weights * nodes).sum(axis=0), np.arange(x.shape[1])
    if crossed:
        i, j = np.nonzero(site[:, None] < site)
        columns.append(linear[:, i] * linear[:, j])
    return np.hstack(columns)


def _family(factor: Factor, x: Array, logq: Array, middle: Array) -> list[Callable[[Array], Array]]:
    """The functions in which the factor's own log density is linear."""
    if factor.law.circular:
        return [np.cos, np.sin]
    for functions in _ON_A_HALF_LINE if (x > 0).all() and not factor.is_normal else []:
        design = np.column_stack([np.ones(len(x)), *(f(x[:, 0]) for f in functions)])
        if np.isfinite(design).all() and np.isfinite(logq[:, 0]).all():
            design /= np.abs(design).max(axis=0)
            if np.abs(design @ np.linalg.lstsq(design, logq[:, 0])[0] - logq[:, 0]).max() < 1e-7:
                return functions
    return [lambda x: x - middle, lambda x: (x - middle) ** 2]


def _joint(law: Law, values: Any, crossed: bool) -> Array:
    x, dist, family = values.reshape(len(values), -1), law.dist, in_words(law.dist, True).lower()
    if (cov := law.cov()) is not None:
        x = x - law.moments()[0]
        i, j = np.triu_indices(law.size) if crossed else np.diag_indices(law.size)
        return np.hstack([x, x[:, i] * x[:, j] - cov[i, j]])
    if family in ("dirichlet", "dirichletrows"):
        alpha = dist.alpha if family == "dirichlet" else dist.concentration
        return (
            np.log(x) - (special.digamma(alpha) - special.digamma(alpha.sum(-1))[..., None]).ravel()
        )
    if family in ("wishart", "invwishart", "inversewishart") and values.ndim == 3:
        turn = np.positive if family == "wishart" else np.linalg.inv
        matrices, scale, size = turn(values), turn(dist.scale), values.shape[-1]
        # E log|Λ| = Σᵢ ψ((ν − i)/2) + log|2V|
        log_det = (
            special.digamma((dist.df - np.arange(size)) / 2).sum() + np.linalg.slogdet(2 * scale)[1]
        )
        i, j = np.triu_indices(size)
        return np.column_stack(
            [(matrices - dist.df * scale)[:, i, j], np.linalg.slogdet(matrices)[1] - log_det]
        )
    return x[:, :0]
