"""`Each`: a variable that is updated one site at a time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugacy.errors import InputError
from conjugacy.harness.chains import Draws, Tests, worst
from conjugacy.harness.claims import Site, Statement
from conjugacy.harness.density import count, take
from conjugacy.harness.entries.distribution import DistributionEntry
from conjugacy.harness.entries.protocol import Claimed, Form, Place
from conjugacy.harness.findings import Finding, Resolution
from conjugacy.harness.judgement import Explanation, Judgement

_SCORED_DRAWS = 1000


@dataclass(frozen=True, eq=False)
class Each(Form):
    """One component of a variable given all its other components, for every component.

    Args:
        function: Its first argument is the index of the component. The others name variables and
            data, and the variable itself arrives whole, with the component's current value in
            it. It returns the distribution of that component. For a matrix, the index is a row's
            number; a function that cannot take one, as with `j, k = index`, gets a tuple.

    Example:
        >>> import pymc as pm
        >>> from scipy import stats
        >>> import conjugacy
        >>> with pm.Model() as model:
        ...     x = pm.MvNormal("x", [0, 0], [[1, 0.6], [0.6, 1]])
        >>> update = conjugacy.Each(lambda i, x: stats.norm(0.6 * x[1 - i], 0.8))
        >>> conjugacy.check(model, {"x": update}, sample=False, seed=1).verdict
        'pass'
    """

    function: Callable[..., Any]

    def entry(self, place: Place) -> Claimed:
        shape = place.density.shapes[place.name]
        if not shape or not callable(self.function):
            raise InputError(
                f"Each needs a function, and a variable with components; '{place.name}' has shape "
                f"{shape}."
            )
        try:
            return SiteEntry(SiteStatement(self.function, place, 1), place.density)
        except InputError as as_rows:
            try:
                return SiteEntry(SiteStatement(self.function, place, len(shape)), place.density)
            except InputError:
                raise as_rows from as_rows.__cause__


class SiteStatement(Statement):
    is_distribution = False
    _leading = 1

    def __init__(self, function: Callable[..., Any], place: Place, axes: int) -> None:
        self.sites = list(np.ndindex(place.density.shapes[place.name][:axes]))
        super().__init__(place.name, function, place.density, place.kind, place.full)
        if not self.invalid and not self.has_density:
            raise InputError(f"Each for '{place.name}' must return a distribution, not Moments.")
        self.words = f"each component: {self.words.partition('(')[0]}"

    def _call(self, point: Mapping[str, Any], site: Site) -> Any:
        assert self._function is not None
        return self._function(point, site[0] if len(site) == 1 else site)


class SiteEntry(DistributionEntry):
    def judge_draws(
        self, draws: Draws, alpha: float, exact: Judgement, rng: np.random.Generator
    ) -> Judgement:
        """From each draw one site, in turn, is mapped through its claim to a standard normal."""
        if exact.outcome in ("pass", "fail") and draws.sampler != "supplied":
            draws = draws.thinned(_SCORED_DRAWS // 4)
        draws, statement = draws.thinned(_SCORED_DRAWS), self.statement
        points, scores = draws.points, []
        for i in range(count(points)):
            point, site = take(points, i), statement.sites[i % len(statement.sites)]
            with statement.blamed(point):
                value = np.asarray(point[self.name][site])[None]
                scores.append(statement.at(point, site).scores(value, rng)[0])
        z = np.array(scores)
        tests = [
            Tests.means(z, lambda i: f"the centre of the components of {self.name}", 1.0),
            Tests.means(
                z * z - 1, lambda i: f"the spread of the components of {self.name}", 2**0.5
            ),
        ]
        found = worst(tests, draws.shape[0], alpha)
        finding = Finding("moment", f"{found.label} is {found.distance:.1f} MCSE off")
        # An error in one site alone moves the average by that site's share of it.
        size = 1.5 * (found.limit + 2.5) * len(statement.sites) / np.sqrt(len(z))
        return Judgement(
            "fail" if found.disagrees else "pass",
            found.distance,
            found.limit,
            rules_out=lambda: Resolution(size, size),
            explain=lambda: Explanation((finding,)),
        )
