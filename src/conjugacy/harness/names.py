"""The names by which a user refers to a model's variables and data."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any

from conjugacy.errors import InputError


def by_name(entries: Any, what: str) -> dict[str, Any]:
    """Keys may be names, or the model's variables themselves."""
    if entries is None:
        return {}
    if not isinstance(entries, Mapping):
        raise InputError(
            f"{what} must be a dict by variable name, such as {{'w': ...}}, "
            f"not a {type(entries).__name__}."
        )
    return {str(getattr(key, "name", key)): value for key, value in entries.items()}


def require_known(name: str, known: Iterable[str], subject: str, kind: str = "variable") -> None:
    known = list(known)
    if name not in known:
        close = difflib.get_close_matches(name, known, 1)
        hint = f" Did you mean '{close[0]}'?" if close else ""
        listed = ", ".join(known[:20]) or "none"
        raise InputError(f"{subject} '{name}', which is no {kind} of the model ({listed}).{hint}")
