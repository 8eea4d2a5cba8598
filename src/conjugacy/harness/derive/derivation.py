"""`derive`: a model in, and all that follows from its density out."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import conjugacy
from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.harness.density import LOCK, Density, density_of, sparing_threads
from conjugacy.harness.derive.conditionals import Conditional, conditional_at, conditional_of
from conjugacy.harness.derive.effort import Effort, OutOfReach
from conjugacy.harness.derive.formulas import formula_of
from conjugacy.harness.derive.integration import Integration
from conjugacy.harness.derive.marginals import marginal_of
from conjugacy.harness.derive.mixtures import Mixture
from conjugacy.harness.derive.predictives import predictive_of
from conjugacy.harness.derive.recognition import generic_settings
from conjugacy.harness.names import by_name, require_known
from conjugacy.harness.symbols import ConditionalFormula
from conjugacy.printing import printable
from conjugacy.records import plain

_EFFORT = 1e9  # about half a minute


def derive(model: Any) -> "Derivation":
    """Derive a model's full conditionals, and its whole posterior where they reach that far.

    The whole posterior is within reach when conjugate steps leave at most a million discrete
    states and two scalars. Nothing is computed until it is asked for.

    Args:
        model: A PyMC model, or a `LogDensity`.

    Example:
        >>> import conjugacy, pymc as pm
        >>> with pm.Model() as model:
        ...     _ = pm.Poisson("y", pm.Gamma("rate", 2, 1), observed=[3, 4])
        >>> derived = conjugacy.derive(model)
        >>> round(float(derived.mean("rate")), 9), round(derived.log_evidence, 4)
        (3.0, -4.2527)
    """
    with LOCK:
        return Derivation(density_of(model))


class Derivation:
    """What `derive` found. A method that needs the whole posterior raises `InputError` without it.

    Args:
        density: The model, as `derive` reads it. Call `derive`, and not this class.

    Example:
        >>> import conjugacy, pymc as pm
        >>> with pm.Model() as model:
        ...     _ = pm.Normal("y", pm.Normal("mu"), pm.HalfCauchy("sd", 1), observed=[1, 2, 4])
        >>> derived = conjugacy.derive(model)
        >>> round(float(derived.conditional("mu", {"sd": 1.0}).mean()), 9)
        1.75
        >>> derived.conditional("sd", {"mu": 0.0}) is None
        True
    """

    def __init__(self, density: Density) -> None:
        self.density = density
        self._marginals: dict[str, Mixture] = {}

    @contextmanager
    def _working(self) -> Iterator[None]:
        with LOCK, np.errstate(all="ignore"), sparing_threads(self.density):
            yield

    @cached_property
    def conditionals(self) -> dict[str, Conditional]:
        """Each free variable's family and terms, with the numbers of one unremarkable point."""
        with self._working():
            settings = generic_settings(self.density)
            return {n: conditional_at(self.density, n, settings) for n in self.density.free}

    @cached_property
    def formulas(self) -> dict[str, ConditionalFormula]:
        """Each free variable's full conditional, in the model's own names."""
        with self._working():
            return {n: formula_of(self.density, found) for n, found in self.conditionals.items()}

    def conditional(self, name: str, at: Mapping[str, ArrayLike] | None = None) -> Any:
        """The frozen distribution of a variable given the others; None if no family fits.

        Args:
            name: A free variable.
            at: The value of each variable that shares a factor with it. Others are ignored.
        """
        density = self.density
        require_known(name, density.free, "conditional names", "free variable")
        values = {
            n: _fitting(n, v, density) for n, v in by_name(at, "at").items() if n in density.free
        }
        needed = {n for scope in density.scopes.values() if name in scope for n in scope}
        if missing := [n for n in density.free if n in needed - {name, *values}]:
            raise InputError(f"The conditional of '{name}' needs {', '.join(missing)} in at=.")
        with self._working():
            return conditional_of(density, name, values).distribution

    @cached_property
    def _outcome(self) -> Integration | OutOfReach:
        effort = Effort(_EFFORT)
        try:
            with self._working():
                return Integration(self.density, effort)
        except OutOfReach as error:
            return error
        finally:
            effort.limit = np.inf  # what is asked of it afterwards is the caller's choice

    @property
    def why_not(self) -> str | None:
        """Why the whole posterior is out of reach; None if it was derived."""
        return str(self._outcome).rstrip(".") if isinstance(self._outcome, OutOfReach) else None

    @property
    def _whole(self) -> Integration:
        if isinstance(self._outcome, OutOfReach):
            raise OutOfReach(f"The posterior cannot be derived: {self.why_not}.")
        return self._outcome

    @property
    def steps(self) -> list[str]:
        """How the whole posterior was reached, in words; empty if it was not."""
        if self.why_not:
            return []
        whole, integral = self._whole, self._whole.integral
        steps = [
            f"{', '.join(s.section.names)} in closed form ({s.fitter.family.name})"
            for s in whole.rest.stages
        ]
        if integral.states:
            steps.append(f"{', '.join(integral.states)} by listing {integral.size:,} states")
        if integral.axes:
            names = ", ".join(dict.fromkeys(axis.name for axis in integral.axes))
            steps.append(f"{names} by quadrature (error under {whole.nodes.error:.0e})")
        return steps

    @property
    def log_evidence(self) -> float | None:
        """log p(y); None if a prior is improper, or the posterior is out of reach."""
        return None if self.density.improper or self.why_not else self._whole.nodes.log_mass

    @property
    def error(self) -> float:
        """A bound on the error in the log evidence, from the quadrature and from rounding."""
        return self._whole.nodes.error

    def _marginal(self, name: str) -> Mixture:
        require_known(name, self.density.shapes, "The derivation is asked for")
        if name not in self._marginals:
            with self._working():
                self._marginals[name] = marginal_of(self._whole, name)
        return self._marginals[name]

    def mean(self, name: str) -> Array:
        """The posterior mean of a free variable or a Deterministic; NaN where there is none."""
        with self._working():
            return self._marginal(name).mean()

    def sd(self, name: str) -> Array:
        """Each component's posterior sd; infinite or NaN where the tails are too long for one."""
        with self._working():
            return self._marginal(name).std()

    def cov(self, name: str) -> Array:
        """The posterior covariance, with a row for each component of the flattened variable."""
        with self._working():
            return self._marginal(name).cov()

    def marginal(self, name: str) -> Any:
        """The posterior of one variable: a frozen distribution, or a `Mixture` that acts as one."""
        with self._working():
            return self._marginal(name).frozen()

    def predictive(self, name: str, new_data: Mapping[str, ArrayLike] | None = None) -> Mixture:
        """The distribution of new values of an observed variable.

        Its `logpdf` is joint over the rows, and `component_logpdf` is that of each row alone.

        Args:
            name: An observed variable.
            new_data: Values for some of the model's `pm.Data`.
        """
        with self._working():
            likelihood = self.density.likelihood(name, new_data)
            return predictive_of(self._whole, name, likelihood)

    def moments(self) -> dict[str, tuple[Array, Array]]:
        """The mean and sd of each free variable for which they can be derived."""
        found = {}
        for name in () if self.why_not else self.density.free:
            try:
                found[name] = self.mean(name), self.sd(name)
            except OutOfReach:
                continue
        return found

    def to_dict(self) -> dict[str, Any]:
        """The derivation as strict JSON values."""
        moments = {name: {"mean": mean, "sd": sd} for name, (mean, sd) in self.moments().items()}
        return {
            "conditionals": {
                name: found.to_dict()
                | {
                    "at": plain({n: found.at[n] for n in found.given}),
                    "formula": self.formulas[name].to_dict(),
                }
                for name, found in self.conditionals.items()
            },
            "posterior": None if self.why_not else plain(moments),
            "steps": self.steps,
            "why_not": self.why_not,
            "log_evidence": self.log_evidence,
        }

    def __str__(self) -> str:
        whole = f"The whole posterior: {'; then '.join(self.steps)}."
        if self.why_not:
            whole = f"The whole posterior is out of reach: {self.why_not}."
        return "\n\n".join([*map(str, self.formulas.values()), printable(whole)])

    def _repr_html_(self) -> str:
        return conjugacy.report(self)._repr_html_()

    __repr__ = __str__


def _fitting(name: str, value: Any, density: Density) -> Any:
    try:
        array = np.broadcast_to(np.asarray(value, float), density.shapes[name])
    except (TypeError, ValueError) as error:
        raise InputError(
            f"at['{name}'] must be numbers of shape {density.shapes[name]}."
        ) from error
    if not np.isfinite(array).all():
        raise InputError(f"at['{name}'] holds NaN or infinity.")
    if name in density.discrete and (array != np.round(array)).any():
        raise InputError(f"at['{name}'] must hold whole numbers.")
    return array.astype(int) if name in density.discrete else array
