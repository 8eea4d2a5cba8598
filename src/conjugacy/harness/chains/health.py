"""Whether chains can be believed."""

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.chains.draws import Draws
from conjugacy.harness.chains.monte_carlo_error import ess, rank_scores
from conjugacy.harness.density import Density, repeated, take
from conjugacy.harness.findings import Health

MAX_RHAT = 1.01
MIN_ESS = 400
MAX_DIVERGENT = 0.001  # as a fraction of the draws

_MOST_MOVED = 64  # components


def diagnostics(columns: Array, chains: int) -> tuple[Array, Array, Array]:
    """Rank-normalised split R-hat, bulk ESS and tail ESS of each column (Vehtari et al., 2021).

    Ranking all columns once here spares ArviZ from ranking each of them three times.
    """
    from arviz_stats.base import array_stats

    def shaped(series: Array) -> Array:
        if chains == 1:  # R-hat needs two
            return series[: len(series) // 2 * 2].T.reshape(series.shape[1], 2, -1)
        return series.T.reshape(series.shape[1], chains, -1)

    z = rank_scores(columns)
    folded = rank_scores(np.abs(columns - np.median(columns, axis=0)))
    rhat = np.fmax(*(array_stats.rhat(shaped(s), method="split") for s in (z, folded)))
    tails = [ess(shaped((side > 1.645).astype(float))) for side in (z, -z)]  # 5% at each end
    return rhat, ess(shaped(z)), np.minimum(*tails)


def health_of(draws: Draws, density: Density | None = None) -> Health:
    """Without the `density`, every variable is taken to be continuous."""
    chains, length = draws.shape
    total = chains * length
    points = {name: values.reshape(total, -1) for name, values in draws.points.items()}
    moving = {name: np.ptp(values, axis=0) > 0 for name, values in points.items()}
    still = [name for name in points if not moving[name].any()]
    problems = [f"{name} never moves" for name in still if _should_move(name, draws, density)]
    columns = np.hstack([values[:, moving[name]] for name, values in points.items()])
    rhat, bulk, tail = 1.0, float(total), float(total)
    if not np.isfinite(columns).all():
        problems.append("some draws are not finite")
    elif columns.size and draws.sampler != "enumeration":
        with np.errstate(all="ignore"):
            rhats, bulks, tails = diagnostics(columns, chains)
        rhat, bulk, tail = float(rhats.max()), float(bulks.min()), float(tails.min())
    divergences = 0 if draws.diverging is None else int(np.sum(draws.diverging))
    # The largest of many R-hats is larger by chance alone, and grows as the log of their number.
    most = 1 + (MAX_RHAT - 1) * (1 + np.log10(max(columns.shape[1], 10) / 10) / 2)
    if not rhat <= most:
        problems.append(f"R-hat is {rhat:.4g} (at most {most:.3g} is healthy)")
    if not min(bulk, tail) >= MIN_ESS:
        problems.append(f"only {min(bulk, tail):.0f} draws are effective ({MIN_ESS} are needed)")
    if divergences > MAX_DIVERGENT * total:
        problems.append(f"{divergences:,} of {total:,} draws diverged")
    return Health(draws.sampler, chains, total, rhat, bulk, tail, divergences, tuple(problems))


def _should_move(name: str, draws: Draws, density: Density | None) -> bool:
    """A discrete variable may rightly stay, if its neighbours are possible but far less likely.

    If none is possible, a sampler that takes small steps cannot tell whether other states are.
    """
    if draws.sampler == "enumeration":
        return False
    if density is None or np.asarray(density.centre[name]).dtype.kind == "f":
        return True
    if name not in density.free or not set(density.free) <= set(draws.values):
        return False
    point = take({n: draws.points[n] for n in density.free}, -1)
    size, total = np.size(point[name]), np.prod(draws.shape)
    moved = np.unique(np.linspace(0, size - 1, _MOST_MOVED).astype(int))
    steps = np.zeros((1 + 2 * len(moved), size), int)
    steps[np.arange(1, len(steps)), np.repeat(moved, 2)] = np.tile([-1, 1], len(moved))
    values = point[name] + steps.reshape(-1, *np.shape(point[name]))
    here, *around = density.logp(repeated(point, len(steps)) | {name: values})
    odds = np.exp(np.nan_to_num(np.array(around) - here, nan=-np.inf))
    return not (np.isfinite(here) and np.isfinite(around).any() and odds.sum() * total < 20)
