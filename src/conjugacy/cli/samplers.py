"""The `--sampler` option: a sampler's name, or a function in a user's file."""

from typing import Any

from conjugacy.cli.check import definitions
from conjugacy.errors import InputError

HELP = "nutpie, pymc (its own NUTS), metropolis, advi, or FILE.py:FUNCTION of (model, seed)"


def file_of(text: str) -> str | None:
    """The file that the option names, if it names one."""
    file = text if text.endswith(".py") else text.rpartition(":")[0]
    return file or None


def loaded(text: str) -> tuple[str, Any]:
    """A name to show, and the sampler as the library takes it."""
    file = file_of(text)
    if file is None:
        return text.lower(), text
    if file == text:
        raise InputError(f"Name the function too, as in --sampler {text}:sample.")
    name = text.rpartition(":")[2]
    function = definitions(file, name)[name]
    if not callable(function):
        raise InputError(f"{name} in {file} is no function; a sampler takes (model, seed).")
    return name, function
