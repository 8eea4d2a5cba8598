"""A claim about moments alone."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from conjugacy.errors import InputError


@dataclass(frozen=True, kw_only=True, eq=False)
class Moments:
    """A mean, a spread, or both. With no density to compare, only sampling can check them.

    `sd` and `var` are shaped like the variable; `cov` has a row for each of its components.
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
