"""Whether a distribution's draws and CDF are those of its density.

The exact check reads only the density, so it can confirm a class whose `rvs` is wrong. Whatever
then disagrees with that `rvs` is not to blame.
"""

from typing import Any

import numpy as np

from conjugacy.harness.chains import Tests, worst
from conjugacy.harness.claims import Law

_DRAWS = 1000
_STEPS = 6
_ALPHA = 1e-6


def inconsistency(law: Law, rng: np.random.Generator) -> str | None:
    start, left, right = (law.draw(_DRAWS, rng) for _ in range(3))
    x, logq = start, (first := law.logpdf(start))
    # Metropolis steps are reversible, so from true draws each change is as likely up as down.
    for step in range(_STEPS):
        jump = (left - right)[rng.permutation(_DRAWS)] * _per_draw(rng.choice([-1, 1], _DRAWS), x)
        proposal = x + (jump if law.discrete else jump / np.sqrt(law.size) / (1 + step))
        proposed = law.logpdf(proposal)
        accept = np.log(rng.random(_DRAWS)) < proposed - logq
        x, logq = np.where(_per_draw(accept, x), proposal, x), np.where(accept, proposed, logq)
    changes = np.column_stack([logq - first, (x - start).reshape(_DRAWS, -1)])
    if worst([Tests.means(np.nan_to_num(np.sign(changes)), str, 0.3)], None, _ALPHA).disagrees:
        return "its rvs does not draw from its own density"
    z = law.scores(start, rng)
    if worst([Tests.means(np.hstack([z, z * z - 1]), str, 1.5)], None, _ALPHA).disagrees:
        return "its CDF does not match its own density and draws"
    return None


def _per_draw(values: Any, like: Any) -> Any:
    return values.reshape((-1,) + (1,) * (like.ndim - 1))
