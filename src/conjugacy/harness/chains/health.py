"""Whether chains can be believed."""

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.chains.draws import Draws
from conjugacy.harness.chains.monte_carlo_error import ess, rank_scores
from conjugacy.harness.result import Health

MAX_RHAT = 1.01
MIN_ESS = 400
MAX_DIVERGENT = 0.001  # as a fraction of the draws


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


def health_of(draws: Draws, discrete: set[str]) -> Health:
    chains, length = draws.shape
    total = chains * length
    points = {name: values.reshape(total, -1) for name, values in draws.points.items()}
    moving = {name: np.ptp(values, axis=0) > 0 for name, values in points.items()}
    problems = [
        f"{name} never moves" for name in points if name not in discrete and not moving[name].any()
    ]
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
