"""A matrix of Dirichlet rows, and a Dirichlet-multinomial that can be drawn from."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, gammaln, ndtri, xlogy

from conjugacy.arrays import Array, Seed
from conjugacy.distributions.saddlepoint import log_dirichlet_multinomial
from conjugacy.labels import ColumnLabels

_OFF_SIMPLEX = 1e-9  # how far from 1 a row may sum, as in SciPy's Dirichlet


def _sums_after(x: Array) -> Array:
    """For each entry of a row but the last, the sum of those after it."""
    return np.cumsum(x[..., :0:-1], axis=-1)[..., ::-1]


@dataclass(frozen=True, eq=False)
class DirichletRows:
    """A matrix whose row j is Dirichlet(concentration[j]), independently of the others.

    Args:
        concentration: A matrix, with one Dirichlet's parameters in each row.

    Example:
        >>> DirichletRows(np.array([[1.0, 3.0], [2.0, 2.0]])).mean().tolist()
        [[0.25, 0.75], [0.5, 0.5]]
    """

    concentration: Array
    batched = True

    def mean(self) -> Array:
        return self.concentration / self.concentration.sum(-1, keepdims=True)

    def var(self) -> Array:
        return self.mean() * (1 - self.mean()) / (self.concentration.sum(-1, keepdims=True) + 1)

    def logpdf(self, x: ArrayLike) -> Array:
        """Σⱼ [log Γ(Σₖ αⱼₖ) − Σₖ log Γ(αⱼₖ) + Σₖ (αⱼₖ − 1) log xⱼₖ]."""
        p, alpha = np.asarray(x, dtype=float), self.concentration
        inside = ((p >= 0).all(-1) & (np.abs(p.sum(-1) - 1) < _OFF_SIMPLEX)).all(-1)
        constant = gammaln(alpha.sum(-1)).sum() - gammaln(alpha).sum()
        return np.where(inside, constant + xlogy(alpha - 1, p).sum((-2, -1)), -np.inf)[()]

    def rvs(self, size: int | None = None, random_state: Seed = None) -> Array:
        rng = np.random.default_rng(random_state)
        return np.stack([rng.dirichlet(row, size) for row in self.concentration], axis=-2)

    def normal_scores(self, x: ArrayLike) -> Array:
        """K − 1 for each row: an entry's share of what is left is Beta(αₖ, Σₗ₌ₖ₊₁ αₗ)."""
        p, alpha = np.asarray(x, dtype=float), self.concentration
        share = p[..., :-1] / (p[..., :-1] + _sums_after(p))
        return ndtri(betainc(alpha[:, :-1], _sums_after(alpha), share))


@dataclass(frozen=True, eq=False)
class DirichletCounts:
    """The Dirichlet-multinomial: counts of K categories. `trials` is a number, or one a row.

    Args:
        concentration: The Dirichlet's parameter for each category.
        trials: The total of the counts.

    Example:
        >>> print(DirichletCounts(np.array([1.0, 3.0]), np.array(8)).mean())
        [2. 6.]
    """

    concentration: Array
    trials: Array
    _labels: ColumnLabels = field(default_factory=ColumnLabels, repr=False)
    batched = True

    def mean(self) -> Array:
        return self.trials[..., None] * self.concentration / self.concentration.sum()

    def var(self) -> Array:
        total = self.concentration.sum()
        spread = (self.trials[..., None] + total) / (1 + total)
        return self.mean() * (1 - self.concentration / total) * spread

    def logpmf(self, x: ArrayLike) -> Array:
        counts = np.asarray(self._labels.ordered(x, "x"), dtype=float)
        whole = (counts >= 0) & (counts == np.floor(counts))
        log_p = log_dirichlet_multinomial((whole * counts)[..., None, :], self.concentration)
        return np.where(whole.all(-1) & (counts.sum(-1) == self.trials), log_p, -np.inf)[()]

    def pmf(self, x: ArrayLike) -> Array:
        return np.exp(self.logpmf(x))

    def rvs(self, size: int | None = None, random_state: Seed = None) -> np.ndarray:
        rng = np.random.default_rng(random_state)
        shape = self.trials.shape if size is None else (size, *self.trials.shape)
        return rng.multinomial(self.trials.astype(int), rng.dirichlet(self.concentration, shape))
