"""Checks on output paths, made before any work is done."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from itertools import chain, count
from pathlib import Path

from conjugacy.errors import InputError

_OPENING_BYTES = 1000


def require_writable(
    name: str, option: str, suffixes: Sequence[str], inputs: Iterable[str | os.PathLike[str]]
) -> None:
    path = Path(name).expanduser().resolve()
    try:
        if path.exists() and any(_same(path, Path(other).expanduser()) for other in inputs):
            raise InputError(f"{option} {name} would overwrite an input. Choose another path.")
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot write {name}: it is not a file. Give {option} a file's name.")
        if Path(name).suffix.lower() not in suffixes:
            raise InputError(f"{option} must end in {' or '.join(suffixes)}, unlike {name!r}.")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"Cannot write {name}: it is read-only.")
        with tempfile.TemporaryFile(dir=path.parent, buffering=0) as probe:
            probe.write(b"\0")
    except OSError as error:
        cause = (
            "there is no such folder" if isinstance(error, FileNotFoundError) else error.strerror
        )
        raise InputError(f"Cannot write {name}: {cause}. Give {option} another path.") from None


def free_name(default: str) -> str:
    """`default`, or else the first numbered name like it, that holds nothing or our own report."""
    path = Path(default)
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return str(next(candidate for candidate in chain([path], numbered) if _is_free(candidate)))


def _same(path: Path, other: Path) -> bool:
    return other.exists() and path.samefile(other)


def _is_free(path: Path) -> bool:
    if not os.path.lexists(path):
        return True
    if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK | os.W_OK):
        return False
    from conjugacy.reports.formats import GENERATOR

    with path.open("rb") as file:
        return GENERATOR.encode() in file.read(_OPENING_BYTES)
