"""What tuning λ and β leaves out: the evidence around them, and a twin that averages over them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conjugacy import models
from conjugacy.analytic import TunedRegression
from conjugacy.analytic.design_checks import checked_design, checked_weights
from conjugacy.analytic.tuned import EvidenceSurface
from conjugacy.arrays import Array
from conjugacy.catalog import Problem
from conjugacy.harness import Health
from conjugacy.harness.chains import Sampler, draw_carefully
from conjugacy.records import plain
from conjugacy.studies.compare.distances import Distance, distance, in_words

# Under ARD each gradient of the twin factors a matrix of this size.
MAX_ARD_COLUMNS = 50

_ROWS = 12


@dataclass(frozen=True, eq=False)
class FullBayes:
    """The tuned predictive against that of the twin with priors on λ and β."""

    summary: str
    predictive: tuple[Distance, ...]
    health: Health
    prior_precision: Array | None  # the draws of λ, if there is only one
    noise_precision: Array


@dataclass(frozen=True, eq=False)
class TuningStudy:
    """The evidence around the tuned values, and the twin that averages over them."""

    posterior: TunedRegression
    problem: Problem
    row_labels: NDArray[Any]  # of the data
    labels: Mapping[str, str]  # of the new rows, under "y[0]" and so on
    sampler: Sampler | None  # None if nothing is to be sampled
    seed: int
    full_bayes: FullBayes | None = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "full_bayes", self._sampled())

    @cached_property
    def surface(self) -> EvidenceSurface | None:
        return self.posterior.evidence_surface()

    @property
    def why_not_sampled(self) -> str | None:
        """Why there is no `full_bayes`, if there is none."""
        shrunk = np.count_nonzero(self.posterior.prior.root)
        if self.sampler is None:
            return "its sampling is turned off"
        if not shrunk:
            return "there is no column for λ to act on"
        if self.posterior.ard and shrunk > MAX_ARD_COLUMNS:
            return f"a prior on each column's λ is sampled for at most {MAX_ARD_COLUMNS} columns"
        return None

    def _sampled(self) -> FullBayes | None:
        if self.sampler is None or self.why_not_sampled:
            return None
        tuned, (X, y) = self.posterior, self.problem.data
        twin = models.hierarchical_regression(
            X,
            np.ravel(y),
            weights=self.problem.options.get("weights"),
            ard=tuned.ard,
            standardise=tuned.standardise,
            flat_intercept=tuned.flat_intercept,
            reduced=True,
        )
        draws, health = draw_carefully(twin, self.sampler, self.seed)
        found = self._distances(draws.points["w"], draws.points["noise_sd"])
        return FullBayes(
            in_words(found, "The tuned predictive"),
            found,
            health,
            None if tuned.ard else draws.points["prior_sd"] ** -2,
            draws.points["noise_sd"] ** -2,
        )

    def _distances(self, w: Array, noise_sd: Array) -> tuple[Distance, ...]:
        labels, X, weights = self._rows()
        tuned = self.posterior.predictive_parts(X, weights=weights)
        noise = np.outer(weights**-0.5, noise_sd)
        return tuple(map(distance, labels, tuned.mean, tuned.sd, X @ w.T, noise))

    def _rows(self) -> tuple[list[str], Array, Array]:
        """The first new rows; or else rows of the data, from the least leverage to the most."""
        X, options = self.problem.data[0], self.problem.options
        if options.get("X_new") is not None:
            new = checked_design(options["X_new"], X.shape[1])[:_ROWS]
            return [self.labels[f"y[{i}]"] for i in range(len(new))], new, np.ones(len(new))
        order = np.argsort(self.posterior.solution.leverage(X))
        own = order[np.linspace(0, len(X) - 1, min(len(X), _ROWS)).astype(int)]
        weights = checked_weights(options.get("weights"), len(X))
        return [f"row {self.row_labels[i]}" for i in own], X[own], weights[own]

    def to_dict(self) -> dict[str, Any]:
        """The tuned values."""
        keys = "prior_precision noise_precision effective_parameters converged on_boundary"
        return {key: plain(getattr(self.posterior, key)) for key in keys.split()}
