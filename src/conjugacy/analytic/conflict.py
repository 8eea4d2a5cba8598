"""A contradiction between a prior and the data."""

from dataclasses import dataclass
from typing import Literal

# How often data drawn from the prior itself raise each of the two kinds of conflict, at most.
FALSE_ALARMS = 1e-3
# Enough rows tell any stated spread from the true one, so it must also be off by this factor.
SPREAD_FACTOR = 2.0


@dataclass(frozen=True)
class Conflict:
    """A contradiction between the prior and the data. The posterior is computed all the same.

    Args:
        about: The part of the prior that the data contradict.
        p_value: How often the prior itself would give data as extreme.
        message: The finding in words, which `str()` also gives.

    Example:
        >>> from conjugacy.analytic import KnownNoiseRegression
        >>> post = KnownNoiseRegression(noise_sd=1, prior_sd=1).update([1, 1, 1], [50, 51, 49])
        >>> post.conflict().about
        'coefficients'
    """

    about: Literal["coefficients", "noise", "level", "kernel"]
    p_value: float
    message: str

    def __str__(self) -> str:
        return self.message


def together(*found: Conflict | None) -> Conflict | None:
    """The first conflict, with the messages of them all."""
    conflicts = [conflict for conflict in found if conflict]
    if not conflicts:
        return None
    message = " ".join(conflict.message for conflict in conflicts)
    return Conflict(conflicts[0].about, conflicts[0].p_value, message)


def chance(p_value: float) -> str:
    return f"p = {p_value:.1g}" if p_value > 1e-12 else "p < 1e-12"
