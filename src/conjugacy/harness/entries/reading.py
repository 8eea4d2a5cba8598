"""From a claim as the user wrote it to its entries."""

from collections.abc import Iterable, Mapping
from typing import Any

from conjugacy.harness.claims import Statement, require_claimable
from conjugacy.harness.density import Density, over
from conjugacy.harness.entries.distribution import ChangedEntry, DistributionEntry
from conjugacy.harness.entries.protocol import Claimed, Form, Place, WholeClaim
from conjugacy.harness.findings import Kind
from conjugacy.harness.names import by_name


class PlainClaim(WholeClaim):
    """A dict, in which each entry is given the variables that it names."""

    def __init__(self, held: Mapping[Any, Any] | None, kind: Kind = "posterior") -> None:
        self.held, self.kind = by_name(held, "The claim"), kind

    @property
    def names(self) -> Iterable[str]:
        return self.held

    def entries(self, density: Density) -> list[Claimed]:
        return [entry_at(Place(n, density, self.kind), held) for n, held in self.held.items()]


def claim_of(claim: Any) -> WholeClaim:
    return claim if isinstance(claim, WholeClaim) else PlainClaim(claim)


def entry_at(place: Place, held: Any) -> Claimed:
    require_claimable(place.name, place.density)
    if isinstance(held, Form):
        return held.entry(place)
    # A Deterministic beside an entry for its own variable is judged on a model of its own.
    density = over(place.density, [place.name])
    kind = DistributionEntry if density is place.density else ChangedEntry
    return kind(Statement(place.name, held, density, place.kind, place.full), density)
