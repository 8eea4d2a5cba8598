"""The error raised for everything that the user can mend."""


class InputError(ValueError):
    """Bad input. The message names the cause; commands print it and exit with code 2.

    Example:
        >>> try:
        ...     conjugacy.catalog.pair_named("poison")
        ... except conjugacy.InputError as error:
        ...     print(error)
        No pair is named 'poison'. Did you mean 'poisson'? ...
    """


def require_at_most(count: int, limit: int, what: str, remedy: str) -> None:
    """Refuse work past a stated limit, before anything is allocated for it."""
    if count > limit:
        raise InputError(f"{count:,} {what} is past the limit of {limit:,}. {remedy}")
