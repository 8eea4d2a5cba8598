"""From whatever a claim holds to a `Law`, or to the reason why it is none."""

import math
from typing import Any

import numpy as np
from scipy import stats

from conjugacy.errors import InputError
from conjugacy.harness.claims import laws
from conjugacy.harness.claims.laws import Law, Shape
from conjugacy.harness.claims.moments import Moments
from conjugacy.harness.claims.naming import in_words, is_frozen, parameters, spoken


class NotADistribution(InputError):
    """The parameters are numbers, but ones that the family does not allow."""


def is_distribution(thing: Any) -> bool:
    return (
        isinstance(thing, Moments | list | tuple) or _has(thing, "logpdf") or _has(thing, "logpmf")
    )


def recognise(dist: Any, shape: Shape | None, discrete: bool, circular: bool = False) -> Law:
    """Look a distribution over. With no `shape` to fit, it keeps its own."""
    if isinstance(dist, Moments) and shape is not None:
        return _stated(dist, shape, discrete)
    if isinstance(dist, list | tuple) and shape and all(map(is_distribution, dist)):
        _require_shape((len(dist), *shape[1:]), shape)
        rows = [recognise(row, shape[1:], discrete, circular) for row in dist]
        if any(isinstance(row, laws.Stated) for row in rows):
            raise InputError("is a list that holds Moments; give one Moments for the whole")
        return laws.Stacked(rows, shape, discrete)
    _require_density(dist, discrete)
    if _has(dist, "icdf") and _has(dist, "sample"):
        dist = laws.NewStyle(dist)
    kind, own = _kind(dist, discrete)
    if shape is not None:
        if kind is laws.Univariate and math.prod(own) == 1 and len(own) > len(shape):
            kind, own = laws.Law, shape  # such as an array of one, for a scalar
        _require_shape(own, shape, broadcast=kind is laws.Univariate)
    law = kind(dist, own if shape is None else shape, discrete, circular)
    draws = law.draw(3, np.random.default_rng(0))
    # SciPy's Dirichlet refuses its own draws once they round to 0; others' errors should show.
    logp = law.logpdf(draws) if kind is laws.Law and is_scipy(dist) else law.pointwise(draws[0])
    if np.isnan(logp).any():
        raise InputError("has NaN for its density at its own draws; look for NaN in its parameters")
    if not (discrete or is_scipy(dist) or np.ptp(draws, axis=0).any()):
        raise NotADistribution("every one of its draws is the same; is one seed used for each?")
    return law


def is_scipy(dist: Any) -> bool:
    family = dist.dist if is_frozen(dist) else getattr(dist, "original", dist)
    return type(family).__module__.startswith("scipy.")


def rank(dist: Any) -> int | None:
    """Of the matrix of SciPy's multivariate normal or t, which may be singular."""
    return getattr(getattr(dist, "cov_object", getattr(dist, "shape_info", None)), "rank", None)


def _has(thing: Any, method: str) -> bool:
    return callable(getattr(thing, method, None))


def _require_density(dist: Any, discrete: bool) -> None:
    kind = type(dist).__name__
    unfrozen = isinstance(dist, stats.rv_continuous | stats.rv_discrete) and dist.numargs > 0
    if unfrozen or (kind.endswith("_gen") and not isinstance(dist, stats.rv_discrete)):
        raise InputError(
            "is a SciPy family without its parameters; call it, as in stats.norm(0, 1)"
        )
    if isinstance(dist, Moments):
        raise InputError("is a Moments, but a predictive is checked through its density")
    if not (_has(dist, "logpdf") or _has(dist, "logpmf")):
        raise InputError(
            f"is a {kind}, not a distribution. It needs logpdf (or logpmf) and rvs, as a frozen "
            "SciPy distribution has; a variable's mean or variance alone goes in conjugacy.Moments"
        )
    if not (_has(dist, "rvs") or (_has(dist, "sample") and _has(dist, "icdf"))):
        instead = "; use conjugacy.distributions.DirichletCounts" * ("dirichlet_multi" in kind)
        raise InputError(f"is a {kind}, which has a density but no rvs to draw with{instead}")
    counts = _has(dist, "logpmf")
    if _has(dist, "icdf"):  # the newer classes have both methods
        counts = any("Discrete" in base.__name__ for base in type(dist).__mro__)
    if counts != discrete and (discrete or _has(dist, "icdf") or not _has(dist, "logpdf")):
        words = ("continuous", "discrete")
        raise InputError(f"is {words[counts]}, but the variable is {words[discrete]}")


