"""Predictive intervals of a linear regression along a path, by four methods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize.elementwise import find_root
from scipy.special import ndtr, ndtri

from conjugacy.arrays import Array
from conjugacy.catalog import Problem
from conjugacy.errors import InputError
from conjugacy.studies.paths import Path, strongest_path

LEVEL = 0.95
_MAX_POINTS = 1_000
_MAX_DRAWS = 4_000


@dataclass(frozen=True)
class Band:
    """The centre and the central interval of a new observation, at each point of a path."""

    centre: Array
    lower: Array
    upper: Array

    @property
    def half_width(self) -> Array:
        return (self.upper - self.lower) / 2


@dataclass(frozen=True)
class Bands:
    """`sampled` is None if nothing was sampled, and `mle` where there is no MLE."""

    path: Path
    level: float
    exact: Band
    sampled: Band | None
    map: Band
    mle: Band | None
    points: Array  # (rows, 2): data, moved onto the path by the posterior mean's other effects
    weight: float  # of the new observation: the median of the data's


def predictive_bands(
    posterior: Any,
    problem: Problem,
    samples: Mapping[str, Array],
    names: Sequence[str],
    path: Path | None = None,
) -> Bands | None:
    """The bands along `path`, or along the strongest column. None if no column varies."""
    X, y = problem.data
    keep = np.random.default_rng(0).choice(len(y), min(len(y), _MAX_POINTS), replace=False)
    X, y = X[keep], y.ravel()[keep]
    if path is not None:
        at = np.asarray(path.observed)[keep]
    elif path := strongest_path(X, posterior.map, names):
        at = path.observed
    else:
        return None
    weights = problem.options.get("weights")
    weight = 1.0 if weights is None else float(np.median(np.asarray(weights)[np.nonzero(weights)]))
    exact = posterior.predictive_parts(path.X, weights=np.full(len(path.x), weight))
    adjusted = y - X @ posterior.map + np.interp(at, path.x, exact.location)
    return Bands(
        path=path,
        level=LEVEL,
        exact=Band(exact.location, *exact.interval(LEVEL)),
        sampled=_sampled(posterior, samples, path.X, weight) if samples else None,
        map=_plug_in(posterior.map_predictive(path.X), weight),
        mle=_mle(posterior, path.X, weight),
        points=np.column_stack([at, adjusted]),
        weight=weight,
    )


def _plug_in(normal: Any, weight: float) -> Band:
    centre = normal.mean()
    reach = ndtri((1 + LEVEL) / 2) * normal.std() / np.sqrt(weight)
    return Band(centre, centre - reach, centre + reach)


def _mle(posterior: Any, X: Array, weight: float) -> Band | None:
    try:
        return _plug_in(posterior.mle_predictive(X), weight)
    except InputError:
        return None


def _sampled(posterior: Any, samples: Mapping[str, Array], X: Array, weight: float) -> Band:
    w = samples["w"].reshape(-1, X.shape[1])
    noise_sd = np.sqrt(samples["s2"]).ravel() if "s2" in samples else posterior.noise_sd
    thinned = slice(None, None, -(-len(w) // _MAX_DRAWS))
    means = X @ w[thinned].T
    sds = np.broadcast_to(noise_sd / np.sqrt(weight), len(w))[thinned]
    lower, upper = (mixture_quantile(means, sds, p) for p in ((1 - LEVEL) / 2, (1 + LEVEL) / 2))
    return Band(means.mean(axis=1), lower, upper)


def mixture_quantile(means: Array, sds: Array, probability: float) -> Array:
    """For each row of `means` (rows, draws), solve meanₛ Φ((q − meanₛ) / sdₛ) = probability.

    Averaging the likelihood over the draws adds none of the noise that simulating y* would.
    """
    centre = means.mean(axis=1)
    offsets = means - centre[:, None]
    each = offsets + sds * ndtri(probability)

    def excess(q: Array, row: np.ndarray) -> Array:
        return ndtr((q[..., None] - offsets[row]) / sds).mean(axis=-1) - probability

    bracket = each.min(axis=1) - sds.min(), each.max(axis=1) + sds.min()
    root = find_root(excess, bracket, args=(np.arange(len(means)),), tolerances={"fatol": 1e-7})
    return centre + root.x
