"""Errors in the user's own code, reworded so that they say whose they are."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from conjugacy.errors import InputError, PastLimit
from conjugacy.harness.claims.recognition import NotADistribution


@contextmanager
def blaming(who: str, where: Mapping[str, Any] | None = None) -> Iterator[None]:
    """Turn whatever the user's code raises into an error that names it."""
    try:
        yield
    except Exception as error:
        if getattr(error, "named", False) or isinstance(error, PastLimit):
            raise
        with np.printoptions(precision=4, threshold=8):
            values = ", ".join(f"{n} = {np.asarray(v)}" for n, v in (where or {}).items())
        ours = isinstance(error, InputError) and str(error)[:1].islower()
        what = str(error) if ours else f"raises {type(error).__name__}: {error}"
        kind = NotADistribution if isinstance(error, NotADistribution) else InputError
        if kind is NotADistribution:
            what = f"is no distribution: {what}"
        named = kind(f"{who}{f' at {values}' if values else ''} {what.rstrip('.')}.")
        named.named = True  # type: ignore[attr-defined]
        raise named from error


def is_users_fault(error: InputError) -> bool:
    """Whether the user's own code raised it, or returned what it complains of."""
    return bool(getattr(error, "named", False))
