"""The form."""

import math
from collections.abc import Mapping
from typing import Any

from conjugacy.errors import InputError
from conjugacy.harness.claims import Statement
from conjugacy.harness.density import Density
from conjugacy.harness.entries.mean_field.elbo import ElboEntry
from conjugacy.harness.entries.mean_field.entry import FactorEntry
from conjugacy.harness.entries.mean_field.factor import Factor
from conjugacy.harness.entries.protocol import Claimed, Form, WholeClaim
from conjugacy.harness.names import by_name, require_known


class MeanField(WholeClaim):
    """A claim that these factors are a fixed point of coordinate-ascent variational inference.

    Each must be the optimum given the others: log qⱼ = E₋ⱼ[log p] + constant.

    Args:
        factors: A distribution for each free variable, after the iteration has converged. An
            array or list of distributions is a separate factor for each component or row.
        elbo: The evidence lower bound at these factors, with all its constants.

    Example:
        >>> import conjugacy
        >>> from scipy import stats
        >>> model = conjugacy.LogDensity(lambda a, b: a * b - a**2 - b**2, {"a": 0.0, "b": 0.0})
        >>> q = stats.norm(0, 0.5**0.5)
        >>> conjugacy.check(model, MeanField({"a": q, "b": q})).verdict
        'pass'
    """

    def __init__(self, factors: Mapping[Any, Any], elbo: float | None = None) -> None:
        self.factors = by_name(factors, "MeanField")
        try:
            self.elbo = None if elbo is None else float(elbo)
        except (TypeError, ValueError) as error:
            raise InputError(f"elbo must be one number, not {elbo!r}.") from error
        if not math.isfinite(self.elbo or 0):
            raise InputError(f"elbo must be finite, not {self.elbo}.")

    def entries(self, density: Density) -> list[Claimed]:
        statements = [self._statement(name, density) for name in self.factors]
        if missing := [name for name in density.free if name not in self.factors]:
            raise InputError(
                f"MeanField has no factor for {', '.join(map(repr, missing))}. Each factor's "
                "optimum is an average over all the others, so every free variable needs one."
            )
        if any(statement.invalid for statement in statements):
            return [FactorEntry(statement, None) for statement in statements]
        field = {s.name: Factor(s.name, s.example, density) for s in statements}
        elbo = [] if self.elbo is None else [ElboEntry(self.elbo, field)]
        return [*(FactorEntry(statement, field) for statement in statements), *elbo]

    def _statement(self, name: str, density: Density) -> Statement:
        require_known(name, density.free, "MeanField names", "free variable")
        held = self.factors[name]
        statement = None if isinstance(held, Form) else Statement(name, held, density, "posterior")
        if not statement or statement.given or not (statement.invalid or statement.has_density):
            raise InputError(
                f"The factor for '{name}' must be a distribution that depends on no other variable."
            )
        return statement
