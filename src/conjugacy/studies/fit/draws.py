"""Independent draws from a closed form, as the trees that ArviZ reads."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugacy.analytic import LinearRegression, Regression
from conjugacy.arrays import Array
from conjugacy.catalog import Pair

if TYPE_CHECKING:
    import xarray

    from conjugacy.tables import Design

MAX_LIKELIHOOD_ROWS = 12_500  # 400 MB of log likelihoods, for 4,000 draws
_CHAINS = {"chain": range(4), "draw": range(1_000)}
_SHAPE = tuple(map(len, _CHAINS.values()))
_SIZE = int(np.prod(_SHAPE))


def regression_draws(
    posterior: LinearRegression, design: "Design", seed: int | None
) -> "xarray.DataTree":
    """The coefficients and the noise, with each row's log likelihood if `design` is all of them."""
    import xarray

    labels = {"coefficient": list(design.names)}
    dims = {"w": ["coefficient"], "s2": [], "noise_cov": ["response", "other_response"]}
    if posterior.several_responses:
        labels |= {axis: list(design.responses) for axis in dims["noise_cov"]}
        dims["w"].append("response")
    variables = {
        name: ([*_CHAINS, *dims[name]], values.reshape(*_SHAPE, *values.shape[1:]))
        for name, values in posterior.joint_draws(_SIZE, seed).items()
    }
    tree = xarray.DataTree.from_dict({"posterior": xarray.Dataset(variables, _CHAINS | labels)})
    if holds_likelihood(design):
        add_log_likelihood(tree, posterior, design.X, design.y, design.weights, design.numbers)
        observed = (["row", *dims["w"][1:]], design.y)
        tree["observed_data"] = xarray.Dataset({"y": observed}, {"row": design.numbers})
    return tree


def holds_likelihood(design: "Design") -> bool:
    """Whether the rows are all at hand, and few enough for each to get its log likelihoods."""
    return design.rows == design.origin.rows <= MAX_LIKELIHOOD_ROWS


def add_log_likelihood(
    tree: "xarray.DataTree",
    posterior: Regression,
    X: Array,
    y: Array,
    weights: Array | None,
    numbers: Any = None,
) -> None:
    """Add the group that `az.loo` needs, if this kind of regression has a likelihood by row."""
    import xarray

    if "log_likelihood" in tree or len(X) > MAX_LIKELIHOOD_ROWS:
        return
    drawn = tree["posterior"].to_dataset()
    flat = {str(name): v.values.reshape(-1, *v.shape[2:]) for name, v in drawn.items()}
    if (values := posterior.log_likelihood(flat, X, y, weights=weights)) is not None:
        coords: dict[str, Any] = {name: drawn[name] for name in _CHAINS}
        coords["row"] = np.arange(len(X)) if numbers is None else numbers
        values = values.reshape([len(labels) for labels in coords.values()])
        tree["log_likelihood"] = xarray.Dataset({"y": (list(coords), values)}, coords)


def pair_draws(
    pair: Pair, posteriors: Mapping[str, Any], labels: Sequence[str], seed: int | None
) -> "xarray.DataTree":
    """Each group's variables, under the names that the pair's twin gives them."""
    rng = np.random.default_rng(seed)
    drawn = {}
    for group, posterior in posteriors.items():
        values = dict[str, Any]()
        for name, link in pair.table.links(posterior).items():
            # A later link is a function of the variables before it. Scalars go in all at once.
            if values and all(earlier.ndim == 1 for earlier in values.values()):
                values[name] = link(*values.values()).rvs(random_state=rng)
            elif values:
                given = (link(*earlier) for earlier in zip(*values.values(), strict=True))
                values[name] = np.array([each.rvs(random_state=rng) for each in given])
            else:
                values[name] = link.rvs(size=_SIZE, random_state=rng)
        drawn[group] = {name: v.reshape(*_SHAPE, *v.shape[1:]) for name, v in values.items()}
    return by_group(drawn, labels)


def by_group(drawn: Mapping[str, Mapping[str, Array]], labels: Sequence[str]) -> "xarray.DataTree":
    """One tree from each group's draws, whose axes after the second are named by `labels`."""
    import xarray

    variables, coords = {}, dict[str, Any](group=list(drawn))
    for name in next(iter(drawn.values())):
        shortest = tuple(map(slice, np.min([own[name].shape[:2] for own in drawn.values()], 0)))
        values = np.stack([own[name][shortest] for own in drawn.values()], axis=2)
        axes = ["component", "other_component"][: values.ndim - 3]
        coords |= dict(zip(_CHAINS, map(range, values.shape), strict=False))
        coords |= {axis: list(labels) for axis in axes}
        variables[name] = ([*_CHAINS, "group", *axes], values)
    return xarray.DataTree.from_dict({"posterior": xarray.Dataset(variables, coords)})
