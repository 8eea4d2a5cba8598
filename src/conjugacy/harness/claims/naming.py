"""Distributions and numbers in words."""

from fractions import Fraction
from typing import Any

import numpy as np
from scipy import stats

from conjugacy.harness.claims.moments import Moments

_ONE_SHAPE = ("gamma", "invgamma", "pareto", "weibull_min")


def is_frozen(dist: Any) -> bool:
    """Whether this is one of SciPy's frozen univariate distributions."""
    return isinstance(getattr(dist, "dist", None), stats.rv_continuous | stats.rv_discrete)


def parameters(dist: Any) -> dict[str, Any]:
    """The parameters of a frozen SciPy distribution, under SciPy's names."""
    shapes = [name.strip() for name in (dist.dist.shapes or "").split(",") if name]
    return dict(zip([*shapes, "loc", "scale"], dist.args, strict=False)) | dist.kwds


def spoken(family: str, parameter: str) -> str:
    """The usual word for one of SciPy's parameters."""
    return "shape" if family in _ONE_SHAPE and parameter in ("a", "b", "c") else parameter


def in_words(dist: Any, family_only: bool = False) -> str:
    """Such as "gamma(shape=23, scale=6)"."""
    if isinstance(dist, Moments):
        return f"Moments({', '.join(k for k, v in vars(dist).items() if v is not None)})"
    if isinstance(dist, list | tuple):
        return f"a list of {len(dist)} distributions"
    if not is_frozen(dist):
        return type(dist).__name__.removesuffix("_frozen").strip("_")
    family = dist.dist.name
    values = {spoken(family, name): value for name, value in parameters(dist).items()}
    return family if family_only else call(family, values)


def call(family: str, values: dict[str, Any]) -> str:
    return f"{family}({', '.join(f'{name}={number(value)}' for name, value in values.items())})"


def number(value: Any, digits: int = 6) -> str:
    """A scalar or the start of an array, to a few digits."""
    if np.ndim(value) == 0:
        return f"{float(value):.{digits}g}"
    shown = [number(item, digits) for item in value[:4]]
    return f"[{', '.join(shown + ['…'] * (len(value) > 4))}]"


def told_apart(claimed: float, right: float, digits: int = 6) -> tuple[str, str]:
    """Both numbers, with enough digits to differ; a sixth reads as 1/6."""
    relative = abs(claimed - right) / max(abs(claimed), abs(right), 1e-300)
    digits = int(np.clip(2 - np.log10(max(relative, 1e-15)), digits, 15))

    def one(value: float) -> str:
        fraction = Fraction(value).limit_denominator(1000) if 0 < value < 1 else Fraction(0)
        unit = fraction.numerator == 1 and abs(value * fraction.denominator - 1) < 1e-9
        text = number(value, digits)
        return str(fraction) if unit and len(text) > 6 else text

    return one(claimed), one(right)
