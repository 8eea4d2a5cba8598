"""How far an approximation is from the posterior, in one sentence."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from conjugacy.harness.chains import Draws
from conjugacy.harness.claims import Statement
from conjugacy.harness.density import Density
from conjugacy.harness.detail import statement_rows

_MOST_CELLS = 4_000_000
_DRAWS = (200, 4000)


def distance_in_words(
    statements: Sequence[Statement], density: Density, draws: Draws | None, rng: np.random.Generator
) -> str | None:
    """From healthy `draws` if there are any, and otherwise from the density itself."""
    drawn = [s for s in statements if draws and {s.name, *s.given} <= set(draws.values)]
    return (draws and _by_moments(drawn, density, draws)) or _by_density(statements, density, rng)


def _by_moments(statements: Sequence[Statement], density: Density, draws: Draws) -> str | None:
    shifts, ratios = [], []
    smooth = [s for s in statements if s.name not in density.discrete] or statements
    for statement in smooth:
        rows = statement_rows(statement, draws, density)
        sds = {row.label: row for row in rows if row.quantity == "sd" and row.sampled > 0}
        means = [row for row in rows if row.quantity == "mean" and row.label in sds]
        shifts += [(abs(r.claimed - r.sampled) / sds[r.label].sampled, r.label) for r in means]
        ratios += [(row.claimed / row.sampled, row.label) for row in sds.values()]
    shifts, ratios = ([pair for pair in pairs if pair[0] >= 0] for pairs in (shifts, ratios))
    said = []
    if shifts:
        shift, label = max(shifts)
        said.append(f"its means are off by up to {shift:.2f} posterior sd ({label})")
    if ratios:
        ratio, label = max(ratios, key=lambda pair: abs(np.log(pair[0])))
        said.append(f"its worst sd is {ratio:.2f} times the posterior's ({label})")
    return f"Against the draws, {', and '.join(said)}." if said else None


def _by_density(
    statements: Sequence[Statement], density: Density, rng: np.random.Generator
) -> str | None:
    """KL(q ‖ p) = log E[w] − E[log w], for w = p/q. A sample misses the largest w, if any."""
    plain = all(s.has_density and not s.given for s in statements)
    if not plain or sorted(s.name for s in statements) != sorted(density.free):
        return None
    n = int(np.clip(_MOST_CELLS // density.cells, *_DRAWS))
    points = {s.name: s.example.draw(n, rng) for s in statements}
    log_w = density.logp(points) - sum(s.example.logpdf(points[s.name]) for s in statements)
    if not np.isfinite(log_w).all():
        return None
    divergence = max(0.0, special.logsumexp(log_w) - np.log(n) - log_w.mean())
    return f"Its KL divergence from the posterior is about {divergence:.2g} nats, or more."
