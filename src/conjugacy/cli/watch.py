"""`--watch`: run a check again whenever its file, or a module beside it, is saved.

The process stays alive, so PyMC is imported once, and a model that has not changed keeps its
compiled sampler.
"""

import importlib
import linecache
import sys
import time
import traceback
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NoReturn

from conjugacy.errors import InputError
from conjugacy.reports.text import printable, printable_lines

_POLL_SECONDS = 0.03

type Stamps = dict[Path, tuple[int, int, int] | None]


def watch(file: str, once: Callable[[], object]) -> NoReturn:
    """Call `once` now and after each save, until Ctrl-C."""
    path = Path(file).absolute()
    if not path.is_file():
        raise InputError(f"There is no file {file}.")
    folder = path.resolve().parent
    # Python takes cached bytecode for current if a save keeps the file's size and its second.
    sys.dont_write_bytecode = True
    while True:
        seen = _stamps([path, *folder.glob("*.py")])
        whole = _attempt(once)
        imported = _forget_modules(folder)
        # A neighbour that failed to import has left no module, so then all of them are watched.
        watched = {path, *imported, *(() if whole else seen)}
        print(
            f"\nWatching {printable(file)} for changes. Ctrl-C stops.", file=sys.stderr, flush=True
        )
        _await_change(_stamps(watched) | {p: seen[p] for p in watched if p in seen})
        print(f"\n{time.strftime('%X')}: checking again.", file=sys.stderr, flush=True)


def _attempt(once: Callable[[], object]) -> bool:
    """Whether it came to a verdict. A file that is half typed must not end the watch."""
    linecache.checkcache()
    importlib.invalidate_caches()
    try:
        once()
    except BrokenPipeError:
        raise
    except InputError as error:
        print(f"conjugacy: error: {printable_lines(str(error))}", file=sys.stderr)
    except Exception:
        traceback.print_exc()
    else:
        return True
    return False


def _forget_modules(folder: Path) -> list[Path]:
    """Drop the modules that were found through `folder`, so that they are read afresh."""
    files = []
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        source = Path(getattr(module, "__dict__", {}).get("__file__") or "")
        own = source == folder / f"{top}.py" or source.is_relative_to(folder / top)
        if own and top != __name__.partition(".")[0]:
            files.append(source)
            del sys.modules[name]
    return files


def _await_change(seen: Stamps) -> None:
    """Until the files differ from `seen`, and have held still: an editor may save in steps."""
    last = seen
    while True:
        time.sleep(_POLL_SECONDS)
        now = _stamps(seen)
        if now != seen and now == last:
            return
        last = now


def _stamps(paths: Collection[Path]) -> Stamps:
    stamps: Stamps = dict.fromkeys(paths)
    for path in paths:
        try:
            found = path.stat()
        except OSError:  # some editors remove a file before they write it again
            continue
        stamps[path] = found.st_mtime_ns, found.st_size, found.st_ino
    return stamps
