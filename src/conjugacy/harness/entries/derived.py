"""The claim that `check(model)` makes for itself: whatever can be derived from the model."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness.claims import Moments, Statement
from conjugacy.harness.density import Density
from conjugacy.harness.derive import Derivation, Mixture, OutOfReach
from conjugacy.harness.entries.distribution import DistributionEntry
from conjugacy.harness.entries.inquiry import Inquiry
from conjugacy.harness.entries.protocol import Claimed, WholeClaim
from conjugacy.harness.findings import Resolution
from conjugacy.harness.judgement import Judgement

_LARGEST_DRAWN = 30  # components; a larger mixture is compared by its moments


class DerivedClaim(WholeClaim):
    """Every marginal of the derived posterior; or failing that, every derived conditional."""

    def entries(self, density: Density) -> list[Claimed]:
        derived = Derivation(density)
        found = list(_conditionals(derived) if derived.why_not else _marginals(derived))
        for entry in found:
            entry.needs_draws = True
        if not found:
            raise InputError(
                f"There is no claim, and none can be derived from the model: {derived.why_not}."
            )
        return found


class _DerivedEntry(DistributionEntry):
    """It came from the model's density, so only the draws have anything to say of it."""

    def __init__(self, statement: Statement, density: Density, error: float) -> None:
        super().__init__(statement, density)
        self._size = Resolution(error, error)

    def judge_exactly(self, inquiry: Inquiry) -> Judgement:
        return Judgement("pass", rules_out=lambda: self._size)


def _marginals(derived: Derivation) -> Iterator[Claimed]:
    density, error = derived.density, max(1e-8, 10 * derived.error)
    for name in density.free:
        for held in _forms(derived, name):
            try:
                entry = _DerivedEntry(Statement(name, held(), density, "posterior"), density, error)
            except InputError:
                continue
            is_known = not isinstance(entry.statement.example.dist, Mixture | Moments)
            entry.words = f"derived, {entry.words}" if is_known else "derived"
            yield entry
            break


def _forms(derived: Derivation, name: str) -> Iterator[Callable[[], Any]]:
    """Ways to state a marginal, the fullest first. Each raises if it cannot be had."""

    def whole() -> Any:
        found = derived.marginal(name)
        if isinstance(found, Mixture) and found.size > _LARGEST_DRAWN:
            raise OutOfReach("It is too large to draw from.")
        return found

    yield whole
    yield lambda: Moments(mean=derived.mean(name), sd=derived.sd(name))


def _conditionals(derived: Derivation) -> Iterator[Claimed]:
    for name, found in derived.conditionals.items():
        if found.family:
            held = _given_the_rest(found.elsewhere) if found.given else found.distribution
            statement = Statement(name, held, derived.density, "posterior", full=True)
            entry = DistributionEntry(statement, derived.density)
            entry.words, entry.given = f"derived, {found.family}", found.given
            yield entry


def _given_the_rest(at: Callable[[dict[str, Any]], Any]) -> Callable[..., Any]:
    def conditional(**values: Any) -> Any:
        with np.errstate(all="ignore"):
            return at(values)

    return conditional
