"""Each row's log likelihood under a pair's draws, which `az.loo` needs.

No pair has to state its likelihood, because Bayes' rule gives it back. Update any proper
distribution q by the row y alone; then p(y | θ) = q(y) q(θ | y) / q(θ).
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugacy.arrays import Array
from conjugacy.catalog import TableUse
from conjugacy.studies.fit.draws import MAX_LIKELIHOOD_ROWS
from conjugacy.tables import Observations

if TYPE_CHECKING:
    import xarray

_MOST_DISTINCT_ROWS = 2_000  # each costs an update, and a density at every draw


def with_log_likelihood(
    tree: "xarray.DataTree",
    use: TableUse,
    posteriors: Mapping[str, Any],
    rows: Observations,
    columns: Mapping[str, str | float],
) -> "xarray.DataTree":
    """The tree with that group, if the rows are independent single numbers, and few enough."""
    import xarray

    single = use.response in ("number", "binary")
    if not (single and use.independent) or rows.origin.rows > MAX_LIKELIHOOD_ROWS:
        return tree
    parts = []
    for part in rows:
        further = [part.columns.get(role, given) for role, given in columns.items()]
        parts.append(np.broadcast_arrays(part.numbers, part.group, part.y, *further))
    table = np.concatenate(parts, axis=1).T
    table = table[np.argsort(table[:, 0])]
    distinct, index = np.unique(table[:, 1:], axis=0, return_inverse=True)
    if len(distinct) > _MOST_DISTINCT_ROWS:
        return tree
    drawn, values = tree["posterior"].to_dataset(), []
    for place, (group, posterior) in enumerate(posteriors.items()):
        q = replace(posterior)  # afresh, without the evidence so far, which may be undefined
        theta = {str(name): own.values for name, own in drawn.sel(group=group).items()}
        before = _log_density(use, q, theta)
        for y, *further in distinct[distinct[:, 0] == place, 1:]:
            after = q.update([y], **dict(zip(columns, further, strict=True)))
            ratio = _log_density(use, after, theta) - before
            values.append(after.log_evidence + ratio)
    row = {"row": table[:, 0].astype(int)}
    coords = {"chain": drawn["chain"], "draw": drawn["draw"], **row}
    likelihood = (list(coords), np.stack(values, axis=-1)[..., index])
    tree["log_likelihood"] = xarray.Dataset({"y": likelihood}, coords)
    tree["observed_data"] = xarray.Dataset({"y": ("row", table[:, 2])}, row)
    return tree


def _log_density(use: TableUse, q: Any, theta: Mapping[str, Array]) -> Array:
    """log q(θ), where each link of the chain is a function of the variables before it."""
    chain = use.links(q)
    values = [theta[name] for name in chain]
    return sum(  # type: ignore[return-value]
        (link(*values[:place]) if place else link).logpdf(values[place])
        for place, link in enumerate(chain.values())
    )
