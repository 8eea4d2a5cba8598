"""Whether the arbitrary constants of two improper priors cancel."""

import numpy as np

from conjugacy.analytic.linear.base import LinearRegression
from conjugacy.arrays import Array
from conjugacy.errors import InputError


def evidence_mismatch(first: LinearRegression, second: LinearRegression) -> str | None:
    """Why the ratio of two evidences is no Bayes factor; None if it is one.

    An improper prior has an arbitrary constant. It cancels only between posteriors that leave
    the same things improper: the noise in the same way, and the same columns flat.

    Args:
        first: A posterior.
        second: Another, on the same rows.

    Example:
        >>> X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [1.1, 2.9, 5.2, 6.8]
        >>> line, level = (GPriorRegression().update(x, y) for x in (X, np.ones(4)))
        >>> evidence_mismatch(line, level) is None
        True
    """
    if first.is_proper and second.is_proper:
        return None
    if first.noise.improper_form != second.noise.improper_form:
        return "an improper prior on the noise is not shared, so its constant does not cancel"
    ours, theirs = _flat_columns(first), _flat_columns(second)
    if ours.shape == theirs.shape:
        lengths = np.sqrt(ours.diagonal())
        if (np.abs(ours - theirs) <= 1e-9 * np.outer(lengths, lengths)).all():
            return None
    return "the flat priors are on different columns, so their constants do not cancel"


def _flat_columns(posterior: LinearRegression) -> Array:
    """The Gram matrix of the flat columns and y, which identifies them in any order of rows."""
    data = posterior.data
    if data is None:
        raise InputError("A prior has no evidence to compare. Call update(X, y) first.")
    flat = np.flatnonzero(np.broadcast_to(posterior.prior.flat, data.columns))
    factor = data.select(flat.tolist()).factor
    return factor.T @ factor
