"""`Gibbs`: a claim whose entries are the updates of a Gibbs sampler."""

from collections.abc import Iterable, Mapping
from typing import Any

from conjugacy.errors import InputError
from conjugacy.harness.density import Density
from conjugacy.harness.derive import collapsed as integrated_out
from conjugacy.harness.entries.protocol import Claimed, Place, WholeClaim
from conjugacy.harness.entries.reading import entry_at
from conjugacy.harness.names import by_name, require_known


class Gibbs(WholeClaim):
    """A claim that each entry is its variable's distribution given all the other variables.

    In a plain dict, an entry that leaves a variable out is a marginal over it. Here it is a full
    conditional whatever its function names, so one that forgets a variable fails, and the failure
    names that variable. Variables with no update are listed in `result.unclaimed`.

    Args:
        updates: For each variable, a distribution or a function that returns one, or an `Each`,
            `Kernel`, `Step` or `Metropolis`.
        collapsed: Variables that the sampler integrates out. No update is given them.

    Example:
        >>> import pymc as pm
        >>> from scipy import stats
        >>> import conjugacy
        >>> with pm.Model() as model:
        ...     b = pm.Normal("b", pm.Normal("a"))
        >>> claim = conjugacy.Gibbs({"b": stats.norm(0, 2**0.5)})
        >>> conjugacy.check(model, claim, sample=False, seed=1).summary
        'The claim for b is wrong: b also depends on a.'
    """

    def __init__(self, updates: Mapping[Any, Any], collapsed: Iterable[Any] = ()) -> None:
        self.updates = by_name(updates, "Gibbs")
        listed = [collapsed] if isinstance(collapsed, str) else collapsed
        self.collapsed = tuple(by_name(dict.fromkeys(listed), "collapsed"))
        if both := [name for name in self.collapsed if name in self.updates]:
            raise InputError(f"'{both[0]}' is collapsed, so it can have no update.")

    def about(self, density: Density) -> Density:
        for name in self.collapsed:
            require_known(name, density.free, "collapsed= names", "free variable")
        return integrated_out(density, self.collapsed) if self.collapsed else density

    def entries(self, density: Density) -> list[Claimed]:
        return [entry_at(Place(n, density, full=True), held) for n, held in self.updates.items()]

    @property
    def names(self) -> Iterable[str]:
        return self.updates
