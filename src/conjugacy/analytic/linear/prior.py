"""The Gaussian prior on the coefficients, in whichever notation it was given."""

from dataclasses import dataclass

import numpy as np

from conjugacy.analytic.by_name import ByName, ForColumns
from conjugacy.analytic.validation import finite_array
from conjugacy.arrays import Array
from conjugacy.distributions.normal import cholesky, inverse, precision_root
from conjugacy.errors import InputError, keyword
from conjugacy.labels import Labels


@dataclass(frozen=True, eq=False)
class GaussianPrior:
    """N(mean, (PᵀP)⁻¹). The root P is a number, a diagonal or an upper-triangular matrix.

    A coefficient whose row and column of P are zero has a flat prior, of density 1.
    """

    mean: Array
    root: Array

    @property
    def columns(self) -> int | None:
        """The number of coefficients, unless the prior suits any number."""
        return next((len(part) for part in (self.root, self.mean) if part.ndim), None)

    @property
    def diagonal(self) -> Array:
        return self.root.diagonal() if self.root.ndim == 2 else self.root

    @property
    def flat(self) -> np.ndarray:
        return self.diagonal == 0

    def sized(self, columns: int, responses: int) -> "GaussianPrior":
        """This prior with a D × K mean, and a root of D entries or D × D."""
        if self.mean.ndim == 2 and self.mean.shape[1] != responses:
            raise InputError(
                f"prior_mean needs one column per response ({responses}), "
                f"got shape {self.mean.shape}."
            )
        mean = self.mean[:, None] if self.mean.ndim == 1 else self.mean
        root = self.root if self.root.ndim else np.full(columns, self.root)
        return GaussianPrior(np.broadcast_to(mean, (columns, responses)), root)

    def matrix(self) -> Array:
        """P as a matrix."""
        return self.root if self.root.ndim == 2 else np.diag(self.root)

    def log_det(self) -> float:
        """log |P|, over the coefficients that are not flat."""
        return float(np.log(self.diagonal[~self.flat]).sum())

    def sds(self) -> Array:
        """Each coefficient's sd, which is infinite for a flat one."""
        if self.root.ndim < 2:
            with np.errstate(divide="ignore"):
                return 1 / self.root
        filled = self.root + np.diag(self.flat)
        return np.where(self.flat, np.inf, np.linalg.norm(inverse(filled), axis=1))

    def variances(self) -> Array:
        """The variance of each coefficient that is not flat."""
        return self.sds()[~self.flat] ** 2


@dataclass(frozen=True, eq=False)
class StatedPrior:
    """A mean and a spread as they were given, either of them perhaps by name."""

    mean: ByName
    spread: ByName
    kind: str  # of the spread: "sd", "precision" or "cov"

    @classmethod
    def of(
        cls,
        mean: ForColumns,
        prefix: str,
        sd: ForColumns | None,
        precision: ForColumns | None,
        cov: ForColumns | None,
    ) -> "StatedPrior":
        """From the keywords `prefix`_sd, _precision or _cov. What none of them names is flat."""
        spreads = {"sd": sd, "precision": precision, "cov": cov}
        given = {kind: spread for kind, spread in spreads.items() if spread is not None}
        if len(given) > 1:
            raise InputError(f"Give only one of {' and '.join(f'{prefix}_{k}' for k in given)}.")
        kind, spread = next(iter(given.items()), ("precision", 0.0))
        flat = 0.0 if kind == "precision" else np.inf
        parts = ByName.of(mean, "prior_mean", 0.0), ByName.of(spread, f"{prefix}_{kind}", flat)
        stated = cls(*parts, kind)
        for part, named in zip(parts, stated._named(), strict=True):
            if stated.names and part.values.ndim and not named:
                raise InputError(
                    f"{keyword(part.what)} is in an unstated order, while the rest of the prior is "
                    "given by name. Name its entries too, or give one number."
                )
        return stated

    def _named(self) -> tuple[Labels, Labels]:
        return self.mean.names, self.spread.names or self.spread.across

    @property
    def names(self) -> Labels:
        """The coefficients that it names."""
        of_mean, of_spread = self._named()
        return tuple(dict.fromkeys([*of_spread, *of_mean]))

    def gaussian(self, names: Labels, responses: Labels = ()) -> GaussianPrior:
        """The prior on these coefficients, in their order."""
        name = keyword(self.spread.what)
        mean = finite_array(self.mean.ordered(names, responses), "prior_mean")
        root = _root(self.spread.square(names), self.kind, name)
        if mean.ndim > 2 or (mean.ndim and root.ndim and len(mean) != len(root)):
            raise InputError(
                f"{keyword('prior_mean')} has shape {mean.shape} and {name} {root.shape}: "
                "each needs one entry per coefficient, or a single number."
            )
        return GaussianPrior(mean, root)


def _root(spread: Array, kind: str, name: str) -> Array:
    if spread.ndim > 1:
        if kind == "sd":
            raise InputError(
                f"{name} takes one number, or one per coefficient. "
                f"Give a matrix as {name.removesuffix('sd')}cov."
            )
        return precision_root(spread, name) if kind == "cov" else _partly_flat(spread, name)
    power = {"sd": -1.0, "cov": -0.5, "precision": 0.5}[kind]
    with np.errstate(all="ignore"):
        root = np.asarray(spread**power)
    if (spread < 0).any() or not np.isfinite(root).all():
        flat = 0 if kind == "precision" else "inf"
        raise InputError(f"{name} must be positive, or {flat} for a flat prior, got {spread}.")
    return root


def _partly_flat(precision: Array, name: str) -> Array:
    """The root of a precision matrix in which whole rows and columns may be zero."""
    if precision.ndim != 2 or len(precision) != precision.shape[1]:
        return cholesky(precision, name)
    flat = np.diag(~(precision.any(axis=0) | precision.any(axis=1)))
    return cholesky(precision + flat, name) - flat
