"""A claim about moments alone."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from conjugacy.errors import InputError


@dataclass(frozen=True, kw_only=True, eq=False)
class Moments:
    """A claim about a variable's mean, its spread, or both.

    It is checked exactly where the posterior can be derived, and otherwise against draws.

    Args:
        mean: Shaped like the variable.
        sd: Each component's standard deviation. Give at most one of `sd`, `var` and `cov`.
        var: Each component's variance.
        cov: The covariance matrix, with a row for each component.

    Example:
        >>> with pm.Model() as model:
        ...     y = pm.Normal("y", pm.Normal("mu"), 1, observed=3.0)
        >>> claim = {"mu": conjugacy.Moments(mean=1.5, var=0.5)}
        >>> conjugacy.check(model, claim, sample=False, seed=1).verdict
        'pass'
    """

    mean: ArrayLike | None = None
    sd: ArrayLike | None = None
    var: ArrayLike | None = None
    cov: ArrayLike | None = None

    def __post_init__(self) -> None:
        spreads = [name for name in ("sd", "var", "cov") if getattr(self, name) is not None]
        if len(spreads) > 1:
            raise InputError(f"Moments takes one spread, not {' and '.join(spreads)}.")
        if self.mean is None and not spreads:
            raise InputError("Moments needs a mean, or one of sd, var and cov.")
