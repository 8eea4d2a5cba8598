"""The limits of a derivation, and the meter that holds it to them."""

import math

from conjugacy.errors import InputError

LARGEST_BLOCK = 2_000  # components of a multivariate normal
LARGEST_BLOCK_WITHOUT_GRADIENT = 100
MOST_STATES = 1_000_000  # of the discrete variables that are left to enumerate
MOST_JOINT_STATES = 4_096  # of one variable whose components are tied
MOST_SCALARS = 2  # that are left to quadrature

VALUES_AT_ONCE = 2_000_000  # in one array


class OutOfReach(InputError):
    """Nothing is wrong with the model, but what was asked cannot be derived from it."""


class Effort:
    """Counts the numbers that evaluations go through, so that giving up needs no clock."""

    def __init__(self, limit: float = math.inf) -> None:
        self.limit, self.spent = limit, 0.0

    def spend(self, amount: float) -> None:
        self.require(amount)
        self.spent += amount

    def require(self, amount: float) -> None:
        """Give up now if this much more would be too much."""
        if self.spent + amount > self.limit:
            raise OutOfReach("it would take too many evaluations of the model's density")
