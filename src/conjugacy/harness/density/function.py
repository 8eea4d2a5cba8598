"""A model given as a plain function."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conjugacy.arrays import Array
from conjugacy.errors import InputError
from conjugacy.harness.density.domains import Box, domain_of
from conjugacy.harness.density.points import Points, count, repeated
from conjugacy.harness.density.protocol import Density, Likelihood
from conjugacy.harness.names import by_name, require_known

_WHOLE = "log density"  # the name of the one factor of a function that returns one number


class LogDensity(Density):
    """A model that is a function: log p(θ, y), up to a constant, at the variables' own values.

    Args:
        function: Takes each variable by name, and returns the log density. It may return a dict
            of named terms instead, whose sum that is; a failure can then name the term at fault.
        start: A possible value of each variable, which gives its shape.
        bounds: For each variable that has any, `(low, high)`, `"simplex"` or
            `"positive definite"`. The function is never called outside them.
        discrete: The variables that take whole numbers. By default, those with an integer start
            and two finite bounds.

    Example:
        >>> import conjugacy
        >>> from scipy import stats
        >>> def log_joint(rate):
        ...     return 7 * np.log(rate) - 3 * rate
        >>> model = LogDensity(log_joint, start={"rate": 1.0}, bounds={"rate": (0, np.inf)})
        >>> conjugacy.check(model, {"rate": stats.gamma(8, scale=1 / 3)}).verdict
        'pass'
    """

    def __init__(
        self,
        function: Callable[..., ArrayLike | Mapping[str, ArrayLike]],
        start: Mapping[str, ArrayLike],
        bounds: Mapping[str, tuple[ArrayLike | None, ArrayLike | None] | str] | None = None,
        *,
        discrete: Collection[str] | None = None,
    ) -> None:
        given, limits = by_name(start, "start"), by_name(bounds, "bounds")
        if not given:
            raise InputError("start is empty; it needs a value for each of the model's variables.")
        for name in [*limits, *(discrete or ())]:
            require_known(name, given, "bounds= or discrete= names")
        self._function, self.free, self.circular = function, tuple(given), set()
        self.shapes = {name: np.shape(value) for name, value in given.items()}
        self._domains = {
            n: domain_of(n, limits.get(n, (None, None)), self.shapes[n]) for n in given
        }
        self._ends = {
            name: (box.low.min(), box.high.max())
            for name, box in self._domains.items()
            if isinstance(box, Box) and np.isfinite(box.high - box.low).all()
        }
        whole = {name for name in self._ends if np.asarray(given[name]).dtype.kind in "iub"}
        self.discrete = whole if discrete is None else set(discrete)
        self.centre = {name: self._start_of(name, value) for name, value in given.items()}
        self._look_over()

    def _start_of(self, name: str, value: ArrayLike) -> Any:
        try:
            start = np.array(value, float)
        except (TypeError, ValueError) as error:
            raise InputError(f"The start of '{name}' must be numbers, not {value!r}.") from error
        domain = self._domains[name]
        if not (np.isfinite(start).all() and domain.holds(start[None]).all()):
            raise InputError(f"The start of '{name}' is outside its bounds.")
        if name in self.discrete:
            return start.astype(int)
        if isinstance(domain, Box) and ((start == domain.low) | (start == domain.high)).any():
            raise InputError(f"The start of '{name}' is on a bound; move it inside.")
        return start

    def _look_over(self) -> None:
        try:
            terms = self._terms(self.centre)
        except Exception as error:
            raise InputError(
                f"At the start, the log density raises {type(error).__name__}: {error}"
            ) from error
        if any(term.dtype.kind not in "fiu" for term in terms.values()):
            raise InputError("The log density must return a number, or a dict of named terms.")
        if bad := [name for name, term in terms.items() if not np.isfinite(term).all()]:
            raise InputError(f"At the start, '{bad[0]}' is not finite. Start at a possible value.")
        self._term_shapes = {name: term.shape for name, term in terms.items()}
        floats = [term.dtype for term in terms.values() if term.dtype.kind == "f"]
        self._epsilon = float(max(np.finfo(dtype).eps for dtype in [float, *floats]))

    def _terms(self, point: Mapping[str, Any]) -> dict[str, Any]:
        value = self._function(**{name: np.array(point[name])[()] for name in self.free})
        named = value if isinstance(value, Mapping) else {_WHOLE: value}
        return {name: np.asarray(term) for name, term in named.items()}

    @property
    def ranges(self) -> dict[str, tuple[int, int]]:
        return {n: (int(a), int(b)) for n, (a, b) in self._ends.items() if n in self.discrete}

    @property
    def scopes(self) -> dict[str, frozenset[str]]:
        return dict.fromkeys(self._term_shapes, frozenset(self.free))

    @property
    def unnormalised(self) -> tuple[str]:
        return ("a constant missing from the function",)

    @property
    def epsilon(self) -> float:
        return self._epsilon

    @property
    def cells(self) -> int:
        """A call into Python costs about as much as arithmetic on a few thousand numbers."""
        shapes = [*self.shapes.values(), *self._term_shapes.values()]
        return max(2000, *(int(np.prod(shape)) for shape in shapes))

    def factors(self, points: Points, only: Collection[str] | None = None) -> dict[str, Array]:
        n = count(points)
        allowed = [self._domains[name].holds(points[name]).reshape(n, -1) for name in self.free]
        terms = {name: np.full((n, *shape), -np.inf) for name, shape in self._term_shapes.items()}
        with np.errstate(all="ignore"):
            for i in np.flatnonzero(np.hstack(allowed).all(axis=1)):
                try:
                    found = self._terms({name: points[name][i] for name in self.free})
                except (ValueError, ArithmeticError, IndexError):  # as from a failed factorisation
                    found = dict.fromkeys(terms, np.nan)
                for name, values in terms.items():  # a function may leave early, with -inf alone
                    values[i] = found.get(name, found.get(_WHOLE, np.nan))
        return {name: values for name, values in terms.items() if only is None or name in only}

    def logp(self, points: Points) -> Array:
        return self.logp_and_magnitude(points)[0]

    def logp_and_magnitude(self, points: Points, along: str | None = None) -> list[Array]:
        terms = np.hstack([v.reshape(len(v), -1) for v in self.factors(points).values()])
        return [terms.sum(axis=1), np.abs(terms).sum(axis=1)]

    def near_start(self, n: int, rng: np.random.Generator, width: float = 1.0) -> dict[str, Any]:
        return repeated(self.centre, n) | {
            name: self._domains[name].around(start, rng.uniform(-width, width, (n, *start.shape)))
            for name, start in self.centre.items()
            if name not in self.discrete
        }

    def scattered(self, n: int, rng: np.random.Generator) -> dict[str, Any]:
        points = self.near_start(n, rng, width=3.0)
        for name in sorted(self.discrete):
            start, shape = self.centre[name], (n, *self.shapes[name])
            low, high = self.ranges.get(name, (start - 3 - abs(start), start + 3 + abs(start)))
            drawn = rng.integers(low, high + 1, shape)
            points[name] = np.where(self._domains[name].holds(drawn), drawn, start)
        return points

    def likelihood(self, name: str, new_data: Mapping[Any, Any] | None = None) -> Likelihood:
        raise InputError("A LogDensity has no observed variable, so it has no predictive.")

    def why_impossible(self) -> str:
        return "look at the function and its bounds"
