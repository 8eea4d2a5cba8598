"""The error raised for everything that the user can mend."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_SPELLING: ContextVar[Mapping[str, str]] = ContextVar("spelling")


class InputError(ValueError):
    """Bad input. The message names the cause; commands print it and exit with code 2.

    Example:
        >>> try:
        ...     conjugacy.catalog.pair_named("poison")
        ... except conjugacy.InputError as error:
        ...     print(error)
        No pair is named 'poison'. Did you mean 'poisson'? ...
    """


class PastLimit(InputError):
    """Input past one of our own limits, which says nothing against a claim."""


def keyword(name: str) -> str:
    """A keyword for use in a message, as the user types it: `prior_sd`, or else `--prior-sd`."""
    return _SPELLING.get({}).get(name, name)


@contextmanager
def spelling(options: Mapping[str, str]) -> Iterator[None]:
    """Within this block, messages name a command's options in place of the library's keywords."""
    token = _SPELLING.set(options)
    try:
        yield
    finally:
        _SPELLING.reset(token)


def require_at_most(count: int, limit: int, what: str, remedy: str) -> None:
    """Refuse work past a stated limit, before anything is allocated for it."""
    if count > limit:
        raise PastLimit(f"{count:,} {what} is past the limit of {limit:,}. {remedy}")
