"""Whether a class of the user's own is a distribution at all.

The exact check reads only a density's shape. So it could confirm a class whose density does not
integrate to 1, or whose `rvs` and `cdf` belong to another one.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special, stats

from conjugacy.arrays import Array
from conjugacy.harness.chains import Tests, worst
from conjugacy.harness.claims import Law, is_frozen, is_scipy, laws

_ALPHA = 1e-7
_STEPS = 4
_KNOTS = np.array([0, 0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99, 1])
_OUTWARD = 3.0 ** np.arange(-4, 14)  # in units of the outermost interval
_NODES, _WEIGHTS = special.roots_legendre(8)


def own_pieces(law: Law) -> list[Law]:
    """The first and last of its objects that neither SciPy nor this library made."""
    own = [
        piece
        for piece in law.pieces
        if piece.normalised
        and not (is_scipy(piece.dist) or type(piece.dist).__module__.startswith("conjugacy."))
    ]
    return own[:1] + own[1:][-1:]


def more_draws(law: Law, n: int, rng: np.random.Generator) -> Any:
    """Of a user's class, also the most outlying of many, in which a stray lump of mass shows."""
    if _draws_by_inversion(law) or not (n or own_pieces(law) == [law]):
        return np.empty((0, *law.shape), int if law.discrete else float)
    if own_pieces(law) != [law]:
        return law.draw(n, rng)
    draws = law.draw(int(np.clip(8000 // law.size, 200, 4000)), rng)
    flat = draws.reshape(len(draws), -1)
    away = np.abs(flat - np.median(flat, axis=0)) / (flat.std(axis=0) + 1e-300)
    ends = [flat[:, 0].argmin(), flat[:, 0].argmax()]
    return draws[[*ends, *np.argsort(-away.max(axis=1))[:4], *range(min(n, len(draws)))]]


def _draws_by_inversion(law: Law) -> bool:
    """SciPy draws from a subclass that has only a density by solving for each value, slowly."""
    family = type(law.dist.dist if is_frozen(law.dist) else law.dist)
    hooks = (vars(base) for base in family.__mro__ if not base.__module__.startswith("scipy."))
    return issubclass(family, stats.rv_continuous) and not any(
        {"_rvs", "_ppf"} & set(h) for h in hooks
    )


def flaw(at_settings: Sequence[Law], rng: np.random.Generator) -> str | None:
    """What is wrong with a statement's distributions at several settings, if anything is."""
    for same in zip(*map(own_pieces, at_settings), strict=False):
        size = same[0].size
        n = 12 if _draws_by_inversion(same[0]) else int(np.clip(3000 // size, 150, 1000))
        drawn = [(law, law.draw(n if i < 2 else min(n, 150), rng)) for i, law in enumerate(same)]
        for law, x in drawn[:2] if n > 12 else ():
            if why := _wrong_draws(law, x, rng):
                return why
        for law, x in drawn:
            if (mass := _wrong_mass(law, x, rng)) is not None:
                return (
                    f"its density adds up to about {mass:.4g}, and not to 1. A density that is "
                    "known only up to a constant goes in conjugacy.Kernel"
                )
        for other in drawn[1:] if size > 1 else ():
            if _ratio_of_masses(drawn[0], other) is not None:
                return "its density lacks a normalising term that varies with its arguments"
        if why := _wrong_cdf(*drawn[0], rng):
            return why
    return None


def _wrong_draws(law: Law, start: Any, rng: np.random.Generator) -> str | None:
    """Metropolis steps are reversible, so from true draws each change is as likely up as down."""
    n, helpers = len(start), law.draw(32, rng)
    x, logq = start, (first := law.logpdf(start))
    for step in range(_STEPS):
        jump = helpers[rng.integers(32, size=n)] - helpers[rng.integers(32, size=n)]
        if law.discrete:
            jump = jump if step % 2 else rng.choice([-1, 1], x.shape)
            jump = jump * (rng.random(x.shape) < 1.5 / law.size)
        else:
            jump = jump * 2 / np.sqrt(law.size) / (1 + step)
        proposed = law.logpdf(x + jump)
        accept = np.log(rng.random(n)) < proposed - logq
        x = np.where(accept.reshape((-1,) + (1,) * (x.ndim - 1)), x + jump, x)
        logq = np.where(accept, proposed, logq)
    changes = np.column_stack([logq - first, (x - start).reshape(n, -1)])
    if worst([Tests.means(np.nan_to_num(np.sign(changes)), str, 0.3)], None, _ALPHA).disagrees:
        return "its rvs does not draw from its own density"
    return None


def _wrong_cdf(law: Law, x: Any, rng: np.random.Generator) -> str | None:
    if not law.mapped:
        return None
    if isinstance(law, laws.Univariate) and not law.discrete and not law.circular:
        knots = np.quantile(x, _KNOTS, axis=0)
        mass, error = _masses(law, knots)
        wrong = (np.abs(np.diff(law.cdf(knots), axis=0) - mass) > 1e-4) & (error < 1e-7 * mass)
        if wrong.any():
            return "its CDF does not match its own density and draws"
    z = law.scores(x, rng)
    if (
        len(x) > 100
        and worst([Tests.means(np.hstack([z, z * z - 1]), str, 1.5)], None, _ALPHA).disagrees
    ):
        return "its CDF does not match its own density and draws"
    return None


def _wrong_mass(law: Law, x: Any, rng: np.random.Generator) -> float | None:
    """Its total mass, if that is surely not 1."""
    if law.circular:
        return None
    if law.discrete:
        return _wrong_sum(law, x)
    if law.size > 1 and not isinstance(law, laws.Univariate):
        return _wrong_volume(law, x, rng)
    inner = np.quantile(x, _KNOTS, axis=0)
    reach = _OUTWARD.reshape((-1,) + (1,) * len(law.shape))
    below, above = (inner[a] + (inner[a] - inner[b]) * reach for a, b in ((0, 2), (-1, -3)))
    mass, error = _masses(law, np.concatenate([below[::-1], inner, above]))
    # An interval that holds a bound or a spike is not resolved, and the draws cap what it hides.
    shares = np.pad(np.diff(_KNOTS), len(_OUTWARD)).reshape((-1,) + (1,) * len(law.shape))
    unresolved = ~(error <= 1e-6 * mass) | ((mass == 0) & (shares > 0))
    doubt = np.where(unresolved, 2 * shares + 2 * mass + 10 * error, error).sum(axis=0)
    cut_off = (mass[: len(_OUTWARD)] == 0).all(axis=0) | (mass[-len(_OUTWARD) :] == 0).all(axis=0)
    doubt += 1e-4 + 20 / len(x) * cut_off + 100 * (mass[0] + mass[-1])
    total = mass.sum(axis=0)
    off = np.abs(total - 1) > doubt
    return float(np.asarray(total)[off].flat[0]) if off.any() else None


def _masses(law: Law, knots: Any) -> tuple[Array, Array]:
    """Between each knot and the next, by Gauss-Legendre; and its change when they are halved."""

    def between(a: Any, b: Any) -> Array:
        x = (a + b) / 2 + np.multiply.outer(_NODES, (b - a) / 2)
        values = x.reshape(-1, *law.shape)
        logq = law.pointwise(values) if isinstance(law, laws.Univariate) else law.logpdf(values)
        heights = np.nan_to_num(np.exp(logq), nan=0.0).reshape(x.shape)
        return np.tensordot(_WEIGHTS, heights, 1) * (b - a) / 2

    low, high = knots[:-1], knots[1:]
    fine = between(low, (low + high) / 2) + between((low + high) / 2, high)
    return fine, np.abs(fine - between(low, high))


def _wrong_sum(law: Law, x: Any) -> float | None:
    """The values in half of the draws must have the probability with which the rest repeat them."""
    seen, rest = np.unique(x[::2], axis=0), x[1::2]
    mass = float(np.exp(law.logpdf(seen)).sum())
    known = {value.tobytes() for value in seen}
    repeats = sum(value.tobytes() in known for value in rest)
    if mass <= 1 + 1e-6 and stats.binomtest(repeats, len(rest), min(mass, 1)).pvalue > _ALPHA:
        return None
    return mass * len(rest) / max(repeats, 1)


def _wrong_volume(law: Law, x: Any, rng: np.random.Generator) -> float | None:
    """Against a normal fitted to half of the draws, if they fill their space."""
    flat = x[::2].reshape(-1, law.size)
    centre, sd = flat.mean(axis=0), flat.std(axis=0)
    if len(flat) < 5 * law.size or not sd.all():
        return None
    variances, axes = np.linalg.eigh(np.corrcoef(flat.T))
    if variances[0] < 1e-12:
        return None
    root = axes * np.sqrt(variances)

    def logpdf(values: Any) -> Array:
        z = ((values.reshape(len(values), -1) - centre) / sd) @ axes / np.sqrt(variances)
        return stats.norm.logpdf(z).sum(axis=1) - np.log(sd * np.sqrt(variances)).sum()

    normal = (centre + sd * (rng.normal(size=flat.shape) @ root.T)).reshape(-1, *law.shape)
    return _overlap_ratio(
        logpdf(x[1::2]) - law.logpdf(x[1::2]), law.logpdf(normal) - logpdf(normal)
    )


def _ratio_of_masses(a: tuple[Law, Any], b: tuple[Law, Any]) -> float | None:
    (p, x), (q, y) = (a[0], a[1][:150]), (b[0], b[1][:150])
    return _overlap_ratio(q.logpdf(x) - p.logpdf(x), p.logpdf(y) - q.logpdf(y))


def _overlap_ratio(at_p: Array, at_q: Array) -> float | None:
    """∫p / ∫q, if that is surely not 1, from log q/p at draws of p and log p/q at draws of q.

    E_p min(1, q/p) = ∫min(p, q) / ∫p, and likewise for q. Both are averages of bounded terms.
    """
    a, b = (np.exp(np.minimum(np.nan_to_num(v, nan=-np.inf), 0)) for v in (at_p, at_q))
    error = np.sqrt((a.var() + 1 / len(a)) / len(a) + (b.var() + 1 / len(b)) / len(b))
    return float(b.mean() / a.mean()) if abs(a.mean() - b.mean()) > 6 * error else None
