"""From the tests of a calibration's ranks to its verdict, in one sentence."""

import math
from collections.abc import Sequence

from conjugacy.harness import Verdict
from conjugacy.studies.calibrate import uniformity
from conjugacy.studies.calibrate.uniformity import Quantity
from conjugacy.studies.parallel import Crash

_HARMLESS = 0.1  # this × √n misplaced ranks move no test by as much as a standard error
_FEWEST_DRAWS = 10  # typically kept; among fewer, ranks hardly show an error of spread

_OF_LIKELIHOOD = {
    "too low": "The draws fit the data worse than the truth does, as when a posterior is too "
    "wide or ignores some of the data",
    "too high": "The draws fit the data better than the truth does, as when a posterior is too "
    "narrow or counts data twice",
}


def worst_first(quantities: Sequence[Quantity]) -> list[Quantity]:
    """A fault in a parameter comes before one in the likelihood, as it says more."""
    return sorted(
        quantities, key=lambda q: (not q.fault, bool(q.fault) and q.likelihood, q.p_value)
    )


def decided(
    quantities: Sequence[Quantity], ranked: int, failures: Sequence[Crash], draws: int, rounded: int
) -> tuple[Verdict, str]:
    """The first rule that matches wins. `rounded` counts the truths that are short of digits."""
    worst, simulated = worst_first(quantities)[0], f"{ranked:,} simulations"
    if worst.fault and rounded > _HARMLESS * math.sqrt(ranked):
        return "inconclusive", (
            f"The ranks of {worst.label} are not uniform, but rounding may be the cause: in "
            f"{rounded:,} of {simulated} floating point cannot tell the truth from the edge of "
            "its range, or from its posterior's draws. Use a less extreme prior."
        )
    if worst.fault and worst.likelihood:
        found = _OF_LIKELIHOOD.get(worst.fault, "The draws do not fit the data as the truth does")
        return "fail", f"{found}: the ranks of the {worst.label} are not uniform over {simulated}."
    if worst.fault:
        return "fail", (
            f"The posterior of {worst.label} is {worst.fault}: its {uniformity.INTERVAL:.0%} "
            f"intervals hold the truth in {worst.coverage:.0%} of {simulated}."
        )
    if failures:
        return "inconclusive", (
            f"The ranks of {simulated} are uniform, but {len(failures):,} more failed. "
            f"The first: {str(failures[0]).rstrip('.')}."
        )
    if draws < _FEWEST_DRAWS:
        return "inconclusive", (
            f"The chains mix too slowly to judge: thinning leaves {draws} of their draws, and "
            f"{_FEWEST_DRAWS} are needed. Run the sampler for longer."
        )
    return "pass", f"The truth ranks uniformly within the posterior over {simulated}."
