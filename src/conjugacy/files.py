"""Output files that appear whole or not at all."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from conjugacy.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which replaces it only if the block finishes.

    A file that was already there keeps its permissions.
    """
    target = Path(path).expanduser().resolve()
    scratch = target.with_name(f".conjugacy-{secrets.token_hex(4)}.part")
    try:
        if existed := target.is_file():
            scratch.touch(mode=0o600)  # the contents may be private, also while they are written
        yield scratch
        if existed:
            _copy_permissions(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if scratch.exists():
            scratch.unlink()


def _copy_permissions(old: Path, new: Path) -> None:
    """Copy the mode and, as far as the system lets this user, the group and the owner."""
    with suppress(OSError):
        if sys.platform != "win32":
            status = old.stat()
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
    with suppress(OSError):  # some file systems have no modes
        shutil.copymode(old, new)
