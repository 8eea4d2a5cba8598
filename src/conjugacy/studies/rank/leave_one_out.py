"""Leave-one-out scores of several models: exact, and as ArviZ estimates them from NUTS."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.catalog import Problem
from conjugacy.progress import progress

if TYPE_CHECKING:
    from conjugacy.harness.chains import Sampler

_CELLS = 2**21  # draws × rows, at once


@dataclass(frozen=True)
class Score:
    """elpd = Σ log p(yᵢ | the other rows). NaN if some row cannot be predicted from the others."""

    elpd: float
    se: float
    difference: float  # from the highest elpd
    difference_se: float


@dataclass(frozen=True)
class SampledScore:
    """What `az.loo` makes of the twin's draws."""

    elpd: float
    se: float
    max_pareto_k: float
    good_k: float  # above which a row's estimate is unreliable
    unreliable_rows: int
    problems: tuple[str, ...]  # of the chains


def held_out(problem: Problem) -> Array:
    """The exact log p(yᵢ | the other rows) of each row."""
    weights = problem.options["weights"]
    return problem.prior.leave_one_out(*problem.data, weights=weights).log_density


def scores(rows: Sequence[Array]) -> list[Score]:
    """A difference is taken row by row, so its error leaves out what two models share."""
    best = max(rows, key=lambda own: np.nan_to_num(own.sum(), nan=-np.inf))
    return [Score(*_total(own), *_total(own - best)) for own in rows]


def sampled_score(
    problem: Problem, sampler: "Sampler", rng: np.random.Generator
) -> tuple[SampledScore, Array]:
    """The score by Pareto-smoothed importance sampling, and the Pareto k of each row."""
    from conjugacy import catalog
    from conjugacy.harness.chains import health_of
    from conjugacy.harness.density import LOCK
    from conjugacy.harness.density.pymc import PyMCDensity

    (X, y), weights = problem.data, problem.options["weights"]
    case = catalog.pair_for(problem.prior).case(problem.prior, X, y, **problem.options)
    blocks = []
    with LOCK:
        twin = PyMCDensity(case.model)
        draws = sampler.draw(case.sample_from or case.model, rng)
        draws = draws.holding({name: draws.points[name] for name in twin.free})
        step = max(2, _CELLS // (draws.shape[0] * draws.shape[1]))
        with progress("az.loo", len(X)) as update:
            for rows in np.array_split(np.arange(len(X)), max(1, len(X) // step)):
                data = {"X": X[rows]} | ({} if weights is None else {"weights": weights[rows]})
                likelihood = twin.likelihood("y", data)
                blocks.append(_arviz_loo(draws, likelihood.logpdf(draws.points, y[rows])))
                update(int(rows[-1]))
    elpd = np.concatenate([block.elpd_i.values for block in blocks])
    k, good = np.concatenate([block.pareto_k.values for block in blocks]), float(blocks[0].good_k)
    problems = health_of(draws).problems
    return SampledScore(*_total(elpd), float(k.max()), good, int((~(k <= good)).sum()), problems), k


def _arviz_loo(draws: Any, log_likelihood: Array) -> Any:
    import arviz as az

    # ArviZ takes a variable whose range is tiny for a constant, so each is in units of its sd.
    posterior = {name: v / np.std(v, axis=(0, 1)) for name, v in draws.values.items()}
    observed = {"y": log_likelihood.reshape(*draws.shape, -1)}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Estimated shape parameter")  # it is in the score
        tree = az.from_dict({"posterior": posterior, "log_likelihood": observed})
        return az.loo(tree, pointwise=True)


def _total(rows: Array) -> tuple[float, float]:
    """The sum, and its standard error √(N · variance)."""
    return float(rows.sum()), float(np.sqrt(len(rows) * rows.var()))
