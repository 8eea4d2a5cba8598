"""Types for the frozen distributions that closed forms return. `scipy.stats` is slow to load."""

from typing import TYPE_CHECKING, Protocol

from numpy.typing import ArrayLike

from conjugacy.arrays import Array, Seed

if TYPE_CHECKING:
    from scipy.stats.distributions import rv_frozen

type Frozen = rv_frozen  # a SciPy distribution of one number, or of one for each row


class FrozenJoint(Protocol):
    """A distribution of a vector or a matrix, SciPy's or ours."""

    def logpdf(self, x: ArrayLike) -> Array | float: ...

    def rvs(self, size: int = ..., random_state: Seed = ...) -> Array: ...
