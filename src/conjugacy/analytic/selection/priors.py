"""One prior, as it applies to each of the models that are compared."""

from collections.abc import Sequence

import numpy as np

from conjugacy.analytic.design_checks import Names
from conjugacy.analytic.linear import (
    GaussianPrior,
    LinearRegression,
    MultiResponseRegression,
    Summary,
)
from conjugacy.errors import InputError, keyword
from conjugacy.labels import ColumnLabels


def require_rankable(prior: object) -> None:
    if not isinstance(prior, LinearRegression):
        raise InputError(
            "A ranking needs an exact evidence and exact leave-one-out scores, so its prior is "
            "GPriorRegression(), KnownNoiseRegression(...), UnknownNoiseRegression(...) or "
            f"MultiResponseRegression(...); got {prior!r}."
        )
    if prior.rows or prior.is_fixed:
        raise InputError(
            "This prior is tied to the columns of one model, by an update or by design=. "
            "Give one that has seen no rows."
        )


def restricted[P: LinearRegression](prior: P, columns: Sequence[int]) -> P:
    """The prior of a model that has only these of the coefficients."""
    kept_names = tuple(prior.names[column] for column in columns) if prior.names else ()
    prior = prior._with(_inputs=ColumnLabels(kept_names))
    mean, root, kept = prior.prior.mean, prior.prior.root, list(columns)
    if prior.columns is None or kept == list(range(prior.columns)):
        return prior
    if root.ndim == 2:
        if np.triu(root, 1).any():
            raise InputError(
                "A prior that correlates the coefficients does not say what a model with fewer "
                "of them believes. Give each its own sd, or use the g-prior."
            )
        root = root.diagonal()
    mean, root = (part[kept] if part.ndim else part for part in (mean, root))
    return prior._with(prior=GaussianPrior(mean, root))


def settled(prior: LinearRegression, data: Summary, names: Names = None) -> LinearRegression:
    """The prior for these columns. On several responses, a g-prior is that of each response."""
    fixed = prior.fixed_by(data, names)
    if data.responses == 1 or not fixed.g_for(data.rows):
        return fixed
    if fixed.noise.is_proper:
        raise InputError(
            f"For several responses, the g-prior takes no {keyword('noise_shape')} or "
            f"{keyword('noise_scale')}."
        )
    return MultiResponseRegression()._with(prior=fixed.prior)