def _kind(dist: Any, discrete: bool) -> tuple[type[Law], Shape]:
    """The class that handles this distribution, and the shape of one of its values."""
    if is_frozen(dist) or isinstance(dist, laws.NewStyle):
        low, high = dist.support()
        given = [*dist.args, *dist.kwds.values()] if is_frozen(dist) else []
        if any(not np.isfinite(np.asarray(p, float)).all() for p in given) and np.isnan(low).any():
            raise InputError("has NaN among its parameters")
        if np.isnan(low).any() and given:
            raise NotADistribution(_disallowed(dist))
        return laws.Univariate, np.broadcast_shapes(np.shape(low), np.shape(high))

    if isinstance(dist, stats.rv_continuous | stats.rv_discrete):  # a table, or a histogram
        return laws.Univariate, ()
    rng = np.random.default_rng(0)
    try:
        one = np.asarray(laws.rvs(dist, rng))
    except TypeError:
        one = np.asarray(laws.rvs(dist, rng, size=1))[0]
    scipy = is_scipy(dist)
    family = type(dist).__name__.lower().replace("_", "").removesuffix("frozen")
    known = family in ("multivariatenormal", "multivariatet") and one.ndim <= 1
    if known and (rank(dist) == one.size if scipy else _has(dist, "normal_scores")):
        return laws.Elliptical, (one.size,)
    if scipy and family == "multivariatenormal":
        return laws.Singular, (one.size,)
    if scipy:  # their `rvs` keeps a leading axis of one, or not
        return Law, one.shape[1:] if one.ndim > 1 and len(one) == 1 else one.shape
    if getattr(dist, "batched", False):
        return laws.Mapped if _has(dist, "normal_scores") else laws.Batched, one.shape
    try:
        several = np.stack([one] * 3)
        elementwise = Law(dist, one.shape, discrete).pointwise(several).shape == several.shape
    except Exception:  # a density written for one value at a time
        elementwise = False
    return laws.Univariate if elementwise else Law, one.shape


def _disallowed(dist: Any) -> str:
    values = parameters(dist)
    for name in ["scale", *(values if dist.dist.numargs == 1 else ())]:
        if name != "loc" and (least := np.min(values.get(name, 1))) <= 0:
            return f"its {spoken(dist.dist.name, name)} is {least:.6g}, not positive"
    return f"its family does not allow {in_words(dist)}"


def _require_shape(own: Shape, shape: Shape, broadcast: bool = False) -> None:
    if broadcast:
        pairs = zip(reversed(own), reversed(shape), strict=False)
        fits = len(own) <= len(shape) and all(a in (1, b) for a, b in pairs)
    else:
        fits = [n for n in own if n != 1] == [n for n in shape if n != 1]
    if not fits:
        raise InputError(f"describes values of shape {own}, but the variable has shape {shape}")


def _stated(moments: Moments, shape: Shape, discrete: bool) -> Law:
    size = math.prod(shape)
    for name, value in vars(moments).items():
        if value is None:
            continue
        if not np.isfinite(np.asarray(value, float)).all():
            raise InputError(f"has NaN or infinity in its {name}")
        if name == "cov" and np.atleast_2d(value).shape != (size, size):
            raise InputError(f"has a cov of shape {np.shape(value)}, not {(size, size)}")
        if name != "cov":
            _require_shape(np.shape(value), shape, broadcast=np.size(value) != size)
        spread = np.diag(np.atleast_2d(value)) if name == "cov" else np.asarray(value)
        if name != "mean" and (spread < 0).any():
            raise NotADistribution(f"its {name} is negative")
    return laws.Stated(moments, shape, discrete)
