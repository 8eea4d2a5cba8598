"""`fit`: a table and a formula in, a closed-form posterior out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from numpy.typing import ArrayLike

from conjugacy import analytic, catalog, tables
from conjugacy.analytic import Regression
from conjugacy.analytic.closed_form import ClosedForm
from conjugacy.errors import InputError
from conjugacy.labels import listed
from conjugacy.studies.fit.fitting import Fit, summarised
from conjugacy.studies.fit.pairs import PairFit, fit_pair

if TYPE_CHECKING:
    from conjugacy.analytic import LinearRegression


def fit(
    data: tables.Data,
    formula: str,
    prior: Regression | ClosedForm | Mapping[str, ArrayLike] | None = None,
    *,
    model: str | None = None,
    weights: str | None = None,
    trials: str | float | None = None,
    exposure: str | float | None = None,
    censored: str | None = None,
    level: float = 0.95,
    every_row: bool = False,
    seed: int | None = None,
) -> Fit | PairFit:
    """Fit a regression, or any other conjugate pair, to a table. Nothing is sampled.

    The result displays itself in a notebook. It has `summary()`, `predict(frame)` and `idata`.

    Args:
        data: A path, a `tables.File`, a pandas or Polars frame, or a dict of columns.
        formula: Such as "y ~ x + log(z)"; for a pair that is no regression, "y ~ 1" or
            "y ~ group". It is run as code.
        prior: A prior from `conjugacy.analytic`, or some of the hyperparameters of `model` by
            name. By default, a linear regression's reference prior.
        model: The catalog's name of a pair that is no regression, such as "binomial".
        weights: For a regression, the column that multiplies each row's noise precision.
        trials: For a binomial or hypergeometric pair, a column or one number.
        exposure: For a Poisson pair, a column or one number.
        censored: For an exponential pair, the column that is 1 where a wait had not yet ended.
        level: The probability of the central intervals.
        every_row: Whether to keep a row that looks like the total or the mean of others.
        seed: That of the draws in `idata`.

    Example:
        >>> import conjugacy
        >>> result = conjugacy.fit(conjugacy.tables.PENGUINS, "body_mass_g ~ flipper_length_mm")
        >>> print(result.summary().loc["flipper_length_mm", "mean"].round(1))
        49.7
        >>> print(result.predict({"flipper_length_mm": [200]})["mean"].round().tolist())
        [4156.0]
    """
    if not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, as in 0.95, got {level}.")
    columns = {"trials": trials, "exposure": exposure, "censored": censored}
    pair = _pair(prior, model)
    if pair and not pair.is_regression:
        if weights is not None:
            raise InputError(f"The {pair.name} model takes no weights.")
        stated = {} if prior is None else prior
        return fit_pair(
            data, formula, pair, stated, columns, level=level, every_row=every_row, seed=seed
        )
    if stray := [role for role, given in columns.items() if given is not None]:
        raise InputError(f"A regression takes no {stray[0]}. Name another pair with model=.")
    regression = cast("Regression | None", prior)
    return _regression(data, formula, regression, weights, level, every_row, seed)


def _pair(
    prior: Regression | ClosedForm | Mapping[str, ArrayLike] | None, model: str | None
) -> catalog.Pair | None:
    """The entry that the prior and the model agree on; None for the default regression."""
    named = None if model is None else catalog.pair_named(model)
    if prior is None or isinstance(prior, Mapping):
        if (named is None and prior is not None) or (named and named.is_regression):
            raise InputError(
                "For a regression, give a prior from conjugacy.analytic, such as "
                "KnownNoiseRegression(noise_sd=1, prior_sd={'x': 10})."
            )
        return named
    own = catalog.pair_for(prior)
    if named not in (None, own):
        raise InputError(f"This prior is of the {own.name} model, not of {model}.")
    return own


def _regression(
    data: tables.Data,
    formula: str,
    prior: Regression | None,
    weights: str | None,
    level: float,
    every_row: bool,
    seed: int | None,
) -> Fit:
    if prior and (reason := prior.why_not_alone()):
        raise InputError(reason)
    words, kept = prior and prior.words, None
    if prior is None or prior.streams:
        parts = tables.batches(data, formula, weights=weights, every_row=every_row)
        design, summary, kept = summarised(parts)
        if prior is None:
            several = len(design.responses) > 1
            prior = (
                analytic.MultiResponseRegression() if several else analytic.UnknownNoiseRegression()
            )
            words = f"{prior.words}, under the reference prior"
        _require_known_order(prior, design)
        linear = cast("LinearRegression", prior)
        posterior: Regression = linear.absorb(summary, **_labels(design))
    else:
        design = tables.design(
            data, formula, weights=weights, binary=prior.binary, every_row=every_row
        )
        design = design if prior.has_coefficients else design.as_inputs()
        _require_known_order(prior, design)
        posterior = prior.update(design.X, design.y, weights=design.weights, **_labels(design))
    return replace(Fit.of(posterior, design, prior=str(words), level=level, seed=seed), kept=kept)


def _require_known_order(prior: Regression, design: tables.Design) -> None:
    if prior.by_position and not design.in_typed_order:
        raise InputError(
            f"The prior is a list, but the coefficients ({listed(design.names)}) are not in the "
            "order that the formula was typed in. Give its numbers by name, as in "
            f"{{{design.names[-1]!r}: 10, ...: 100}}, where ... stands for the others."
        )


def _labels(design: tables.Design) -> dict[str, tuple[str, ...]]:
    several = {"responses": design.responses} if len(design.responses) > 1 else {}
    return {"names": design.names, **several}
