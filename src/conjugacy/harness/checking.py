"""`check`: a claim and a model in, a verdict out."""

import math
import numbers
import secrets
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.errors import InputError
from conjugacy.harness.chains import Rounds, Sampler, supplied
from conjugacy.harness.claims import Predictive
from conjugacy.harness.density import LOCK, Density, density_of, over, sparing_threads
from conjugacy.harness.entries import (
    DerivedClaim,
    EvidenceEntry,
    PlainClaim,
    PredictiveEntry,
    WholeClaim,
    claim_of,
)
from conjugacy.harness.names import by_name
from conjugacy.harness.result import Result
from conjugacy.harness.run import run
from conjugacy.harness.sampled import OwnChains, SuppliedDraws, Witness

if TYPE_CHECKING:
    import pymc as pm
    from pytensor.tensor import TensorVariable
    from xarray import DataTree

type Model = pm.Model | Density
type ByVariable[T] = Mapping[str, T] | Mapping[TensorVariable, T]
type Claim = ByVariable[object] | WholeClaim


def check(
    model: Model,
    claim: Claim | None = None,
    *,
    predictive: ByVariable[object] | None = None,
    new_data: ByVariable[ArrayLike] | None = None,
    log_evidence: float | None = None,
    marginals: ByVariable[object] | None = None,
    idata: "DataTree | Mapping[str, object] | None" = None,
    sample_from: Model | None = None,
    approximate: bool = False,
    sample: bool | None = None,
    exact: bool = True,
    tolerance: float = 0.0,
    sampler: Sampler | None = None,
    seed: int | None = None,
) -> Result:
    """Is `claim` the posterior of `model`?

    Args:
        model: A PyMC model, or a `LogDensity`. It is left as it is.
        claim: For each variable, a distribution, a `Moments`, or a function that returns one from
            the variables that its arguments name. It may also be a `Gibbs` or a `MeanField`. With
            no claim of any kind, the posterior that `derive` finds is compared with the draws; or,
            failing that, its conditionals.
        predictive: For each observed variable, the distribution of new values: a marginal for
            each row, or a joint one.
        new_data: Values for the model's `pm.Data` at which `predictive` holds.
        log_evidence: The claimed log p(y).
        marginals: Marginals of variables that `claim` states conditionally. They must agree with
            the draws, but a pass does not wait on them.
        idata: Draws from any sampler, in place of ours.
        sample_from: An equivalent model that is easier for NUTS. It has each free variable of
            `model` under the same name, free or as a Deterministic.
        approximate: The claim is an approximation; measure it, but do not judge it.
        sample: By default, slow samplers run only if the exact check leaves an entry open. True
            always draws, and False turns the sampled check off.
        exact: False turns the exact check off.
        tolerance: Slack in the log density, for a claim typed with rounded numbers.
        sampler: The length and number of our chains.
        seed: Replays a run. By default one is drawn, and reported.

    Example:
        >>> with pm.Model() as model:
        ...     y = pm.Poisson("y", pm.Gamma("rate", 2, 3), observed=[4, 6, 11])
        >>> claim = {"rate": stats.gamma(2 + 21, scale=3 + 3)}
        >>> conjugacy.check(model, claim, sample=False, seed=1).summary
        'The claim for rate is wrong: scale is 6, should be 1/6: a rate passed as a scale.'
    """
    _require_sound(sample is None or bool(sample), exact, idata, tolerance, sampler)
    seed = chosen_seed(seed)
    if new_data is not None and not predictive:
        raise InputError("new_data is only of use to a predictive; pass predictive= too.")
    # Probes go far into the tails, where a claim's arithmetic may well overflow.
    with LOCK, np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        unclaimed = all(part is None for part in (claim, predictive, log_evidence, marginals))
        sample = True if unclaimed and sample is None else sample
        original, whole = density_of(model), DerivedClaim() if unclaimed else claim_of(claim)
        density = over(original, whole.names)
        about = whole.about(density)
        claimed = [
            *whole.entries(about),
            *PlainClaim(marginals, "marginal").entries(about),
            *(
                PredictiveEntry(Predictive(name, dist, density, new_data), tolerance)
                for name, dist in by_name(predictive, "predictive").items()
            ),
            *([] if log_evidence is None else [EvidenceEntry(log_evidence)]),
        ]
        if not claimed:
            raise InputError(
                f"The claim is empty. The model's variables: {', '.join(density.free)}."
            )
        exact = exact and not approximate
        names = {name for entry in claimed if not entry.invalid for name in entry.reads}
        names |= set(density.free) - set(original.free)
        witness = Witness()
        if idata is not None:
            witness = SuppliedDraws(supplied(idata, original, names), original)
        elif (sample is None or sample) and (sample_from is not None or original.for_sampler):
            source, rng = _stand_in(sample_from, original), np.random.default_rng(seed).spawn(1)[0]
            rounds = Rounds(source.for_sampler, sampler or Sampler(), rng)
            witness = OwnChains(original, source, names, rounds, exact, bool(sample))
        with sparing_threads(density):
            return run(
                density,
                about,
                claimed,
                witness,
                exact=exact,
                approximate=approximate,
                slack=tolerance,
                seed=seed,
            )


def chosen_seed(seed: int | None) -> int:
    if seed is None:
        return secrets.randbelow(10**6)
    if not isinstance(seed, numbers.Integral) or seed < 0:
        raise InputError(f"seed must be a whole number, 0 or more; got {seed!r}.")
    return int(seed)


def _require_sound(sample: bool, exact: bool, idata: Any, tolerance: float, sampler: Any) -> None:
    if not sample and not exact:
        raise InputError("With both the sampled and the exact check off, nothing would be checked.")
    if not sample and idata is not None:
        raise InputError("idata= gives draws for the sampled check, which sample=False turns off.")
    if not (isinstance(tolerance, numbers.Real) and 0 <= tolerance < math.inf):
        raise InputError(f"tolerance must be a number, 0 or more; got {tolerance!r}.")
    if not isinstance(sampler, Sampler | None):
        raise InputError(
            "sampler must be a conjugacy.Sampler. Pass other samplers' draws as idata=."
        )


def _stand_in(model: Any, density: Density) -> Density:
    source = density if model is None else density_of(model)
    if source.for_sampler is None:
        raise InputError("sample_from must be a PyMC model, since no other can be sampled.")
    for name in density.free:
        if source.shapes.get(name) != density.shapes[name]:
            raise InputError(
                f"sample_from has no variable '{name}' of shape {density.shapes[name]}."
            )
    return source
