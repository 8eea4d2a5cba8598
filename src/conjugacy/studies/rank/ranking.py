"""Regression models of one response, ranked by evidence and scored by leave-one-out."""

import numbers
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, repeat
from math import exp, isnan
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugacy import tables
from conjugacy.analytic import GPriorRegression, LinearRegression
from conjugacy.analytic.selection import require_few_terms, require_rankable
from conjugacy.arrays import Array
from conjugacy.errors import InputError, require_at_most
from conjugacy.progress import progress
from conjugacy.records import plain
from conjugacy.studies.fit import Fit, Predictions
from conjugacy.studies.rank import candidates
from conjugacy.studies.rank.leave_one_out import (
    SampledScore,
    Score,
    held_out,
    sampled_score,
    scores,
)

if TYPE_CHECKING:
    from conjugacy.harness.chains import Sampler
    from conjugacy.tables import Design

TOP = 10  # subsets that get leave-one-out scores, which cost a pass over the rows each
MAX_TOP = 2_000


@dataclass(frozen=True, slots=True)
class Ranked:
    """One model. Its Bayes factor is over the best, so it is at most 1."""

    formula: str
    log_evidence: float
    log_bayes_factor: float
    probability: float
    loo: Score | None = None
    az_loo: SampledScore | None = None

    @property
    def bayes_factor(self) -> float:
        return exp(self.log_bayes_factor)

    def to_dict(self) -> dict[str, Any]:
        return {
            "formula": self.formula,
            "log_evidence": self.log_evidence,
            "log_bayes_factor": self.log_bayes_factor,
            "bayes_factor": self.bayes_factor,
            "probability": self.probability,
            "loo": self.loo and plain(self.loo),
        } | ({"az_loo": plain(self.az_loo)} if self.az_loo else {})


@dataclass(frozen=True, eq=False, repr=False)
class Ranking:
    """What `rank` returns: models that were equally probable before the data.

    Attributes:
        models: Best first, each with its `formula`, `log_evidence`, `probability` and `loo`.
        count: The number of all models. A search of many subsets lists only the best.
        inclusion: For subsets, each term's posterior probability.
    """

    models: tuple[Ranked, ...]
    count: int
    subsets: bool
    prior: LinearRegression
    averaged: Fit  # the data, the warnings and notes, and any predictions
    inclusion: Mapping[str, float]
    prior_inclusion: Mapping[str, float]
    sizes: Sequence[float]  # for subsets: the probability of each number of terms
    pareto_k: Sequence[Array]  # of each row, in each sampled model
    seed: int | None
    _candidates: candidates.Candidates = field(repr=False)

    @property
    def best(self) -> Ranked:
        return self.models[0]

    @property
    def scored(self) -> tuple[Ranked, ...]:
        """The models that have leave-one-out scores."""
        return tuple(model for model in self.models[:MAX_TOP] if model.loo)

    @property
    def coefficients(self) -> dict[str, dict[str, float]]:
        """For subsets: the mean and sd of each coefficient, as 0 in the subsets that lack it."""
        if not self.subsets:
            return {}
        names, responses = self.averaged.design.names, self.averaged.design.responses
        if len(responses) > 1:
            names = tuple(f"{response} ~ {name}" for response in responses for name in names)
        moments = (m.T.ravel().tolist() for m in self._candidates.average.coefficient_moments())
        return {name: {"mean": m, "sd": sd} for name, m, sd in zip(names, *moments, strict=True)}

    def predict(self, data: "tables.Data", level: float = 0.95) -> dict[str, np.ndarray]:
        """The model-averaged predictive of a table's complete rows: row, mean, sd, lower, upper."""
        new = self._candidates.encode(data)
        return {"row": new.numbers} | self._candidates.average.predict(new.X, level, new.weights)

    def with_predictions(self, data: "tables.Data", level: float = 0.95) -> "Ranking":
        """This ranking with `predict` of these rows in its JSON, its CSV and its report."""
        new, average = self._candidates.encode(data), self._candidates.average
        reason = next(iter(average.missing_moments.values()), None)
        predictions = Predictions(average.predict(new.X, level, new.weights), reason)
        return replace(
            self, averaged=replace(self.averaged, new=new, predictions=predictions, level=level)
        )

    def to_dict(self) -> dict[str, Any]:
        keys = self.averaged.to_dict()
        for unused in ("formula", "facts", "noise_sd", "coefficients"):
            del keys[unused]
        keys |= {"count": self.count, "seed": self.seed}
        if self.subsets:
            shown = ("inclusion", "prior_inclusion", "sizes", "coefficients")
            keys |= {name: plain(getattr(self, name)) for name in shown}
        return keys | {"models": [model.to_dict() for model in self.models]}

    def to_rows(self) -> Iterator[list[Any]]:
        """A header and its rows: the predictions if there are any, or else the models."""
        if self.averaged.new is not None:
            yield from self.averaged.to_rows()
            return
        own = ["formula", "log_evidence", "log_bayes_factor", "probability"]
        exact = ["elpd", "se", "difference", "difference_se"]
        sampled = ["elpd", "se", "max_pareto_k"] if self.best.az_loo else []
        yield [*own, *(f"loo_{key}" for key in exact), *(f"az_loo_{key}" for key in sampled)]
        for model in self.models:
            parts = ((model, own), (model.loo, exact), (model.az_loo, sampled))
            yield [getattr(part, key, None) for part, keys in parts for key in keys]

    def __repr__(self) -> str:
        lines = [f"{'probability':>11}  {'log evidence':>12}  formula"]
        lines += [
            f"{model.probability:11.4g}  {model.log_evidence:12.2f}  {model.formula!r}"
            for model in self.models[:TOP]
        ]
        more = [f"and {self.count - TOP:,} more"] if self.count > TOP else []
        return "\n".join([*lines, *more, *self.averaged.warnings])


