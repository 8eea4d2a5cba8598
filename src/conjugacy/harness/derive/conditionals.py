"""One variable's full conditional, as a record."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.harness.claims import call
from conjugacy.harness.density import Density, Points, count, repeated, take
from conjugacy.harness.derive.effort import Effort, OutOfReach
from conjugacy.harness.derive.families import Parameters
from conjugacy.harness.derive.fitting import Fitter, misfits
from conjugacy.harness.derive.recognition import (
    Obstacle,
    Recognised,
    generic_settings,
    recognise,
)
from conjugacy.harness.derive.reduced import Reduced
from conjugacy.harness.derive.sections import DensitySection, Tied, added
from conjugacy.records import plain


@dataclass(frozen=True, kw_only=True, eq=False)
class Conditional:
    """The distribution of one variable, given the data and the others' values in `at`.

    The *natural* parameters are those that are sums over the model's factors:

    | `family` | `parameters` | `natural`, and each of `terms` |
    |---|---|---|
    | Normal | mean, sd | precision, shift (the precision times the mean) |
    | TruncatedNormal | mean, sd, lower, upper | precision, shift |
    | MultivariateNormal | mean, cov | precision, shift |
    | LogNormal | mu, sigma | precision, shift (of the logarithm) |
    | Gamma | shape, rate | the same |
    | InverseGamma | shape, scale | the same |
    | GeneralisedInverseGaussian | p, a, b, of x^(p − 1) exp(−(ax + b/x)/2) | the same |
    | Beta | a, b | the same |
    | Dirichlet | concentration | the same |
    | Wishart | df, scale | df, inverse_scale |
    | InverseWishart | df, scale | the same |
    | VonMises | mean, kappa | cos, sin (kappa times those of the mean) |
    | Pareto | shape, minimum | shape |
    | Poisson | rate, and a minimum unless it is 0 | log_rate |
    | Bernoulli, Categorical | p, or probs | logits, with the states on the last axis |

    The term of the variable's own factor is its prior's parameter as usually written: a, and not
    a − 1, for a gamma. Each array's leading axes are `units`. A block that is one multivariate
    normal is flattened.

    Attributes:
        name: The variable.
        given: The other variables that share a factor with it.
        at: The values of all the variables at which the numbers hold.
        family: None if no family fits. Then `why_not` says why, and `blocked_by` names the
            factors that prevent one.
        power: The family describes the variable to this power: 2 for an sd whose square is
            conjugate. `distribution` is always that of the variable itself.
        units: The shape of the array of components or rows that are independent given the rest;
            () for a scalar or a single block.
        terms: What each factor adds to the natural parameters. Factors that are of the family only
            together share one term, named as in "prior + correction".
        states: For a finite variable, the values that the last axis of `logits` runs over.

    Example:
        >>> import pymc as pm
        >>> from conjugacy.harness.density import density_of
        >>> with pm.Model() as model:
        ...     _ = pm.Poisson("y", pm.Gamma("rate", 2, 1), observed=[3, 4])
        >>> found = conditional_of(density_of(model), "rate")
        >>> print(found)
        rate ~ Gamma(shape=9, rate=3)
        >>> round(float(found.terms["y"]["shape"]), 9)
        7.0
    """

    name: str
    given: tuple[str, ...]
    at: Mapping[str, Any] = field(repr=False)
    family: str | None = None
    power: int = 1
    units: tuple[int, ...] = ()
    parameters: Mapping[str, Any] = field(default_factory=dict)
    terms: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    states: Any = None
    why_not: str | None = None
    blocked_by: tuple[str, ...] = ()
    _found: Recognised | None = field(default=None, repr=False)

    @property
    def natural(self) -> dict[str, Any]:
        """The sums of the `terms`."""
        terms = list(self.terms.values())
        return {key: sum(term[key] for term in terms) for key in (terms[0] if terms else ())}

    @cached_property
    def distribution(self) -> Any:
        """Frozen, as a claim would hold it (a list, for rows of some families); None if none."""
        if self._found is None:
            return None
        fitter = self._found.fitter
        shape = fitter.section.density.shapes[self.name]
        return fitter.family.frozen(take(self._found.fit.parameters, 0), shape)

    def elsewhere(self, at: Mapping[str, Any]) -> Any:
        """The frozen distribution at other values of `given`, by a quick fit of the same family."""
        if self._found is None:
            return None
        fitter, moved = self._found.fitter, {name: at[name] for name in self.given}
        fit = fitter.fit(repeated({**self.at, **moved}, 1))
        if not fit.proper[0]:
            raise OutOfReach(f"is no {self.family} distribution there")
        return fitter.family.frozen(
            take(fit.parameters, 0), fitter.section.density.shapes[self.name]
        )

    def natural_of(self, log_density: Callable[[Any], Any]) -> dict[str, Any] | None:
        """The natural parameters of another density in the same family, such as a claim's.

        Args:
            log_density: From values shaped (n, *shape) to log densities, up to a constant. They
                are shaped (n,), or (n, ...) with a term for each component or row, which is
                quicker and sharper where there are many.

        Returns:
            Arrays like those of `natural`; None if that density is not of this family. Logits
            are known only up to a constant for each unit.
        """
        if self._found is None:
            return None
        ours, frame = self._found.fitter, tuple(part[:1] for part in self._found.fit.frame)
        other = _Function(ours.section.density, self.name, log_density)
        fitter = Fitter(
            DensitySection(other, [self.name], ours.section.event, Effort()), ours.family
        )
        setting = {self.name: np.asarray(self.at[self.name])[None]}
        try:
            with np.errstate(all="ignore"):
                if not ours.family.bounded and (own := fitter.fit(setting)).proper[0]:
                    frame = own.frame
                terms = fitter.terms(setting, frame, 3 if ours.family.bounded else 16)
        except (Tied, OutOfReach):
            return None
        if not misfits(terms)[1].all():
            return None
        return _shaped(ours.family.totals(frame, terms[self.name].coefficients), self.units)

    def to_dict(self) -> dict[str, Any]:
        """The record as strict JSON values."""
        keys = "name given family power units parameters terms why_not blocked_by"
        return {key: plain(getattr(self, key)) for key in keys.split()}

    def __str__(self) -> str:
        subject = self.name + "²" * (self.power == 2)
        subject += f" | {', '.join(self.given)}" if self.given else ""
        if self.family is None:
            return f"{subject} has no known family: {self.why_not}"
        return f"{subject} ~ {call(self.family, dict(self.parameters))}"


def conditional_of(density: Density, name: str, at: Mapping[str, Any] | None = None) -> Conditional:
    """The full conditional at these values of the other variables.

    Without `at`, the family is one that holds at several unremarkable points, and the numbers are
    those of the first. A variable that `at` leaves out takes its value from that point.
    """
    with np.errstate(all="ignore"):
        complete = at is not None and set(density.free) <= set(at)
        settings = {} if complete else generic_settings(density)
        if at is not None:
            chosen = {n: np.asarray(at[n])[None] for n in density.free if n in at}
            settings = take(settings, slice(1)) | chosen
        return conditional_at(density, name, settings)


def conditional_at(density: Density, name: str, settings: Points) -> Conditional:
    """The family that holds at all these settings, with the numbers of the first."""
    given, at = DensitySection(density, [name], (), Effort()).given, take(settings, 0)
    try:
        found = recognise(density, [name], settings, Effort())
    except OutOfReach as error:
        found = Obstacle(str(error))
    if isinstance(found, Obstacle):
        return Conditional(
            name=name, given=given, at=at, why_not=found.text, blocked_by=found.factors
        )
    section, family, shape = found.fitter.section, found.fitter.family, density.shapes[name]
    whole = family.event == (section.size,)
    units = () if whole else shape[: len(shape) - len(family.event)]
    return Conditional(
        name=name,
        given=given,
        at=at,
        family=family.name,
        power=family.power,
        units=units,
        parameters=_shaped(family.shown(found.fit.parameters), units),
        terms={factor: _shaped(term, units) for factor, term in _terms(found, name).items()},
        states=None if family.gapless else family.nodes,
        _found=found,
    )


def _terms(found: Recognised, name: str) -> dict[str, Parameters]:
    family, frame = found.fitter.family, tuple(part[:1] for part in found.fit.frame)
    c = {factor: term.coefficients[:1] for factor, term in found.terms.items()}
    own = name if name in c else next(iter(c))
    if together := misfits(found.terms)[0]:
        c[" + ".join(together)] = added([c.pop(factor) for factor in together])
        own = " + ".join(together) if own in together else own
    first = {own: family.totals(frame, c.pop(own))}
    return first | {factor: family.natural(frame, each) for factor, each in c.items()}


def _shaped(values: Parameters, units: tuple[int, ...]) -> dict[str, Any]:
    return {key: v[0].reshape((*units, *v.shape[2:]))[()] + 0.0 for key, v in values.items()}


class _Function(Reduced):
    """Another log density of one of a model's variables."""

    def __init__(self, model: Density, name: str, log_density: Callable[[Any], Any]) -> None:
        super().__init__(model, {n: model.centre[n] for n in model.free if n != name})
        self._name, self._log_density = name, log_density

    @property
    def scopes(self) -> Mapping[str, frozenset[str]]:
        return {self._name: frozenset(self.free)}

    @property
    def cells(self) -> int:
        return int(np.size(self.centre[self._name]))

    def factors(self, points: Points, only: Collection[str] | None = None) -> dict[str, Array]:
        values = np.asarray(self._log_density(points[self._name]), float)
        return {self._name: values.reshape(count(points), -1)}
