"""One face for the many kinds of distribution that a claim may hold."""

import inspect
import math
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import special, stats

from conjugacy.arrays import Array
from conjugacy.distributions.student import t_normal_scores
from conjugacy.harness.claims.scipy_moments import (
    draws_quickly,
    integrated_moments,
    would_integrate,
)
from conjugacy.harness.density import wrap

type Shape = tuple[int, ...]

_OWN_VALUES_FOR_MOMENTS = 2_000_000
_FEW_DRAWS = 100
_MOST_LOOPED = 16  # components, where SciPy may find their moments one by one


class Law:
    """A distribution over values of one shape, known only by its density and its draws.

    Methods take and return arrays with a leading axis that runs over values.
    """

    separate = False  # whether it states each component's marginal, and not their joint
    mapped = False  # whether `scores` is an exact map to standard normals
    normalised = True  # whether it claims to be

    def __init__(self, dist: Any, shape: Shape, discrete: bool, circular: bool = False) -> None:
        self.dist, self.shape, self.discrete, self.circular = dist, shape, discrete, circular
        self.size = math.prod(shape)
        self._kept = np.empty((0, self.size))

    def like(self, dist: Any) -> "Law":
        """Another distribution of the same kind, without looking it over again."""
        return type(self)(dist, self.shape, self.discrete, self.circular)

    def pointwise(self, x: Any) -> Array:
        """The log density of one value, in as many terms as the distribution gives."""
        return np.asarray((self.dist.logpmf if self.discrete else self.dist.logpdf)(x), float)

    def logpdf(self, x: Any) -> Array:
        return np.array([self._one(value) for value in x])

    def _one(self, value: Any) -> float:
        try:
            return float(self.pointwise(value).sum())
        except (ValueError, ArithmeticError):  # how SciPy's Dirichlet and Wishart say "impossible"
            return -np.inf

    def draw(self, n: int, rng: np.random.Generator) -> Any:
        try:
            return np.reshape(rvs(self.dist, rng, size=n), (n, *self.shape))
        except (ValueError, TypeError):  # its `size` means something else, or it has none
            return np.reshape([rvs(self.dist, rng) for _ in range(n)], (n, *self.shape))

    def kept_draws(self, n: int, rng: np.random.Generator) -> Array:
        """Flattened draws that every component's plot shares, since some laws draw slowly."""
        if len(self._kept) != n:
            self._kept = self.draw(n, rng).reshape(n, -1)
        return self._kept

    def scores(self, x: Any, rng: np.random.Generator) -> Array:
        """Columns that are each standard normal if `x` follows this law.

        Each component, and the sum and difference of neighbouring ones, is ranked among the law's
        own draws.
        """
        n = len(x)
        pooled = np.concatenate([x, self.draw(max(31, 10 * n), rng)]).reshape(-1, self.size)
        sd, level = pooled.std(axis=0), np.abs(pooled).max(axis=0)
        pooled = pooled * np.divide(1, sd, out=np.zeros(self.size), where=sd > 1e-13 * level)
        i, j = self._pairs()
        a, b = pooled[:, i], pooled[:, j]
        # Rounding ties components that are equal, or that cancel, up to their last digits.
        columns = np.hstack([pooled, np.round(a + b, 6), np.round(a - b, 6)]).T
        own = np.sort(columns[:, n:], axis=1)
        below, upto = (
            np.array([np.searchsorted(o, c[:n], side) for o, c in zip(own, columns, strict=True)])
            for side in ("left", "right")
        )
        return normal_score(rng.uniform(below, upto + 1).T / (own.shape[1] + 1))

    def _pairs(self) -> tuple[Any, Any]:
        i, j = np.triu_indices(self.size, 1) if self.size <= 6 else (np.arange(self.size - 1), None)
        return i, i + 1 if j is None else j

    def component(self, index: tuple[Any, ...]) -> "Law | None":
        """One component's marginal, where it is known."""
        return None if self.shape else self

    def moments(self) -> tuple[Array, Array]:
        """Each component's mean and variance, flattened. Infinite or NaN where there is none."""
        try:
            pair = self.dist.mean(), self.dist.var()
            mean, var = (np.reshape(np.asarray(m, float), -1) for m in pair)
            return mean * np.ones(self.size), var * np.ones(self.size)
        except (AttributeError, TypeError, ValueError):
            return self._drawn_moments()

    def _drawn_moments(self) -> tuple[Array, Array]:
        n = int(np.clip(_OWN_VALUES_FOR_MOMENTS // self.size, 4000, 100_000))
        return self._moments_of(self.draw(n, np.random.default_rng(0)))

    def rough_moments(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """Unbiased, and cheap enough to average over many laws: where slow, from a few draws."""
        if self._has_quick_moments:
            return self.moments()
        return self._moments_of(self.draw(_FEW_DRAWS, rng))

    @property
    def _has_quick_moments(self) -> bool:
        return all(callable(getattr(self.dist, name, None)) for name in ("mean", "var"))

    def _moments_of(self, draws: Any) -> tuple[Array, Array]:
        draws = wrap(draws, -np.pi) if self.circular else draws
        return draws.mean(axis=0).ravel(), draws.var(axis=0, ddof=1).ravel()

    def cov(self) -> Array | None:
        return None

    def rounding(self) -> float:
        """The relative error of the log density that is its library's, and not its parameters'."""
        return 0.0

    def rarity(self, x: Any) -> Any:
        """−log of the probability of each value's rarest component; 0 unless it is discrete."""
        return -self.logpdf(x) if self.discrete else 0.0

    def edges(self) -> tuple[Array, Array] | None:
        """Each component's lowest and highest value, where the distribution says."""
        return None

    def table(self, states: Any) -> Array | None:
        """Each component's log probability of each state, (size, states); None for a joint law."""
        return self.logpdf(states.reshape(-1, *self.shape))[None] if self.size == 1 else None

    @property
    def pieces(self) -> "list[Law]":
        """The separate objects that the user gave for it."""
        return [self]


class Batched(Law):
    """A distribution whose density takes many values at once."""

    def logpdf(self, x: Any) -> Array:
        return self.pointwise(x).reshape(len(x), -1).sum(axis=1)

    def moments(self) -> tuple[Array, Array]:
        try:  # our own vectors and matrices hold theirs as arrays
            return np.ravel(self.dist.mean).astype(float), np.ravel(self.dist.sd) ** 2
        except (AttributeError, TypeError):
            return super().moments()


class Mapped(Batched):
    """One of ours that has its own map to independent standard normals."""

    mapped = True

    def scores(self, x: Any, rng: np.random.Generator) -> Array:
        return np.reshape(self.dist.normal_scores(x), (len(x), -1))


class Elliptical(Mapped):
    """A multivariate normal or t, SciPy's or ours."""

    _has_quick_moments = True

    @property
    def df(self) -> float:
        return float(getattr(self.dist, "df", np.inf))

    def parts(self) -> tuple[Array, Array]:
        d = self.dist
        return (d.loc, d.shape) if hasattr(d, "df") else (d.mean, d.cov)

    def logpdf(self, x: Any) -> Array:
        return super().logpdf(np.reshape(x, (len(x), self.size)))

    def scores(self, x: Any, rng: np.random.Generator) -> Array:
        x = np.reshape(x, (len(x), self.size))
        if hasattr(self.dist, "normal_scores"):
            return super().scores(x, rng)
        centre, scale = self.parts()
        z = np.linalg.solve(np.linalg.cholesky(scale), (x - centre).T).T
        return z if math.isinf(self.df) else t_normal_scores(z, self.df)

    def rounding(self) -> float:
        """SciPy takes eigenvalues, which lose digits to unequal scales; past 1e10 it refuses."""
        condition = np.linalg.cond(self.parts()[1])
        ours = type(self.dist).__module__.startswith("conjugacy.")
        return 0.0 if ours or not condition < 1e11 else float(np.finfo(float).eps * condition)

    def marginal_scores(self, x: Any) -> Array:
        """Each component through its own marginal."""
        centre, scale = self.parts()
        z = (np.reshape(x, (len(x), self.size)) - centre) / np.sqrt(np.diag(scale))
        return z if math.isinf(self.df) else normal_score(special.stdtr(self.df, z))

    def component(self, index: tuple[Any, ...]) -> Law:
        (centre, scale), i = self.parts(), np.ravel_multi_index(index, self.shape) if index else 0
        family = stats.norm if math.isinf(self.df) else partial(stats.t, self.df)
        return Univariate(family(centre[i], np.sqrt(scale[i, i])), (), False)

    def moments(self) -> tuple[Array, Array]:
        centre, cov = self.parts()[0], self.cov()
        mean = centre if self.df > 1 else np.full(self.size, np.nan)
        return mean, np.full(self.size, np.nan) if cov is None else np.diag(cov)

    def cov(self) -> Array | None:
        return self.parts()[1] / (1 - 2 / self.df) if self.df > 2 else None


class Singular(Batched):
    """SciPy's multivariate normal on a subspace, from which its own draws stray by √ε."""

    mapped = True

    @cached_property
    def _axes(self) -> tuple[Array, Array]:
        variances, axes = np.linalg.eigh(self.dist.cov)
        kept = slice(self.size - self.dist.cov_object.rank, None)
        return np.sqrt(variances[kept]), axes[:, kept]

    def draw(self, n: int, rng: np.random.Generator) -> Any:
        sds, axes = self._axes
        return self.dist.mean + (sds * rng.normal(size=(n, len(sds)))) @ axes.T

    def scores(self, x: Any, rng: np.random.Generator) -> Array:
        sds, axes = self._axes
        return (x - self.dist.mean) @ axes / sds

    def moments(self) -> tuple[Array, Array]:
        return self.dist.mean, np.diag(self.dist.cov)


class Univariate(Batched):
    """A distribution of one number, or an array of them: one marginal for each component."""

    separate = True

    @property
    def mapped(self) -> bool:  # type: ignore[override]
        return hasattr(self.dist, "cdf")

    def pointwise(self, x: Any) -> Array:
        return super().pointwise(self._turned(x))

    def draw(self, n: int, rng: np.random.Generator) -> Any:
        try:
            return np.reshape(rvs(self.dist, rng, size=(n, *self.shape)), (n, *self.shape))
        except (ValueError, TypeError):
            return super().draw(n, rng)

    def cdf(self, x: Any) -> Array:
        return np.asarray(self.dist.cdf(self._turned(x)), float)

    def quantile(self, p: Any) -> Any:
        """For probabilities shaped (n,), values shaped (n, *shape)."""
        if not hasattr(self.dist, "ppf"):
            draws = self.draw(2000, np.random.default_rng(0))
            return np.quantile(draws, p, axis=0, method="nearest")
        x = self.dist.ppf(np.reshape(p, (-1,) + (1,) * len(self.shape)))
        return np.broadcast_to(x, (len(x), *self.shape))

    def scores(self, x: Any, rng: np.random.Generator) -> Array:
        if not self.mapped:
            return super().scores(x, rng)
        u = self.cdf(x)
        if self.discrete:  # spread each value's probability evenly below its CDF
            u = u - rng.random(u.shape) * np.exp(self.pointwise(x))
        return normal_score(u).reshape(len(x), -1)

    def _pairs(self) -> tuple[Any, Any]:
        return [], []

    def component(self, index: tuple[Any, ...]) -> Law:
        d = self.dist
        if not hasattr(d, "args"):
            return Univariate(_Element(self, index), (), self.discrete) if self.shape else self
        args = [np.broadcast_to(value, self.shape)[index] for value in d.args]
        kwds = {name: np.broadcast_to(value, self.shape)[index] for name, value in d.kwds.items()}
        return Univariate(d.dist(*args, **kwds), (), self.discrete, self.circular)

    def moments(self) -> tuple[Array, Array]:
        if self.circular or not super()._has_quick_moments:
            return self._drawn_moments()
        if would_integrate(self.dist):
            return integrated_moments(self.dist, self.shape)
        return self._spread(self.dist.mean()).ravel(), self._spread(self.dist.var()).ravel()

    @property
    def _has_quick_moments(self) -> bool:
        truncated = getattr(getattr(self.dist, "dist", None), "name", "") == "truncnorm"
        slow = truncated and self.size > _MOST_LOOPED
        slow |= would_integrate(self.dist) and draws_quickly(self.dist)
        return super()._has_quick_moments and not (self.circular or slow)

    def edges(self) -> tuple[Array, Array] | None:
        if self.circular or not hasattr(self.dist, "support"):
            return None
        low, high = self.dist.support()
        return self._spread(low), self._spread(high)

    def rarity(self, x: Any) -> Any:
        return -self.pointwise(x).reshape(len(x), -1).min(axis=1) if self.discrete else 0.0

    def table(self, states: Any) -> Array:
        terms = self.pointwise(states.reshape((-1,) + (1,) * len(self.shape)))
        return np.broadcast_to(terms, (len(states), *self.shape)).reshape(len(states), -1).T

    def _spread(self, value: Any) -> Array:
        return np.broadcast_to(np.asarray(value, float), self.shape)

    def _turned(self, x: Any) -> Any:
        return wrap(x, self._turn_starts) if self.circular else x

    @cached_property
    def _turn_starts(self) -> Any:
        """Where the one turn of the circle that this distribution lives on begins."""
        low, high = self.dist.support() if hasattr(self.dist, "support") else (-np.inf, np.inf)
        if np.isfinite(high - low).all():
            return (low + high) / 2 - np.pi
        return self.dist.ppf(0.5) - np.pi if hasattr(self.dist, "ppf") else -np.pi


class _Element:
    """One marginal of an array of them whose parameters cannot be reached."""

    def __init__(self, law: Univariate, index: tuple[Any, ...]) -> None:
        self._law, self._at = law, (..., *index)

    def logpdf(self, x: Any) -> Array:
        return self._law.pointwise(np.multiply.outer(x, np.ones(self._law.shape, int)))[self._at]

    logpmf = logpdf

    def rvs(self, size: tuple[int], random_state: np.random.Generator) -> Any:
        return self._law.draw(size[0], random_state)[self._at]


class Stacked(Law):
    """A list of distributions: the marginal of each row of the variable."""

    separate = True
    dist: list[Law]

    def logpdf(self, x: Any) -> Array:
        return np.sum([law.logpdf(x[:, i]) for i, law in enumerate(self.dist)], axis=0)

    def draw(self, n: int, rng: np.random.Generator) -> Any:
        return np.stack([law.draw(n, rng) for law in self.dist], axis=1)

    def scores(self, x: Any, rng: np.random.Generator) -> Array:
        return np.hstack([law.scores(x[:, i], rng) for i, law in enumerate(self.dist)])

    def moments(self) -> tuple[Array, Array]:
        means, variances = zip(*(law.moments() for law in self.dist), strict=True)
        return np.concatenate(means), np.concatenate(variances)

    def table(self, states: Any) -> Array | None:
        tables = [table for law in self.dist if (table := law.table(states)) is not None]
        return np.concatenate(tables) if len(tables) == len(self.dist) else None

    def edges(self) -> tuple[Array, Array] | None:
        none = np.full(self.shape[1:], np.inf)
        low, high = zip(*(law.edges() or (-none, none) for law in self.dist), strict=True)
        return np.stack(low), np.stack(high)

    def rarity(self, x: Any) -> Any:
        each = (law.rarity(x[:, i]) for i, law in enumerate(self.dist))
        return np.max(list(each), axis=0) if self.discrete else 0.0

    @property
    def pieces(self) -> list[Law]:
        return [piece for law in self.dist for piece in law.pieces]

    @property
    def _has_quick_moments(self) -> bool:
        return all(law._has_quick_moments for law in self.dist)


class Stated(Law):
    """`Moments`: NaN stands for what it leaves unsaid."""

    _has_quick_moments = True

    def moments(self) -> tuple[Array, Array]:
        m, cov = self.dist, self.cov()
        var = np.diag(cov).reshape(self.shape) if cov is not None else m.var
        var = np.square(m.sd) if m.sd is not None else var
        return self._flat(m.mean), self._flat(var)

    def cov(self) -> Array | None:
        cov = self.dist.cov
        return None if cov is None else np.reshape(np.asarray(cov, float), (self.size, self.size))

    def _flat(self, value: Any) -> Array:
        value = np.asarray(np.nan if value is None else value, float)
        return (
            value.ravel() if value.size == self.size else np.broadcast_to(value, self.shape).ravel()
        )


class NewStyle:
    """A distribution from SciPy's newer classes, under the older method names."""

    def __init__(self, dist: Any) -> None:
        self.original = dist
        self.logpdf, self.logpmf, self.cdf = dist.logpdf, getattr(dist, "logpmf", None), dist.cdf
        self.ppf, self.support = dist.icdf, dist.support
        self.mean, self.var = dist.mean, dist.variance

    def rvs(self, size: Any = None, random_state: Any = None) -> Any:
        return self.ppf(random_state.random(size))


def rvs(dist: Any, rng: np.random.Generator, **size: Any) -> Any:
    try:
        return dist.rvs(random_state=rng, **size)
    except TypeError:
        names = inspect.signature(dist.rvs).parameters
        if "random_state" in names:
            raise
        return dist.rvs(**size, **{name: rng for name in ("rng", "seed") if name in names})


def normal_score(u: Any) -> Array:
    return special.ndtri(np.clip(u, 1e-16, 1 - 1e-16))