def rank(
    data: "tables.Data",
    *formulas: str | Sequence[str],
    prior: LinearRegression | None = None,
    subsets: bool = False,
    top: int | None = None,
    weights: str | None = None,
    every_row: bool = False,
    sample: bool = False,
    sampler: "Sampler | None" = None,
    seed: int | None = None,
) -> Ranking:
    """Rank linear models of one response by their evidence, and score them by leave-one-out.

    Args:
        data: A file's path, a data frame or a dict of columns. Every model uses the rows that are
            complete for all of them.
        *formulas: The models, each as in "y ~ x + group", or a list of them.
        prior: A conjugate linear prior. The default is the g-prior with g = N.
        subsets: Whether the models are all the subsets of one formula's terms.
        top: How many of the best get leave-one-out scores. By default every formula does, or ten
            subsets.
        weights: The name of a column whose values multiply each row's noise precision.
        every_row: Whether to fit rows that look like totals, which are otherwise refused.
        sample: Whether to run NUTS on each scored model, and set `az.loo` beside its exact score.
        sampler: The settings of that sampler.
        seed: Replays the draws.

    Example:
        >>> import conjugacy
        >>> data = {"x": [1, 2, 3, 4, 5, 7], "y": [1.1, 1.8, 3.3, 3.9, 5.2, 6.8]}
        >>> conjugacy.rank(data, "y ~ 1", "y ~ x").best.formula
        'y ~ x'
    """
    texts: list[Any] = []
    for given in formulas:
        texts += given if isinstance(given, list | tuple) else [given]
    require_sound(texts, subsets, top)
    if prior is not None:
        require_rankable(prior)
    designs = tables.designs(data, texts, weights=weights, every_row=every_row)
    ranking = rank_designs(designs, prior, subsets=subsets, top=top)
    return with_draws(ranking, sampler, seed) if sample else ranking


def require_sound(formulas: Sequence[Any], subsets: bool, top: int | None) -> None:
    """What can be refused before the data are read."""
    if not formulas or not all(isinstance(formula, str) for formula in formulas):
        raise InputError('After the data, give the formulas to rank, as in "y ~ 1" and "y ~ x".')
    if subsets and len(formulas) > 1:
        raise InputError(
            f"Subsets are taken of one formula, not of {len(formulas)}. Put all the terms in one."
        )
    if subsets:
        require_few_terms(tables.terms.count_named(formulas[0]))
    if top is not None and not (isinstance(top, numbers.Integral) and top > 0):
        raise InputError(f"top must be a whole number, 1 or more; got {top!r}.")
    require_at_most(top or 0, MAX_TOP, "models to score", "Ask for fewer.")


def rank_designs(
    designs: Sequence["Design"], prior: LinearRegression | None, *, subsets: bool, top: int | None
) -> Ranking:
    """`rank`, once the table is read."""
    prior = prior or GPriorRegression(centred=any("1" in design.terms for design in designs))
    found = candidates.subsets(prior, designs[0]) if subsets else candidates.listed(prior, designs)
    scored = min(top or (TOP if subsets else MAX_TOP), found.count)
    rows = []
    with progress("Leaving one out", scored) as update:
        for place in range(scored):
            rows.append(held_out(found.problem(place)))
            update(place + 1)
    figures = (found.log_evidence, found.log_evidence - found.log_evidence[0], found.probability)
    loo = chain(scores(rows), repeat(None))
    models = tuple(map(Ranked, found.formulas, *(values.tolist() for values in figures), loo))
    design = candidates.widest(designs)
    notes = dict.fromkeys(note for each in designs for note in each.origin.notes)
    warnings = (*found.warnings, *_cautions(found, models[:scored]))
    words = prior.in_words(design.rows)
    averaged = Fit(None, design, words, 0.95, (), {}, warnings, (*notes, *found.notes))
    shares = (found.inclusion, found.prior_inclusion, found.sizes)
    return Ranking(models, found.count, subsets, prior, averaged, *shares, (), None, found)


def with_draws(ranking: Ranking, sampler: "Sampler | None", seed: int | None) -> Ranking:
    """The ranking with `az.loo` for each model that has an exact score."""
    from conjugacy.harness import chosen_seed
    from conjugacy.harness.chains import Sampler

    seed = chosen_seed(seed)
    rng, models, pareto_k = np.random.default_rng(seed), list(ranking.models), []
    warnings = list(ranking.averaged.warnings)
    with progress("Sampling the twins", len(ranking.scored)) as update:
        for place, model in enumerate(ranking.scored):
            problem = ranking._candidates.problem(place)
            score, k = sampled_score(problem, sampler or Sampler(), rng)
            models[place] = replace(model, az_loo=score)
            pareto_k.append(k)
            if score.problems:
                problems = "; ".join(score.problems)
                warnings.append(f"Do not rely on az.loo for {model.formula!r}: {problems}.")
            update(place + 1)
    averaged = replace(ranking.averaged, warnings=tuple(warnings))
    return replace(ranking, models=tuple(models), averaged=averaged, pareto_k=pareto_k, seed=seed)


def _cautions(found: candidates.Candidates, scored: Sequence[Ranked]) -> Iterator[str]:
    problem = found.problem(0)
    posterior = problem.prior.update(*problem.data, **problem.options)
    if conflict := posterior.conflict(problem.options["names"]):
        yield f"In the best model: {conflict.message}"
    for model in scored:
        if model.loo and isnan(model.loo.elpd):
            yield (
                f"{model.formula!r} has no leave-one-out score: without one of its rows, the "
                "posterior is improper."
            )
