"""Building the `Case` of a pair whose twin takes the same arguments as its closed form."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from conjugacy import models
from conjugacy.catalog.pair import Case

type Prediction = tuple[Any, Mapping[str, Any]]  # the predictive of "y", and the twin's new data


def one_row(posterior: Any) -> Prediction:
    """The prediction of a pair that has no input by row."""
    return posterior.predictive(), {"rows": 1}


@dataclass(frozen=True)
class Twin:
    """A `Pair.case`. It calls `models.<name>(*data, **options, **prior.hyperparameters)`."""

    name: str
    # The twin's one free variable, or a function from the posterior to the whole claim.
    claim: str | Callable[[Any], Mapping[str, Any]]
    predict: Callable[[Any], Prediction] = one_row
    marginals: Callable[[Any], Mapping[str, Any]] | None = None
    # A keyword that, set to True, gives the form of the twin that NUTS samples.
    sampling_aid: str | None = None

    def __call__(self, prior: Any, y: ArrayLike, *others: Any, **options: Any) -> Case:
        data = (prior.in_order(y), *others)
        posterior = prior.update(*data, **options)
        claim = self._claim(posterior)
        predictive, new_data = self.predict(posterior)
        log_evidence = posterior.log_evidence - prior.log_evidence
        twin = partial(getattr(models, self.name), *data, **options, **prior.hyperparameters)
        return Case(
            posterior=posterior,
            model=twin(),
            claim=claim,
            marginals=self.marginals(posterior) if self.marginals else None,
            predictive={"y": predictive},
            new_data=new_data,
            log_evidence=None if math.isnan(log_evidence) else log_evidence,
            sample_from=twin(**{self.sampling_aid: True}) if self.sampling_aid else None,
        )

    def _claim(self, posterior: Any) -> Mapping[str, Any]:
        if isinstance(self.claim, str):
            return {self.claim: posterior.distribution()}
        return self.claim(posterior)
