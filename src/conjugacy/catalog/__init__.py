"""Each closed form, joined to its PyMC twin, its test problems and its formulas."""

import difflib
from collections.abc import Mapping
from types import MappingProxyType, ModuleType

from conjugacy.analytic import Regression
from conjugacy.catalog import beta, dirichlet, gamma, inverse_gamma, multivariate, normal, others
from conjugacy.catalog.pair import Case, Pair, Prior, Problem
from conjugacy.catalog.regression import approximations, gaussian_process, linear, tuned
from conjugacy.catalog.table_use import TableUse
from conjugacy.errors import InputError

__all__ = ["PAIRS", "REGRESSIONS", "Case", "Pair", "Problem", "TableUse", "pair_for", "pair_named"]

_CONJUGATE: tuple[ModuleType, ...] = (
    beta,
    dirichlet,
    gamma,
    inverse_gamma,
    normal,
    multivariate,
    others,
    linear,
    gaussian_process,
)
# Priors that `compare` takes, though they are not conjugate pairs of their own.
_OTHERS: tuple[ModuleType, ...] = (tuned, approximations)

PAIRS: Mapping[str, Pair] = MappingProxyType(
    {pair.name: pair for module in _CONJUGATE for pair in module.PAIRS}
)
BY_CLASS = {pair.prior: pair for module in _OTHERS + _CONJUGATE for pair in module.PAIRS}

# Every kind of regression, from which the commands choose by their options.
REGRESSIONS: tuple[type[Regression], ...] = tuple(
    pair.prior for module in _CONJUGATE + _OTHERS for pair in module.PAIRS if pair.is_regression
)


def pair_named(name: str) -> Pair:
    """The conjugate pair of that name.

    Args:
        name: As `conjugacy suite --list` prints it.

    Example:
        >>> pair_named("poisson").title
        'Poisson with exposures'
    """
    if name in PAIRS:
        return PAIRS[name]
    close = difflib.get_close_matches(name.lower(), PAIRS, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(f"No pair is named {name!r}.{hint} The pairs are: {', '.join(PAIRS)}.")


def pair_for(prior: Prior) -> Pair:
    """The row that holds the twin of a prior or posterior from `conjugacy.analytic`.

    Args:
        prior: An instance of one of its classes.

    Example:
        >>> pair_for(conjugacy.analytic.BetaBernoulli(a=1, b=1)).name
        'bernoulli'
    """
    for kind in type(prior).__mro__:
        if kind in BY_CLASS:
            return BY_CLASS[kind]
    if isinstance(prior, type):
        raise InputError(f"{prior.__name__} is a class. Call it with its hyperparameters first.")
    raise InputError(
        f"The catalog has no twin for a {type(prior).__name__}. Give a prior from "
        "conjugacy.analytic, or check your own model and claim with conjugacy.check."
    )
