"""The sampled check of a statement: do the draws, mapped through it, look standard normal?"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.harness.chains import Draws, Tests, rank_scores, worst
from conjugacy.harness.claims import Statement, all_at_once, laws
from conjugacy.harness.density import Density, Points, count, take
from conjugacy.harness.judgement import Explanation, Judgement
from conjugacy.harness.sampled.independence import independent_of
from conjugacy.harness.sampled.resolution import resolution
from conjugacy.harness.sampled.strays import stray_draws

_CROSS_CHECK_DRAWS = 100  # for a function that the exact check has settled: each draw costs a call
_TAIL = 2.0
_HEAVY = 0.5  # a Pareto k above this leaves an average without a standard error
_MOST_PAIRED = 300  # columns whose every product is tested


def judge_statement(
    statement: Statement,
    draws: Draws,
    density: Density,
    alpha: float,
    exact: Judgement,
    rng: np.random.Generator,
    explain: Callable[..., Explanation],
) -> Judgement:
    """`exact` is what the exact check made of it, which settles nothing about supplied draws."""
    settled = exact.leaves_nothing_to_sampling and not draws.are_supplied
    if statement.given and settled:
        draws = draws.thinned(_CROSS_CHECK_DRAWS)
    points, chains = draws.points, draws.shape[0]
    labels = density.labels(statement.name)
    heavy: list[str] = []
    z, others = None, None
    with statement.blamed():
        if statement.has_density:
            z, joint = _scores(statement, points, rng, margins=not settled)
            if draws.are_supplied and exact.outcome == "pass":
                others = independent_of(statement, exact.chain, points, density)
            if others is not None and statement.example.mapped:
                joint = joint or z.shape[1]
            families = _score_tests(statement, z, joint, labels)
            parts: list[Array | None] = [z, z * z - 1]
        else:
            families, parts, heavy = _moment_tests(statement, points, labels, chains)
        if draws.are_supplied and (stray := stray_draws(statement, z, points, density, alpha, rng)):
            return Judgement("fail", explain=lambda: Explanation((stray,)))
    if named := [*statement.given, *(n for n in others or () if n not in statement.given)]:
        families += _dependence_tests(statement, parts, named, points, density)
    found = worst(families, chains, alpha)
    if heavy and not found.disagrees:
        note = (
            f"the tails are too heavy to put an error on {heavy[0]}; claim a distribution instead"
        )
        return Judgement("inconclusive", found.distance, found.limit, note=note)
    return Judgement(
        "fail" if found.disagrees else "pass",
        found.distance,
        found.limit,
        rules_out=lambda: resolution(statement, points, parts, chains, found),
        explain=lambda: explain(statement, draws, density, found),
    )


def _scores(
    statement: Statement, points: Points, rng: np.random.Generator, margins: bool
) -> tuple[Array, int]:
    """Standard normal columns, and how many of the last ones should also be independent."""
    x, example = points[statement.name], statement.example
    first = statement.at(take(points, 0)).scores(x[:1], rng)
    joint = first.shape[1] if example.mapped and not example.separate else 0
    margins = margins and isinstance(example, laws.Elliptical) and example.size > 1

    def through(law: laws.Law, values: Any) -> Array:
        z = law.scores(values, rng)
        if not margins or not isinstance(law, laws.Elliptical):
            return z
        return np.hstack([law.marginal_scores(values), z])

    if not statement.given:
        z = through(example, x)
    elif (law := all_at_once(statement, points)) is not None:
        z = through(law, x)
    else:
        z = np.vstack([through(statement.at(take(points, i)), x[i : i + 1]) for i in range(len(x))])
    if np.isnan(z).any():
        with statement.blamed(take(points, int(np.isnan(z).any(axis=1).argmax()))):
            raise InputError("is no distribution: its CDF is NaN")
    return z, joint


def _score_tests(statement: Statement, z: Array, joint: int, labels: list[str]) -> list[Tests]:
    direct = statement.example.mapped and (
        statement.example.separate or not joint or z.shape[1] > joint or len(labels) == 1
    )

    def of(what: str) -> Callable[[int], str]:
        return lambda i: f"{what} of {labels[i] if direct and i < len(labels) else statement.name}"

    # Ranking among 10n of the claim's own draws adds a tenth to the variance.
    sd = 1.0 if statement.example.mapped or statement.given else np.sqrt(1.1)
    p = special.ndtr(-_TAIL)
    families = [
        Tests.means(z, of("the centre"), sd),
        Tests.means(z * z - 1, of("the spread"), sd * np.sqrt(2)),
        Tests.means((z < -_TAIL) - p, of("the lower tail"), sd * np.sqrt(p * (1 - p))),
        Tests.means((z > _TAIL) - p, of("the upper tail"), sd * np.sqrt(p * (1 - p))),
    ]
    if joint > 1:
        white = z[:, -joint:]
        radius = (white * white).mean(axis=1, keepdims=True) - 1
        spread = (radius * radius - 2 / joint) * joint  # tells a t from a normal
        # Of a long vector, the first components are paired, and the sum stands in for the rest.
        paired = white[:, :_MOST_PAIRED] if statement.example.separate else white
        total = white.sum(axis=1, keepdims=True) ** 2 / joint - 1

        def pair(i: int, j: int) -> str:
            if statement.example.separate:
                return f"the correlation of {labels[i]} and {labels[j]}"
            return f"a correlation within {statement.name}"

        families += [
            Tests.products(paired, None, pair, 1.0),
            Tests.means(total, lambda i: f"the correlation within {statement.name}", np.sqrt(2)),
            Tests.means(
                radius, lambda i: f"the overall spread of {statement.name}", np.sqrt(2 / joint)
            ),
            Tests.means(spread, lambda i: f"the joint tails of {statement.name}", np.sqrt(8)),
        ]
    return families


def _moment_tests(
    statement: Statement, points: Points, labels: list[str], chains: int
) -> tuple[list[Tests], list[Array | None], list[str]]:
    """Tests of the stated moments, their terms in standard units, and those too heavy to test."""
    from arviz_stats.base import array_stats

    n = count(points)
    x = points[statement.name].reshape(n, -1).astype(float)
    each = [statement.at(take(points, i)) for i in range(n if statement.given else 1)]
    mean, var = (np.array(m) for m in zip(*(law.moments() for law in each), strict=True))
    has_mean, has_var = not np.isnan(mean).all(), not np.isnan(var).all()
    if statement.given and not has_mean:
        raise InputError("states a spread given other variables, which needs the mean as well")
    offset = x - (mean if statement.given else x.mean(axis=0))
    unit = np.maximum(offset.std(axis=0), 1e-12 * np.abs(x).max(axis=0) + 1e-300)
    r = offset / unit
    parts = [(x - mean) / unit if has_mean else None, r * r - var / unit**2 if has_var else None]

    families, heavy = [], []
    for terms, what in zip(parts, ("mean", "variance"), strict=True):
        if terms is None:
            continue
        light = np.ones(terms.shape[1], bool)
        if not statement.example.discrete:
            series = (r if what == "mean" else r * r).T.reshape(-1, chains, n // chains)
            tail = "both" if what == "mean" else "right"
            light = ~(array_stats.pareto_khat(series, tail=tail) > _HEAVY) | (r.std(axis=0) < 0.5)
        names = np.array([f"the {what} of {label}" for label in labels])
        heavy += list(names[~light])
        families.append(Tests.means(terms[:, light], names[light].__getitem__, sd=0.05))
    if each[0].cov() is not None and not heavy:
        cov = sum(law.cov() for law in each) / len(each) / np.outer(unit, unit)  # type: ignore[misc]
        pair = lambda i, j: f"the covariance of {labels[i]} and {labels[j]}"  # noqa: E731
        families.append(Tests.products(r, None, pair, sd=0.05, expected=cov))
    return families, parts, heavy


def _dependence_tests(
    statement: Statement,
    parts: list[Array | None],
    names: list[str],
    points: Points,
    density: Density,
) -> list[Tests]:
    """A right conditional leaves nothing that varies with the variables that it is given."""
    n = count(points)
    columns = np.hstack([points[name].reshape(n, -1) for name in names])
    size = max(terms.shape[1] for terms in parts if terms is not None)
    some = slice(None, None, -(-size * columns.shape[1] // _MOST_PAIRED**2))
    named = rank_scores(columns[:, some])
    labels = [label for name in names for label in density.labels(name)][some]
    both = np.hstack([named, (named * named - (named * named).mean(axis=0)) / np.sqrt(2)])
    return [
        Tests.products(
            terms,
            both,
            lambda i, j, what=what: (  # type: ignore[misc]
                f"how the {what} of {statement.name} depends on {labels[j % len(labels)]}"
            ),
            sd if statement.has_density else 0.05,
        )
        for terms, what, sd in zip(parts, ("centre", "spread"), (1.0, np.sqrt(2)), strict=True)
        if terms is not None
    ]
